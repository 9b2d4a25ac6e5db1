package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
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
import api.SubnetLease;
import bus.Grant;
import bus.Leases;
import io.vertx.core.http.HttpMethod;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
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
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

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
  void aSweepOnAnOlderListSparesWhatWasGrantedSince() {
    world.start(tenure);
    grant(world, "acme", "gone", "", 0);
    Queue<Runnable> heldBack = new ConcurrentLinkedQueue<>();
    proxy.silenceWatches("/subnetleases");
    world.delete("acme", SubnetLease.class, "gone");
    // The free cannot be stored, so the sweep after the relist has a suspect, and takes its own
    // list.
    Runnable heal = proxy.when(LEDGER_WRITE, passage -> passage.answer(500, "etcd is away"));
    Runnable keepSuspect = holdSweepOfRelist(heldBack);
    eventually(() -> assertThat(heldBack).hasSizeGreaterThan(2));
    heal.run();
    grant(world, "acme", "new", "", 0);
    keepSuspect.run();

    grant(world, "other", "next", "", 1);
    assertThat(ledger(tenure)).containsExactly(subnet(0), subnet(1));
  }

  /** Forces a relist, and holds back the answer to the list after it until the result is run. */
  private Runnable holdSweepOfRelist(Queue<Runnable> heldBack) {
    AtomicBoolean released = new AtomicBoolean();
    proxy.once(LEASE_WATCH, passage -> passage.answer(410, "too old"));
    proxy.once(LEASE_LIST, Passage::forward);
    proxy.once(
        LEASE_LIST,
        passage ->
            passage.forward(
                step -> {
                  synchronized (released) {
                    if (released.get()) {
                      step.run();
                    } else {
                      heldBack.add(step);
                    }
                  }
                }));
    proxy.cutWatches("/subnetleases");
    return () -> {
      synchronized (released) {
        released.set(true);
        heldBack.forEach(Runnable::run);
      }
    };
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
