package alloc.recovery;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.pages.ParentBlock;
import alloc.policy.HostUse;
import alloc.policy.Inventory;
import alloc.policy.LeaseRequest;
import alloc.policy.Pool;
import alloc.policy.ShownGrant;
import alloc.policy.ValidWish;
import alloc.values.Block;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.text.Names;

/** Decides whether the value in a status is evidence of a grant, and if so of which. */
public final class StatusEvidence {
  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final UnrecordedGrants withheld;
  private final HostUse hostUse;

  public StatusEvidence(
      LeaseKind kind,
      Inventory inventory,
      PageSet pageSet,
      UnrecordedGrants withheld,
      HostUse hostUse) {
    this.kind = kind;
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.withheld = withheld;
    this.hostUse = hostUse;
  }

  /** The grant that a status shows, unless it is recorded or there is none. */
  @Nullable LeaseRecord unrecorded(LeaseRequest request) {
    ShownGrant shown = request.shown();
    if (shown.isEmpty()) {
      return null;
    }
    for (LeaseRecord held : inventory.heldBy(request.holderId())) {
      if (shown.is(held.value())
          && pageSet.recorded(held) != null
          && !pageSet.isBeingRemoved(held)) {
        return null;
      }
    }
    Block value = Block.read(kind, shown.value()).filter(shown::is).orElse(null);
    Block within = Block.read(kind, shown.within()).orElse(null);
    if (value == null
        || (within != null && (request.holder() == null || !within.contains(value)))) {
      return null;
    }
    ParentBlock parent = within == null ? null : new ParentBlock(shown.parent(), within);
    Pool pool = inventory.poolOf(value);
    String poolName =
        Names.isDnsLabel(shown.pool()) ? shown.pool() : pool == null ? "" : pool.name();
    // An invalid edit keeps its old grant, under a key that is known to be valid.
    LeaseKey key =
        ValidWish.of(kind, request).refusal() == null
            ? request.key()
            : new LeaseKey(request.key().workspace(), "", request.name());
    return LeaseRecord.proposed(value, poolName, key, timeOf(shown), request.holder(), parent);
  }

  /**
   * For a status that a tenant may have written: whether its value could be requested, cool-down
   * and records aside. The host's use is the lease's own if the ledger has no page at all.
   *
   * @param pathKnown false to leave out the one rule that needs the path
   */
  boolean couldRequest(LeaseRequest request, LeaseRecord entry, boolean pathKnown) {
    Block value = entry.value();
    Pool pool = inventory.poolOf(value);
    List<LeaseRecord> held = inventory.heldBy(request.holderId());
    ValidWish wanted = ValidWish.of(kind, request);
    return pool != null
        && !entry.nested()
        && pool.allows(value.length())
        && !pool.isClosed()
        && (!pathKnown || pool.admits(request.verified(), request.key().workspace()))
        && pool.exclusions().stream().noneMatch(value::overlaps)
        && (!pageSet.hasRecordPages() || hostUse.overlapping(pool, value) == null)
        && inventory.quotas().exceeded(inventory.accountsOf(entry), pool.cost(value.length()))
            == null
        && withheld.against(entry).stream().noneMatch(unrecorded -> unrecorded.trusted)
        // With a record of its own, it is believed only in what a move since has given it.
        && (held.isEmpty()
            || (wanted.isMetBy(entry, pool)
                && held.stream()
                    .noneMatch(own -> wanted.isMetBy(own, inventory.poolOf(own.value())))));
  }

  private Instant timeOf(ShownGrant shown) {
    try {
      Instant time = shown.time().isEmpty() ? inventory.now() : Instant.parse(shown.time());
      return time.isAfter(inventory.now()) || time.isBefore(Instant.EPOCH) ? inventory.now() : time;
    } catch (DateTimeParseException unreadable) {
      return inventory.now();
    }
  }
}
