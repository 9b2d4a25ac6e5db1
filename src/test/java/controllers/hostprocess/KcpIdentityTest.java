package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.Exported;
import api.HostProcess;
import api.SubnetLease;
import host.process.Script;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import kube.Kind;
import kube.kcp.Kcp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import standin.StandIn;
import support.KcpWorld;
import support.Logs;
import support.OnEachKcp;
import support.OnTwoShards;
import testkit.World;
import verticles.Tenure;

/**
 * A workspace is the Workspace object that proved it, never a cluster's name, and no error undoes a
 * proof. Only {@code acme} may run the program, so a running process shows a verified path.
 */
class KcpIdentityTest {
  private static final String LEASES = "subnetlease, hostprocess]";

  @OnEachKcp
  void theShippedAccountVerifiesPathsOnceRootIsBound(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    stage.create("a", "idle", "");
    Tenure tenure = world.unscoped(stage.allowing(1)).kubeconfig(world.accountKubeconfig());
    world.deploy(tenure);
    assertThat(stage.await("a", "Failed/NotAllowed").message()).contains("run `tenure install`");
    assertThat(tenure.ready()).isFalse();

    world.bindRoot();

    stage.await("a", "Running");
    eventually(() -> assertThat(tenure.ready()).isTrue());
  }

  @OnTwoShards
  void theShippedAccountServesBothShards(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    world.workspaceOn(1, "acme");
    world.workspaceOn(0, "acme:shop");
    world.bindRoot();
    stage.create("a", "idle", "");
    world.create("acme:shop", SubnetLease.class, "a", "");

    world.start(world.tenure(config(stage)).kubeconfig(world.accountKubeconfig()));

    stage.await("a", "Running");
    assertThat(lease(world, "acme:shop").holderRef()).startsWith(world.path("acme:shop"));
  }

  @OnEachKcp
  void aMountTakesNoOthersClusterUnderItsPath(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    String victim = world.workspace("acme");
    stage.create("a", "idle", "");
    // Its parent is listed first, and its name sorts first.
    String workspaces = world.root("root:" + world.name()) + Kcp.WORKSPACE.path("");
    String mount =
        "{apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, metadata: {name: a}, spec: {mount: {ref: {apiVersion: v1, kind: ConfigMap, name: x}}}}";
    world.admin().send(HttpMethod.POST, workspaces, world.yaml(mount));
    world
        .admin()
        .send(HttpMethod.PATCH, workspaces + "/a", world.yaml("spec: {cluster: '" + victim + "'}"));
    world.create("acme", SubnetLease.class, "a", "");

    world.start(config(stage));

    stage.await("a", "Running");
    assertThat(lease(world, "acme").holderRef()).startsWith(world.path("acme") + "/");
  }

  @OnTwoShards
  void aNamesakeOnAnotherShardIsNeverTakenForTheFirst(KcpWorld world) throws IOException {
    Logs logs = world.closing(new Logs());
    Stage stage = new Stage(world);
    world.workspaceOn(0, "acme");
    world.workspaceOn(1, "other");
    stage.create("a", "idle", "");
    world.create("acme", SubnetLease.class, "a", "");
    Tenure tenure = world.start(config(stage));
    long pid = stage.await("a", "Running").runtime().pid();
    String block = lease(world, "acme").prefix();

    impersonate(world, stage);
    eventually(
        () -> assertThat(logs.warnings()).anyMatch(line -> line.contains("a second cluster")));
    world.stop(tenure);
    tenure = world.start(config(stage));
    world.create("other", SubnetLease.class, "a", "");
    assertThat(lease(world, "other").prefix()).isNotEqualTo(block);
    assertThat(world.get("twin", SubnetLease.class, "a").status()).isNull();
    String bindings = world.collection("twin", Kcp.BINDING);
    world.admin().send(HttpMethod.DELETE, bindings + "/leases", null);
    eventually(() -> assertThat(world.admin().find(bindings + "/leases")).isEmpty());
    world.create("other", SubnetLease.class, "b", "spec: {prefix: " + block + "}");

    eventually(
        () ->
            assertThat(world.get("other", SubnetLease.class, "b").status().phase())
                .isEqualTo("Pending"));
    assertThat(stage.script.starts("twin")).isEmpty();
    assertThat(stage.script.starts("a")).containsExactly(pid);
    assertThat(Script.alive(pid)).isTrue();
  }

  /** No real shard can be stopped here, as the first one holds the ledger. */
  @Test
  void aNamesakeGainsNothingWhileTheFirstOnesShardIsDown() throws Exception {
    try (KcpWorld world = KcpWorld.onStandIn()) {
      Stage stage = new Stage(world);
      world.workspaceOn(0, "acme");
      world.workspaceOn(1, "other");
      stage.create("a", "idle", "");
      Tenure tenure = world.start(config(stage));
      long pid = stage.await("a", "Running").runtime().pid();
      world.stop(tenure);
      impersonate(world, stage);
      world.create("other", HostProcess.class, "a", stage.spec("idle", "other", ""));
      StandIn.get().fail(call -> call.contains(world.shards().shardUrl(0)), 503, true, 0);

      world.start(config(stage));

      stage.await("other", "a", "Failed/NotAllowed");
      assertThat(world.get("twin", HostProcess.class, "a").status()).isNull();
      assertThat(Script.alive(pid)).isTrue();
    }
  }

  @OnTwoShards
  void aNamesakeOfAWorkspaceThatBindsNothingGetsNoPath(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    world.unboundWorkspace("acme", KcpWorld.on(0));
    world.bindRoot();
    impersonate(world, stage);

    world.start(world.unscoped(config(stage)));

    assertThat(stage.await("twin", "a", "Failed/NotAllowed").message()).contains("on this shard");
  }

  @OnTwoShards
  void startingTogetherWithTheParentsShardStopsNothing(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    world.workspaceOn(1, "org");
    world.workspaceOn(0, "org:acme");
    String config = config(stage).replace("$root:acme", "$root:org:acme");
    world.create("org:acme", HostProcess.class, "a", stage.spec("idle", "a", ""));
    Tenure tenure = world.start(world.unscoped(config));
    long pid = stage.await("org:acme", "a", "Running").runtime().pid();
    world.stop(tenure);

    world.shards().stopShard(1);
    tenure = world.start(world.unscoped(config));
    world.create("org:acme", HostProcess.class, "b", stage.spec("idle", "b", ""));
    stage.await("org:acme", "b", "Running");
    world.stop(tenure);
    world.forgetIdentities();
    world.shards().startShard(1);
    world.start(world.unscoped(config));

    world.create("org:acme", HostProcess.class, "c", stage.spec("idle", "c", ""));
    stage.await("org:acme", "c", "Running");
    assertThat(stage.script.starts("a")).containsExactly(pid);
    assertThat(Script.alive(pid)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"403, true", "404, true", "403, false", "404, false"})
  void aRefusedListOfWorkspacesStopsNothing(int code, boolean recorded) throws Exception {
    try (KcpWorld world = KcpWorld.onStandIn()) {
      Stage stage = new Stage(world);
      stage.create("a", "idle", "");
      Tenure tenure = world.start(world.unscoped(config(stage)));
      long pid = stage.await("a", "Running").runtime().pid();
      world.stop(tenure);
      if (!recorded) {
        world.forgetIdentities();
      }
      Runnable heal =
          StandIn.get().fail(call -> call.matches(".*/services/.*/workspaces.*"), code, false, 0);
      world.deploy(world.unscoped(config(stage)));
      eventually(
          () ->
              assertThat(StandIn.get().calls())
                  .filteredOn(call -> call.matches(".*/services/.*/workspaces\\?limit.*"))
                  .hasSizeGreaterThan(12));

      stage.await("a", "Running");
      heal.run();
      stage.create("b", "idle", "");
      stage.await("b", "Running");
      assertThat(stage.script.starts("a")).containsExactly(pid);
    }
  }

  @OnTwoShards
  void deletionsCountAfterAShardsAddressHasChanged(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    world.workspaceOn(1, "acme");
    stage.create("a", "idle", "");
    stage.create("b", "idle", "");
    world.create("acme", SubnetLease.class, "a", "");
    Tenure tenure = world.start(config(stage));
    long first = stage.await("a", "Running").runtime().pid();
    long second = stage.await("b", "Running").runtime().pid();
    lease(world, "acme");
    String old = world.shards().shardUrl(1);

    world.shards().changeAddress(1);
    // kcp publishes a shard's new address when one of its bindings changes.
    world.workspaceOn(1, "later");
    String record = world.home(Kind.of(ConfigMap.class)) + "/tenure-endpoints";
    eventually(
        () ->
            assertThat(world.admin().find(record).orElseThrow().path("data").toString())
                .doesNotContain(old));
    stage.delete("a");
    world.delete("acme", SubnetLease.class, "a");

    Script.awaitEnd(first);
    eventually(
        () -> assertThat(tenure.leases().list(LeaseKind.SUBNET).await().indefinitely()).isEmpty());
    assertThat(Script.alive(second)).isTrue();
  }

  @OnTwoShards
  void aMigrationIsNoDeletion(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    world.workspaceOn(0, "acme");
    world.workspaceOn(0, "other");
    stage.create("a", "idle", "");
    world.create("acme", SubnetLease.class, "a", "");
    world.start(config(stage) + "subnets: {pools: [{coolDown: 0s}]}");
    long pid = stage.await("a", "Running").runtime().pid();
    String block = lease(world, "acme").prefix();

    Runnable arrive = world.shards().beginMigration(world.path("acme"));
    world.create("other", SubnetLease.class, "a", "");
    assertThat(lease(world, "other").prefix()).isNotEqualTo(block);
    arrive.run();
    // kcp serves a kind on a shard only once a binding has been made there.
    world.workspaceOn(1, "neighbour");
    world
        .admin()
        .waitUntil(
            "acme",
            () -> world.admin().answers(world.collection("acme", Kind.of(HostProcess.class))));

    stage.create("b", "idle", "");
    stage.await("b", "Running");
    assertThat(stage.script.starts("a")).containsExactly(pid);
    stage.delete("a");
    Script.awaitEnd(pid);
    assertThat(lease(world, "acme").prefix()).isEqualTo(block);
  }

  private static String config(Stage stage) {
    return stage.allowing(5).replace("hostprocess]", LEASES);
  }

  /** Gives {@code twin} the name, the path and the objects of {@code acme}. */
  private static void impersonate(KcpWorld world, Stage stage) {
    world.namesake("twin", "acme");
    world.annotateCluster("twin", "kcp.io/path: '$root:acme'");
    world.bind("twin", Exported.APPLICATIONS, "leases");
    world.bind("twin", Exported.HOST_PROCESSES, "processes");
    world.create("twin", SubnetLease.class, "a", "");
    world.create("twin", HostProcess.class, "a", stage.spec("idle", "twin", ""));
  }

  private static SubnetLease.Status lease(World world, String workspace) {
    eventually(
        () ->
            assertThat(world.get(workspace, SubnetLease.class, "a").status().prefix()).isNotNull());
    return world.get(workspace, SubnetLease.class, "a").status();
  }
}
