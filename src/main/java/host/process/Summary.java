package host.process;

import api.HostProcess;
import bus.ProcessState;

/** A phase, with the reason and message of the {@code Ready} condition. */
record Summary(String phase, String reason, String message) {
  static final Summary DELETED = of(HostProcess.STOPPED, "stopped for deletion");

  static Summary of(String phase, String message) {
    return new Summary(phase, phase, message);
  }

  static Summary of(Refused refused) {
    return new Summary(HostProcess.FAILED, refused.reason(), refused.text());
  }

  /** The state of an object that has no record. */
  ProcessState alone() {
    return ProcessState.idle(phase, reason, message);
  }
}
