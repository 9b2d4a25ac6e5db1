package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static testkit.World.eventually;

import api.Condition;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import openbao.BaoUser;
import openbao.LocalServer;
import openbao.client.BaoClient;
import openbao.files.Authority;
import openbao.files.ServerFiles;
import openbao.files.ServerLog;
import openbao.files.ServerRecord;
import openbao.spec.Declarations;
import openbao.spec.GuestRole;
import openbao.spec.GuestRoleTest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import util.Json;

/** What one real server lets clients and guests do, and what ends that. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AccessTest {
  private static final String READER =
      "policies: [{name: reader, rules: [{path: secret/data/*, capabilities: [read]}]}]";
  private static final String APP_ROLES =
      "{declared: {authMounts: [{path: approle, type: approle}], " + READER + ", appRoles: [%s]}}";
  private static final String SIGNING =
      "{declared: {identityOIDC: {key: guests, algorithm: ES256}}}";
  private static final GuestRole GUEST =
      GuestRoleTest.role("{computeVMRef: {name: vm}, entity: guest-vm}");
  private static final String TOKEN = "identity/oidc/token/" + GUEST.name();

  private LocalServer server;
  private BaoClient usual;
  private BaoUser admin;

  @BeforeAll
  void open(@TempDir Path directory) throws IOException {
    server = new LocalServer(directory);
    server.start();
    server.open();
    server.run(() -> server.unsealer.bootstrap(server.client));
    usual = server.client;
    inSync("{}");
    admin = server.user().login("cert", Declarations.CORE);
    admin.putSecret("secret/data/x", "kept");
  }

  @AfterAll
  void close() {
    server.close();
  }

  @BeforeEach
  void declareNothing() throws IOException {
    server.refusals.clear();
    server.client = usual;
    server.superseded = false;
    inSync("{}");
  }

  @Test
  void tokensAreShortLivedAndEndWithTheirRoleOrItsChange() throws IOException {
    String stays = "{name: stays, policies: [reader]}";
    inSync(
        APP_ROLES.formatted(
            stays + ", {name: goes, policies: [reader]}, {name: narrowed, policies: [reader]}"));
    List<BaoUser> users = Stream.of("stays", "goes", "narrowed").map(this::appRole).toList();
    assertThat(users.get(0).read("auth/token/lookup-self", "/data/creation_ttl")).isEqualTo("900");
    assertThat(admin.read("auth/approle/role/stays", "/data/secret_id_ttl")).isEqualTo("86400");
    assertThat(users).extracting(AccessTest::reads).containsExactly(200, 200, 200);

    // The first attempt to revoke fails, and the journal remembers that it is owed.
    server.refusals.put("POST auth/token/revoke-accessor", 500);
    server.sync(APP_ROLES.formatted(stays + ", {name: narrowed}"), List.of(), true);
    server.refusals.clear();
    inSync(APP_ROLES.formatted(stays + ", {name: narrowed}"));
    assertThat(users).extracting(AccessTest::reads).containsExactly(200, 403, 403);
  }

  @Test
  void withTooManyTokensToLookUpAllOfTheMountsEnd() throws IOException {
    inSync(APP_ROLES.formatted("{name: goes, policies: [reader]}"));
    BaoUser user = appRole("goes");
    server.refusals.put("GET auth/token/accessors", LocalServer.FLOOD);
    inSync(APP_ROLES.formatted(""));
    eventually(() -> assertThat(reads(user)).isEqualTo(403));
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET auth/jwt/config", "GET sys/mounts", "GET secret/config"})
  void aRequestThatHangsKeepsNoGuestAndNoClient(String request) throws IOException {
    String spec =
        """
        {clients: [%s], declared: {identityOIDC: {key: guests, algorithm: ES256},
          authMounts: [{path: jwt, type: jwt, jwt: {discoveryURL: '$issuer'}}], %s}}""";
    server.sync(
        server.declared(spec.formatted("{name: app, policies: [reader]}", READER)),
        List.of(GUEST),
        true);
    BaoUser guest = holder("guests/guest-vm").login("guest", "guest-vm");
    BaoUser client = holder("clients/app").login("cert", "app");
    assertThat(List.of(guest.get(TOKEN).code(), reads(client))).containsExactly(200, 200);
    server.refusals.put(request, LocalServer.STALL);
    server.client = server.client("{requestTimeout: 1s}");
    catchThrowable(() -> server.sync(server.declared(spec.formatted("", READER)), List.of(), true));
    assertThat(server.requests).contains(request);
    assertThat(List.of(guest.get(TOKEN).code(), reads(client))).containsExactly(403, 403);
  }

  @Test
  void aLongSyncGivesWayToTheNextButRevokesFirst() throws IOException {
    inSync(SIGNING, GUEST);
    GuestRole other = GuestRoleTest.role("{computeVMRef: {name: other}, entity: guest-other}");
    server.superseded = true;
    assertThat(server.sync(SIGNING, List.of(other), true).of(other)).isEmpty();
    assertThat(server.requests)
        .contains("DELETE auth/guest/certs/guest-vm")
        .noneMatch(line -> line.contains("guest-other"));
  }

  @Test
  void aRevokedCertificateLosesItsLoginAndItsTokens() throws IOException {
    String spec =
        """
        {declared: {secretMounts: [{path: pki, type: pki}], %s,
          certRoles: [{name: web, commonNames: [web], caFromPKI: pki, policies: [reader]}],
          pkiRoles: [{name: web, allowAnyName: true, clientFlag: true, keyType: ec}]}}"""
            .formatted(READER);

    inSync(spec);
    List<BaoUser.Reply> leaves =
        Stream.of(1, 2)
            .map(n -> admin.post("pki/issue/web", Map.of("common_name", "web")))
            .toList();
    List<BaoUser> users =
        leaves.stream()
            .map(
                leaf ->
                    user(leaf.text("/data/certificate"), leaf.text("/data/private_key"))
                        .login("cert", "web"))
            .toList();
    admin.post("pki/revoke", Map.of("serial_number", leaves.get(0).text("/data/serial_number")));
    inSync(spec);
    assertThat(users).extracting(AccessTest::reads).containsExactly(403, 200);
    assertThat(users)
        .extracting(user -> user.tryLogin("cert", "web").code() == 200)
        .containsExactly(false, true);

    server.refusals.put("GET pki/cert/crl", LocalServer.FLOOD);
    assertThat(server.sync(spec, List.of(), true).message()).contains("revoked certificates");
    assertThat(reads(users.get(1))).isEqualTo(403);
    assertThat(users.get(1).tryLogin("cert", "web").code()).isNotEqualTo(200);
  }

  @Test
  void certificatesKeepToTheirRole() throws Exception {
    String spec =
        """
        {clients: [{name: issuer, policies: [issue]}],
         declared: {secretMounts: [{path: brief, type: pki, maxLeaseTTL: %s}],
          policies: [{name: issue, rules: [{path: brief/issue/*, capabilities: [update]}]}],
          pkiRoles: [{name: a, mount: brief, allowedDomains: [example.test], allowSubdomains: true, keyType: ec, maxTTL: 99999h},
                     {name: none, mount: brief, allowAnyName: true, keyType: ec, serverFlag: false}]}}""";
    inSync(spec.formatted("40s"));
    BaoUser client = holder("clients/issuer").login("cert", "issuer");
    Function<Map<String, String>, Integer> asks =
        body -> client.send(HttpMethod.POST, "brief/issue/a", body).code();
    String name = "a.example.test";
    assertThat(asks.apply(Map.of("common_name", "localhost"))).isEqualTo(400);
    assertThat(asks.apply(Map.of("common_name", "*.example.test"))).isEqualTo(400);
    Map<String, String> late =
        Map.of(
            "common_name",
            name,
            "not_after",
            Condition.timestamp(Instant.now().plus(Duration.ofDays(300))));
    assertThat(asks.apply(late)).isEqualTo(403);
    if (LocalServer.isOpenBao()) {
      assertThat(admin.send(HttpMethod.POST, "brief/issue/a", late).code()).isEqualTo(400);
    }
    assertThat(issue(client, "a", name).getExtendedKeyUsage()).containsExactly("1.3.6.1.5.5.7.3.1");
    assertThat(issue(client, "none", name).getExtendedKeyUsage())
        .containsExactly("1.3.6.1.5.5.7.3.36");
    assertThat(issue(client, "a", name).getNotAfter()).isBefore(Instant.now().plusSeconds(41));

    inSync(spec.formatted("3650d"));
    assertThat(issue(client, "a", name).getNotAfter())
        .isAfter(Instant.now().plus(Duration.ofDays(3649)));
  }

  @Test
  void aSignedTokenVerifiesWhateverBecomesOfItsKeyAndGrant() throws Exception {
    inSync(SIGNING);
    assertThat(published().getKeys()).isNotEmpty();
    inSync(SIGNING, GUEST);
    SignedJWT token =
        SignedJWT.parse(
            holder("guests/guest-vm").login("guest", "guest-vm").read(TOKEN, "/data/token"));
    for (String spec :
        List.of(SIGNING.replace("guests", "renamed"), SIGNING.replace("ES256", "ES384"), "{}")) {
      inSync(spec);
      assertThat(published().getKeyByKeyId(token.getHeader().getKeyID())).as(spec).isNotNull();
    }
    assertThat(admin.get("identity/oidc/key?list=true").json().at("/data/keys"))
        .extracting(JsonNode::asString)
        .containsOnly("default", "guests");

    for (int edit = 0; edit < 20; edit++) {
      server.sync(SIGNING.replace("ES256", edit % 2 == 0 ? "ES256" : "EdDSA"), List.of(), false);
    }
    assertThat(published().getKeys()).hasSizeBetween(32, 34);
    admin.post("identity/oidc/key/guests", Map.of("algorithm", "ES256"));
  }

  @Test
  void aGuestStoresNothingAndWhatItHasHadWrappedIsSweptUp() throws IOException {
    String spec =
        """
        {clients: [{name: app, policies: [reader]}], declared: {secretMounts: [{path: pki, type: pki}],
          identityOIDC: {key: guests, algorithm: ES256}, %s}}"""
            .formatted(READER);
    inSync(spec, GUEST);
    BaoUser guest = holder("guests/guest-vm").login("guest", "guest-vm");
    for (String path : List.of("cubbyhole/x", "sys/wrapping/wrap", "auth/token/create")) {
      assertThat(guest.send(HttpMethod.POST, path, Map.of("a", "b")).code())
          .as(path)
          .isBetween(400, 403);
    }
    List<String> wraps =
        List.of(
            guest.wrapped(HttpMethod.GET, TOKEN, Map.of()),
            guest.as("").wrapped(HttpMethod.POST, "auth/guest/login", Map.of("name", "guest-vm")),
            guest.as("").wrapped(HttpMethod.GET, "pki/cert/ca", Map.of()),
            guest.as("").wrapped(HttpMethod.GET, "pki/issuer/default/json", Map.of()),
            guest.as("").wrapped(HttpMethod.GET, "sys/internal/ui/mounts", Map.of()));
    BaoUser client = holder("clients/app").login("cert", "app");
    String clients = client.wrapped(HttpMethod.GET, "secret/data/x", Map.of());
    Predicate<String> isStored =
        wrap ->
            admin.send(HttpMethod.POST, "sys/wrapping/lookup", Map.of("token", wrap)).code() == 200;
    assertThat(wraps).allMatch(isStored);
    inSync(spec, GUEST);
    eventually(() -> assertThat(wraps).noneMatch(isStored));
    assertThat(isStored.test(clients)).isTrue();
    assertThat(reads(client)).isEqualTo(200);
  }

  @Test
  void guestsLoginsAreLimitedInRate() throws IOException {
    server.client = server.client("{limits: {requestsPerSecond: 39}}");
    inSync(SIGNING, GUEST);
    BaoUser guest = holder("guests/guest-vm");
    eventually(
        () ->
            assertThat(IntStream.range(0, 8).map(n -> guest.tryLogin("guest", "guest-vm").code()))
                .contains(429));
  }

  @Test
  void mountsThatAreNoLongerDeclaredCountAgainstTheLimit() throws IOException {
    int present =
        admin.get("sys/mounts").json().path("data").size()
            + admin.get("sys/auth").json().path("data").size();
    server.client = server.client("{limits: {mounts: %d}}".formatted(Math.max(8, present + 1)));
    List<String> reasons = new ArrayList<>();
    for (String path : List.of("m1", "m2", "m3", "m4")) {
      reasons.add(
          server
              .sync(
                  "{declared: {secretMounts: [{path: %s, type: kv}]}}".formatted(path),
                  List.of(),
                  true)
              .reason());
    }
    assertThat(reasons).startsWith("InSync").endsWith("Conflict");
    assertThat(admin.get("sys/mounts").json().path("data").has("m4/")).isFalse();
  }

  @Test
  void aClientDeletesAndUndeletesVersionsAndGetsANewKeyOnRequest() throws IOException {
    String spec = "{clients: [{name: own, kvMount: own, keyID: '%s'}]}";
    inSync(spec.formatted(""));
    BaoUser first = holder("clients/own").login("cert", "own");
    first.putSecret("own/data/x", "mine");
    first.post("own/delete/x", Map.of("versions", List.of(1)));
    first.post("own/undelete/x", Map.of("versions", List.of(1)));
    String key = server.files.read("clients/own/key.pem");
    inSync(spec.formatted("2"));
    assertThat(server.files.read("clients/own/key.pem")).isNotEqualTo(key);
    assertThat(first.get("own/data/x").code()).isEqualTo(403);
    assertThat(first.tryLogin("cert", "own").code()).isNotEqualTo(200);
    assertThat(holder("clients/own").login("cert", "own").secret("own/data/x")).isEqualTo("mine");
  }

  @Test
  void aJwtMountIsGivenItsIssuersKeysOrItsCa() throws Exception {
    ECKey key = new ECKeyGenerator(Curve.P_256).keyID("k").generate();
    String pem =
        "-----BEGIN PUBLIC KEY-----\r\n  "
            + Base64.getMimeEncoder().encodeToString(key.toPublicKey().getEncoded())
            + "\r\n-----END PUBLIC KEY-----";
    String url = "https://127.0.0.1:" + server.serve(new JWKSet(key).toString()) + "/keys";
    SignedJWT jwt =
        new SignedJWT(
            new JWSHeader.Builder(JWSAlgorithm.ES256).keyID("k").build(),
            new JWTClaimsSet.Builder()
                .issuer("them")
                .audience("bao")
                .subject("job")
                .issueTime(Date.from(Instant.now()))
                .expirationTime(Date.from(Instant.now().plusSeconds(300)))
                .build());
    jwt.sign(new ECDSASigner(key));
    String spec =
        "{declared: {authMounts: [{path: jwt, type: jwt, jwt: %s}], %s, jwtRoles: [{name: ci, boundAudiences: [bao], boundSubject: job, policies: [reader]}]}}";
    Function<Map<String, ?>, String> trusting =
        source -> spec.formatted(Json.tree(source).asObject().put("boundIssuer", "them"), READER);
    assertThat(
            server
                .sync(
                    LocalServer.plan(trusting.apply(Map.of("jwksURL", url)), url).declared(),
                    List.of(),
                    true)
                .reason())
        .isEqualTo("ApplyFailed");
    assertThat(new ServerLog(server.files.resolve("server.log")).lastError(0))
        .contains("unknown authority");
    BaoUser user = admin;
    for (Map<String, ?> source :
        List.of(
            Map.of("publicKeys", List.of(pem)),
            Map.of("jwksURL", url, "caBundle", server.endpoint().caBundle()))) {
      Declarations declared = LocalServer.plan(trusting.apply(source), url).declared();
      assertThat(server.sync(declared, List.of(), true).message())
          .isEqualTo("the server holds what is declared");
      assertThat(server.sync(declared, List.of(), true).lastChange()).isNull();
      user =
          admin.as(
              admin
                  .as("")
                  .post("auth/jwt/login", Map.of("role", "ci", "jwt", jwt.serialize()))
                  .text("/auth/client_token"));
      assertThat(reads(user)).isEqualTo(200);
    }
    inSync("{declared: {" + READER + "}}");
    assertThat(reads(user)).isEqualTo(403);
  }

  @Test
  void aMountWithAHandMadeCelRoleStaysAndTenureMayScan() throws IOException {
    assumeTrue(LocalServer.isOpenBao(), "needs the bao binary on PATH");
    server.sync(
        server.declared(
            "{declared: {authMounts: [{path: cel, type: jwt, jwt: {discoveryURL: '$issuer'}}]}}"),
        List.of(),
        true);
    admin.post("auth/cel/cel/role/theirs", Map.of("cel_program", Map.of("expression", "false")));
    assertThat(inSync("{}").warnings).contains("mount auth/cel: undeclared, kept");
    assertThat(admin.read("secret/metadata?scan=true", "/data/keys/0")).isEqualTo("x");
  }

  @Test
  void aRekeyByHandIsDeniedAndTenuresCanBeCutShortAnywhere() throws IOException {
    String base = LocalServer.isOpenBao() ? "sys/rotate/root" : "sys/rekey";
    assertThat(
            admin
                .send(
                    HttpMethod.POST,
                    base + "/init",
                    Map.of("secret_shares", 1, "secret_threshold", 1))
                .code())
        .isEqualTo(403);
    byte[] first = Files.readAllBytes(server.files.resolve(ServerFiles.KEYS));
    Runnable rekey =
        () -> server.run(() -> new Rekey(server.client, server.files).run(false).replaceWithVoid());
    for (String step : List.of("/update", "/verify")) {
      server.refusals.put("POST " + base + step, 500);
      assertThatThrownBy(rekey::run).hasMessageContaining(step);
      server.refusals.clear();
    }
    rekey.run();
    String second = server.files.read(ServerFiles.KEYS);
    assertThat(second.getBytes(UTF_8)).isNotEqualTo(first);

    // The server had taken the new shares, but they were not yet the stored ones.
    Files.move(server.files.resolve(ServerFiles.KEYS), server.files.resolve(UnsealKeys.NEXT));
    server.files.write(ServerFiles.KEYS, first);
    admin.post("sys/seal", Map.of());
    server.unseal();
    assertThat(server.files.read(ServerFiles.KEYS)).isEqualTo(second);
    assertThat(admin.secret("secret/data/x")).isEqualTo("kept");
  }

  private SyncReport inSync(String spec, GuestRole... guests) throws IOException {
    SyncReport report = server.sync(spec, List.of(guests), true);
    assertThat(report.reason()).as(report.message()).isEqualTo("InSync");
    return report;
  }

  private BaoUser appRole(String name) {
    String role = "auth/approle/role/" + name;
    Map<String, String> credentials =
        Map.of(
            "role_id",
            admin.read(role + "/role-id", "/data/role_id"),
            "secret_id",
            admin.post(role + "/secret-id", Map.of()).text("/data/secret_id"));
    return admin.as(
        admin.as("").post("auth/approle/login", credentials).text("/auth/client_token"));
  }

  private BaoUser holder(String folder) throws IOException {
    return user(
        server.files.read(Authority.certificate(folder)), server.files.read(Authority.key(folder)));
  }

  private BaoUser user(String certificate, String key) {
    return BaoUser.of(
        server.vertx(), server.endpoint().url(), server.endpoint().caBundle(), certificate, key);
  }

  private JWKSet published() throws Exception {
    return JWKSet.parse(admin.get(ServerRecord.KEY_SET).json().toString());
  }

  private static X509Certificate issue(BaoUser client, String role, String name) {
    return PkiRoot.parse(
        client
            .post("brief/issue/" + role, Map.of("common_name", name, "ttl", "99999h"))
            .text("/data/certificate"));
  }

  private static int reads(BaoUser user) {
    return user.get("secret/data/x").code();
  }
}
