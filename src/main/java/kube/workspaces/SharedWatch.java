package kube.workspaces;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kube.Kind;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Interest;
import kube.watch.Reflector;
import kube.watch.Retention;
import kube.watch.Selection;
import kube.watch.ShardedReflector;
import kube.watch.Update;
import kube.watch.WatchSpec;
import org.jspecify.annotations.Nullable;
import util.Broadcast;
import util.Contexts;

/** One watch that any number of subscribers share. Confined to {@link Kube}'s context. */
final class SharedWatch implements Reflector.Sink {
  /** Updates per batch, so that a large list never holds a subscriber's event loop for long. */
  private static final int BATCH = 500;

  private final Kube kube;
  private final Multi<Endpoints> endpoints;
  private final Broadcast<List<Update>> subscribers;
  private final ShardedReflector reflectors;
  private final boolean scoped;
  private final Readers readers;

  /** The workspaces whose objects have been skipped, although they may yet be served. */
  private final Set<String> excluded = new HashSet<>();

  /** Those that are served again, and wait for the list that shows their objects. */
  private final Set<String> returning = new HashSet<>();

  private final @Nullable ShardMerge merge;
  private @Nullable Cancellable source;

  /** A collection outside the tenants' workspaces. */
  SharedWatch(Kube kube, WatchSpec spec, Multi<Endpoints> endpoints) {
    this.kube = kube;
    this.endpoints = endpoints;
    scoped = false;
    readers = new Readers(spec.retention());
    merge = null;
    reflectors = new ShardedReflector(kube.watches(), spec, this);
    subscribers = new Broadcast<>(kube.context(), this::replay);
  }

  /** A kind in the workspaces that bind an export. */
  SharedWatch(Kube kube, String export, Kind<?> kind, Selection selection, Retention retention) {
    Provider provider = kube.provider();
    this.kube = kube;
    scoped = !selection.everywhere();
    readers = new Readers(retention);
    endpoints =
        Multi.createFrom()
            .deferred(
                () -> scoped ? provider.servedEndpoints(export, kind) : provider.endpoints(export));
    WatchSpec spec =
        WatchSpec.of(kind, selection, provider, readers, this::admits)
            .withAbsence(root -> provider.absence(export, root, kind));
    reflectors = new ShardedReflector(kube.watches(), spec, this);
    subscribers = new Broadcast<>(kube.context(), this::replay);
    merge =
        provider.movesWorkspaces()
            ? new ShardMerge(kube, export, kind, selection, reflectors, this::send)
            : null;
  }

  /** Adds what a reader needs. Safe from any thread. */
  SharedWatch serving(Interest reader) {
    if (readers.add(reader)) {
      Contexts.later(kube.context(), this::reshard);
    }
    return this;
  }

  Future<?> reshard() {
    List<Future<Void>> each = new ArrayList<>();
    reflectors.forEach(reflector -> each.add(reflector.reshard()));
    return Future.join(each);
  }

  Multi<List<Update>> stream(BooleanSupplier objectsWanted) {
    return subscribers.stream(
        batch ->
            objectsWanted.getAsBoolean()
                || batch.get(0) instanceof Update.Rewound
                || batch.get(batch.size() - 1) instanceof Update.State);
  }

  List<ObjectVersion> objects() {
    return merge != null
        ? merge.objects()
        : reflectors.byRoot().values().stream().flatMap(Reflector::objects).toList();
  }

  /** The uids of the objects that may be on their way from one shard to another. */
  List<String> uidsInTransit() {
    return merge == null ? List.of() : merge.leaving().stream().map(ObjectVersion::uid).toList();
  }

  void placed(String workspace) {
    if (merge != null) {
      merge.placed(workspace);
    }
  }

  /** Drops the objects of a workspace that is no longer served, or lists those of one that is. */
  void rescoped(String workspace) {
    String shard = kube.provider().shardOf(workspace);
    if (!scoped) {
      return;
    } else if (!kube.caches(workspace)) {
      boolean had = returning.contains(workspace);
      for (Reflector reflector : reflectors.byRoot().values()) {
        had |= reflector.forget(workspace);
      }
      if (had) {
        exclude(workspace);
      }
    } else if ((shard == null || !kube.provider().pathOf(workspace).isEmpty())
        && excluded.remove(workspace)) {
      Reflector reflector = reflectors.byRoot().get(reflectors.rootAt(shard));
      if (reflector == null) {
        send(List.of(new Update.Included(workspace)));
      } else {
        returning.add(workspace);
        reflector.relist();
      }
    }
  }

  void close() {
    if (source != null) {
      source.cancel();
    }
  }

  private boolean admits(String workspace) {
    if (!scoped || (!excluded.contains(workspace) && kube.caches(workspace))) {
      return true;
    } else if (!kube.provider().hasFixedScope()) {
      exclude(workspace);
    }
    return false;
  }

  private void exclude(String workspace) {
    returning.remove(workspace);
    if (excluded.add(workspace)) {
      if (merge != null) {
        merge.forget(workspace);
      }
      send(List.of(new Update.Excluded(workspace)));
    }
  }

  private List<List<Update>> replay() {
    if (source == null && !kube.watches().closed()) {
      source = endpoints.subscribe().with(reflectors::follow);
    }
    List<Update> updates = new ArrayList<>();
    Stream.concat(excluded.stream(), returning.stream())
        .forEach(id -> updates.add(new Update.Excluded(id)));
    objects().forEach(object -> updates.add(new Update.Put(object, true)));
    updates.add(reflectors.state());
    return batches(updates);
  }

  @Override
  public void changed(String root, List<Update> updates) {
    if (merge == null) {
      send(updates);
    } else {
      merge.changed(root, updates);
    }
  }

  @Override
  public void listed(String root) {
    for (String workspace : List.copyOf(returning)) {
      String shard = kube.provider().shardOf(workspace);
      if (shard == null || shard.equals(Endpoints.shardOf(root))) {
        returning.remove(workspace);
        send(List.of(new Update.Included(workspace)));
      }
    }
  }

  @Override
  public void stateChanged() {
    if (merge != null) {
      merge.listed();
    }
    subscribers.send(List.of(reflectors.state()));
  }

  private void send(List<Update> updates) {
    batches(updates).forEach(subscribers::send);
  }

  private static List<List<Update>> batches(List<Update> updates) {
    List<List<Update>> batches = new ArrayList<>();
    for (int from = 0; from < updates.size(); from += BATCH) {
      batches.add(updates.subList(from, Math.min(updates.size(), from + BATCH)));
    }
    return batches;
  }
}
