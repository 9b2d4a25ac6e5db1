package controllers.childapplication;

import static controllers.childapplication.Shop.part;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.ChildApplication;
import api.Component.Relay;
import api.Exported;
import java.util.List;
import kube.Kind;
import kube.kcp.Kcp;
import org.junit.jupiter.api.Test;
import settings.Settings;
import standin.StandIn;
import support.KcpWorld;
import support.Logs;
import support.OnEachKcp;
import support.OnTwoShards;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

/** What needs faults in kcp's stand-in, or workspaces that bind late. */
class KcpFaultsTest {
  @Test
  void theEntryStandsInWhileAKindIsForbidden() throws Exception {
    try (KcpWorld world = KcpWorld.onStandIn()) {
      Shop shop = Shop.complete(world, "acme");
      Runnable allow = StandIn.get().fail(call -> call.contains("/relays"), 403, false, 0);
      world.start(Shop.CONFIG);
      shop.expectUnknown("WaitingForComponents");

      shop.setEntry("components: [{kind: Relay, name: r, ready: true}]");
      shop.expectShowing("Ready", part("Relay", "r", true));
      allow.run();
      shop.expectShowing("Ready", part("Pds", "p", true));
    }
  }

  @OnTwoShards
  void anApplicationStaysReadyWhileAnyShardRestarts(KcpWorld world) {
    world.workspaceOn(0, "acme");
    world.workspaceOn(1, "acme:shop");
    world.workspaceOn(1, "acme:shop:app");
    Shop shop = Shop.complete(world, "acme");
    Logs logs = world.closing(new Logs());
    Tenure tenure = world.start(Shop.CONFIG);
    shop.expectShowing("Ready", part("Pds", "p", true));
    String version = shop.read().metadata().getResourceVersion();

    world.shards().stopShard(1);
    world.stop(tenure);
    // A starting shard answers 403 for seconds, which the world's short recheck would believe.
    Settings usual =
        world.settings(Shop.CONFIG).with("kcp.recheck", Settings.defaults().kcp().recheck());
    world.start(new Tenure(world.vertx(), usual).kubeconfig(world.operatorKubeconfig()));
    world.shards().startShard(1);
    world
        .admin()
        .waitUntil(
            "the shard",
            () -> world.admin().answers(world.collection(shop.components(), Kind.of(Relay.class))));
    world.create(
        "acme:shop", ChildApplication.class, "probe", "spec: {app: x, networkRef: {name: n}}");
    eventually(
        () ->
            assertThat(world.get("acme:shop", ChildApplication.class, "probe").status())
                .isNotNull());

    assertThat(shop.read().metadata().getResourceVersion())
        .as("%s", shop.read().status())
        .isEqualTo(version);
    assertThat(logs.warnings()).noneMatch(line -> line.contains("tenure install"));
  }

  @OnEachKcp
  void aFinalizerDoesNotPinAWorkspaceWhosePathCanNoLongerBeVerified(KcpWorld world) {
    Tenure tenure = world.start(Shop.CONFIG);
    world.create("acme:shop", ChildApplication.class, "c", "spec: {app: x, networkRef: {name: n}}");
    eventually(
        () ->
            assertThat(
                    world.get("acme:shop", ChildApplication.class, "c").metadata().getFinalizers())
                .isNotEmpty());
    world.stop(tenure);
    world.forgetIdentities();
    world.deleteWorkspace("acme");
    eventually(
        () -> assertThat(world.get("acme:shop", ChildApplication.class, "c").deleting()).isTrue());

    world.start(Shop.CONFIG);

    world.awaitDeletion("acme");
  }

  @OnEachKcp
  void aChildThatTheClaimsSelectorHidesIsReadAtTheBase(KcpWorld world) {
    world.unboundWorkspace("acme");
    ObjectNode binding =
        world.installer().tenantBindings().stream()
            .filter(one -> one.at("/metadata/name").asString().equals(Exported.APPLICATIONS))
            .findAny()
            .orElseThrow();
    binding
        .at("/spec/permissionClaims")
        .valueStream()
        .filter(Kcp::isWorkspaceClaim)
        .forEach(claim -> claim.asObject().set("selector", world.yaml("matchLabels: {a: b}")));
    world.admin().create(world.rootOf("acme"), binding);
    String url = world.collection("acme", Kcp.BINDING) + "/applications";
    eventually(
        () -> {
          JsonNode status = world.admin().find(url).orElseThrow().path("status");
          assertThat(status.path("appliedPermissionClaims")).isNotEmpty();
          assertThat(status.path("phase").asString("")).isEqualTo("Bound");
        });
    Shop shop = Shop.complete(world, "acme");
    String rbac = "apiVersion: rbac.authorization.k8s.io/v1, kind: ";
    world
        .admin()
        .create(
            world.rootOf("acme"),
            world.yaml(
                "{"
                    + rbac
                    + "ClusterRole, metadata: {name: reader}, rules: [{apiGroups: [tenancy.kcp.io], resources: [workspaces], verbs: [get]}]}"));
    for (String role : List.of("reader", "system:kcp:workspace:access")) {
      String yaml =
          "{%sClusterRoleBinding, metadata: {name: r%d}, subjects: [{kind: User, name: user}], roleRef: {kind: ClusterRole, name: '%s'}}";
      world
          .admin()
          .create(world.rootOf("acme"), world.yaml(yaml.formatted(rbac, role.length(), role)));
    }

    world.start(Shop.CONFIG);

    shop.expectShowing("Ready", part("Pds", "p", true));
  }

  @OnEachKcp
  void aWorkspaceHasNoComponentsUntilItBindsTheirKinds(KcpWorld world) {
    Shop shop = Shop.alone(world, "acme");
    world.unboundWorkspace(shop.components());
    world.start(Shop.CONFIG);
    shop.expectShowing("Ready");

    world.bind(shop.components(), Exported.APPLICATIONS, "late");
    shop.createComponent(Relay.class, "r", "phase: Failed");

    shop.expectShowing("ComponentFailed", part("Relay", "r", false));
  }
}
