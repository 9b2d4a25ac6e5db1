package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;

import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import openbao.LocalServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Programs;
import support.Commands;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.PrivateFiles;
import verticles.Tenure;

/**
 * The directory of a server that release 0.1.0 made and ran, on Vault 2.0.1. Its keys guard nothing
 * but the two values that are read here.
 */
@ExtendWith(TenureExtension.class)
class FirstReleaseTest {
  private static final String SPEC =
      """
      spec:
        clients: [{name: app, kvMount: app}]
        declared:
          secretMounts: [{path: pki, type: pki}]
          authMounts: [{path: approle, type: approle}]
          appRoles: [{name: batch}]
          pkiRoles: [{name: web, allowAnyName: true, keyType: ec}]
          identityOIDC: {key: guests}
      """;

  @Test
  void itOpensWholeAndOnlyOnItsOwnProduct(KubernetesWorld world) throws IOException {
    BaoWorld bao = new BaoWorld(world);
    OpenBaoServer object = world.create("acme", OpenBaoServer.class, "main", SPEC);
    bao.grant("acme", "vm", "vm", "");
    Path directory = PrivateFiles.directory(bao.home("acme").resolve("main"));
    Commands.run(
        world.directory(),
        "tar",
        "-xzf",
        "src/test/resources/stored/v1/openbaoserver/directory.tar.gz",
        "--no-same-owner",
        "-C",
        directory);
    // The uids are those of this cluster, as they would be in an upgrade.
    ObjectNode journal = Json.MAPPER.readTree(directory.resolve("state.json")).asObject();
    journal
        .withObjectProperty("claim")
        .put("home", bao.home("acme").getFileName().toString())
        .put("workspace", world.workspace("acme"))
        .put("path", world.path("acme"))
        .put("uid", object.uid());
    String role = journal.path("holders").propertyNames().iterator().next();
    journal
        .withObjectProperty("holders")
        .put(role, world.get("acme", GuestIdentityGrant.class, "vm").uid());
    PrivateFiles.write(directory.resolve("state.json"), Json.bytes(journal));
    String address =
        Json.MAPPER.readTree(directory.resolve("config.json")).path("api_addr").asString();
    List<String> keys =
        Stream.of("tls/ca", "clients/app", "guests/guest-vm")
            .map(folder -> "file:" + directory.resolve(folder + "/key.pem"))
            .toList();
    List<String> before = keys.stream().map(BaoWorld::read).toList();

    if (LocalServer.isOpenBao()) {
      Tenure other = world.start(bao.config(""));
      bao.failed("acme", "main", "BinaryRefused: the data is of Vault 2.0.1");
      world.stop(other);
    }
    world.start(bao.config("{executable: '%s'}".formatted(Programs.find("vault", line -> {}))));
    OpenBaoStatus server = bao.ready("acme");
    assertThat(keys.stream().map(BaoWorld::read)).isEqualTo(before);
    assertThat(bao.admin(server).secret("secret/data/x")).isEqualTo("kept");
    OpenBaoStatus.ClientAccess app = server.clients().get(0);
    assertThat(
            bao.user(server, app.clientCert(), app.clientKey())
                .login("cert", "app")
                .secret("app/data/x"))
        .isEqualTo("mine");
    GuestIdentityGrant.Status grant = bao.granted("acme", "vm", "Applied");
    String token =
        bao.user(server, grant.clientCert(), grant.clientKey())
            .login("guest", "guest-vm")
            .read("identity/oidc/token/" + role, "/data/token");
    assertThat(BackupTest.claimsOf(token).path("iss").asString())
        .isEqualTo(address + "/v1/identity/oidc")
        .isEqualTo(server.issuer());
    assertThat(bao.admin(server).read("auth/approle/role/batch", "/data/token_ttl"))
        .isEqualTo("900");
  }
}
