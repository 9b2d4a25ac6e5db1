package ledger.pools;

import static java.nio.charset.StandardCharsets.UTF_8;

import alloc.LeaseKind;
import api.Resource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import util.VersionedJson;

/**
 * What a replica tells the others about one kind of pool. It rides on the replica's Lease, which is
 * renewed anyway.
 *
 * @param config a digest of the config's pools
 * @param waiting by pool, how many of this replica's leases wait
 */
public record PoolNote(String config, Map<String, Integer> waiting) {
  private static final VersionedJson<PoolNote> FORMAT = new VersionedJson<>(PoolNote.class, 1);

  static String annotation(LeaseKind kind) {
    return Resource.GROUP + "/" + kind.noun() + "-pools";
  }

  /** The notes on some replicas' Leases. A replica of an earlier release has none. */
  public static List<PoolNote> on(Stream<JsonNode> leases, LeaseKind kind) {
    return leases
        .map(lease -> lease.at("/metadata/annotations").path(annotation(kind)).asString(""))
        .flatMap(text -> parse(text).stream())
        .toList();
  }

  public static int waitingFor(String pool, List<PoolNote> notes) {
    return notes.stream().mapToInt(note -> note.waiting.getOrDefault(pool, 0)).sum();
  }

  public static boolean configsDiffer(List<PoolNote> notes) {
    return notes.stream().map(PoolNote::config).distinct().count() > 1;
  }

  /** What to say if they do. */
  public static String difference(LeaseKind kind) {
    return "the replicas' configs have different %s pools, so what a lease gets depends on its replica; restart them with one config"
        .formatted(kind.noun());
  }

  String text() {
    return new String(FORMAT.bytes(this), UTF_8);
  }

  private static Optional<PoolNote> parse(String text) {
    try {
      return Optional.of(FORMAT.parse(text.getBytes(UTF_8)));
    } catch (VersionedJson.FormatException absentOrLater) {
      return Optional.empty();
    }
  }
}
