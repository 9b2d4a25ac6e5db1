package kube;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** One collection at each of some endpoints. Confined to {@link Kube}'s context. */
final class Reflectors {
  /** Told of changes, with the endpoint that showed them. */
  interface Sink {
    void changed(String root, List<Update> updates);

    void stateChanged();
  }

  private static final byte[] NO_BODY = {};

  private final Kube kube;
  private final String kind;
  private final Keying keying;
  private final UnaryOperator<String> urlAt;
  private final Sink sink;
  private final boolean keepBodies;
  private final Map<String, Reflector> byRoot = new HashMap<>();
  private boolean known;

  /**
   * Follows nothing yet.
   *
   * @param urlAt the collection's URL at an endpoint
   * @param keepBodies false if the sink takes what it needs from each object as it passes
   */
  Reflectors(
      Kube kube,
      String kind,
      Keying keying,
      UnaryOperator<String> urlAt,
      Sink sink,
      boolean keepBodies) {
    this.kube = kube;
    this.kind = kind;
    this.keying = keying;
    this.urlAt = urlAt;
    this.sink = sink;
    this.keepBodies = keepBodies;
  }

  Collection<Reflector> all() {
    return byRoot.values();
  }

  List<Reflector> besides(String root) {
    return all().stream().filter(reflector -> !reflector.equals(byRoot.get(root))).toList();
  }

  /** A withdrawn endpoint proves no deletion: its objects stay unless a last list lacks them. */
  void follow(Endpoints now) {
    known = true;
    for (String root : now.all()) {
      boolean current = now.current().contains(root);
      Reflector reflector = byRoot.get(root);
      if (reflector == null) {
        reflector = new Reflector(kube, urlAt.apply(root), kind, keying, new Tap(root));
        byRoot.put(root, reflector);
        reflector.start(current);
      } else if (reflector.following() != current) {
        reflector.start(current);
      }
    }
    for (String root : List.copyOf(byRoot.keySet())) {
      if (!now.all().contains(root)) {
        // Forgotten after a list that showed it empty, or retired by the operator.
        Reflector forgotten = requireNonNull(byRoot.remove(root));
        forgotten.stop();
        empty(root, forgotten);
      }
    }
    sink.stateChanged();
  }

  /** The worst state among the current endpoints. */
  Update.State state() {
    return all().stream()
        .filter(Reflector::following)
        .map(Reflector::state)
        .max(Comparator.comparing(Update.State::availability))
        .orElse(new Update.State(known ? Availability.LISTED : Availability.LOADING, ""));
  }

  /** Whether some current endpoint has neither listed nor refused yet. */
  boolean loading() {
    return !known
        || all().stream().anyMatch(one -> one.following() && is(one, Availability.LOADING));
  }

  boolean watches(String root) {
    Reflector reflector = byRoot.get(root);
    return reflector != null && reflector.following() && is(reflector, Availability.LISTED);
  }

  void retryAbsent() {
    all().stream()
        .filter(reflector -> is(reflector, Availability.ABSENT))
        .forEach(reflector -> reflector.start(reflector.following()));
  }

  /** Reports as removed what was seen at endpoints that no longer serve the kind. */
  void dropAbsent() {
    byRoot.forEach(
        (root, reflector) -> {
          if (is(reflector, Availability.ABSENT)) {
            empty(root, reflector);
          }
        });
  }

  void stop() {
    all().forEach(Reflector::stop);
  }

  private void empty(String root, Reflector reflector) {
    List<Update> removals =
        reflector.objects().values().stream().<Update>map(Update.Removed::new).toList();
    reflector.objects().clear();
    sink.changed(root, removals);
  }

  private static boolean is(Reflector reflector, Availability availability) {
    return reflector.state().availability() == availability;
  }

  /** Passes one endpoint's changes on. */
  private final class Tap implements Reflector.Sink {
    private final String root;

    Tap(String root) {
      this.root = root;
    }

    @Override
    public void changed(List<Update> updates) {
      sink.changed(root, updates);
      if (keepBodies) {
        return;
      }
      // Keys and versions are all that a later list is compared with.
      Map<Key, Stored> objects = requireNonNull(byRoot.get(root)).objects();
      for (Update update : updates) {
        if (update instanceof Update.Put put) {
          objects.computeIfPresent(
              put.object().key(),
              (key, whole) -> new Stored(key, "", whole.version(), 0, false, NO_BODY));
        }
      }
    }

    @Override
    public void stateChanged() {
      sink.stateChanged();
    }
  }
}
