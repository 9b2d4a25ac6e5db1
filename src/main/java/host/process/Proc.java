package host.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import api.HostProcess.Instance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Tells from {@code /proc} whether a pid is still the process that was recorded, and sends signals
 * only after that check. It blocks.
 */
final class Proc {
  private static final String TO_GROUP = "kill -s \"$1\" -- \"-$2\"";

  /** Just after a start, setsid may not have made the group yet. */
  private static final String TO_GROUP_OR_LEADER = TO_GROUP + " || kill -s \"$1\" \"$2\"";

  /** What has become of a recorded process. */
  enum Fate {
    OURS("UnitGone"),
    GONE("UnitGone"),
    REBOOTED("HostRebooted"),
    ANOTHERS("IdentityMismatch");

    final String lostReason;

    Fate(String lostReason) {
      this.lostReason = lostReason;
    }
  }

  /** The two fields of {@code /proc/<pid>/stat} that matter. */
  record Stat(boolean zombie, long startTicks) {
    /** The command's name comes first, and may hold spaces and parentheses of its own. */
    static Stat parse(String line) {
      String[] fromThird = line.substring(line.lastIndexOf(')') + 2).split(" ", -1);
      return new Stat("ZX".contains(fromThird[0]), Long.parseLong(fromThird[22 - 3]));
    }
  }

  private Proc() {}

  static Path of(long pid) {
    return Path.of("/proc", Long.toString(pid));
  }

  static String bootId() throws IOException {
    return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
  }

  /** Empty only if there is no such process: any other failure must not read as its end. */
  static Optional<Stat> stat(long pid) throws IOException {
    try {
      return Optional.of(Stat.parse(Files.readString(of(pid).resolve("stat"), ISO_8859_1)));
    } catch (IOException e) {
      if (Files.notExists(of(pid))) {
        return Optional.empty();
      }
      throw e;
    }
  }

  static Fate fate(Instance recorded) throws IOException {
    if (!bootId().equals(recorded.hostBootID())) {
      return Fate.REBOOTED;
    } else if (recorded.pid() <= 1) {
      // A signal to group 0 would reach the operator's own group, and one to group 1 every process.
      return Fate.ANOTHERS;
    }
    Optional<Stat> stat = stat(recorded.pid());
    if (stat.isPresent() && stat.get().startTicks != recorded.startTicks()) {
      return Fate.ANOTHERS;
    }
    return stat.isEmpty() || stat.get().zombie ? Fate.GONE : Fate.OURS;
  }

  /** Signals a process and its group, if it is ours. The signal is named without its SIG. */
  static void signal(Instance process, String signal) throws IOException {
    if (fate(process) == Fate.OURS) {
      kill(TO_GROUP_OR_LEADER, signal, process);
    }
  }

  /**
   * Kills what is left of a group whose leader was ours a moment ago. The kernel does not reuse the
   * pid while the group has a member; after a longer gap it could be another's group.
   */
  static void killRest(Instance leader) throws IOException {
    if (fate(leader) == Fate.GONE) {
      kill(TO_GROUP, "KILL", leader);
    }
  }

  /** The JDK signals neither groups nor with INT or QUIT. An empty group is no failure. */
  private static void kill(String script, String signal, Instance process) throws IOException {
    new ProcessBuilder("/bin/sh", "-c", script, "sh", signal, Long.toString(process.pid()))
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start()
        .onExit()
        .join();
  }
}
