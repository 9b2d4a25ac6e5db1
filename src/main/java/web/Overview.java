package web;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import metrics.AddressMeters.Flow;
import metrics.ControllerMeters;
import metrics.ControllerMeters.Load;
import metrics.Meters;
import metrics.history.Health;
import metrics.history.PastRun;
import metrics.history.RunReport;
import metrics.history.Trend;
import metrics.history.Trend.Work;

/**
 * All that the page shows but the pools. Its size does not depend on the number of tenants.
 *
 * @param notReady the readiness checks that fail
 * @param troubled how many remembered objects fail or wait; {@code troubles} lists some of them
 */
record Overview(
    List<String> notReady,
    double loopLagSeconds,
    int sliceSeconds,
    List<Flow> addresses,
    List<Load> controllers,
    List<Work> busiest,
    int troubled,
    List<Trouble> troubles) {

  private static final int BUSIEST = 8;
  private static final int TROUBLES = 40;
  private static final int TROUBLES_PER_WORKSPACE = 5;

  /** An object whose last run failed or left it waiting. */
  record Trouble(
      String kind, String workspace, String name, Health.State state, Explanation.Run last) {}

  private record Troubled(String kind, PastRun run) {}

  static Overview of(Meters meters, Checks readiness) {
    List<Load> loads = new ArrayList<>();
    Map<String, Work> work = new HashMap<>();
    List<Troubled> troubled = new ArrayList<>();
    for (ControllerMeters controller : meters.controllers()) {
      Load load = controller.load();
      loads.add(load);
      controller.work().forEach(some -> work.merge(some.workspace(), some, Work::plus));
      controller.troubled().forEach(run -> troubled.add(new Troubled(load.kind(), run)));
    }
    return new Overview(
        readiness.failing(),
        meters.loopLagSeconds(),
        Trend.SLICE_SECONDS,
        meters.traffic(),
        loads,
        work.values().stream()
            .sorted(Comparator.comparingLong(Work::runs).reversed().thenComparing(Work::workspace))
            .limit(BUSIEST)
            .toList(),
        troubled.size(),
        someOf(troubled));
  }

  /** Failures first, in an order that holds still between refreshes, and a few per workspace. */
  private static List<Trouble> someOf(List<Troubled> troubled) {
    troubled.sort(
        Comparator.comparing((Troubled each) -> each.run().report().health().state())
            .reversed()
            .thenComparing(each -> each.run().report().place())
            .thenComparing(each -> each.run().report().name()));
    Map<String, Integer> listed = new HashMap<>();
    List<Trouble> troubles = new ArrayList<>();
    for (Troubled each : troubled) {
      RunReport report = each.run().report();
      if (troubles.size() < TROUBLES
          && listed.merge(report.workspace(), 1, Integer::sum) <= TROUBLES_PER_WORKSPACE) {
        troubles.add(
            new Trouble(
                each.kind(),
                report.place(),
                report.qualifiedName(),
                report.health().state(),
                Explanation.Run.of(each.run())));
      }
    }
    return troubles;
  }
}
