package ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.ShownGrant;
import alloc.recovery.LiveLeases;
import api.Exported;
import api.Resource;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.UndecodableException;
import kube.Workspace;
import kube.client.Failures;
import kube.client.ObjectVersion;
import kube.watch.Interest;
import kube.watch.Update;
import kube.workspaces.Census;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import replicas.Ownership;
import settings.Settings.BuiltIn;

/** A kind's lease objects, through the watch that their controller shares. */
final class WatchedLeases implements LeaseServer {
  private static final String EXPORT = Exported.APPLICATIONS;

  /** What it takes to withhold the value that another replica's lease shows. */
  private static final Set<String> EVIDENCE =
      Set.of(
          "creationTimestamp", "prefix", "port", "pool", "allocatedAt", "parent", "parentPrefix");

  private final LeaseKind kind;
  private final Kind<? extends Resource> type;
  private final Kube kube;
  private final BuiltIn controller;

  WatchedLeases(LeaseKind kind, Kube kube) {
    this.kind = kind;
    this.kube = kube;
    controller = LeaseObject.controllerOf(kind);
    type = Kind.of(LeaseObject.typeOf(kind));
  }

  /** Has the watch keep what a scan reads. */
  static void declareInterest(LeaseKind kind, Kube kube, Ownership ownership) {
    kube.declare(
        EXPORT,
        Kind.of(LeaseObject.typeOf(kind)),
        new Interest(
            key -> ownership.expects(key.workspace()) || LeaseObject.isReserved(kind, key.name()),
            EVIDENCE));
  }

  @Override
  public Cancellable watch(Watcher watcher) {
    return kube.follow(EXPORT, type, watcher::followsAny)
        .subscribe()
        .with(updates -> updates.forEach(update -> tell(watcher, update)));
  }

  private void tell(Watcher watcher, Update update) {
    if (update instanceof Update.State state) {
      kube.problems().report(state.problem());
      if (state.availability() == Availability.LISTED) {
        watcher.listed(state.unlisted());
      }
    } else if (update instanceof Update.Rewound) {
      watcher.rewound();
    } else if (update instanceof Update.Removed removed
        && watcher.follows(removed.object().uid())) {
      watcher.shows(removed.object().uid(), ShownGrant.NOTHING);
    } else if (update instanceof Update.Put put && watcher.follows(put.object().uid())) {
      decode(put.object()).ifPresent(lease -> watcher.shows(put.object().uid(), lease.shown()));
    }
  }

  @Override
  public Uni<LiveLeases> scan(boolean complete) {
    return kube.snapshot(EXPORT, type)
        .map(
            objects -> {
              LiveLeases scanned =
                  new LiveLeases(
                      new ArrayList<>(),
                      new ArrayList<>(),
                      new ArrayList<>(),
                      new HashSet<>(),
                      this::isInScope,
                      complete,
                      kube.provider().guardsStatus(EXPORT));
              objects.forEach(object -> count(object, scanned));
              return scanned;
            });
  }

  private boolean isInScope(LeaseRecord entry) {
    Holder holder = requireNonNull(entry.holder());
    return kube.inScope(
        controller, new Workspace(holder.workspace(), entry.key().workspace(), holder.verified()));
  }

  private void count(ObjectVersion object, LiveLeases scanned) {
    scanned.uids().add(object.uid());
    String id = object.key().workspace();
    Workspace workspace = kube.provider().workspace(EXPORT, id);
    boolean served = workspace != null && kube.inScope(controller, workspace);
    if (workspace != null && workspace.verified() && !served) {
      return;
    }
    LeaseObject lease = decode(object).orElse(null);
    if (lease == null) {
      return;
    } else if (LeaseObject.isReserved(kind, object.key().name())) {
      if (served && requireNonNull(workspace).verified()) {
        lease.mirrored(workspace).ifPresent(scanned.mirrors()::add);
      }
    } else if (served && object.isWhole()) {
      scanned.leases().add(lease.toRequest(requireNonNull(workspace), kube.provider()));
    } else {
      Workspace known = requireNonNullElse(workspace, new Workspace(id, id, false));
      scanned.unplaced().add(lease.toRequest(known, kube.provider()));
    }
  }

  @Override
  public Uni<Optional<Set<String>>> liveUids() {
    // A census covers every served workspace, and a scan suspects the records of no other.
    return kube.census(EXPORT, type).map(found -> found.map(Census::uids));
  }

  @Override
  public Uni<Optional<ShownGrant>> read(Holder holder) {
    return kube.fetch(EXPORT, type, Key.of(holder.workspace(), holder.name()))
        .map(
            found ->
                found
                    .filter(object -> object.uid().equals(holder.uid()))
                    .map(object -> decode(object).orElseThrow().shown()));
  }

  @Override
  public void distrust(String why) {
    kube.watches().rewound(why);
  }

  @Override
  public @Nullable String shardOf(String workspace) {
    return kube.provider().shardOf(workspace);
  }

  @Override
  public String doubt(Holder holder) {
    Workspace workspace = kube.provider().workspace(EXPORT, holder.workspace());
    return workspace == null || workspace.verified()
        ? "its path was not verified when this was recorded"
        : workspace.doubt();
  }

  @Override
  public void report(Throwable failure) {
    if (!kube.problems().isFatal(failure)) {
      kube.problems().report(Failures.advice(failure));
    }
  }

  /** An object whose spec cannot be decoded, or is not cached, still shows its value. */
  private Optional<LeaseObject> decode(ObjectVersion object) {
    try {
      return Optional.of(LeaseObject.of(object.summary(type.type())));
    } catch (UndecodableException reportedByItsController) {
      return object.isWhole() ? decode(object.summarised()) : Optional.empty();
    }
  }
}
