package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static testkit.World.eventually;

import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import openbao.BaoUser;
import openbao.LocalServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.Commands;
import support.GuideBlock;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

/** How a change of the operator's binary, seal or limits reaches servers that hold data. */
@ExtendWith(TenureExtension.class)
class RolloutTest {

  @Test
  void aNewBinaryGoesToOneServerAtATimeAndNeverToAnOlderVersionUnasked(KubernetesWorld world)
      throws IOException {
    BaoWorld bao = new BaoWorld(world);
    Path binary = world.directory().resolve("binary");
    install(binary, "9.0.1", "");
    String config = bao.config("{executable: '%s', rolloutBatch: 1}".formatted(binary));
    Tenure tenure = world.start(config);
    List<String> workspaces = List.of("a", "b");
    workspaces.forEach(workspace -> world.create(workspace, OpenBaoServer.class, "main", ""));
    List<OpenBaoStatus> first = workspaces.stream().map(bao::ready).toList();
    first.forEach(server -> bao.admin(server).putSecret("secret/data/x", "kept"));

    install(binary, "9.0.0", "");
    for (OpenBaoStatus held :
        workspaces.stream().map(each -> bao.showing(each, "UpToDate", "BinaryRefused")).toList()) {
      assertThat(first).extracting(OpenBaoStatus::runtime).contains(held.runtime());
      assertThat(held.ready()).isTrue();
    }

    install(binary, "9.0.2", "echo 'Error loading: this build is broken'; exit 1");
    Function<String, OpenBaoStatus> status =
        each -> world.get(each, OpenBaoServer.class, "main").status();
    eventually(
        () ->
            assertThat(workspaces.stream().map(status).map(OpenBaoStatus::message))
                .anyMatch(why -> why != null && why.contains("this build is broken")));
    String broken =
        workspaces.stream().filter(each -> !status.apply(each).ready()).findAny().orElseThrow();
    String spared = broken.equals("a") ? "b" : "a";
    OpenBaoStatus waiting = bao.showing(spared, "UpToDate", "RolloutPending");
    assertThat(bao.admin(waiting).secret("secret/data/x")).isEqualTo("kept");
    assertThat(first).extracting(OpenBaoStatus::runtime).contains(waiting.runtime());

    // The runbook's way back: the old binary, and the archive from before the upgrade.
    install(binary, "9.0.1", "");
    Path archive =
        BaoWorld.directory(bao.failed(broken, "main", "BinaryRefused"))
            .resolve("before-upgrade.zip");
    assertThat(
            bao.follow(config, GuideBlock.GO_BACK, Map.of("DIRECTORY/before-upgrade.zip", archive)))
        .startsWith("0 ");
    assertThat(bao.admin(bao.ready(broken)).secret("secret/data/x")).isEqualTo("kept");
    OpenBaoStatus rolled = bao.restarted(spared, waiting);
    world.delete(broken, OpenBaoServer.class, "main");

    world.stop(tenure);
    install(binary, "9.0.0", "");
    bao.kill(rolled);
    world.start(
        bao.config("{executable: '%s', forceVersion: %s 9.0.0}".formatted(binary, product())));
    assertThat(bao.admin(bao.restarted(spared, rolled)).secret("secret/data/x")).isEqualTo("kept");
  }

  @Test
  void serversMoveToATransitSealAndCannotStartWithoutIt(KubernetesWorld world) throws IOException {
    LocalServer transit = world.closing(new LocalServer(world.directory().resolve("transit")));
    transit.start();
    transit.open();
    BaoUser root = transit.user().as(transit.files.read("root-token"));
    root.post("sys/mounts/transit", Map.of("type", "transit"));
    root.post("transit/keys/unseal", Map.of("type", "aes256-gcm96"));
    String token =
        root.post("auth/token/create", Map.of("period", "1h")).text("/auth/client_token");
    String stanza =
        """
        seal "transit" {
          address = "%s"
          token = "%s"
          mount_path = "transit/"
          key_name = "unseal"
          tls_ca_cert = "%s"
        }
        """
            .formatted(transit.endpoint().url(), token, transit.files.resolve("tls/ca/cert.pem"));
    BaoWorld bao = new BaoWorld(world);
    SnapshotKeys snapshots = SnapshotKeys.in(world);
    String config = migrate(world, bao, stanza, snapshots.config());
    assertThat(
            Commands.run(
                world.directory(),
                "sh",
                "-c",
                "grep -rlF \"$0\" \"$1\"; true",
                token,
                world.settings("").stateDirectory()))
        .isEmpty();

    world.create("new", OpenBaoServer.class, "main", "");
    OpenBaoStatus born = bao.ready("new");
    bao.admin(born).putSecret("secret/data/x", "sealed");
    assertThat(bao.command(config, "snapshot", world.path("new"), "main")).startsWith("0 ");
    bao.admin(born).putSecret("secret/data/x", "a mistake");
    Path folder = snapshots.all().get(snapshots.all().size() - 1).getParent();
    assertThat(bao.command(config, "restore", folder, "--key", snapshots.key(), "--replace"))
        .startsWith("0 ");
    OpenBaoStatus restored = bao.restarted("new", born);
    assertThat(bao.admin(restored).secret("secret/data/x")).isEqualTo("sealed");
    assertThat(bao.command(config, "list")).contains("main.replaced-", "in service", "kept");

    root.post("auth/token/revoke", Map.of("token", token));
    bao.kill(restored);
    bao.until(
        "new",
        "main",
        status -> assertThat(status.message()).contains("permission denied").doesNotContain(token));
  }

  @Test
  void serversMoveToAStaticKey(KubernetesWorld world) throws IOException {
    assumeTrue(LocalServer.isOpenBao(), "needs the bao binary on PATH");
    Path key = world.directory().resolve("seal.key");
    Commands.run(world.directory(), "openssl", "rand", "-out", key, "32");
    migrate(
        world,
        new BaoWorld(world),
        "seal \"static\" {\n current_key_id = \"1\"\n current_key = \"file://%s\"\n}\n"
            .formatted(key),
        "");
  }

  @Test
  void aServerPastItsDiskBudgetIsStoppedUntilItIsGivenMore(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    Tenure tenure = world.start(bao.config("{limits: {diskMiB: 64, auditMiB: 1}}"));
    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus server = bao.ready("acme");
    assertThat(BaoWorld.reason(server.conditions(), "LimitsEnforced")).isEqualTo("NoCgroup");
    BaoUser admin = bao.admin(server);
    admin.putSecret("secret/data/x", "kept");
    String value = "x".repeat(700_000);
    assertThat(
            catchThrowable(
                () ->
                    IntStream.range(0, 200)
                        .forEach(n -> admin.putSecret("secret/data/" + n, value))))
        .isNotNull();
    bao.failed("acme", "main", "DiskFull");
    assertThat(bao.processes()).isEmpty();
    assertThat(BaoWorld.directory(server).resolve("data/vault.db").toFile().length())
        .isLessThanOrEqualTo(64 << 20);
    world.stop(tenure);
    world.start(bao.config("{limits: {diskMiB: 64, auditMiB: 1, diskMiBAt: {'$root:acme': 512}}}"));
    assertThat(bao.admin(bao.ready("acme")).secret("secret/data/x")).isEqualTo("kept");
  }

  /** Gives a server that has data a seal, and returns the config with that seal. */
  private static String migrate(World world, BaoWorld bao, String stanza, String more)
      throws IOException {
    Tenure before = world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus shamir = bao.ready("acme");
    bao.admin(shamir).putSecret("secret/data/x", "kept");
    String shares = BaoWorld.read(shamir.refs().unsealKeys());
    world.stop(before);
    Path seal = Files.writeString(world.directory().resolve("seal.hcl"), stanza);
    String config = bao.config("{sealConfig: '%s', %s}".formatted(seal, more));
    world.start(config);
    OpenBaoStatus migrated = bao.restarted("acme", shamir);
    assertThat(bao.admin(migrated).secret("secret/data/x")).isEqualTo("kept");
    assertThat(bao.admin(migrated).read("sys/seal-status", "/recovery_seal")).isEqualTo("true");
    eventually(
        () ->
            assertThat(BaoWorld.directory(migrated).resolve("rekey.requested"))
                .as("%s", bao.ready("acme").warnings())
                .doesNotExist());
    assertThat(BaoWorld.read(shamir.refs().unsealKeys())).isNotEqualTo(shares);
    return config;
  }

  /** Puts a program in place that claims a version, and then does as told or is the real server. */
  private static void install(Path binary, String version, String instead) throws IOException {
    String script =
        "#!/bin/sh\n[ $1 = version ] && exec echo %s v%s\n%s\nexec '%s' \"$@\"\n"
            .formatted(product(), version, instead, LocalServer.executable());
    Path next = Files.writeString(binary.resolveSibling("next"), script);
    Files.setPosixFilePermissions(next, PosixFilePermissions.fromString("rwx------"));
    Files.move(next, binary, StandardCopyOption.ATOMIC_MOVE);
  }

  private static String product() {
    return LocalServer.isOpenBao() ? "OpenBao" : "Vault";
  }
}
