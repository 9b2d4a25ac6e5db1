package alloc.policy;

import static java.util.Objects.requireNonNull;

import alloc.pages.LeaseRecord;
import alloc.values.Block;
import alloc.values.FreeSpace;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What is held, cooling, excluded or in the way in every pool: the indexes behind a decision. */
public final class Inventory {
  private final List<Pool> pools;
  private final WaitingList waiting;
  private final FreeSpace space = new FreeSpace();
  private final Quotas quotas = new Quotas();
  private final Cooling cooling = new Cooling();
  private final Map<String, List<LeaseRecord>> byHolder = new HashMap<>();
  private final Map<Pool, double[]> amounts = new HashMap<>();

  /** Blocks that the host uses or whose page is full, avoided until they are checked again. */
  private final List<Block> obstacles = new ArrayList<>();

  private Instant now = Instant.EPOCH;

  public Inventory(List<Pool> pools, WaitingList waiting) {
    this.pools = pools;
    this.waiting = waiting;
    for (Pool pool : pools) {

      amounts.put(pool, new double[2]);
      pool.excluded().forEach(block -> space.take(block, 1));
    }
  }

  public List<Pool> pools() {
    return pools;
  }

  FreeSpace space() {
    return space;
  }

  public Quotas quotas() {
    return quotas;
  }

  public Cooling cooling() {
    return cooling;
  }

  /** The time that the allocator was last told. */
  public Instant now() {
    return now;
  }

  public void at(Instant time) {
    now = time;
  }

  /** The pool that a value is in by today's config, whichever it came from. */
  public @Nullable Pool poolOf(Block value) {
    for (Pool pool : pools) {
      if (pool.contains(value)) {
        return pool;
      }
    }
    return null;
  }

  /** A holder's drafted grants: one, or two during a move. */
  public List<LeaseRecord> heldBy(String holderId) {
    return byHolder.getOrDefault(holderId, List.of());
  }

  /** How many blocks of its usual size a pool has held or, if asked, cooling. */
  public double amount(Pool pool, boolean ofCooling) {
    return requireNonNull(amounts.get(pool))[ofCooling ? 1 : 0];
  }

  /** Counts a record in, or with -1 out. */
  public void count(LeaseRecord entry, int change) {
    Pool pool = poolOf(entry.value());
    if (pool != null) {
      requireNonNull(amounts.get(pool))[entry.cooling() ? 1 : 0] +=
          change * pool.amount(entry.value());
    }
    if (!entry.cooling()) {
      List<LeaseRecord> held = new ArrayList<>(heldBy(entry.holderId()));
      addOrRemove(held, entry, change);
      byHolder.compute(entry.holderId(), (id, old) -> held.isEmpty() ? null : List.copyOf(held));
    }
    occupy(entry, change);
    if (entry.cooling() && change > 0) {
      cooling.add(entry, pool, now);
      waiting.stir(entry.owner());
    } else if (entry.cooling()) {
      cooling.remove(entry, pool);
    }
    if (change < 0) {
      stir(entry);
    }
  }

  /** Takes a record's space and quota, or with -1 gives them back. */
  public void occupy(LeaseRecord entry, int change) {
    if (entry.cooling()) {
      space.cool(entry.value(), change);
    } else {
      space.take(entry.value(), change);
    }
    Pool pool = poolOf(entry.value());
    if (pool != null) {
      quotas.charge(pool, entry, change);
    }
  }

  /** Tells the waiting list that a record's value and quota may have become free. */
  public void stir(LeaseRecord entry) {
    stirSpace(entry.value());
    accountsOf(entry).forEach(waiting::stir);
  }

  public List<Quotas.Account> accountsOf(LeaseRecord entry) {
    return Quotas.accounts(poolOf(entry.value()), entry.holder(), entry.key());
  }

  void obstruct(Block block) {
    obstacles.add(block);
    space.take(block, 1);
  }

  /** Forgets the obstacles, so that whoever waits for them finds out afresh. */
  public void clearObstacles() {
    for (Block block : obstacles) {
      space.take(block, -1);
      stirSpace(block);
    }
    obstacles.clear();
  }

  private static void addOrRemove(Collection<LeaseRecord> entries, LeaseRecord entry, int change) {
    if (change > 0) {
      entries.add(entry);
    } else {
      entries.remove(entry);
    }
  }

  private void stirSpace(Block value) {
    waiting.stir(value);
    pools.forEach(waiting::stir);
  }
}
