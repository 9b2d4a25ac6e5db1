package host.process;

import api.HostProcess;
import java.util.List;

/** What has been seen of one run: its ports, and the results of its probes. */
final class Health {
  private static final int FAILURES_TO_REPORT = 3;

  List<Integer> ports = List.of();
  boolean probing;
  private boolean passedOnce;
  private int failures;

  Health(boolean passedOnce) {
    this.passedOnce = passedOnce;
  }

  void probed(boolean passed) {
    probing = false;
    passedOnce |= passed;
    failures = passed ? 0 : Math.min(failures + 1, FAILURES_TO_REPORT);
  }

  Summary summary() {
    if (!passedOnce) {
      return Summary.of(HostProcess.STARTING, "waiting for the readiness probe to pass");
    }
    return failures < FAILURES_TO_REPORT
        ? Summary.of(HostProcess.RUNNING, "the process is running")
        : new Summary(
            HostProcess.RUNNING,
            "ProbeFailed",
            "the last " + failures + " readiness probes failed");
  }
}
