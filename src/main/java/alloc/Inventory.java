package alloc;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is held, cooling, excluded or in the way in every pool: the indexes behind a decision. */
final class Inventory {
  private final List<Pool> pools;
  private final WaitingList waiting;
  private final FreeSpace space = new FreeSpace();
  private final Quotas quotas = new Quotas();
  private final Map<Pool, Cooling> cooling = new LinkedHashMap<>();
  private final Map<String, List<Entry>> byHolder = new HashMap<>();
  private final Map<Pool, double[]> amounts = new HashMap<>();

  /** Blocks that the host uses or whose page is full, avoided until they are checked again. */
  private final List<Block> obstacles = new ArrayList<>();

  /** Cooling records outside every pool, which nothing will ever ask for. */
  private final Set<Entry> strays = new LinkedHashSet<>();

  Inventory(List<Pool> pools, WaitingList waiting) {
    this.pools = pools;
    this.waiting = waiting;
    for (Pool pool : pools) {
      cooling.put(pool, new Cooling(pool));
      amounts.put(pool, new double[2]);
      pool.excluded().forEach(block -> space.take(block, 1));
    }
  }

  List<Pool> pools() {
    return pools;
  }

  FreeSpace space() {
    return space;
  }

  Quotas quotas() {
    return quotas;
  }

  Cooling cooling(Pool pool) {
    return requireNonNull(cooling.get(pool));
  }

  /** The pool that a value is in by today's config, whichever it came from. */
  @Nullable Pool poolOf(Block value) {
    for (Pool pool : pools) {
      if (pool.contains(value)) {
        return pool;
      }
    }
    return null;
  }

  /** A holder's drafted grants: one, or two during a move. */
  List<Entry> heldBy(String holderId) {
    return byHolder.getOrDefault(holderId, List.of());
  }

  /** How many blocks of its usual size a pool has held or, if asked, cooling. */
  double amount(Pool pool, boolean ofCooling) {
    return requireNonNull(amounts.get(pool))[ofCooling ? 1 : 0];
  }

  /** Counts a record in, or with -1 out. */
  void count(Entry entry, int change) {
    Pool pool = poolOf(entry.value());
    if (pool != null) {
      requireNonNull(amounts.get(pool))[entry.cooling() ? 1 : 0] +=
          change * pool.amount(entry.value());
    }
    if (!entry.cooling()) {
      List<Entry> held = new ArrayList<>(heldBy(entry.holderId()));
      addOrRemove(held, entry, change);
      byHolder.compute(entry.holderId(), (id, old) -> held.isEmpty() ? null : List.copyOf(held));
      occupy(entry.value(), entry.holder(), entry.key(), change);
    } else if (pool == null) {
      addOrRemove(strays, entry, change);
    } else {
      space.cool(entry.value(), change);
      if (change > 0) {
        cooling(pool).add(entry);
      } else {
        cooling(pool).remove(entry);
      }
    }
    if (change < 0) {
      stir(entry.value(), entry.cooling() ? null : entry.holder(), entry.key());
    }
  }

  /** Takes a value's space and quota, or with -1 gives them back. */
  void occupy(Block value, @Nullable Holder holder, LeaseKey key, int change) {
    space.take(value, change);
    Pool pool = poolOf(value);
    if (pool != null) {
      quotas.charge(Quotas.accounts(pool, holder, key), change * pool.cost(value.length()));
    }
  }

  /** Tells the waiting list that a value, and with a holder its quota, may have become free. */
  void stir(Block value, @Nullable Holder holder, LeaseKey key) {
    stirSpace(value);
    Pool pool = poolOf(value);
    if (pool != null) {
      Quotas.accounts(pool, holder, key).forEach(waiting::stir);
    }
  }

  void obstruct(Block block) {
    obstacles.add(block);
    space.take(block, 1);
  }

  /** Forgets the obstacles, so that whoever waits for them finds out afresh. */
  void clearObstacles() {
    for (Block block : obstacles) {
      space.take(block, -1);
      stirSpace(block);
    }
    obstacles.clear();
  }

  /** A cooling record that has had its time or has no pool, if there is one. */
  @Nullable Entry expired(Instant now) {
    for (Cooling values : cooling.values()) {
      Entry entry = values.expired(now);
      if (entry != null) {
        return entry;
      }
    }
    return strays.isEmpty() ? null : strays.iterator().next();
  }

  /** A cooling record past its workspace's quota, if there is one. */
  @Nullable Entry surplus() {
    for (Cooling values : cooling.values()) {
      Entry entry = values.surplus();
      if (entry != null) {
        return entry;
      }
    }
    return null;
  }

  private static void addOrRemove(Collection<Entry> entries, Entry entry, int change) {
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
