package alloc;

import alloc.WaitingList.Line;
import api.Advice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Picks the value for one lease, or the reason why there is none and what it should wait for. */
final class Chooser {
  /** The result of a choice. */
  sealed interface Choice {}

  record Chosen(Pool pool, Block value) implements Choice {}

  /** With no line, only an edit or a new config can help. */
  record Denied(Refusal refusal, @Nullable Line line) implements Choice {}

  /** Room for a record with the longest key. */
  private static final int RECORD_BYTES = 5000;

  private final LeaseKind kind;
  private final Inventory inventory;
  private final Book book;
  private final HostUse hostUse;
  private final Map<Pool, List<Block>> lanes = new HashMap<>();

  Chooser(LeaseKind kind, Inventory inventory, Book book, HostUse hostUse) {
    this.kind = kind;
    this.inventory = inventory;
    this.book = book;
    this.hostUse = hostUse;
  }

  void preferLane(int rank, int replicas) {
    inventory.pools().forEach(pool -> lanes.put(pool, pool.lane(rank, replicas)));
  }

  /** Chooses as if the lease's present grants, which it is moving from, were free. */
  Choice choose(Ask ask, Want want, List<Entry> leaving) {
    leaving.forEach(old -> inventory.occupy(old.value(), old.holder(), old.key(), -1));
    try {
      // What a mover finds free is its own business, so it gets a line to itself.
      return choose(ask, want, leaving.isEmpty() ? "" : ask.holderId());
    } finally {
      leaving.forEach(old -> inventory.occupy(old.value(), old.holder(), old.key(), 1));
    }
  }

  /** The pool in which a workspace could be granted exactly this value, quota and space aside. */
  @Nullable Pool poolAllowing(Ask ask, Block value) {
    Pool pool = inventory.poolOf(value);
    return pool != null && pool.admits(ask) && allows(pool, value.length()) ? pool : null;
  }

  boolean isUsedByHost(Pool pool, Block value) {
    return hostUse.overlapping(pool, value) != null;
  }

  private Choice choose(Ask ask, Want want, String mover) {
    Pool pool = poolFor(ask, want);
    if (pool == null) {
      String hint =
          ask.verified() ? "" : "; some pools need a verified path: " + Advice.UNVERIFIED_PATH;
      return invalid(
          (want.pool().isEmpty() ? "no pool is open to this workspace" : "spec.pool names no pool")
              + hint);
    }
    Block value = want.value();
    int length = want.length() == 0 && value == null ? pool.usual() : want.length();
    if (!allows(pool, length) && (value == null || value.family() == pool.family())) {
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
    Quotas.Account full =
        inventory.quotas().exceeded(Quotas.accounts(pool, ask.holder(), ask.key()), cost);
    if (full != null) {
      String whose =
          full.subtree() ? "the quota shared below " + full.owner() : "the workspace's quota";
      String message =
          "%s in pool %s is %d %ss".formatted(whose, pool.name(), full.limit(), kind.noun());
      return new Denied(
          new Refusal(Reason.QUOTA_EXCEEDED, message), new Line(pool, full, List.of(cost, mover)));
    }
    return value == null ? any(ask, pool, length, mover) : requested(ask, pool, value, mover);
  }

  private Choice requested(Ask ask, Pool pool, Block value, String mover) {
    Reason reason =
        kind == LeaseKind.SUBNET
            ? Reason.REQUESTED_PREFIX_UNAVAILABLE
            : Reason.REQUESTED_PORT_UNAVAILABLE;
    if (!pool.contains(value)) {
      return new Denied(new Refusal(reason, value + " is outside pool " + pool.name()), null);
    } else if (mayHave(ask, pool, value)) {
      return new Chosen(pool, value);
    }
    // A cooling value yields to some workspaces and not to others.
    String asker = ask.holder() == null ? "" : ask.holder().workspace();
    return new Denied(
        new Refusal(reason, value + " is not free; it is granted as soon as it is"),
        new Line(pool, value, List.of(asker, mover)));
  }

  private Choice any(Ask ask, Pool pool, int length, String mover) {
    Entry former = inventory.cooling(pool).formerly(ask);
    if (former != null && former.value().length() == length && mayHave(ask, pool, former.value())) {
      return new Chosen(pool, former.value());
    }
    for (Block value = candidate(pool, length); value != null; value = candidate(pool, length)) {
      if (isClear(pool, value)) {
        return new Chosen(pool, value);
      }
    }
    String what = kind == LeaseKind.SUBNET ? "/" + length : "port";
    return new Denied(
        new Refusal(Reason.ALLOCATE_FAILED, "pool " + pool.name() + " has no free " + what),
        new Line(pool, pool, List.of(length, mover)));
  }

  private @Nullable Block candidate(Pool pool, int length) {
    Block value = lowest(lanes.getOrDefault(pool, List.of()), length, false);
    if (value == null) {
      value = lowest(pool.blocks(), length, false);
    }
    return value != null || lowest(pool.blocks(), length, true) == null
        ? value
        : longestCooled(pool, length);
  }

  private @Nullable Block longestCooled(Pool pool, int length) {
    for (Entry entry : inventory.cooling(pool).all()) {
      Block around = entry.value().widenedTo(Math.min(length, entry.value().length()));
      Block value = inventory.space().lowest(around, length, true);
      if (value != null) {
        return value;
      }
    }
    return null;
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

  private boolean mayHave(Ask ask, Pool pool, Block value) {
    return inventory.space().isUsable(value)
        && inventory.cooling(pool).yields(value, ask)
        && isClear(pool, value);
  }

  /** Whatever is in the value's way is remembered, so the next search passes it by. */
  private boolean isClear(Pool pool, Block value) {
    Block obstacle = book.fullAround(value, RECORD_BYTES);
    if (obstacle == null) {
      obstacle = hostUse.overlapping(pool, value);
    }
    if (obstacle != null) {
      inventory.obstruct(obstacle);
    }
    return obstacle == null;
  }

  private @Nullable Pool poolFor(Ask ask, Want want) {
    Pool first = null;
    for (Pool pool : inventory.pools()) {
      if (pool.admits(ask)) {
        if (want.pool().isEmpty()
            ? want.value() == null || pool.contains(want.value())
            : want.pool().equals(pool.name())) {
          return pool;
        }
        first = first == null ? pool : first;
      }
    }
    return want.pool().isEmpty() ? first : null;
  }

  private static boolean allows(Pool pool, int length) {
    return pool.shortest() <= length && length <= pool.longest();
  }

  private static Denied invalid(String message) {
    return new Denied(new Refusal(Reason.INVALID_SPEC, message), null);
  }
}
