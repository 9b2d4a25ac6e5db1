package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.nio.file.Path;
import java.util.List;
import openbao.BaoUser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import verticles.Tenure;

/** Deletions that take a while, or that nobody sees. */
@ExtendWith(TenureExtension.class)
class DeletionTest {
  @Test
  void aNamespaceWhoseLabelsAreNotKnownYetKeepsItsServer(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    String config = bao.config("") + "namespaceSelector: serve=yes";
    world.labelWorkspace("acme", "serve", "yes");
    Tenure first = world.start(config);
    world.create("acme", OpenBaoServer.class, "main", "");
    bao.ready("acme");
    List<ProcessHandle> before = bao.processes();
    world.stop(first);
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    proxy.when(
        seen -> seen.isList() && seen.has("/v1/namespaces?"), slow -> slow.forwardAfter(5000));

    world.start(world.tenure(config).kubeconfig(proxy.kubeconfig("admin")));

    assertThat(bao.processes()).hasSize(1).isEqualTo(before);
  }

  @Test
  void aServerThatAFinalizerHoldsStillRevokes(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    world.patch("acme", OpenBaoServer.class, "main", "metadata: {finalizers: [backup.test/hold]}");
    bao.grant("acme", "vm", "vm", "");
    GuestIdentityGrant.Status grant = bao.granted("acme", "vm", "Applied");
    OpenBaoStatus server = bao.ready("acme");
    BaoUser guest =
        bao.user(server, grant.clientCert(), grant.clientKey()).login("guest", "guest-vm");
    String token = "identity/oidc/token/" + grant.role();

    world.delete("acme", OpenBaoServer.class, "main");
    assertThat(guest.get(token).code()).isEqualTo(200);
    world.delete("acme", GuestIdentityGrant.class, "vm");

    eventually(() -> assertThat(guest.get(token).code()).isEqualTo(403));
    world.patch("acme", OpenBaoServer.class, "main", "metadata: {finalizers: null}");
    eventually(() -> assertThat(bao.processes()).isEmpty());
  }

  @Test
  void onlyADeletionThatAWatchSawErases(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure tenure =
        world.start(
            world
                .tenure(bao.config("{executable: /bin/false}"))
                .kubeconfig(proxy.kubeconfig("admin")));
    for (String name : List.of("seen", "unseen")) {
      world.create(
          "acme", OpenBaoServer.class, name, "spec: {deletionPolicy: Erase, restartPolicy: Never}");
      bao.failed("acme", name, "ProcessFailed");
    }
    Path home = bao.home("acme");
    world.delete("acme", OpenBaoServer.class, "seen");
    eventually(() -> assertThat(home.resolve("seen")).doesNotExist());

    String issuer = bao.failed("acme", "unseen", "ProcessFailed").issuer();
    assertThat(issuer).isNotEmpty();
    proxy.silenceWatches("openbaoservers");
    world.patch("acme", OpenBaoServer.class, "unseen", "spec: {deletionPolicy: Retain}");
    world.delete("acme", OpenBaoServer.class, "unseen");
    proxy.once(
        seen -> seen.isWatch() && seen.has("openbaoservers"), passage -> passage.answer(410, "{}"));
    proxy.cutWatches("openbaoservers");

    eventually(
        () -> assertThat(tenure.leases().list(LeaseKind.PORT).await().indefinitely()).isEmpty());
    world.create("acme", OpenBaoServer.class, "unseen", "spec: {restartPolicy: Never}");
    assertThat(bao.failed("acme", "unseen", "ProcessFailed").issuer()).isEqualTo(issuer);
  }
}
