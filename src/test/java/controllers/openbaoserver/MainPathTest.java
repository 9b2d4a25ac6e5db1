package controllers.openbaoserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.Condition;
import api.GuestIdentityGrant;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import cli.sandbox.TokenRecipe;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

class MainPathTest {
  @OnEachProvider
  void aManifestBecomesAServerWhoseGuestFetchesATokenAndWhoseSecretsOutliveIt(World world)
      throws Exception {
    BaoWorld bao = new BaoWorld(world);
    Tenure tenure = world.start(bao.config(""));
    bao.grant(
        "acme",
        "g",
        "build-7",
        "{secretName: guest, scopes: [write, read], claims: [{name: tier, value: 'go\"ld'}]}");
    assertThat(bao.granted("acme", "g", "Pending").role())
        .isEqualTo("guest-build-7-fd6a2ea342981c02");

    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus first = bao.ready("acme");
    bao.admin(first).putSecret("secret/data/x", "kept");
    world.patch("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    bao.granted("acme", "g", "Applied");

    SignedJWT token = SignedJWT.parse(followRecipe(world));
    JWKSet keys =
        JWKSet.parse(
            bao.admin(first).as("").get("identity/oidc/.well-known/keys").json().toString());
    assertThat(
            token.verify(
                new RSASSAVerifier(keys.getKeyByKeyId(token.getHeader().getKeyID()).toRSAKey())))
        .isTrue();
    JWTClaimsSet claims = token.getJWTClaimsSet();
    assertThat(claims.getIssuer())
        .isEqualTo(first.issuer())
        .matches("https://\\w{16}.tenure.invalid/v1/identity/oidc");
    assertThat(claims.getClaim("socialweb.computer/workspace")).isEqualTo(world.path("acme"));
    assertThat(claims.getAudience()).containsExactly("api://artifact-store?actx=team-blue");
    assertThat(claims.getClaims())
        .containsAllEntriesOf(
            Map.of("computevm", "build-7", "scope", "read write", "tier", "go\"ld"));
    assertThat(
            Duration.between(
                claims.getIssueTime().toInstant(), claims.getExpirationTime().toInstant()))
        .hasSeconds(300);

    assertDelivery(world, bao);

    assertThat(tenure.leases().list(LeaseKind.PORT).await().indefinitely()).hasSize(2);
    world.delete("acme", OpenBaoServer.class, "main");
    eventually(
        () -> assertThat(tenure.leases().list(LeaseKind.PORT).await().indefinitely()).isEmpty());
    assertThat(bao.processes()).isEmpty();
    eventually(() -> assertThat(world.find("acme", HostProcess.class, "bao-main")).isEmpty());
    bao.granted("acme", "g", "Pending");

    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    assertThat(bao.admin(bao.ready("acme")).secret("secret/data/x")).isEqualTo("kept");
    assertThat(bao.ready("acme").issuer()).isEqualTo(first.issuer());
    bao.granted("acme", "g", "Applied");

    world.deleteWorkspace("acme");
    eventually(() -> assertThat(bao.processes()).isEmpty());
  }

  /** On kcp this takes every verb of the claim on Secrets. */
  private static void assertDelivery(World world, BaoWorld bao) throws IOException {
    GuestIdentityGrant.Status grant = bao.granted("acme", "g", "Applied");
    assertThat(Condition.find(grant.conditions(), "Delivered").orElseThrow().message()).isEmpty();
    Secret secret = world.get("acme", Secret.class, "guest");
    assertThat(secret.getMetadata().getOwnerReferences().get(0).getUid())
        .isEqualTo(world.get("acme", OpenBaoServer.class, "main").uid());
    assertThat(
            new Workload(world, secret)
                .read("identity/oidc/token/" + Workload.text(secret, "tokenRole")))
        .contains("\"token\":\"ey");
    world.patch("acme", Secret.class, "guest", "{data: {address: ''}}");
    eventually(
        () ->
            assertThat(world.get("acme", Secret.class, "guest").getData())
                .isEqualTo(secret.getData()));
    world.patch("acme", GuestIdentityGrant.class, "g", "spec: {secretName: null}");
    assertThat(BaoWorld.reason(bao.granted("acme", "g", "Applied").conditions(), "Delivered"))
        .isEmpty();
    assertThat(world.find("acme", Secret.class, "guest")).isEmpty();
    bao.showing("acme", "Delivered", "");
  }

  private static String followRecipe(World world) throws Exception {
    List<String> lines =
        TokenRecipe.lines(
            world.get("acme", OpenBaoServer.class, "main"),
            world.get("acme", GuestIdentityGrant.class, "g"));
    Process shell =
        new ProcessBuilder("sh", "-e", "-c", String.join("\n", lines))
            .redirectErrorStream(true)
            .start();
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(shell.waitFor()).as(output).isZero();
    return output;
  }
}
