package alloc.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKind;
import alloc.Reason;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.LeaseDecision.Granted;
import alloc.policy.LeaseDecision.Refused;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
  private static final Refusal DELETING =
      new Refusal(Reason.ALLOCATE_FAILED, "the lease is being deleted");
  private static final Refusal HELD_BACK =
      new Refusal(
          Reason.ALLOCATE_FAILED,
          "the ledger may lack older grants, so new ones wait until every shard has answered");

  /** What a decision consults and drafts into. */
  record Parts(
      Inventory inventory,
      PageSet pageSet,
      Recorder recorder,
      Chooser chooser,
      UnrecordedGrants claims,
      Recovery recovery,
      Orphans orphans,
      Unanswered unanswered) {}

  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final Recorder recorder;
  private final Chooser chooser;
  private final UnrecordedGrants claims;
  private final Recovery recovery;
  private final Orphans orphans;
  private final Unanswered unanswered;
  private final Allocator.Events events;

  /** The latest confirmed ask of each lease that is moving. */
  private final Map<String, LeaseRequest> confirmed = new HashMap<>();

  private boolean alone = true;

  Decider(LeaseKind kind, Parts parts, Allocator.Events events) {
    this.kind = kind;
    this.events = events;
    inventory = parts.inventory();
    pageSet = parts.pageSet();
    recorder = parts.recorder();
    chooser = parts.chooser();
    claims = parts.claims();
    recovery = parts.recovery();
    orphans = parts.orphans();
    unanswered = parts.unanswered();
  }

  /** Follows a change in the workspaces that this replica answers for. */
  void share(Predicate<String> answersFor, int replicas) {
    alone = replicas <= 1;
    confirmed.values().removeIf(ask -> !answersFor.test(requireNonNull(ask.holder()).workspace()));
  }

  /** Takes an ask as the server's present word, so that its lease may move and free values. */
  void confirm(LeaseRequest ask) {
    ValidWish wanted = ValidWish.of(kind, ask);
    for (LeaseRecord predecessor :
        heldBy(ask).isEmpty() ? orphans.predecessorsOf(ask, wanted) : List.<LeaseRecord>of()) {
      if (orphans.excludes(ask, predecessor)) {
        orphans.bequeath(predecessor);
      }
    }
    confirmed.put(ask.holderId(), ask);
  }

  /** Frees the records that a confirmed lease has no use for. */
  private void shed(LeaseRequest ask, ValidWish wanted) {
    for (LeaseRecord entry : heldBy(ask)) {
      if (mustYield(ask, entry)) {
        events.note(
            "Freeing " + entry.describe() + ": another lease shows it, and this one does not");
        recorder.revoke(entry);
      }
    }
    List<LeaseRecord> held = heldBy(ask);
    LeaseRecord kept = keeper(held, ask, wanted);
    for (LeaseRecord entry : held) {
      // A status write may still land with another record, until the one to keep is shown. Only
      // when that needs a move too does an unshown one go first, lest edits in a loop pile them up.
      if (kept != null
          && entry.equals(pageSet.recorded(entry))
          && !entry.id().equals(kept.id())
          && (ask.shown().is(kept.value())
              || (!ask.shown().is(entry.value()) && !meets(wanted, kept)))) {
        if (kept.value().contains(entry.value())) {
          recorder.revoke(entry);
        } else {
          recorder.free(entry);
        }
      }
    }
  }

  /** The holder will get no answer any more. */
  void forget(String holderId) {
    unanswered.forget(holderId);
    confirmed.remove(holderId);
  }

  LeaseDecision decide(LeaseRequest ask) {
    unanswered.forget(ask.holderId());
    ValidWish wanted = ValidWish.of(kind, ask);
    UnrecordedGrant claim = recovery.claimOf(ask);
    if (ask.equals(confirmed.get(ask.holderId()))) {
      shed(ask, wanted);
    }
    List<LeaseRecord> held = heldBy(ask);
    LeaseRecord kept = keeper(held, ask, wanted);
    LeaseDecision answer = awaitLedger(ask, wanted, claim, held, kept);
    if (answer == null) {
      answer =
          ask.holder() == null && kept != null
              ? new Granted(kept, false)
              : settle(ask, wanted, held, kept);
    }
    // A confirmation ends with the status that it was read with.
    if (answer instanceof Granted
        || (answer instanceof Refused && kept != null && !ask.shown().is(kept.value()))) {
      confirmed.remove(ask.holderId());
    }
    if (claim == null || !(answer instanceof Refused refused)) {
      return answer;
    }
    // Whatever else is refused, a status keeps the value that it claims.
    unanswered.open(ask);
    return claim.isContested()
        ? new Refused(refused.refusal(), null, claim.value())
        : LeaseDecision.COMMITTING;
  }

  /** The answer while the ledger does not yet say for certain what the lease holds; else null. */
  private @Nullable LeaseDecision awaitLedger(
      LeaseRequest ask,
      ValidWish wanted,
      @Nullable UnrecordedGrant claim,
      List<LeaseRecord> held,
      @Nullable LeaseRecord kept) {
    boolean current = ask.equals(confirmed.get(ask.holderId()));
    for (LeaseRecord entry : held) {
      if (!entry.equals(pageSet.recorded(entry))) {
        return hangOn(ask, pageSet.isFailing(entry), kept);
      } else if (mustYield(ask, entry)) {
        return LeaseDecision.UNCONFIRMED;
      }
    }
    if (claim != null && claim.isContested()) {
      if (wanted.refusal() != null || meets(wanted, claim.entry)) {
        return new Refused(requireNonNullElse(wanted.refusal(), conflictOver(claim)), null, null);
      }
    } else if (!claims.of(ask.holderId()).isEmpty()) {
      return hangOn(ask, false, kept);
    }
    // Nothing is newly shown that a former owner may yet remove, or that another lease may show.
    if (ask.holder() != null
        && kept != null
        && !ask.shown().is(kept.value())
        && (!pageSet.fence(kept) || !claims.against(kept).isEmpty())) {
      return defer(ask, false, kept);
    }
    if (ask.holder() != null && held.size() > 1 && !current) {
      return LeaseDecision.UNCONFIRMED;
    }
    List<LeaseRecord> predecessors =
        held.isEmpty() && !ask.deleting() ? orphans.predecessorsOf(ask, wanted) : List.of();
    if (!current && predecessors.stream().anyMatch(former -> orphans.excludes(ask, former))) {
      return LeaseDecision.UNCONFIRMED;
    }
    return predecessors.isEmpty()
        ? null
        : hangOn(ask, predecessors.stream().anyMatch(pageSet::isFailing), null);
  }

  private LeaseDecision settle(
      LeaseRequest ask, ValidWish wanted, List<LeaseRecord> held, @Nullable LeaseRecord kept) {
    if (wanted.refusal() != null
        && (kept != null || ask.deleting() || chooser.formerOf(ask, wanted) == null)) {
      return new Refused(wanted.refusal(), kept, null);
    } else if (kept != null && !isRecordedAs(ask, kept)) {
      return rename(ask, kept);
    } else if (kept != null && meets(wanted, kept)) {
      return new Granted(kept, held.size() > 1);
    } else if (ask.deleting()) {
      return new Refused(DELETING, kept, null);
    } else if (kept != null && !ask.equals(confirmed.get(ask.holderId()))) {
      return LeaseDecision.UNCONFIRMED;
    }
    Chooser.Choice choice = chooser.choose(ask, wanted, held);
    if (choice instanceof Chooser.Chosen chosen) {
      if (!recovery.holdsBack()) {
        return grant(ask, chosen.grant(), kept);
      }
      choice =
          new Chooser.Denied(
              HELD_BACK, new WaitingList.Line(chosen.grant().pool(), WaitingList.SHARDS, ""));
    }
    Chooser.Denied denied = (Chooser.Denied) choice;
    if (ask.holder() != null && denied.line() != null) {
      unanswered.waiting.add(
          new WaitingList.Waiter(ask, denied.line(), denied.refusal(), denied.dated()));
    }
    return new Refused(denied.refusal(), kept, null);
  }

  private boolean mustYield(LeaseRequest ask, LeaseRecord entry) {
    return recovery.isOutranked(entry) && !ask.shown().is(entry.value());
  }

  private static Refusal conflictOver(UnrecordedGrant claim) {
    return new Refusal(
        Reason.CLAIM_CONFLICT,
        "the ledger has no record of "
            + claim.value()
            + " and another lease shows it too; it goes to the one that remains");
  }

  /**
   * Of a holder's records that count: one that meets the spec, else the one shown, else the oldest.
   */
  private @Nullable LeaseRecord keeper(List<LeaseRecord> held, LeaseRequest ask, ValidWish wanted) {
    if (held.size() <= 1) {
      return held.isEmpty() ? null : pageSet.recorded(held.get(0));
    }
    return held.stream()
        .map(pageSet::recorded)
        .filter(Objects::nonNull)
        .min(
            Comparator.comparing((LeaseRecord entry) -> !meets(wanted, entry))
                .thenComparing(entry -> !ask.shown().is(entry.value()))
                .thenComparing(LeaseRecord::time)
                .thenComparing(LeaseRecord::id))
        .orElse(null);
  }

  private List<LeaseRecord> heldBy(LeaseRequest ask) {
    return inventory.heldBy(ask.holderId()).stream()
        .filter(entry -> !pageSet.isDoomed(entry))
        .toList();
  }

  private static boolean isRecordedAs(LeaseRequest ask, LeaseRecord entry) {
    return entry.key().equals(ask.key())
        && requireNonNull(ask.holder()).isRecordedAs(requireNonNull(entry.holder()));
  }

  private LeaseDecision rename(LeaseRequest ask, LeaseRecord kept) {
    LeaseRecord renamed = kept.heldAs(ask.key(), ask.holder());
    int more = renamed.weight() - kept.weight();
    if (more > 0 && pageSet.fullAround(kept.value(), more) != null) {
      return new Refused(LEDGER_FULL, kept, null);
    }
    pageSet.put(renamed);
    return hangOn(ask, false, kept);
  }

  private LeaseDecision grant(LeaseRequest ask, LeaseRecord grant, @Nullable LeaseRecord kept) {
    Pool pool = inventory.poolOf(grant.value());
    String sharedBy =
        alone || pool == null
            ? null
            : inventory
                .quotas()
                .sharedBy(inventory.accountsOf(grant), pool.cost(grant.value().length()));
    return switch (recorder.record(grant, sharedBy)) {
      case DRAFTED -> hangOn(ask, heldBy(ask).stream().anyMatch(pageSet::isFailing), kept);
      case LATER -> defer(ask, false, kept);
      case FAILING -> defer(ask, true, kept);
      case FULL -> new Refused(LEDGER_FULL, kept, null);
    };
  }

  private LeaseDecision defer(LeaseRequest ask, boolean failing, @Nullable LeaseRecord kept) {
    LeaseDecision answer = hangOn(ask, failing, kept);
    unanswered.defer(ask.holderId());
    return answer;
  }

  private LeaseDecision hangOn(LeaseRequest ask, boolean failing, @Nullable LeaseRecord kept) {
    if (!failing || ask.holder() != null) {
      unanswered.open(ask);
    }
    // A value that the status does not show yet may not be safe to show.
    return !failing || (ask.holder() != null && kept != null && !ask.shown().is(kept.value()))
        ? LeaseDecision.COMMITTING
        : new Refused(UNREACHABLE, kept, null);
  }

  private boolean meets(ValidWish wanted, LeaseRecord entry) {
    return wanted.isMetBy(entry, wanted.pool().isEmpty() ? null : inventory.poolOf(entry.value()));
  }
}
