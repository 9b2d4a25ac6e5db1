package alloc.recovery;

import static java.util.Objects.requireNonNull;

import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.Cooling;
import alloc.policy.Inventory;
import alloc.policy.LeaseRequest;
import alloc.policy.Recorder;
import alloc.policy.ShownGrant;
import alloc.policy.Unanswered;
import alloc.values.Block;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes back the grants that the ledger has lost. No policy applies to them, since they were
 * granted before. An {@link UnrecordedGrant} is recorded as soon as nothing is in its way.
 * Otherwise a {@link StatusCheck} decides: it outranks a record that no live lease shows, and
 * conflicts with one that does.
 */
public final class Recovery {
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(3);

  private final Inventory inventory;
  private final PageSet pageSet;
  private final UnrecordedGrants withheld;
  private final StatusEvidence evidence;
  private final Recorder recorder;
  private final Unanswered unanswered;
  private final RecoveryEvents events;

  /** Unrecorded grants that something has happened to. */
  private final Set<UnrecordedGrant> due = new LinkedHashSet<>();

  /** Unrecorded grants that wait for a page, or for a shard. */
  private final Set<UnrecordedGrant> stalled = new LinkedHashSet<>();

  private final Set<UnrecordedGrant> disputed = new LinkedHashSet<>();

  /** Lost cooling records that have no page yet. */
  private final List<LeaseRecord> lostCooling = new ArrayList<>();

  private Predicate<LeaseRecord> ours = entry -> false;
  private boolean guarded;
  private boolean complete = true;

  public Recovery(
      Inventory inventory,
      PageSet pageSet,
      UnrecordedGrants withheld,
      StatusEvidence evidence,
      Recorder recorder,
      Unanswered unanswered,
      RecoveryEvents events) {
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.withheld = withheld;
    this.evidence = evidence;
    this.recorder = recorder;
    this.unanswered = unanswered;
    this.events = events;
  }

  public void followOwnership(Predicate<LeaseRecord> answersFor) {
    ours = answersFor;
  }

  /** Whether a new grant could collide with what a lease shows on a shard that is unseen. */
  public boolean holdsBack() {
    return !complete && showsLoss();
  }

  /**
   * Takes a record that the ledger had. Until it is given up, nobody is told that it has gone.
   *
   * @param lost whether it is known to be lost; otherwise its lease may have ended or left it
   */
  public void remember(LeaseRecord entry, boolean lost) {
    if (entry.cooling()) {
      lostCooling.add(entry);
      return;
    }
    UnrecordedGrant unrecorded = new UnrecordedGrant(entry, true, true, true);
    unrecorded.proven = lost;
    List<UnrecordedGrant> same =
        withheld.of(entry.holderId()).stream()
            .filter(own -> own.value().equals(entry.value()))
            .toList();
    if (isRecordedAsIs(unrecorded) || remembers(entry)) {
      return;
    } else if (same.stream().anyMatch(own -> own.remembered)
        || (ownRecord(unrecorded).isEmpty() && wasReleased(entry))) {
      events.changed(entry, null);
    } else {
      same.forEach(this::drop);
      add(unrecorded);
    }
  }

  public boolean remembers(LeaseRecord entry) {
    return withheld.of(entry.holderId()).stream()
        .anyMatch(unrecorded -> unrecorded.remembered && unrecorded.entry.isFiledAs(entry));
  }

  /** What is remembered, and not stored again yet. */
  public List<LeaseRecord> remembered() {
    return Stream.concat(
            withheld.all().stream()
                .filter(unrecorded -> unrecorded.remembered)
                .map(unrecorded -> unrecorded.entry),
            lostCooling.stream())
        .toList();
  }

  /**
   * Replaces the unrecorded grants that rest on a status by those of a scan, oldest lease first.
   */
  public void settle(LiveLeases scanned) {
    guarded = scanned.guarded();
    complete = scanned.complete();
    pageSet.takeTorn().forEach(torn -> remember(torn, true));
    Set<UnrecordedGrant> outdated = new HashSet<>(withheld.all());
    Set<LeaseRequest> unplaced = Set.copyOf(scanned.unplaced());
    Stream.concat(scanned.leases().stream(), unplaced.stream())
        .filter(request -> evidence.unrecorded(request) != null)
        .sorted(LeaseRequest.OLDEST_FIRST)
        .forEachOrdered(request -> outdated.remove(admit(request, !unplaced.contains(request))));
    for (UnrecordedGrant unrecorded : withheld.all()) {
      if (outdated.contains(unrecorded) && !unrecorded.remembered) {
        drop(unrecorded);
      } else {
        due.add(unrecorded);
      }
    }
    // A tenant that can write status could fill a pool with mirrors of its own making.
    if (guarded || !pageSet.hasRecordPages()) {
      scanned.mirrors().forEach(this::cool);
    }
  }

  /**
   * The unrecorded grant of a lease, if what it shows is evidence of a grant that the ledger lacks.
   * Between scans, an edit of the status is none.
   */
  public @Nullable UnrecordedGrant unrecordedOf(LeaseRequest request) {
    shows(request.holderId(), request.shown());
    boolean isEvidence =
        withheld.shownBy(request) != null
            || (guarded
                && (!request.shown().edited() || inventory.heldBy(request.holderId()).isEmpty()));
    return isEvidence ? admit(request, true) : null;
  }

  /** Drops the unrecorded grant that rested on an earlier status of a lease. */
  public void shows(String uid, ShownGrant shown) {
    for (UnrecordedGrant unrecorded : withheld.of(uid)) {
      if (!unrecorded.remembered && !shown.is(unrecorded.value())) {
        drop(unrecorded);
      }
    }
  }

  /**
   * The records that others have removed, and that are withheld until their lease has been read.
   */
  public List<LeaseRecord> unproven() {
    return withheld.all().stream()
        .filter(unrecorded -> unrecorded.remembered && !unrecorded.proven)
        .map(unrecorded -> unrecorded.entry)
        .toList();
  }

  /** Drops all unrecorded grants of a holder that is gone. */
  public void release(String holderId) {
    withheld.of(holderId).forEach(this::giveUp);
  }

  /**
   * Whether the record must make way for an unrecorded grant, unless its holder shows it by now.
   */
  public boolean isOutranked(LeaseRecord entry) {
    return !withheld.isEmpty()
        && withheld.against(entry).stream()
            .anyMatch(unrecorded -> unrecorded.outranked.contains(entry.id()));
  }

  /** A record has left the drafts, or begun to count. */
  public void recordChanged(LeaseRecord entry) {
    if (!withheld.isEmpty()) {
      due.addAll(withheld.overlapping(entry.value()));
      due.addAll(withheld.of(entry.holderId()));
    }
  }

  public void pagesChanged() {
    due.addAll(stalled);
    stalled.clear();
  }

  /**
   * Takes each unrecorded grant that something has happened to its next step; says whether there
   * was one.
   */
  public boolean advance() {
    lostCooling.removeIf(this::restoreCooling);
    List<UnrecordedGrant> batch = List.copyOf(due);
    due.clear();
    batch.stream().filter(withheld::contains).forEach(this::advance);
    return !batch.isEmpty();
  }

  /** The disputes that are due to be checked, if there are any. */
  public @Nullable StatusCheck statusCheck() {
    List<StatusCheck.Dispute> open = new ArrayList<>();
    for (UnrecordedGrant unrecorded : disputed) {
      if (!unrecorded.isContested() && !unrecorded.nextCheck.isAfter(inventory.now())) {
        unrecorded.nextCheck = inventory.now().plus(CHECK_INTERVAL);
        open.add(disputeOf(unrecorded));
      }
    }
    return open.isEmpty() ? null : new StatusCheck(open);
  }

  public void conclude(StatusCheck statusCheck) {
    for (StatusCheck.Dispute dispute : statusCheck.disputes) {
      UnrecordedGrant unrecorded = dispute.unrecorded();
      if (!withheld.contains(unrecorded)) {
        continue;
      }
      if (unrecorded.entry.holder() == null || statusCheck.isShown(unrecorded.entry)) {
        unrecorded.proven = true;
        due.add(unrecorded);
        judge(dispute, statusCheck);
      } else if (statusCheck.isAnswered(unrecorded.entry)) {
        giveUp(unrecorded);
      }
    }
  }

  private boolean showsLoss() {
    return withheld.anyUnremembered() || pageSet.wasDamaged() || !pageSet.hasRecordPages();
  }

  private @Nullable UnrecordedGrant admit(LeaseRequest request, boolean placed) {
    UnrecordedGrant known = withheld.shownBy(request);
    if (known != null && (known.placed || !placed)) {
      return known;
    } else if (known != null) {
      drop(known);
    }
    LeaseRecord entry = evidence.unrecorded(request);
    if (entry == null) {
      return null;
    } else if (!guarded && !evidence.couldRequest(request, entry, placed)) {
      events.note(
          "Not recording "
              + entry.describe()
              + ": the ledger lacks it, it could not be requested, and tenants can write status"
              + " until `tenure install` has run");
      return null;
    }
    events.note(
        "Withholding " + entry.describe() + ": its status shows it, and the ledger lacks it");
    UnrecordedGrant unrecorded = new UnrecordedGrant(entry, false, guarded, placed);
    // Only a record that was freed could belie a cache, and with no page there was none.
    unrecorded.proven = !pageSet.hasRecordPages();
    return add(unrecorded);
  }

  private UnrecordedGrant add(UnrecordedGrant unrecorded) {
    withheld.add(unrecorded);
    due.addAll(withheld.overlapping(unrecorded.value()));
    return unrecorded;
  }

  private void advance(UnrecordedGrant unrecorded) {
    disputed.remove(unrecorded);
    stalled.remove(unrecorded);
    LeaseRecord own = ownRecord(unrecorded).orElse(null);
    if (own != null) {
      if (isRecordedAsIs(unrecorded)) {
        drop(unrecorded);
      } else if (pageSet.recorded(own) != null) {
        giveUp(unrecorded);
      }
      return;
    }
    StatusCheck.Dispute dispute = disputeOf(unrecorded);
    Set<String> rivals = new HashSet<>();
    Stream.concat(dispute.records().stream(), dispute.withheld().stream())
        .forEach(rival -> rivals.add(rival.holderId()));
    if (unrecorded.opponents.retainAll(rivals)) {
      unanswered.makeDue(unrecorded.holderId());
    }
    // A cache that is behind shows values that their leases have left, and leases that are gone.
    if (!rivals.isEmpty() || (!unrecorded.proven && mayRecord(unrecorded))) {
      disputed.add(unrecorded);
    } else if (mayRecord(unrecorded)) {
      boolean waits = !unrecorded.remembered && !complete;
      if (waits || recorder.record(unrecorded.entry, null).state() != Recorder.State.DRAFTED) {
        stalled.add(unrecorded);
      } else {
        String why = unrecorded.remembered ? "this replica remembers it" : "its status shows it";
        events.note("Recording " + unrecorded.entry.describe() + " again: " + why);
      }
    }
  }

  private boolean isRecordedAsIs(UnrecordedGrant unrecorded) {
    return ownRecord(unrecorded)
        .filter(own -> unrecorded.entry.isFiledAs(pageSet.recorded(own)))
        .isPresent();
  }

  private boolean mayRecord(UnrecordedGrant unrecorded) {
    return unrecorded.remembered || (unrecorded.placed && ours.test(unrecorded.entry));
  }

  private Optional<LeaseRecord> ownRecord(UnrecordedGrant unrecorded) {
    return inventory.heldBy(unrecorded.holderId()).stream()
        .filter(own -> own.value().equals(unrecorded.value()) && !pageSet.isBeingRemoved(own))
        .findAny();
  }

  /** A lease may hold two values in a move, but a host key only ever one. */
  private StatusCheck.Dispute disputeOf(UnrecordedGrant unrecorded) {
    Set<LeaseRecord> records = new LinkedHashSet<>(pageSet.filing().conflicting(unrecorded.entry));
    if (unrecorded.entry.holder() == null) {
      records.addAll(inventory.heldBy(unrecorded.holderId()));
    } else {
      records.removeIf(
          own -> own.holderId().equals(unrecorded.holderId()) && !pageSet.isBeingRemoved(own));
    }
    return new StatusCheck.Dispute(
        unrecorded,
        List.copyOf(records),
        withheld.against(unrecorded.entry).stream().map(rival -> rival.entry).toList());
  }

  private void judge(StatusCheck.Dispute dispute, StatusCheck statusCheck) {
    UnrecordedGrant unrecorded = dispute.unrecorded();
    boolean hostSide = unrecorded.entry.holder() == null;
    List<LeaseRecord> records =
        dispute.records().stream()
            .filter(record -> pageSet.recorded(record) != null && !pageSet.isBeingRemoved(record))
            .toList();
    List<LeaseRecord> inUse =
        Stream.concat(
                records.stream().filter(record -> isInUse(record, unrecorded, statusCheck)),
                dispute.withheld().stream().filter(statusCheck::isShown))
            .toList();
    // A host-side key has no status to show a conflict in, and a forged one is owed none.
    if (!inUse.isEmpty() && (hostSide || (!unrecorded.trusted && records.contains(inUse.get(0))))) {
      events.warn(
          "Not recording "
              + unrecorded.entry.describe()
              + " again: it overlaps "
              + inUse.get(0).describe());
      giveUp(unrecorded);
      return;
    }
    inUse.forEach(rival -> oppose(unrecorded, rival));
    records.stream()
        .filter(record -> unrecorded.trusted && !inUse.contains(record))
        .forEach(record -> outrank(unrecorded, record, statusCheck));
  }

  /**
   * A host-side grant shows nowhere, so its age tells. Any live record outranks a forgeable
   * unrecorded grant.
   */
  private static boolean isInUse(
      LeaseRecord record, UnrecordedGrant unrecorded, StatusCheck statusCheck) {
    if (record.holder() != null) {
      return unrecorded.trusted ? statusCheck.isShown(record) : statusCheck.isLive(record);
    }
    int order = record.time().compareTo(unrecorded.entry.time());
    return !unrecorded.trusted || order > 0 || (order == 0 && unrecorded.entry.holder() == null);
  }

  /** A live lease's record is freed by its own replica, and an orphan's by the sweep. */
  private void outrank(UnrecordedGrant unrecorded, LeaseRecord record, StatusCheck statusCheck) {
    if (recorder.isRetained(record)) {
      events.note(
          "Freeing " + record.describe() + ": only nested values kept it, and it is in the way");
      recorder.displace(record);
    } else if (record.holder() != null && statusCheck.isLive(record)) {
      unrecorded.outranked.add(record.id());
      events.wake(record.holder());
    } else if (record.holder() == null && mayRecord(unrecorded)) {
      events.warn(
          "Freeing " + record.describe() + ": it is outdated by " + unrecorded.entry.describe());
      recorder.revoke(record);
    }
  }

  private void oppose(UnrecordedGrant unrecorded, LeaseRecord rival) {
    if (unrecorded.opponents.add(rival.holderId())) {
      events.warn(
          "Two leases show overlapping values, and both keep them until one is deleted or edited: "
              + unrecorded.entry.describe()
              + " and "
              + rival.describe());
      unanswered.makeDue(unrecorded.holderId());
    }
  }

  /** Those who follow the ledger still take a remembered grant for granted. */
  private void giveUp(UnrecordedGrant unrecorded) {
    drop(unrecorded);
    if (unrecorded.remembered) {
      events.changed(unrecorded.entry, null);
    }
  }

  private void drop(UnrecordedGrant unrecorded) {
    withheld.remove(unrecorded);
    disputed.remove(unrecorded);
    stalled.remove(unrecorded);
    due.addAll(withheld.overlapping(unrecorded.value()));
    unanswered.makeDue(unrecorded.holderId());
  }

  /** Whether the ledger knows that a grant has ended, which this replica had yet to see. */
  private boolean wasReleased(LeaseRecord grant) {
    return inventory.cooling().overlapping(grant.value(), grant.within()).stream()
        .anyMatch(
            cooling ->
                cooling.holderId().equals(grant.holderId())
                    && cooling.value().equals(grant.value())
                    && cooling.time().equals(grant.time())
                    && requireNonNull(cooling.freedAt()).isAfter(grant.time().plusSeconds(1)));
  }

  /** A mirror is no evidence, since it may outlast a release. Its value waits for its key. */
  private void cool(LeaseRequest mirror) {
    LeaseRecord shown = evidence.unrecorded(mirror);
    if (shown != null
        && inventory.heldBy(mirror.holderId()).isEmpty()
        && (guarded || evidence.couldRequest(mirror, shown, true))) {
      LeaseRecord cooling = showsLoss() ? recorder.keptOf(shown) : recorder.coolingOf(shown);
      if (cooling != null) {
        lostCooling.add(cooling);
      }
    }
  }

  /** Says whether it is done with. */
  private boolean restoreCooling(LeaseRecord cooling) {
    Block value = cooling.value();
    if (!Cooling.endOf(cooling, inventory.poolOf(value)).isAfter(inventory.now())
        || !inventory.cooling().overlapping(value, cooling.within()).isEmpty()
        || !withheld.conflicting(cooling).isEmpty()) {
      return true;
    } else if ((!cooling.nested() && !pageSet.cover(value)) || holdsBack()) {
      return false;
    } else if (pageSet.filing().conflicting(cooling).isEmpty()
        && pageSet.filing().hasRoom(cooling, cooling.weight())) {
      events.note("Keeping " + cooling.describe() + " from others: the ledger has lost its record");
      pageSet.restore(cooling);
    }
    return true;
  }
}
