package controllers.lease;

import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.Cluster;
import api.Exported;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.Map;
import kube.Kind;
import kube.kcp.Kcp;
import org.junit.jupiter.api.Test;
import plane.Admin;
import runtime.Outcome;
import standin.StandIn;
import support.KcpWorld;
import support.Logs;
import support.OnEachKcp;
import support.OnTwoShards;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;
import web.Site;

/** What tenants and administrators may do to bindings, exports and paths on kcp. */
class KcpBindingsTest {
  private static final String SUBNETS =
      "controllers: [subnetlease]\nhttp: {listen: '127.0.0.1:0'}\n";

  @OnEachKcp
  void theLastBindingMayGoWhileTenureIsDown(KcpWorld world) {
    Logs logs = world.closing(new Logs());
    world.leaveTopUnbound();
    world.unboundWorkspace("acme");
    Tenure first = world.start(world.unscoped(SUBNETS));
    world.bind("acme", Exported.APPLICATIONS, "only");
    grant(world, "acme", "a", "", 0);
    world.stop(first);
    String binding = world.collection("acme", Kcp.BINDING) + "/only";
    world.admin().send(HttpMethod.DELETE, binding, null);
    eventually(() -> assertThat(world.admin().find(binding)).isEmpty());

    Tenure second = world.start(world.unscoped(SUBNETS));

    eventually(() -> assertThat(ledger(second)).isEmpty());
    assertThat(logs.warnings()).noneMatch(line -> line.contains("tenure install"));
  }

  @OnTwoShards
  void aShardsOnlyBindingMayClashWithItsTenantsOwnKind(KcpWorld world) {
    world.workspaceOn(0, "acme");
    world.unboundWorkspace("clash", KcpWorld.on(1));
    String crd =
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: subnetleases.socialweb.computer}
        spec:
          group: socialweb.computer
          scope: Cluster
          names: {kind: SubnetLease, plural: subnetleases}
          versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        """;
    String crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    world.admin().send(HttpMethod.POST, world.rootOf("clash") + crds, world.yaml(crd));
    String reference = "spec: {reference: {export: {path: '%s', name: applications}}}";
    world.create("clash", Kcp.BINDING, "applications", reference.formatted(world.provider()));
    world.virtual("clash", Exported.APPLICATIONS);
    Tenure first = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    grant(world, "acme", "gone", "", 1);
    world.stop(first);
    world.delete("acme", SubnetLease.class, "gone");

    Tenure second = world.start(SUBNETS);

    eventually(() -> assertThat(ledger(second)).containsExactly(subnet(0)));
  }

  @OnTwoShards
  void everyExportWorksBehindTheFrontProxy(KcpWorld world) {
    world.workspaceOn(0, "acme");
    world.shards().routeThroughProxy();
    eventually(
        () ->
            assertThat(world.virtual("acme", Exported.CLUSTERS))
                .startsWith(world.shards().shardUrl(0)));

    assertClusterIsServed(world);
  }

  @OnEachKcp
  void anInstallationWithTheOldExportOfClustersKeepsIt(KcpWorld world) {
    String exports = world.root(world.provider()) + Kcp.EXPORT.path("");
    ObjectNode old = Admin.manifests(Path.of("k8s/kcp/provider/20-clusterfronts.yaml")).get(0);
    old.putObject("metadata").put("name", Kcp.OLD_CLUSTERS);
    world.admin().send(HttpMethod.POST, exports, old);
    world.installer().install();

    assertClusterIsServed(world);
    assertThat(
            world
                .admin()
                .find(world.collection("acme", Kcp.BINDING))
                .orElseThrow()
                .findValues("export"))
        .extracting(export -> export.path("name").asString())
        .contains(Kcp.OLD_CLUSTERS)
        .doesNotContain(Exported.CLUSTERS);
  }

  @OnEachKcp
  void anOwnerCannotWriteALeasesStatus(KcpWorld world) {
    world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    String status = world.collection("acme", Kind.of(SubnetLease.class)) + "/a/status";

    assertThatThrownBy(
            () ->
                world
                    .admin()
                    .send(HttpMethod.PATCH, status, world.yaml("status: {prefix: 10.100.9.0/24}")))
        .hasMessageContaining("403");
  }

  @OnEachKcp
  void aPathThatIsNoneBelowRootGetsSubnetsAndIsToldWhy(KcpWorld world) {
    world.unboundWorkspace("home");
    world.annotateCluster("home", "kcp.io/path: 'user:a@b.c'");
    world.bind("home", Exported.APPLICATIONS, "applications");
    Site site = Site.of(world.start(world.unscoped(SUBNETS)));

    assertThat(grant(world, "home", "a", "", 0).status().holderRef()).startsWith("user:a@b.c/");
    eventually(
        () ->
            assertThat(site.text("/api/explain?kind=SubnetLease&workspace=user:a@b.c&name=a"))
                .contains("not verified: it is not below root"));
  }

  @OnEachKcp
  void onboardingKnowsABindingThatNamesTheProviderByItsCluster(KcpWorld world) {
    world.unboundWorkspace("acme");
    String export = world.root(world.provider()) + Kcp.EXPORT.path("") + "/applications";
    String provider =
        world
            .admin()
            .find(export)
            .orElseThrow()
            .at("/metadata/annotations/kcp.io~1cluster")
            .asString();
    world.create(
        "acme",
        Kcp.BINDING,
        "mine",
        "spec: {reference: {export: {path: '" + provider + "', name: applications}}}");

    world.installer().workspace(world.path("acme"));

    assertThat(world.admin().find(world.collection("acme", Kcp.BINDING) + "/applications"))
        .isEmpty();
  }

  @OnEachKcp
  void aMissingExportOrRoleFailsReadinessByNameAndAnInstallKeepsTheRole(KcpWorld world) {
    Tenure tenure = world.tenure("controllers: []\nhttp: {listen: '127.0.0.1:0'}");
    tenure
        .controller("mine", ConfigMap.class)
        .export("greetings")
        .reconcile((map, request) -> Uni.createFrom().item(Outcome.DONE));
    Site site = Site.of(world.deploy(tenure));
    eventually(
        () ->
            assertThat(site.answer("/readyz"))
                .contains("[-]mine failed", "has no export greetings"));

    String provider = world.root(world.provider());
    world
        .admin()
        .create(
            provider,
            world.yaml(
                "{apiVersion: apis.kcp.io/v1alpha2, kind: APIExport, metadata: {name: greetings}, spec: {}}"));
    eventually(
        () -> assertThat(site.answer("/readyz")).contains("no role for the export greetings"));

    String role = provider + "/apis/rbac.authorization.k8s.io/v1/clusterroles/tenure";
    JsonNode rules = world.admin().find(role).orElseThrow().path("rules");
    rules.get(0).withArrayProperty("resourceNames").add("greetings");
    world.admin().send(HttpMethod.PATCH, role, Map.of("rules", rules));
    world.installer().install();
    eventually(() -> assertThat(site.answer("/readyz")).isEqualTo("200 ok"));
    assertThat(world.admin().find(role).orElseThrow().path("rules").toString())
        .containsOnlyOnce("greetings");
  }

  @OnTwoShards
  void aShardThatEndsEveryWatchIsNoticedAndFreesNothing(KcpWorld world) {
    Logs logs = world.closing(new Logs());
    world.workspaceOn(1, "acme");
    world.workspaceOn(1, "idle");
    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);

    world.annotateCluster("idle", "core.kcp.io/inactive: 'true'");
    try {
      String shard = world.shards().shardUrl(1);
      eventually(
          () ->
              assertThat(
                      Site.of(tenure).metric("tenure_shard_unreachable", "shard=\"" + shard + "\""))
                  .isOne());
      eventually(() -> assertThat(logs.warnings()).anyMatch(line -> line.startsWith("Retrying")));
      assertThat(ledger(tenure)).containsExactly(subnet(0));
    } finally {
      world.annotateCluster("idle", "core.kcp.io/inactive: null");
    }
    grant(world, "acme", "b", "purpose: b", 1);
  }

  @OnEachKcp
  void aWorkspaceThatGivesTheProvidersPathIsNoticedAndFreesNothing(KcpWorld world) {
    Logs logs = world.closing(new Logs());
    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    world.unboundWorkspace("odd");

    world.annotateCluster("odd", "kcp.io/path: '" + world.provider() + "'");
    world.bind("odd", Exported.APPLICATIONS, "applications");

    eventually(
        () -> assertThat(logs.warnings()).anyMatch(line -> line.contains("the provider's path")));
    assertThat(ledger(tenure)).containsExactly(subnet(0));
  }

  @Test
  void aBindingThatKeepsAnOldSchemaHidesNoFieldOfOthers() throws Exception {
    try (KcpWorld world = KcpWorld.onStandIn()) {
      Logs logs = world.closing(new Logs());
      world.workspaceOn(1, "acme");
      world.workspaceOn(1, "stuck");
      ObjectNode older =
          Admin.manifests(Path.of("k8s/kcp/provider/10-subnetleases.socialweb.computer.yaml"))
              .get(0);
      String name = "older.subnetleases.socialweb.computer";
      older.putObject("metadata").put("name", name);
      older.withObject("/spec/versions/0/schema/properties/spec/properties").remove("purpose");
      world.admin().create(world.root(world.provider()), older);
      Runnable release = StandIn.get().holdSchema(world.path("stuck"), Exported.APPLICATIONS, name);
      world.start(SUBNETS);

      assertThat(grant(world, "acme", "a", "purpose: db", 0).status().holderRef()).endsWith("/db");
      eventually(
          () -> assertThat(logs.warnings()).anyMatch(line -> line.contains("keep an old schema")));
      release.run();
      assertThat(grant(world, "acme", "b", "purpose: web", 1).status().holderRef())
          .endsWith("/web");
      assertThat(world.get("acme", SubnetLease.class, "a").status().holderRef()).endsWith("/db");
    }
  }

  private static void assertClusterIsServed(KcpWorld world) {
    world.create("acme", Cluster.class, "web", "spec: {account: a}");
    world.start(
        "controllers: [cluster]\nfront: {socket: '%s', workspaces: ['$root:*']}"
            .formatted(world.directory().resolve("s")));
    eventually(
        () ->
            assertThat(world.get("acme", Cluster.class, "web").status().front().message())
                .isNotEmpty());
  }
}
