package runtime.engine.patch;

import java.util.List;
import java.util.Optional;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Controller owner references. */
public final class Owners {
  private Owners() {}

  /** The key of the child's controller, if that is of the given kind. */
  public static List<Key> controllerOf(JsonNode child, Kind<?> kind) {
    String group = kind.group().isEmpty() ? "" : kind.group() + "/";
    return controller(child)
        .filter(owner -> kind.name().equals(owner.path("kind").asString("")))
        .filter(
            owner -> owner.path("apiVersion").asString("").replaceAll("[^/]*$", "").equals(group))
        .map(owner -> Key.named(owner.path("name").asString("")))
        .stream()
        .toList();
  }

  /** Makes an object the child's controller, in place of any reference to it that is there. */
  public static void setController(ObjectNode child, Kind<?> kind, ObjectVersion owner) {
    ArrayNode owners = child.withArray("/metadata/ownerReferences");
    if (!controllerUid(child).equals(Optional.of(owner.uid()))) {
      owners
          .removeIf(other -> other.path("uid").asString("").equals(owner.uid()))
          .addObject()
          .put("apiVersion", kind.apiVersion())
          .put("kind", kind.name())
          .put("name", owner.key().name())
          .put("uid", owner.uid())
          .put("controller", true);
    }
  }

  public static Optional<String> controllerUid(JsonNode object) {
    return controller(object).map(owner -> owner.path("uid").asString(""));
  }

  private static Optional<JsonNode> controller(JsonNode object) {
    return object
        .at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean(false))
        .findFirst();
  }
}
