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
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import api.ClusterRef;
import api.SubnetLease;
import bus.BusyException;
import bus.Change;
import bus.Grant;
import bus.Leases;
import bus.RefusedException;
import bus.transport.Bus;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import ledger.LeaseObject;
import org.junit.jupiter.api.Test;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

/** Leases that the host takes over the event bus, and their mirrors. */
class HostLeaseTest {
  @Test
  void aMirrorIsNamedAfterItsKey() {
    assertThat(LeaseObject.mirrorName(LeaseKind.SUBNET, new LeaseKey("root:acme", "web", "nodes")))
        .isEqualTo("subnetlease-85d502648e8e26d8");
  }

  @OnEachProvider
  void aFollowerThatFailsOnOneChangeStillGetsTheNext(World world) {
    Leases leases = world.start(SUBNETS).leases();
    List<String> found = new CopyOnWriteArrayList<>();
    leases
        .follow(
            LeaseKind.SUBNET,
            change -> {
              found.add(change.grant().value());
              throw new IllegalStateException("the follower's own fault");
            })
        .await()
        .indefinitely();

    leases.subnet(world.path("acme"), "web", "a").await().indefinitely();
    leases.subnet(world.path("acme"), "web", "b").await().indefinitely();
    eventually(() -> assertThat(found).containsExactly(subnet(0), subnet(1)));
  }

  @OnEachProvider
  void oneKeyAcquiredTwiceHasOneGrantOneChangeAndAMirrorThatIsKeptUp(World world) {
    world.workspace("acme");
    Tenure tenure = world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/24}]}");
    List<Change> changes = new CopyOnWriteArrayList<>();
    tenure.leases().changes(LeaseKind.SUBNET).subscribe().with(changes::add);
    LeaseKey key = new LeaseKey(world.path("acme"), "web", "nodes");
    Uni<Grant> acquire = tenure.leases().acquire(LeaseKind.SUBNET, key, Wish.ANY);
    String mirror = LeaseObject.mirrorName(LeaseKind.SUBNET, key);

    assertThat(Uni.join().all(acquire, acquire).andFailFast().await().indefinitely())
        .extracting(Grant::value)
        .containsExactly(subnet(0), subnet(0));
    SubnetLease first = granted(world, "acme", mirror, subnet(0));
    assertThat(first.metadata().getLabels()).containsEntry(LeaseObject.MIRROR_LABEL, "true");
    assertThat(first.spec())
        .isEqualTo(
            new SubnetLease.Spec(
                new ClusterRef(null, "Cluster", "web", key.workspace()),
                "nodes",
                subnet(0),
                null,
                null));

    world.delete("acme", SubnetLease.class, mirror);
    assertThat(granted(world, "acme", mirror, subnet(0)).uid()).isNotEqualTo(first.uid());
    world.patch(
        "acme",
        SubnetLease.class,
        mirror,
        "{spec: {prefix: 10.9.9.0/24, pool: x}, metadata: {labels: null}}");
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, mirror).spec())
                .isEqualTo(first.spec()));
    assertThat(changes).extracting(Change::freed).containsExactly(false);

    tenure.leases().release(LeaseKind.SUBNET, key).await().indefinitely();
    assertThat(ledger(tenure)).isEmpty();
    tenure.leases().release(LeaseKind.SUBNET, key).await().indefinitely();
    eventually(() -> assertThat(world.find("acme", SubnetLease.class, mirror)).isEmpty());
    assertThat(changes).extracting(Change::freed).containsExactly(false, true);
  }

  @OnEachProvider
  void aRefusalComesAtOnceAndQueuesNothing(World world) {
    Tenure tenure = world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/24, quota: 0}]}");
    Leases leases = tenure.leases();
    leases.subnet("", "web", "first").await().indefinitely();

    assertThatThrownBy(() -> leases.subnet("", "web", "second").await().indefinitely())
        .isInstanceOf(RefusedException.class)
        .hasMessageStartingWith("AllocateFailed");
    assertThatThrownBy(() -> leases.subnet("", "a/b", "c").await().indefinitely())
        .hasMessageStartingWith("InvalidSpec");
    assertThatThrownBy(() -> leases.port("", "web", "api").await().indefinitely())
        .hasMessageContaining("add portlease to controllers");
    leases.release(LeaseKind.SUBNET, new LeaseKey("", "web", "first")).await().indefinitely();
    assertThat(ledger(tenure)).isEmpty();
  }

  @OnEachProvider
  void aReservedNameIsRefusedOrIfLabelledDeleted(World world) {
    world.start(SUBNETS);
    create(world, "acme", "subnetlease-0123456789abcdef", "");
    world.create(
        "acme",
        SubnetLease.class,
        "subnetlease-fedcba9876543210",
        "metadata: {labels: {socialweb.computer/mirror: 'true'}}");

    pending(world, "acme", "subnetlease-0123456789abcdef", "InvalidSpec");
    eventually(
        () ->
            assertThat(world.find("acme", SubnetLease.class, "subnetlease-fedcba9876543210"))
                .isEmpty());
  }

  @OnEachProvider
  void aHostLeaseOutlivesItsWorkspaceAndIsMirroredWhenThatReturns(World world) {
    Tenure tenure = world.start(SUBNETS);
    Grant grant = tenure.leases().subnet(world.path("acme"), "web", "nodes").await().indefinitely();
    String mirror = LeaseObject.mirrorName(LeaseKind.SUBNET, grant.key());
    grant(world, "acme", "own", "", 1);
    granted(world, "acme", mirror, subnet(0));

    world.deleteWorkspace("acme");
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0)));
    grant(world, "other", "next", "", 2);
    world.workspace("acme");
    granted(world, "acme", mirror, subnet(0));
  }

  @OnEachProvider
  void afterALostLedgerAMirrorsValueIsKeptForItsKey(World world) {
    world.workspace("acme");
    Tenure tenure = world.start(SUBNETS);
    Uni<Grant> acquire = tenure.leases().subnet(world.path("acme"), "web", "nodes");
    granted(
        world,
        "acme",
        LeaseObject.mirrorName(LeaseKind.SUBNET, acquire.await().indefinitely().key()),
        subnet(0));
    world.stop(tenure);
    deleteLedger(world);
    create(world, "other", "newcomer", "");
    world.start(tenure);

    granted(world, "other", "newcomer", subnet(1));
    assertThat(acquire.await().indefinitely().value()).isEqualTo(subnet(0));
  }

  @OnEachProvider
  void twoReplicasThatAcquireTheSameKeysAgreeOnEach(World world) {
    List<Tenure> replicas = List.of(world.start(SUBNETS), world.start(SUBNETS));
    List<Uni<Grant>> acquires =
        IntStream.range(0, 80)
            .mapToObj(i -> replicas.get(i % 2).leases().subnet("", "web", "p" + i / 2))
            .toList();
    List<Grant> grants = Uni.join().all(acquires).andFailFast().await().atMost(World.PATIENCE);

    assertThat(Set.copyOf(grants)).hasSize(40).extracting(Grant::value).doesNotHaveDuplicates();
  }

  @OnEachProvider
  void requestsPastTheBoundFailAtOnce(World world) {
    Tenure tenure = world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/24}]}");
    // One event-loop task sends them all, so no answer can come back in between.
    CompletableFuture<Throwable> first = new CompletableFuture<>();
    world
        .vertx()
        .runOnContext(
            go ->
                IntStream.rangeClosed(0, Bus.MAX_IN_FLIGHT)
                    .forEach(
                        i ->
                            tenure
                                .leases()
                                .subnet("", "web", "p")
                                .subscribe()
                                .with(grant -> {}, first::complete)));

    assertThat(first).succeedsWithin(World.PATIENCE).isInstanceOf(BusyException.class);
  }
}
