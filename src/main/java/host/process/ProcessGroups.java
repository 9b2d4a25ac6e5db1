package host.process;

import api.HostProcess.Instance;
import host.process.Proc.Fate;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;

/** The only place that sends signals, each after an identity check. It blocks. */
final class ProcessGroups {
  private static final String TO_GROUP = "kill -s \"$1\" -- \"-$2\"";

  /** Just after a start, setsid may not have made the group yet. */
  private static final String TO_GROUP_OR_LEADER = TO_GROUP + " || kill -s \"$1\" \"$2\"";

  private ProcessGroups() {}

  /** Signals a process and its group, if it is ours. The signal is named without its SIG. */
  static void signal(Instance process, String signal) throws IOException {
    if (Proc.fate(process) == Fate.OURS) {
      kill(TO_GROUP_OR_LEADER, signal, process);
    }
  }

  /**
   * Kills what is left of a group whose leader was ours a moment ago. The kernel does not reuse the
   * pid while the group has a member; after a longer gap it could be another's group.
   */
  static void killRest(Instance leader) throws IOException {
    if (Proc.fate(leader) == Fate.GONE) {
      kill(TO_GROUP, "KILL", leader);
    }
  }

  /** The JDK signals neither groups nor with INT or QUIT. An empty group is no failure. */
  private static void kill(String script, String signal, Instance process) throws IOException {
    Process shell =
        new ProcessBuilder("/bin/sh", "-c", script, "sh", signal, Long.toString(process.pid()))
            .redirectErrorStream(true)
            .redirectOutput(Redirect.DISCARD)
            .start();
    try {
      shell.waitFor();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
