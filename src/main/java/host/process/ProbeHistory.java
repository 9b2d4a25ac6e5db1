package host.process;

import api.HostProcess;
import java.util.List;

/** What has been seen of one run: its ports, and the results of its probes. */
final class ProbeHistory {
  private static final int FAILURES_TO_REPORT = 3;

  List<Integer> ports = List.of();
  boolean probing;
  private boolean passedOnce;
  private int failures;

  ProbeHistory(boolean passedOnce) {
    this.passedOnce = passedOnce;
  }

  void probed(boolean passed) {
    probing = false;
    passedOnce |= passed;
    failures = passed ? 0 : Math.min(failures + 1, FAILURES_TO_REPORT);
  }

  ProcessState summary() {
    if (!passedOnce) {
      return ProcessState.of(HostProcess.STARTING, "waiting for the readiness probe to pass");
    }
    return failures < FAILURES_TO_REPORT
        ? ProcessState.of(HostProcess.RUNNING, "the process is running")
        : ProcessState.of(
            HostProcess.RUNNING,
            "ProbeFailed",
            "the last " + failures + " readiness probes failed");
  }
}
