package bench;

import io.smallrye.mutiny.Multi;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import kube.Availability;
import kube.watch.Update;
import tools.jackson.databind.JsonNode;

/** Watches objects from outside, and keeps the statuses that pass a test. */
final class Sightings {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Predicate<JsonNode> done;
  private final Map<String, JsonNode> byUid = new HashMap<>();
  private int listed;
  private int changes;
  private JsonNode lastUndone;

  Sightings(List<Multi<List<Update>>> watches, Predicate<JsonNode> done) {
    this.done = done;
    watches.forEach(watch -> watch.subscribe().with(this::observe));
    waitFor("every list", () -> listed >= watches.size());
  }

  /** Waits until exactly so many pass, and returns them. */
  synchronized List<JsonNode> await(int count) {
    waitFor(count + " statuses", () -> byUid.size() == count);
    return List.copyOf(byUid.values());
  }

  synchronized void awaitFewerThan(int count) {
    waitFor("fewer than " + count, () -> byUid.size() < count);
  }

  /** How many writes the watches have shown. */
  synchronized int changes() {
    return changes;
  }

  private void waitFor(String what, BooleanSupplier reached) {
    Monitors.await(
        this,
        PATIENCE,
        reached,
        () ->
            "waited for %s, but %d pass; the last that did not: %s"
                .formatted(what, byUid.size(), lastUndone));
  }

  private synchronized void observe(List<Update> updates) {
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        changes++;
        JsonNode status = put.object().tree().path("status");
        if (done.test(status)) {
          byUid.put(put.object().uid(), status);
        } else {
          byUid.remove(put.object().uid());
          lastUndone = status;
        }
      } else if (update instanceof Update.Removed removed) {
        byUid.remove(removed.object().uid());
      } else if (update instanceof Update.State state
          && state.availability() == Availability.LISTED) {
        listed++;
      }
    }
    notifyAll();
  }
}
