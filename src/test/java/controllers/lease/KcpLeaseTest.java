package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import api.ChildApplication;
import api.Condition;
import api.Exported;
import api.SubnetLease;
import cli.Main;
import io.vertx.core.http.HttpMethod;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import kube.kcp.Kcp;
import ledger.LeaseObject;
import plane.Admin;
import standin.StandIn;
import support.KcpWorld;
import support.Logs;
import support.OnEachKcp;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;
import web.Site;

/** Leases while bindings, workspaces, schemas and roles come and go on kcp. */
class KcpLeaseTest {
  @OnEachKcp
  void itIsReadyWithNoBindingsAndServesTheFirstOfOneExport(KcpWorld world) {
    world.installer().install();
    world.start("controllers: [subnetlease, childapplication]");

    world.unboundWorkspace("acme");
    world.bind("acme", Exported.APPLICATIONS, "any-name");
    grant(world, "acme", "a", "", 0);
    grant(world, "other", "a", "", 1);
  }

  @OnEachKcp
  void aLeaseAndThePoolsSayWhyAPathIsUnverified(KcpWorld world) {
    // The parent binds no export, so nothing proves the path of the workspace in it.
    world.leaveTopUnbound();
    world.unboundWorkspace("hidden");
    world.bind("hidden", Exported.APPLICATIONS, "b");
    Tenure tenure = world.start(world.unscoped(SUBNETS + "http: {listen: '127.0.0.1:0'}"));

    SubnetLease lease = grant(world, "hidden", "a", "", 0);

    Condition doubt = Condition.find(lease.status().conditions(), "PathVerified").orElseThrow();
    assertThat(doubt.holds()).isFalse();
    assertThat(doubt.message()).isNotEmpty();
    assertThat(Site.of(tenure).json("/api/pools").at("/0/holders/0/unverified").asString())
        .isEqualTo(doubt.message());
    StringWriter table = new StringWriter();
    Main.commandLine()
        .setOut(new PrintWriter(table))
        .execute("pools", "--url", Site.of(tenure).url());
    assertThat(table.toString())
        .contains("hidden (unverified)", "UNVERIFIED PATH", doubt.message());
    assertThat(LeaseFixture.listPages(world).toString()).contains("incarnation");
    grant(world, "hidden", "b", "", 1);
    world.delete("hidden", SubnetLease.class, "a");
    grant(world, "hidden", "a", "", 0);
  }

  @OnEachKcp
  void moreThanAPageOfLeasesKeepsItsGrantsOverARestart(KcpWorld world) {
    String config = SUBNETS + "subnets: {pools: [{cidr: 10.0.0.0/8, quota: 1000}]}";
    int count = 5 + (world.isStandIn() ? 2 * StandIn.PAGE_SIZE : 500);
    IntStream.range(0, count).forEach(n -> create(world, "acme", "l" + n, "purpose: p" + n));
    Tenure first = world.start(config);
    eventually(() -> assertThat(prefixes(world)).hasSize(count).doesNotHaveDuplicates());
    List<String> before = prefixes(world);
    world.stop(first);

    Tenure second = world.start(config);
    create(world, "acme", "z", "purpose: last");

    eventually(() -> assertThat(prefixes(world)).hasSize(count + 1).containsAll(before));
    assertThat(prefixes(world).subList(0, count)).isEqualTo(before);
    assertThat(ledger(second)).hasSize(count + 1);
  }

  @OnEachKcp
  void aLeaseRecreatedDuringDowntimeLosesTheOldGrant(KcpWorld world) {
    Tenure first = world.start(SUBNETS);
    grant(world, "acme", "a", "purpose: old", 0);
    world.stop(first);
    world.delete("acme", SubnetLease.class, "a");
    create(world, "acme", "a", "purpose: new");

    Tenure second = world.start(SUBNETS);

    granted(world, "acme", "a", subnet(1));
    eventually(() -> assertThat(ledger(second)).containsExactly(subnet(1)));
  }

  @OnEachKcp
  void unbindingWaitsForFinalizersAndFreesGrantsEvenDuringDowntime(KcpWorld world) {
    String config = "controllers: [subnetlease, childapplication]";
    Tenure first = world.start(config);
    grant(world, "acme", "a", "", 0);
    createWithFinalizer(world);
    unbind(world, Exported.APPLICATIONS);
    eventually(() -> assertThat(bindings(world)).doesNotContain(Exported.APPLICATIONS));
    eventually(() -> assertThat(ledger(first)).isEmpty());

    world.bind("acme", Exported.APPLICATIONS, "again");
    grant(world, "acme", "a", "purpose: second", 1);
    createWithFinalizer(world);
    world.stop(first);
    unbind(world, "again");
    eventually(() -> assertThat(world.find("acme", SubnetLease.class, "a")).isEmpty());
    assertThat(bindings(world)).contains("again");

    Tenure second = world.start(config);
    eventually(() -> assertThat(bindings(world)).doesNotContain("again"));
    eventually(() -> assertThat(ledger(second)).isEmpty());
  }

  @OnEachKcp
  void aRecreatedWorkspaceLosesItsObjectsGrantsAndGetsItsMirrorsBack(KcpWorld world) {
    String old = world.workspace("acme");
    Tenure tenure = world.start(SUBNETS);
    LeaseKey key = new LeaseKey(world.path("acme"), "web", "nodes");
    tenure.leases().acquire(LeaseKind.SUBNET, key, Wish.ANY).await().indefinitely();
    grant(world, "acme", "a", "", 1);

    world.deleteWorkspace("acme");
    assertThat(world.workspace("acme")).isNotEqualTo(old);

    granted(world, "acme", LeaseObject.mirrorName(LeaseKind.SUBNET, key), subnet(0));
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0)));
  }

  @OnEachKcp
  void anUpgradeUnderALiveWatchChangesNoGrant(KcpWorld world) {
    String provider = world.root(world.provider());
    String export = provider + Kcp.EXPORT.path("") + "/applications";
    ObjectNode older =
        Admin.manifests(Path.of("k8s/kcp/provider/10-subnetleases.socialweb.computer.yaml")).get(0);
    older.putObject("metadata").put("name", "older.subnetleases.socialweb.computer");
    world.admin().create(provider, older);
    JsonNode live = world.admin().send(HttpMethod.GET, export, null);
    for (JsonNode resource : live.at("/spec/resources")) {
      if (resource.path("name").asString().equals("subnetleases")) {
        resource.asObject().put("schema", "older.subnetleases.socialweb.computer");
      }
    }
    world.admin().send(HttpMethod.PATCH, export, Map.of("spec", live.path("spec")));
    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);

    world.installer().install();

    assertThat(world.admin().send(HttpMethod.GET, export, null).at("/spec/resources").toString())
        .doesNotContain("older");
    grant(world, "acme", "b", "purpose: b", 1);
    assertThat(ledger(tenure)).containsExactly(subnet(0), subnet(1));
  }

  @OnEachKcp
  void nothingIsFreedWhileTheContentRoleIsMissing(KcpWorld world) {
    Tenure first = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    world.stop(first);
    String role =
        world.root(world.provider()) + "/apis/rbac.authorization.k8s.io/v1/clusterroles/tenure";
    JsonNode rules = world.admin().send(HttpMethod.GET, role, null).path("rules");
    world.admin().send(HttpMethod.PATCH, role, Map.of("rules", List.of(rules.get(1))));
    Logs logs = world.closing(new Logs());

    Tenure second = world.deploy(world.tenure(SUBNETS));
    eventually(() -> assertThat(logs.warnings()).anyMatch(line -> line.contains("403")));
    assertThat(second.ready()).isFalse();
    world.installer().install();

    grant(world, "acme", "b", "purpose: b", 1);
    assertThat(ledger(second)).containsExactly(subnet(0), subnet(1));
  }

  @OnEachKcp
  void theRemainingReplicaTakesAStoppedOnesWorkspaces(KcpWorld world) {
    List<String> workspaces = List.of("a", "b", "c", "d");
    Tenure leaving = world.start(SUBNETS);
    Tenure staying = world.start(SUBNETS);
    workspaces.forEach(name -> create(world, name, "first", "purpose: first"));
    eventually(() -> assertThat(ledger(staying)).hasSize(4));

    world.stop(leaving);
    workspaces.forEach(name -> create(world, name, "second", "purpose: second"));

    eventually(
        () ->
            assertThat(
                    workspaces.stream()
                        .flatMap(
                            name ->
                                Stream.of("first", "second")
                                    .map(lease -> world.get(name, SubnetLease.class, lease)))
                        .map(lease -> lease.status().prefix()))
                .doesNotContainNull()
                .doesNotHaveDuplicates());
  }

  private static void createWithFinalizer(KcpWorld world) {
    world.create("acme", ChildApplication.class, "c", "spec: {app: shop, networkRef: {name: n}}");
    eventually(
        () ->
            assertThat(world.get("acme", ChildApplication.class, "c").metadata().getFinalizers())
                .isNotEmpty());
  }

  private static void unbind(KcpWorld world, String name) {
    world.admin().send(HttpMethod.DELETE, world.collection("acme", Kcp.BINDING) + "/" + name, null);
  }

  private static List<String> bindings(KcpWorld world) {
    return values(world, Kcp.BINDING, "/metadata/name");
  }

  private static List<String> prefixes(KcpWorld world) {
    return values(world, Kind.of(SubnetLease.class), "/status/prefix");
  }

  private static List<String> values(KcpWorld world, Kind<?> kind, String pointer) {
    return world
        .admin()
        .send(HttpMethod.GET, world.collection("acme", kind), null)
        .path("items")
        .valueStream()
        .map(item -> item.at(pointer).asString(""))
        .filter(value -> !value.isEmpty())
        .toList();
  }
}
