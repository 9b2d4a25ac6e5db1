package alloc.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.Choice;
import alloc.policy.Chooser;
import alloc.policy.Inventory;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseDecision.Granted;
import alloc.policy.LeaseDecision.Refused;
import alloc.policy.LeaseRequest;
import alloc.policy.NestedChooser;
import alloc.policy.Pool;
import alloc.policy.Recorder;
import alloc.policy.Refusal;
import alloc.policy.Unanswered;
import alloc.policy.ValidWish;
import alloc.policy.WaitingList;
import alloc.recovery.Orphans;
import alloc.recovery.Recovery;
import alloc.recovery.RecoveryEvents;
import alloc.recovery.UnrecordedGrant;
import alloc.recovery.UnrecordedGrants;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Works out one lease's answer from what it holds, shows and wants, and drafts what that takes. */
final class Decider {
  static final Refusal LEDGER_FULL =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger's page for this lease is full");

  private static final Refusal UNREACHABLE =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger cannot be written; this is retried");
  private static final Refusal DELETING =
      new Refusal(Reason.ALLOCATE_FAILED, "the lease is being deleted");
  private static final String HELD_BACK =
      "the ledger may lack older grants, so new ones wait until every shard has answered";

  /** What a decision consults and drafts into. */
  record Parts(
      Inventory inventory,
      PageSet pageSet,
      Recorder recorder,
      Chooser chooser,
      NestedChooser nested,
      UnrecordedGrants withheld,
      Recovery recovery,
      Orphans orphans,
      Unanswered unanswered) {}

  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final Recorder recorder;
  private final Chooser chooser;
  private final NestedChooser nested;
  private final UnrecordedGrants withheld;
  private final Recovery recovery;
  private final Orphans orphans;
  private final Unanswered unanswered;
  private final RecoveryEvents events;

  /** The latest confirmed request of each lease that is moving. */
  private final Map<String, LeaseRequest> confirmed = new HashMap<>();

  private boolean alone = true;

  Decider(LeaseKind kind, Parts parts, RecoveryEvents events) {
    this.kind = kind;
    this.events = events;
    inventory = parts.inventory();
    pageSet = parts.pageSet();
    recorder = parts.recorder();
    chooser = parts.chooser();
    nested = parts.nested();
    withheld = parts.withheld();
    recovery = parts.recovery();
    orphans = parts.orphans();
    unanswered = parts.unanswered();
  }

  /** Follows a change in the workspaces that this replica answers for. */
  void followOwnership(Predicate<String> answersFor, int replicas) {
    alone = replicas <= 1;
    confirmed
        .values()
        .removeIf(request -> !answersFor.test(requireNonNull(request.holder()).workspace()));
  }

  /** Takes a request as the server's present word, so that its lease may move and free values. */
  void confirm(LeaseRequest request) {
    ValidWish wanted = ValidWish.of(kind, request);
    for (LeaseRecord predecessor :
        heldBy(request).isEmpty()
            ? orphans.predecessorsOf(request, wanted)
            : List.<LeaseRecord>of()) {
      if (orphans.excludes(request, predecessor)) {
        orphans.bequeath(predecessor);
      }
    }
    confirmed.put(request.holderId(), request);
  }

  /** Frees the records that a confirmed lease has no use for. */
  private void shed(LeaseRequest request, ValidWish wanted) {
    for (LeaseRecord entry : heldBy(request)) {
      if (mustYield(request, entry)) {
        String why = recovery.isOutranked(entry) ? "another lease shows it" : "its place is gone";
        events.note("Freeing " + entry.describe() + ": " + why + ", and this one does not show it");
        recorder.revoke(entry);
      }
    }
    List<LeaseRecord> held = heldBy(request);
    LeaseRecord kept = keeper(held, request, wanted);
    for (LeaseRecord entry : held) {
      // A status write may still land with another record, until the one to keep is shown. Only
      // when that needs a move too does an unshown one go first, lest edits in a loop pile them up.
      if (kept != null
          && entry.equals(pageSet.recorded(entry))
          && !entry.id().equals(kept.id())
          && (request.shown().is(kept.value())
              || (!request.shown().is(entry.value()) && !meets(wanted, kept)))) {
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

  LeaseDecision decide(LeaseRequest request) {
    unanswered.forget(request.holderId());
    ValidWish wanted = ValidWish.of(kind, request);
    UnrecordedGrant unrecorded = recovery.unrecordedOf(request);
    if (request.equals(confirmed.get(request.holderId()))) {
      shed(request, wanted);
    }
    List<LeaseRecord> held = heldBy(request);
    LeaseRecord kept = keeper(held, request, wanted);
    LeaseDecision answer = awaitLedger(request, wanted, unrecorded, held, kept);
    if (answer == null) {
      answer =
          request.holder() == null && kept != null
              ? new Granted(kept, false)
              : settle(request, wanted, held, kept);
    }
    // A confirmation ends with the status that it was read with.
    if (answer instanceof Granted
        || (answer instanceof Refused && kept != null && !request.shown().is(kept.value()))) {
      confirmed.remove(request.holderId());
    }
    if (unrecorded == null || !(answer instanceof Refused refused)) {
      return answer;
    }
    // Whatever else is refused, a status keeps the value that the ledger lacks.
    unanswered.open(request);
    return unrecorded.isContested()
        ? new Refused(refused.refusal(), null, unrecorded.entry)
        : LeaseDecision.COMMITTING;
  }

  /** The answer while the ledger does not yet say for certain what the lease holds; else null. */
  private @Nullable LeaseDecision awaitLedger(
      LeaseRequest request,
      ValidWish wanted,
      @Nullable UnrecordedGrant unrecorded,
      List<LeaseRecord> held,
      @Nullable LeaseRecord kept) {
    boolean current = request.equals(confirmed.get(request.holderId()));
    for (LeaseRecord entry : held) {
      if (!entry.equals(pageSet.recorded(entry))) {
        return hangOn(request, pageSet.isFailing(entry), kept);
      } else if (mustYield(request, entry)) {
        return LeaseDecision.UNCONFIRMED;
      }
    }
    if (unrecorded != null && unrecorded.isContested()) {
      if (wanted.refusal() != null || meets(wanted, unrecorded.entry)) {
        return new Refused(
            requireNonNullElse(wanted.refusal(), conflictOver(unrecorded)), null, null);
      }
    } else if (!withheld.of(request.holderId()).isEmpty()) {
      return hangOn(request, false, kept);
    }
    // Nothing is newly shown that a former owner may yet remove, or that another lease may show.
    if (request.holder() != null
        && kept != null
        && !request.shown().is(kept.value())
        && (!isFenced(kept) || !withheld.against(kept).isEmpty())) {
      return defer(request, false, kept);
    }
    if (request.holder() != null && held.size() > 1 && !current) {
      return LeaseDecision.UNCONFIRMED;
    }
    List<LeaseRecord> predecessors =
        held.isEmpty() && !request.deleting() ? orphans.predecessorsOf(request, wanted) : List.of();
    if (!current && predecessors.stream().anyMatch(former -> orphans.excludes(request, former))) {
      return LeaseDecision.UNCONFIRMED;
    }
    for (LeaseRecord former : predecessors) {
      if (recorder.isRetained(former) && former.isBeside(request.holder())) {
        events.note("Handing " + former.describe() + " to its heir, with what is nested in it");
        return rename(request, former, wanted.refusal() == null ? request.key() : former.key());
      }
    }
    return predecessors.isEmpty()
        ? null
        : hangOn(request, predecessors.stream().anyMatch(pageSet::isFailing), null);
  }

  private LeaseDecision settle(
      LeaseRequest request, ValidWish wanted, List<LeaseRecord> held, @Nullable LeaseRecord kept) {
    if (wanted.refusal() != null
        && (kept != null || request.deleting() || chooser.formerOf(request, wanted) == null)) {
      return new Refused(wanted.refusal(), kept, null);
    } else if (kept != null && !isRecordedAs(request, kept)) {
      return rename(request, kept, request.key());
    } else if (kept != null && meets(wanted, kept)) {
      return new Granted(kept, held.size() > 1);
    } else if (request.deleting()) {
      return new Refused(DELETING, kept, null);
    } else if (kept != null && !request.equals(confirmed.get(request.holderId()))) {
      return LeaseDecision.UNCONFIRMED;
    }
    Choice choice = choose(request, wanted, held);
    if (choice instanceof Choice.Chosen chosen) {
      return grant(request, chosen.grant(), kept);
    }
    Choice.Denied denied = (Choice.Denied) choice;
    if (request.holder() != null) {
      unanswered.waiting.add(
          new WaitingList.Waiter(request, denied.line(), denied.refusal(), denied.dated()));
    }
    return new Refused(denied.refusal(), kept, null);
  }

  private Choice choose(LeaseRequest request, ValidWish wanted, List<LeaseRecord> held) {
    for (LeaseRecord entry : held) {
      if (inventory.nesting().childrenOf(entry) > 0) {
        return new Choice.Denied(
            Reason.ALLOCATE_FAILED,
            "other leases are taken out of " + entry.value() + ", so it moves once they are gone",
            new WaitingList.Line("", entry.value(), request.holderId()));
      }
    }
    Choice choice = chooser.choose(request, wanted, held);
    return choice instanceof Choice.Chosen chosen && recovery.holdsBack()
        ? new Choice.Denied(
            Reason.ALLOCATE_FAILED,
            HELD_BACK,
            new WaitingList.Line(chosen.grant().pool(), WaitingList.SHARDS, ""))
        : choice;
  }

  /** Whether no former owner's write can remove a record, or the one that it is nested in. */
  private boolean isFenced(LeaseRecord entry) {
    LeaseRecord around = entry.nested() ? nested.recordAround(entry) : null;
    boolean aroundIsFenced = around == null || isFenced(around);
    return pageSet.fence(entry) && aroundIsFenced;
  }

  /**
   * Whether a record must go before it is ever shown. A nested one may have landed late, after its
   * parent was freed, or be part of a ledger that was restored.
   */
  private boolean mustYield(LeaseRequest request, LeaseRecord entry) {
    return (recovery.isOutranked(entry) || entry.nested())
        && !request.shown().is(entry.value())
        && (recovery.isOutranked(entry) || isMisplaced(entry));
  }

  private boolean isMisplaced(LeaseRecord child) {
    return pageSet.recorded(child) != null
        && (nested.recordAround(child) == null
            || pageSet.filing().conflicting(child).stream()
                .anyMatch(
                    other ->
                        !other.holderId().equals(child.holderId())
                            && pageSet.recorded(other) != null
                            && !pageSet.isBeingRemoved(other)));
  }

  private static Refusal conflictOver(UnrecordedGrant unrecorded) {
    return new Refusal(
        Reason.CLAIM_CONFLICT,
        "the ledger has no record of "
            + unrecorded.value()
            + " and another lease shows it too; it goes to the one that remains");
  }

  /**
   * Of a holder's records that count: one that meets the spec, else the one shown, else the oldest.
   */
  private @Nullable LeaseRecord keeper(
      List<LeaseRecord> held, LeaseRequest request, ValidWish wanted) {
    if (held.size() <= 1) {
      return held.isEmpty() ? null : pageSet.recorded(held.get(0));
    }
    return held.stream()
        .map(pageSet::recorded)
        .filter(Objects::nonNull)
        .min(
            Comparator.comparing((LeaseRecord entry) -> !meets(wanted, entry))
                .thenComparing(entry -> !request.shown().is(entry.value()))
                .thenComparing(LeaseRecord::time)
                .thenComparing(LeaseRecord::id))
        .orElse(null);
  }

  private List<LeaseRecord> heldBy(LeaseRequest request) {
    return inventory.heldBy(request.holderId()).stream()
        .filter(entry -> !recorder.isLeaving(entry))
        .toList();
  }

  private static boolean isRecordedAs(LeaseRequest request, LeaseRecord entry) {
    return entry.key().equals(request.key())
        && requireNonNull(request.holder()).isRecordedAs(requireNonNull(entry.holder()));
  }

  private LeaseDecision rename(LeaseRequest request, LeaseRecord entry, LeaseKey key) {
    LeaseRecord kept = entry.holderId().equals(request.holderId()) ? entry : null;
    LeaseRecord renamed = entry.heldAs(key, request.holder());
    int more = renamed.weight() - entry.weight();
    if (more > 0 && !pageSet.filing().hasRoom(entry, more)) {
      return new Refused(LEDGER_FULL, kept, null);
    }
    pageSet.put(renamed);
    return hangOn(request, false, kept);
  }

  private LeaseDecision grant(LeaseRequest request, LeaseRecord grant, @Nullable LeaseRecord kept) {
    Pool pool = inventory.poolOf(grant.value());
    String sharedBy =
        alone || pool == null || grant.nested()
            ? null
            : inventory
                .quotas()
                .sharedBy(inventory.accountsOf(grant), pool.cost(grant.value().length()));
    Recorder.Result result = recorder.record(grant, sharedBy);
    boolean failing = result.state() == Recorder.State.FAILING;
    if (result.page() != null) {
      unanswered.defer(request.holderId(), result.page());
      return hangOn(request, failing, kept);
    }
    return switch (result.state()) {
      case DRAFTED -> hangOn(request, heldBy(request).stream().anyMatch(pageSet::isFailing), kept);
      case LATER, FAILING -> defer(request, failing, kept);
      case FULL -> new Refused(LEDGER_FULL, kept, null);
    };
  }

  private LeaseDecision defer(LeaseRequest request, boolean failing, @Nullable LeaseRecord kept) {
    LeaseDecision answer = hangOn(request, failing, kept);
    unanswered.defer(request.holderId());
    return answer;
  }

  private LeaseDecision hangOn(LeaseRequest request, boolean failing, @Nullable LeaseRecord kept) {
    if (!failing || request.holder() != null) {
      unanswered.open(request);
    }
    // A value that the status does not show yet may not be safe to show.
    return !failing
            || (request.holder() != null && kept != null && !request.shown().is(kept.value()))
        ? LeaseDecision.COMMITTING
        : new Refused(UNREACHABLE, kept, null);
  }

  private boolean meets(ValidWish wanted, LeaseRecord entry) {
    return wanted.isMetBy(entry, wanted.pool().isEmpty() ? null : inventory.poolOf(entry.value()));
  }
}
