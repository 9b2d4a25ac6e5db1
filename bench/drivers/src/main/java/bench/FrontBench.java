package bench;

import host.front.FrontClient;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import plane.Programs;
import plane.Server;
import util.PrivateFiles;

/**
 * The relay, as the launcher starts it, beside one HAProxy thread and no relay at all; then {@link
 * ClusterWakeUps}. The contenders take turns within each run, after one run that only warms up.
 *
 * <p>Options: {@code megabytes} for each transfer, {@code trips}, {@code connections}, {@code
 * clusters}, {@code runs}.
 */
public final class FrontBench {
  private static final int MEGABYTES = Report.option("megabytes", 1024);
  private static final int TRIPS = Report.option("trips", 10_000);

  /** For each run. A JVM needs some thousands before it has compiled their path. */
  private static final int CONNECTIONS = Report.option("connections", 5_000);

  private static final int STREAMS = 16;
  private static final int MEGABYTE = 1 << 20;
  private static final int TRIP_BYTES = 128;
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();
  private static final ByteBuffer PAYLOAD = payload();

  /** One way to the backend, and what was measured on it. */
  private static final class Route {
    final String name;
    final int port;
    final Optional<Server> relay;
    final Samples oneStream = new Samples();
    final Samples manyStreams = new Samples();
    final Samples cpu = new Samples();
    final Samples tripMedian = new Samples();
    final Samples tripTail = new Samples();
    final Samples connections = new Samples();

    Route(String name, int port, Optional<Server> relay) {
      this.name = name;
      this.port = port;
      this.relay = relay;
    }

    double cpuSeconds() {
      return relay.map(process -> Report.cpuSeconds(process.handle())).orElse(0.0);
    }
  }

  private FrontBench() {}

  public static void main(String[] arguments) {
    int code = 1;
    try {
      compareRelays();
      ClusterWakeUps.run(Report.option("clusters", 10_000));
      code = 0;
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
    } finally {
      System.exit(code);
    }
  }

  private static void compareRelays() throws Exception {
    Path directory = Files.createTempDirectory("tenure-bench");
    List<Route> routes = new ArrayList<>();
    try (ServerSocketChannel backend = ServerSocketChannel.open()) {
      int port = backend.bind(new InetSocketAddress(LOOPBACK, 0), 1024).socket().getLocalPort();
      THREADS.submit(() -> serve(backend));
      routes.add(new Route("Direct", port, Optional.empty()));
      routes.add(haproxy("HAProxy", "", port, directory));
      routes.add(haproxy("HAProxy, splice", "option splice-request", port, directory));
      routes.add(front(port, directory));
      for (Route route : routes) {
        measure(new Route(route.name, route.port, route.relay));
      }
      for (int run = 0; run < Report.runs(); run++) {
        for (Route route : routes) {
          measure(route);
        }
      }
      print(routes);
    } finally {
      routes.forEach(route -> route.relay.ifPresent(Server::close));
      PrivateFiles.delete(directory);
    }
  }

  private static void print(List<Route> routes) {
    Report.table(
        "The front's relay",
        "Route",
        "1 stream, MiB/s",
        STREAMS + " streams, MiB/s",
        "Relay CPU s per GiB",
        "Round trip p50 µs",
        "Added µs",
        "p99 µs",
        "Connections per s, one at a time");
    for (Route route : routes) {
      Report.row(
          route.name,
          route.oneStream,
          route.manyStreams,
          route.cpu,
          route.tripMedian,
          route.tripMedian.median() - routes.get(0).tripMedian.median(),
          route.tripTail,
          route.connections);
    }
  }

  private static void measure(Route route) throws Exception {
    double cpu = route.cpuSeconds();
    route.oneStream.add(throughput(route.port, 1));
    route.manyStreams.add(throughput(route.port, STREAMS));
    route.cpu.add((route.cpuSeconds() - cpu) / (2 * MEGABYTES / 1024.0));

    Samples trips = new Samples();
    try (SocketChannel socket = connect(route.port, 0)) {
      for (int i = 0; i < TRIPS; i++) {
        long start = System.nanoTime();
        roundTrip(socket, i);
        trips.add(Report.secondsSince(start) * 1e6);
      }
    }
    route.tripMedian.add(trips.median());
    route.tripTail.add(trips.percentile(99));

    long start = System.nanoTime();
    for (int i = 0; i < CONNECTIONS; i++) {
      try (SocketChannel socket = connect(route.port, 0)) {
        roundTrip(socket, i);
      }
    }
    route.connections.add(CONNECTIONS / Report.secondsSince(start));
  }

  /** Uploads in so many streams at once. Each counts only if the backend's checksum agrees. */
  private static double throughput(int port, int streams) throws Exception {
    int each = Math.max(1, MEGABYTES / streams);
    CRC32C expected = new CRC32C();
    IntStream.range(0, each).forEach(i -> expected.update(PAYLOAD.duplicate()));
    Callable<Long> upload =
        () -> {
          try (SocketChannel socket = connect(port, each)) {
            for (int i = 0; i < each; i++) {
              socket.write(PAYLOAD.duplicate());
            }
            return fill(socket, ByteBuffer.allocate(Long.BYTES)).getLong();
          }
        };
    long start = System.nanoTime();
    for (Future<Long> sum : THREADS.invokeAll(Collections.nCopies(streams, upload))) {
      check(sum.get() == expected.getValue(), "the bytes changed on the way");
    }
    return each * streams / Report.secondsSince(start);
  }

  private static void roundTrip(SocketChannel socket, int number) throws IOException {
    ByteBuffer message = ByteBuffer.allocate(TRIP_BYTES).putInt(0, number);
    socket.write(message.duplicate());
    check(fill(socket, ByteBuffer.allocate(TRIP_BYTES)).equals(message), "the echo differs");
  }

  /** The first word tells the backend how many megabytes to sum, or with 0 to echo. */
  private static SocketChannel connect(int port, int megabytes) throws IOException {
    SocketChannel socket = SocketChannel.open(new InetSocketAddress(LOOPBACK, port));
    socket.socket().setTcpNoDelay(true);
    socket.write(ByteBuffer.allocate(Integer.BYTES).putInt(0, megabytes));
    return socket;
  }

  private static Void serve(ServerSocketChannel backend) throws IOException {
    ThreadLocal<ByteBuffer> buffers =
        ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(MEGABYTE));
    while (true) {
      SocketChannel socket = backend.accept();
      socket.socket().setTcpNoDelay(true);
      THREADS.submit(() -> answer(socket, buffers.get()));
    }
  }

  private static Void answer(SocketChannel socket, ByteBuffer buffer) throws IOException {
    try (socket) {
      int megabytes = fill(socket, buffer.clear().limit(Integer.BYTES)).getInt();
      CRC32C sum = new CRC32C();
      for (int i = 0; i < megabytes; i++) {
        sum.update(fill(socket, buffer.clear()));
      }
      if (megabytes > 0) {
        socket.write(buffer.clear().putLong(sum.getValue()).flip());
      }
      while (socket.read(buffer.clear()) >= 0) {
        socket.write(buffer.flip());
      }
      return null;
    }
  }

  private static ByteBuffer fill(SocketChannel socket, ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      check(socket.read(buffer) >= 0, "the connection ended early");
    }
    return buffer.flip();
  }

  private static Route haproxy(String name, String option, int backend, Path directory)
      throws IOException {
    int port = Server.freePort();
    Path config =
        Files.writeString(
            directory.resolve(port + ".cfg"),
            """
            global
              nbthread 1
              maxconn 1000
            listen relay
              mode tcp
              timeout connect 5s
              timeout client 5m
              timeout server 5m
              %s
              bind 127.0.0.1:%d
              server only 127.0.0.1:%d
            """
                .formatted(option, port, backend));
    Path program =
        Programs.onPath("haproxy")
            .orElseThrow(() -> new IllegalStateException("haproxy is not on PATH"));
    return start(name, port, directory, program.toString(), "-db", "-f", config.toString());
  }

  private static Route front(int backend, Path directory) {
    int port = Server.freePort();
    Path socket = directory.resolve("front.sock");
    Route route =
        start(
            "Tenure's front",
            port,
            directory,
            Path.of("tenure").toAbsolutePath().toString(),
            "front",
            "--listen=127.0.0.1:" + port,
            "--socket=" + socket,
            "--state=" + directory.resolve("front.json"));
    Vertx vertx = Vertx.vertx();
    FrontClient control = new FrontClient(vertx, socket);
    route
        .relay
        .orElseThrow()
        .awaitReady(() -> control.set("127.0.0.1:" + backend).map(true).otherwise(false).await());
    vertx.close().await();
    return route;
  }

  private static Route start(String name, int port, Path directory, String... command) {
    Server relay = Server.start(List.of(command), directory.resolve(port + ".log"));
    relay.awaitReady(() -> listens(port));
    return new Route(name, port, Optional.of(relay));
  }

  private static boolean listens(int port) {
    try (SocketChannel socket = connect(port, 0)) {
      return socket.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }

  private static ByteBuffer payload() {
    byte[] bytes = new byte[MEGABYTE];
    new Random(1).nextBytes(bytes);
    return ByteBuffer.allocateDirect(MEGABYTE).put(bytes).flip();
  }

  private static void check(boolean holds, String problem) {
    if (!holds) {
      throw new IllegalStateException(problem);
    }
  }
}
