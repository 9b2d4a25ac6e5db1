package cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import host.front.Front;
import host.front.FrontClient;
import host.front.FrontStatus;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;
import settings.Address;
import util.Json;

/** {@code tenure front}, and the subcommands that talk to a running one. */
@Command(
    name = "front",
    description = "Run the API server front, or control one that runs.",
    synopsisSubcommandLabel = "[SUBCOMMAND]")
final class FrontCommand implements Runnable {
  @Spec private CommandSpec command = CommandSpec.create();
  @Mixin private LogOptions logs = new LogOptions();

  @Option(
      names = "--socket",
      required = true,
      scope = ScopeType.INHERIT,
      paramLabel = "PATH",
      description = "The front's control socket.")
  private @Nullable Path socket;

  @Option(
      names = "--state",
      paramLabel = "FILE",
      description = "Where the address, backend and holds are kept. Needed to run a front.")
  private @Nullable Path state;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Port 0 is chosen once and then kept. Default: ${DEFAULT-VALUE}.")
  private String listen = "127.0.0.1:0";

  @Override
  public void run() {
    if (state == null) {
      throw new ParameterException(
          command.commandLine(), "Missing required option: '--state=FILE'");
    }
    logs.apply();
    Front front = new Front(Address.parse(listen), socket(), state);
    Vertx vertx = oneLoop();
    String deployment = vertx.deployVerticle(front).await();
    LoggerFactory.getLogger(FrontCommand.class)
        .info("The front listens on {}; its control socket is {}", front.address(), socket());
    Standalone.runUntilSignal(() -> vertx.undeploy(deployment).await());
  }

  @Command(description = "Show the address, backend, connections and holds.")
  void status(@Option(names = "--json", description = "Print it as JSON.") boolean json) {
    FrontStatus status = ask(FrontClient::status);
    if (json) {
      out().println(Json.MAPPER.writeValueAsString(status));
      return;
    }
    line("Address", status.address());
    line("Backend", status.backend().isEmpty() ? "none" : status.backend());
    line("Generation", status.generation());
    line("Switched", requireNonNullElse(status.switchedAt(), "never"));
    line("Accepted", status.accepted());
    line("Dial failures", status.dialFailures());
    line("Closed idle", status.idleClosed());
    line("Process", status.pid());
    status.open().forEach((backend, count) -> line("Open", count + " to " + backend));
    status.holds().forEach((name, port) -> line("Hold", port + " for " + name));
  }

  @Command(description = "Send new connections to a backend. Open ones stay where they are.")
  void set(@Parameters(paramLabel = "HOST:PORT", description = "The new backend.") String backend) {
    FrontStatus status = ask(front -> front.set(backend));
    out().println("Backend " + status.backend() + ", generation " + status.generation());
  }

  @Command(description = "Close the connections to a former backend.")
  void drain(
      @Parameters(paramLabel = "HOST:PORT", description = "As it was given to set.")
          String backend) {
    int closed = ask(front -> front.drain(backend));
    out().println("Closed " + closed + (closed == 1 ? " connection" : " connections"));
  }

  @Command(description = "Keep a port under a name, and print its number.")
  void hold(@Parameters(paramLabel = "NAME", description = "1-64 of [a-z0-9.@-].") String name) {
    int port = ask(front -> front.hold(name));
    out().println(port);
  }

  @Command(description = "Drop a hold, if there is one.")
  void release(@Parameters(paramLabel = "NAME", description = "The hold's name.") String name) {
    ask(front -> front.release(name));
  }

  private <T> T ask(Function<FrontClient, Future<T>> request) {
    logs.apply();
    Vertx vertx = oneLoop();
    try {
      return request.apply(new FrontClient(vertx, socket())).await();
    } finally {
      vertx.close().await();
    }
  }

  /** A front has one event loop, and no page on which to show meters. */
  private static Vertx oneLoop() {
    VertxOptions options = new VertxOptions().setEventLoopPoolSize(1);
    options.getFileSystemOptions().setClassPathResolvingEnabled(false);
    return Vertx.vertx(options);
  }

  private Path socket() {
    return requireNonNull(socket).toAbsolutePath();
  }

  private void line(String label, Object value) {
    out().printf("%-14s %s%n", label, value);
  }

  private PrintWriter out() {
    return command.commandLine().getOut();
  }
}
