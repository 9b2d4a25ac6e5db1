package host.front;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import settings.Address;
import testkit.LoopGuard;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;

/** A front in a folder of its own, with plain blocking sockets on either side of it. */
final class Rig implements AutoCloseable {
  static final Duration LONG = Duration.ofMinutes(5);
  static final Duration SHORT = Duration.ofMillis(200);
  static final int PATIENCE_MILLIS = (int) World.PATIENCE.toMillis();

  final Vertx vertx = LoopGuard.newVertx();
  final Path socket;
  final Path stateFile;
  final FrontClient client;
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private Front front;

  /** Both ends of one relayed connection. */
  record Ends(Socket client, Socket server) {
    void assertRelays() throws IOException {
      client.getOutputStream().write(1);
      assertThat(server.getInputStream().read()).isEqualTo(1);
      server.getOutputStream().write(2);
      assertThat(client.getInputStream().read()).isEqualTo(2);
    }

    void assertClosed() throws IOException {
      assertThat(client.getInputStream().read()).isEqualTo(-1);
      assertThat(server.getInputStream().read()).isEqualTo(-1);
    }
  }

  Rig(Path directory) {
    socket = directory.resolve("run/front.sock");
    stateFile = directory.resolve("state/front.json");
    client = new FrontClient(vertx, socket, World.PATIENCE);
  }

  String start(FrontLimits limits) {
    Front next = new Front(Address.parse("127.0.0.1:0"), socket, stateFile, limits);
    vertx.deployVerticle(next).await();
    front = next;
    return next.address();
  }

  String start() {
    return start(FrontLimits.DEFAULT);
  }

  void stop() {
    vertx.undeploy(front.deploymentID()).await();
  }

  FrontStatus status() {
    return client.status().await();
  }

  /** Listens, and makes that the backend. */
  ServerSocket backend(int backlog) throws IOException {
    ServerSocket server = listen(0, backlog);
    client.set(addressOf(server)).await();
    return server;
  }

  ServerSocket listen(int port, int backlog) throws IOException {
    ServerSocket server =
        closing(new ServerSocket(port, backlog, InetAddress.getLoopbackAddress()));
    server.setSoTimeout(PATIENCE_MILLIS);
    return server;
  }

  static String addressOf(ServerSocket server) {
    return "127.0.0.1:" + server.getLocalPort();
  }

  Socket connect() throws IOException {
    Socket connection = closing(new Socket("127.0.0.1", Address.parse(front.address()).port()));
    connection.setSoTimeout(PATIENCE_MILLIS);
    return connection;
  }

  Ends connect(ServerSocket backend) throws IOException {
    Ends ends = new Ends(connect(), closing(backend.accept()));
    ends.server().setSoTimeout(PATIENCE_MILLIS);
    ends.assertRelays();
    return ends;
  }

  /** Sends text to the control socket, and returns all that comes back. */
  String raw(String text, boolean halfClose) {
    try (SocketChannel control = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      control.write(ByteBuffer.wrap(text.getBytes(UTF_8)));
      if (halfClose) {
        control.shutdownOutput();
      }
      return new String(java.nio.channels.Channels.newInputStream(control).readAllBytes(), UTF_8);
    } catch (IOException e) {
      assertThat(e).hasMessageFindingMatch("reset|Broken pipe");
      return "";
    }
  }

  /** Asks as a shell pipe would, which ends its output after the line. */
  JsonNode ask(String json) {
    String answer = raw(json.replace('\'', '"') + "\n", true);
    assertThat(answer).endsWith("}\n");
    return Json.MAPPER.readTree(answer);
  }

  <C extends AutoCloseable> C closing(C resource) {
    resources.push(resource);
    return resource;
  }

  @Override
  public void close() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
    vertx.close().await();
    LoopGuard.check();
  }
}
