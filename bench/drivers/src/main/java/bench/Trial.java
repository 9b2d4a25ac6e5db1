package bench;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpMethod;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import kube.Kind;
import kube.client.Connection;
import kube.client.Keying;
import kube.workspaces.Kube;
import metrics.Meters;
import org.awaitility.Awaitility;
import settings.Settings;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import verticles.Providers;
import verticles.Tenure;

/**
 * One run of a shape at one size: a new world, its tenants' calls, and a stopwatch. The objects
 * numbered from 0 up to the size are dealt out to the workspaces in turn.
 */
final class Trial implements AutoCloseable {
  static final int WORKSPACES = 4;
  static final int IN_FLIGHT = 16;

  private static final Context OUTSIDE =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true))
          .getOrCreateContext();
  private static final Meters OUTSIDE_METERS = new Meters(OUTSIDE.owner());

  /** The time that some work took, and the CPU time of the operator's threads. */
  record Cost(double seconds, double cpuSeconds) {}

  final World world;
  final int size;

  private final Kube outside;
  private final Set<Thread> othersThreads;
  private final List<Tenure> running = new ArrayList<>();
  private final Set<Class<? extends HasMetadata>> watched = new HashSet<>();

  Trial(World world, int size) {
    this.size = size;
    this.world = world;
    IntStream.range(0, WORKSPACES).forEach(n -> world.workspace(workspace(n)));
    outside =
        Providers.connect(
            OUTSIDE,
            Settings.defaults(),
            Connection.load(world.adminKubeconfig()),
            OUTSIDE.owner().createSharedWorkerExecutor("outside", 1),
            OUTSIDE_METERS);
    // A Vert.x starts its threads on first use, so the world's are still to come.
    OUTSIDE.owner().timer(1).await();
    othersThreads = Thread.getAllStackTraces().keySet();
  }

  static String workspace(int number) {
    return "w" + number % WORKSPACES;
  }

  /** Starts an operator, and waits until it is ready. */
  Tenure start(String config) {
    return start(world.tenure(config));
  }

  Tenure start(Tenure tenure) {
    running.add(world.start(tenure));
    return tenure;
  }

  /** Waits for something that is cheap to test. */
  void until(String what, Callable<Boolean> reached) {
    Awaitility.await(what)
        .atMost(Duration.ofMinutes(2))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .pollInSameThread()
        .until(reached);
  }

  void stop() {
    running.forEach(world::stop);
    running.clear();
  }

  Cost time(Runnable work) {
    Map<Thread, Long> before = operatorCpu();
    long began = System.nanoTime();
    work.run();
    double seconds = Report.secondsSince(began);
    long cpu =
        operatorCpu().entrySet().stream()
            .mapToLong(now -> Math.max(0, now.getValue() - before.getOrDefault(now.getKey(), 0L)))
            .sum();
    return new Cost(seconds, cpu / 1e9);
  }

  /** Follows a kind in the tenants' workspaces, and counts the objects whose status passes. */
  Sightings watch(Class<? extends HasMetadata> type, Predicate<JsonNode> done) {
    watched.add(type);
    return new Sightings(
        IntStream.range(0, WORKSPACES)
            .mapToObj(n -> outside.watchUrl(world.collection(workspace(n), Kind.of(type))))
            .toList(),
        done);
  }

  /** Creates an object for each number, with the given fields of its spec, and gives the URLs. */
  List<String> create(Class<? extends HasMetadata> type, IntFunction<Map<String, ?>> spec) {
    return Burst.each(size, IN_FLIGHT, n -> post(workspace(n), type, "o" + n, spec.apply(n)));
  }

  /** Times from the first create until every status passes. */
  Cost settle(
      Class<? extends HasMetadata> type, Sightings statuses, IntFunction<Map<String, ?>> spec) {
    return time(
        () -> {
          create(type, spec);
          statuses.await(size);
        });
  }

  /** Creates one object, and gives its URL. */
  Uni<String> post(
      String workspace, Class<? extends HasMetadata> type, String name, Map<String, ?> spec) {
    Kind<?> kind = Kind.of(type);
    ObjectNode object = Json.object().put("apiVersion", kind.apiVersion()).put("kind", kind.name());
    object.putObject("metadata").put("name", name);
    object.set("spec", Json.tree(spec));
    String collection = world.collection(workspace, kind);
    return send(HttpMethod.POST, collection, object).replaceWith(collection + "/" + name);
  }

  Uni<byte[]> send(HttpMethod method, String url, Object body) {
    return world.admin().api().send(method, url, body == null ? null : Json.bytes(body));
  }

  /** Starts to delete the workspaces with all that is in them. */
  void deleteWorkspaces() {
    watched.clear();
    IntStream.range(0, WORKSPACES).forEach(n -> world.deleteWorkspace(workspace(n)));
  }

  void deleteAll(Class<? extends HasMetadata> type) {
    List<String> urls = new ArrayList<>();
    for (int n = 0; n < WORKSPACES; n++) {
      String collection = world.collection(workspace(n), Kind.of(type));
      world
          .admin()
          .api()
          .list(collection, Keying.VERBATIM)
          .await()
          .indefinitely()
          .items()
          .forEach(object -> urls.add(collection + "/" + object.key().name()));
    }
    Burst.each(urls.size(), IN_FLIGHT, n -> send(HttpMethod.DELETE, urls.get(n), null));
  }

  /** Collections and the compiler are not counted, since they serve the driver too. */
  private Map<Thread, Long> operatorCpu() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !othersThreads.contains(thread))
        .filter(thread -> thread.getName().matches("(vert\\.x|tenure).*"))
        .collect(
            Collectors.toMap(
                thread -> thread,
                thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId())));
  }

  @Override
  public void close() throws Exception {
    outside.close().await();
    stop();
    // Later operators on this control plane would have to list them.
    watched.forEach(this::deleteAll);
    world.close();
  }
}
