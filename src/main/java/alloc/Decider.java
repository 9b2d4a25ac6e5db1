package alloc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.Answer.Granted;
import alloc.Answer.Refused;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Works out one lease's answer from what it holds, claims and wants, and drafts what that takes.
 */
final class Decider {
  static final Refusal LEDGER_FULL =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger's page for this lease is full");
  private static final Refusal UNREACHABLE =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger cannot be written; this is retried");

  private final LeaseKind kind;
  private final Inventory inventory;
  private final Book book;
  private final Chooser chooser;
  private final Claims claims;
  private final Recovery recovery;
  private final Unanswered unanswered;
  private final LongSupplier ids;

  /** The latest confirmed ask of each lease that is moving. */
  private final Map<String, Ask> confirmed = new HashMap<>();

  private Instant now = Instant.EPOCH;
  private boolean alone = true;

  Decider(
      LeaseKind kind,
      Inventory inventory,
      Book book,
      Chooser chooser,
      Claims claims,
      Recovery recovery,
      Unanswered unanswered,
      LongSupplier ids) {
    this.kind = kind;
    this.inventory = inventory;
    this.book = book;
    this.chooser = chooser;
    this.claims = claims;
    this.recovery = recovery;
    this.unanswered = unanswered;
    this.ids = ids;
  }

  /** Sets the time that grants and releases are recorded with. */
  void at(Instant time) {
    now = time;
  }

  /** Follows a change in the workspaces that this replica holds. */
  void share(Predicate<String> holds, int replicas) {
    alone = replicas <= 1;
    confirmed.values().removeIf(ask -> !holds.test(requireNonNull(ask.holder()).workspace()));
  }

  /** Takes an ask as the server's present word: frees what it has moved from, and lets it move. */
  void confirm(Ask ask) {
    List<Entry> held = heldBy(ask);
    Entry kept = keeper(held, ask, Want.of(kind, ask));
    for (Entry entry : held) {
      if (entry.equals(book.recorded(entry))
          && !entry.equals(kept)
          && !entry.value().toString().equals(ask.shown())) {
        free(entry);
      }
    }
    confirmed.put(ask.holderId(), ask);
  }

  /** Frees what a holder has, and returns those records. It will get no answer any more. */
  List<Entry> freeAll(String holderId) {
    unanswered.forget(holderId);
    confirmed.remove(holderId);
    List<Entry> held = inventory.heldBy(holderId);
    held.forEach(this::free);
    return held;
  }

  Answer decide(Ask ask) {
    String id = ask.holderId();
    unanswered.forget(id);
    Want want = Want.of(kind, ask);
    recovery.resumeTakeOver(ask);
    List<Entry> held = heldBy(ask);
    Entry kept = keeper(held, ask, want);
    for (Entry entry : held) {
      if (!entry.equals(book.recorded(entry))) {
        return hangOn(ask, book.isFailing(entry), kept);
      }
    }
    if (ask.holder() == null && kept != null) {
      return new Granted(kept, false);
    }
    if (held.size() > 1 && !ask.equals(confirmed.get(id))) {
      return Answer.UNCONFIRMED;
    }
    Claims.Claim claim = claims.of(id);
    if (claim != null) {
      Answer answer = decideClaim(ask, want, claim, held);
      if (answer != null) {
        return answer;
      }
    }
    if (want.refusal() != null) {
      return new Refused(want.refusal(), kept, null);
    } else if (kept != null
        && (!kept.key().equals(ask.key()) || !Objects.equals(kept.holder(), ask.holder()))) {
      return rename(ask, kept);
    } else if (kept != null && meets(want, kept)) {
      confirmed.remove(id);
      return new Granted(kept, held.size() > 1);
    } else if (ask.deleting()) {
      return new Refused(
          new Refusal(Reason.ALLOCATE_FAILED, "the lease is being deleted"), kept, null);
    } else if (kept != null && !ask.equals(confirmed.get(id))) {
      return Answer.UNCONFIRMED;
    }
    Chooser.Choice choice = chooser.choose(ask, want, held);
    if (choice instanceof Chooser.Chosen chosen) {
      return grant(ask, chosen.pool(), chosen.value(), kept);
    }
    Chooser.Denied denied = (Chooser.Denied) choice;
    if (ask.holder() != null && denied.line() != null) {
      unanswered.waiting.add(new WaitingList.Waiter(ask, denied.line(), denied.refusal()));
    }
    return new Refused(denied.refusal(), kept, null);
  }

  void dropClaim(String uid) {
    claims.drop(uid).forEach(rival -> unanswered.makeDue(rival.ask().holderId()));
  }

  /**
   * Of a holder's records that count: one that meets the spec, else the one shown, else the oldest.
   */
  private @Nullable Entry keeper(List<Entry> held, Ask ask, Want want) {
    if (held.size() <= 1) {
      return held.isEmpty() ? null : book.recorded(held.get(0));
    }
    return held.stream()
        .map(book::recorded)
        .filter(Objects::nonNull)
        .min(
            Comparator.comparing((Entry entry) -> !meets(want, entry))
                .thenComparing(entry -> !entry.value().toString().equals(ask.shown()))
                .thenComparing(Entry::time)
                .thenComparing(Entry::id))
        .orElse(null);
  }

  /** Returns null once the claim is over, one way or the other, and the lease is like any other. */
  private @Nullable Answer decideClaim(Ask ask, Want want, Claims.Claim claim, List<Entry> held) {
    boolean contested = claims.isContested(claim);
    boolean givenUp =
        contested && want.refusal() == null && !want.isMetBy(claim.value(), "", claim.pool());
    if (givenUp
        || held.stream().anyMatch(entry -> entry.value().equals(claim.value()))
        || !claims.isFree(claim)) {
      dropClaim(ask.holderId());
      return null;
    } else if (contested) {
      Refusal conflict =
          new Refusal(
              Reason.CLAIM_CONFLICT,
              "the ledger has no record of "
                  + claim.value()
                  + " and another lease shows it too; it goes to the one that remains");
      return new Refused(requireNonNullElse(want.refusal(), conflict), null, claim.value());
    }
    // An invalid edit keeps its old grant, under a key that is known to be valid.
    Ask valid =
        want.refusal() == null
            ? ask
            : ask.under(new LeaseKey(ask.key().workspace(), "", ask.name()));
    Answer answer = grant(valid, claim.pool(), claim.value(), null);
    unanswered.restate(ask);
    return answer instanceof Refused refused
        ? new Refused(refused.refusal(), null, claim.value())
        : answer;
  }

  private List<Entry> heldBy(Ask ask) {
    return inventory.heldBy(ask.holderId()).stream()
        .filter(entry -> !book.isDoomed(entry))
        .toList();
  }

  private Answer rename(Ask ask, Entry kept) {
    Entry renamed = kept.heldAs(ask);
    if (book.fullAround(kept.value(), renamed.weight() - kept.weight()) != null) {
      return new Refused(LEDGER_FULL, kept, null);
    }
    book.put(renamed);
    return hangOn(ask, false, kept);
  }

  private Answer grant(Ask ask, Pool pool, Block value, @Nullable Entry kept) {
    if (!book.covered()) {
      return defer(ask, book.rootFailing(), kept);
    }
    long id = ids.getAsLong();
    Quotas.Account outermost =
        Quotas.accounts(pool, ask.holder(), ask.key()).stream()
            .filter(Quotas.Account::subtree)
            .findFirst()
            .orElse(null);
    int seal = Entry.UNSEALED;
    if (ask.holder() == null) {
      seal = Geometry.sealPageFor(ask.holderId());
      if (book.isSealed(seal, Entry.sealKeyOf(ask.key()))) {
        return defer(ask, false, kept);
      }
    } else if (outermost != null && !alone) {
      // A subtree's workspaces are spread over replicas, whose grants must meet to share a quota.
      seal = Geometry.sealPageFor(outermost.owner());
      if (book.lagsBehind(seal)) {
        return defer(ask, false, kept);
      }
    } else if (book.isWide(value)) {
      seal = Geometry.sealPageFor(ask.holderId());
    }
    if (seal != Entry.UNSEALED && !book.hasRoomForSeal(seal)) {
      return new Refused(LEDGER_FULL, kept, null);
    }
    inventory.cooling(pool).overlapping(value).forEach(cooling -> book.drop(cooling, true));
    Entry entry =
        new Entry(
            id,
            value,
            pool.name(),
            ask.key(),
            now.truncatedTo(ChronoUnit.SECONDS),
            ask.holder(),
            seal,
            null);
    book.put(entry);
    return hangOn(ask, book.isFailing(entry), kept);
  }

  private Answer defer(Ask ask, boolean failing, @Nullable Entry kept) {
    Answer answer = hangOn(ask, failing, kept);
    unanswered.defer(ask.holderId());
    return answer;
  }

  private Answer hangOn(Ask ask, boolean failing, @Nullable Entry kept) {
    if (!failing || ask.holder() != null) {
      unanswered.open(ask);
    }
    Claims.Claim claim = claims.of(ask.holderId());
    return failing
        ? new Refused(UNREACHABLE, kept, claim == null ? null : claim.value())
        : Answer.COMMITTING;
  }

  private void free(Entry entry) {
    if (!book.isDoomed(entry)) {
      Pool pool = inventory.poolOf(entry.value());
      // A value that was never shown to anyone has no need to cool.
      boolean cools =
          pool != null && !pool.rules().coolDown().isZero() && book.recorded(entry) != null;
      book.free(entry, cools ? entry.freed(ids.getAsLong(), now) : null);
    }
  }

  private boolean meets(Want want, Entry entry) {
    return want.isMetBy(
        entry.value(),
        entry.pool(),
        want.pool().isEmpty() ? null : inventory.poolOf(entry.value()));
  }
}
