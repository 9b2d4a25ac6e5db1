package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.message;
import static controllers.lease.LeaseFixture.pending;
import static controllers.lease.LeaseFixture.shows;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import support.Lenient;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

/** Leases as a tenant sees them. */
class LeaseTest {
  private static final String NODES = "clusterRef: {name: web}, purpose: nodes";

  @OnEachProvider
  void leasesWithOneKeyGetSeparateBlocksLowestFirst(World world) {
    world.start(SUBNETS);
    SubnetLease.Status first = grant(world, "acme", "a", NODES, 0).status();
    grant(world, "acme", "b", NODES, 1);
    grant(world, "other", "a", NODES, 2);

    assertThat(first.gateway()).isEqualTo("10.100.0.1");
    assertThat(first.pool()).isEqualTo("default");
    assertThat(first.holderRef()).isEqualTo(world.path("acme") + "/web/nodes");
    assertThat(first.allocatedAt()).matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ");
    assertThat(world.create("acme", SubnetLease.class, "bare", "").spec()).isNull();
    assertThat(granted(world, "acme", "bare", subnet(3)).status().holderRef())
        .endsWith(":acme//bare");
  }

  @OnEachProvider
  void ofTwoRequestsForOneBlockOneWaitsWithoutLearningTheHolder(World world) {
    create(world, "acme", "x", "prefix: 10.100.7.9/24");
    create(world, "other", "y", "prefix: 10.100.7.0/24");
    world.start(SUBNETS + "subnets: {pools: [{coolDown: 1s}]}");

    granted(world, "acme", "x", subnet(7));
    assertThat(pending(world, "other", "y", "RequestedPrefixUnavailable").status().toString())
        .doesNotContain("acme");
    world.delete("acme", SubnetLease.class, "x");
    granted(world, "other", "y", subnet(7));
  }

  @OnEachProvider
  void anInvalidLeaseGetsItsReasonAndDisturbsNoOther(World world) {
    Lenient.schema(world, "acme", SubnetLease.class);
    Lenient.schema(world, "other", PortLease.class);
    world.start("controllers: [subnetlease, portlease]");
    Map<String, String> reasons =
        Map.of(
            "prefix: banana", "InvalidPrefix",
            "prefix: 192.168.0.0/24", "RequestedPrefixUnavailable",
            "prefixLength: 16", "InvalidSpec",
            "prefixLength: 99999999999", "InvalidSpec",
            "pool: nope", "InvalidSpec",
            "purpose: a/b", "InvalidSpec",
            "clusterRef: {workspace: '$root:acme'}", "InvalidSpec");
    reasons.forEach(
        (spec, reason) -> {
          String name = "bad" + Integer.toHexString(spec.hashCode());
          create(world, "other", name, spec);
          pending(world, "other", name, reason);
        });
    world.create("other", PortLease.class, "port", "spec: {port: 70000}");

    eventually(
        () ->
            assertThat(
                    world
                        .get("other", PortLease.class, "port")
                        .status()
                        .conditions()
                        .get(0)
                        .message())
                .contains("1 to 65535"));
    grant(world, "other", "good", "clusterRef: {workspace: ' $root:other '}", 0);
  }

  @OnEachProvider
  void anIpv6PoolSkipsItsExclusion(World world) {
    world.start(SUBNETS + "subnets: {pools: [{cidr: 'fd00:1::/48', exclude: ['fd00:1::/64']}]}");
    create(world, "acme", "a", "");

    assertThat(granted(world, "acme", "a", "fd00:1:0:1::/64").status().gateway())
        .isEqualTo("fd00:1:0:1::1");
  }

  @OnEachProvider
  void aPortThatTheHostUsesIsSkippedUntilItIsClosed(World world) throws IOException {
    ServerSocket listener = world.closing(listenerWithFreeNeighbour());
    int used = listener.getLocalPort();
    world.start(
        "controllers: [portlease]\ntimeouts: {hostRecheck: 1s}\nports: {pools: [{first: %d, last: %d}]}"
            .formatted(used, used + 1));
    world.create("acme", PortLease.class, "any", "");
    world.create("acme", PortLease.class, "that", "spec: {port: " + used + "}");

    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "any").status().port())
                .isEqualTo(used + 1));
    eventually(
        () ->
            assertThat(
                    world
                        .get("acme", PortLease.class, "that")
                        .status()
                        .conditions()
                        .get(0)
                        .reason())
                .isEqualTo("RequestedPortUnavailable"));
    listener.setSoTimeout(1);
    assertThatThrownBy(listener::accept)
        .as("nothing connected to it")
        .hasMessageContaining("timed out");
    listener.close();
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "that").status().port()).isEqualTo(used));
  }

  @OnEachProvider
  void theNinthSubnetWaitsForQuotaAndThenAvoidsTheCoolingBlock(World world) {
    world.start(SUBNETS);
    IntStream.range(0, 8).forEach(n -> grant(world, "acme", "l" + n, "", n));
    create(world, "acme", "ninth", "");
    pending(world, "acme", "ninth", "QuotaExceeded");

    world.delete("acme", SubnetLease.class, "l0");
    granted(world, "acme", "ninth", subnet(8));
  }

  @OnEachProvider
  void aLeaseThatIsReplacedInAFullPoolKeepsItsBlockFromAWaiter(World world) {
    world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/24}]}");
    grant(world, "acme", "holder", "", 0);
    create(world, "other", "waiter", "");
    pending(world, "other", "waiter", "AllocateFailed");

    world.delete("acme", SubnetLease.class, "holder");
    eventually(() -> assertThat(message(world, "other", "waiter")).contains("cooling until 2"));

    grant(world, "acme", "holder", "", 0);
    eventually(() -> assertThat(message(world, "other", "waiter")).endsWith("has no free /24"));
  }

  @OnEachProvider
  void aDeletedWorkspacesBlocksAllCool(World world) {
    Tenure tenure =
        world.start(SUBNETS + "subnets: {pools: [{quota: 2, quotas: {'$root:globex': 100}}]}");
    IntStream.range(0, 5).forEach(n -> grant(world, "globex", "l" + n, "", n));

    world.deleteWorkspace("globex");
    eventually(() -> assertThat(ledger(tenure)).isEmpty());

    grant(world, "acme", "a", "", 5);
  }

  @OnEachProvider
  void aFullPoolServesItsOldestWaiter(World world) {
    world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/24, coolDown: 1s}]}");
    grant(world, "acme", "holder", "", 0);
    for (String name : List.of("x", "y")) {
      create(world, "other", name, "");
      pending(world, "other", name, "AllocateFailed");
    }

    world.delete("acme", SubnetLease.class, "holder");
    granted(world, "other", "x", subnet(0));
    pending(world, "other", "y", "AllocateFailed");
  }

  @OnEachProvider
  void onlyAnEditThatCanBeGrantedMovesALease(World world) {
    Lenient.schema(world, "acme", SubnetLease.class);

    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", NODES, 0);
    grant(world, "other", "b", "", 1);

    world.patch("acme", SubnetLease.class, "a", "spec: {prefix: 10.100.1.0/24}");
    shows(world, "acme", "a", "Allocated", subnet(0), "RequestedPrefixUnavailable");
    world.patch("acme", SubnetLease.class, "a", "spec: {prefix: banana}");
    shows(world, "acme", "a", "Allocated", subnet(0), "InvalidPrefix");
    world.patch("acme", SubnetLease.class, "a", "spec: {prefix: 10.100.5.0/24}");
    granted(world, "acme", "a", subnet(5));
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(1), subnet(5)));
    world.patch("acme", SubnetLease.class, "a", "spec: {purpose: pods, prefix: null}");
    assertThat(granted(world, "acme", "a", subnet(5)).status().holderRef()).endsWith("/web/pods");
  }

  @OnEachProvider
  void aForgedStatusIsRewrittenAndFreesNothing(World world) {
    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", NODES, 0);
    grant(world, "other", "b", "", 1);

    world.patchStatus(
        "other",
        SubnetLease.class,
        "b",
        "{prefix: 10.100.0.0/24, holderRef: '$root:acme/web/nodes'}");
    assertThat(granted(world, "other", "b", subnet(1)).status().holderRef()).endsWith(":other//b");
    world.delete("other", SubnetLease.class, "b");
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0)));
  }

  @OnEachProvider
  void aDeletingLeaseKeepsItsGrantAndGainsNone(World world) {
    Tenure tenure = world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/24}]}");
    for (String name : List.of("held", "waiting")) {
      world.create("acme", SubnetLease.class, name, "metadata: {finalizers: [example.com/hold]}");
      eventually(() -> assertThat(world.get("acme", SubnetLease.class, name).status()).isNotNull());
      world.delete("acme", SubnetLease.class, name);
    }
    granted(world, "acme", "held", subnet(0));
    pending(world, "acme", "waiting", "AllocateFailed");
    assertThat(ledger(tenure)).containsExactly(subnet(0));

    world.patch("acme", SubnetLease.class, "held", "metadata: {finalizers: null}");
    eventually(() -> assertThat(ledger(tenure)).isEmpty());
  }

  private static ServerSocket listenerWithFreeNeighbour() throws IOException {
    while (true) {
      int port = plane.Server.freePort();
      try (ServerSocket neighbour =
          new ServerSocket(port + 1, 1, InetAddress.getLoopbackAddress())) {
        return new ServerSocket(neighbour.getLocalPort() - 1, 1, InetAddress.getLoopbackAddress());
      } catch (java.net.BindException taken) {
        // Another pair will do.
      }
    }
  }
}
