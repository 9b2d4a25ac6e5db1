package metrics;

import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToDoubleFunction;

/** What the allocator of one kind reports, from its worker thread. */
public final class AllocatorMeters {
  private record Use(double capacity, double held, double cooling, int waiting) {}

  private final Registrar registrar;
  private final Tags tags;
  private final DistributionSummary batchSize;
  private final Timer commitTime;
  private final AtomicLong conflicts = new AtomicLong();
  private volatile boolean configsDiffer;
  private final Map<String, Use> pools = new ConcurrentHashMap<>();

  AllocatorMeters(Registrar registrar, String kind) {
    this.registrar = registrar;
    tags = Tags.of("kind", kind);
    batchSize =
        registrar.sizes(
            "tenure.ledger.batch.size", "Records changed by a write", tags, 1, 2, 4, 8, 16, 32, 64);
    commitTime =
        registrar.timer("tenure.ledger.commit", "Time to write a page", tags, Registrar.QUICK);
    registrar.counter(
        "tenure.ledger.conflicts", "Writes that met another writer's", tags, conflicts::get);
    registrar.gauge(
        "tenure.pool.configs.differ",
        "1 if another replica's config has other pools",
        tags,
        () -> configsDiffer ? 1 : 0);
  }

  /** A ledger page was written with this many changed records. */
  public void committed(int records, long nanos) {
    batchSize.record(records);
    commitTime.record(nanos, TimeUnit.NANOSECONDS);
  }

  /** A page's compare-and-swap met another writer's. */
  public void conflicted() {
    conflicts.incrementAndGet();
  }

  /** A pool's state, sent every second. Amounts are in blocks of the pool's usual size. */
  public void pool(String name, double capacity, double held, double cooling, int waiting) {
    if (pools.put(name, new Use(capacity, held, cooling, waiting)) == null) {
      gauge("tenure.pool.capacity", "Blocks in the pool", name, Use::capacity);
      gauge("tenure.pool.held", "Blocks that are granted", name, Use::held);
      gauge("tenure.pool.cooling", "Freed blocks in their cool-down", name, Use::cooling);
      gauge("tenure.pool.waiting.leases", "Leases that wait for a value", name, Use::waiting);
    }
  }

  /** Drops the gauges of every other pool. */
  public void keepPools(Collection<String> names) {
    for (String gone : pools.keySet().stream().filter(name -> !names.contains(name)).toList()) {
      registrar.remove(tags.and("pool", gone));
      pools.remove(gone);
    }
  }

  public void configsDiffer(boolean differ) {
    configsDiffer = differ;
  }

  /** How many of this replica's leases wait for each pool. */
  Map<String, Integer> waiting() {
    Map<String, Integer> waiting = new HashMap<>();
    pools.forEach((name, use) -> waiting.put(name, use.waiting()));
    return waiting;
  }

  private void gauge(String name, String help, String pool, ToDoubleFunction<Use> amount) {
    registrar.gauge(
        name,
        help,
        tags.and("pool", pool),
        () -> amount.applyAsDouble(pools.getOrDefault(pool, new Use(0, 0, 0, 0))));
  }
}
