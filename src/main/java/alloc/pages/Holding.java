package alloc.pages;

import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.values.Block;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One holder's time with one value.
 *
 * @param lease the lease's name; empty for a host-side lease
 * @param holderId the lease's uid, or the host's key
 * @param verified whether the path in the key was proven
 * @param until null while it lasts
 */
public record Holding(
    Block value,
    String pool,
    LeaseKey key,
    String lease,
    String holderId,
    boolean verified,
    Instant since,
    @Nullable Instant until) {

  private static final Comparator<Holding> BY_END =
      Comparator.comparing(Holding::until, Comparator.nullsLast(Comparator.naturalOrder()));

  /** What two accounts of one holding share, whenever each saw it end. */
  public record Identity(Block value, String holderId, Instant since) {}

  /** A grant's holding so far, or the one that a cooling record has ended. */
  public static Holding of(LeaseRecord entry) {
    return of(entry, entry.freedAt());
  }

  public static Holding of(LeaseRecord entry, @Nullable Instant until) {
    Holder holder = entry.holder();
    return new Holding(
        entry.value(),
        entry.pool(),
        entry.key(),
        entry.name(),
        entry.holderId(),
        holder == null || holder.verified(),
        entry.time(),
        until == null ? null : until.truncatedTo(ChronoUnit.SECONDS));
  }

  /**
   * Each holding once, latest first. An heir's grant keeps its predecessor's date, so here it
   * begins when the predecessor's ended.
   */
  public static List<Holding> timeline(Stream<Holding> accounts) {
    Map<Identity, Holding> latest = new HashMap<>();
    accounts.forEach(each -> latest.merge(each.identity(), each, BinaryOperator.maxBy(BY_END)));
    Map<List<Object>, Instant> ends = new HashMap<>();
    Deque<Holding> all = new ArrayDeque<>();
    for (Holding each :
        latest.values().stream().sorted(BY_END.thenComparing(Holding::value)).toList()) {
      List<Object> grant = List.of(each.value, each.since);
      all.addFirst(each.from(ends.getOrDefault(grant, each.since)));
      ends.put(grant, requireNonNullElse(each.until, each.since));
    }
    return List.copyOf(all);
  }

  public Identity identity() {
    return new Identity(value, holderId, since);
  }

  /** Times are to the second, so both ends count. */
  public boolean covers(Instant time) {
    Instant second = time.truncatedTo(ChronoUnit.SECONDS);
    return !since.isAfter(second) && (until == null || !until.isBefore(second));
  }

  private Holding from(Instant start) {
    return new Holding(value, pool, key, lease, holderId, verified, start, until);
  }
}
