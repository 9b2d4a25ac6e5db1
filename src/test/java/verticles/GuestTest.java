package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.PortLease;
import api.Resource;
import bus.Caller;
import bus.Grant;
import bus.transport.Bus;
import bus.transport.BusLeases;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Completable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.spi.cluster.ClusterManager;
import io.vertx.core.spi.cluster.RegistrationInfo;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Key;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import runtime.Controller;
import runtime.ControllerBuilder;
import runtime.Outcome;
import runtime.Watch;
import runtime.engine.RegistrationBuilder;
import settings.Settings;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;

/** Tenure inside someone else's Vert.x. */
@ExtendWith(TenureExtension.class)
class GuestTest {
  @Test
  void metersGoToTheGivenRegistryAndLeaveItWithTenure(World world) {
    MeterRegistry registry = new SimpleMeterRegistry();
    Tenure tenure = world.tenure("controllers: [portlease]").registry(registry);

    world.start(tenure);
    assertThat(registry.find("rest.client.requests").meters()).isNotEmpty();

    world.stop(tenure);
    assertThat(registry.getMeters()).isEmpty();
  }

  private static final Uni<Outcome> DONE = Uni.createFrom().item(Outcome.DONE);

  @Test
  void aWrongRegistrationNamesItsCauseAndRegistersNothing(World world) {
    Tenure tenure = world.tenure("controllers: [subnetlease]");
    tenure.controller("taken", PortLease.class).reconcile((lease, request) -> DONE);
    Map.<String, ControllerBuilder<?>>of(
            "\"c\": it has no runtime", new RegistrationBuilder<>("c", PortLease.class, null),
            "\"\": its name is blank", tenure.controller(" ", PortLease.class),
            "\"taken\": its name is taken", tenure.controller(" taken ", PortLease.class),
            "\"subnetlease\": its name is taken", tenure.controller("subnetlease", PortLease.class),
            "names no export",
                new Tenure(world.vertx(), Settings.parse("provider: kcp"))
                    .controller("c", ConfigMap.class),
            "is no resource kind", tenure.controller("c", HasMetadata.class).export("e"),
            "has no mapper",
                tenure.controller("c", PortLease.class).watches(Watch.of(ConfigMap.class)),
            "in two exports",
                tenure
                    .controller("c", PortLease.class)
                    .watches(Watch.of(PortLease.class).in("e").wakeNothing()),
            "timeout must be positive",
                tenure.controller("c", PortLease.class).timeout(Duration.ZERO))
        .forEach(
            (cause, builder) ->
                assertThatThrownBy(() -> builder.reconcile((object, request) -> DONE))
                    .hasMessageContaining(cause));
    assertThatThrownBy(() -> tenure.controller("c", PortLease.class).reconcile(null))
        .hasMessageContaining("no reconciler");
    assertThat(tenure.controller("c", PortLease.class).reconcile((lease, request) -> DONE).name())
        .isEqualTo("c");
  }

  @Test
  void twoInstancesDoNotCross(World world) {
    List<String> runs = new CopyOnWriteArrayList<>();
    List<Tenure> both =
        Stream.of("acme", "beta")
            .map(
                name -> {
                  Tenure tenure =
                      world.tenure("controllers: []\nworkspaces: ['$root:" + name + "']");
                  tenure
                      .controller(name, PortLease.class)
                      .reconcile(
                          (lease, request) ->
                              DONE.invoke(() -> runs.add(name + " " + lease.name())));
                  return world.start(tenure);
                })
            .toList();
    world.create("acme", PortLease.class, "a", "");
    eventually(() -> assertThat(runs).containsExactly("acme a"));
    world.stop(both.get(0));
    world.create("beta", PortLease.class, "b", "");
    eventually(() -> assertThat(runs).containsExactly("acme a", "beta b"));
    assertThatThrownBy(() -> world.deploy(new Tenure(world.vertx(), world.settings(""), "tenure2")))
        .hasMessageContaining("deployed already");
  }

  @Test
  void undeployingLeavesNothingAndDeployingAgainWorks(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    world.create("acme", PortLease.class, "a", "");
    AtomicInteger runs = new AtomicInteger();
    Settings settings = world.settings("controllers: [subnetlease]");
    Tenure tenure =
        new Tenure(world.vertx(), settings, "guest")
            .kubeconfig(proxy.kubeconfig("operator"))
            .clock(world.clock());
    tenure
        .controller("again", PortLease.class)
        .reconcile(
            (lease, request) ->
                Uni.createFrom()
                    .item(new Outcome.After(Duration.ofHours(1)))
                    .invoke(runs::incrementAndGet));
    for (int deployments : List.of(1, 2)) {
      world.start(tenure);
      eventually(() -> assertThat(runs).hasValue(deployments));
      assertThat(threads()).anyMatch(name -> name.startsWith("guest-"));
      world.stop(tenure);
      assertThat(world.vertx().deploymentIDs()).isEmpty();
      assertThat(world.clock().timers()).isEmpty();
      eventually(() -> assertThat(threads()).noneMatch(name -> name.startsWith("guest-")));
      eventually(() -> assertThat(proxy.openWatches("")).isZero());
      assertThatThrownBy(
              () -> world.vertx().eventBus().request("guest." + BusLeases.REQUESTS, "").await())
          .hasMessageContaining("No handlers");
      assertThatThrownBy(
              () ->
                  world
                      .vertx()
                      .eventBus()
                      .send("x", "", new DeliveryOptions().setCodecName("guest.codec")))
          .hasMessageContaining("No message codec");
    }
  }

  @Test
  void fiveThousandRunsWaitAtOnceOnOneThread(World world) {
    String id = world.workspace("acme");
    world.create("acme", PortLease.class, "a", "");
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    AtomicInteger waiting = new AtomicInteger();
    AtomicInteger ended = new AtomicInteger();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    Tenure tenure = world.tenure("controllers: []");
    Controller<PortLease> controller =
        tenure
            .controller("many", PortLease.class)
            .workers(5000)
            .gone(
                (uid, request) -> {
                  threads.add(Thread.currentThread());
                  waiting.incrementAndGet();
                  return Uni.createFrom()
                      .completionStage(gate.copy())
                      .emitOn(request.executor())
                      .invoke(() -> threads.add(Thread.currentThread()))
                      .invoke(ended::incrementAndGet);
                })
            .reconcile((lease, request) -> DONE);
    IntStream.range(0, 5001).forEach(n -> controller.enqueue(Key.of(id, "k" + n)));
    world.start(tenure);
    eventually(() -> assertThat(waiting).hasValue(5000));
    gate.complete(null);
    eventually(() -> assertThat(ended).hasValue(5001));
    assertThat(threads).hasSize(1);
  }

  @Test
  void nothingIsSentToOrOfferedOnAClusteredBus(World world) {
    List<String> asked = new CopyOnWriteArrayList<>();
    Vertx vertx =
        Vertx.builder()
            .with(new VertxOptions().setEventBusOptions(new EventBusOptions().setHost("127.0.0.1")))
            .withClusterManager(recordingManager(asked))
            .buildClustered()
            .await();
    world.closing(() -> vertx.close().await());
    Tenure tenure =
        new Tenure(vertx, world.settings("controllers: [subnetlease]"))
            .kubeconfig(world.operatorKubeconfig());
    vertx.deployVerticle(tenure).await();
    eventually(() -> assertThat(tenure.ready()).isTrue());
    assertThat(
            tenure
                .leases()
                .subnet(world.path("acme"), "web", "nodes")
                .await()
                .indefinitely()
                .hostSide())
        .isTrue();
    assertThat(asked).doesNotContain("addRegistration", "getRegistrations");

    vertx.eventBus().consumer("the host's own", message -> {}).completion().await();
    assertThat(asked).contains("addRegistration");
  }

  @Test
  void aRunMayStillTakeASubnetWhileTenureStops(World world) {
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Void> running = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    AtomicReference<Grant> granted = new AtomicReference<>();
    Tenure tenure = world.tenure("controllers: [subnetlease]").clock(world.clock());
    tenure
        .controller("late", PortLease.class)
        .reconcile(
            (lease, request) -> {
              running.complete(null);
              return Uni.createFrom()
                  .completionStage(gate)
                  .chain(() -> tenure.leases().subnet(request.workspace().path(), "web", "nodes"))
                  .invoke(granted::set)
                  .replaceWith(Outcome.DONE);
            });
    world.start(tenure);
    World.resultOf(running);
    Future<Void> stopped = world.stopping(tenure);
    eventually(() -> assertThat(world.clock().timers()).contains(Duration.ofSeconds(10)));
    gate.complete(null);
    stopped.await();
    assertThat(granted.get().value()).startsWith("10.100.");
  }

  @Test
  void aRunIsNotTakenForTheHostOnAnotherThread(World world) {
    world.create("acme", PortLease.class, "a", "");
    Bus bus = new Bus(world.vertx(), "asking", World.PATIENCE);
    bus.open();
    bus.consume("who", message -> bus.reply(message, Caller.of(message)));
    CompletableFuture<Caller> caller = new CompletableFuture<>();
    Tenure tenure = world.tenure("controllers: []");
    tenure
        .controller("hops", PortLease.class)
        .reconcile(
            (lease, request) ->
                DONE.emitOn(task -> new Thread(task).start())
                    .call(() -> bus.request("who", "", Caller.class).invoke(caller::complete)));
    world.start(tenure);
    assertThat(World.resultOf(caller))
        .isEqualTo(
            new Caller.Reconcile(Resource.GROUP, "PortLease", "a", world.path("acme"), Map.of()));
  }

  /** A cluster of one that agrees to everything, and notes what it is asked. */
  private static ClusterManager recordingManager(List<String> asked) {
    InvocationHandler agree =
        (manager, method, arguments) -> {
          boolean local =
              method.getName().equals("addRegistration")
                  && ((RegistrationInfo) arguments[1]).localOnly();
          asked.add(local ? "addLocalRegistration" : method.getName());
          if (arguments != null && arguments[arguments.length - 1] instanceof Completable<?> done) {
            done.succeed();
          }
          return method.getName().equals("getNodeId")
              ? "only"
              : method.getReturnType() == boolean.class ? true : null;
        };
    return (ClusterManager)
        Proxy.newProxyInstance(
            GuestTest.class.getClassLoader(), new Class<?>[] {ClusterManager.class}, agree);
  }

  private static List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList();
  }
}
