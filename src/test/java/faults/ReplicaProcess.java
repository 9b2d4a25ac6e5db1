package faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import plane.Server;
import support.ApiProxy;
import support.OperatorProcess;
import testkit.World;

/** One place in the fault run's fleet, behind a proxy of its own. Its process is often replaced. */
final class ReplicaProcess {
  final ApiProxy proxy;

  /** Completes when it is no longer paused or cut off. */
  Future<?> undisturbed = Future.succeededFuture();

  private final World world;
  private final Path logs;
  private volatile int port;
  private Server process;

  ReplicaProcess(Servers servers, Path logs) {
    world = servers.world();
    proxy = servers.newProxy();
    this.logs = logs;
  }

  /** Starts it without waiting. A build's classes, if one is given, go before this build's. */
  void start(String config, @Nullable Path build) throws IOException {
    Path file =
        Files.writeString(Files.createTempFile(world.directory(), "tenure", ".yaml"), config);
    port = Server.freePort();
    List<String> command = new ArrayList<>(OperatorProcess.command());
    int classPath = command.indexOf("-cp") + 1;
    if (build != null) {
      String own = Path.of("target", "classes").toAbsolutePath().toString();
      assertThat(command.get(classPath)).contains(own);
      command.set(
          classPath, command.get(classPath).replace(own, build.toAbsolutePath().toString()));
    }
    command.set(command.size() - 1, HostedReplica.class.getName());
    command.addAll(
        List.of(file.toString(), proxy.kubeconfig("operator").toString(), Integer.toString(port)));
    String name =
        LocalTime.now(ZoneOffset.UTC).truncatedTo(ChronoUnit.MILLIS)
            + (build == null ? "" : "-released");
    process = world.closing(Server.start(command, logs.resolve(name.replace(':', '-') + ".log")));
  }

  int port() {
    return port;
  }

  boolean isAlive() {
    return process.handle().isAlive();
  }

  /** A process that is paused or has yet to begin its work would learn nothing from a signal. */
  boolean isAtWork() {
    return undisturbed.isComplete() && proxy.openWatches("/configmaps") > 0;
  }

  void kill() {
    process.kill();
  }

  void terminate() {
    process.close();
  }

  void pause(int millis) throws IOException {
    Server paused = process;
    OperatorProcess.signal(paused, "STOP");
    Vertx vertx = world.vertx();
    undisturbed =
        vertx
            .timer(millis)
            .compose(
                elapsed ->
                    vertx.executeBlocking(
                        () -> {
                          OperatorProcess.signal(paused, "CONT");
                          return paused;
                        }));
  }
}
