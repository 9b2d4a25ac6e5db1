package alloc.policy;

import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One pool at one moment.
 *
 * @param range as the config gives it: a CIDR block, or first and last port
 * @param first the lowest number in the pool
 * @param last the highest
 * @param unitBits how many bits vary in a block of the pool's usual size; 0 for ports
 * @param waiting how many leases wait for a value from it
 * @param spans all that is not free, lowest first. A grant may lie inside an exclusion.
 */
public record PoolReport(
    LeaseKind kind,
    String name,
    String range,
    BigInteger first,
    BigInteger last,
    int unitBits,
    int waiting,
    List<Span> spans) {

  public static PoolReport of(
      LeaseKind kind,
      Pool pool,
      int waiting,
      List<LeaseRecord> records,
      Function<Holder, String> doubts) {
    List<Span> spans = new ArrayList<>();
    pool.excluded().forEach(block -> spans.add(new Span(block, State.EXCLUDED, null, "", null)));
    for (LeaseRecord entry : records) {
      if (pool.contains(entry.value())) {
        Holder holder = entry.holder();
        spans.add(
            new Span(
                entry.value(),
                entry.kept() ? State.KEPT : entry.cooling() ? State.COOLING : State.HELD,
                entry.key(),
                entry.name(),
                requireNonNullElse(entry.freedAt(), entry.time()),
                holder == null || holder.verified() ? "" : doubts.apply(holder)));
      }
    }
    spans.sort(Comparator.comparing(Span::value));
    String range =
        kind == LeaseKind.SUBNET
            ? pool.blocks().get(0).toString()
            : pool.first() + "-" + pool.last();
    return new PoolReport(
        kind,
        pool.name(),
        range,
        pool.first(),
        pool.last(),
        pool.family().bits() - pool.usual(),
        waiting,
        List.copyOf(spans));
  }

  /** Why a span is not free. */
  public enum State {
    HELD,
    COOLING,
    /** Cooling for a day, for a lease that is being restored. */
    KEPT,
    EXCLUDED
  }

  /**
   * A block that is not free.
   *
   * @param key the grant's key; null for an exclusion
   * @param object the lease's name; empty for a host-side lease or an exclusion
   * @param since when it was granted or freed; null for an exclusion
   * @param doubt why the path in its key is unverified; empty if it is verified
   */
  public record Span(
      Block value,
      State state,
      @Nullable LeaseKey key,
      String object,
      @Nullable Instant since,
      String doubt) {
    public Span(
        Block value, State state, @Nullable LeaseKey key, String object, @Nullable Instant since) {
      this(value, state, key, object, since, "");
    }
  }
}
