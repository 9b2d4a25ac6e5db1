package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Condition;
import api.HostProcess;
import api.PortLease;
import api.SubnetLease;
import host.process.RecordedProcesses;
import host.process.Script;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import runtime.Outcome;
import support.ApiProxy;
import support.Logs;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import util.PrivateFiles;
import web.Site;

/** The probes tell the truth, and a replica takes only the work that it can do. */
class HealthTest {
  private static final String QUICK =
      "http: {listen: '127.0.0.1:0'}\nreplicas: {leaseDuration: 3s, renewInterval: 300ms}\n";
  private static final String SUBNETS = "controllers: [subnetlease]\n" + QUICK;

  @ParameterizedTest
  @ExtendWith(TenureExtension.class)
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          any   |               | 503 | replica     | 503
          any   |               | 429 | replica     | 429
          write |               | 500 | replica     | 500
          write | /namespaces/  | 404 | replica     | does not exist
          any   | /subnetleases | 404 | subnetlease | not installed
          any   | /subnetleases | 403 | subnetlease | 403
          """)
  void readinessFailsByNameAndPassesAgain(
      String calls, String part, int code, String check, String words, KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Site site =
        Site.of(world.start(world.tenure(SUBNETS).kubeconfig(proxy.kubeconfig("operator"))));

    Runnable heal =
        proxy.when(
            seen -> (calls.equals("any") || seen.isWrite()) && seen.has(part == null ? "" : part),
            passage -> passage.answer(code, "{}"));
    proxy.cutWatches("");

    eventually(() -> assertThat(site.answer("/readyz/" + check)).startsWith("500").contains(words));
    assertThat(site.answer("/readyz")).startsWith("500").contains("[-]" + check + " failed");
    assertThat(site.answer("/healthz")).isEqualTo("200 ok");
    heal.run();
    eventually(() -> assertThat(site.answer("/readyz")).isEqualTo("200 ok"));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aStateDirectoryThatCannotBeWrittenFailsReadiness(World world) throws IOException {
    Site site = Site.of(world.start("controllers: [portlease]\n" + QUICK));
    // Permissions do not bind root, but nobody can write a file where a folder is.
    Path obstacle = world.directory().resolve("state/writable");
    eventually(() -> assertThat(obstacle.resolve("x").toFile().mkdirs()).isTrue());

    eventually(() -> assertThat(site.answer("/readyz")).contains("[-]state-directory failed"));
    PrivateFiles.delete(obstacle);
    eventually(() -> assertThat(site.answer("/readyz")).isEqualTo("200 ok"));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aFullHeapFailsLiveness(World world) {
    Logs logs = world.closing(new Logs());
    Tenure tenure = world.tenure("controllers: []\n" + QUICK);
    tenure
        .controller("greedy", PortLease.class)
        .reconcile(
            (lease, request) -> Uni.createFrom().failure(new OutOfMemoryError("Java heap space")));
    Site site = Site.of(world.start(tenure));

    world.create("acme", PortLease.class, "a", "");

    eventually(() -> assertThat(site.answer("/healthz")).startsWith("500").contains("heap space"));
    assertThat(logs.warnings()).anyMatch(line -> line.contains("must be restarted"));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aReplicaIsNotReadyBeforeItsHostBoundControllersExist(World world) {
    Site site = Site.of(world.start("controllers: [hostprocess]\n" + QUICK));

    assertThat(site.answer("/readyz?verbose")).contains("[+]hostprocess ok");
  }

  @ParameterizedTest
  @ExtendWith(TenureExtension.class)
  @ValueSource(booleans = {true, false})
  void aReplicaThatCannotListHoldsNoWorkspace(boolean fromItsStart, KubernetesWorld world) {
    Site first = Site.of(world.start(SUBNETS));
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure tenure = world.tenure(SUBNETS).kubeconfig(proxy.kubeconfig("operator"));
    if (!fromItsStart) {
      world.start(tenure);
      eventually(
          () -> assertThat(first.metric("tenure_buckets_held", "subnetlease")).isLessThan(1024));
    }
    Runnable heal =
        proxy.when(seen -> seen.has("/subnetleases"), passage -> passage.answer(500, "{}"));
    proxy.cutWatches("/subnetleases");
    if (fromItsStart) {
      world.deploy(tenure);
      eventually(
          () ->
              assertThat(proxy.seen(seen -> seen.method().equals("PUT") && seen.has("/leases/")))
                  .hasSizeGreaterThan(3));
    }

    IntStream.range(0, 24).forEach(n -> world.create("w" + n, SubnetLease.class, "a", ""));

    eventually(
        () ->
            IntStream.range(0, 24)
                .forEach(
                    n ->
                        assertThat(world.get("w" + n, SubnetLease.class, "a").status().prefix())
                            .isNotNull()));
    heal.run();
    eventually(
        () -> assertThat(first.metric("tenure_buckets_held", "subnetlease")).isLessThan(1024));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void replicasWhoseWorkspacesDifferLoseNoObjectAndShareNone(World world) {
    Map<String, Set<String>> ranBy = new ConcurrentHashMap<>();
    List<Site> sites = new ArrayList<>();
    for (String scope : List.of("'$root:x:*', '$root:y:*'", "'$root:y:*', '$root:z:*'")) {
      Tenure tenure = world.tenure("controllers: []\nworkspaces: [" + scope + "]\n" + QUICK);
      tenure
          .controller("pages", PortLease.class)
          .reconcile(
              (lease, request) -> {
                ranBy
                    .computeIfAbsent(request.key().workspace(), id -> ConcurrentHashMap.newKeySet())
                    .add(scope);
                return Uni.createFrom().item(Outcome.DONE);
              });
      sites.add(Site.of(world.start(tenure)));
    }
    eventually(
        () -> assertThat(sites).allMatch(site -> site.metric("tenure_buckets_held") == 1024));

    for (int n = 0; n < 18; n++) {
      world.create("xyz".charAt(n % 3) + ":" + n, PortLease.class, "a", "");
    }

    eventually(() -> assertThat(ranBy).hasSize(18));
    assertThat(ranBy.values()).allMatch(scopes -> scopes.size() == 1);
  }

  @OnEachProvider
  void theHostsObjectsStopSayingReadyWhileNoReplicaRunsThem(World world) throws IOException {
    Script script = new Script(world.directory());
    String host =
        "controllers: [hostprocess]\nhostProcess: {allow: [{workspaces: ['$root:acme'], exec: '%s', argv: [idle, a]}]}\n"
                .formatted(script.path())
            + QUICK;
    Path state = world.settings(host).stateDirectory();
    world.closing(() -> RecordedProcesses.stopAll(state, Duration.ZERO));
    world.create(
        "acme",
        HostProcess.class,
        "a",
        "spec: {exec: '%s', argv: [idle, a]}".formatted(script.path()));
    Site other = Site.of(world.start(SUBNETS));
    Tenure first = world.start(host);
    awaitReady(world, "Running", Condition.TRUE);

    world.stop(first);

    awaitReady(world, "Unknown", Condition.UNKNOWN);
    assertThat(other.metric("tenure_host_missing")).isOne();
    world.start(host);
    awaitReady(world, "Running", Condition.TRUE);
    eventually(() -> assertThat(other.metric("tenure_host_missing")).isZero());
  }

  private static void awaitReady(World world, String phase, String ready) {
    eventually(
        () -> {
          HostProcess.Status status = world.get("acme", HostProcess.class, "a").status();
          assertThat(status.phase()).isEqualTo(phase);
          assertThat(Condition.find(status.conditions(), Condition.READY).orElseThrow().status())
              .isEqualTo(ready);
        });
  }
}
