package standin;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Collects the children, in a workspace's namespaces, of its cluster-scoped objects. The backing
 * server keeps the two in different namespaces, so its own collector would take every such child
 * for an orphan. Their references are therefore stored under a group that it cannot resolve.
 */
final class Collector {
  private static final String HIDDEN = "hidden.";

  private final Backing backing;
  private final Map<String, Set<String>> pathsByOwner = new ConcurrentHashMap<>();

  Collector(Backing backing) {
    this.backing = backing;
  }

  /** Prepares a namespaced object for the backing server, where it will have this path. */
  void inward(Routed call, ObjectNode object, String path) {
    for (JsonNode owner : object.at("/metadata/ownerReferences")) {
      String apiVersion = owner.path("apiVersion").asString();
      String kind = owner.path("kind").asString();
      if (call.kind().namespaced()
          && call.cluster()
              .kinds()
              .anyMatch(
                  one ->
                      !one.namespaced() && one.kind().equals(kind) && apiVersion.contains("."))) {
        owner.asObject().put("apiVersion", HIDDEN + apiVersion);
        pathsByOwner
            .computeIfAbsent(owner.path("uid").asString(), uid -> ConcurrentHashMap.newKeySet())
            .add(path);
      }
    }
  }

  static void outward(ObjectNode object) {
    for (JsonNode owner : object.at("/metadata/ownerReferences")) {
      owner.asObject().put("apiVersion", owner.path("apiVersion").asString().replace(HIDDEN, ""));
    }
  }

  /** Takes the answer to a write or a deletion, and collects if that was the object's end. */
  void answered(JsonNode answer, boolean deleted) {
    JsonNode metadata = answer.path("metadata");
    String uid = answer.at("/details/uid").asString(metadata.path("uid").asString(""));
    if ((deleted || metadata.has("deletionTimestamp")) && metadata.path("finalizers").isEmpty()) {
      for (String path : requireNonNullElse(pathsByOwner.remove(uid), Set.<String>of())) {
        try {
          if (backing
              .send("GET", path, null)
              .at("/metadata/ownerReferences")
              .toString()
              .contains(uid)) {
            backing.send("DELETE", path, null);
          }
        } catch (Refused refused) {
          Refused.unless(refused.code == 404, refused.code, refused.body);
        }
      }
    }
  }
}
