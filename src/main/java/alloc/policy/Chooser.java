package alloc.policy;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.Choice.Chosen;
import alloc.policy.Choice.Denied;
import alloc.policy.WaitingList.Line;
import alloc.values.Block;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import util.Advice;

/** Picks the value for one lease, or the reason why there is none and what it should wait for. */
public final class Chooser {

  /** Room for a record with the longest key. */
  private static final int RECORD_BYTES = 5000;

  /** How many in one line are told until when they wait, each of which costs a write. */
  private static final int DATED_WAITERS = 32;

  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final NestedChooser nested;
  private final Function<LeaseRecord, List<LeaseRecord>> withheld;
  private final WaitingList waiting;
  private final HostUse hostUse;
  private final Map<Pool, List<Block>> lanes = new HashMap<>();

  /** {@code withheld} gives the unrecorded grants that conflict with a record. */
  public Chooser(
      LeaseKind kind,
      Inventory inventory,
      PageSet pageSet,
      NestedChooser nested,
      Function<LeaseRecord, List<LeaseRecord>> withheld,
      WaitingList waiting,
      HostUse hostUse) {
    this.nested = nested;
    this.withheld = withheld;
    this.waiting = waiting;
    this.kind = kind;
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.hostUse = hostUse;
  }

  public void preferLane(int rank, int replicas) {
    lanes.clear();
    inventory.pools().forEach(pool -> lanes.put(pool, pool.lane(rank, replicas)));
  }

  /** Chooses as if the lease's present grants, which it is moving from, were free. */
  public Choice choose(LeaseRequest request, ValidWish wanted, List<LeaseRecord> leaving) {
    Choice inherited = leaving.isEmpty() ? inherit(request, wanted) : null;
    if (inherited != null) {
      return inherited;
    }
    leaving.forEach(old -> inventory.occupy(old, -1));
    try {
      // A mover sees its own value as free, so it cannot share a line with others.
      String mover = leaving.isEmpty() ? "" : request.holderId();
      return wanted.parent().isEmpty()
          ? chooseNew(request, wanted, leaving, mover)
          : nested.choose(request, wanted, mover);
    } finally {
      leaving.forEach(old -> inventory.occupy(old, 1));
    }
  }

  /**
   * Gives a lease the value that its predecessor had, which is no new grant, so that no policy
   * applies. Only a place in the quota that another lease has taken since is lost.
   */
  private @Nullable Choice inherit(LeaseRequest request, ValidWish wanted) {
    LeaseRecord former = formerOf(request, wanted);
    if (former == null) {
      return null;
    }
    Pool pool = inventory.poolOf(former.value());
    List<Quotas.Account> accounts =
        Quotas.accounts(pool, request.holder(), request.key(), former.nested());
    boolean isNew =
        !former.kept()
            && (request.holder() == null
                || inventory.quotas().grantedSince(accounts, requireNonNull(former.freedAt())));
    long cost = pool == null ? 0 : Quotas.costOf(pool, former);
    Quotas.Account full = isNew ? inventory.quotas().exceeded(accounts, cost) : null;
    if (full != null) {
      return Denied.overQuota(inventory, full, false, List.of(cost, request.holderId()));
    }
    LeaseKey key = wanted.refusal() == null ? request.key() : former.key();
    Instant time = isNew ? inventory.now() : former.time();
    return new Chosen(
        LeaseRecord.proposed(
            former.value(), former.pool(), key, time, request.holder(), former.parent()));
  }

  /** A kept value goes to its heir whatever the spec says, as a refused edit would have kept it. */
  public @Nullable LeaseRecord formerOf(LeaseRequest request, ValidWish wanted) {
    LeaseRecord unmet = null;
    for (LeaseRecord former : inventory.cooling().formerly(request, wanted)) {
      Block value = former.value();
      Pool pool = inventory.poolOf(value);
      if (former.kept()
          && former.nested()
          && wanted.isMetBy(former, pool)
          && nested.parentOf(request, wanted.parent()) == null) {
        // Its parent has yet to be restored, and no older value must be taken meanwhile.
        return null;
      } else if (!obstaclesTo(former.heldAs(former.key(), request.holder())).isEmpty()
          || inventory.nesting().isKeptFrom(value, request.holder())
          || (former.nested() && !hasSameParent(request, former))
          || !inventory.cooling().yieldsToHeir(former, request)) {
        continue;
      }
      boolean usual =
          wanted.length() != 0
              || (former.nested()
                  ? value.sizeBits() == 0
                  : pool == null || pool.usual() == value.length());
      if (wanted.isMetBy(former, pool) && (usual || former.kept())) {
        return former;
      } else if (former.kept() && unmet == null) {
        unmet = former;
      }
    }
    return unmet;
  }

  private boolean hasSameParent(LeaseRequest request, LeaseRecord former) {
    LeaseRecord parent = nested.parentOf(request, requireNonNull(former.parent()).name());
    return parent != null && parent.value().equals(former.within());
  }

  /** The grants, recorded or not, that conflict with one. */
  private List<LeaseRecord> obstaclesTo(LeaseRecord grant) {
    return Stream.concat(
            pageSet.filing().conflicting(grant).stream(), withheld.apply(grant).stream())
        .toList();
  }

  private Choice chooseNew(
      LeaseRequest request, ValidWish wanted, List<LeaseRecord> leaving, String mover) {
    Pool pool = poolFor(request, wanted, false);
    if (pool == null) {
      return withoutPool(request, wanted);
    }
    Block value = wanted.value();
    int length = wanted.length() == 0 ? pool.usual() : wanted.length();
    if (value != null && !pool.contains(value)) {
      return Denied.byPools(unavailable(), value + " is outside pool " + pool.name());
    } else if (wanted.family() != null && wanted.family() != pool.family()) {
      return invalid("pool " + pool.name() + " is " + pool.family().word());
    } else if (!pool.allows(length)) {
      return invalid(
          "pool %s grants prefix lengths %d to %d, not %d"
              .formatted(pool.name(), pool.shortest(), pool.family().bits(), length));
    }
    long cost = pool.cost(length);
    List<Quotas.Account> accounts = Quotas.accounts(pool, request.holder(), request.key(), false);
    Quotas.Account full = inventory.quotas().exceeded(accounts, cost);
    if (full != null) {
      return Denied.overQuota(inventory, full, false, List.of(cost, mover));
    }
    long toCool =
        leaving.stream()
            .filter(old -> !old.nested())
            .mapToLong(old -> pool.cost(old.value().length()))
            .sum();
    Quotas.Account spent = inventory.quotas().overreached(accounts, cost + toCool);
    if (spent != null) {
      Block own = value == null ? ownCooling(request, pool, length, true) : value;
      return own != null && isWithinCooling(own) && mayHave(request, pool, own)
          ? chosen(request, pool, own)
          : Denied.overQuota(inventory, spent, true, List.of(length, mover, String.valueOf(value)));
    }
    if (value == null) {
      return any(request, pool, length, mover);
    }
    return mayHave(request, pool, value)
        ? chosen(request, pool, value)
        : taken(request, pool, value, mover);
  }

  /** Says why no open pool suits a lease. */
  private Denied withoutPool(LeaseRequest request, ValidWish wanted) {
    Pool closed = poolFor(request, wanted, true);
    String hint =
        request.verified() ? "" : "; some pools need a verified path: " + Advice.UNVERIFIED_PATH;
    if (closed != null) {
      return Denied.closed(closed);
    } else if (!wanted.pool().isEmpty()) {
      return invalid("spec.pool names no pool that is open to this workspace" + hint);
    } else if (wanted.value() != null) {
      return Denied.byPools(
          unavailable(),
          wanted.value() + " is outside the pools that are open to this workspace" + hint);
    }
    String family = wanted.family() == null ? "" : wanted.family().word() + " ";
    return invalid("no " + family + "pool is open to this workspace" + hint);
  }

  /** Says why a requested value cannot be had, and whether waiting can help. */
  private Denied taken(LeaseRequest request, Pool pool, Block value, String mover) {
    // A cooling value yields to some workspaces and not to others.
    Line line = new Line(pool.name(), value, List.of(request.owner(), mover));
    Function<String, Denied> because = why -> new Denied(unavailable(), value + why, line);
    if (pool.excludedOf(value) > 0) {
      return Denied.byPools(
          unavailable(),
          value + " overlaps an exclusion of pool " + pool.name() + ", so it is never granted");
    }
    List<LeaseRecord> holders =
        obstaclesTo(chosen(request, pool, value).grant()).stream()
            .filter(other -> !other.holderId().equals(request.holderId()))
            .toList();
    Block used = holders.isEmpty() ? hostUse.overlapping(pool, value) : null;
    Instant end = inventory.space().isUsable(value) ? endOfCooling(pool, value) : null;
    if (used != null && kind == LeaseKind.SUBNET) {
      return because
          .apply(" is in use by the platform itself, so it is not expected to become free")
          .blockedBy("the network " + used + " of the operator's host");
    } else if (end != null) {
      return because
          .apply(" is not free: it is cooling until " + end)
          .blockedBy(inventory.cooling().overlapping(value, null));
    }
    String hint =
        holders.stream()
            .filter(own -> own.isBeside(request.holder()) && own.value().length() < value.length())
            .map(
                own ->
                    ". To take it out of this workspace's lease "
                        + own.name()
                        + ", set spec.parent")
            .findFirst()
            .orElse("");
    Denied denied = because.apply(" is not free; it is granted as soon as it is" + hint);
    return used == null
        ? denied.blockedBy(holders)
        : denied.blockedBy("a socket on the operator's host");
  }

  private Reason unavailable() {
    return kind == LeaseKind.SUBNET
        ? Reason.REQUESTED_PREFIX_UNAVAILABLE
        : Reason.REQUESTED_PORT_UNAVAILABLE;
  }

  private Choice any(LeaseRequest request, Pool pool, int length, String mover) {
    // No quota bounds the host, whose churn for one workspace must not leave the pool cooling.
    Block value =
        request.holder() == null
                && inventory.cooling().countIn(pool, request.owner())
                    >= Math.max(1, pool.rules().quota())
            ? ownCooling(request, pool, length, true)
            : null;
    value = value != null ? value : fresh(pool, length);
    boolean anyCooling = value == null && lowest(pool.blocks(), length, true) != null;
    value = anyCooling ? ownCooling(request, pool, length, false) : value;
    if (value != null) {
      return chosen(request, pool, value);
    }
    Line line = new Line(pool.name(), pool, List.of(length, mover));
    Instant end =
        anyCooling ? endOfCooling(pool, length, waiting.ahead(line, request, DATED_WAITERS)) : null;
    String message =
        "pool "
            + pool.name()
            + " has no free "
            + (kind == LeaseKind.SUBNET ? "/" + length : "port")
            + (end == null ? "" : "; one is cooling until " + end);
    return new Denied(
        new Refusal(Reason.ALLOCATE_FAILED, message, pool.name(), ""), line, end != null);
  }

  private @Nullable Block fresh(Pool pool, int length) {
    Block value;
    do {
      value = null;
      for (int i = 0; i < pool.blocks().size() && value == null; i++) {
        value = lowest(pageSet.partsWithPages(pool.blocks().get(i)), length, false);
      }
      value = value != null ? value : lowest(lanes.getOrDefault(pool, List.of()), length, false);
      value = value != null ? value : lowest(pool.blocks(), length, false);
    } while (value != null && !isClear(pool, value));
    return value;
  }

  /**
   * The value that the requester's own workspace freed longest ago.
   *
   * @param within whether it must take no space besides
   */
  private @Nullable Block ownCooling(LeaseRequest request, Pool pool, int length, boolean within) {
    for (LeaseRecord entry : inventory.cooling().in(pool, request.owner())) {
      Block value = within && entry.value().length() > length ? null : usableAt(entry, length);
      if (value != null && pool.contains(value) && mayHave(request, pool, value)) {
        return value;
      }
    }
    return null;
  }

  /** When the value that a waiter is in line for has cooled, if one is cooling. */
  private @Nullable Instant endOfCooling(Pool pool, int length, int ahead) {
    Set<Block> earlier = new HashSet<>();
    for (LeaseRecord entry :
        ahead < DATED_WAITERS ? inventory.cooling().in(pool, null) : List.<LeaseRecord>of()) {
      Block value = usableAt(entry, length);
      if (value != null && earlier.add(value) && earlier.size() > ahead) {
        return endOfCooling(pool, value);
      }
    }
    return null;
  }

  private @Nullable Instant endOfCooling(Pool pool, Block value) {
    return inventory.cooling().overlapping(value, null).stream()
        .map(entry -> Cooling.endOf(entry, pool).plusMillis(999).truncatedTo(ChronoUnit.SECONDS))
        .max(Comparator.naturalOrder())
        .orElse(null);
  }

  private @Nullable Block usableAt(LeaseRecord cooling, int length) {
    Block around = cooling.value().widenedTo(Math.min(length, cooling.value().length()));
    return inventory.space().lowest(around, length, true);
  }

  private boolean isWithinCooling(Block value) {
    return inventory.cooling().overlapping(value, null).stream()
        .anyMatch(entry -> entry.value().contains(value));
  }

  private Chosen chosen(LeaseRequest request, Pool pool, Block value) {
    return new Chosen(
        LeaseRecord.proposed(
            value, pool.name(), request.key(), inventory.now(), request.holder(), null));
  }

  private @Nullable Block lowest(List<Block> blocks, int length, boolean evenCooling) {
    for (Block block : blocks) {
      Block value = inventory.space().lowest(block, length, evenCooling);
      if (value != null) {
        return value;
      }
    }
    return null;
  }

  private boolean mayHave(LeaseRequest request, Pool pool, Block value) {
    return inventory.space().isUsable(value)
        && inventory.cooling().yields(value, null, request)
        && isClear(pool, value);
  }

  /** Whatever is in the value's way is remembered, so the next search passes it by. */
  private boolean isClear(Pool pool, Block value) {
    Block obstacle = pageSet.filing().fullAround(value, RECORD_BYTES);
    if (obstacle == null) {
      obstacle = hostUse.overlapping(pool, value);
    }
    if (obstacle != null) {
      inventory.obstruct(obstacle);
    }
    return obstacle == null;
  }

  /** The first pool that suits a lease, among the open ones or else among the closed. */
  private @Nullable Pool poolFor(LeaseRequest request, ValidWish wanted, boolean closed) {
    for (Pool pool : inventory.pools()) {
      boolean suits =
          !wanted.pool().isEmpty()
              ? wanted.pool().equals(pool.name())
              : wanted.value() != null
                  ? pool.contains(wanted.value())
                  : wanted.family() == null || wanted.family() == pool.family();
      // A pool that lists no workspace was open to some once, and nothing says which.
      if (suits
          && pool.isClosed() == closed
          && (pool.admits(request.verified(), request.key().workspace())
              || List.of().equals(pool.rules().workspaces()))) {
        return pool;
      }
    }
    return null;
  }

  private static Denied invalid(String message) {
    return Denied.byPools(Reason.INVALID_SPEC, message);
  }
}
