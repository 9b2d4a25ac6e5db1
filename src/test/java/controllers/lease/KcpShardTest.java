package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.deleteLedger;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.pending;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Exported;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import kube.Kind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import settings.Settings;
import standin.StandIn;
import support.KcpWorld;
import support.Logs;
import verticles.Tenure;

/** Faults that only the stand-in can cause. The workspace far is on shard 1, near on shard 0. */
class KcpShardTest {
  private final StandIn kcp = StandIn.get();
  private final KcpWorld world = KcpWorld.onStandIn();
  private Tenure tenure;

  @BeforeEach
  void grantOnBothShards() {
    world.workspace("far");
    world.workspace("near");
    tenure = world.start(SUBNETS);
    grant(world, "far", "a", "", 0);
    grant(world, "near", "a", "", 1);
    assertThat(kcp.shardOf(world.path("far"))).isEqualTo(1);
  }

  @AfterEach
  void close() throws Exception {
    world.close();
  }

  @Test
  void aUrlThatLeavesAndReturnsFreesNothingAndIsWatchedOnce() {
    eventually(() -> assertThat(farWatches()).hasSize(5));

    kcp.hideEndpoint(world.provider(), Exported.APPLICATIONS, 1, true);
    world.delete("near", SubnetLease.class, "a");
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0)));
    world.stop(tenure);
    tenure = world.start(SUBNETS);
    grant(world, "near", "b", "purpose: b", 2);
    assertThat(ledger(tenure)).containsExactly(subnet(0), subnet(2));

    kcp.hideEndpoint(world.provider(), Exported.APPLICATIONS, 1, false);
    grant(world, "far", "b", "purpose: b", 3);
    eventually(() -> assertThat(farWatches()).hasSize(5).doesNotHaveDuplicates());
  }

  @Test
  void aUrlIsForgottenOnceItShowsNoBindings() {
    assertThat(record()).contains(kcp.shardUrl(1));

    world.deleteWorkspace("far");

    eventually(() -> assertThat(record()).doesNotContain(kcp.shardUrl(1)));
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(1)));
  }

  @Test
  void aShardThatIsDownHoldsUpNoOtherAndKeepsItsGrantsUntilItIsRetired() {
    kcp.stopShard(1);
    grant(world, "near", "b", "purpose: b", 2);
    kcp.startShard(1);
    grant(world, "far", "b", "purpose: b", 3);

    world.stop(tenure);
    kcp.stopShard(1);
    kcp.hideEndpoint(world.provider(), Exported.APPLICATIONS, 1, true);
    create(world, "near", "c", "purpose: c");
    Logs logs = world.closing(new Logs());
    tenure = world.deploy(world.tenure(SUBNETS));
    eventually(() -> assertThat(logs.warnings()).anyMatch(line -> line.contains("retiredShards")));
    granted(world, "near", "c", subnet(4));
    eventually(() -> assertThat(tenure.ready()).isTrue());
    kcp.startShard(1);
    assertThat(ledger(tenure)).hasSize(5);

    world.stop(tenure);
    kcp.stopShard(1);
    Settings retiring = world.settings(SUBNETS).with("kcp.retiredShards", List.of(kcp.shardUrl(1)));
    tenure =
        world.start(new Tenure(world.vertx(), retiring).kubeconfig(world.operatorKubeconfig()));
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(1), subnet(2), subnet(4)));
  }

  @Test
  void withAShardDownAtStartOnlyTheSweepWaitsForIt() {
    grant(world, "far", "gone", "", 2);
    world.stop(tenure);
    world.delete("far", SubnetLease.class, "gone");
    world.delete("near", SubnetLease.class, "a");
    create(world, "near", "a", "");
    kcp.stopShard(1);

    world.start(tenure);
    granted(world, "near", "a", subnet(1));
    grant(world, "near", "b", "", 3);
    assertThat(ledger(tenure)).hasSize(4);

    kcp.startShard(1);
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0), subnet(1), subnet(3)));
  }

  @Test
  void withAShardDownAndTheLedgerLostNothingNewIsGrantedUntilItReturns() {
    world.stop(tenure);
    deleteLedger(world);
    kcp.stopShard(1);

    world.start(tenure);
    create(world, "near", "b", "");
    pending(world, "near", "b", "AllocateFailed");
    granted(world, "near", "a", subnet(1));

    kcp.startShard(1);
    granted(world, "near", "b", subnet(2));
    granted(world, "far", "a", subnet(0));
  }

  @Test
  void anExpiredWatchListsItsOwnShardAgainAndACutOneResumes() {
    eventually(() -> assertThat(farWatches()).hasSize(5));
    int before = kcp.calls().size();

    kcp.bookmarkWatches("subnetleases");
    kcp.cutWatches(kcp.shardUrl(0));
    kcp.expireWatches(kcp.shardUrl(1));

    grant(world, "far", "b", "purpose: b", 2);
    grant(world, "near", "b", "purpose: b", 3);
    Predicate<String> lists = call -> call.matches(".*/subnetleases\\?limit=\\d\\d+");
    eventually(() -> assertThat(kcp.calls().stream().skip(before)).anyMatch(lists));
    assertThat(kcp.calls().stream().skip(before).filter(lists))
        .allMatch(call -> call.contains(kcp.shardUrl(1)));
    assertThat(ledger(tenure)).hasSize(4);
  }

  @Test
  void refusedWritesAreRetriedAndFreeNothing() {
    int next = 2;
    for (int code : List.of(403, 404, 429, 503)) {
      AtomicBoolean armed = new AtomicBoolean(true);
      kcp.fail(
          call -> call.startsWith("PATCH " + kcp.shardUrl(1)) && armed.getAndSet(false),
          code,
          code != 429,
          code > 404 ? 1 : 0);
      grant(world, "far", "l" + code, "purpose: p" + code, next++);
      assertThat(armed).isFalse();
    }
    assertThat(ledger(tenure)).hasSize(next);
  }

  @Test
  void objectsThatShowBeforeTheirBindingIsReadyAreHeld() {
    kcp.holdReady(true);
    create(world, "late", "a", "");
    grant(world, "far", "b", "purpose: b", 2);
    assertThat(world.get("late", SubnetLease.class, "a").status()).isNull();

    kcp.holdReady(false);

    granted(world, "late", "a", subnet(3));
  }

  /** Those of bindings, Workspaces and leases. */
  private List<String> farWatches() {
    return kcp.watches().stream()
        .filter(url -> url.startsWith(kcp.shardUrl(1)))
        .map(url -> url.substring(0, url.indexOf('?')))
        .toList();
  }

  private String record() {
    String url = world.home(Kind.of(ConfigMap.class)) + "/tenure-endpoints";
    return world.admin().send(HttpMethod.GET, url, null).path("data").toString();
  }
}
