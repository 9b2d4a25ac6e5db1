package web;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import metrics.ControllerMeters;
import metrics.ControllerMeters.Load;
import metrics.Meters;
import metrics.history.Health;
import metrics.history.PastRun;
import metrics.history.RunReport;

/**
 * The runs that this replica can speak for. A controller that holds no workspaces keeps its
 * history, which is the best that is known while the replica is in trouble. Once the replica is
 * ready and still holds none, another has taken them over.
 */
record Remembered(Meters meters, boolean ready) {
  /**
   * An object, by its last run.
   *
   * @param lastKnown whether this replica has since lost the workspace
   */
  record Known(Load controller, PastRun last, Health health, boolean lastKnown) {
    RunReport report() {
      return last.report();
    }
  }

  Stream<Known> all() {
    return from(ControllerMeters::lastRuns);
  }

  Stream<Known> troubled() {
    return from(ControllerMeters::troubled);
  }

  private Stream<Known> from(Function<ControllerMeters, List<PastRun>> runs) {
    return meters.controllers().stream()
        .flatMap(
            controller -> {
              boolean resting = controller.isResting();
              Load load = controller.load();
              return (resting && ready ? List.<PastRun>of() : runs.apply(controller))
                  .stream().map(run -> new Known(load, run, run.report().health(), resting));
            });
  }
}
