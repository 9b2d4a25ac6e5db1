package controllers.openbaoserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static testkit.World.eventually;

import api.Condition;
import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Secret;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import kube.Kind;
import openbao.BaoUser;
import openbao.LocalServer;
import openbao.files.ServerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import support.Commands;
import support.GuideBlock;
import testkit.KubernetesWorld;
import testkit.World;
import util.PrivateFiles;
import verticles.Tenure;

/** The procedures of the runbook, on one server. Each test leaves it Ready, with its secret. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DayTwoTest {
  private static final String SPEC =
      "spec: {clients: [{name: app, kvMount: app, secretName: app}], declared: {identityOIDC: {key: guests, algorithm: ES256}}}";

  private final KubernetesWorld world = new KubernetesWorld();
  private final BaoWorld bao = new BaoWorld(world);
  private final String acme = world.path("acme");
  private SnapshotKeys snapshots;
  private String config;
  private Tenure tenure;
  private OpenBaoStatus server;

  @BeforeAll
  void start() throws IOException {
    snapshots = SnapshotKeys.in(world);
    // The server's own key set, at whichever port it gets.
    String ownKeys =
        IntStream.range(bao.firstPort, bao.firstPort + 8)
            .mapToObj(port -> "https://127.0.0.5:" + port + "/v1/" + ServerRecord.KEY_SET)
            .collect(Collectors.joining("', '"));
    config =
        bao.config(
            "{listen: 127.0.0.5, names: [127.0.0.5, bao.test], limits: {auditMiB: 1}, discoveryURLs: ['%s'], %s}"
                .formatted(ownKeys, snapshots.config()));
    tenure = world.start(config);
    world.create("acme", OpenBaoServer.class, "main", SPEC);
    bao.grant("acme", "vm", "vm", "");
    bao.admin(bao.ready("acme")).putSecret("secret/data/x", "kept");
  }

  @BeforeEach
  void read() {
    server = bao.ready("acme");
  }

  @AfterEach
  void nothingWasLost() {
    OpenBaoStatus after = bao.ready("acme");
    assertThat(bao.admin(after).secret("secret/data/x")).isEqualTo("kept");
    assertThat(List.of(after.address(), after.issuer()))
        .isEqualTo(List.of(server.address(), server.issuer()));
    assertThat(BaoWorld.directory(after).resolve("root-token")).doesNotExist();
  }

  @AfterAll
  void stop() throws Exception {
    world.close();
  }

  @Test
  void aWorkloadInAnotherNetworkNamespaceReadsASecretWithOnlyWhatWasDelivered() throws IOException {
    bao.admin(server).putSecret("app/data/db", "hunter2");
    assertThat(server.address()).startsWith("https://127.0.0.5:");
    Workload pod = new Workload(world, delivered("app"));
    assertThat(pod.readWithoutItsWayOut("app/data/db")).startsWith("curl: (7)");
    assertThat(pod.read("app/data/db")).contains("hunter2");
    assertThat(pod.readAt("https://bao.test", "app/data/db")).contains("hunter2");
    assertThat(pod.readAt("https://other.test", "app/data/db")).startsWith("curl: (60)");

    Secret first = delivered("app");
    world.patch(
        "acme", OpenBaoServer.class, "main", SPEC.replace("kvMount", "keyID: next, kvMount"));
    assertThat(delivered("app").getData().get("tls.key"))
        .isNotEqualTo(first.getData().get("tls.key"));
    assertThat(new Workload(world, delivered("app")).read("app/data/db")).contains("hunter2");
    assertThat(pod.read("app/data/db")).startsWith("curl: (22)");
  }

  @Test
  void theGuidesCommandsLogInWithTheDeliveredSecret(@TempDir Path directory) throws IOException {
    String guide = GuideBlock.LOGIN.script().replaceAll("shop(-bao)?", "app");
    String script =
        """
        cd '%s'
        kubectl() { command kubectl --namespace '%s' "$@"; }
        bao() { '%s' "$@"; }
        %s
        """
            .formatted(
                directory,
                world.workspace("acme"),
                LocalServer.executable(),
                LocalServer.isOpenBao() ? guide : guide.replace("BAO_", "VAULT_"));

    assertThat(Commands.sh(directory, world.adminKubeconfig(), script))
        .containsPattern("password +example");
  }

  @Test
  void aSecretIsKeptWholeAndNoOtherIsTouched() {
    Secret before = delivered("app");
    Secret theirs = world.create("acme", Secret.class, "theirs", "stringData: {a: b}");
    world.patch("acme", Secret.class, "app", "{stringData: {role: other, more: kept}}");
    bao.grant("acme", "thief", "thief", "{secretName: theirs}");
    bao.grant("acme", "rival", "rival", "{secretName: app}");
    for (Map.Entry<String, String> refused :
        Map.of("thief", "is not this server's", "rival", "is that of client/app").entrySet()) {
      assertThat(
              Condition.find(
                  bao.granted("acme", refused.getKey(), "Applied").conditions(), "Delivered"))
          .hasValueSatisfying(
              condition -> assertThat(condition.message()).endsWith(refused.getValue()));
    }
    assertThat(bao.showing("acme", "Delivered", "NotDelivered").message()).startsWith("grant/");
    eventually(
        () ->
            assertThat(world.get("acme", Secret.class, "app").getData())
                .containsAllEntriesOf(before.getData())
                .containsKey("more"));
    Stream.of("thief", "rival")
        .forEach(name -> world.delete("acme", GuestIdentityGrant.class, name));
    delivered("app");
    assertThat(world.get("acme", Secret.class, "theirs")).isEqualTo(theirs);
  }

  @Test
  void statusAndExplainCarryTheErrorThatOnlyTheServersLogHas() {
    String ownKeys = server.jwksURL();
    String mounts = "spec: {declared: {authMounts: [%s]}}";
    world.patch(
        "acme",
        OpenBaoServer.class,
        "main",
        mounts.formatted(
            "{path: jwt, type: jwt, jwt: {jwksURL: '%s', boundIssuer: x}}".formatted(ownKeys)));
    bao.until("acme", "main", status -> assertThat(status.message()).contains("unknown authority"));
    String page = "http://127.0.0.1:" + tenure.httpPort().orElseThrow();
    eventually(
        () ->
            assertThat(Commands.tenure("explain", "openbaoserver", acme, "main", "--url", page))
                .contains("ApplyFailed", "unknown authority"));
    world.patch("acme", OpenBaoServer.class, "main", mounts.formatted(""));
  }

  @Test
  void afterARekeyOnlyTheNewKeysAreStoredAndTheyUnsealIt() throws IOException {
    String old = BaoWorld.read(server.refs().unsealKeys());
    assertThat(bao.command(config, "rekey", acme, "main")).startsWith("0 ");
    assertThat(BaoWorld.read(server.refs().unsealKeys())).isNotEqualTo(old);
    BaoUser admin = bao.admin(server);
    admin.post("sys/seal", Map.of());
    eventually(() -> assertThat(admin.get("secret/data/x").code()).isEqualTo(200));
  }

  @Test
  void aBrokenCoreRoleIsMendedFromTheUnsealKeys() throws IOException {
    BaoUser admin = bao.admin(server);
    admin.post("auth/cert/certs/socialweb-core", Map.of("required_extensions", "1.2.3.4:none"));
    assertThat(bao.showing("acme", "Synced", "SyncFailed").message()).contains("auth/cert/login");
    assertThat(bao.follow(config, GuideBlock.RECOVER, Map.of("root:acme", acme))).startsWith("0 ");
    bao.restarted("acme", server);
    assertThat(admin.as("").send(HttpMethod.POST, "sys/generate-root/attempt", Map.of()).code())
        .isBetween(403, 405);
  }

  @Test
  void aNewCaEndsEveryOldCredential() throws IOException {
    GuestIdentityGrant.Status grant = bao.granted("acme", "vm", "Applied");
    OpenBaoStatus.ClientAccess app = server.clients().get(0);
    List<String> keys = List.of(server.refs().clientKey(), app.clientKey(), grant.clientKey());
    List<String> before = keys.stream().map(BaoWorld::read).toList();
    String certificate = BaoWorld.read(server.refs().clientCert());
    List<String> tokens =
        List.of(
            bao.admin(server).token(),
            bao.user(server, app.clientCert(), app.clientKey()).login("cert", "app").token());
    assertThat(bao.command(config, "rotate-ca", acme, "main")).startsWith("0 ");

    OpenBaoStatus after = bao.restarted("acme", server);
    assertThat(after.caBundle()).isNotEqualTo(server.caBundle());
    assertThat(Workload.text(delivered("app"), "ca.crt")).isEqualTo(after.caBundle());
    assertThat(keys.stream().map(BaoWorld::read)).doesNotContainAnyElementsOf(before);
    BaoUser stale =
        BaoUser.of(world.vertx(), after.address(), after.caBundle(), certificate, before.get(0));
    assertThatThrownBy(() -> stale.get("sys/health")).isInstanceOf(Exception.class);
    BaoUser client = bao.user(after, app.clientCert(), app.clientKey()).login("cert", "app");
    assertThat(tokens)
        .allMatch(token -> client.as(token).get("auth/token/lookup-self").code() == 403);
    bao.user(after, grant.clientCert(), grant.clientKey())
        .login("guest", "guest-vm")
        .read("identity/oidc/token/" + grant.role(), "/data/token");
  }

  @Test
  void everyReadIsInTheAuditLogThroughItsRotations() throws IOException {
    BaoUser admin = bao.admin(server);
    Path directory = BaoWorld.directory(server);
    int files = PrivateFiles.list(directory.resolve("audit")).size();
    AtomicInteger reads = new AtomicInteger();
    eventually(
        () -> {
          IntStream.range(0, 10)
              .forEach(n -> admin.get("secret/data/probe-" + reads.getAndIncrement()));
          assertThat(PrivateFiles.list(directory.resolve("audit"))).hasSizeGreaterThan(files + 2);
        });
    await()
        .ignoreException(NoSuchFileException.class)
        .atMost(World.PATIENCE)
        .untilAsserted(
            () -> {
              StringBuilder all =
                  new StringBuilder(Files.readString(directory.resolve("audit.log")));
              for (Path file : PrivateFiles.list(directory.resolve("audit"))) {
                try (InputStream in = Files.newInputStream(file)) {
                  all.append(
                      new String(
                          (file.toString().endsWith(".gz") ? new GZIPInputStream(in) : in)
                              .readAllBytes(),
                          UTF_8));
                }
              }
              assertThat(
                      Pattern.compile("probe-\\d+")
                          .matcher(all)
                          .results()
                          .map(MatchResult::group)
                          .distinct()
                          .count())
                  .isEqualTo(reads.get());
              assertThat(all.indexOf(admin.token())).isNegative();
            });
  }

  @Test
  void aServerThatStepsDownIsNotReadyUntilItIsActiveAgain() {
    assumeTrue(LocalServer.isOpenBao(), "needs the bao binary on PATH");
    bao.admin(server).post("sys/step-down", Map.of());
    bao.until("acme", "main", status -> assertThat(status.ready()).isFalse());
  }

  @Test
  void aSnapshotIsEncryptedToItsRecipientAndReplacesNoDataUnasked() throws IOException {
    assertThat(bao.command(config, "snapshot", acme, "main")).startsWith("0 ");
    assertThat(bao.showing("acme", "Saved", "Saved").savedAt()).isNotNull();
    assertThat(snapshots.all()).hasSizeBetween(1, 2);
    Path newest = snapshots.all().get(snapshots.all().size() - 1);
    assertThat(Files.readString(newest, StandardCharsets.ISO_8859_1))
        .doesNotContain("unseal-keys.json");
    Path zip = world.directory().resolve("opened.zip");
    Commands.run(
        world.directory(),
        "openssl",
        "cms",
        "-decrypt",
        "-inform",
        "DER",
        "-in",
        newest,
        "-inkey",
        snapshots.key(),
        "-out",
        zip);
    assertThat(Files.readString(zip, StandardCharsets.ISO_8859_1))
        .contains("unseal-keys.json", "tls/ca/key.pem", "raft.snap");

    byte[] bytes = Files.readAllBytes(newest);
    bytes[bytes.length / 2] ^= 1;
    Path damaged = Files.write(world.directory().resolve("damaged.cms"), bytes);
    assertThat(bao.command(config, "restore", damaged, "--key", snapshots.key()))
        .startsWith("1 ")
        .contains("is damaged");
    assertThat(bao.command(config, "restore", newest)).startsWith("2 ").contains("--key");
    assertThat(bao.command(config, "restore", newest, "--key", snapshots.key()))
        .startsWith("2 ")
        .contains("--replace");
  }

  @Test
  void aSnapshotThatCannotBeStoredIsReported() throws IOException {
    bao.showing("acme", "Saved", "Saved");
    Path away = Files.move(snapshots.directory(), world.directory().resolve("unmounted"));
    assertThat(bao.command(config, "snapshot", acme, "main", "--wait", "1ms")).startsWith("1 ");
    assertThat(bao.showing("acme", "Saved", "SnapshotFailed").ready()).isTrue();
    Files.move(away, snapshots.directory());
    bao.showing("acme", "Saved", "Saved");
  }

  @Test
  void aTenantOrTheAdministratorErasesWhatIsOutOfService() throws IOException {
    world.create("gone", OpenBaoServer.class, "main", "");
    world.create("own", OpenBaoServer.class, "main", "spec: {deletionPolicy: Erase}");
    Path kept = BaoWorld.directory(bao.showing("gone", "Saved", "Saved"));
    Path erased = BaoWorld.directory(bao.showing("own", "Saved", "Saved"));
    Object[] erase = {
      "erase", world.path("gone"), "--kubeconfig", world.operatorKubeconfig(), "--yes"
    };
    assertThat(bao.command(config, erase)).startsWith("1 ").contains("in service");
    world.delete("own", OpenBaoServer.class, "main");
    world.delete("gone", OpenBaoServer.class, "main");
    eventually(() -> assertThat(erased).doesNotExist());
    eventually(
        () ->
            assertThat(
                    bao.follow(
                        config,
                        GuideBlock.ERASE,
                        Map.of(
                            "root:acme",
                            world.path("gone"),
                            "kubeconfig",
                            world.operatorKubeconfig())))
                .startsWith("0 ")
                .contains(kept.toString()));
    assertThat(kept).exists();

    assertThat(bao.command(config, erase)).startsWith("0 ");
    assertThat(kept).doesNotExist();
    assertThat(snapshots.all()).allMatch(file -> file.toString().contains(".acme/"));
    assertThat(
            world
                .admin()
                .send(HttpMethod.GET, world.home(Kind.of(ConfigMap.class)), null)
                .path("items")
                .valueStream()
                .filter(each -> each.at("/metadata/name").asString().startsWith("tenure-openbao-"))
                .map(each -> each.path("data").toString())
                .collect(Collectors.joining()))
        .contains(acme)
        .doesNotContain(world.path("gone"), world.path("own"));
  }

  private Secret delivered(String name) {
    bao.showing("acme", "Delivered", "Delivered");
    return world.get("acme", Secret.class, name);
  }
}
