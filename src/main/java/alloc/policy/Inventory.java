package alloc.policy;

import static java.util.Objects.requireNonNullElse;

import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import alloc.values.FreeSpace;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is held, cooling, excluded or in the way in every pool: the indexes behind a decision. */
public final class Inventory {
  /** How much of a pool is taken, in blocks of its usual size. */
  static final class Amounts {
    double held;
    double cooling;
    double inExclusions;
  }

  private final WaitingList waiting;
  private final FreeSpace space = new FreeSpace();
  private final Nesting nesting = new Nesting(space, this::allHeld);
  private final Cooling cooling = new Cooling();
  private final Map<String, List<LeaseRecord>> byHolder = new HashMap<>();
  private final Map<Pool, Amounts> amounts = new HashMap<>();

  /** By the pool that they came from, the records that are in none now. */
  private final Map<String, Amounts> outside = new TreeMap<>();

  /** Blocks that the host uses or whose page is full, avoided until they are checked again. */
  private final List<Block> obstacles = new ArrayList<>();

  private List<Pool> pools = List.of();
  private Quotas quotas = new Quotas();
  private Instant now = Instant.EPOCH;

  public Inventory(WaitingList waiting) {
    this.waiting = waiting;
  }

  /**
   * Counts everything again under other pools.
   *
   * @param unrecorded the grants that take space and quota without a record
   */
  public void usePools(List<Pool> next, List<LeaseRecord> unrecorded) {
    clearObstacles();
    pools.forEach(pool -> pool.exclusions().forEach(block -> space.take(block, -1)));
    next.forEach(pool -> pool.exclusions().forEach(block -> space.take(block, 1)));
    pools = next;
    quotas = new Quotas();
    amounts.clear();
    outside.clear();
    cooling.usePools(this::poolOf);
    Stream.concat(allHeld(), cooling.all().stream())
        .forEach(
            entry -> {
              tally(entry, 1);
              charge(entry, 1);
            });
    unrecorded.forEach(entry -> charge(entry, 1));
  }

  public List<Pool> pools() {
    return pools;
  }

  FreeSpace space() {
    return space;
  }

  public Nesting nesting() {
    return nesting;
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

  /** The pool that a value is in now, whichever it came from. */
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

  Amounts amountsIn(Pool pool) {
    return amounts.computeIfAbsent(pool, same -> new Amounts());
  }

  Map<String, Amounts> amountsOutside() {
    return outside;
  }

  /** Counts a record in, or with -1 out. */
  public void count(LeaseRecord entry, int change) {
    tally(entry, change);
    if (!entry.cooling()) {
      List<LeaseRecord> held = new ArrayList<>(heldBy(entry.holderId()));
      if (change > 0) {
        held.add(entry);
      } else {
        held.remove(entry);
      }
      byHolder.compute(entry.holderId(), (id, old) -> held.isEmpty() ? null : List.copyOf(held));
      nesting.count(entry, change);
    }
    occupy(entry, change);
    if (entry.cooling() && change > 0) {
      cooling.add(entry, poolOf(entry.value()), now);
      waiting.stir(entry.owner());
    } else if (entry.cooling()) {
      cooling.remove(entry);
    }
    if (change < 0) {
      stir(entry);
    }
  }

  /** Takes a record's space and quota, or with -1 gives them back. */
  public void occupy(LeaseRecord entry, int change) {
    if (entry.nested()) {
      nesting.occupy(entry, change);
    } else if (entry.cooling()) {
      space.cool(entry.value(), change);
    } else {
      space.take(entry.value(), change);
    }
    charge(entry, change);
  }

  /** Tells the waiting list that a record's value and quota may have become free. */
  public void stir(LeaseRecord entry) {
    stirSpace(requireNonNullElse(entry.within(), entry.value()));
    accountsOf(entry).forEach(waiting::stir);
    stirChildren(entry);
  }

  /** Tells the leases that wait for this one as their parent that it has changed. */
  public void stirChildren(LeaseRecord entry) {
    Holder holder = entry.holder();
    if (holder != null) {
      waiting.stir(new Nesting.Name(holder.workspace(), holder.name()));
    }
  }

  public List<Quotas.Account> accountsOf(LeaseRecord entry) {
    return Quotas.accounts(poolOf(entry.value()), entry.holder(), entry.key(), entry.nested());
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

  private Stream<LeaseRecord> allHeld() {
    return byHolder.values().stream().flatMap(List::stream);
  }

  private void charge(LeaseRecord entry, int change) {
    Pool pool = poolOf(entry.value());
    if (pool != null) {
      quotas.charge(pool, entry, change);
    }
  }

  private void tally(LeaseRecord entry, int change) {
    if (entry.nested()) {
      return;
    }
    Pool pool = poolOf(entry.value());
    Amounts sums =
        pool == null
            ? outside.computeIfAbsent(entry.pool(), name -> new Amounts())
            : amountsIn(pool);
    double amount = change * (pool == null ? 1 : pool.amount(entry.value()));
    sums.held += entry.cooling() ? 0 : amount;
    sums.cooling += entry.cooling() ? amount : 0;
    if (pool != null) {
      sums.inExclusions += change * pool.excludedOf(entry.value());
    } else if (sums.held == 0 && sums.cooling == 0) {
      outside.remove(entry.pool());
    }
  }

  private void stirSpace(Block value) {
    waiting.stir(value);
    pools.forEach(waiting::stir);
  }
}
