package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Server;
import support.ApiProxy;
import support.ApiProxy.Seen;
import support.Logs;
import support.OnEachProvider;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

class ReplicasTest {
  private static final String LEASES = "controllers: [subnetlease]\n";
  private static final String FAST = LEASES + "replicas: {leaseDuration: 3s, renewInterval: 200ms}";

  @OnEachProvider
  void twoReplicasGrantDisjointBlocks(World world) {
    world.start(LEASES);
    world.start(LEASES);
    Fleet.awaitSharing(world, 2);
    List<String> names = List.of("a", "b", "c", "d");

    IntStream.range(0, 50).forEach(n -> world.workspace("w" + n));
    names.parallelStream().forEach(name -> Fleet.createEverywhere(world, 50, name, ""));

    assertThat(names.stream().flatMap(name -> Fleet.awaitEverywhere(world, 50, name).stream()))
        .hasSize(200)
        .doesNotHaveDuplicates();
  }

  @OnEachProvider
  void aTenantsQuotaHoldsAcrossItsWorkspacesAndReplicas(World world) {
    String config = LEASES + "subnets: {pools: [{tenantQuota: 5}]}";
    world.start(config);
    world.start(config);
    Fleet.awaitSharing(world, 2);
    IntStream.range(0, 12).forEach(n -> world.workspace("w" + n));

    IntStream.range(0, 12)
        .parallel()
        .forEach(n -> world.create("w" + n, SubnetLease.class, "a", ""));

    eventually(
        () ->
            assertThat(IntStream.range(0, 12))
                .map(
                    n ->
                        world
                            .get("w" + n, SubnetLease.class, "a")
                            .status()
                            .conditions()
                            .get(0)
                            .reason())
                .containsOnly("Allocated", "QuotaExceeded")
                .filteredOn("Allocated"::equals)
                .hasSize(5));
  }

  @OnEachProvider
  void quotaHoldsAcrossAHandover(World world) {
    String config = LEASES + "subnets: {pools: [{cidr: 10.100.0.0/16, quota: 1}]}";
    Tenure first = world.start(config);
    world.start(config);
    Fleet.awaitSharing(world, 2);
    Fleet.createEverywhere(world, 10, "a", "");
    List<String> granted = Fleet.awaitEverywhere(world, 10, "a");

    world.stop(first);
    Fleet.createEverywhere(world, 10, "b", "");

    eventually(
        () ->
            assertThat(IntStream.range(0, 10))
                .extracting(n -> world.get("w" + n, SubnetLease.class, "b").status().conditions())
                .allMatch(conditions -> conditions.get(0).reason().equals("QuotaExceeded")));
    assertThat(Fleet.awaitEverywhere(world, 10, "a")).isEqualTo(granted);
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void replicasWhoseLeaseCallsAllTimedOutShareAgain(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Logs logs = world.closing(new Logs());
    world.start(world.tenure(FAST).kubeconfig(proxy.kubeconfig("operator")));
    world.start(world.tenure(FAST).kubeconfig(proxy.kubeconfig("operator")));
    Fleet.awaitSharing(world, 2);

    // Each call hangs for a third of the lease duration.
    AtomicInteger hung = new AtomicInteger();
    Runnable heal = proxy.when(seen -> seen.has("/leases"), passage -> hung.incrementAndGet());
    eventually(() -> assertThat(hung).hasValueGreaterThan(12));
    Fleet.createEverywhere(world, 10, "a", "");
    assertThat(logs.warnings()).anyMatch(line -> line.contains("was not renewed in time"));
    assertThat(proxy.seen(seen -> seen.has("/status"))).isEmpty();
    heal.run();

    assertThat(Fleet.awaitEverywhere(world, 10, "a")).doesNotHaveDuplicates();
    Fleet.awaitSharing(world, 2);
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aPausedReplicasLateWritesOverwriteNothing(KubernetesWorld world) throws IOException {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Queue<ApiProxy.Passage> late = new ConcurrentLinkedQueue<>();
    Runnable heal = proxy.when(seen -> seen.has("/status"), late::add);
    world.create("w0", SubnetLease.class, "a", "");
    Server paused = OperatorProcess.run(world, world.settings(FAST), proxy.kubeconfig("operator"));
    eventually(() -> assertThat(late).isNotEmpty());
    OperatorProcess.signal(paused, "STOP");
    heal.run();
    world.start(FAST);
    world.patch("w0", SubnetLease.class, "a", "spec: {prefix: 10.100.99.0/24}");
    Fleet.createEverywhere(world, 10, "b", "");
    Fleet.awaitEverywhere(world, 10, "b");
    eventually(() -> assertThat(Fleet.awaitGrant(world, "w0", "a")).isEqualTo("10.100.99.0/24"));
    SubnetLease settled = world.get("w0", SubnetLease.class, "a");
    int sent = proxy.seen(ReplicasTest::isWork).size();

    Runnable admit = proxy.when(seen -> seen.has("/leases"), passage -> passage.answer(500, ""));
    int renewals = proxy.seen(seen -> seen.has("/leases")).size();
    late.forEach(ApiProxy.Passage::forward);
    OperatorProcess.signal(paused, "CONT");
    eventually(
        () ->
            assertThat(proxy.seen(seen -> seen.has("/leases"))).hasSizeGreaterThan(renewals + 12));

    assertThat(proxy.seen(ReplicasTest::isWork)).hasSize(sent);
    admit.run();
    Fleet.awaitSharing(world, 2);
    assertThat(world.get("w0", SubnetLease.class, "a")).isEqualTo(settled);
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void theCheckerCatchesALedgerWithoutItsPrecondition(KubernetesWorld world) {
    Checker checker = world.closing(new History(world)).checker();
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    String config = LEASES + "subnets: {pools: [{cidr: 10.100.0.0/18}]}";
    // With no watch of the ledger, only the precondition tells a replica of the other's grants.
    proxy.when(seen -> seen.isWatch() && seen.has("/configmaps"), passage -> {});
    world.start(world.tenure(config).kubeconfig(proxy.kubeconfig("operator")));
    world.start(world.tenure(config).kubeconfig(proxy.kubeconfig("operator")));
    Fleet.awaitSharing(world, 2);
    Fleet.createEverywhere(world, 24, "guarded", "");
    Fleet.awaitEverywhere(world, 24, "guarded");
    eventually(() -> assertThat(checker.grants()).isEqualTo(24));
    assertThat(checker.violations()).isEmpty();

    proxy.when(
        seen -> seen.isWrite() && seen.has("/configmaps"),
        passage ->
            passage
                .edited(body -> body.replaceFirst(",\"resourceVersion\":\"\\d+\"", ""))
                .forward());
    Fleet.createEverywhere(world, 24, "exposed", "spec: {prefix: 10.100.40.0/24}");

    eventually(() -> assertThat(checker.violations()).anyMatch(line -> line.startsWith("overlap")));
  }

  private static boolean isWork(Seen seen) {
    return seen.isWrite() && seen.has("/subnetleases");
  }
}
