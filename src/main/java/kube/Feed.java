package kube;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/** One kind across all of an export's endpoints. Confined to {@link Kube}'s context. */
final class Feed implements Reflectors.Sink {
  /** Updates per batch, so that a large list never holds a subscriber's event loop for long. */
  private static final int BATCH = 500;

  private final Kube kube;
  private final String kind;
  private final Multi<Endpoints> endpoints;
  private final Broadcast<List<Update>> subscribers;
  private final Reflectors reflectors;
  private final List<Cancellable> sources = new ArrayList<>();
  private boolean opened;
  private boolean awaitingInstall;

  Feed(
      Kube kube,
      String kind,
      Keying keying,
      Multi<Endpoints> endpoints,
      UnaryOperator<String> urlAt) {
    this.kube = kube;
    this.kind = kind;
    this.endpoints = endpoints;
    reflectors = new Reflectors(kube, kind, keying, urlAt, this, true);
    subscribers = new Broadcast<>(kube.context(), this::replay);
  }

  Multi<List<Update>> stream(BooleanSupplier objectsWanted) {
    return subscribers.stream(
        batch ->
            objectsWanted.getAsBoolean() || batch.get(batch.size() - 1) instanceof Update.State);
  }

  List<Stored> objects() {
    List<Stored> all = new ArrayList<>();
    reflectors.all().forEach(reflector -> all.addAll(reflector.objects().values()));
    return all;
  }

  void close() {
    opened = true;
    sources.forEach(Cancellable::cancel);
    reflectors.stop();
  }

  private List<List<Update>> replay() {
    if (!opened && !kube.closed()) {
      opened = true;
      sources.add(endpoints.subscribe().with(reflectors::follow));
    }
    List<Update> updates = new ArrayList<>();
    objects().forEach(object -> updates.add(new Update.Put(object, true)));
    updates.add(reflectors.state());
    return batches(updates);
  }

  @Override
  public void changed(String root, List<Update> updates) {
    batches(updates.stream().map(update -> unlessMoved(root, update)).toList())
        .forEach(subscribers::send);
  }

  /** An object that left one shard but is on another has moved, not gone. */
  private Update unlessMoved(String root, Update update) {
    if (update instanceof Update.Removed removed) {
      for (Reflector reflector : reflectors.besides(root)) {
        Stored elsewhere = reflector.objects().get(removed.object().key());
        if (elsewhere != null && elsewhere.uid().equals(removed.object().uid())) {
          return new Update.Put(elsewhere, true);
        }
      }
    }
    return update;
  }

  @Override
  public void stateChanged() {
    Update.State state = reflectors.state();
    subscribers.send(List.of(state));
    if (state.availability() == Availability.ABSENT && !awaitingInstall) {
      awaitingInstall = true;
      sources.add(
          kube.provider()
              .installs()
              .filter(kind::equals)
              .subscribe()
              .with(name -> reflectors.retryAbsent()));
    }
  }

  private static List<List<Update>> batches(List<Update> updates) {
    List<List<Update>> batches = new ArrayList<>();
    for (int from = 0; from < updates.size(); from += BATCH) {
      batches.add(updates.subList(from, Math.min(updates.size(), from + BATCH)));
    }
    return batches;
  }
}
