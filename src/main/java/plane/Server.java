package plane;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import settings.text.Durations;

/** A child process with a log file. It is stopped by {@link #close}, or when this JVM ends. */
public final class Server implements AutoCloseable {
  private static final Duration GRACE = Duration.ofSeconds(3);
  private static final Duration START = Duration.ofMinutes(3);

  /** The kernel kills a child when the thread that started it ends, so one thread starts all. */
  private static final ExecutorService PARENT =
      Executors.newSingleThreadExecutor(
          task -> {
            Thread thread = new Thread(task, "tenure-servers");
            thread.setDaemon(true);
            return thread;
          });

  private final String name;
  private final Path log;
  private final Process process;

  private Server(String name, Path log, Process process) {
    this.name = name;
    this.log = log;
    this.process = process;
  }

  /**
   * Starts a command. On Linux it gets a session of its own, so that Ctrl-C reaches only this JVM,
   * which stops things in order; and it is killed even if this JVM is.
   */
  public static Server start(List<String> command, Path log) {
    return start(command, log, Path.of("").toAbsolutePath());
  }

  public static Server start(List<String> command, Path log, Path workingDirectory) {
    List<String> line = new ArrayList<>();
    if (Programs.onPath("setsid").isPresent() && Programs.onPath("setpriv").isPresent()) {
      line.addAll(List.of("setsid", "setpriv", "--pdeathsig", "KILL"));
    }
    line.addAll(command);
    ProcessBuilder builder =
        new ProcessBuilder(line)
            .directory(workingDirectory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    String name = String.valueOf(Path.of(command.get(0)).getFileName());
    try {
      return new Server(name, log, PARENT.submit(builder::start).get());
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException("cannot start " + name + ": " + e.getMessage(), e);
    }
  }

  /** A loopback port that was free a moment ago. */
  public static int freePort() {
    // Below the ephemeral range, so that no outgoing connection takes it before it is bound.
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 20_000);
      if (isFree(port)) {
        return port;
      }
    }
  }

  public static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  public Path log() {
    return log;
  }

  /** Waits until the test passes, and fails at once if the process ends instead. */
  public void awaitReady(BooleanSupplier ready) {
    Instant deadline = Instant.now().plus(START);
    while (!ready.getAsBoolean()) {
      if (endsWithin(Duration.ofMillis(50))) {
        throw new IllegalStateException(
            name + " exited with code " + process.exitValue() + "; see " + log);
      } else if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException(
            name + " was not ready in " + Durations.format(START) + "; see " + log);
      }
    }
  }

  public boolean endsWithin(Duration time) {
    try {
      return process.waitFor(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while waiting for " + name, e);
    }
  }

  /** The exit code of a process that has ended. */
  public int exitCode() {
    return process.exitValue();
  }

  /** Throws unless the process, which has ended, exited with 0. */
  public void requireSuccess() {
    if (exitCode() != 0) {
      throw new IllegalStateException(name + " failed with code " + exitCode() + "; see " + log);
    }
  }

  /** Sends SIGKILL and waits for the end. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Sends SIGTERM, and SIGKILL after a short grace. */
  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, GRACE.toMillis(), TimeUnit.MILLISECONDS).join();
    kill();
  }
}
