package controllers.childapplication;

import static controllers.childapplication.Shop.part;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.ChildApplication;
import api.Component;
import api.Component.Pds;
import api.Component.Relay;
import api.HostProcess;
import api.MarketNetwork;
import api.Schemas;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import plane.Admin;
import support.Lenient;
import support.OnEachProvider;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

class ChildApplicationTest {
  @OnEachProvider
  void componentsDecideOnceTheWorkspaceIsReady(World world) {
    Shop shop = Shop.complete(world, "acme");
    world.start(Shop.CONFIG);
    shop.expectShowing("Ready", part("Pds", "p", true));
    shop.expectAt("Ready", "acme:shop");
    assertThat(shop.read().metadata().getFinalizers()).containsExactly(ChildApplication.FINALIZER);

    shop.setComponent(Pds.class, "p", "ready: false");
    shop.expectShowing("WaitingForComponents", part("Pds", "p", false));
    shop.setComponent(Pds.class, "p", "phase: Failed");
    shop.expect("ComponentFailed");
    world.delete(shop.components(), Pds.class, "p");
    shop.expectShowing("Ready");
    shop.setEntry("components: [{kind: Pds, name: p, ready: true}]");
    shop.expectShowing("WaitingForComponents");

    Component.KINDS.forEach(kind -> shop.createComponent(kind, "z", "ready: true"));
    shop.createComponent(Relay.class, "a", "ready: true");
    shop.expect(
        "Ready",
        status ->
            assertThat(status.components().stream().map(each -> each.kind() + "/" + each.name()))
                .containsExactly(
                    "Bidder/z",
                    "DispatcherTLS/z",
                    "GatewayAPI/z",
                    "GuestControlPlane/z",
                    "IngressProxy/z",
                    "Pds/z",
                    "Plc/z",
                    "PolicyEngine/z",
                    "Relay/a",
                    "Relay/z",
                    "Requester/z",
                    "SshServer/z"));
  }

  @OnEachProvider
  void theNetworkSaysWhetherTheApplicationIsWanted(World world) {
    Shop shop = Shop.alone(world, "acme");
    world.start(Shop.CONFIG);
    shop.setEntry("components: [{kind: Relay, name: r, ready: true}]");
    shop.expectShowing("WaitingForWorkspace", part("Relay", "r", true));

    shop.setApps("{name: shop, stopped: true}, {name: shop}");
    shop.expect("Stopped");
    shop.setApps("{name: blog}");
    shop.expect("AppMissing");
    world.delete("acme", MarketNetwork.class, "net");
    shop.expectShowing("NetworkMissing");
    shop.createNetwork();
    shop.expectAt("WaitingForWorkspace", "acme:shop");
    world.workspace("acme:shop");
    shop.expectShowing("Ready");

    world.patchStatus(
        "acme", ChildApplication.class, "shop", "{coreRef: x, conditions: [{type: X}]}");
    shop.expect("Ready", status -> assertThat(status.coreRef()).isNull());
  }

  @OnEachProvider
  void aFaultIsNamedAndTellsNothingOfOtherTenants(World world) {
    Lenient.schema(world, "acme", ChildApplication.class);
    Shop shop = Shop.complete(world, "acme");
    Shop.complete(world, "other");
    world.start(Shop.CONFIG);
    shop.expect("Ready");

    shop.setSpec("networkRef: null, app: null");
    shop.expectFault("spec.networkRef.name is required");
    shop.setSpec("networkRef: {name: net}");
    shop.expectFault("spec.app is required");
    shop.setSpec("app: Shop");
    shop.expectFault("spec.app must be a DNS label");
    shop.setSpec("app: shop, placement: a/b");
    shop.expectFault("spec.placement must be a workspace path");
    for (String foreign : List.of("other:shop", "acme2:shop", "acme")) {
      shop.setSpec("placement: '" + world.path(foreign) + "'");
      shop.expectFault("spec.placement must be below " + world.path("acme"));
      shop.setSpec("placement: null");
      shop.setEntry("instance: 'a:b'");
      shop.expectFault("the network's status.apps[].instance must be a DNS label");
      shop.setEntry("workspace: '" + world.path(foreign) + "'");
      shop.expectFault(
          "the network's status.apps[].workspace must be a path below " + world.path("acme"));
    }
  }

  @OnEachProvider
  void theChildIsFoundByEntryPlacementNameOrLabel(World world) {
    Shop shop = Shop.alone(world, "acme");
    world.start(Shop.CONFIG);
    world.labelWorkspace("other:c", ChildApplication.WORKSPACE_LABEL, "shop");
    shop.expectAt("WaitingForWorkspace", "acme:shop");

    world.labelWorkspace("acme:b", ChildApplication.WORKSPACE_LABEL, "shop");
    shop.expectAt("Ready", "acme:b");
    world.labelWorkspace("acme:a", ChildApplication.WORKSPACE_LABEL, "shop");
    shop.expectAt("Ready", "acme:a");
    world.create("acme:a:app", Pds.class, "p", "");
    shop.expectShowing("WaitingForComponents", part("Pds", "p", false));
    world.labelWorkspace("acme:a", ChildApplication.WORKSPACE_LABEL, null);
    shop.expectAt("Ready", "acme:b");
    world.workspace("acme:shop");
    shop.expectAt("Ready", "acme:shop");
    world.labelWorkspace("acme:b", ChildApplication.WORKSPACE_LABEL, null);

    shop.setSpec("placement: edge");
    shop.expectAt("Ready", "acme:shop");
    shop.setSpec("placement: '$root:acme:x'");
    shop.expectAt("WaitingForWorkspace", "acme:x");
    shop.setEntry("workspace: '$root:acme:y'");
    shop.expectAt("WaitingForWorkspace", "acme:y");
  }

  @OnEachProvider
  void theCoreIsSoughtInTheOwnSubtreeUnlessTheOperatorSaysOtherwise(World world) {
    Shop shop = Shop.complete(world, "acme");
    Shop listed = Shop.complete(world, "listed");
    createProcess(world, "dev:i1", "core-x-dev", "", "phase: Running");
    shop.setEntry("instance: i1");
    listed.setEntry("instance: i1");
    world.start(Shop.CONFIG + "childApplication: {coreRoots: {'$root:listed': '$root:dev'}}");
    listed.expect("Ready", status -> assertThat(status.coreRef()).isEqualTo("core-x-dev"));
    shop.expect("WaitingForCore", status -> assertThat(status.coreRef()).isNull());

    String cores = "acme:dev:i1";
    createProcess(world, cores, "another", "", "phase: Failed");
    createProcess(
        world,
        cores,
        "core-x-dev",
        "",
        "{phase: Running, conditions: [{type: Ready, status: 'False'}]}");
    shop.expect("CoreNotReady");
    world.patchStatus(cores, HostProcess.class, "core-x-dev", "phase: Lost");
    shop.expect("CoreFailed");
    String unit = "socialweb-core-y-dev.service";
    createProcess(world, cores, "by-unit", unit, "phase: Running");
    shop.expect("Ready", status -> assertThat(status.coreRef()).isEqualTo(unit));
    world.delete(cores, HostProcess.class, "by-unit");
    shop.expect("CoreFailed");
  }

  @OnEachProvider
  void deletingAWantedApplicationLeavesItsWorkspaceAndOtherFinalizers(World world) {
    Shop shop = Shop.complete(world, "acme");
    world.patch(
        "acme", ChildApplication.class, "shop", "metadata: {finalizers: [example.com/mine]}");
    world.start(Shop.CONFIG);
    shop.expect("Ready");

    shop.delete();
    shop.expect("Deleting");
    eventually(
        () ->
            assertThat(shop.read().metadata().getFinalizers()).containsExactly("example.com/mine"));
    world.patch("acme", ChildApplication.class, "shop", "metadata: {finalizers: null}");
    shop.expectGone();
    assertThat(world.get(shop.components(), Pds.class, "p").deleting()).isFalse();
  }

  @OnEachProvider
  void aLeftoverWorkspaceKeepsItsApplicationAcrossARestart(World world) {
    List<Shop> shops =
        Stream.of("cleaned", "restored", "closed").map(own -> Shop.alone(world, own)).toList();
    shops.forEach(shop -> world.workspace(shop.own() + ":shop"));
    world.create("cleaned:shop", Pds.class, "slow", "metadata: {finalizers: [example.com/slow]}");
    Tenure first = world.start(Shop.CONFIG);
    shops.forEach(shop -> shop.expect("Ready"));
    world.deleteWorkspace("cleaned:shop");
    shops.get(0).expect("WorkspaceDeleting");

    world.stop(first);
    for (Shop shop : shops) {
      world.delete(shop.own(), MarketNetwork.class, "net");
      shop.delete();
    }
    world.start(Shop.CONFIG);
    for (Shop shop : shops) {
      shop.expectAt("WorkspaceKept", shop.own() + ":shop");
      assertThat(shop.read().metadata().getFinalizers()).contains(ChildApplication.FINALIZER);
    }

    world.patch("cleaned:shop", Pds.class, "slow", "metadata: {finalizers: null}");
    shops.get(1).createNetwork();
    world.deleteWorkspace("closed");
    shops.forEach(Shop::expectGone);
  }

  @OnEachProvider
  void fieldsThatTenureDoesNotKnowAreKept(World world) {
    String spec = "{region: eu, apps: [{name: shop, size: {cpu: 2}}]}";
    String status = "{url: x, apps: [{name: shop, age: 1, components: [{kind: Pds, port: 80}]}]}";
    world.create("acme", MarketNetwork.class, "net", "{extra: 1, spec: " + spec + "}");

    JsonNode stored = world.patchStatus("acme", MarketNetwork.class, "net", status);

    assertThat(stored.path("spec")).isEqualTo(world.yaml(spec));
    assertThat(stored.path("status")).isEqualTo(world.yaml(status));
    assertThat(stored.has("extra")).isTrue();
  }

  @OnEachProvider
  void theExampleReachesReady(World world) {
    world.workspace("acme:shop");
    for (ObjectNode manifest : Admin.manifests(Path.of("k8s/examples/childapplication.yaml"))) {
      String workspace =
          manifest.withObjectProperty("metadata").remove("namespace").asString().replace("--", ":");
      String name = manifest.at("/metadata/name").asString();
      Class<? extends HasMetadata> type =
          Schemas.kinds().stream()
              .filter(kind -> kind.getSimpleName().equals(manifest.path("kind").asString()))
              .findFirst()
              .orElseThrow();
      world.create(workspace, type, name, manifest.toString());
      manifest
          .optional("status")
          .ifPresent(status -> world.patchStatus(workspace, type, name, status.toString()));
    }
    world.start(Shop.CONFIG);

    new Shop(world, "acme")
        .expectShowing("Ready", part("Pds", "accounts", true), part("Relay", "firehose", true));
  }

  private static void createProcess(
      World world, String workspace, String name, String unit, String status) {
    world.create(workspace, HostProcess.class, name, "spec: {exec: /x, unit: '" + unit + "'}");
    world.patchStatus(workspace, HostProcess.class, name, status);
  }
}
