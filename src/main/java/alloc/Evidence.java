package alloc;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.Names;

/** Decides whether the value in a status is evidence of a grant, and if so of which. */
final class Evidence {
  private final LeaseKind kind;
  private final Inventory inventory;
  private final Book book;
  private final Claims claims;
  private final HostUse hostUse;

  Evidence(LeaseKind kind, Inventory inventory, Book book, Claims claims, HostUse hostUse) {
    this.kind = kind;
    this.inventory = inventory;
    this.book = book;
    this.claims = claims;
    this.hostUse = hostUse;
  }

  /** The grant that a status shows, unless it is recorded or there is none. */
  @Nullable Entry unrecorded(Ask ask) {
    Shown shown = ask.shown();
    if (shown.isEmpty()) {
      return null;
    }
    for (Entry held : inventory.heldBy(ask.holderId())) {
      if (shown.is(held.value()) && book.recorded(held) != null && !book.isDoomed(held)) {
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
        Want.of(kind, ask).refusal() == null
            ? ask.key()
            : new LeaseKey(ask.key().workspace(), "", ask.name());
    return Entry.proposed(value, poolName, key, timeOf(shown), ask.holder());
  }

  /**
   * For a status that a tenant may have written: whether its value could be requested, cool-down
   * and records aside. The host's use is the claimant's own if the ledger has no page at all.
   *
   * @param pathKnown false to leave out the one rule that needs the path
   */
  boolean couldRequest(Ask ask, Entry entry, boolean pathKnown) {
    Block value = entry.value();
    Pool pool = inventory.poolOf(value);
    List<Entry> held = inventory.heldBy(ask.holderId());
    Want want = Want.of(kind, ask);
    return pool != null
        && pool.allows(value.length())
        && (!pathKnown || pool.admits(ask))
        && pool.excluded().stream().noneMatch(value::overlaps)
        && (!book.hasRecordPages() || hostUse.overlapping(pool, value) == null)
        && inventory.quotas().exceeded(inventory.accountsOf(entry), pool.cost(value.length()))
            == null
        && claims.against(entry).stream().noneMatch(claim -> claim.trusted)
        // With a record of its own, it can only claim what a move since has given it.
        && (held.isEmpty()
            || (want.isMetBy(entry, pool)
                && held.stream()
                    .noneMatch(own -> want.isMetBy(own, inventory.poolOf(own.value())))));
  }

  private Instant timeOf(Shown shown) {
    try {
      Instant time = shown.time().isEmpty() ? inventory.now() : Instant.parse(shown.time());
      return time.isAfter(inventory.now()) || time.isBefore(Instant.EPOCH) ? inventory.now() : time;
    } catch (DateTimeParseException unreadable) {
      return inventory.now();
    }
  }
}
