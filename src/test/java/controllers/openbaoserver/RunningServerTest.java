package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.stream.Stream;
import openbao.BaoUser;
import openbao.LocalServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import support.Logs;
import testkit.KubernetesWorld;
import tools.jackson.databind.JsonNode;
import util.Json;
import util.PrivateFiles;
import verticles.Tenure;

/** What happens to one server over its life. Each test leaves it Ready. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RunningServerTest {
  private final KubernetesWorld world = new KubernetesWorld();
  private final BaoWorld bao = new BaoWorld(world);
  private final Logs logs = world.closing(new Logs());
  private final StringBuffer statuses = new StringBuffer();
  private RSAKey issuerKey;
  private String issuer;
  private String config;
  private Tenure tenure;
  private OpenBaoStatus server;

  @BeforeAll
  void start() throws Exception {
    issuerKey = new RSAKeyGenerator(2048).keyID("k").generate();
    HttpServer provider =
        world
            .vertx()
            .createHttpServer()
            .requestHandler(this::answerAsIssuer)
            .listen(0, "127.0.0.1")
            .await();
    issuer = "http://127.0.0.1:" + provider.actualPort();
    config =
        bao.config(
            "{discoveryURLs: ['%s'], trustedWorkspaces: ['$root:acme'], hostPaths: ['%s']}"
                .formatted(issuer, world.directory()));
    tenure = world.start(config);
    world.create(
        "acme", OpenBaoServer.class, "main", "spec: {slice: x, init: {shares: 3, threshold: 2}}");
    bao.admin(bao.ready("acme")).putSecret("secret/data/x", "kept");
  }

  @BeforeEach
  void read() {
    server = bao.ready("acme");
  }

  @AfterEach
  void nothingWasLostOrShown() {
    world.patch(
        "acme", OpenBaoServer.class, "main", "spec: {declared: null, clients: null, exec: null}");
    OpenBaoStatus after = bao.ready("acme");
    assertThat(bao.admin(after).secret("secret/data/x")).isEqualTo("kept");
    assertThat(after.address()).isEqualTo(server.address());
    JsonNode keys = Json.MAPPER.readTree(BaoWorld.read(after.refs().unsealKeys()));
    String shown =
        statuses + logs.all().toString() + after + world.get("acme", HostProcess.class, "bao-main");
    assertThat(shown)
        .doesNotContain(keys.path("keys_base64").valueStream().map(JsonNode::asString).toList())
        .doesNotContain(
            "PRIVATE KEY", BaoWorld.read(after.refs().clientKey()).lines().toList().get(2))
        .doesNotContainPattern(BaoWorld.TOKEN);
  }

  @AfterAll
  void stop() throws Exception {
    world.close();
  }

  @Test
  void aNewServerIsPrivateAndHasNoRootToken() throws IOException {
    try (Stream<Path> tree = Files.walk(BaoWorld.directory(server))) {
      // What is in data/ and in hidden folders is the server's own.
      for (Path path :
          tree.filter(any -> !any.toString().matches(".*/main/(data/|\\.).*")).toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
            .as("%s", path)
            .endsWith("------");
        assertThat(path.getFileName().toString()).isNotIn("root-token", "init.pending");
      }
    }
    BaoUser admin = bao.admin(server);
    JsonNode accessors = admin.get("auth/token/accessors?list=true").json().at("/data/keys");
    assertThat(accessors).isNotEmpty();
    for (JsonNode accessor : accessors) {
      BaoUser.Reply token =
          admin.send(HttpMethod.POST, "auth/token/lookup-accessor", Map.of("accessor", accessor));
      assertThat(token.json().at("/data/policies").toString()).doesNotContain("root");
    }
    assertThatThrownBy(() -> anonymous().get("sys/health")).isInstanceOf(Exception.class);
    assertThat(server.warnings()).contains("spec.slice is ignored");
    assertThat(server.tidy().lastRunAt()).isNotNull();
  }

  @Test
  void aClientReachesOnlyItsOwnMount() {
    world.patch(
        "acme", OpenBaoServer.class, "main", "spec: {clients: [{name: app, kvMount: app}]}");
    OpenBaoStatus.ClientAccess access = bao.ready("acme").clients().get(0);
    BaoUser app =
        bao.user(server, access.clientCert(), access.clientKey())
            .login(access.certAuthMount(), access.certAuthRole());

    app.putSecret("app/data/x", "mine");

    assertThat(app.secret("app/data/x")).isEqualTo("mine");
    assertThat(app.get("secret/data/x").code()).isEqualTo(403);
    assertThat(app.tryLogin("cert", "socialweb-core").code()).isBetween(400, 500);
  }

  @Test
  void itIsUnsealedAgainAfterAKillOrASeal() {
    bao.kill(server);
    OpenBaoStatus again = bao.restarted("acme", server);
    assertThat(again.unsealedInstance()).isEqualTo(again.runtime().instance());

    BaoUser admin = bao.admin(again);
    admin.post("sys/seal", Map.of());
    eventually(() -> assertThat(admin.get("secret/data/x").code()).isEqualTo(200));
  }

  @Test
  void aNewOperatorAdoptsItAndWritesNothing() throws IOException {
    String version = version();
    world.stop(tenure);
    tenure = world.start(config);

    awaitFullPass();

    assertThat(version()).isEqualTo(version);
    assertThat(bao.processes())
        .extracting(ProcessHandle::pid)
        .containsExactly(server.runtime().pid());
  }

  @Test
  void aPolicyThatIsEditedByHandIsRestored() {
    String path = "sys/policies/acl/socialweb-core";
    BaoUser admin = bao.admin(server);
    String policy = admin.read(path, "/data/policy");

    admin.post(path, Map.of("policy", policy + "# edited"));

    bao.until(
        "acme",
        "main",
        status -> assertThat(status.sync().lastChange()).isEqualTo("wrote " + path));
    assertThat(admin.read(path, "/data/policy")).isEqualTo(policy);
  }

  @Test
  void aTrustedWorkspaceBringsItsOwnPortCertificateAndLog() throws IOException {
    Path own = world.directory().resolve("own");
    new LocalServer(own).close();
    Path ca = own.resolve("tls/ca/cert.pem");
    Path bundle =
        Files.writeString(
            own.resolve("bundle.pem"),
            Files.readString(ca) + Files.readString(own.resolve("tls/ca/key.pem")));
    int port = plane.Server.freePort();
    world.patch(
        "acme",
        OpenBaoServer.class,
        "main",
        """
        spec: {listen: '127.0.0.1:%d', log: $own/log,
          tls: {certFile: $own/tls/server/cert.pem, keyFile: $own/tls/server/key.pem, caFile: %s}}"""
            .formatted(port, bundle)
            .replace("$own", own.toString()));

    OpenBaoStatus moved = bao.restarted("acme", server);

    assertThat(moved.address()).isEqualTo("https://127.0.0.1:" + port);
    assertThat(moved.caBundle()).isEqualTo(Files.readString(ca));
    assertThat(bao.admin(moved).secret("secret/data/x")).isEqualTo("kept");
    assertThat(own.resolve("log")).isNotEmptyFile();
    world.patch("acme", OpenBaoServer.class, "main", "spec: {listen: null, log: null, tls: null}");
    bao.restarted("acme", moved);
  }

  @Test
  void withoutItsKeyFileItStaysSealedUntilThatIsRestored() throws IOException {
    Path keys = BaoWorld.file(server.refs().unsealKeys());
    Path away = Files.move(keys, world.directory().resolve("keys"));
    bao.admin(server).post("sys/seal", Map.of());

    OpenBaoStatus failed = bao.failed("acme", "main", "KeysMissing");
    statuses.append(failed);
    assertThat(failed.sealed()).isTrue();

    Files.move(away, keys);
  }

  @Test
  void keysWithoutTheirStorageAreReportedAndKept() throws IOException {
    Path data = BaoWorld.directory(server).resolve("data");
    String keys = BaoWorld.read(server.refs().unsealKeys());
    Path away = Files.move(data, world.directory().resolve("data"));
    PrivateFiles.directory(data);
    bao.kill(server);

    bao.failed("acme", "main", "StorageMissing");
    assertThat(bao.processes()).isEmpty();
    assertThat(BaoWorld.read(server.refs().unsealKeys())).isEqualTo(keys);

    Files.move(data, world.directory().resolve("empty"));
    Files.move(away, data, StandardCopyOption.REPLACE_EXISTING);
  }

  @Test
  void aRefusedEditLeavesTheLastValidSpecInForce() {
    world.patch("acme", OpenBaoServer.class, "main", "spec: {exec: /bin/false}");
    bao.failed("acme", "main", "NotAllowed: spec.exec");
    world.stop(tenure);
    BaoUser admin = bao.admin(server);
    admin.post("sys/seal", Map.of());

    tenure = world.start(config);

    eventually(() -> assertThat(admin.get("secret/data/x").code()).isEqualTo(200));
    assertThat(bao.failed("acme", "main", "NotAllowed").runtime()).isEqualTo(server.runtime());
  }

  @Test
  void anEditedChildIsPutBackAndItsProcessRunsOn() {
    HostProcess child = world.get("acme", HostProcess.class, "bao-main");
    world.patch(
        "acme",
        HostProcess.class,
        "bao-main",
        "{metadata: {labels: null, ownerReferences: null}, spec: {exec: /bin/false, argv: [x], restartKey: k}}");

    eventually(
        () ->
            assertThat(world.get("acme", HostProcess.class, "bao-main").spec())
                .isEqualTo(child.spec()));

    assertThat(world.get("acme", HostProcess.class, "bao-main").metadata().getOwnerReferences())
        .hasSize(1);
    assertThat(bao.processes())
        .extracting(ProcessHandle::pid)
        .containsExactly(server.runtime().pid());
  }

  @Test
  void aRefusedLoginIsReportedAndNoRootTokenIsMade() {
    BaoUser admin = bao.admin(server);
    String role = "auth/cert/certs/socialweb-core";
    // A pass that is under way may still repair the role, so the edit is repeated.
    statuses.append(
        bao.until(
            "acme",
            "main",
            status -> {
              admin.post(role, Map.of("allowed_common_names", "nobody"));
              assertThat(BaoWorld.reason(status.conditions(), "Synced")).isEqualTo("SyncFailed");
              assertThat(status.phase()).isEqualTo("Ready");
            }));
    admin.post(role, Map.of("allowed_common_names", "socialweb-rootvault-client"));
  }

  @Test
  void aRedeclaredMountIsAConflictAndStays() {
    world.patch(
        "acme",
        OpenBaoServer.class,
        "main",
        "spec: {declared: {secretMounts: [{path: notes, type: kv-v2}]}}");
    bao.admin(bao.ready("acme")).putSecret("notes/data/x", "a note");

    world.patch(
        "acme",
        OpenBaoServer.class,
        "main",
        "spec: {declared: {secretMounts: [{path: notes, type: pki}]}}");

    OpenBaoStatus status =
        bao.until(
            "acme",
            "main",
            now -> assertThat(BaoWorld.reason(now.conditions(), "Synced")).isEqualTo("Conflict"));
    assertThat(status.ready()).isTrue();
    assertThat(status.sync().conflicts()).containsExactly("mount notes is kv-v2, not pki");
    assertThat(bao.admin(status).secret("notes/data/x")).isEqualTo("a note");
  }

  @Test
  void everyDeclaredLoginWorks() throws Exception {
    world.patch(
        "acme",
        OpenBaoServer.class,
        "main",
        """
        spec:
          tls: {clientCertOptional: true}
          declared:
            secretMounts: [{path: pki, type: pki}]
            authMounts: [{path: approle, type: approle}, {path: jwt, type: jwt, jwt: {discoveryURL: '%s'}}]
            policies: [{name: reader, rules: [{path: secret/data/*, capabilities: [read]}]}]
            certRoles: [{name: web, commonNames: [web.example.com], caFromPKI: pki, policies: [reader]}]
            jwtRoles: [{name: ci, boundAudiences: [bao], boundSubject: job, policies: [reader]}]
            appRoles: [{name: batch, policies: [reader]}]
            pkiRoles: [{name: web, allowAnyName: true, clientFlag: true, keyType: ec, ttl: 1h}]
            pkiTidy: [{interval: 1h}]
            kv: [{mount: secret, prefix: p, keys: [a]}]
            identityOIDC: {key: guests}
        """
            .formatted(issuer));
    OpenBaoStatus open = bao.restarted("acme", server);
    assertThat(open.sync().declared().split(" ", -1)).hasSize(10).contains("authMounts=2");
    BaoUser admin = bao.admin(open);

    BaoUser.Reply leaf = admin.post("pki/issue/web", Map.of("common_name", "web.example.com"));
    BaoUser web =
        BaoUser.of(
            world.vertx(),
            open.address(),
            open.caBundle(),
            leaf.text("/data/certificate"),
            leaf.text("/data/private_key"));
    assertThat(web.login("cert", "web").secret("secret/data/x")).isEqualTo("kept");
    assertReads("jwt", Map.of("role", "ci", "jwt", jwt("job")));
    assertThat(
            anonymous()
                .send(HttpMethod.POST, "auth/jwt/login", Map.of("role", "ci", "jwt", jwt("other")))
                .code())
        .isEqualTo(400);
    assertReads(
        "approle",
        Map.of(
            "role_id", admin.read("auth/approle/role/batch/role-id", "/data/role_id"),
            "secret_id",
                admin.post("auth/approle/role/batch/secret-id", Map.of()).text("/data/secret_id")));

    String version = version();
    awaitFullPass();
    assertThat(version()).isEqualTo(version);

    world.patch("acme", OpenBaoServer.class, "main", "spec: {tls: null}");
    bao.restarted("acme", open);
  }

  /** A full pass begins by restoring the config, so the second restoration follows a whole one. */
  private void awaitFullPass() throws IOException {
    Path file = BaoWorld.directory(server).resolve("config.json");
    for (int pass = 0; pass < 2; pass++) {
      Files.delete(file);
      eventually(() -> assertThat(file).exists());
    }
  }

  private String version() {
    return world.get("acme", OpenBaoServer.class, "main").metadata().getResourceVersion();
  }

  private BaoUser anonymous() {
    return BaoUser.of(world.vertx(), server.address(), server.caBundle(), "", "");
  }

  private void assertReads(String mount, Map<String, String> credentials) {
    String token =
        anonymous().post("auth/" + mount + "/login", credentials).text("/auth/client_token");
    assertThat(anonymous().as(token).secret("secret/data/x")).isEqualTo("kept");
  }

  private String jwt(String subject) throws Exception {
    SignedJWT jwt =
        new SignedJWT(
            new JWSHeader.Builder(JWSAlgorithm.RS256).keyID("k").build(),
            new JWTClaimsSet.Builder()
                .issuer(issuer)
                .audience("bao")
                .subject(subject)
                .issueTime(Date.from(Instant.now()))
                .expirationTime(Date.from(Instant.now().plusSeconds(300)))
                .build());
    jwt.sign(new RSASSASigner(issuerKey));
    return jwt.serialize();
  }

  private void answerAsIssuer(HttpServerRequest request) {
    request
        .response()
        .putHeader("Content-Type", "application/json")
        .end(
            request.path().equals("/keys")
                ? new JWKSet(issuerKey).toString()
                : Json.object().put("issuer", issuer).put("jwks_uri", issuer + "/keys").toString());
  }
}
