package controllers;

import api.Exported;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import kube.Kind;
import kube.client.Failures;
import util.ExponentialBackoff;
import util.Retrying;
import util.Unis;

/**
 * Ends what the host keeps for objects whose deletion no run was told of. Only a complete list
 * proves a deletion, so while any shard is down nothing is ended. It runs on the controller's loop.
 */
public final class OrphanSweep {
  private static final ExponentialBackoff RETRIES =
      new ExponentialBackoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

  /** Something that is kept for the object with this workspace and uid, and how to end it. */
  public record Kept(String workspace, String uid, Uni<?> end) {}

  private OrphanSweep() {}

  /** Ends those whose object is gone. It fails if there is no complete list to judge by. */
  public static Uni<Void> endOrphans(Wiring wiring, Kind<?> kind, List<Kept> all) {
    // The list is sent after they were collected, so an object made in between is in neither.
    return Unis.when(
        !all.isEmpty(),
        () ->
            wiring
                .kube()
                .census(Exported.HOST_PROCESSES, kind)
                .map(
                    live ->
                        live.orElseThrow(
                            () -> new IllegalStateException("the export has no endpoint")))
                .chain(
                    live ->
                        Unis.all(
                            all,
                            kept ->
                                Unis.when(live.provesGone(kept.workspace, kept.uid), kept::end))));
  }

  /** Runs a sweep now and then each interval. One that fails is repeated sooner. */
  public static void repeat(Wiring wiring, String kind, Duration interval, Supplier<Uni<?>> sweep) {
    Retrying task =
        new Retrying(
            wiring.vertx(),
            RETRIES::delay,
            sweep,
            (failure, inARow) -> {
              if (!wiring.kube().problems().isFatal(failure) && inARow > 2) {
                wiring
                    .kube()
                    .problems()
                    .report("the " + kind + " sweep: " + Failures.advice(failure));
              }
            });
    wiring.vertx().setPeriodic(1, interval.toMillis(), id -> task.request());
  }
}
