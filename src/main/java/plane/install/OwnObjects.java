package plane.install;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Kind;
import kube.client.Keying;
import kube.kcp.Kcp;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Urls;

/**
 * Finds the objects of Tenure's own kinds in all workspaces. Shared kinds are left to their owners.
 */
final class OwnObjects {
  /** An object, and the URL at which it can be changed. */
  record Item(String url, ObjectNode object) {

    List<String> finalizers() {
      return object.at("/metadata/finalizers").valueStream().map(JsonNode::asString).toList();
    }
  }

  private static final int ATTEMPTS = 20;

  private final Admin admin;
  private final String root;
  private final List<ObjectNode> shipped;

  /** The root is the server's URL, or on kcp that of the provider workspace. */
  OwnObjects(Admin admin, String root, List<ObjectNode> shipped) {
    this.admin = admin;
    this.root = root;
    this.shipped = shipped;
  }

  static boolean isOwn(JsonNode manifest, String kind) {
    return manifest.path("kind").asString().equals(kind) && !Installer.isShared(manifest);
  }

  /** Those that a CRD defines, which go when it does. */
  List<Item> ofDefinition(JsonNode crd) {
    return list(root + path(crd, "")).map(object -> item(root, crd, object)).toList();
  }

  /** Those that kcp's exports serve, on every shard. */
  List<Item> ofExports() {
    List<Item> items = new ArrayList<>();
    for (ObjectNode export : shipped) {
      List<String> served = export.at("/spec/resources").findValuesAsString("schema");
      for (ObjectNode schema : shipped) {
        if (isOwn(schema, "APIResourceSchema") && served.contains(Applier.name(schema))) {
          endpoints(export).forEach(endpoint -> items.addAll(at(endpoint, schema)));
        }
      }
    }
    return items;
  }

  /**
   * The items of a list; none if the kind is not served. kcp fails its first calls to an export.
   */
  Stream<ObjectNode> list(String url) {
    return admin
        .api()
        .list(url, Keying.VERBATIM)
        .map(listing -> listing.items().stream().map(item -> item.tree().deepCopy().asObject()))
        .onFailure(failure -> ApiException.hasCode(failure, 404))
        .recoverWithItem(Stream::empty)
        .onFailure(failure -> failure instanceof ApiException answer && answer.code() >= 429)
        .retry()
        .withBackOff(Duration.ofMillis(100), Duration.ofSeconds(1))
        .atMost(ATTEMPTS)
        .await()
        .indefinitely();
  }

  private List<String> endpoints(JsonNode export) {
    String slices = root + Kcp.SLICE.path("") + "/";
    String name =
        Kcp.installedName(Applier.name(export), each -> admin.find(slices + each).isPresent());
    return admin.find(slices + name).orElse(Json.object()).path("status").findValuesAsString("url");
  }

  private List<Item> at(String endpoint, JsonNode schema) {
    String clusters = endpoint + "/clusters/";
    return list(clusters + "*" + path(schema, ""))
        .map(
            object -> {
              String cluster = object.at("/metadata/annotations/kcp.io~1cluster").asString();
              return item(clusters + Urls.segment(cluster), schema, object);
            })
        .toList();
  }

  private static Item item(String root, JsonNode definition, ObjectNode object) {
    String collection = path(definition, object.at("/metadata/namespace").asString(""));
    return new Item(root + collection + "/" + Urls.segment(Applier.name(object)), object);
  }

  private static String path(JsonNode definition, String namespace) {
    JsonNode spec = definition.path("spec");
    return Kind.generic(
            spec.path("group").asString(),
            spec.at("/versions/0/name").asString(),
            spec.at("/names/kind").asString(),
            spec.at("/names/plural").asString(),
            !namespace.isEmpty())
        .path(namespace);
  }
}
