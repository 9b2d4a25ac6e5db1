package controllers;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import kube.ApiException;
import kube.Backoff;
import runtime.Loop;
import util.Unis;

/**
 * Ends what the host keeps for objects whose deletion no run was told of. Only a complete list
 * proves a deletion, so while any shard is down nothing is ended. It runs on the controller's loop.
 */
public final class OrphanSweep {
  private static final Backoff RETRIES = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

  /** Something that is kept for the object with this uid, and how to end it. */
  public record Kept(String uid, Uni<?> end) {}

  private OrphanSweep() {}

  /** Ends those whose object is gone. Answers false if there was no list to judge by. */
  public static Uni<Boolean> endOrphans(Loop loop, List<Kept> all) {
    // The list is sent after they were collected, so an object made in between is in neither.
    return all.isEmpty()
        ? Uni.createFrom().item(true)
        : loop.liveUids()
            .call(
                live ->
                    Unis.all(
                        all,
                        kept ->
                            Unis.when(
                                live.isPresent() && !live.get().contains(kept.uid), kept::end)))
            .map(Optional::isPresent);
  }

  /**
   * Runs a sweep now and then each interval. One that fails or answers false is repeated sooner.
   */
  public static void repeat(Wiring wiring, String kind, Duration interval, Uni<Boolean> sweep) {
    repeat(wiring, kind, interval, sweep, 1);
  }

  private static void repeat(
      Wiring wiring, String kind, Duration interval, Uni<Boolean> sweep, int attempt) {
    sweep
        .onFailure()
        .invoke(e -> wiring.kube().report("the " + kind + " sweep: " + ApiException.advice(e)))
        .onFailure()
        .recoverWithItem(false)
        .subscribe()
        .with(
            complete -> {
              Duration delay =
                  complete ? interval : Collections.min(List.of(interval, RETRIES.delay(attempt)));
              wiring
                  .vertx()
                  .setTimer(
                      delay.toMillis(),
                      id -> repeat(wiring, kind, interval, sweep, complete ? 1 : attempt + 1));
            });
  }
}
