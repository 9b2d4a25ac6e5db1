package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.ChildApplication;
import api.Component.Pds;
import api.MarketNetwork;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.parsetools.RecordParser;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import kube.client.ApiClient;
import plane.Admin;
import plane.ControlPlane;
import plane.Server;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.SharedPlane;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * How long child applications take to settle from a cold start, and to follow one component.
 *
 * <p>Each application has two workspaces and a Pds, and each tenant has one network of {@code
 * perNetwork} applications. Options: {@code small}, {@code large}, {@code perNetwork}, {@code
 * changes}. Each size runs once, on a control plane of its own.
 */
public final class ChildApplicationBench {
  private static final int PER_NETWORK = Report.option("perNetwork", 50);
  private static final int CHANGES = Report.option("changes", 300);

  /** What the watch last showed of an application, and when. */
  private record Sighting(String reason, long nanoTime) {}

  private final KubernetesWorld world;
  private final int size;
  private final HttpClientAgent client;
  private final Map<String, Sighting> sightings = new ConcurrentHashMap<>();

  private ChildApplicationBench(KubernetesWorld world, int size) {
    this.world = world;
    this.size = size;
    String certificate = world.plane().certificates().resolve("apiserver.crt").toString();
    client =
        world
            .vertx()
            .createHttpClient(
                new HttpClientOptions()
                    .setTrustOptions(new PemTrustOptions().addCertPath(certificate)));
  }

  public static void main(String[] arguments) throws Exception {
    Report.table(
        "Child applications",
        "Applications",
        "Settled in s, with JVM start",
        "Operator CPU s",
        "Writes each",
        "Change to status p50 ms",
        "p99 ms",
        "Reads during the changes");
    for (int size : List.of(Report.option("small", 500), Report.option("large", 5000))) {
      Path directory = Files.createTempDirectory("tenure-bench");
      try (ControlPlane plane = new ControlPlane(directory, progress -> {}).start();
          Admin admin = new Admin(plane.kubeconfig("admin"))) {
        SharedPlane.install(admin);
        try (KubernetesWorld world = new KubernetesWorld(plane, admin)) {
          new ChildApplicationBench(world, size).run();
        }
      } finally {
        try (Stream<Path> files = Files.walk(directory)) {
          files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
        }
      }
    }
    System.exit(0);
  }

  private void run() throws Exception {
    inParallel((size + PER_NETWORK - 1) / PER_NETWORK, this::createNetwork);
    inParallel(size, this::createApplication);
    watch();

    long start = System.nanoTime();
    Server operator =
        OperatorProcess.run(
            world, world.settings("controllers: [childapplication]"), world.operatorKubeconfig());
    long settled = start;
    for (int i = 0; i < size; i++) {
      settled = Math.max(settled, seen(i, "Ready"));
    }
    double cpu = Report.cpuSeconds(operator.handle());
    double writes = requests("resource=\"childapplications\"", "verb=\"PATCH\"");

    double readsBefore = reads();
    Samples latency = new Samples();
    // The first third of the changes only warms up.
    for (int change = -CHANGES / 2; change < CHANGES; change++) {
      int i = Math.floorMod(change * 7919, size);
      boolean ready = !sightings.get(app(i)).reason().equals("Ready");
      long sent = System.nanoTime();
      setReady(i, ready);
      long shown = seen(i, ready ? "Ready" : "WaitingForComponents");
      if (change >= 0) {
        latency.add((shown - sent) / 1e6);
      }
    }
    Report.row(
        size,
        (settled - start) / 1e9,
        cpu,
        writes / size,
        latency.median(),
        latency.percentile(99),
        Math.round(reads() - readsBefore));
  }

  private void createNetwork(int tenant) {
    ObjectNode network = Json.object();
    for (int i = tenant * PER_NETWORK; i < (tenant + 1) * PER_NETWORK; i++) {
      network.withArray("/spec/apps").addObject().put("name", app(i));
    }
    world.create(tenantOf(tenant * PER_NETWORK), MarketNetwork.class, "net", network.toString());
  }

  private void createApplication(int i) {
    world.workspace(tenantOf(i) + ":" + app(i));
    world.create(componentsOf(i), Pds.class, "p", "");
    setReady(i, true);
    world.create(
        tenantOf(i),
        ChildApplication.class,
        app(i),
        "spec: {networkRef: {name: net}, app: " + app(i) + "}");
  }

  private void setReady(int i, boolean ready) {
    world.patchStatus(componentsOf(i), Pds.class, "p", "ready: " + ready);
  }

  /** Follows all applications. A server may end a watch in a burst, so it is opened again. */
  private void watch() {
    String url = world.admin().api().server() + Kind.of(ChildApplication.class).path("");
    client
        .request(
            new RequestOptions()
                .setAbsoluteURI(url + "?watch=true")
                .putHeader("authorization", "Bearer " + world.plane().token("admin")))
        .compose(HttpClientRequest::send)
        .onSuccess(
            response ->
                RecordParser.newDelimited("\n", response)
                    .handler(this::note)
                    .endHandler(end -> watch()));
  }

  private synchronized void note(Buffer line) {
    long now = System.nanoTime();
    JsonNode object = Json.MAPPER.readTree(line.getBytes()).path("object");
    String reason = object.at("/status/conditions/0/reason").asString("");
    sightings.merge(
        object.at("/metadata/name").asString(""),
        new Sighting(reason, now),
        (old, fresh) -> old.reason().equals(reason) ? old : fresh);
    notifyAll();
  }

  /** Waits until an application shows a reason, and returns when it first did. */
  private synchronized long seen(int i, String reason) throws InterruptedException {
    long deadline = System.nanoTime() + World.PATIENCE.toNanos();
    while (!sightings.containsKey(app(i)) || !sightings.get(app(i)).reason().equals(reason)) {
      if (System.nanoTime() > deadline) {
        throw new IllegalStateException(
            app(i) + " is not " + reason + ": " + sightings.get(app(i)));
      }
      wait(1000);
    }
    return sightings.get(app(i)).nanoTime();
  }

  /** Gets and lists of Tenure's kinds by anyone, as the API server counts them. */
  private double reads() {
    return requests("socialweb.computer", "verb=\"GET\"")
        + requests("socialweb.computer", "verb=\"LIST\"");
  }

  private double requests(String what, String verb) {
    ApiClient api = world.admin().api();
    byte[] metrics =
        api.send(HttpMethod.GET, api.server() + "/metrics", null).await().indefinitely();
    return new String(metrics, UTF_8)
        .lines()
        .filter(
            line ->
                line.startsWith("apiserver_request_total{")
                    && line.contains(what)
                    && line.contains(verb))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  private static void inParallel(int count, IntConsumer task) {
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try {
      IntStream.range(0, count)
          .mapToObj(i -> CompletableFuture.runAsync(() -> task.accept(i), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }
  }

  private static String app(int i) {
    return "a" + i;
  }

  private static String tenantOf(int i) {
    return "w" + i / PER_NETWORK;
  }

  private static String componentsOf(int i) {
    return tenantOf(i) + ":" + app(i) + ":app";
  }
}
