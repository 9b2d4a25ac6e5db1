package metrics;

import java.time.Duration;
import java.util.Set;
import metrics.history.Health;
import metrics.history.RunReport;
import metrics.history.RunReport.Result;

/** Reports such as the runtime makes. */
public final class Runs {
  private static final Set<Result> RUN_AGAIN =
      Set.of(Result.REQUEUE, Result.REQUEUE_AFTER, Result.ERROR, Result.PANIC, Result.TIMEOUT);

  private Runs() {}

  /** A run that waited 2 ms and ran for 30, in the workspace {@code root:} plus its identity. */
  public static RunReport of(String workspace, String name, Result result, String detail) {
    Duration next = RUN_AGAIN.contains(result) ? Duration.ofMinutes(1) : null;
    return new RunReport(
        workspace,
        "root:" + workspace,
        "",
        name,
        "timer",
        2_000_000,
        30_000_000,
        result,
        detail,
        next,
        Health.SETTLED,
        "");
  }
}
