package openbao.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import openbao.BaoUser;
import openbao.LocalServer;
import openbao.client.BaoSession;
import openbao.spec.Declarations;
import openbao.spec.GuestRole;
import openbao.spec.GuestRoleTest;
import openbao.spec.Policies;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import util.PrivateFiles;

/** The sync routine against one real server, with every request counted. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SyncTest {
  private static final String SIGNING = "{declared: {identityOIDC: {key: guests}}}";

  private LocalServer server;
  private BaoUser admin;

  @BeforeAll
  void open(@TempDir Path directory) throws IOException {
    server = new LocalServer(directory);
    server.start();
    server.open();
    server.run(() -> server.unsealer.bootstrap(server.client));
    admin = server.user().login("cert", Declarations.CORE);
  }

  @AfterAll
  void close() {
    server.close();
  }

  @BeforeEach
  void declareNothing() throws IOException {
    server.refusals.clear();
    server.clockAhead = Duration.ZERO;
    inSync("{}", List.of());
  }

  @Test
  void aSecondPassWritesNothing() throws IOException {
    String spec =
        """
        {clients: [{name: app, kvMount: app, policies: [reader, default]}],
         declared: {
          secretMounts: [{path: ca, type: pki}, {path: old, type: kv, maxLeaseTTL: 1h}],
          authMounts: [{path: approle, type: approle}, {path: jwt, type: jwt, jwt: {discoveryURL: '$issuer'}}],
          policies: [{name: reader, rules: [{path: 'old/%accessor:cert%/*', capabilities: [read]}]}],
          certRoles: [{name: c, commonNames: [b, a], caFromPKI: ca, noDefaultPolicy: true}],
          jwtRoles: [{name: j, boundAudiences: [x], boundSubject: s},
                     {name: k, boundAudiences: [x], boundSubject: s, userClaim: email}],
          appRoles: [{name: a, secretIDTTL: 1d, policies: [reader]}],
          pkiRoles: [{name: bare, mount: ca},
                     {name: full, mount: ca, keyType: ec, keyBits: 256, keyUsage: [DigitalSignature],
                      organization: ['A, Inc.'], organizationalUnit: [u], cnValidations: [Hostname],
                      allowedDomains: [example.com], allowIPSANs: true, ttl: 1h, maxTTL: '7200'}],
          pkiTidy: [{mount: ca}],
          identityOIDC: {key: guests}}}""";
    Declarations declared = server.declared(spec);
    assertThat(server.sync(declared, guests(3), true).reason()).isEqualTo("InSync");
    assertThat(admin.read("sys/policies/acl/reader", "/data/policy")).contains("old/auth_cert_");

    assertThat(server.sync(declared, guests(3), true).reason()).isEqualTo("InSync");
    assertThat(writes()).isEmpty();
  }

  @Test
  void aNewGrantCostsTheSameHoweverManyAreInPlace() throws IOException {
    List<Integer> costs = new ArrayList<>();
    for (int inPlace : List.of(2, 30)) {
      inSync(SIGNING, guests(inPlace));
      server.sync(SIGNING, guests(inPlace + 1), false);
      assertThat(writes()).hasSize(5);
      costs.add(server.requests.size());
    }
    assertThat(costs.get(1)).isEqualTo(costs.get(0));
  }

  @Test
  void oneFailingGuestStopsNoOtherAndGetsNoLoginWithoutItsEntity() throws IOException {
    server.refusals.put("POST identity/entity/name/guest-vm0", 500);
    List<GuestRole> roles = guests(2);

    SyncReport report = server.sync(SIGNING, roles, true);

    assertThat(report.reason()).isEqualTo("ApplyFailed");
    assertThat(report.guests.get(roles.get(0).name()).error()).contains("guest-vm0: 500");
    assertThat(report.guests.get(roles.get(1).name()).failed()).isFalse();
    assertThat(admin.get("auth/guest/certs/guest-vm0").code()).isEqualTo(404);
  }

  @Test
  void aGuestIsRemovedInOrderAndOnlyFromAKnownList() throws IOException {
    inSync(SIGNING, guests(1));
    inSync(SIGNING, null);
    assertThat(writes()).isEmpty();

    server.refusals.put("DELETE auth/guest/certs/guest-vm0", 500);
    server.sync(SIGNING, List.of(), false);
    assertThat(writes()).first().isEqualTo("DELETE identity/oidc/role/" + guests(1).get(0).name());
    assertThat(admin.get("identity/entity/name/guest-vm0").code()).isEqualTo(200);

    server.refusals.clear();
    inSync(SIGNING, List.of());
    assertThat(writes())
        .containsExactly(
            "DELETE auth/guest/certs/guest-vm0",
            "DELETE identity/entity/name/guest-vm0",
            "DELETE sys/policies/acl/guest-vm0");
    assertThat(server.files.has("guests/guest-vm0")).isFalse();
  }

  @Test
  void anUnreadableObjectIsNotTakenForAMissingOne() throws IOException {
    server.refusals.put("GET secret/config", 500);
    assertThat(server.sync("{}", List.of(), true).reason()).isEqualTo("SyncFailed");
    assertThat(writes()).isEmpty();
  }

  @Test
  void onlyAnExplicitLimitLowersTheVersionsThatAreKept() throws IOException {
    String spec =
        "{declared: {secretMounts: [{path: made, type: kv-v2 %s}, {path: hand, type: kv-v2}]}}";
    admin.post("sys/mounts/hand", Map.of("type", "kv-v2"));
    inSync(spec.formatted(""), List.of());
    assertThat(admin.read("made/config", "/data/max_versions")).isEqualTo("3");
    assertThat(admin.read("hand/config", "/data/max_versions")).isEqualTo("0");

    inSync(spec.formatted(", maxVersions: 100"), List.of());
    inSync(spec.formatted(""), List.of());
    assertThat(admin.read("made/config", "/data/max_versions")).isEqualTo("100");

    inSync(spec.formatted(", maxVersions: 3"), List.of());
    assertThat(admin.read("made/config", "/data/max_versions")).isEqualTo("3");
  }

  @Test
  void removedFieldsAreReset() throws IOException {
    String spec =
        """
        {declared: {secretMounts: [{path: ca, type: pki, maxLeaseTTL: %s}, {path: old, type: kv %s}],
          authMounts: [{path: approle, type: approle}], appRoles: [{name: a %s}],
          pkiRoles: [{name: p, mount: ca %s}] %s}}""";
    inSync(
        spec.formatted(
            "100h",
            ", maxLeaseTTL: 1h",
            ", tokenTTL: 5m",
            ", organization: [A]",
            ", pkiTidy: [{mount: ca}]"),
        List.of());
    assertThat(admin.read("auth/approle/role/a", "/data/token_ttl")).isEqualTo("300");

    inSync(spec.formatted("200h", "", "", "", ""), List.of());

    assertThat(admin.read("auth/approle/role/a", "/data/token_ttl")).isEqualTo("900");
    assertThat(admin.read("ca/roles/p", "/data/organization/0")).isEmpty();
    assertThat(admin.read("ca/config/auto-tidy", "/data/enabled")).isEqualTo("false");
    assertThat(admin.read("sys/mounts", "/data/ca~1/config/max_lease_ttl")).isEqualTo("720000");
    assertThat(admin.read("sys/mounts", "/data/old~1/config/max_lease_ttl")).isEqualTo("0");
  }

  @Test
  void onlyWhatTenureMadeIsPrunedAndNeverData() throws IOException {
    admin.post("sys/auth/found", Map.of("type", "approle"));
    inSync(
        """
        {clients: [{name: brief, kvMount: notes}],
         declared: {authMounts: [{path: empty, type: approle}, {path: used, type: approle},
                                 {path: found, type: approle}],
          appRoles: [{name: config, mount: empty}],
          policies: [{name: ours, hcl: 'path "notes/*" { capabilities = ["read"] }'}]}}""",
        List.of());
    admin.putSecret("notes/data/x", "kept");
    admin.post("sys/policies/acl/theirs", Map.of("policy", Policies.rule("notes/*", "read")));
    admin.post("auth/used/role/theirs", Map.of("token_ttl", 60));

    SyncReport report = inSync("{}", List.of());

    assertThat(admin.secret("notes/data/x")).isEqualTo("kept");
    assertThat(report.warnings)
        .contains("mount notes: undeclared, kept", "mount auth/used: undeclared, kept");
    assertThat(admin.get("sys/policies/acl/ours").code()).isEqualTo(404);
    assertThat(admin.get("sys/policies/acl/theirs").code()).isEqualTo(200);
    assertThat(admin.get("auth/cert/certs/brief").code()).isEqualTo(404);
    assertThat(server.files.has("clients/brief")).isFalse();
    assertThat(admin.get("sys/auth").json().path("data").propertyNames())
        .contains("used/", "found/")
        .doesNotContain("empty/");
  }

  @Test
  void aMountOfAnotherTypeStaysAndNothingThatNeedsItIsWrittenOrRemoved() throws IOException {
    inSync("{declared: {secretMounts: [{path: plain, type: kv}]}}", List.of());
    admin.post("plain/roles/web", Map.of("value", "a secret"));

    SyncReport report =
        server.sync(
            """
            {declared: {secretMounts: [{path: plain, type: pki}], pkiRoles: [{name: web, mount: plain}],
              policies: [{name: p, rules: [{path: plain/issue/web, capabilities: [read]}]}]}}""",
            List.of(),
            true);
    assertThat(report.reason()).isEqualTo("Conflict");
    assertThat(report.pending).containsExactly("plain/roles/web", "sys/policies/acl/p");

    Map<String, String> owned = new HashMap<>(server.files.journal().owned());
    owned.put("plain/roles/web", "");
    server.run(() -> server.files.update(journal -> journal.withOwned(owned)));
    inSync("{}", List.of());
    assertThat(admin.read("plain/roles/web", "/data/value")).isEqualTo("a secret");
  }

  @Test
  void entriesThatAreNotDeclaredAreCountedAndKept() throws IOException {
    admin.putSecret("secret/data/p%20%3F%23/a", "1");
    admin.putSecret("secret/data/p%20%3F%23/b", "2");

    SyncReport report =
        inSync("{declared: {kv: [{mount: secret, prefix: 'p ?#', keys: [a]}]}}", List.of());

    assertThat(report.warnings).contains("kv secret/p ?#: 1 undeclared kept");
    assertThat(admin.secret("secret/data/p%20%3F%23/b")).isEqualTo("2");
  }

  @Test
  void aRevokedTokenIsReplacedByANewLogin() {
    JsonNode mounts =
        server.run(
            () ->
                BaoSession.run(
                    server.client,
                    session -> session.revoke().chain(() -> session.get("sys/mounts"))));
    assertThat(mounts.has("secret/")).isTrue();
  }

  @Test
  void aTokenThatLacksAPolicyIsReplacedOnceAndThenTheRefusalIsReported() throws IOException {
    String role = "auth/cert/certs/" + Declarations.CORE;
    admin.post(role, Map.of("token_policies", "default"));
    try {
      assertThatThrownBy(() -> server.sync("{}", List.of(), true))
          .hasMessageContaining("sys/mounts: 403");
      assertThat(server.requests).filteredOn("POST auth/cert/login"::equals).hasSize(2);

      Uni<JsonNode> mend =
          BaoSession.of(server.client, admin.token()).write(role, Declarations.CORE_ROLE.body());
      JsonNode mounts =
          server.run(
              () ->
                  BaoSession.run(
                      server.client, session -> mend.chain(() -> session.get("sys/mounts"))));
      assertThat(mounts.has("secret/")).isTrue();
    } finally {
      admin.post(role, Map.of("token_policies", Declarations.CORE));
    }
  }

  @Test
  void aRootPastHalfItsLifeIsRenewedAndEarlierCertificatesStayValid() throws Exception {
    String spec =
        """
        {declared: {secretMounts: [{path: aging, type: pki}],
          certRoles: [{name: aging, commonNames: [a], caFromPKI: aging}],
          pkiRoles: [{name: any, mount: aging, allowAnyName: true, keyType: ec}]}}""";
    inSync(spec, List.of());
    String first = admin.read("aging/cert/ca", "/data/certificate");
    String leaf =
        admin.post("aging/issue/any", Map.of("common_name", "a")).text("/data/certificate");

    server.clockAhead = Duration.ofDays(729);
    inSync(spec, List.of());
    assertThat(writes()).isEmpty();
    server.clockAhead = Duration.ofDays(731);
    inSync(spec, List.of());

    String second = admin.read("aging/cert/ca", "/data/certificate");
    assertThat(second).isNotEqualTo(first);
    assertThat(admin.read("auth/cert/certs/aging", "/data/certificate")).isEqualTo(second);
    X509Certificate root = PkiRoot.parse(second);
    assertThat(root.getPublicKey()).isEqualTo(PkiRoot.parse(first).getPublicKey());
    assertThat(root.getSubjectX500Principal())
        .isEqualTo(PkiRoot.parse(leaf).getIssuerX500Principal());
    PkiRoot.parse(leaf).verify(root.getPublicKey());
  }

  @Test
  void anAdministratorsIssuerIsNotRenewed() throws IOException {
    admin.post("sys/mounts/theirs", Map.of("type", "pki"));
    admin.post("theirs/root/generate/internal", Map.of("common_name", "theirs", "key_type", "ec"));
    String spec = "{declared: {secretMounts: [{path: theirs, type: pki}]}}";
    inSync(spec, List.of());
    server.clockAhead = Duration.ofDays(400);
    assertThat(server.sync(spec, List.of(), true).message()).contains("theirs", "has expired");
    assertThat(writes()).isEmpty();
  }

  @Test
  void whileTheJournalCannotBeWrittenNothingIsCreatedButAccessIsEnded() throws IOException {
    inSync(SIGNING, guests(2).subList(1, 2));
    Path journal = server.files.resolve("state.json");
    Files.delete(journal);
    Files.createDirectories(journal.resolve("in-the-way"));
    try {
      for (int pass = 0; pass < 2; pass++) {
        assertThat(server.sync(SIGNING, guests(1), true).message()).startsWith("IOError");
        assertThat(writes())
            .allMatch(line -> line.matches("DELETE .*guest-vm1.*"))
            .hasSize(pass == 0 ? 4 : 0);
      }
    } finally {
      PrivateFiles.delete(journal);
    }
  }

  private SyncReport inSync(String spec, @Nullable List<GuestRole> roles) throws IOException {
    SyncReport report = server.sync(spec, roles, true);
    assertThat(report.reason()).as(report.message()).isEqualTo("InSync");
    return report;
  }

  private List<String> writes() {
    return server.requests.stream()
        .filter(line -> !line.startsWith("GET") && !line.matches(".*/(login|revoke-self)"))
        .toList();
  }

  private static List<GuestRole> guests(int count) {
    return IntStream.range(0, count)
        .mapToObj(
            n ->
                GuestRoleTest.role(
                    "{computeVMRef: {name: vm%d}, entity: guest-vm%d}".formatted(n, n)))
        .toList();
  }
}
