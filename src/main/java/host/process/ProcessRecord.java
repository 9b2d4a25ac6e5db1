package host.process;

import api.HostProcess.Instance;
import api.HostProcess.Result;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The truth about one object's process, as {@code record.json} holds it.
 *
 * @param started what the latest start ran
 * @param runtime the process, until its end has been seen
 * @param stopAskedAt when Tenure began to stop the latest run, in epoch milliseconds. A run that
 *     was stopped did not finish, so it is started again as soon as it may be.
 * @param lostReason how the last run ended, unless that was with code 0
 */
record ProcessRecord(
    ProcessObject object,
    Assignment started,
    @Nullable Instance runtime,
    @Nullable Long stopAskedAt,
    @Nullable Result lastResult,
    @Nullable String lostReason) {

  static ProcessRecord unstarted(ProcessObject object, Assignment assignment) {
    return new ProcessRecord(object, assignment, null, null, null, null);
  }

  ProcessRecord running(Assignment assignment, Instance instance) {
    return new ProcessRecord(object, assignment, instance, null, lastResult, null);
  }

  ProcessRecord stopping(Instant now) {
    return stopAskedAt != null
        ? this
        : new ProcessRecord(object, started, runtime, now.toEpochMilli(), lastResult, lostReason);
  }

  ProcessRecord ended(Result result, String reason) {
    return new ProcessRecord(
        object, started, null, stopAskedAt, result, ExitCodes.succeeded(result) ? null : reason);
  }

  /** Whether the last run ended by itself, and its policy leaves it at that. */
  boolean finished() {
    return runtime == null
        && stopAskedAt == null
        && lastResult != null
        && !started.program().restartsAfter(lastResult);
  }

  Program program() {
    return started.program();
  }
}
