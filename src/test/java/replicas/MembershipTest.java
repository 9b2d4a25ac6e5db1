package replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import kube.Kind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Server;
import support.ApiProxy;
import support.ApiProxy.Seen;
import support.Logs;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;

@ExtendWith(TenureExtension.class)
class MembershipTest {
  /** Nothing that passes under these can have waited for a Lease to run out, or for a renewal. */
  private static final String SLOW = "replicas: {leaseDuration: 1h, renewInterval: 20m}\n";

  private static final String FAST = "replicas: {leaseDuration: 2s, renewInterval: 100ms}\n";
  private static final int ALL = Replica.WORKSPACES.size();

  private KubernetesWorld world;

  @BeforeEach
  void keep(KubernetesWorld given) {
    world = given;
  }

  @Test
  void aLoneReplicaHoldsEverythingAfterOneWriteAndLeavesNothing() {
    ApiProxy proxy = proxy();
    Replica lone = Replica.join(world, SLOW, proxy.kubeconfig("operator"), "a", "b");

    awaitShared("a", lone);
    awaitShared("b", lone);
    assertThat(proxy.seen(Seen::isWrite)).hasSize(1);
    assertThat(world.directory().resolve("state")).doesNotExist();
    lone.close();
    assertThat(world.admin().find(leases()).orElseThrow().path("items")).isEmpty();
  }

  @Test
  void aReplicaThatJoinsOrLeavesMovesOnlyItsShare() {
    Replica first = join(SLOW, "a");
    Replica second = join(SLOW, "a");
    awaitShared("a", first, second);
    OwnedWorkspaces before = first.share("a").now();

    Replica third = join(SLOW, "a");
    awaitShared("a", first, second, third);
    Set<String> kept = first.held("a");
    OwnedWorkspaces during = first.share("a").now();
    assertThat(kept).allMatch(id -> during.term(id) == before.term(id));

    third.close();
    awaitShared("a", first, second);
    OwnedWorkspaces after = first.share("a").now();
    assertThat(Replica.WORKSPACES)
        .allMatch(id -> after.holds(id) == before.holds(id))
        .filteredOn(after::holds)
        .allMatch(id -> (after.term(id) == before.term(id)) == kept.contains(id));
  }

  @Test
  void aControllersWorkspacesGoOnlyToThoseThatRunIt() {
    Replica both = join(SLOW, "a", "b");
    Replica one = join(SLOW, "a");

    awaitShared("a", both, one);
    awaitShared("b", both);
  }

  @Test
  void aReplicaThatCannotRenewStopsBeforeAnotherStartsAndRejoins() {
    ApiProxy proxy = proxy();
    Replica cutOff = Replica.join(world, FAST, proxy.kubeconfig("operator"), "a");
    Replica other = join(FAST, "a");
    awaitShared("a", cutOff, other);
    OwnedWorkspaces before = cutOff.share("a").now();
    Queue<Set<String>> heldWhenTaken = new ConcurrentLinkedQueue<>();

    Runnable heal = proxy.when(seen -> seen.has("/leases"), passage -> {});
    Cancellable watching =
        other
            .share("a")
            .changes()
            .filter(owned -> owned.replicas() == 1)
            .subscribe()
            .with(owned -> heldWhenTaken.add(cutOff.held("a")));
    awaitShared("a", other);
    watching.cancel();
    assertThat(heldWhenTaken).isNotEmpty().allMatch(Set::isEmpty);

    heal.run();
    awaitShared("a", cutOff, other);
    OwnedWorkspaces after = cutOff.share("a").now();
    assertThat(cutOff.held("a")).noneMatch(id -> after.term(id) == before.term(id));
  }

  @Test
  void aRenewalWhoseReplyIsLostCostsNoWorkspace() {
    ApiProxy proxy = proxy();
    String config = "replicas: {leaseDuration: 1h, renewInterval: 50ms}";
    Replica lone = Replica.join(world, config, proxy.kubeconfig("operator"), "a");
    awaitShared("a", lone);
    OwnedWorkspaces before = lone.share("a").now();

    proxy.once(Seen::isWrite, ApiProxy.Passage::loseReply);
    int writes = proxy.seen(Seen::isWrite).size();

    eventually(() -> assertThat(proxy.seen(Seen::isWrite)).hasSizeGreaterThan(writes + 3));
    assertThat(lone.share("a").now()).isSameAs(before);
  }

  @Test
  void aLeaseOfAnUnknownVersionBlocksEveryGainUntilItGoes() {
    Logs logs = world.closing(new Logs());
    world
        .admin()
        .send(
            HttpMethod.POST,
            leases(),
            world.yaml(
                """
                metadata:
                  name: newer
                  labels: {socialweb.computer/membership: replica}
                  annotations: {socialweb.computer/claims: '{"version": 2}'}
                spec: {leaseDurationSeconds: 3600}
                """));
    Replica replica = join(SLOW, "a");

    assertThat(firstHolding(replica, "a").holds("w1")).isFalse();
    assertThat(logs.warnings()).anyMatch(line -> line.contains("newer is damaged or from a newer"));
    world.admin().send(HttpMethod.DELETE, leases() + "/newer", null);
    awaitShared("a", replica);
  }

  @Test
  void aSecondOperatorOnOneStateDirectorySaysSoAndWaitsItsTurn() {
    Logs logs = world.closing(new Logs());
    Replica first = join(SLOW, "host", "a");
    eventually(() -> assertThat(first.hosts()).isTrue());
    Replica second = join("replicas: {leaseDuration: 1h, renewInterval: 100ms}", "host", "a");

    awaitShared("a", first, second);
    assertThat(second.hosts()).isFalse();
    assertThat(logs.warnings()).anyMatch(line -> line.contains("another operator holds the state"));
    first.close();
    eventually(() -> assertThat(second.hosts()).isTrue());
  }

  @Test
  void theHostRoleMovesToAnotherDirectoryOnlyOnPurpose() {
    Logs logs = world.closing(new Logs());
    Replica first = join(SLOW, "host");
    eventually(() -> assertThat(first.hosts()).isTrue());
    first.close();

    Replica elsewhere = join(SLOW + "stateDir: " + world.directory().resolve("new"), "host", "a");
    awaitShared("a", elsewhere);
    assertThat(elsewhere.hosts()).isFalse();
    assertThat(logs.warnings()).anyMatch(line -> line.contains("delete the Lease tenure-host"));

    world.admin().send(HttpMethod.DELETE, leases() + "/tenure-host", null);
    eventually(() -> assertThat(elsewhere.hosts()).isTrue());
  }

  @Test
  void aCopyOfTheStateDirectoryTakesOverOnlyOnceTheOriginalStops() throws IOException {
    Replica original = join(SLOW, "host", "a");
    eventually(() -> assertThat(original.hosts()).isTrue());
    Path copied = Files.createDirectory(world.directory().resolve("copy"));
    Files.copy(world.directory().resolve("state/identity"), copied.resolve("identity"));

    Replica copy = join(SLOW + "stateDir: " + copied, "host", "a");
    awaitShared("a", original, copy);
    assertThat(List.of(original.hosts(), copy.hosts())).containsExactly(true, false);
    original.close();
    eventually(() -> assertThat(copy.hosts()).isTrue());
  }

  @Test
  void aDamagedIdentityIsNamedAndLeftAloneWhileShardingGoesOn() throws IOException {
    Logs logs = world.closing(new Logs());
    Path identity = Files.createDirectory(world.directory().resolve("state")).resolve("identity");
    Files.writeString(identity, "tenure-state 2 x");

    Replica replica = join(SLOW, "host", "a");

    awaitShared("a", replica);
    assertThat(replica.hosts()).isFalse();
    assertThat(identity).hasContent("tenure-state 2 x");
    assertThat(logs.warnings()).anyMatch(line -> line.contains(identity + " is damaged"));
  }

  @Test
  void theLockOfAKilledProcessLetsItsSuccessorStartAtOnce() throws IOException {
    Server killed =
        OperatorProcess.run(
            world, world.settings(SLOW + "controllers: [cluster]"), world.operatorKubeconfig());
    killed.awaitReady(() -> world.admin().find(leases() + "/tenure-host").isPresent());
    Replica successor = join("replicas: {leaseDuration: 1h, renewInterval: 100ms}", "host");
    assertThat(firstHolding(successor, "host").includesHost()).isFalse();

    killed.kill();

    eventually(() -> assertThat(successor.hosts()).isTrue());
  }

  private static OwnedWorkspaces firstHolding(Replica replica, String controller) {
    return replica.share(controller).changes().toUni().await().atMost(World.PATIENCE);
  }

  /** Waits until the replicas hold each workspace exactly once, and each has a rank of its own. */
  private static void awaitShared(String controller, Replica... replicas) {
    eventually(
        () -> {
          assertThat(Stream.of(replicas).flatMap(each -> each.held(controller).stream()))
              .hasSize(ALL)
              .doesNotHaveDuplicates();
          assertThat(replicas).allMatch(each -> each.held(controller).size() > ALL / 6);
          assertThat(Stream.of(replicas).map(each -> each.share(controller).now()))
              .allMatch(owned -> owned.replicas() == replicas.length)
              .extracting(OwnedWorkspaces::rank)
              .doesNotHaveDuplicates();
        });
  }

  private Replica join(String yaml, String... controllers) {
    return Replica.join(world, yaml, world.operatorKubeconfig(), controllers);
  }

  private ApiProxy proxy() {
    return world.closing(new ApiProxy(world.plane()));
  }

  private String leases() {
    return world.home(Kind.of(Lease.class));
  }
}
