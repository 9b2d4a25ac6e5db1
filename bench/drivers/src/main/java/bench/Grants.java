package bench;

import static org.assertj.core.api.Assertions.contentOf;

import io.smallrye.mutiny.Multi;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import kube.Availability;
import kube.watch.Update;
import plane.Server;

/** Watches objects from outside, and notes when each first shows a block. */
final class Grants {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private final Map<String, Long> times = new ConcurrentHashMap<>();
  private final Set<String> blocks = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> listed = new CompletableFuture<>();

  private volatile Server granter;

  Grants(Multi<List<Update>> watch, String pointer) {
    watch.subscribe().with(updates -> observe(updates, pointer));
    listed.join();
  }

  /** Makes every wait fail at once, with the process's log, if that process ends. */
  Grants from(Server process) {
    granter = process;
    return this;
  }

  int count() {
    return times.size();
  }

  /** Waits until so many are granted, checks that no two have one block, and returns when. */
  long await(int count) {
    waitFor(() -> times.size() >= count);
    if (blocks.size() < count) {
      throw new IllegalStateException(
          count + " grants have only " + blocks.size() + " different blocks");
    }
    return Collections.max(times.values());
  }

  /** Waits for one object, and returns its {@code System.nanoTime}. */
  long await(String name) {
    waitFor(() -> times.containsKey(name));
    return times.get(name);
  }

  private void waitFor(BooleanSupplier done) {
    Monitors.await(
        this,
        PATIENCE,
        () -> done.getAsBoolean() || (granter != null && !granter.handle().isAlive()),
        () -> "only " + times.size() + " were granted");
    if (!done.getAsBoolean()) {
      throw new IllegalStateException("it ended: " + contentOf(granter.log().toFile()));
    }
  }

  private synchronized void observe(List<Update> updates, String pointer) {
    long now = System.nanoTime();
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        String block = put.object().tree().at(pointer).asString("");
        if (!block.isEmpty()) {
          blocks.add(block);
          times.putIfAbsent(put.object().key().name(), now);
        }
      } else if (update instanceof Update.State state
          && state.availability() == Availability.LISTED) {
        listed.complete(null);
      }
    }
    notifyAll();
  }
}
