package support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import plane.Server;
import settings.Settings;
import testkit.World;

/** Runs the {@code tenure} command as a process of its own, from this build's classes. */
public final class OperatorProcess {
  private OperatorProcess() {}

  /** The command line for {@code tenure} with these arguments. */
  public static List<String> command(String... arguments) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command =
        new ArrayList<>(
            List.of(
                java,
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xmx512m",
                "-cp",
                System.getProperty("java.class.path"),
                "cli.Main"));
    command.addAll(List.of(arguments));
    return command;
  }

  /** Starts {@code tenure run} in a world, which stops it after the test. It does not wait. */
  public static Server run(World world, Settings settings, Path kubeconfig, String... jvmFlags)
      throws IOException {
    Settings listening =
        settings.http().listen() == null ? settings.with("http.listen", "127.0.0.1:0") : settings;
    Path config =
        Files.writeString(
            Files.createTempFile(world.directory(), "tenure", ".yaml"), listening.toYaml());
    List<String> command =
        command("run", "--config", config.toString(), "--kubeconfig", kubeconfig.toString());
    command.addAll(command.indexOf("-cp"), List.of(jvmFlags));
    return world.closing(Server.start(command, Path.of(config + ".log")));
  }

  /** Sends a signal, such as STOP or CONT, to a process that {@link #run} started. */
  public static void signal(Server process, String signal) throws IOException {
    String pid = Long.toString(process.handle().pid());
    new ProcessBuilder("sh", "-c", "kill -s $0 $1", signal, pid).start().onExit().join();
  }
}
