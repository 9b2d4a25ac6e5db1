package alloc.policy;

import static java.util.Objects.requireNonNull;

import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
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
 * granted before. A {@link UnrecordedGrant} is recorded as soon as nothing is in its way. Otherwise
 * a {@link Hearing} decides: it outranks a record that no live lease shows, and conflicts with one
 * that does.
 */
final class Recovery {
  private static final Duration HEARING_INTERVAL = Duration.ofSeconds(3);

  private final Inventory inventory;
  private final PageSet pageSet;
  private final UnrecordedGrants claims;
  private final StatusEvidence evidence;
  private final Recorder recorder;
  private final Unanswered unanswered;
  private final Allocator.Events events;

  /** Claims that something has happened to. */
  private final Set<UnrecordedGrant> due = new LinkedHashSet<>();

  /** Claims that wait for a page, or for a shard. */
  private final Set<UnrecordedGrant> stalled = new LinkedHashSet<>();

  private final Set<UnrecordedGrant> disputed = new LinkedHashSet<>();

  /** Lost cooling records that have no page yet. */
  private final List<LeaseRecord> lostCooling = new ArrayList<>();

  private Predicate<LeaseRecord> ours = entry -> false;
  private boolean guarded;
  private boolean complete = true;

  Recovery(
      Inventory inventory,
      PageSet pageSet,
      UnrecordedGrants claims,
      StatusEvidence evidence,
      Recorder recorder,
      Unanswered unanswered,
      Allocator.Events events) {
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.claims = claims;
    this.evidence = evidence;
    this.recorder = recorder;
    this.unanswered = unanswered;
    this.events = events;
  }

  void share(Predicate<LeaseRecord> answersFor) {
    ours = answersFor;
  }

  /** Whether a new grant could collide with what a lease shows on a shard that is unseen. */
  boolean holdsBack() {
    return !complete && showsLoss();
  }

  /**
   * Takes a record that the ledger had. Until it is given up, nobody is told that it has gone.
   *
   * @param lost whether it is known to be lost; otherwise its lease may have ended or left it
   */
  void remember(LeaseRecord entry, boolean lost) {
    if (entry.cooling()) {
      lostCooling.add(entry);
      return;
    }
    UnrecordedGrant claim = new UnrecordedGrant(entry, true, true, true);
    claim.proven = lost;
    List<UnrecordedGrant> same =
        claims.of(entry.holderId()).stream()
            .filter(own -> own.value().equals(entry.value()))
            .toList();
    if (isRecordedAsIs(claim) || remembers(entry)) {
      return;
    } else if (same.stream().anyMatch(own -> own.remembered)
        || (ownRecord(claim).isEmpty() && wasReleased(entry))) {
      events.changed(entry, null);
    } else {
      same.forEach(this::drop);
      add(claim);
    }
  }

  boolean remembers(LeaseRecord entry) {
    return claims.of(entry.holderId()).stream()
        .anyMatch(
            claim ->
                claim.remembered && claim.entry.filedAs(entry.id(), entry.seal()).equals(entry));
  }

  /** What is remembered, and not stored again yet. */
  List<LeaseRecord> remembered() {
    return Stream.concat(
            claims.all().stream().filter(claim -> claim.remembered).map(claim -> claim.entry),
            lostCooling.stream())
        .toList();
  }

  /** Replaces the claims that rest on a status by those of a census, oldest lease first. */
  void settle(LiveLeases census) {
    guarded = census.guarded();
    complete = census.complete();
    pageSet.takeTorn().forEach(torn -> remember(torn, true));
    Set<UnrecordedGrant> outdated = new HashSet<>(claims.all());
    Set<LeaseRequest> unplaced = Set.copyOf(census.unplaced());
    Stream.concat(census.leases().stream(), unplaced.stream())
        .filter(ask -> evidence.unrecorded(ask) != null)
        .sorted(LeaseRequest.OLDEST_FIRST)
        .forEachOrdered(ask -> outdated.remove(admit(ask, !unplaced.contains(ask))));
    for (UnrecordedGrant claim : claims.all()) {
      if (outdated.contains(claim) && !claim.remembered) {
        drop(claim);
      } else {
        due.add(claim);
      }
    }
    // A tenant that can write status could fill a pool with mirrors of its own making.
    if (guarded || !pageSet.hasRecordPages()) {
      census.mirrors().forEach(this::cool);
    }
  }

  /**
   * The claim of a lease that asks, if what it shows is evidence of a grant that the ledger lacks.
   * Between censuses, an edit of the status is none.
   */
  @Nullable UnrecordedGrant claimOf(LeaseRequest ask) {
    shows(ask.holderId(), ask.shown());
    boolean isEvidence =
        claims.shownBy(ask) != null
            || (guarded && (!ask.shown().edited() || inventory.heldBy(ask.holderId()).isEmpty()));
    return isEvidence ? admit(ask, true) : null;
  }

  /** Drops the claim that rested on an earlier status of a lease. */
  void shows(String uid, ShownGrant shown) {
    for (UnrecordedGrant claim : claims.of(uid)) {
      if (!claim.remembered && !shown.is(claim.value())) {
        drop(claim);
      }
    }
  }

  /** The records that others have removed, and that are withheld until their lease is heard. */
  List<LeaseRecord> unproven() {
    return claims.all().stream()
        .filter(claim -> claim.remembered && !claim.proven)
        .map(claim -> claim.entry)
        .toList();
  }

  /** Drops all claims of a holder that is gone. */
  void release(String holderId) {
    claims.of(holderId).forEach(this::giveUp);
  }

  /** Whether the record must make way for a claim, unless its holder shows it by now. */
  boolean isOutranked(LeaseRecord entry) {
    return !claims.isEmpty()
        && claims.against(entry).stream().anyMatch(claim -> claim.outranked.contains(entry.id()));
  }

  /** A record has left the drafts, or begun to count. */
  void recordChanged(LeaseRecord entry) {
    if (!claims.isEmpty()) {
      due.addAll(claims.overlapping(entry.value()));
      due.addAll(claims.of(entry.holderId()));
    }
  }

  void pagesChanged() {
    due.addAll(stalled);
    stalled.clear();
  }

  /** Takes each claim that something has happened to its next step; says whether there was one. */
  boolean advance() {
    lostCooling.removeIf(this::restoreCooling);
    List<UnrecordedGrant> batch = List.copyOf(due);
    due.clear();
    batch.stream().filter(claims::contains).forEach(this::advance);
    return !batch.isEmpty();
  }

  /** The disputes that are due to be heard, if there are any. */
  @Nullable StatusCheck hearing() {
    List<StatusCheck.Dispute> open = new ArrayList<>();
    for (UnrecordedGrant claim : disputed) {
      if (!claim.isContested() && !claim.nextHearing.isAfter(inventory.now())) {
        claim.nextHearing = inventory.now().plus(HEARING_INTERVAL);
        open.add(disputeOf(claim));
      }
    }
    return open.isEmpty() ? null : new StatusCheck(open);
  }

  void conclude(StatusCheck hearing) {
    for (StatusCheck.Dispute dispute : hearing.disputes) {
      UnrecordedGrant claim = dispute.claim();
      if (!claims.contains(claim)) {
        continue;
      }
      if (claim.entry.holder() == null || hearing.isShown(claim.entry)) {
        claim.proven = true;
        due.add(claim);
        judge(dispute, hearing);
      } else if (hearing.isAnswered(claim.entry)) {
        giveUp(claim);
      }
    }
  }

  private boolean showsLoss() {
    return claims.anyUnremembered() || pageSet.wasDamaged() || !pageSet.hasRecordPages();
  }

  private @Nullable UnrecordedGrant admit(LeaseRequest ask, boolean placed) {
    UnrecordedGrant known = claims.shownBy(ask);
    if (known != null && (known.placed || !placed)) {
      return known;
    } else if (known != null) {
      drop(known);
    }
    LeaseRecord entry = evidence.unrecorded(ask);
    if (entry == null) {
      return null;
    } else if (!guarded && !evidence.couldRequest(ask, entry, placed)) {
      events.note(
          "Not claiming "
              + entry.describe()
              + ": the ledger lacks it, it could not be requested, and tenants can write status"
              + " until `tenure install` has run");
      return null;
    }
    events.note(
        "Withholding " + entry.describe() + ": its status shows it, and the ledger lacks it");
    UnrecordedGrant claim = new UnrecordedGrant(entry, false, guarded, placed);
    // Only a record that was freed could belie a cache, and with no page there was none.
    claim.proven = !pageSet.hasRecordPages();
    return add(claim);
  }

  private UnrecordedGrant add(UnrecordedGrant claim) {
    claims.add(claim);
    due.addAll(claims.overlapping(claim.value()));
    return claim;
  }

  private void advance(UnrecordedGrant claim) {
    disputed.remove(claim);
    stalled.remove(claim);
    LeaseRecord own = ownRecord(claim).orElse(null);
    if (own != null) {
      if (isRecordedAsIs(claim)) {
        drop(claim);
      } else if (pageSet.recorded(own) != null) {
        giveUp(claim);
      }
      return;
    }
    StatusCheck.Dispute dispute = disputeOf(claim);
    Set<String> rivals = new HashSet<>();
    Stream.concat(dispute.records().stream(), dispute.claims().stream())
        .forEach(rival -> rivals.add(rival.holderId()));
    if (claim.opponents.retainAll(rivals)) {
      unanswered.makeDue(claim.holderId());
    }
    // A cache that is behind shows values that their leases have left, and leases that are gone.
    if (!rivals.isEmpty() || (!claim.proven && mayRecord(claim))) {
      disputed.add(claim);
    } else if (mayRecord(claim)) {
      boolean waits = !claim.remembered && !complete;
      if (waits || recorder.record(claim.entry, null) != Recorder.Result.DRAFTED) {
        stalled.add(claim);
      } else {
        String why = claim.remembered ? "this replica remembers it" : "its status shows it";
        events.note("Recording " + claim.entry.describe() + " again: " + why);
      }
    }
  }

  private boolean isRecordedAsIs(UnrecordedGrant claim) {
    return ownRecord(claim)
        .filter(own -> claim.entry.filedAs(own.id(), own.seal()).equals(pageSet.recorded(own)))
        .isPresent();
  }

  private boolean mayRecord(UnrecordedGrant claim) {
    return claim.remembered || (claim.placed && ours.test(claim.entry));
  }

  private Optional<LeaseRecord> ownRecord(UnrecordedGrant claim) {
    return inventory.heldBy(claim.holderId()).stream()
        .filter(own -> own.value().equals(claim.value()) && !pageSet.isDoomed(own))
        .findAny();
  }

  /** A lease may hold two values in a move, but a host key only ever one. */
  private StatusCheck.Dispute disputeOf(UnrecordedGrant claim) {
    Set<LeaseRecord> records = new LinkedHashSet<>(pageSet.overlapping(claim.value()));
    if (claim.entry.holder() == null) {
      records.addAll(inventory.heldBy(claim.holderId()));
    } else {
      records.removeIf(own -> own.holderId().equals(claim.holderId()) && !pageSet.isDoomed(own));
    }
    return new StatusCheck.Dispute(
        claim,
        List.copyOf(records),
        claims.against(claim.entry).stream().map(rival -> rival.entry).toList());
  }

  private void judge(StatusCheck.Dispute dispute, StatusCheck hearing) {
    UnrecordedGrant claim = dispute.claim();
    boolean hostSide = claim.entry.holder() == null;
    List<LeaseRecord> records =
        dispute.records().stream()
            .filter(record -> pageSet.recorded(record) != null && !pageSet.isDoomed(record))
            .toList();
    List<LeaseRecord> inUse =
        Stream.concat(
                records.stream().filter(record -> isInUse(record, claim, hearing)),
                dispute.claims().stream().filter(hearing::isShown))
            .toList();
    // A host-side key has no status to show a conflict in, and a forged one is owed none.
    if (!inUse.isEmpty() && (hostSide || (!claim.trusted && records.contains(inUse.get(0))))) {
      events.warn(
          "Not recording "
              + claim.entry.describe()
              + " again: it overlaps "
              + inUse.get(0).describe());
      giveUp(claim);
      return;
    }
    inUse.forEach(rival -> oppose(claim, rival));
    records.stream()
        .filter(record -> claim.trusted && !inUse.contains(record))
        .forEach(record -> outrank(claim, record, hearing));
  }

  /**
   * A host-side grant shows nowhere, so its age tells. Any live record outranks a forgeable claim.
   */
  private static boolean isInUse(LeaseRecord record, UnrecordedGrant claim, StatusCheck hearing) {
    if (record.holder() != null) {
      return claim.trusted ? hearing.isShown(record) : hearing.isLive(record);
    }
    int order = record.time().compareTo(claim.entry.time());
    return !claim.trusted || order > 0 || (order == 0 && claim.entry.holder() == null);
  }

  /** A live lease's record is freed by its own replica, and an orphan's by the sweep. */
  private void outrank(UnrecordedGrant claim, LeaseRecord record, StatusCheck hearing) {
    if (record.holder() != null && hearing.isLive(record)) {
      claim.outranked.add(record.id());
      events.wake(record.holder());
    } else if (record.holder() == null && mayRecord(claim)) {
      events.warn("Freeing " + record.describe() + ": it is outdated by " + claim.entry.describe());
      recorder.revoke(record);
    }
  }

  private void oppose(UnrecordedGrant claim, LeaseRecord rival) {
    if (claim.opponents.add(rival.holderId())) {
      events.warn(
          "Two leases show overlapping values, and both keep them until one is deleted or edited: "
              + claim.entry.describe()
              + " and "
              + rival.describe());
      unanswered.makeDue(claim.holderId());
    }
  }

  /** Those who follow the ledger still take a remembered grant for granted. */
  private void giveUp(UnrecordedGrant claim) {
    drop(claim);
    if (claim.remembered) {
      events.changed(claim.entry, null);
    }
  }

  private void drop(UnrecordedGrant claim) {
    claims.remove(claim);
    disputed.remove(claim);
    stalled.remove(claim);
    due.addAll(claims.overlapping(claim.value()));
    unanswered.makeDue(claim.holderId());
  }

  /** Whether the ledger knows that a grant has ended, which this replica had yet to see. */
  private boolean wasReleased(LeaseRecord grant) {
    return inventory.cooling().overlapping(grant.value()).stream()
        .anyMatch(
            cooling ->
                cooling.holderId().equals(grant.holderId())
                    && cooling.value().equals(grant.value())
                    && cooling.time().equals(grant.time())
                    && requireNonNull(cooling.freedAt()).isAfter(grant.time().plusSeconds(1)));
  }

  /** A mirror claims nothing, since it may outlast a release. Its value waits for its key. */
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
        || !inventory.cooling().overlapping(value).isEmpty()
        || !claims.overlapping(value).isEmpty()) {
      return true;
    } else if (!pageSet.cover(value) || holdsBack()) {
      return false;
    } else if (pageSet.overlapping(value).isEmpty()
        && pageSet.fullAround(value, cooling.weight()) == null) {
      events.note("Keeping " + cooling.describe() + " from others: the ledger has lost its record");
      pageSet.restore(cooling);
    }
    return true;
  }
}
