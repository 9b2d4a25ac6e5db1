package replicas;

import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * What a replica says in its Lease.
 *
 * @param seat names the lock that it holds on a state directory; empty if it holds none
 * @param buckets for each controller that it runs, the buckets that it holds or is about to
 * @param scope its {@link Scopes#name}; empty from a version that did not say
 * @param yields for each controller, the other scopes whose workspaces it has left alone
 */
record ReplicaRecord(
    String seat, Map<String, BitSet> buckets, String scope, Map<String, Set<String>> yields) {
  static final String ANNOTATION = "socialweb.computer/claims";

  private static final int VERSION = 1;

  /** Empty if the Lease's claims are damaged or of another version. */
  static Optional<ReplicaRecord> in(JsonNode lease) {
    try {
      JsonNode json =
          Json.MAPPER.readTree(
              lease.path("metadata").path("annotations").path(ANNOTATION).asString(""));
      if (json.path("version").asInt(0) != VERSION) {
        return Optional.empty();
      }
      Map<String, BitSet> buckets = new HashMap<>();
      json.path("buckets")
          .forEachEntry(
              (controller, bits) ->
                  buckets.put(
                      controller, BitSet.valueOf(Base64.getDecoder().decode(bits.asString()))));
      Map<String, Set<String>> yields = new HashMap<>();
      json.path("yields")
          .forEachEntry(
              (controller, scopes) ->
                  yields.put(
                      controller,
                      scopes.valueStream().map(JsonNode::asString).collect(Collectors.toSet())));
      String scope = json.path("scope").asString("");
      Scopes.patterns(scope);
      return Optional.of(new ReplicaRecord(json.path("seat").asString(""), buckets, scope, yields));
    } catch (JacksonException | IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  String text() {
    ObjectNode json = Json.object().put("version", VERSION).put("seat", seat);
    ObjectNode each = json.putObject("buckets");
    buckets.forEach((controller, bits) -> each.put(controller, bits.toByteArray()));
    if (!scope.isEmpty()) {
      json.put("scope", scope);
    }
    if (!yields.isEmpty()) {
      json.set("yields", Json.tree(yields));
    }
    return json.toString();
  }
}
