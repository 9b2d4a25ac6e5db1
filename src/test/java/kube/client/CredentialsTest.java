package kube.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Admin;
import plane.Server;
import runtime.Outcome;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

/** Credentials and connections against a real API server. */
@ExtendWith(TenureExtension.class)
class CredentialsTest {
  @Test
  void aSilentlyDeadConnectionCostsNoTenantAFailureAndNoReplicaItsShare(KubernetesWorld world) {
    List<NetSocket> relayed = new CopyOnWriteArrayList<>();
    NetClient onward = world.vertx().createNetClient();
    int port =
        world
            .vertx()
            .createNetServer()
            .connectHandler(
                near -> {
                  near.pause().exceptionHandler(reset -> {});
                  onward
                      .connect(world.plane().port(), "127.0.0.1")
                      .onSuccess(
                          far -> {
                            relayed.addAll(List.of(near, far));
                            near.handler(far::write).resume();
                            far.handler(near::write).exceptionHandler(reset -> {});
                          });
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    Path kubeconfig =
        world.plane().kubeconfig("relayed-" + port, "admin", "https://127.0.0.1:" + port);
    Tenure tenure = world.tenure("controllers: [subnetlease]").kubeconfig(kubeconfig);
    List<String> runs = new CopyOnWriteArrayList<>();
    tenure
        .controller("bystander", PortLease.class)
        .reconcile(
            (lease, request) -> {
              runs.add(request.key().name());
              if (request.key().name().equals("late") && runs.size() == 2) {
                relayed.forEach(socket -> socket.handler(lost -> {}));
              }
              return request
                  .applyStatus(
                      Map.of(
                          "phase", request.key().name().equals("late") ? "Allocated" : "Pending"))
                  .replaceWith(Outcome.DONE);
            });
    world.create("acme", PortLease.class, "settled", "");
    world.start(tenure);
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "settled").status().phase())
                .isEqualTo("Pending"));

    world.create("acme", PortLease.class, "late", "");
    world.create("acme", SubnetLease.class, "a", "");

    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "late").status().phase())
                .isEqualTo("Allocated"));
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "a").status().phase())
                .isEqualTo("Allocated"));
    assertThat(runs).as("regaining a share would run it again").containsOnlyOnce("settled");
    assertThat(
            world
                .admin()
                .find(world.collection("acme", Kind.of(Event.class)))
                .orElseThrow()
                .path("items"))
        .isEmpty();
  }

  @Test
  void theFabric8ClientHasTheSameCredentialsAndVertx(KubernetesWorld world) {
    String namespace = world.workspace("acme");
    Tenure tenure = world.tenure("controllers: []").kubeconfig(world.adminKubeconfig());
    assertThatThrownBy(tenure::fabric8).hasMessageContaining("not deployed");
    world.start(tenure);
    List<String> seen = new CopyOnWriteArrayList<>();
    tenure
        .fabric8()
        .configMaps()
        .inNamespace(namespace)
        .inform()
        .addIndexers(
            Map.of(
                "seen",
                map -> {
                  seen.add(map.getMetadata().getName());
                  return List.of();
                }));

    world.create("acme", ConfigMap.class, "a", "data: {k: v}");

    assertThat(tenure.fabric8().configMaps().inNamespace(namespace).withName("a").get().getData())
        .containsEntry("k", "v");
    eventually(() -> assertThat(seen).contains("a"));
    Tenure limited = world.start("controllers: []");
    assertThatThrownBy(() -> limited.fabric8().nodes().list())
        .hasMessageContaining("cannot list resource \"nodes\"")
        .hasMessageNotContaining("anonymous");
  }

  @Test
  void aServerOfTheUsualNameInAPodIsAccepted(KubernetesWorld world) throws IOException {
    String server = "https://kubernetes.default.svc";
    Path file =
        Files.writeString(
            world.directory().resolve("config"),
            Callers.kubeconfig("server: " + server, "token: abc"));

    assertThat(Connection.load(file).server()).isEqualTo(server);
  }

  @Test
  void aKubeconfigThatImpersonatesHasOnlyThatUsersRights(KubernetesWorld world) throws IOException {
    String server = world.admin().api().server();
    String cluster = "insecure-skip-tls-verify: true";
    String user = "token: " + world.plane().token("admin") + ", as: nobody";
    assertThat(answers(world, server, cluster, user)).isFalse();
    assertThat(
            answers(
                world,
                server,
                cluster,
                user
                    + ", as-uid: u, as-groups: [x, 'system:masters'], as-user-extra: {a.b/c: [d]}"))
        .isTrue();
  }

  @Test
  void inAPodTheServiceAccountIsUsed(KubernetesWorld world) throws IOException {
    Path token =
        Files.writeString(world.directory().resolve("token"), world.plane().token("operator"));
    Path config =
        Files.writeString(
            world.directory().resolve("tenure.yaml"),
            world.settings("controllers: [subnetlease]\nhttp: {listen: '127.0.0.1:0'}").toYaml());
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "KUBECONFIG=" + world.directory().resolve("none"),
                "KUBERNETES_SERVICE_HOST=127.0.0.1",
                "KUBERNETES_SERVICE_PORT=" + world.plane().port(),
                "KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN=" + token,
                "KUBERNETES_CERTS_CA_FILE="
                    + world.plane().certificates().resolve("apiserver.crt")));
    command.addAll(OperatorProcess.command("run", "--config", config.toString()));
    world.closing(Server.start(command, world.directory().resolve("log")));
    world.create("acme", SubnetLease.class, "a", "");

    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "a").status().phase())
                .isEqualTo("Allocated"));
  }

  private static boolean answers(World world, String server, String cluster, String user)
      throws IOException {
    String kubeconfig = Callers.kubeconfig("server: '" + server + "', " + cluster, user);
    try (Admin admin =
        new Admin(Files.writeString(world.directory().resolve("kubeconfig"), kubeconfig))) {
      return admin.answers(server + "/api/v1/namespaces/default");
    }
  }
}
