package runtime.engine;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Optional;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Controller owner references. */
final class Owners {
  private Owners() {}

  /** The key of the child's controller, if that is of the given kind. */
  static List<Key> controllerOf(HasMetadata child, Kind<?> kind) {
    String group = kind.group().isEmpty() ? "" : kind.group() + "/";
    return child.getMetadata().getOwnerReferences().stream()
        .filter(owner -> Boolean.TRUE.equals(owner.getController()))
        .filter(owner -> kind.name().equals(owner.getKind()))
        .filter(owner -> owner.getApiVersion().replaceAll("[^/]*$", "").equals(group))
        .map(owner -> Key.named(owner.getName()))
        .toList();
  }

  static JsonNode referenceTo(Kind<?> kind, ObjectVersion owner) {
    return Json.object()
        .put("apiVersion", kind.apiVersion())
        .put("kind", kind.name())
        .put("name", owner.key().name())
        .put("uid", owner.uid())
        .put("controller", true);
  }

  static Optional<String> controllerUid(JsonNode object) {
    return object
        .path("metadata")
        .path("ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean(false))
        .map(owner -> owner.path("uid").asString(""))
        .findFirst();
  }
}
