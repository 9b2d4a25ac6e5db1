package kube.client;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Admin;
import plane.Server;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;

/** The ways in which an operator proves who it is. */
@ExtendWith(TenureExtension.class)
class CredentialsTest {
  @Test
  void aClientCertificateIsPresented(KubernetesWorld world) throws IOException {
    Path certificate = world.plane().certificates().resolve("apiserver.crt");
    Path key = world.plane().certificates().resolve("apiserver.key");
    HttpServerOptions options =
        new HttpServerOptions()
            .setSsl(true)
            .setUseAlpn(true)
            .setClientAuth(ClientAuth.REQUIRED)
            .setTrustOptions(TrustOptions.wrap(InsecureTrustManagerFactory.INSTANCE))
            .setKeyCertOptions(
                new PemKeyCertOptions()
                    .setCertPath(certificate.toString())
                    .setKeyPath(key.toString()));
    int port =
        world
            .vertx()
            .createHttpServer(options)
            .requestHandler(request -> request.response().end("{}"))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    String user =
        "client-certificate-data: %s, client-key-data: %s"
            .formatted(base64(certificate), base64(key));

    assertThat(
            answers(
                world,
                "https://127.0.0.1:" + port,
                "certificate-authority-data: " + base64(certificate),
                user))
        .isTrue();
    assertThat(
            answers(
                world,
                "https://127.0.0.1:" + port,
                "certificate-authority-data: " + base64(certificate),
                "token: x"))
        .isFalse();
  }

  @Test
  void aServerIsTrustedOnlyByItsAuthorityOrOnRequest(KubernetesWorld world) throws IOException {
    String server = world.admin().api().server();
    String user = "token: " + world.plane().token("admin");

    assertThat(answers(world, server, "", user)).isFalse();
    assertThat(answers(world, server, "insecure-skip-tls-verify: true", user)).isTrue();

    Path bundle =
        Files.writeString(
            world.directory().resolve("bundle.pem"),
            Files.readString(world.plane().certificates().resolve("apiserver.key"))
                + Files.readString(world.plane().certificates().resolve("apiserver.crt")));
    assertThat(answers(world, server, "certificate-authority: " + bundle, user)).isTrue();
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
  void aCredentialPluginIsRun(KubernetesWorld world) throws IOException {
    String answer =
        "{\"apiVersion\":\"client.authentication.k8s.io/v1\",\"kind\":\"ExecCredential\",\"status\":{\"token\":\"%s\"}}";
    Path credential =
        Files.writeString(
            world.directory().resolve("credential"),
            answer.formatted(world.plane().token("admin")));
    String user =
        "exec: {apiVersion: client.authentication.k8s.io/v1, command: cat, args: ['%s']}"
            .formatted(credential);

    assertThat(
            answers(
                world,
                world.admin().api().server(),
                "certificate-authority: " + world.plane().certificates().resolve("apiserver.crt"),
                user))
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
    String kubeconfig =
        """
        current-context: c
        contexts: [{name: c, context: {cluster: c, user: u}}]
        clusters: [{name: c, cluster: {server: '%s', %s}}]
        users: [{name: u, user: {%s}}]
        """
            .formatted(server, cluster, user);
    try (Admin admin =
        new Admin(Files.writeString(world.directory().resolve("kubeconfig"), kubeconfig))) {
      return admin.answers(server + "/api/v1/namespaces/default");
    }
  }

  private static String base64(Path file) throws IOException {
    return Base64.getEncoder().encodeToString(Files.readAllBytes(file));
  }
}
