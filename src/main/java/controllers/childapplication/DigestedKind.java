package controllers.childapplication;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.RawObject;
import kube.Workspace;
import runtime.Loop;
import runtime.View;
import runtime.Watch;
import tools.jackson.databind.JsonNode;

/**
 * A watched kind that others write, with each version of an object reduced to what passes read.
 * That happens on first use and only once, so a network of thousands of applications is not parsed
 * for each of them, and objects that no application reads are never parsed.
 */
final class DigestedKind<D> {
  private final Kind<?> kind;
  private final Function<JsonNode, D> digest;

  /** Keyed by identity; an entry goes when the caches drop that version. */
  private final Map<RawObject, D> digests = new WeakHashMap<>();

  private Availability availability = Availability.LOADING;

  DigestedKind(Kind<?> kind, Function<JsonNode, D> digest) {
    this.kind = kind;
    this.digest = digest;
  }

  /** A watch that tolerates the kind's absence. What it wakes is the caller's to add. */
  Watch<RawObject> watch() {
    return Watch.raw(kind).optional(this::availabilityChanged);
  }

  /** A watch that wakes the readers of a workspace when an object's digest changes there. */
  Watch<RawObject> watch(Function<Workspace, List<Key>> readersOf) {
    return watch()
        .mapChange(
            (before, after, workspace) -> {
              List<Key> readers = readersOf.apply(workspace);
              boolean idle =
                  readers.isEmpty()
                      || (before != null && after != null && of(before).equals(of(after)));
              return idle ? List.of() : readers;
            });
  }

  D of(RawObject object) {
    return digests.computeIfAbsent(object, version -> digest.apply(version.tree()));
  }

  Stream<D> all(View view) {
    return isMissing(view) ? Stream.empty() : view.raw(kind).stream().map(this::of);
  }

  Optional<D> named(View view, String name) {
    return isMissing(view) ? Optional.empty() : view.raw(kind, name).map(this::of);
  }

  private boolean isMissing(View view) {
    return availability == Availability.ABSENT || view.availability(kind) == Availability.FORBIDDEN;
  }

  boolean isForbidden() {
    return availability == Availability.FORBIDDEN;
  }

  String name() {
    return kind.name();
  }

  /** A shard that is still loading changes nothing yet, and must not make every status flap. */
  private void availabilityChanged(Availability next, Loop loop) {
    Availability before = availability;
    if (next != Availability.LOADING && next != before) {
      availability = next;
      if (before != Availability.LOADING) {
        loop.enqueueAll("availability of " + kind.name());
      }
    }
  }
}
