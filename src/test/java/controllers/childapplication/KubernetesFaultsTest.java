package controllers.childapplication;

import static controllers.childapplication.Shop.part;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Component.Pds;
import api.Component.Relay;
import api.MarketNetwork;
import api.Schemas;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.function.Predicate;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import plane.Admin;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

/** What needs a proxy, a control plane of its own, or namespaces as workspaces. */
@ExtendWith(TenureExtension.class)
class KubernetesFaultsTest {
  @Test
  void aPassReadsNothingAndWritesOnlyADifference(KubernetesWorld world) {
    Shop shop = Shop.complete(world, "acme");
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure first = start(world, proxy);
    shop.expect("Ready");
    world.stop(first);
    start(world, proxy);
    Predicate<ApiProxy.Seen> read =
        seen -> !seen.isWrite() && !seen.isWatch() && !seen.has("/leases");
    int readsAtStart = proxy.seen(read).size();

    shop.setComponent(Pds.class, "p", "phase: Running");
    shop.setEntry("url: elsewhere");
    shop.setComponent(Pds.class, "p", "ready: false");
    shop.expect("WaitingForComponents");

    assertThat(proxy.seen(read)).hasSize(readsAtStart);
    assertThat(proxy.seen(seen -> seen.isWrite() && seen.has("/socialweb.computer/")))
        .extracting(seen -> seen.has("/status"))
        .as("the finalizer, then one status for each state")
        .containsExactly(false, true, true);
  }

  @Test
  void theEntryStandsInWhileAKindIsForbidden(KubernetesWorld world) {
    Shop shop = Shop.complete(world, "acme");
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Runnable allow = forbid(proxy, "/relays");
    start(world, proxy);
    shop.expectUnknown("WaitingForComponents");

    shop.setEntry("components: [{kind: Relay, name: r, ready: true}]");
    shop.expectShowing("Ready", part("Relay", "r", true));
    allow.run();
    shop.expectShowing("Ready", part("Pds", "p", true));
    forbid(proxy, "/relays");
    proxy.cutWatches("/relays");
    shop.expectShowing("Ready", part("Relay", "r", true));
  }

  @Test
  void neitherAnUnreadableNetworkNorAnUnwritableStatusPinsTheFinalizer(KubernetesWorld world) {
    Shop shop = Shop.complete(world, "acme");
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    forbid(proxy, "/marketnetworks");
    start(world, proxy);
    shop.expectUnknown("NetworkMissing");

    forbid(proxy, "/status");
    shop.delete();

    shop.expectGone();
    assertThat(proxy.seen(seen -> seen.body().contains("Deleting"))).isNotEmpty();
  }

  @Test
  void aFailedWriteIsTriedAgain(KubernetesWorld world) {
    Shop shop = Shop.complete(world, "acme");
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    proxy.once(seen -> seen.has("/status"), passage -> passage.answer(500, "{}"));
    start(world, proxy);

    shop.expect("Ready");
    assertThat(proxy.seen(seen -> seen.has("/status"))).hasSize(2);
  }

  @Test
  void aNameWithTwoDashesIsNotAGrandchild(KubernetesWorld world) {
    Shop shop = Shop.alone(world, "acme");
    world.workspace("acme:a:b");
    shop.setApps("{name: a--b}");
    shop.setSpec("app: a--b");
    world.start(Shop.CONFIG);

    shop.expectAt("WaitingForWorkspace", "acme:a--b");
  }

  @Test
  void kindsComeAndGoWithoutARestart(@TempDir Path directory) throws Exception {
    PrivatePlane.run(
        directory,
        world -> {
          Shop shop = Shop.complete(world, "acme");
          uninstall(world, Kind.of(Relay.class));
          world.start(Shop.CONFIG);
          shop.expectShowing("Ready", part("Pds", "p", true));

          installUntyped(world, Kind.of(Relay.class));
          shop.createComponent(Relay.class, "r", "phase: Failed");
          shop.expect("ComponentFailed");
          shop.setComponent(Relay.class, "r", "{ready: 'true', phase: [Failed]}");
          shop.expectShowing(
              "WaitingForComponents", part("Pds", "p", true), part("Relay", "r", false));
          uninstall(world, Kind.of(Relay.class));
          shop.expectShowing("Ready", part("Pds", "p", true));

          uninstall(world, Kind.of(MarketNetwork.class));
          shop.expect("NetworkMissing");
        });
  }

  private static Tenure start(World world, ApiProxy proxy) {
    return world.start(world.tenure(Shop.CONFIG).kubeconfig(proxy.kubeconfig("operator")));
  }

  private static Runnable forbid(ApiProxy proxy, String part) {
    return proxy.when(seen -> seen.has(part), passage -> passage.answer(403, "{}"));
  }

  private static void uninstall(World world, Kind<?> kind) {
    Admin admin = world.admin();
    admin.send(
        HttpMethod.DELETE,
        admin.collection(admin.api().server(), Schemas.crd(kind.type())) + "/" + kind,
        null);
    eventually(() -> assertThat(admin.find(world.collection("acme", kind))).isEmpty());
  }

  /** As another project might ship it: with a schema that lets anything through. */
  private static void installUntyped(World world, Kind<?> kind) {
    ObjectNode crd = Schemas.crd(kind.type());
    crd.withObject("/spec/versions/0/schema/openAPIV3Schema").remove("properties");
    world.admin().create(world.admin().api().server(), crd);
    eventually(() -> assertThat(world.admin().answers(world.collection("acme", kind))).isTrue());
  }
}
