package alloc.policy;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.values.Block;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.text.Names;

/** Decides whether the value in a status is evidence of a grant, and if so of which. */
final class StatusEvidence {
  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final UnrecordedGrants claims;
  private final HostUse hostUse;

  StatusEvidence(
      LeaseKind kind,
      Inventory inventory,
      PageSet pageSet,
      UnrecordedGrants claims,
      HostUse hostUse) {
    this.kind = kind;
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.claims = claims;
    this.hostUse = hostUse;
  }

  /** The grant that a status shows, unless it is recorded or there is none. */
  @Nullable LeaseRecord unrecorded(LeaseRequest ask) {
    ShownGrant shown = ask.shown();
    if (shown.isEmpty()) {
      return null;
    }
    for (LeaseRecord held : inventory.heldBy(ask.holderId())) {
      if (shown.is(held.value()) && pageSet.recorded(held) != null && !pageSet.isDoomed(held)) {
        return null;
      }
    }
    Block value = Block.read(kind, shown.value()).filter(shown::is).orElse(null);
    if (value == null) {
      return null;
    }
    Pool pool = inventory.poolOf(value);
    String poolName =
        Names.isDnsLabel(shown.pool()) ? shown.pool() : pool == null ? "" : pool.name();
    // An invalid edit keeps its old grant, under a key that is known to be valid.
    LeaseKey key =
        ValidWish.of(kind, ask).refusal() == null
            ? ask.key()
            : new LeaseKey(ask.key().workspace(), "", ask.name());
    return LeaseRecord.proposed(value, poolName, key, timeOf(shown), ask.holder());
  }

  /**
   * For a status that a tenant may have written: whether its value could be requested, cool-down
   * and records aside. The host's use is the claimant's own if the ledger has no page at all.
   *
   * @param pathKnown false to leave out the one rule that needs the path
   */
  boolean couldRequest(LeaseRequest ask, LeaseRecord entry, boolean pathKnown) {
    Block value = entry.value();
    Pool pool = inventory.poolOf(value);
    List<LeaseRecord> held = inventory.heldBy(ask.holderId());
    ValidWish wanted = ValidWish.of(kind, ask);
    return pool != null
        && pool.allows(value.length())
        && (!pathKnown || pool.admits(ask))
        && pool.excluded().stream().noneMatch(value::overlaps)
        && (!pageSet.hasRecordPages() || hostUse.overlapping(pool, value) == null)
        && inventory.quotas().exceeded(inventory.accountsOf(entry), pool.cost(value.length()))
            == null
        && claims.against(entry).stream().noneMatch(claim -> claim.trusted)
        // With a record of its own, it can only claim what a move since has given it.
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
