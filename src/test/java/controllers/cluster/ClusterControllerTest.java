package controllers.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKey;
import alloc.LeaseKind;
import api.Cluster;
import api.Cluster.FrontStatus;
import api.Cluster.HeldPort;
import api.PortLease;
import bus.Change;
import bus.Grant;
import host.front.Front;
import host.front.FrontClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.SocketAddress;
import io.vertx.micrometer.MicrometerMetricsFactory;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import kube.Workspace;
import org.junit.jupiter.api.Test;
import settings.Address;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.World;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

class ClusterControllerTest {
  private static final String NOT_SERVED = "no apiserver front serves this workspace";
  private static final String READING = "reading the apiserver front: ";
  private static final String NO_BACKEND = "the apiserver front has no backend";

  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final AtomicInteger polls = new AtomicInteger();
  private volatile String stubAnswer = "";

  @OnEachProvider
  void holdsAndGrantsAreMergedAndOnlyServedClustersSeeTheFront(World world) {
    stub(world, "{'status':{}}");
    web(world, "acme");
    web(world, "other");
    web(world, "bare");
    Tenure tenure = start(world);
    String acme = world.path("acme");
    String other = world.path("other");
    int db = grant(tenure, acme, "web", "db");
    int claimed = grant(tenure, acme, "web", "x");
    int foreign = grant(tenure, other, "web", "db");
    grant(tenure, "", "web", "nowhere");
    grant(tenure, acme, "web2", "db");
    answer(
        "{'status':{'address':'h:1','holds':{'z':%d,'api':%<d,'no':0,'big':65536}}}"
            .formatted(claimed));
    HeldPort hold = new HeldPort(claimed, "api", "web/front");

    shows(world, "acme", "h:1", NO_BACKEND, new HeldPort(db, "db", acme + "/web/db"), hold);
    shows(world, "other", null, NOT_SERVED, new HeldPort(foreign, "db", other + "/web/db"));
    shows(world, "bare", null, NOT_SERVED);

    tenure.leases().release(LeaseKind.PORT, new LeaseKey(acme, "web", "db")).await().indefinitely();
    shows(world, "acme", "h:1", NO_BACKEND, hold);
  }

  @OnEachProvider
  void aPortLeaseShowsInTheClusterThatItNames(World world) {
    web(world, "other");
    world.start("controllers: [cluster, portlease]");
    world.create("other", PortLease.class, "db", "spec: {clusterRef: {name: web}, purpose: db}");
    eventually(
        () -> assertThat(world.get("other", PortLease.class, "db").status().port()).isNotNull());
    PortLease.Status lease = world.get("other", PortLease.class, "db").status();
    shows(world, "other", null, NOT_SERVED, new HeldPort(lease.port(), "db", lease.holderRef()));
    world.delete("other", PortLease.class, "db");
    shows(world, "other", null, NOT_SERVED);
  }

  @OnEachProvider
  void readinessFollowsTheFrontAndItsBackend(World world) {
    web(world, "acme");
    Tenure tenure = start(world);
    shows(world, "acme", null, READING + "unreachable");

    Vertx vertx = world.vertx();
    Front front =
        new Front(
            Address.parse("127.0.0.1:0"), socket(world), world.directory().resolve("front.json"));
    String deployment = vertx.deployVerticle(front).await();
    FrontClient control = new FrontClient(vertx, socket(world));
    HeldPort hold = new HeldPort(control.hold("api").await(), "api", "web/front");
    shows(world, "acme", front.address(), NO_BACKEND, hold);

    NetServer backend =
        vertx
            .createNetServer()
            .connectHandler(any -> {})
            .listen((int) hold.port(), "127.0.0.1")
            .await();
    control.set("127.0.0.1:" + hold.port()).await();
    shows(world, "acme", front.address(), null, hold);
    backend.close().await();
    shows(world, "acme", front.address(), "the backend does not answer", hold);

    vertx.undeploy(deployment).await();
    shows(world, "acme", front.address(), READING + "unreachable", hold);
    stub(world, "nope");
    shows(world, "acme", front.address(), READING + "bad answer", hold);
    answer("");
    shows(world, "acme", front.address(), READING + "timed out", hold);
    answer("{}");
    shows(world, "acme", front.address(), READING + "bad answer", hold);
    answer("{'status':{'address':' '}}");
    shows(world, "acme", null, "the apiserver front reports no address");
    assertThat(tenure.ready()).isTrue();
  }

  @OnEachProvider
  void onlyItsOwnFieldIsRestoredAndADeletingClusterIsLeftAlone(World world) {
    stub(world, "{'status':{'address':'h:1'}}");
    web(world, "acme");
    world.create(
        "acme",
        Cluster.class,
        "old",
        "{metadata: {finalizers: [example.com/x]}, spec: {account: a}}");
    world.delete("acme", Cluster.class, "old");
    start(world);
    shows(world, "acme", "h:1", NO_BACKEND);

    String others = "phase: Up, URL: u, instance: {id: 1}, conditions: [{type: X}]";
    world.patchStatus(
        "acme",
        Cluster.class,
        "web",
        "{front: {ready: true, heldPorts: [{port: 1}]}, " + others + "}");
    shows(world, "acme", "h:1", NO_BACKEND);
    JsonNode web =
        world.admin().find(world.collection("acme", Kind.of(Cluster.class)) + "/web").orElseThrow();
    assertThat((JsonNode) web.withObject("/status").without("front"))
        .isEqualTo(world.yaml("{" + others + "}"));
    assertThat(web.at("/spec/size").asInt()).isEqualTo(3);
    assertThat(world.get("acme", Cluster.class, "old").status()).isNull();
  }

  @OnEachProvider
  void aChangeWakesOnlyTheClustersConcerned(World world) throws Exception {
    stub(world, "{'status':{'address':'h:1'}}");
    web(world, "acme");
    web(world, "other");
    // What is woken does not depend on the provider, so only one pays for the full crowd.
    int clusters = world instanceof KubernetesWorld ? 1000 : 50;
    ForkJoinPool threads = new ForkJoinPool(8);
    threads
        .submit(
            () ->
                IntStream.range(2, clusters)
                    .parallel()
                    .forEach(
                        n -> world.create("other", Cluster.class, "c" + n, "spec: {account: a}")))
        .get();
    threads.shutdown();
    Tenure tenure = start(world);
    eventually(
        () ->
            assertThat(meters.get("workqueue.work.duration").timer().count())
                .isGreaterThanOrEqualTo(clusters));
    shows(world, "acme", "h:1", NO_BACKEND);
    double before = enqueued();

    answer("{'status':{'address':'h:1','accepted':7}}");
    int seen = polls.get();
    eventually(() -> assertThat(polls.get()).isGreaterThan(seen + 2));
    assertThat(enqueued()).as("after polls that show nothing new").isEqualTo(before);

    String other = world.path("other");
    grant(tenure, other, "absent", "db");
    int port = grant(tenure, other, "web", "db");
    shows(world, "other", null, NOT_SERVED, new HeldPort(port, "db", other + "/web/db"));
    assertThat(enqueued()).as("after a grant").isEqualTo(before + 1);

    answer("{'status':{'address':'h:2'}}");
    shows(world, "acme", "h:2", NO_BACKEND);
    assertThat(enqueued()).as("after a new address").isEqualTo(before + 2);
  }

  @Test
  void aPathThatIsNotProvenShowsNobodyElsesGrants() {
    PortGrants grants = new PortGrants();
    LeaseKey key = new LeaseKey("root:acme", "web", "db");
    Grant hostSide = new Grant(LeaseKind.PORT, key, "1", "p", Instant.EPOCH, null);
    Grant real =
        new Grant(LeaseKind.PORT, key, "2", "p", Instant.EPOCH, new Grant.Owner("a", "n", "u"));
    Grant claimed =
        new Grant(LeaseKind.PORT, key, "3", "p", Instant.EPOCH, new Grant.Owner("b", "n", "v"));
    Stream.of(hostSide, real, claimed).forEach(grant -> grants.apply(new Change(grant, false)));
    assertThat(grants.of(new Workspace("a", "root:acme", true), "web"))
        .containsOnly(hostSide, real);
    assertThat(grants.of(new Workspace("b", "root:acme", false), "web")).containsOnly(claimed);
  }

  /** Tenure on a Vert.x with meters, which count what is queued. */
  private Tenure start(World world) {
    Vertx vertx =
        Vertx.builder()
            .with(
                new VertxOptions()
                    .setMetricsOptions(new MicrometerMetricsOptions().setEnabled(true)))
            .withMetrics(new MicrometerMetricsFactory(meters))
            .build();
    world.closing(() -> vertx.close().await());
    String config =
        "controllers: [cluster]\nfront: {socket: %s, workspaces: ['$root:acme'], poll: 50ms}";
    Tenure tenure =
        new Tenure(vertx, world.settings(config.formatted(socket(world))))
            .kubeconfig(world.operatorKubeconfig());
    String deployment = vertx.deployVerticle(tenure).await();
    world.closing(() -> vertx.undeploy(deployment).await());
    eventually(() -> assertThat(tenure.ready()).isTrue());
    return tenure;
  }

  private double enqueued() {
    return meters.get("workqueue.adds").tag("controller", "cluster").functionCounter().count();
  }

  /**
   * A control socket that gives whatever {@link #answer} last said, or nothing if that is empty.
   */
  private void stub(World world, String first) {
    answer(first);
    NetServer server = world.vertx().createNetServer();
    server
        .connectHandler(
            client ->
                client.handler(
                    request -> {
                      polls.incrementAndGet();
                      client.write(stubAnswer);
                    }))
        .listen(SocketAddress.domainSocketAddress(socket(world).toString()))
        .await();
    world.closing(() -> server.close().await());
  }

  private void answer(String json) {
    stubAnswer = json.isEmpty() ? "" : json.replace('\'', '"') + "\n";
  }

  private static Path socket(World world) {
    return world.directory().resolve("front.sock");
  }

  private static void web(World world, String workspace) {
    world.create(workspace, Cluster.class, "web", "spec: {account: a, size: 3}");
  }

  private static int grant(Tenure tenure, String path, String cluster, String purpose) {
    return tenure.leases().port(path, cluster, purpose).await().atMost(World.PATIENCE).port();
  }

  private static void shows(
      World world, String workspace, String address, String message, HeldPort... ports) {
    FrontStatus expected =
        new FrontStatus(
            address, message == null, message, ports.length == 0 ? null : List.of(ports));
    eventually(
        () ->
            assertThat(world.get(workspace, Cluster.class, "web").status().front())
                .isEqualTo(expected));
  }
}
