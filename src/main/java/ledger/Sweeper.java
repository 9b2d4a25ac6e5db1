package ledger;

import alloc.Allocator;
import alloc.Ask;
import alloc.Census;
import alloc.Entry;
import alloc.Holder;
import alloc.LeaseKind;
import alloc.Wish;
import api.Exported;
import api.Resource;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import kube.ApiException;
import kube.Availability;
import kube.Backoff;
import kube.Contexts;
import kube.Holding;
import kube.Kind;
import kube.Kube;
import kube.Share;
import kube.Stored;
import kube.UndecodableException;
import kube.Update;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * Takes the census that squares the ledger with the leases that exist: at start, on gaining
 * workspaces, and after each relist.
 *
 * <p>The watch's cache only raises suspicion. A record is absent when a complete list, sent after
 * the record was read, lacks its uid; so the usual start, with nothing to free, costs no second
 * list.
 */
final class Sweeper {
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(10));

  /** How often a census waits for the paths of claimants, which is about three seconds. */
  private static final int PATH_TRIES = 5;

  private final LeaseKind kind;
  private final Kind<? extends Resource> type;
  private final Kube kube;
  private final PageStore store;
  private final Allocator allocator;
  private final boolean servesObjects;
  private final Runnable onSettled;
  private final List<Cancellable> subscriptions = new ArrayList<>();

  /** Claimants whose path or scope was not known at the census. They claim when they first ask. */
  private final Set<String> late = new HashSet<>();

  private @Nullable Cancellable running;
  private @Nullable Holding wanted;
  private @Nullable Holding ledgerReadFor;
  private @Nullable Holding settled;
  private boolean listed;
  private boolean due;
  private int tries;

  /** Only claims need the leases' changes, each of which would wake the allocator's thread. */
  private volatile boolean claimsPossible = true;

  /** Without {@code servesObjects}, leases are only looked at for their claims. */
  Sweeper(
      LeaseKind kind,
      Kube kube,
      PageStore store,
      Allocator allocator,
      Share share,
      boolean servesObjects,
      Runnable onSettled) {
    this.kind = kind;
    this.type = Kind.of(LeaseObject.typeOf(kind));
    this.kube = kube;
    this.store = store;
    this.allocator = allocator;
    this.servesObjects = servesObjects;
    this.onSettled = onSettled;
    subscriptions.add(
        kube.watch(Exported.APPLICATIONS, type, () -> claimsPossible)
            .subscribe()
            .with(this::observe));
    subscriptions.add(share.changes().subscribe().with(this::shareChanged));
  }

  /** The holding that the last census was taken for; null before the first. */
  @Nullable Holding settled() {
    return settled;
  }

  /** Asks for a census, which starts once the one under way has ended. */
  void request() {
    due = true;
    Holding holding = wanted;
    if (running != null || holding == null) {
      return;
    } else if (!holding.equals(ledgerReadFor)) {
      // This goes on while the leases are still being listed.
      run(store.readAll().invoke(() -> ledgerReadFor = holding).replaceWith(true));
    } else if (listed) {
      due = false;
      claimsPossible = true;
      run(kube.snapshot(Exported.APPLICATIONS, type).chain(objects -> sweep(objects, holding)));
    }
  }

  /** Judges the claim of a lease that the census had to pass over. */
  void admitLate(Ask ask) {
    if (late.remove(ask.holderId())) {
      allocator.settle(new Census(List.of(ask), List.of(), List.of(), Set.of()), Instant.now());
    }
  }

  void close() {
    subscriptions.forEach(Cancellable::cancel);
    wanted = null;
    if (running != null) {
      running.cancel();
    }
  }

  /** The step says whether it is done, or should be tried again later. */
  private void run(Uni<Boolean> step) {
    running = step.subscribe().with(this::finished, this::failed);
  }

  private void shareChanged(Holding holding) {
    wanted = holding;
    allocator.share(holding::holds, holding.rank(), holding.replicas());
    request();
  }

  private void observe(List<Update> updates) {
    updates.forEach(this::observe);
    claimsPossible = running != null || !late.isEmpty() || allocator.hasClaims();
  }

  private void observe(Update update) {
    if (update instanceof Update.State state) {
      kube.report(state.problem());
      listed = state.availability() == Availability.LISTED;
      request();
    } else if (update instanceof Update.Removed removed) {
      late.remove(removed.object().uid());
      unclaim(removed.object());
    } else if (update instanceof Update.Put put && allocator.withholds(put.object().uid())) {
      // Its own replica has refused it, or else a record will arrive and end the claim.
      if (read(put.object()).filter(lease -> lease.shown().isEmpty()).isPresent()) {
        unclaim(put.object());
      }
    }
  }

  private void unclaim(Stored object) {
    if (allocator.withholds(object.uid())) {
      allocator.unclaim(object.uid(), Instant.now());
      onSettled.run();
    }
  }

  private Uni<Boolean> sweep(List<Stored> objects, Holding holding) {
    Set<String> suspects = new HashSet<>();
    for (Entry grant : servesObjects ? allocator.book().grants() : List.<Entry>of()) {
      Holder holder = grant.holder();
      if (holder != null
          && holding.holds(holder.workspace())
          && kube.inScope(
              new Workspace(holder.workspace(), grant.key().workspace(), holder.verified()))) {
        suspects.add(holder.uid());
      }
    }
    objects.forEach(object -> suspects.remove(object.uid()));
    if (suspects.isEmpty()) {
      return Uni.createFrom().item(settle(objects, suspects, holding));
    }
    // The snapshot comes last, so that no deletion can be reported before the census is applied.
    return kube.liveUids(Exported.APPLICATIONS, type)
        .invoke(live -> suspects.removeIf(uid -> live.isEmpty() || live.get().contains(uid)))
        .chain(() -> kube.snapshot(Exported.APPLICATIONS, type))
        .map(latest -> settle(latest, suspects, holding));
  }

  /** Applies the census, unless it is worth waiting for some claimant's path. */
  private boolean settle(List<Stored> objects, Set<String> absent, Holding holding) {
    Census census = new Census(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), absent);
    Set<String> unplaced = new HashSet<>();
    for (Stored object : objects) {
      String id = object.key().workspace();
      boolean gained =
          servesObjects
              && holding.holds(id)
              && (settled == null || settled.term(id) != holding.term(id));
      if (gained || (settled == null && !allocator.holds(object.uid()))) {
        read(object).ifPresent(lease -> count(lease, id, gained, census, unplaced));
      }
    }
    if (!unplaced.isEmpty() && tries < PATH_TRIES) {
      return false;
    }
    late.addAll(unplaced);
    if (wanted != null && store.loaded()) {
      allocator.settle(census, Instant.now());
      allocator.share(wanted::holds, wanted.rank(), wanted.replicas());
      settled = holding;
      onSettled.run();
    }
    return true;
  }

  private void count(
      LeaseObject lease, String id, boolean gained, Census census, Set<String> unplaced) {
    Workspace workspace = kube.provider().workspace(Exported.APPLICATIONS, id);
    String uid = lease.resource().uid();
    if (workspace == null || !kube.inScope(workspace)) {
      if ((workspace == null || !workspace.verified())
          && !lease.shown().isEmpty()
          && !allocator.holds(uid)) {
        unplaced.add(uid);
      }
    } else if (!LeaseObject.isReserved(kind, lease.resource().name())) {
      (gained ? census.ours() : census.others()).add(lease.ask(workspace));
    } else if (gained && workspace.verified() && lease.isLabelledMirror()) {
      census
          .mirrors()
          .add(new Ask(lease.key(workspace), null, Wish.ANY, "", "", lease.shown(), false));
    }
  }

  /** An object that cannot be decoded still exists, and so keeps its record. */
  private Optional<LeaseObject> read(Stored object) {
    try {
      return Optional.of(object)
          .filter(Stored::isWhole)
          .map(it -> LeaseObject.of(it.as(type.type())));
    } catch (UndecodableException reportedByItsController) {
      return Optional.empty();
    }
  }

  private void finished(boolean done) {
    running = null;
    if (!done) {
      retryLater();
      return;
    }
    tries = 0;
    if (due) {
      request();
    }
  }

  private void failed(Throwable failure) {
    kube.report(ApiException.advice(failure));
    retryLater();
  }

  private void retryLater() {
    running =
        Contexts.delay(kube.vertx(), RETRY.delay(++tries))
            .subscribe()
            .with(
                elapsed -> {
                  running = null;
                  request();
                });
  }
}
