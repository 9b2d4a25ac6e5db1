package alloc.policy;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.values.Block;
import alloc.values.Extent;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One pool at one moment, or the grants that a pool has left behind.
 *
 * @param ranges lowest first. Of a removed pool, the smallest block around its grants
 * @param unitBits how many bits vary in a block of the pool's usual size; 0 for ports
 * @param spans all that is not free, lowest first. A grant may lie inside an exclusion.
 * @param nested the values that are taken out of those grants, lowest first
 */
public record PoolReport(
    LeaseKind kind,
    PoolUsage usage,
    List<Extent> ranges,
    int unitBits,
    List<Span> spans,
    List<Span> nested) {

  public String name() {
    return usage.name();
  }

  /** The ranges as the config gives them, with commas between. */
  public String range() {
    return ranges.stream().map(Extent::toString).collect(Collectors.joining(", "));
  }

  /** One of {@code open}, {@code closed} and {@code removed}. */
  public String state() {
    Pool pool = usage.pool();
    return pool == null ? "removed" : pool.isClosed() ? "closed" : "open";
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
   * @param parent the lease that it was taken out of; empty if it is not nested
   */
  public record Span(
      Block value,
      State state,
      @Nullable LeaseKey key,
      String object,
      @Nullable Instant since,
      String doubt,
      String parent) {

    public Span(
        Block value, State state, @Nullable LeaseKey key, String object, @Nullable Instant since) {
      this(value, state, key, object, since, "", "");
    }
  }
}
