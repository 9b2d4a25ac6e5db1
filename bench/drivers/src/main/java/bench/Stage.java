package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.SubnetLease;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import kube.client.ApiClient;
import kube.client.Connection;
import kube.workspaces.Kube;
import metrics.Meters;
import plane.Admin;
import plane.ControlPlane;
import plane.Server;
import settings.Settings;
import testkit.SharedPlane;
import util.Json;
import util.PrivateFiles;
import verticles.Providers;

/** A control plane of one run's own, so that no contender inherits another's history. */
final class Stage implements AutoCloseable {
  static final String CONFIG = "subnets: {pools: [{cidr: 10.0.0.0/8, quota: 100000}]}";
  private static final Kind<SubnetLease> LEASES = Kind.of(SubnetLease.class);
  private static final Pattern WRITES =
      Pattern.compile(
          "^apiserver_request_total\\{.*resource=\"(subnetleases|configmaps|events)\".*verb=\"(POST|PUT|PATCH|APPLY|DELETE)\".*} (\\S+)$",
          Pattern.MULTILINE);

  final ControlPlane plane;
  final Admin admin;
  final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));

  private final Path directory;
  private final Deque<Server> processes = new ArrayDeque<>();
  private final Set<String> namespaces = new HashSet<>();
  private final int port = Server.freePort();
  private boolean kept;

  private Stage(Path directory) {
    this.directory = directory;
    boolean filled = Files.exists(directory.resolve("etcd"));
    plane = new ControlPlane(directory, line -> {}).start();
    admin = new Admin(kubeconfig());
    if (filled) {
      // The install would list every lease in one answer, which may be too large.
      String one = admin.api().server() + LEASES.path("") + "?limit=1";
      admin.waitUntil("the leases to be served", () -> admin.answers(one));
    } else {
      SharedPlane.install(admin);
    }
  }

  static Stage empty() throws IOException {
    return new Stage(Files.createTempDirectory("tenure-bench"));
  }

  /** Prepares etcd's data with so many leases, for {@link #from}. */
  static Path template(int leases, int workspaces) throws IOException {
    return Prepared.folder(
        "waiting-%d-in-%d".formatted(leases, workspaces),
        folder -> {
          try (Stage stage = kept(folder)) {
            stage.createLeases("w", 0, leases, workspaces);
          }
        });
  }

  /** The same with every lease granted, and Tenure's ledger. */
  static Path granted(int leases, int workspaces) throws IOException {
    return Prepared.folder(
        "granted-%d-in-%d".formatted(leases, workspaces),
        folder -> {
          Prepared.copy(template(leases, workspaces), folder, "etcd");
          try (Stage stage = kept(folder)) {
            Grants grants = stage.watchLeases();
            grants.from(Contender.TENURE.start(stage)).await(leases);
          }
        });
  }

  static Stage from(Path template) throws IOException {
    return new Stage(Prepared.copy(template, Files.createTempDirectory("tenure-bench"), "etcd"));
  }

  private static Stage kept(Path folder) {
    Stage stage = new Stage(folder);
    stage.kept = true;
    return stage;
  }

  /** Every contender runs as the administrator, whom the server never throttles. */
  Path kubeconfig() {
    return plane.kubeconfig("admin");
  }

  /** Tenure's defaults, with a pool that is large enough. */
  Path config() throws IOException {
    Settings settings =
        Settings.parse(CONFIG)
            .with("stateDir", directory.resolve("state"))
            .with("http.listen", "127.0.0.1:" + port);
    return Files.writeString(directory.resolve("tenure.yaml"), settings.toYaml());
  }

  String page() {
    return "http://127.0.0.1:" + port;
  }

  Path log() {
    return directory.resolve("contender.log");
  }

  Server keep(Server process) {
    processes.push(process);
    return process;
  }

  /** Creates the leases numbered from one number up to another, spread over workspaces. */
  void createLeases(String workspacePrefix, int from, int to, int workspaces) {
    List<String> missing =
        IntStream.range(0, workspaces)
            .mapToObj(n -> workspacePrefix + n)
            .filter(namespaces::add)
            .toList();
    post(
        missing.size(),
        n -> "/api/v1/namespaces",
        n -> Map.of("metadata", Map.of("name", missing.get(n))));
    post(
        to - from,
        n -> LEASES.path(workspacePrefix + (from + n) % workspaces),
        n -> lease(workspacePrefix + "-" + (from + n)));
  }

  /** Sends so many POSTs, 32 at a time. */
  void post(int count, IntFunction<String> path, IntFunction<Object> body) {
    ApiClient api = admin.api();
    Multi.createFrom()
        .range(0, count)
        .onItem()
        .transformToUni(
            n -> api.send(HttpMethod.POST, api.server() + path.apply(n), Json.bytes(body.apply(n))))
        .merge(32)
        .collect()
        .last()
        .await()
        .indefinitely();
  }

  Grants watchLeases() {
    return watch(LEASES.path(""), "/status/prefix");
  }

  Grants watch(String path, String pointer) {
    return new Grants(connect(vertx, kubeconfig()).watchUrl(admin.api().server() + path), pointer);
  }

  /** A way to watch from outside. */
  static Kube connect(Vertx vertx, Path kubeconfig) {
    return Providers.connect(
        vertx.getOrCreateContext(),
        Settings.defaults(),
        Connection.load(kubeconfig),
        vertx.createSharedWorkerExecutor("w", 1),
        new Meters(vertx));
  }

  /** The server's own count of writes to leases, ledger pages and Events. */
  double writes() {
    String metrics =
        new String(
            admin
                .api()
                .send(HttpMethod.GET, admin.api().server() + "/metrics", null)
                .await()
                .indefinitely(),
            UTF_8);
    return WRITES
        .matcher(metrics)
        .results()
        .mapToDouble(match -> Double.parseDouble(match.group(3)))
        .sum();
  }

  /** Waits until the API server has done with whatever it was doing, such as filling its caches. */
  void awaitCalm() {
    awaitCalm(vertx, plane.apiServer().handle());
  }

  static void awaitCalm(Vertx vertx, ProcessHandle server) {
    awaitCalm(vertx, server, 120);
  }

  /** It gives up after so many seconds, or those of the option {@code calm}, and says so. */
  static void awaitCalm(Vertx vertx, ProcessHandle server, int seconds) {
    Instant deadline = Instant.now().plusSeconds(Report.option("calm", seconds));
    double before;
    do {
      before = Report.cpuSeconds(server);
      vertx.timer(400).await();
    } while (Report.cpuSeconds(server) - before > 0.05 && Instant.now().isBefore(deadline));
    if (Instant.now().isAfter(deadline)) {
      System.err.println(
          "Process " + server.pid() + " is still busy, so the next figure may suffer");
    }
  }

  /** A JVM's live heap in MB. Only every fourth full collection leaves no dead space to count. */
  static double liveHeap(Server process) throws IOException {
    long least = Long.MAX_VALUE;
    for (int collection = 0; collection < 4; collection++) {
      Process jcmd =
          new ProcessBuilder("jcmd", Long.toString(process.handle().pid()), "GC.class_histogram")
              .start();
      Path histogram =
          Files.write(Path.of("target/last-heap.txt"), jcmd.getInputStream().readAllBytes());
      String[] words = Files.readString(histogram).strip().split("\\s+");
      least = Math.min(least, Long.parseLong(words[words.length - 1]));
    }
    return least / 1e6;
  }

  /** A number from a process's status in {@code /proc}, such as VmHWM or Threads. */
  static double status(Server process, String field) throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/" + process.handle().pid() + "/status")).stream()
            .filter(each -> each.startsWith(field + ":"))
            .findFirst()
            .orElseThrow();
    return Double.parseDouble(line.split("\\s+")[1]);
  }

  /** A process's open sockets, those that listen included. */
  static long sockets(Server process) throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/" + process.handle().pid() + "/fd"))) {
      return open.map(Stage::target).filter(target -> target.startsWith("socket:")).count();
    }
  }

  private static String target(Path link) {
    try {
      return Files.readSymbolicLink(link).toString();
    } catch (IOException closedMeanwhile) {
      return "";
    }
  }

  static Object lease(String name) {
    return Map.of(
        "apiVersion",
        LEASES.apiVersion(),
        "kind",
        LEASES.name(),
        "metadata",
        Map.of("name", name),
        "spec",
        Map.of("clusterRef", Map.of("name", "web"), "purpose", name));
  }

  @Override
  public void close() throws IOException {
    processes.forEach(Server::close);
    vertx.close().await();
    admin.close();
    plane.close();
    if (!kept) {
      PrivateFiles.delete(directory);
    }
  }
}
