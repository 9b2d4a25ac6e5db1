package web;

import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.policy.PoolReport;
import alloc.policy.PoolReport.Span;
import alloc.policy.PoolUsage;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pool's use and its holders.
 *
 * @param kind {@code subnet} or {@code port}
 * @param state {@code open}, {@code closed}, or {@code removed} for the grants that a pool has left
 * @param use in blocks of the pool's usual size
 * @param waiting how many leases wait for a value from it
 */
public record PoolUse(
    String kind,
    String name,
    String range,
    String state,
    Amounts use,
    int waiting,
    List<Holder> holders) {

  /** How a range divides. The last four add up to the first. */
  public record Amounts(double size, double held, double cooling, double excluded, double free) {}

  /**
   * A value that is not free.
   *
   * @param lease the lease's name; empty for a host-side lease or an exclusion
   * @param parent the lease that its value is taken out of; empty if there is none
   * @param since when it was granted or freed
   * @param unverified why the workspace's path is not verified; empty if it is
   */
  public record Holder(
      String value,
      PoolReport.State state,
      String workspace,
      String cluster,
      String purpose,
      String lease,
      String parent,
      @Nullable Instant since,
      String unverified) {

    static Holder of(Taken taken) {
      Span span = taken.span();
      LeaseKey key = requireNonNullElse(span.key(), new LeaseKey("", "", ""));
      return new Holder(
          span.state() == PoolReport.State.EXCLUDED
              ? taken.extent().toString()
              : span.value().toString(),
          span.state(),
          key.workspace(),
          key.cluster(),
          key.purpose(),
          span.object(),
          span.parent(),
          span.since(),
          span.doubt());
    }
  }

  /** A ledger that is not loaded fails it all, or its pools would pass for empty or absent. */
  static List<PoolUse> of(List<Ledgers.Ledger> ledgers) {
    for (Ledgers.Ledger ledger : ledgers) {
      if (!ledger.problem().isEmpty()) {
        throw new HttpFailure(
            503, "the " + ledger.kind().noun() + " pools are not loaded: " + ledger.problem());
      }
    }
    return ledgers.stream().flatMap(ledger -> ledger.pools().stream()).map(PoolUse::of).toList();
  }

  public static PoolUse of(PoolReport pool) {
    return new PoolUse(
        pool.kind().noun(),
        pool.name(),
        pool.range(),
        pool.state(),
        amountsOf(pool),
        pool.usage().waiting(),
        Taken.withNested(pool).stream().map(Holder::of).toList());
  }

  /** The same with the leases that wait on other replicas too. */
  public PoolUse withWaiting(int leases) {
    return new PoolUse(kind, name, range, state, use, leases, holders);
  }

  PoolUse withWaitingIn(List<Overview> others) {
    return withWaiting(
        waiting
            + others.stream()
                .mapToInt(other -> other.waitingLeases().getOrDefault(kind + "/" + name, 0))
                .sum());
  }

  static Amounts amountsOf(PoolReport pool) {
    PoolUsage use = pool.usage();
    return new Amounts(use.size(), use.held(), use.cooling(), use.excluded(), use.free());
  }
}
