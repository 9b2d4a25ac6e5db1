package kube;

import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a replica says in its Lease.
 *
 * @param seat names the lock that it holds on a state directory; empty if it holds none
 * @param buckets for each controller that it runs, the buckets that it holds or is about to
 */
record ReplicaClaims(String seat, Map<String, BitSet> buckets) {
  static final String ANNOTATION = "socialweb.computer/claims";
  private static final int VERSION = 1;

  /** Empty if the Lease's claims are damaged or of another version. */
  static Optional<ReplicaClaims> in(JsonNode lease) {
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
      return Optional.of(new ReplicaClaims(json.path("seat").asString(""), buckets));
    } catch (JacksonException | IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  String text() {
    ObjectNode json = Json.object().put("version", VERSION).put("seat", seat);
    ObjectNode each = json.putObject("buckets");
    buckets.forEach((controller, bits) -> each.put(controller, bits.toByteArray()));
    return json.toString();
  }
}
