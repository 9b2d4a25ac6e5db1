package alloc.engine;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.Holding;
import alloc.pages.LeaseRecord;
import alloc.pages.MarkerPages;
import alloc.pages.PageSet;
import alloc.policy.Chooser;
import alloc.policy.HostUse;
import alloc.policy.Inventory;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseDecision.Refused;
import alloc.policy.LeaseRequest;
import alloc.policy.NestedChooser;
import alloc.policy.Pool;
import alloc.policy.Recorder;
import alloc.policy.Refusal;
import alloc.policy.Reports;
import alloc.policy.ShownGrant;
import alloc.policy.Unanswered;
import alloc.policy.WaitingList;
import alloc.recovery.LiveLeases;
import alloc.recovery.Orphans;
import alloc.recovery.Recovery;
import alloc.recovery.RecoveryEvents;
import alloc.recovery.StatusCheck;
import alloc.recovery.StatusEvidence;
import alloc.recovery.UnrecordedGrants;
import alloc.values.Block;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps who holds which value of one kind, and has the {@link Decider} answer each lease whenever
 * that may come out differently. Decisions go into the {@link #pageSet}'s drafts and are answered
 * only once they are stored. After telling the page set anything, call {@link #catchUp}.
 */
public final class Allocator {
  /** What the allocator has to say unasked. No method may call back. */
  public interface Events extends RecoveryEvents {

    /** For an allocator that serves no lease. */
    Events IGNORED =
        new Events() {
          @Override
          public void changed(@Nullable LeaseRecord before, @Nullable LeaseRecord after) {}

          @Override
          public void answered(LeaseRequest request, LeaseDecision answer) {}
        };

    /** A lease that was waiting or committing has a new answer. */
    void answered(LeaseRequest request, LeaseDecision answer);
  }

  /**
   * How long another replica's prepared record may go uncommitted before it counts as abandoned.
   */
  private static final Duration COMMIT_TIME = Duration.ofSeconds(10);

  private final LeaseKind kind;
  private final Events events;
  private final PageSet pageSet;
  private final Unanswered unanswered = new Unanswered();
  private final WaitingList waiting = unanswered.waiting;
  private final Inventory inventory;
  private final Recorder recorder;
  private final NestedChooser nested;
  private final Chooser chooser;
  private final UnrecordedGrants withheld;
  private final Recovery recovery;
  private final Orphans orphans;
  private final Decider decider;

  /** Since the last step: this replica's records that entered the drafts or began to count. */
  private final List<LeaseRecord> appeared = new ArrayList<>();

  /** The grants that began to count. */
  private final List<LeaseRecord> arrived = new ArrayList<>();

  /** This replica's grants that another has removed. */
  private final List<LeaseRecord> vanished = new ArrayList<>();

  private Predicate<String> answersFor = workspace -> false;
  private Map<Long, Instant> preparedSince = Map.of();
  private int rank;
  private int replicas = 1;
  private boolean holdingBack;

  /** {@code ids} gives random numbers, which must differ between replicas and restarts. */
  public Allocator(LeaseKind kind, HostUse hostUse, LongSupplier ids, Events events) {
    this(kind, hostUse, ids, events, MarkerPages.FULL_AT);
  }

  public Allocator(
      LeaseKind kind, HostUse hostUse, LongSupplier ids, Events events, int markersPerPage) {
    this.kind = kind;
    this.events = events;
    inventory = new Inventory(waiting);
    pageSet = new PageSet(new RecordListener(), markersPerPage);
    recorder = new Recorder(inventory, pageSet, ids);
    withheld = new UnrecordedGrants(inventory);
    orphans = new Orphans(kind, inventory, pageSet, recorder, unanswered, events);
    nested = new NestedChooser(inventory, pageSet, recorder, orphans::isSuspect);
    chooser =
        new Chooser(kind, inventory, pageSet, nested, withheld::conflicting, waiting, hostUse);
    StatusEvidence evidence = new StatusEvidence(kind, inventory, pageSet, withheld, hostUse);
    recovery = new Recovery(inventory, pageSet, withheld, evidence, recorder, unanswered, events);

    decider =
        new Decider(
            kind,
            new Decider.Parts(
                inventory,
                pageSet,
                recorder,
                chooser,
                nested,
                withheld,
                recovery,
                orphans,
                unanswered),
            events);
  }

  public PageSet pageSet() {
    return pageSet;
  }

  public Reports reports() {
    return new Reports(kind, inventory, pageSet, waiting);
  }

  public Takeover takeover() {
    return new Takeover(inventory, pageSet, recorder, nested);
  }

  /** Takes the pools in force, which decide new grants only. Call {@link #serveWaiters} next. */
  public void usePools(List<Pool> pools) {
    inventory.usePools(pools, withheld.entries());
    pageSet.want(pools.stream().flatMap(pool -> pool.ledgerRanges().stream()).toList());
    chooser.preferLane(rank, replicas);
  }

  /** Decides every lease that waits again, oldest first. */
  public void serveWaiters(Instant time) {
    inventory.at(time);
    waiting.waiters().forEach(waiter -> announce(waiter.request(), waiter.refusal()));
    catchUp(time);
  }

  /** The page to read before answering for a host key, which another replica may have changed. */
  public String markerPageOf(LeaseKey hostKey) {
    return pageSet.markers().pageOf(hostKey, inventory.heldBy(hostKey.toString()));
  }

  /** Answers a lease, granting or moving it if it can. An object that cannot be granted waits. */
  public LeaseDecision decide(LeaseRequest request, Instant time) {
    // Whoever has waited goes first.
    catchUp(time);
    LeaseDecision answer = decider.decide(request);
    catchUp(time);
    return answer;
  }

  /**
   * The same for a lease that was just read from the server. Only such a request moves a lease or
   * frees what it has moved from: a cache may be behind another replica's move.
   */
  public LeaseDecision decideConfirmed(LeaseRequest request, Instant time) {
    catchUp(time);
    decider.confirm(request);
    LeaseDecision answer = decider.decide(request);
    catchUp(time);
    return answer;
  }

  /**
   * Frees all that an object's uid or a host key holds, shows or waits for, and returns its
   * records.
   */
  public List<LeaseRecord> release(String holderId, Instant time) {
    inventory.at(time);
    decider.forget(holderId);
    recovery.release(holderId);
    List<LeaseRecord> freed = inventory.heldBy(holderId);
    for (LeaseRecord entry : freed) {
      if (entry.holder() == null || isOurs(entry)) {
        orphans.expect(entry);
        recorder.free(entry);
      }
    }
    catchUp(time);
    return freed;
  }

  /** Whether a holder has a grant that counts, or one on the way to or from counting. */
  public boolean holds(String holderId) {
    return !inventory.heldBy(holderId).isEmpty() || !withheld.of(holderId).isEmpty();
  }

  /** The grants that count, and those that are being written back from memory. */
  public List<LeaseRecord> grants() {
    return Stream.of(pageSet.grants(), vanished, recovery.remembered())
        .flatMap(List::stream)
        .filter(entry -> !entry.cooling())
        .distinct()
        .toList();
  }

  /** All that a later allocator should {@link #remember} if the ledger loses it. */
  public List<LeaseRecord> memory() {
    List<LeaseRecord> staying =
        pageSet.grants().stream().filter(entry -> !pageSet.isBeingRemoved(entry)).toList();
    return Stream.of(staying, inventory.cooling().all(), vanished, recovery.remembered())
        .flatMap(List::stream)
        .toList();
  }

  /** The grants and cooling values that overlap a value. */
  public List<Holding> holdings(Block value) {
    return memory().stream()
        .filter(entry -> entry.value().overlaps(value))
        .map(Holding::of)
        .toList();
  }

  /** Has those of an earlier allocator's records that the ledger lacks written back. */
  public void remember(List<LeaseRecord> records) {
    records.forEach(entry -> recovery.remember(entry, true));
  }

  /** Whether a record that was freed has left the ledger. */
  public boolean isGone(LeaseRecord entry) {
    return !inventory.heldBy(entry.holderId()).contains(entry);
  }

  /**
   * Whether an object with this answer will not be woken, because its page or the waiting list is
   * full.
   */
  public boolean turnedAway(Holder holder, LeaseDecision answer) {
    return answer instanceof Refused refused
        && (refused.refusal().equals(Decider.LEDGER_FULL)
            || (waiting.get(holder.uid()) == null && waiting.isFull(holder.workspace())));
  }

  public boolean hasUnrecorded() {
    return !withheld.isEmpty();
  }

  public boolean hasUnrecorded(String uid) {
    return !withheld.of(uid).isEmpty();
  }

  /**
   * Takes what another replica's lease with an unrecorded grant shows now. One that is gone shows
   * nothing.
   */
  public void shows(String uid, ShownGrant shown, Instant time) {
    recovery.shows(uid, shown);
    catchUp(time);
  }

  /**
   * Admits unrecorded grants and suspects orphans, then decides the leases that this replica has
   * gained, oldest first.
   */
  public void settle(LiveLeases scanned, Predicate<String> gained, Instant time) {
    inventory.at(time);

    recovery.settle(scanned);
    recovery.advance();
    appeared.clear();
    orphans.settle(scanned, recovery.unproven(), this::isOurs);
    catchUp(time);
    scanned.leases().stream()
        .filter(request -> gained.test(requireNonNull(request.holder()).workspace()))
        .sorted(LeaseRequest.OLDEST_FIRST)
        .forEach(decider::decide);
    catchUp(time);
  }

  /** Whether a record has turned up that no lease asked for, whose lease may be gone. */
  public boolean wantsScan() {
    return orphans.wantsScan();
  }

  /** The uids of this replica's records whose leases the last scan did not find. */
  public Set<String> suspects() {
    return orphans.suspects();
  }

  /** Frees those of the suspects that a complete list, sent after they were named, lacks. */
  public void sweep(Set<String> suspects, Set<String> live, Instant time) {
    inventory.at(time);
    // A request that outlived its lease would vouch for a record that is written back later.
    suspects.stream().filter(uid -> !live.contains(uid)).forEach(decider::forget);
    orphans.sweep(suspects, live, this::isOurs);
    // A lease whose workspace has gone cannot be asked.
    recovery.unproven().stream()
        .map(LeaseRecord::holderId)
        .filter(uid -> suspects.contains(uid) && !live.contains(uid))
        .forEach(recovery::release);
    catchUp(time);
  }

  /** The question that disputed unrecorded grants need answered, if there is one. */
  public @Nullable StatusCheck statusCheck() {
    return recovery.statusCheck();
  }

  public void conclude(StatusCheck statusCheck, Instant time) {
    inventory.at(time);
    recovery.conclude(statusCheck);
    catchUp(time);
  }

  /**
   * Says which workspaces this replica answers for, and moves to its lane. What it had decided for
   * others, and not stored yet, is dropped: their new owner decides afresh.
   */
  public void followOwnership(Predicate<String> workspaces, int rank, int replicas) {
    Predicate<String> before = answersFor;
    answersFor = workspaces;
    this.rank = rank;
    this.replicas = Math.max(1, replicas);
    chooser.preferLane(rank, this.replicas);
    pageSet.filing().preferLane(rank, this.replicas);
    recorder.retainOnly(this::isOurs);
    unanswered.keepOnly(workspaces);
    decider.followOwnership(workspaces, replicas);
    recovery.followOwnership(this::isOurs);
    Predicate<LeaseRecord> lost =
        entry ->
            entry.holder() != null && before.test(entry.holder().workspace()) && !isOurs(entry);

    pageSet.gained();
    pageSet.withdraw(lost);
  }

  /** Tries again what the host was using, or a full page kept from being granted. */
  public void recheckHost(Instant time) {
    inventory.clearObstacles();
    catchUp(time);
  }

  /** Call every second or so: cool-downs end, and abandoned prepared records are removed. */
  public void tick(Instant time) {
    inventory.at(time);
    Map<Long, Instant> seen = new HashMap<>();
    for (LeaseRecord prepared : pageSet.foreignPrepared()) {
      Instant since = preparedSince.getOrDefault(prepared.id(), time);
      seen.put(prepared.id(), since);
      if (!since.plus(COMMIT_TIME).isAfter(time)) {
        events.note("Freeing " + prepared.describe() + ": it was prepared, and never committed");
        // It may be a grant whose removal was cut short.
        pageSet.abandon(prepared, recorder.coolingOfRecord(prepared));
      }
    }
    preparedSince = seen;
    unanswered.retryAll();
    pagesChanged(time);
  }

  /** Like {@link #catchUp}, after a page was read or written. */
  public void pagesChanged(Instant time) {
    unanswered.pagesChanged();
    recovery.pagesChanged();
    catchUp(time);
  }

  /** Like {@link #catchUp}, after a write failed: whoever hangs on it is told. */
  public void writeFailed(Instant time) {
    unanswered.writeFailed();
    catchUp(time);
  }

  /** Ends cool-downs, decides again what the ledger has overtaken, and serves who waits. */
  public void catchUp(Instant time) {
    inventory.at(time);
    do {
      takeNews();
      for (LeaseRecord spent = inventory.cooling().expired(time);
          spent != null;
          spent = inventory.cooling().expired(time)) {
        pageSet.expire(spent);
      }
    } while (recorder.endChildless()
        || recovery.advance()
        || unanswered.forEachDue(this::decideAgain)
        || waiting.serve(waiter -> announce(waiter.request(), waiter.refusal())));
  }

  private void takeNews() {
    for (LeaseRecord entry : appeared) {
      String uid = entry.holderId();
      if (unanswered.openOf(uid) == null
          && waiting.get(uid) == null
          && withheld.of(uid).stream().allMatch(unrecorded -> unrecorded.remembered)
          && inventory.heldBy(uid).contains(entry)
          && !recorder.isLeaving(entry)) {
        orphans.turnedUp(entry);
      }
    }
    appeared.clear();
    for (LeaseRecord grant : arrived) {
      recorder.coolingWithin(grant).stream()
          .filter(cooling -> pageSet.recorded(grant) != null && !pageSet.isBeingRemoved(grant))
          .forEach(pageSet::expire);
    }
    arrived.clear();
    vanished.forEach(entry -> recovery.remember(entry, false));
    vanished.clear();
    if (holdingBack != recovery.holdsBack()) {
      holdingBack = !holdingBack;
      waiting.stir(WaitingList.SHARDS);
      if (holdingBack) {
        events.warn(
            "No new "
                + kind.noun()
                + " is granted until every shard has answered: the ledger is empty or has lost"
                + " records, so an unseen lease may show any value");
      }
    }
  }

  /** The other values that a record's holder has, which in a move is the one that it leaves. */
  public List<Block> othersOf(LeaseRecord entry) {
    return inventory.heldBy(entry.holderId()).stream()
        .filter(other -> !other.id().equals(entry.id()) && !pageSet.isBeingRemoved(other))
        .map(LeaseRecord::value)
        .toList();
  }

  /** The freed values that are cooling or kept. */
  public List<LeaseRecord> cooling() {
    return inventory.cooling().all();
  }

  /** Whether the record is of a lease in a workspace that this replica answers for. */
  public boolean isOurs(LeaseRecord entry) {
    return entry.holder() != null && answersFor.test(entry.holder().workspace());
  }

  private void decideAgain(String holderId) {
    LeaseRequest request = unanswered.openOf(holderId);
    WaitingList.Waiter waiter = waiting.get(holderId);
    if (request != null) {
      announce(request, null);
    } else if (waiter != null) {
      announce(waiter.request(), waiter.refusal());
    }
  }

  private void announce(LeaseRequest request, @Nullable Refusal told) {
    LeaseDecision answer = decider.decide(request);
    boolean news =
        answer instanceof Refused refused
            ? !refused.refusal().equals(told)
            : !(answer instanceof LeaseDecision.Committing);
    if (news) {
      events.answered(request, answer);
    }
  }

  private final class RecordListener implements PageSet.Listener {
    @Override
    public void drafted(@Nullable LeaseRecord before, @Nullable LeaseRecord after) {
      if (before != null) {
        inventory.count(before, -1);
        unanswered.recordChanged(before);
        recorder.left(before);
        orphans.left(before);
        recovery.recordChanged(before);
      }
      if (after != null) {
        inventory.count(after, 1);
        boolean sameHolder = before != null && before.holderId().equals(after.holderId());
        if (!sameHolder && !after.cooling() && isOurs(after)) {
          appeared.add(after);
        }
      }
    }

    @Override
    public void recorded(@Nullable LeaseRecord before, @Nullable LeaseRecord after) {
      if (after == null && before != null && isOurs(before) && !pageSet.isBeingRemoved(before)) {
        // Only this replica may free it now, so it is withheld until its lease has been asked.
        vanished.add(before);
        return;
      }
      if (after == null && hasTwin(requireNonNull(before))) {
        Optional.ofNullable(before.holder()).ifPresent(events::wake);
      } else if (after != null || !recovery.remembers(requireNonNull(before))) {
        events.changed(before, after);
      }
      if (after != null) {
        arrived.add(after);
        inventory.stirChildren(after);
        if (before == null && isOurs(after)) {
          appeared.add(after);
          // An import records grants for leases that were refused.
          if (waiting.get(after.holderId()) != null) {
            unanswered.makeDue(after.holderId());
          }
        }

        unanswered.recordChanged(after);
        recovery.recordChanged(after);
      }
    }

    /** Two replicas can each record one grant. It has not ended while either record counts. */
    private boolean hasTwin(LeaseRecord gone) {
      return inventory.heldBy(gone.holderId()).stream()
          .anyMatch(other -> gone.isFiledAs(pageSet.recorded(other)));
    }

    @Override
    public void stored(String page) {
      unanswered.pageStored(page);
    }

    @Override
    public void aborted(LeaseRecord entry) {
      unanswered.recordChanged(entry);
      recovery.recordChanged(entry);
    }
  }
}
