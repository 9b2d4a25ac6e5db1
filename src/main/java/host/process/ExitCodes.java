package host.process;

import api.Condition;
import api.HostProcess.Result;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Reads exit codes as a shell does. */
final class ExitCodes {
  private static final String SUCCESS = "success";
  private static final int SIGNAL_BASE = 128;
  private static final int LAST_SIGNAL = 64;

  private ExitCodes() {}

  /** The code is null for a process that was not this JVM's child. */
  static Result of(@Nullable Long code, Instant now) {
    String at = Condition.timestamp(now);
    if (code == null) {
      return new Result("unknown", null, null, at);
    } else if (code > SIGNAL_BASE && code <= SIGNAL_BASE + LAST_SIGNAL) {
      return new Result("signal", code, Long.toString(code - SIGNAL_BASE), at);
    }
    return new Result(code == 0 ? SUCCESS : "exit-code", code, null, at);
  }

  static boolean succeeded(Result end) {
    return SUCCESS.equals(end.result());
  }

  static String describe(Result end) {
    if (end.signal() != null) {
      return "ended by signal " + end.signal();
    }
    return end.exitCode() == null
        ? "ended with an unknown exit code"
        : "exited with code " + end.exitCode();
  }
}
