package alloc.policy;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.WaitingList.Line;
import alloc.values.Block;
import controllers.Advice;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import settings.text.Durations;

/** Picks the value for one lease, or the reason why there is none and what it should wait for. */
public final class Chooser {
  /** The result of a choice. */
  public sealed interface Choice {}

  /** The grant to record. */
  public record Chosen(LeaseRecord grant) implements Choice {}

  /**
   * No value for now. With no line, only an edit or a new config can help.
   *
   * @param dated whether the refusal says until when
   */
  public record Denied(Refusal refusal, @Nullable Line line, boolean dated) implements Choice {
    public Denied(Refusal refusal, @Nullable Line line) {
      this(refusal, line, false);
    }
  }

  /** Room for a record with the longest key. */
  private static final int RECORD_BYTES = 5000;

  /** How many in one line are told until when they wait, each of which costs a write. */
  private static final int DATED_WAITERS = 32;

  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final Predicate<Block> isWithheld;
  private final WaitingList waiting;
  private final HostUse hostUse;
  private final Map<Pool, List<Block>> lanes = new HashMap<>();

  public Chooser(
      LeaseKind kind,
      Inventory inventory,
      PageSet pageSet,
      Predicate<Block> isWithheld,
      WaitingList waiting,
      HostUse hostUse) {
    this.isWithheld = isWithheld;
    this.waiting = waiting;
    this.kind = kind;
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.hostUse = hostUse;
  }

  public void preferLane(int rank, int replicas) {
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
      return chooseNew(request, wanted, leaving);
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
    List<Quotas.Account> accounts = Quotas.accounts(pool, request.holder(), request.key());
    boolean isNew =
        !former.kept()
            && (request.holder() == null
                || inventory.quotas().grantedSince(accounts, requireNonNull(former.freedAt())));
    long cost = pool == null ? 0 : pool.cost(former.value().length());
    Quotas.Account full = isNew ? inventory.quotas().exceeded(accounts, cost) : null;
    if (full != null) {
      return overQuota(full, "", List.of(cost, ""));
    }
    LeaseKey key = wanted.refusal() == null ? request.key() : former.key();
    Instant time = isNew ? inventory.now() : former.time();
    return new Chosen(
        LeaseRecord.proposed(former.value(), former.pool(), key, time, request.holder()));
  }

  /** A kept value goes to its heir whatever the spec says, as a refused edit would have kept it. */
  public @Nullable LeaseRecord formerOf(LeaseRequest request, ValidWish wanted) {
    LeaseRecord unmet = null;
    for (LeaseRecord former : inventory.cooling().formerly(request, wanted)) {
      Block value = former.value();
      Pool pool = inventory.poolOf(value);
      if (!pageSet.overlapping(value).isEmpty()
          || isWithheld.test(value)
          || !inventory.cooling().yieldsToHeir(former, request)) {
        continue;
      }
      boolean usual = wanted.length() != 0 || pool == null || pool.usual() == value.length();
      if (wanted.isMetBy(former, pool) && (usual || former.kept())) {
        return former;
      } else if (former.kept() && unmet == null) {
        unmet = former;
      }
    }
    return unmet;
  }

  private Choice chooseNew(LeaseRequest request, ValidWish wanted, List<LeaseRecord> leaving) {
    // A mover sees its own value as free, so it cannot share a line with others.
    String mover = leaving.isEmpty() ? "" : request.holderId();
    Pool pool = poolFor(request, wanted);
    if (pool == null) {
      String hint =
          request.verified() ? "" : "; some pools need a verified path: " + Advice.UNVERIFIED_PATH;
      return invalid(
          (wanted.pool().isEmpty() ? "no pool is" : "spec.pool names no pool that is")
              + " open to this workspace"
              + hint);
    }
    Block value = wanted.value();
    int length = wanted.length() == 0 && value == null ? pool.usual() : wanted.length();
    if (!pool.allows(length) && (value == null || value.family() == pool.family())) {
      return invalid(
          "pool "
              + pool.name()
              + " grants prefix lengths "
              + pool.shortest()
              + " to "
              + pool.longest()
              + ", not "
              + length);
    }
    long cost = pool.cost(length);
    List<Quotas.Account> accounts = Quotas.accounts(pool, request.holder(), request.key());
    Quotas.Account full = inventory.quotas().exceeded(accounts, cost);
    if (full != null) {
      return overQuota(full, "", List.of(cost, mover));
    }
    long toCool = leaving.stream().mapToLong(old -> pool.cost(old.value().length())).sum();
    Quotas.Account spent = inventory.quotas().overreached(accounts, cost + toCool);
    if (spent != null && (value == null || pool.contains(value))) {
      Block own = value == null ? ownCooling(request, pool, length, true) : value;
      return own != null && isWithinCooling(own) && mayHave(request, pool, own)
          ? chosen(request, pool, own)
          : overQuota(
              spent,
              ", and too many more are cooling, each for "
                  + Durations.format(pool.rules().coolDown()),
              List.of(length, mover, String.valueOf(value)));
    }
    return value == null
        ? any(request, pool, length, mover)
        : requested(request, wanted, pool, mover);
  }

  private Choice requested(LeaseRequest request, ValidWish wanted, Pool pool, String mover) {
    Block value = requireNonNull(wanted.value());
    Reason reason =
        kind == LeaseKind.SUBNET
            ? Reason.REQUESTED_PREFIX_UNAVAILABLE
            : Reason.REQUESTED_PORT_UNAVAILABLE;
    if (!pool.contains(value)) {
      String where =
          wanted.pool().isEmpty()
              ? "the pools that are open to this workspace"
              : "pool " + pool.name();
      return new Denied(new Refusal(reason, value + " is outside " + where), null);
    } else if (mayHave(request, pool, value)) {
      return chosen(request, pool, value);
    }
    Instant end = inventory.space().isUsable(value) ? endOfCooling(pool, value) : null;
    String why =
        end == null
            ? " is not free; it is granted as soon as it is"
            : " is not free: it is cooling until " + end;
    // A cooling value yields to some workspaces and not to others.
    return new Denied(
        new Refusal(reason, value + why),
        new Line(pool.name(), value, List.of(request.owner(), mover)));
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
    return new Denied(new Refusal(Reason.ALLOCATE_FAILED, message), line, end != null);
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
    return inventory.cooling().overlapping(value).stream()
        .map(entry -> Cooling.endOf(entry, pool).plusMillis(999).truncatedTo(ChronoUnit.SECONDS))
        .max(Comparator.naturalOrder())
        .orElse(null);
  }

  private @Nullable Block usableAt(LeaseRecord cooling, int length) {
    Block around = cooling.value().widenedTo(Math.min(length, cooling.value().length()));
    return inventory.space().lowest(around, length, true);
  }

  private boolean isWithinCooling(Block value) {
    return inventory.cooling().overlapping(value).stream()
        .anyMatch(entry -> entry.value().contains(value));
  }

  private Chosen chosen(LeaseRequest request, Pool pool, Block value) {
    return new Chosen(
        LeaseRecord.proposed(value, pool.name(), request.key(), inventory.now(), request.holder()));
  }

  private Denied overQuota(Quotas.Account account, String more, Object variant) {
    String kept =
        inventory.quotas().countsKept(account) ? "; values kept for deleted leases count too" : "";
    return new Denied(
        new Refusal(Reason.QUOTA_EXCEEDED, account.describe(kind) + more + kept),
        new Line(account.pool().name(), account, variant));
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
        && inventory.cooling().yields(value, request)
        && isClear(pool, value);
  }

  /** Whatever is in the value's way is remembered, so the next search passes it by. */
  private boolean isClear(Pool pool, Block value) {
    Block obstacle = pageSet.fullAround(value, RECORD_BYTES);
    if (obstacle == null) {
      obstacle = hostUse.overlapping(pool, value);
    }
    if (obstacle != null) {
      inventory.obstruct(obstacle);
    }
    return obstacle == null;
  }

  private @Nullable Pool poolFor(LeaseRequest request, ValidWish wanted) {
    Pool first = null;
    for (Pool pool : inventory.pools()) {
      if (pool.admits(request)) {
        if (wanted.pool().isEmpty()
            ? wanted.value() == null || pool.contains(wanted.value())
            : wanted.pool().equals(pool.name())) {
          return pool;
        }
        first = first == null ? pool : first;
      }
    }
    return wanted.pool().isEmpty() ? first : null;
  }

  private static Denied invalid(String message) {
    return new Denied(new Refusal(Reason.INVALID_SPEC, message), null);
  }
}
