package host.process;

import api.Condition;
import api.HostProcess;
import api.HostProcess.Instance;
import host.StatusException;
import host.cgroup.Cgroups;
import host.cgroup.Confinement;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import util.PrivateFiles;

/**
 * Starts a program only once its identity is on disk. Each link of the chain execs the next, so the
 * pid holds; one of them waits for a line, and exits if the operator dies before sending it.
 */
final class Launcher {
  private static final String GATE = "read -r recorded && exec \"$@\"";
  private static final String CARRIED = "TENURE_CARRIES_";
  private static final List<String> INHERITED = List.of("PATH", "LANG", "TZ");

  /** Makes a process's identity durable. If it fails, the program never runs. */
  @FunctionalInterface
  interface Recorder {
    void record(Instance instance) throws IOException;
  }

  private Launcher() {}

  static Process start(Program program, Path directory, Cgroups cgroups, Recorder recorder)
      throws IOException {
    refuseUnlaunchable(program);
    Path workDir =
        program.workDir() == null
            ? PrivateFiles.directory(directory.resolve("work"))
            : Path.of(program.workDir());
    OutputFiles output = OutputFiles.of(directory, program);
    output.prepare();
    String invocation = UUID.randomUUID().toString().replace("-", "");
    ProcessBuilder builder =
        new ProcessBuilder()
            .directory(workDir.toFile())
            .redirectOutput(Redirect.appendTo(output.stdout().toFile()))
            .redirectError(Redirect.appendTo(output.stderr().toFile()));
    String assignments = carry(environment(program, workDir, invocation), builder.environment());
    Process process = builder.command(chain(program, assignments)).start();
    try (OutputStream gate = process.getOutputStream()) {
      long ticks =
          Proc.stat(process.pid())
              .orElseThrow(() -> new IOException("setsid or sh ended at once"))
              .startTicks();
      Confinement bounds = program.confinement();
      boolean confined =
          bounds != null
              && cgroups.confine(
                  directory.getFileName().toString(),
                  process.pid(),
                  program.memoryMax(),
                  bounds.cpuPercent());
      recorder.record(
          new Instance(
              confined ? HostProcess.CGROUP : "proc",
              program.unit().isEmpty() ? null : program.unit(),
              invocation,
              process.pid(),
              ticks,
              Proc.bootId(),
              Condition.timestamp(Instant.now())));
      gate.write('\n');
    }
    return process;
  }

  private static Map<String, String> environment(Program program, Path workDir, String invocation) {
    Map<String, String> environment = new LinkedHashMap<>(System.getenv());
    environment.keySet().retainAll(INHERITED);
    environment.put("HOME", workDir.toString());
    environment.put("INVOCATION_ID", invocation);
    environment.putAll(program.env());
    return environment;
  }

  /**
   * Every user of the host can read a command line, so values travel in the chain's environment,
   * under names that mean nothing to its links. Returns what makes {@code env -S} rename them.
   */
  private static String carry(Map<String, String> wanted, Map<String, String> ofChain) {
    ofChain.keySet().retainAll(INHERITED);
    StringJoiner assignments = new StringJoiner(" ");
    wanted.forEach(
        (name, value) -> {
          ofChain.put(CARRIED + name, value);
          assignments.add(name + "=${" + CARRIED + name + "}");
        });
    return assignments.toString();
  }

  private static List<String> chain(Program program, String assignments) {
    List<String> command = new ArrayList<>(List.of("setsid", "/bin/sh", "-c", GATE, "sh"));
    command.addAll(List.of("prlimit", "--data=" + program.memoryMax(), "--core=0"));
    if (program.confinement() != null) {
      command.add("--fsize=" + program.confinement().fileBytes());
    }
    command.addAll(List.of("--", "env", "-i", "--default-signal", "-S", assignments));
    command.add(program.exec());
    command.addAll(program.argv());
    return command;
  }

  private static void refuseUnlaunchable(Program program) throws IOException {
    // The JDK would turn what it cannot encode into '?', which is not what a rule allowed.
    CharsetEncoder locale = Charset.forName(System.getProperty("native.encoding")).newEncoder();
    if (!locale.canEncode(program.exec() + program.argv() + program.env() + program.workDir())) {
      throw new StatusException(
          StatusException.START_FAILED,
          "the spec holds text that the operator's locale cannot encode");
    }
    Path exec = Path.of(program.exec());
    if (!Files.isRegularFile(exec) || !Files.isExecutable(exec)) {
      throw new StatusException(
          StatusException.START_FAILED, "spec.exec is not an executable file");
    } else if (program.workDir() != null && !Files.isDirectory(Path.of(program.workDir()))) {
      throw new StatusException(StatusException.START_FAILED, "spec.workDir is not a directory");
    } else if (program.confinement() != null
        && !program.confinement().execStamp().equals(Confinement.stampOf(exec))) {
      throw new StatusException(
          StatusException.START_FAILED, "spec.exec has been replaced since it was permitted");
    }
  }
}
