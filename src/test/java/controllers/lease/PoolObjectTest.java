package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.message;
import static controllers.lease.LeaseFixture.pending;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import api.Condition;
import api.PoolObject;
import api.PoolView;
import api.PortLease;
import api.SubnetLease;
import bus.Grant;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.stream.Stream;
import kube.Kind;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

/** Pools as objects, what a tenant sees of them, and a grant's ConfigMap. */
class PoolObjectTest {
  private static final Kind<PoolObject.SubnetPool> POOLS = Kind.of(PoolObject.SubnetPool.class);

  private static void createPool(World world, Kind<?> kind, String name, String spec) {
    ObjectNode pool = world.yaml("{metadata: {name: %s}, spec: {%s}}".formatted(name, spec));
    world
        .admin()
        .send(
            HttpMethod.POST,
            world.home(kind),
            pool.put("apiVersion", kind.apiVersion()).put("kind", kind.name()));
  }

  private static void editPool(World world, String name, String spec) {
    world
        .admin()
        .send(HttpMethod.PATCH, world.home(POOLS) + "/" + name, world.yaml("spec: {" + spec + "}"));
  }

  private static void statusHas(World world, String name, String... parts) {
    eventually(
        () ->
            assertThat(
                    world
                        .admin()
                        .send(HttpMethod.GET, world.home(POOLS) + "/" + name, null)
                        .path("status")
                        .toString())
                .contains(parts));
  }

  @OnEachProvider
  void aPoolIsMadeEditedClosedAndRemovedUnderTwoReplicas(World world) {
    Tenure first = world.start(SUBNETS);
    world.start(SUBNETS + "subnets: {pools: [{quota: 9}]}");
    create(world, "acme", "a", "pool: vips");
    pending(world, "acme", "a", "InvalidSpec");
    createPool(world, POOLS, "vips", "ranges: [10.7.0.10-10.7.0.19], quota: 1");
    createPool(world, POOLS, "clash", "cidr: 10.100.0.0/20");
    createPool(world, POOLS, "theirs", "cidr: 192.168.0.0/16, workspaces: ['$root:other']");
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "a").status().address())
                .startsWith("10.7.0.1"));
    assertThat(world.get("acme", SubnetLease.class, "a").status().gateway()).isNull();
    create(world, "acme", "b", "prefix: 10.7.0.19");
    pending(world, "acme", "b", "QuotaExceeded");
    statusHas(world, "vips", "\"capacity\":10", "\"held\":1", "\"waiting\":1", "ConfigsDiffer");
    statusHas(world, "clash", "it overlaps pool default of the config");
    if (world instanceof KubernetesWorld) {
      statusHas(world, "theirs", "ServiceRangeOverlap");
    }

    editPool(world, "vips", "quota: 3");
    granted(world, "acme", "b", "10.7.0.19/32");
    world.create("acme", PoolView.class, "mine", "");
    eventually(
        () ->
            assertThat(world.get("acme", PoolView.class, "mine").status().summary())
                .matches("default \\(IPv4\\) 0/[89], vips \\(IPv4\\) 2/3"));
    editPool(world, "vips", "exclude: [10.8.0.1]");
    statusHas(world, "vips", "spec.exclude", "the last accepted spec stays in force");

    editPool(world, "vips", "exclude: null, closed: true");
    statusHas(world, "vips", "\"Closed\"");
    create(world, "acme", "c", "pool: vips");
    eventually(() -> assertThat(message(world, "acme", "c")).contains("pool vips is closed"));
    world.admin().send(HttpMethod.DELETE, world.home(POOLS) + "/vips", null);
    pending(world, "acme", "c", "InvalidSpec");
    granted(world, "acme", "b", "10.7.0.19/32");
    assertThat(LeaseFixture.ledger(first)).hasSize(2);
  }

  /** A replica decides its own host-side requests, so each answer shows that replica's pools. */
  @OnEachProvider
  void anEditOfAPoolReachesEveryReplica(World world) {
    createPool(world, POOLS, "vips", "ranges: [10.7.0.10-10.7.0.19]");
    Tenure first = world.start(SUBNETS);
    Tenure second = world.start(SUBNETS);
    grantsFromVips(first, "10.7.0.11");
    grantsFromVips(second, "10.7.0.12");

    editPool(world, "vips", "ranges: [10.7.0.10-10.7.0.29]");

    grantsFromVips(first, "10.7.0.21");
    grantsFromVips(second, "10.7.0.22");
  }

  private static void grantsFromVips(Tenure replica, String address) {
    Uni<String> answer =
        replica
            .leases()
            .acquire(
                LeaseKind.SUBNET,
                new LeaseKey("root", "", address),
                Wish.ANY.inPool("vips").exactly(address))
            .map(Grant::value)
            .onFailure()
            .recoverWithItem(Throwable::toString);
    eventually(() -> assertThat(answer.await().indefinitely()).isEqualTo(address + "/32"));
  }

  @OnEachProvider
  void aLeaseKeepsItsOwnConfigMapAndNoOther(World world) {
    Kind<PoolObject.PortPool> ports = Kind.of(PoolObject.PortPool.class);
    createPool(world, ports, "default", "ranges: [29001-29050], exclude: [29001]");
    world.start("controllers: [subnetlease, portlease]");
    world.create("acme", PortLease.class, "ssh", "spec: {configMap: ssh}");
    eventually(
        () ->
            assertThat(
                    Integer.valueOf(
                        world.get("acme", ConfigMap.class, "ssh").getData().get("PORT")))
                .isBetween(29002, 29050));
    world.create("acme", ConfigMap.class, "theirs", "data: {a: b}");
    grant(world, "acme", "net", "configMap: theirs", 0);
    assertThat(world.get("acme", SubnetLease.class, "net").status().conditions())
        .extracting(Condition::reason)
        .contains("NotOwned");

    create(world, "acme", "vip", "parent: net, configMap: vip");
    granted(world, "acme", "vip", "10.100.0.2/32");
    assertThat(world.get("acme", ConfigMap.class, "vip").getData())
        .containsAllEntriesOf(
            Map.of("ADDRESS", "10.100.0.2", "GATEWAY", "10.100.0.1", "PARENT_PREFIX_LENGTH", "24"));
    world.patch("acme", SubnetLease.class, "vip", "spec: {prefix: 10.100.0.9}");
    eventually(
        () ->
            assertThat(world.get("acme", ConfigMap.class, "vip").getData())
                .containsEntry("ADDRESS", "10.100.0.9"));
    world.patch("acme", ConfigMap.class, "vip", "data: {ADDRESS: wrong}");
    eventually(
        () ->
            assertThat(world.get("acme", ConfigMap.class, "vip").getData())
                .containsEntry("ADDRESS", "10.100.0.9"));
    world.delete("acme", ConfigMap.class, "vip");
    eventually(() -> world.get("acme", ConfigMap.class, "vip"));
    world.patch("acme", SubnetLease.class, "vip", "spec: {configMap: theirs}");
    eventually(() -> assertThat(world.find("acme", ConfigMap.class, "vip")).isEmpty());
    assertThat(world.get("acme", ConfigMap.class, "theirs").getData()).isEqualTo(Map.of("a", "b"));
  }

  @OnEachProvider
  void aConfigMapThatStatusNeverNamedGoesWithItsName(World world) {
    Tenure first = world.start("controllers: [subnetlease]");
    grant(world, "acme", "renamed", "configMap: first", 0);
    grant(world, "acme", "cleared", "configMap: unwanted", 1);
    world.stop(first);
    // This is what a stop between the write of the ConfigMap and that of the status leaves.
    world.patchStatus("acme", SubnetLease.class, "renamed", "{configMap: null}");
    world.patchStatus("acme", SubnetLease.class, "cleared", "{configMap: null}");
    world.patch("acme", SubnetLease.class, "renamed", "spec: {configMap: second}");
    world.patch("acme", SubnetLease.class, "cleared", "spec: {configMap: null}");

    world.start("controllers: [subnetlease]");

    eventually(
        () ->
            assertThat(Stream.of("first", "second", "unwanted"))
                .filteredOn(name -> world.find("acme", ConfigMap.class, name).isPresent())
                .containsExactly("second"));
  }
}
