package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.ContextInitializer;
import ch.qos.logback.core.joran.spi.JoranException;
import host.front.FrontClient;
import host.front.FrontStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.LoggerFactory;
import plane.ControlPlane;
import plane.Programs;
import plane.Server;
import settings.Address;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import util.Json;

/** The front as a process of its own. */
@ExtendWith(TenureExtension.class)
@Timeout(300)
class FrontCommandTest {
  private KubernetesWorld world;
  private Path socket;
  private FrontClient control;

  @BeforeEach
  void prepare(KubernetesWorld given) {
    world = given;
    socket = world.directory().resolve("front.sock");
    control = new FrontClient(world.vertx(), socket);
  }

  /** The command sets up logging for the whole JVM. */
  @AfterEach
  void restoreLogging() throws JoranException {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    context.reset();
    new ContextInitializer(context).autoConfig();
  }

  @Test
  void kubectlKeepsItsWatchAndLosesNoRequestWhileTheApiServerIsSwitched() throws Exception {
    ControlPlane plane = world.plane();
    int otherPort = Server.freePort();
    Server other = plane.addApiServer(otherPort);
    world.closing(other::kill);
    String first = "127.0.0.1:" + plane.port();
    String second = "127.0.0.1:" + otherPort;
    startFront();
    assertThat(front(0, "set", first)).isEqualTo("Backend " + first + ", generation 1");
    String address = control.status().await().address();
    List<String> kubectl =
        List.of(
            Programs.find("kubectl", System.out::println).toString(),
            "--kubeconfig="
                + plane.kubeconfig(world.name() + ".kubeconfig", "admin", "https://" + address),
            "--cache-dir=" + world.directory().resolve("cache"),
            "--namespace=" + world.workspace("acme"));
    Server watch = run(kubectl, "get", "configmaps", "--watch", "--output=name");

    List<String> expected = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      // The first request shows that the watch is open; each later one races a switch.
      Server request = run(kubectl, "create", "configmap", "m" + i);
      if (i > 0) {
        control.set(i % 2 == 1 ? second : first).await();
      }
      assertThat(request.endsWithin(World.PATIENCE)).isTrue();
      assertThat(request.log()).hasContent("configmap/m" + i + " created");
      expected.add("configmap/m" + i);
      eventually(() -> assertThat(Files.readAllLines(watch.log())).isEqualTo(expected));
    }

    eventually(() -> assertThat(control.status().await().open()).isEqualTo(Map.of(first, 1)));
    assertThat(control.status().await().dialFailures()).isZero();
    assertThat(front(1, "drain", second)).contains("refusing to drain the current backend");
    assertThat(front(0, "drain", first)).isEqualTo("Closed 1 connection");
  }

  @Test
  void aKilledFrontComesBackAsItWas() throws Exception {
    assertThat(front(1, "status")).startsWith("tenure: no front answers at " + socket);
    assertThat(front(2)).contains("--state");
    Server killed = startFront();
    String port = front(0, "hold", "api");
    String address = control.status().await().address();
    killed.kill();

    Server again = startFront();
    assertThat(front(0, "status")).contains(address, port + " for api");
    assertThat(front(0, "release", "api")).isEmpty();
    assertThat(Json.MAPPER.readValue(front(0, "status", "--json"), FrontStatus.class).holds())
        .isEmpty();
    again.close();
    assertThat(again.exitCode()).isZero();
    assertThat(socket).doesNotExist();
  }

  @Test
  void runningOutOfDescriptorsDoesNotStopIt() throws Exception {
    Server front = startFront();
    ServerSocket backend =
        world.closing(new ServerSocket(0, 999, InetAddress.getLoopbackAddress()));
    int port =
        Address.parse(control.set("127.0.0.1:" + backend.getLocalPort()).await().address()).port();
    // One whole connection first: loading a class from a folder takes a descriptor too.
    assertRelays(port, backend);
    eventually(() -> assertThat(control.status().await().open()).isEmpty());
    String pid = Long.toString(front.handle().pid());
    long used;
    try (Stream<Path> open = Files.list(Path.of("/proc", pid, "fd"))) {
      used = open.count();
    }
    Server limit = run(List.of("prlimit", "--pid", pid), "--nofile=" + (used + 21));
    assertThat(limit.endsWithin(World.PATIENCE)).isTrue();

    List<Socket> crowd = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      crowd.add(new Socket("127.0.0.1", port));
    }
    eventually(() -> assertThat(front.log()).content().contains("Too many open files"));
    backend.close();
    for (Socket client : crowd) {
      client.close();
    }
    ServerSocket next = world.closing(new ServerSocket(0, 999, InetAddress.getLoopbackAddress()));
    eventually(
        () -> {
          FrontStatus status = control.status().await();
          assertThat(status.accepted()).isEqualTo(41);
          assertThat(status.open()).isEmpty();
        });
    control.set("127.0.0.1:" + next.getLocalPort()).await();
    assertRelays(port, next);
  }

  private static void assertRelays(int port, ServerSocket backend) throws IOException {
    try (Socket client = new Socket("127.0.0.1", port);
        Socket server = backend.accept()) {
      client.getOutputStream().write(7);
      client.shutdownOutput();
      assertThat(server.getInputStream().readAllBytes()).containsExactly(7);
    }
  }

  private Server startFront() throws IOException {
    Path state = world.directory().resolve("front.json");
    Server front = run(OperatorProcess.command("front"), "--socket=" + socket, "--state=" + state);
    eventually(() -> assertThat(front.log()).content().contains("The front listens on"));
    return front;
  }

  private Server run(List<String> program, String... arguments) throws IOException {
    List<String> command = Stream.concat(program.stream(), Stream.of(arguments)).toList();
    return world.closing(
        Server.start(command, Files.createTempFile(world.directory(), "", ".log")));
  }

  /** Runs {@code tenure front} here, checks its exit code and returns what it printed. */
  private String front(int exitCode, String... arguments) {
    StringWriter printed = new StringWriter();
    String[] line =
        Stream.of(List.of("front"), List.of(arguments), List.of("--socket=" + socket))
            .flatMap(List::stream)
            .toArray(String[]::new);
    int code =
        Main.commandLine()
            .setOut(new PrintWriter(printed))
            .setErr(new PrintWriter(printed))
            .execute(line);
    assertThat(code).as(printed.toString()).isEqualTo(exitCode);
    return printed.toString().strip();
  }
}
