package kube.workspaces;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import kube.Kind;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Reflector;
import kube.watch.Retention;
import kube.watch.ShardedReflector;
import kube.watch.Update;
import kube.watch.WatchSpec;
import org.jspecify.annotations.Nullable;
import util.Broadcast;

/** One watch that any number of subscribers share. Confined to {@link Kube}'s context. */
final class SharedWatch implements Reflector.Sink {
  /** Updates per batch, so that a large list never holds a subscriber's event loop for long. */
  private static final int BATCH = 500;

  private final Kube kube;
  private final Multi<Endpoints> endpoints;
  private final Broadcast<List<Update>> subscribers;
  private final ShardedReflector reflectors;
  private @Nullable ShardMerge merge;
  private @Nullable Cancellable source;

  /** A collection outside the tenants' workspaces. */
  SharedWatch(Kube kube, WatchSpec spec, Multi<Endpoints> endpoints) {
    this.kube = kube;
    this.endpoints = endpoints;
    reflectors = new ShardedReflector(kube.watches(), spec, this);
    subscribers = new Broadcast<>(kube.context(), this::replay);
  }

  /** A kind in all workspaces that bind an export. */
  static SharedWatch of(Kube kube, String export, Kind<?> kind, Retention retention) {
    Provider provider = kube.provider();
    SharedWatch watch =
        new SharedWatch(
            kube,
            WatchSpec.of(kind, provider, retention)
                .withAbsence(root -> provider.absence(export, root, kind)),
            Multi.createFrom().deferred(() -> provider.endpoints(export)));
    watch.merge = new ShardMerge(kube, export, kind, watch.reflectors, watch::send);
    return watch;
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

  void close() {
    if (source != null) {
      source.cancel();
    }
  }

  private List<List<Update>> replay() {
    if (source == null && !kube.watches().closed()) {
      source = endpoints.subscribe().with(reflectors::follow);
    }
    List<Update> updates = new ArrayList<>();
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
