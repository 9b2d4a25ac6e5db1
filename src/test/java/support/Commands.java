package support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import plane.Programs;
import plane.Server;

/** Runs programs to their end. */
public final class Commands {
  private Commands() {}

  /** Runs one that must succeed, and returns its output. The log goes into the folder. */
  public static String run(Path folder, Object... words) throws IOException {
    List<String> command = Stream.of(words).map(Object::toString).toList();
    try (Server program = Server.start(command, Files.createTempFile(folder, "command", ".log"))) {
      assertThat(program.endsWithin(Duration.ofMinutes(10))).as("%s has ended", command).isTrue();
      String output = contentOf(program.log().toFile());
      assertThat(program.exitCode()).as(output).isZero();
      return output;
    }
  }

  /** Runs a script, which must succeed, in which kubectl, helm and tenure use this kubeconfig. */
  public static String sh(Path folder, Path kubeconfig, String script) throws IOException {
    return run(folder, shell(folder, kubeconfig, script).toArray());
  }

  /** The command line of {@link #sh}. The array {@code tenure} holds the operator's own. */
  public static List<String> shell(Path folder, Path kubeconfig, String script) {
    String functions =
        """
        export KUBECONFIG=$1 KUBECACHEDIR=$2/kubectl HELM_CACHE_HOME=$2/helm XDG_STATE_HOME=$2/xdg
        PATH=$(dirname "$3"):$(dirname "$4"):$PATH
        shift 4
        tenure=("$@")
        tenure() { "${tenure[@]}" "$@"; }
        """;
    List<String> words =
        new ArrayList<>(List.of("bash", "-euo", "pipefail", "-c", functions + script, "bash"));
    Stream.of(
            kubeconfig,
            folder,
            Programs.find("kubectl", System.out::println),
            Programs.find("helm", System.out::println))
        .forEach(path -> words.add(path.toString()));
    words.addAll(OperatorProcess.command());
    words.add(words.indexOf("-cp"), "-Dtenure.home=" + Path.of("").toAbsolutePath());
    return words;
  }

  /** Runs {@code tenure} in this JVM, and returns its exit code and then its output. */
  public static String tenure(Object... words) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text, true);
    String[] line = Stream.of(words).map(Object::toString).toArray(String[]::new);
    return Main.commandLine().setOut(out).setErr(out).execute(line) + " " + text;
  }
}
