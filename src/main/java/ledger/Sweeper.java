package ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.engine.Allocator;
import alloc.pages.Holder;
import alloc.policy.ShownGrant;
import alloc.recovery.LiveLeases;
import alloc.recovery.StatusCheck;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import replicas.OwnedWorkspaces;
import util.ExponentialBackoff;
import util.Retrying;
import util.Unis;

/**
 * Squares the ledger with the leases that exist. It takes a scan at start, on gaining workspaces,
 * after each list and when a record turns up unasked; a workspace is served only after its scan.
 *
 * <p>A scan comes from the watch's cache, which only raises suspicion. A record is orphaned when a
 * complete list, sent after the record was read, lacks its uid. That list is asked for beside the
 * serving, for as long as it takes; and the usual start, with no suspect, needs none.
 */
final class Sweeper implements LeaseServer.Watcher {
  private static final ExponentialBackoff RETRY =
      new ExponentialBackoff(Duration.ofMillis(100), Duration.ofSeconds(10));

  /** How long a scan waits for the list that follows a loss, which a shard may never send. */
  private static final Duration RELIST_PATIENCE = Duration.ofSeconds(5);

  private static final int PARALLEL_READS = 16;

  /** Told of each scan. */
  interface Listener {
    /** Called just before the scan is applied, with the workspaces that it opens. */
    void settling(Predicate<String> gained);

    /** The allocator may have something to write or to say. */
    void changed();

    void wake(Holder holder);
  }

  private final Surroundings around;
  private final LeaseServer leases;
  private final PageStore store;
  private final Allocator allocator;
  private final Listener listener;
  private final List<Cancellable> subscriptions = new ArrayList<>();
  private final Retrying scan;
  private final Retrying sweep;
  private final Retrying statusCheck;

  /** This replica's ownership; null until it is known. */
  private @Nullable OwnedWorkspaces owned;

  private @Nullable OwnedWorkspaces ledgerReadFor;

  /** The ownership that the last scan was taken for; null before the first, and after a rewind. */
  private @Nullable OwnedWorkspaces settled;

  /** The shards that have not been listed; null while the leases are being listed. */
  private @Nullable Set<String> unlisted;

  private Set<String> unlistedWhenSettled = Set.of();
  private Predicate<String> answersFor = workspace -> false;
  private @Nullable Instant awaitingRelistUntil;

  /** Counts rewinds, so that what was asked before one is not applied after it. */
  private int rewinds;

  /** Whether leases were left without the answers that they waited for. */
  private boolean answersLost;

  private boolean poolsKnown;
  private boolean counting;
  private boolean closed;

  /**
   * Only unrecorded grants need the leases' changes, each of which would wake the allocator's
   * thread.
   */
  private volatile boolean unrecordedPossible = true;

  /**
   * Starts to follow the leases and the ownership.
   *
   * @param answersLost whether an earlier session has ended with leases waiting
   * @param relisting whether the leases are about to be listed again
   */
  Sweeper(
      Surroundings around,
      PageStore store,
      Allocator allocator,
      boolean answersLost,
      boolean relisting,
      Listener listener) {
    this.around = around;
    this.store = store;
    this.allocator = allocator;
    this.listener = listener;
    leases = around.leases();
    scan = retrying(this::scan);
    sweep = retrying(this::sweep);
    statusCheck = retrying(this::checkStatuses);
    this.answersLost = answersLost;
    awaitingRelistUntil = relisting ? around.now().plus(RELIST_PATIENCE) : null;
    subscriptions.add(leases.watch(this));
    subscriptions.add(
        around
            .ownership()
            .changes()
            .subscribe()
            .with(any -> ownershipChanged(around.ownership().now())));
  }

  /** A scan decides leases, so the first waits for this. */
  void poolsKnown() {
    if (!poolsKnown) {
      poolsKnown = true;
      scan.request();
    }
  }

  boolean awaitsRelist() {
    return awaitingRelistUntil != null;
  }

  /** Whether a scan has been taken, and nothing has cast doubt on it since. */
  boolean isSettled() {
    return settled != null;
  }

  /** Whether a workspace has had its scan, and is still this replica's. */
  boolean isOpen(String workspace) {
    checkOwnership();
    return answersFor.test(workspace) && !isOn(unlistedWhenSettled, workspace);
  }

  /** Call before acting: ownership can lapse at any instant, and the news of that comes later. */
  void checkOwnership() {
    if (owned != null) {
      ownershipChanged(around.ownership().now());
    }
    unrecordedPossible = counting || allocator.hasUnrecorded();
  }

  /** Call every second. */
  void tick() {
    if (awaitingRelistUntil != null && awaitingRelistUntil.isBefore(around.now())) {
      awaitingRelistUntil = null;
      scan.request();
    } else if (allocator.wantsScan()) {
      scan.request();
    }
    statusCheck.request();
  }

  void close() {
    closed = true;
    subscriptions.forEach(Cancellable::cancel);
    List.of(scan, sweep, statusCheck).forEach(Retrying::cancel);
  }

  @Override
  public boolean followsAny() {
    return unrecordedPossible;
  }

  @Override
  public boolean follows(String uid) {
    return allocator.hasUnrecorded(uid);
  }

  @Override
  public void shows(String uid, ShownGrant shown) {
    allocator.shows(uid, shown, around.now());
    listener.changed();
  }

  /** Serves nothing until the ledger has been read and a scan taken again. */
  @Override
  public void rewound() {
    awaitingRelistUntil = null;
    unlisted = null;

    rewinds++;
    ledgerReadFor = null;
    settled = null;
    answersLost = true;
    followOwnership();
    scan.request();
  }

  @Override
  public void listed(Set<String> shards) {
    unlisted = shards;
    scan.request();
  }

  private Retrying retrying(Supplier<Uni<?>> task) {
    return new Retrying(
        around.timers()::schedule, RETRY::delay, task, (failure, inARow) -> leases.report(failure));
  }

  private void ownershipChanged(OwnedWorkspaces now) {
    if (!closed && !now.equals(owned)) {
      owned = now;
      followOwnership();
      scan.request();
    }
  }

  /** A workspace is answered for from its scan until its term ends. */
  private void followOwnership() {
    OwnedWorkspaces before = requireNonNullElse(settled, OwnedWorkspaces.NONE);
    OwnedWorkspaces now = requireNonNullElse(owned, OwnedWorkspaces.NONE);
    answersFor = workspace -> now.holds(workspace) && before.term(workspace) == now.term(workspace);
    allocator.followOwnership(
        around.servesObjects() ? answersFor : workspace -> false, now.rank(), now.replicas());
    if (store.loaded()) {
      around.timers().after(Duration.ZERO, listener::changed);
    }
  }

  private Uni<?> scan() {
    OwnedWorkspaces ownership = owned;
    Set<String> shards = unlisted;
    int began = rewinds;
    if (ownership != null && !ownership.equals(ledgerReadFor)) {
      // This goes on while the leases are still being listed.
      return store
          .readAll()
          .invoke(() -> ledgerReadFor = began == rewinds ? ownership : null)
          .invoke(scan::request);
    } else if (ownership == null || shards == null || awaitingRelistUntil != null || !poolsKnown) {
      return Unis.done();
    }
    counting = true;
    unrecordedPossible = true;
    return leases
        .scan(shards.isEmpty())
        .invoke(
            found -> {
              counting = false;
              if (began == rewinds) {
                settle(found, ownership, shards);
              }
            });
  }

  private void settle(LiveLeases found, OwnedWorkspaces ownership, Set<String> shards) {
    checkOwnership();
    unrecordedPossible = true;
    Predicate<String> wasOpen = answersFor;
    Set<String> wereUnlisted = unlistedWhenSettled;
    unlistedWhenSettled = shards;
    if (!ownership.equals(settled)) {
      settled = ownership;
      followOwnership();
    }
    Predicate<String> gained =
        workspace ->
            around.servesObjects()
                && answersFor.test(workspace)
                && (!wasOpen.test(workspace) || isOn(wereUnlisted, workspace));
    listener.settling(gained);
    allocator.settle(found, gained, around.now());
    if (answersLost) {
      answersLost = false;
      Stream.concat(found.leases().stream(), found.unplaced().stream())
          .map(request -> requireNonNull(request.holder()))
          .filter(holder -> gained.test(holder.workspace()))
          .forEach(listener::wake);
    }
    listener.changed();
    sweep.request();
    statusCheck.request();
  }

  private boolean isOn(Set<String> shards, String workspace) {
    String shard = shards.isEmpty() ? null : leases.shardOf(workspace);
    return shard != null && shards.contains(shard);
  }

  private Uni<?> sweep() {
    Set<String> suspects = settled == null ? Set.of() : allocator.suspects();
    int began = rewinds;
    return suspects.isEmpty() || !unlistedWhenSettled.isEmpty()
        ? Unis.done()
        : leases
            .liveUids()
            .invoke(
                live -> {
                  checkOwnership();
                  // An export without endpoints proves nothing. A scan follows when it gets one.
                  if (began == rewinds && live.isPresent()) {
                    allocator.sweep(suspects, live.get(), around.now());
                    listener.changed();
                  }
                });
  }

  private Uni<?> checkStatuses() {
    StatusCheck question = settled == null ? null : allocator.statusCheck();
    if (question == null) {
      return Unis.done();
    }
    int began = rewinds;
    return Multi.createFrom()
        .iterable(question.leases())
        .onItem()
        .transformToUni(
            lease ->
                leases
                    .read(lease)
                    .invoke(shown -> question.found(lease, shown.orElse(null)))
                    .onFailure()
                    .recoverWithNull())
        .merge(PARALLEL_READS)
        .collect()
        .last()
        .invoke(
            () -> {
              checkOwnership();
              if (began == rewinds) {
                allocator.conclude(question, around.now());
                listener.changed();
              }
            });
  }
}
