package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.GuestIdentityGrant;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import openbao.BaoUser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import replicas.StateLock;
import support.GuideBlock;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.PrivateFiles;
import verticles.Tenure;

class BackupTest {
  @Test
  @ExtendWith(TenureExtension.class)
  void aLostServerSaysSoAndOneCommandRestoresItOnAnEmptyHost(KubernetesWorld world)
      throws IOException {
    BaoWorld bao = new BaoWorld(world);
    SnapshotKeys snapshots = SnapshotKeys.in(world);
    String config = bao.config("{" + snapshots.config() + "}");
    Tenure first = world.start(config);
    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    bao.grant("acme", "vm", "vm", "");
    GuestIdentityGrant.Status grant = bao.granted("acme", "vm", "Applied");
    OpenBaoStatus original = bao.ready("acme");
    BaoUser guest = bao.user(original, grant.clientCert(), grant.clientKey());
    // More than one request may carry, and nothing that compresses.
    byte[] noise = new byte[600_000];
    for (int n = 0; n < 5; n++) {
      new Random(n).nextBytes(noise);
      bao.admin(original).putSecret("secret/data/" + n, Base64.getEncoder().encodeToString(noise));
    }
    assertThat(bao.command(config, "snapshot", world.path("acme"), "main")).startsWith("0 ");

    // Moved at one stroke, since the operator and a restarted process go on writing there.
    Path lost = Files.move(BaoWorld.directory(original), world.directory().resolve("lost"));
    bao.killAll();
    PrivateFiles.delete(lost);
    bao.failed("acme", "main", "DataLost");
    // A new object has neither the annotation nor the status, which leaves the home namespace.
    world.delete("acme", OpenBaoServer.class, "main");
    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    bao.failed("acme", "main", "DataLost");
    assertThat(bao.processes()).isEmpty();

    world.stop(first);
    PrivateFiles.delete(world.settings("").stateDirectory());
    assertThat(
            bao.follow(
                config,
                GuideBlock.RESTORE,
                Map.of(
                    "/mnt/backup/tenure/root.acme/main/3f9c1a7e5b2d4086",
                    snapshots.all().get(0).getParent(),
                    "snapshots.key",
                    snapshots.key())))
        .startsWith("0 ")
        .doesNotContain("tenure-host");
    // An operator that started on an empty directory has given it another identity.
    Path other = world.directory().resolve("other");
    StateLock.acquire(other).orElseThrow().release();
    assertThat(
            bao.command(
                config + "stateDir: " + other,
                "restore",
                snapshots.all().get(0).getParent(),
                "--key",
                snapshots.key()))
        .startsWith("0 ")
        .contains("delete lease tenure-host");
    world.start(config.replace("{first: " + bao.firstPort, "{first: " + (bao.firstPort + 20)));
    OpenBaoStatus restored = bao.ready("acme");
    assertThat(bao.admin(restored).secret("secret/data/4"))
        .isEqualTo(Base64.getEncoder().encodeToString(noise));
    assertThat(restored.address()).isNotEqualTo(original.address());
    String token =
        guest
            .at(restored.address())
            .login("guest", "guest-vm")
            .read("identity/oidc/token/" + grant.role(), "/data/token");
    assertThat(claimsOf(token).path("iss").asString()).isEqualTo(original.issuer());
  }

  /** A backup tool brings back specs, labels and annotations, with new uids and without status. */
  @OnEachProvider
  void restoredObjectsOpenTheOldServerInAnyOrderAndNoOthersDo(World world) {
    BaoWorld bao = new BaoWorld(world);
    world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    bao.grant("acme", "vm", "vm", "");
    GuestIdentityGrant.Status grant = bao.granted("acme", "vm", "Applied");
    OpenBaoStatus original = bao.ready("acme");
    bao.admin(original).putSecret("secret/data/x", "kept");
    BaoUser guest = bao.user(original, grant.clientCert(), grant.clientKey());
    String path = "identity/oidc/token/" + grant.role();
    JsonNode subject =
        claimsOf(guest.login("guest", "guest-vm").read(path, "/data/token")).path("sub");
    eventually(
        () ->
            assertThat(backUp(world.get("acme", OpenBaoServer.class, "main")))
                .contains("restore-key"));
    String server = backUp(world.get("acme", OpenBaoServer.class, "main"));
    String child = backUp(world.get("acme", HostProcess.class, "bao-main"));

    world.create("other", OpenBaoServer.class, "main", server);
    bao.failed("other", "main", "DataLost");
    // The server goes first, since one that sees its grant deleted revokes the guest for good.
    world.delete("acme", OpenBaoServer.class, "main");
    eventually(() -> assertThat(bao.processes()).isEmpty());
    world.deleteWorkspace("acme");

    world.create("acme", HostProcess.class, "bao-main", child);
    world.create("acme", OpenBaoServer.class, "main", server);
    OpenBaoStatus restored = bao.ready("acme");
    assertThat(bao.admin(restored).secret("secret/data/x")).isEqualTo("kept");
    assertThat(restored.issuer()).isEqualTo(original.issuer());
    BaoUser waiting = guest.at(restored.address()).login("guest", "guest-vm");
    assertThat(waiting.get(path).code()).isEqualTo(400);
    bao.grant("acme", "vm", "vm", "");
    bao.granted("acme", "vm", "Applied");
    assertThat(claimsOf(waiting.read(path, "/data/token")).path("sub")).isEqualTo(subject);
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void anObjectWhoseStatusAloneSaysInitialisedIsNeverStartedEmpty(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    world.create("acme", OpenBaoServer.class, "main", "");
    world.patchStatus("acme", OpenBaoServer.class, "main", "{initialized: true}");
    world.start(bao.config(""));
    assertThat(bao.failed("acme", "main", "DataLost").initialized()).isTrue();
    assertThat(bao.home("acme")).doesNotExist();
  }

  private static String backUp(HasMetadata object) {
    ObjectNode copy = Json.tree(object).asObject().retain("metadata", "spec");
    copy.withObjectProperty("metadata").retain("labels", "annotations");
    copy.withObject("/metadata/annotations").remove("kcp.io/cluster");
    return copy.toString();
  }

  static JsonNode claimsOf(String token) {
    return Json.MAPPER.readTree(Base64.getUrlDecoder().decode(token.split("\\.", -1)[1]));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aCopyOfTheDirectoryOpensInAnotherWorkspaceBesideItsOriginal(KubernetesWorld world)
      throws Exception {
    BaoWorld bao = new BaoWorld(world);
    Tenure tenure = world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus original = bao.ready("acme");
    bao.admin(original).putSecret("secret/data/x", "kept");
    world.stop(tenure);
    bao.processes().forEach(ProcessHandle::destroy);
    World.eventually(() -> assertThat(bao.processes()).isEmpty());

    Path directory = BaoWorld.directory(original);
    Path home = PrivateFiles.directory(bao.home("other"));
    assertThat(
            new ProcessBuilder("cp", "-Rp", directory.toString(), home.toString())
                .start()
                .waitFor())
        .isZero();
    world.create("other", OpenBaoServer.class, "main", "");
    world.start(bao.config(""));

    OpenBaoStatus restored = bao.ready("other");
    assertThat(bao.admin(restored).secret("secret/data/x")).isEqualTo("kept");
    assertThat(restored.caBundle()).isEqualTo(original.caBundle());
    assertThat(bao.restarted("acme", original).address())
        .isEqualTo(original.address())
        .isNotEqualTo(restored.address());
  }
}
