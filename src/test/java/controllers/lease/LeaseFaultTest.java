package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.pending;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import api.SubnetLease;
import bus.Grant;
import bus.Leases;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.ApiProxy;
import support.ApiProxy.Passage;
import support.ApiProxy.Seen;
import support.Lenient;
import support.Logs;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;
import web.Site;

/** Leases while calls fail, answers are lost and watches lag. */
@ExtendWith(TenureExtension.class)
class LeaseFaultTest {
  private static final Predicate<Seen> LEDGER_WRITE =
      seen -> seen.isWrite() && seen.has("/configmaps");
  private static final Predicate<Seen> STATUS_WRITE = seen -> seen.has("/status");
  private static final Predicate<Seen> LEASE_LIST =
      seen -> seen.isList() && seen.has("/subnetleases");
  private static final Predicate<Seen> LEASE_WATCH =
      seen -> seen.isWatch() && seen.has("/subnetleases");

  private KubernetesWorld world;
  private ApiProxy proxy;
  private Tenure tenure;

  @BeforeEach
  void prepare(KubernetesWorld given) {
    world = given;
    proxy = world.closing(new ApiProxy(world.plane()));
    tenure =
        world
            .tenure(
                SUBNETS + "subnets: {pools: [{coolDown: 0s, quota: 1000, cidr: 10.100.0.0/14}]}")
            .kubeconfig(proxy.kubeconfig("operator"));
  }

  @Test
  void aStopBetweenCommitAndStatusLeavesOneRecordWithTheSameValue() {
    Runnable heal = proxy.when(STATUS_WRITE, Passage::cut);
    create(world, "acme", "a", "");
    world.start(tenure);
    eventually(() -> assertThat(proxy.seen(STATUS_WRITE)).isNotEmpty());
    world.stop(tenure);
    heal.run();
    create(world, "aaa", "first", "");
    world.start(tenure);

    granted(world, "acme", "a", subnet(0));
    granted(world, "aaa", "first", subnet(1));
    assertThat(ledger(tenure)).hasSize(2);
  }

  @Test
  void aFailedLedgerWriteShowsNoValueUntilItSucceeds() {
    world.start(tenure);
    grant(world, "acme", "a", "", 0);
    Runnable heal = proxy.when(LEDGER_WRITE, passage -> passage.answer(500, "etcd is away"));
    create(world, "acme", "b", "");

    pending(world, "acme", "b", "AllocateFailed");
    assertThatThrownBy(() -> tenure.leases().subnet("", "web", "x").await().indefinitely())
        .hasMessageStartingWith("AllocateFailed");
    heal.run();
    granted(world, "acme", "b", subnet(1));
  }

  @Test
  void aLedgerWriteWhoseAnswerIsLostGrantsOnce() {
    world.start(tenure);
    grant(world, "acme", "a", "", 0);
    proxy.once(LEDGER_WRITE, Passage::loseReply);

    grant(world, "acme", "b", "", 1);
    assertThat(ledger(tenure)).containsExactly(subnet(0), subnet(1));
  }

  @Test
  void anIncompleteListFreesNothing() {
    world.start(tenure);
    grant(world, "acme", "a", "", 0);
    world.stop(tenure);
    world.delete("acme", SubnetLease.class, "a");
    int before = proxy.seen(LEASE_LIST).size();
    proxy.once(LEASE_LIST, Passage::forward);
    Runnable heal = proxy.when(LEASE_LIST, passage -> passage.answer(500, "a page is missing"));
    world.deploy(tenure);

    eventually(() -> assertThat(proxy.seen(LEASE_LIST)).hasSizeGreaterThan(before + 3));
    assertThat(LeaseFixture.listPages(world).toString()).contains(subnet(0));
    heal.run();
    eventually(() -> assertThat(ledger(tenure)).isEmpty());
  }

  @Test
  void aSlowSweepHoldsNothingUpAndSparesWhatWasGrantedSince() {
    world.start(tenure);
    grant(world, "acme", "gone", "", 0);
    world.stop(tenure);
    world.delete("acme", SubnetLease.class, "gone");
    AtomicReference<CompletableFuture<Void>> steps =
        new AtomicReference<>(new CompletableFuture<>());
    CompletableFuture<Void> released = steps.get();
    proxy.once(LEASE_LIST, Passage::forward);
    proxy.once(
        LEASE_LIST, passage -> passage.forward(step -> steps.set(steps.get().thenRun(step))));

    world.start(tenure);
    eventually(() -> assertThat(steps.get()).isNotSameAs(released));
    grant(world, "acme", "new", "", 1);
    released.complete(null);

    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(1)));
  }

  @Test
  void aFormerOwnersPendingFreeSparesTheLeaseThatWasMadeAgain() {
    String config =
        SUBNETS
            + "replicas: {leaseDuration: 3s, renewInterval: 200ms}\nsubnets: {pools: [{coolDown: 0s}]}";
    Tenure first = world.start(world.tenure(config).kubeconfig(proxy.kubeconfig("operator")));
    grant(world, "acme", "a", "", 0);
    Runnable writes = proxy.when(LEDGER_WRITE, passage -> passage.answer(500, ""));
    int before = proxy.seen(LEDGER_WRITE).size();
    world.delete("acme", SubnetLease.class, "a");
    eventually(() -> assertThat(proxy.seen(LEDGER_WRITE)).hasSizeGreaterThan(before));
    proxy.when(seen -> seen.has("/leases"), passage -> passage.answer(500, ""));
    Logs logs = world.closing(new Logs());
    eventually(
        () -> assertThat(logs.warnings()).anyMatch(line -> line.contains("was not renewed")));
    create(world, "acme", "a", "");
    Tenure second = world.start(config);
    SubnetLease again = granted(world, "acme", "a", subnet(0));
    create(world, "other", "b", "prefix: " + subnet(0));
    pending(world, "other", "b", "RequestedPrefixUnavailable");

    writes.run();
    // Its own grant goes into the same page, after whatever else it had left to write there.
    eventually(
        () ->
            assertThatCode(() -> first.leases().subnet("", "web", "x").await().indefinitely())
                .doesNotThrowAnyException());

    assertThat(world.get("acme", SubnetLease.class, "a")).isEqualTo(again);
    assertThat(ledger(second)).contains(subnet(0));
    pending(world, "other", "b", "RequestedPrefixUnavailable");
  }

  @Test
  void theLedgerIsNotReadyWhileItsPagesCannotBeReadOrWritten() {
    String config = SUBNETS + "http: {listen: '127.0.0.1:0'}";
    tenure = world.start(world.tenure(config).kubeconfig(proxy.kubeconfig("operator")));
    String full = "etcdserver: mvcc: database space exceeded";

    Runnable heal = proxy.when(LEDGER_WRITE, passage -> passage.answer(500, full));
    create(world, "acme", "a", "");
    eventually(() -> assertThat(readyz()).contains("the ledger cannot be written", full));
    heal.run();
    eventually(() -> assertThat(tenure.ready()).isTrue());

    heal = proxy.when(seen -> seen.has("/configmaps"), Passage::cut);
    eventually(() -> assertThat(readyz()).contains("the ledger cannot be read"));
    heal.run();
    eventually(() -> assertThat(tenure.ready()).isTrue());
  }

  @Test
  void aHomeNamespaceThatIsDeletedFailsReadinessAndItsLedgerReturnsWithIt() {
    tenure =
        world.start(
            world
                .tenure(SUBNETS + "http: {listen: '127.0.0.1:0'}")
                .kubeconfig(world.adminKubeconfig()));
    grant(world, "acme", "a", "", 0);
    tenure.leases().subnet("", "web", "nodes").await().indefinitely();
    String namespaces = world.admin().api().server() + "/api/v1/namespaces";

    world.admin().send(HttpMethod.DELETE, namespaces + "/" + world.name(), null);
    eventually(
        () -> assertThat(readyz()).contains("the ledger cannot be written", "does not exist"));
    world
        .admin()
        .send(HttpMethod.POST, namespaces, Map.of("metadata", Map.of("name", world.name())));

    eventually(() -> assertThat(tenure.ready()).isTrue());
    grant(world, "acme", "b", "", 2);
  }

  private String readyz() {
    return Site.of(tenure).answer("/readyz");
  }

  @Test
  void aLeaseReconciledAheadOfALateWatchIsGrantedAndWrittenOnce() {
    create(world, "acme", "a", "");
    proxy.when(LEASE_WATCH, passage -> {});
    world.start(tenure);
    granted(world, "acme", "a", subnet(0));
    // Each change to the ledger wakes the lease, while the watch still shows it without status.
    tenure.leases().subnet("", "web", "x").await().indefinitely();
    world.stop(tenure);

    assertThat(proxy.seen(STATUS_WRITE)).hasSize(1);
  }

  @Test
  void aRefusedLeaseCostsARestartNoWrite() {
    Lenient.schema(world, "acme", SubnetLease.class);

    create(world, "acme", "bad", "prefix: banana");
    world.start(tenure);
    pending(world, "acme", "bad", "InvalidPrefix");
    eventually(() -> assertThat(proxy.seen(seen -> seen.has("/events"))).hasSize(1));
    world.stop(tenure);
    world.start(tenure);
    grant(world, "acme", "good", "", 0);

    assertThat(proxy.seen(seen -> seen.has("/events") || seen.has("/bad/status"))).hasSize(2);
  }

  @Test
  void aReplicaWhoseWatchLagsStillKnowsWhatAnotherAcquiredOrReleased() {
    Leases other = world.start(SUBNETS).leases();
    proxy.when(seen -> seen.isWatch() && seen.has("/configmaps"), passage -> {});
    LeaseKey key = other.subnet("", "web", "x").await().indefinitely().key();
    Leases lagging = world.start(tenure).leases();
    other.release(LeaseKind.SUBNET, key).await().indefinitely();

    Grant again = lagging.acquire(LeaseKind.SUBNET, key, Wish.ANY).await().atMost(World.PATIENCE);
    eventually(
        () ->
            assertThat(other.list(LeaseKind.SUBNET).await().indefinitely()).containsExactly(again));
  }

  @Test
  void aListPageThatIsTooLargeIsReadInSmallerOnes() {
    create(world, "acme", "a", "");
    String huge = " ".repeat(49 << 20);
    proxy.when(LEASE_LIST.and(seen -> seen.has("limit=500")), passage -> passage.answer(200, huge));
    world.start(tenure);

    granted(world, "acme", "a", subnet(0));
  }

  @Test
  void aBurstCostsLittleMoreThanOneWritePerLeaseAndARestartNone() {
    IntStream.range(0, 600).parallel().forEach(n -> create(world, "w" + n % 3, "l" + n, ""));
    world.start(tenure);
    eventually(() -> assertThat(proxy.seen(STATUS_WRITE)).hasSize(600));
    world.stop(tenure);
    Predicate<Seen> writes = LEDGER_WRITE.or(STATUS_WRITE);
    int first = proxy.seen(writes).size();
    assertThat(first).isLessThan(660);

    world.start(tenure);
    create(world, "w0", "last", "");
    granted(world, "w0", "last", "10.102.88.0/24");
    assertThat(proxy.seen(writes)).hasSize(first + 2);
    Stream.of("w0", "w1", "w2")
        .forEach(
            name ->
                world
                    .admin()
                    .send(
                        HttpMethod.DELETE,
                        world.collection(name, Kind.of(SubnetLease.class)),
                        null));
  }
}
