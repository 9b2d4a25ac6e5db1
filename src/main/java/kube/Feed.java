package kube;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** One kind across all of an export's endpoints. Confined to {@link Kube}'s context. */
final class Feed implements Reflector.Sink {
  /** Updates per batch, so that a large list never holds a subscriber's event loop for long. */
  private static final int BATCH = 500;

  private final Kube kube;
  private final String kind;
  private final Keying keying;
  private final UnaryOperator<String> urlAt;
  private final Multi<Endpoints> endpoints;
  private final Broadcast<List<Update>> subscribers;
  private final Map<String, Reflector> reflectors = new HashMap<>();
  private final List<Cancellable> sources = new ArrayList<>();
  private boolean opened;
  private boolean known;
  private boolean awaitingInstall;

  Feed(
      Kube kube,
      String kind,
      Keying keying,
      Multi<Endpoints> endpoints,
      UnaryOperator<String> urlAt) {
    this.kube = kube;
    this.kind = kind;
    this.keying = keying;
    this.endpoints = endpoints;
    this.urlAt = urlAt;
    subscribers = new Broadcast<>(kube.context(), this::replay);
  }

  Multi<List<Update>> stream() {
    return subscribers.stream();
  }

  List<Stored> objects() {
    List<Stored> all = new ArrayList<>();
    reflectors.values().forEach(reflector -> all.addAll(reflector.objects().values()));
    return all;
  }

  void close() {
    opened = true;
    sources.forEach(Cancellable::cancel);
    reflectors.values().forEach(Reflector::stop);
  }

  private List<List<Update>> replay() {
    if (!opened && !kube.closed()) {
      opened = true;
      sources.add(endpoints.subscribe().with(this::follow));
    }
    List<Update> updates = new ArrayList<>();
    objects().forEach(object -> updates.add(new Update.Put(object, true)));
    updates.add(state());
    return batches(updates);
  }

  /** A withdrawn endpoint proves no deletion: its objects stay unless a last list lacks them. */
  private void follow(Endpoints now) {
    known = true;
    for (String root : now.all()) {
      boolean current = now.current().contains(root);
      Reflector reflector = reflectors.get(root);
      if (reflector == null) {
        reflector = new Reflector(kube, urlAt.apply(root), kind, keying, this);
        reflectors.put(root, reflector);
        reflector.start(current);
      } else if (reflector.following() != current) {
        reflector.start(current);
      }
    }
    for (String root : List.copyOf(reflectors.keySet())) {
      if (!now.all().contains(root)) {
        // Forgotten after a list that showed it empty, or retired by the operator.
        Reflector forgotten = requireNonNull(reflectors.remove(root));
        forgotten.stop();
        changed(forgotten.objects().values().stream().<Update>map(Update.Removed::new).toList());
      }
    }
    stateChanged();
  }

  @Override
  public void changed(List<Update> updates) {
    batches(reflectors.size() > 1 ? updates.stream().map(this::unlessMoved).toList() : updates)
        .forEach(subscribers::send);
  }

  /** An object that left one shard but is on another has moved, not gone. */
  private Update unlessMoved(Update update) {
    if (update instanceof Update.Removed removed) {
      for (Reflector reflector : reflectors.values()) {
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
    Update.State state = state();
    subscribers.send(List.of(state));
    if (state.availability() == Availability.ABSENT && !awaitingInstall) {
      awaitingInstall = true;
      sources.add(
          kube.provider().installs().filter(kind::equals).subscribe().with(name -> retryAbsent()));
    }
  }

  private void retryAbsent() {
    for (Reflector reflector : reflectors.values()) {
      if (reflector.state().availability() == Availability.ABSENT) {
        reflector.start(reflector.following());
      }
    }
  }

  private Update.State state() {
    Update.State none = new Update.State(known ? Availability.LISTED : Availability.LOADING, "");
    return reflectors.values().stream()
        .filter(Reflector::following)
        .map(Reflector::state)
        .max(Comparator.comparing(Update.State::availability))
        .orElse(none);
  }

  private static List<List<Update>> batches(List<Update> updates) {
    List<List<Update>> batches = new ArrayList<>();
    for (int from = 0; from < updates.size(); from += BATCH) {
      batches.add(updates.subList(from, Math.min(updates.size(), from + BATCH)));
    }
    return batches;
  }
}
