package openbao.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import host.Field;
import host.StatusException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import kube.Workspace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import plane.Admin;
import settings.Address;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import util.Json;

class SpecReaderTest {
  @TempDir Path host;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          exec: /bin/sh | NotAllowed: spec.exec
          log: $host/allowed/log | NotAllowed: spec.log needs a trusted
          listen: '0.0.0.0:0' | NotAllowed: spec.listen
          listen: '127.0.0.1:8200' | NotAllowed: spec.listen
          listen: 'localhost:0' | InvalidSpec: spec.listen
          listen: '127.0.0.1' | InvalidSpec: spec.listen
          listen: '127.0.0.1:65536' | InvalidSpec: spec.listen
          listen: '127.0.0.*:0' | InvalidSpec: spec.listen
          listen: '999.0.0.1:0' | InvalidSpec: spec.listen
          storage: {postgres: {socketDir: $host/allowed, user: u, database: d}} | NotAllowed: spec.storage.postgres.socketDir
          asset: {name: bao, sha256: abc} | NotAllowed: spec.asset
          plugins: [{name: p}] | Unsupported: spec.plugins
          init: {shares: 2, threshold: 3} | InvalidSpec: spec.init.threshold
          init: {shares: 2} | InvalidSpec: spec.init.threshold
          init: {shares: 17, threshold: 2} | InvalidSpec: spec.init.shares
          restartPolicy: Sometimes | InvalidSpec: spec.restartPolicy
          tidy: {interval: 59s} | InvalidSpec: spec.tidy.interval
          tidy: {interval: 60500ms} | InvalidSpec: spec.tidy.interval
          clients: [{name: a}] | InvalidSpec: spec.clients[0] needs
          clients: [{name: ../a, kvMount: a}] | InvalidSpec: spec.clients[0].name
          clients: [{name: socialweb-core, kvMount: a}] | InvalidSpec: spec.clients[0].name is reserved
          clients: [{name: a, kvMount: secret}] | InvalidSpec: spec.clients[0].kvMount
          clients: [{name: a, kvMount: a, secretName: s}, {name: b, kvMount: b, secretName: s}] | InvalidSpec: spec.clients[1].secretName
          clients: [{name: a, kvMount: sys}] | InvalidSpec: spec.clients[0].kvMount is reserved
          clients: [{name: a, kvMount: x}, {name: b, kvMount: x}] | InvalidSpec: spec.clients[1].kvMount
          clients: [{name: a, policies: [socialweb-core]}] | InvalidSpec: spec.clients[0].policies[0]
          clients: [{name: a, kvMount: a, tokenTTL: 2h}] | InvalidSpec: spec.clients[0].tokenTTL
          """)
  void aBadSpecIsRefusedByItsField(String spec, String refusal) {
    assertThatThrownBy(() -> read("acme", spec)).hasMessageStartingWith(refusal);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          secretMounts: [{path: a/b, type: kv}] | InvalidSpec | secretMounts[0].path
          secretMounts: [{path: identity, type: kv}] | InvalidSpec | secretMounts[0].path is reserved
          secretMounts: [{path: secret, type: pki}] | InvalidSpec | secretMounts[0].path
          secretMounts: [{path: a, type: database}] | InvalidSpec | secretMounts[0].type
          secretMounts: [{path: a, type: kv}, {path: /a/, type: kv}] | InvalidSpec | secretMounts[1].path
          secretMounts: [{path: a, type: kv, maxVersions: 2}] | InvalidSpec | secretMounts[0].maxVersions
          authMounts: [{path: guest, type: cert}] | InvalidSpec | authMounts[0].path is reserved
          authMounts: [{path: j, type: jwt, jwt: {discoveryURL: 'https://other.example'}}] | NotAllowed | authMounts[0].jwt.discoveryURL
          authMounts: [{path: j, type: jwt}] | InvalidSpec | authMounts[0].jwt is required
          authMounts: [{path: j, type: jwt, jwt: {}}] | InvalidSpec | authMounts[0].jwt needs exactly one
          authMounts: [{path: j, type: jwt, jwt: {jwksURL: 'https://other.example', boundIssuer: i}}] | NotAllowed | authMounts[0].jwt.jwksURL
          authMounts: [{path: j, type: jwt, jwt: {publicKeys: [k]}}] | InvalidSpec | authMounts[0].jwt.boundIssuer is required
          authMounts: [{path: j, type: jwt, jwt: {boundIssuer: i, publicKeys: ['-----BEGIN PRIVATE KEY----- AA -----END PRIVATE KEY-----']}}] | InvalidSpec | authMounts[0].jwt.publicKeys[0]
          policies: [{name: guest-a, hcl: x}] | InvalidSpec | policies[0].name is reserved
          policies: [{name: a}] | InvalidSpec | policies[0] needs
          policies: [{name: a, hcl: '# nothing'}] | InvalidSpec | policies[0] is empty
          policies: [{name: a, rules: [{path: 'secret/%accessor:x%', capabilities: [read]}]}] | InvalidSpec | policies[0] uses
          policies: [{name: a, rules: [{path: secret/x, capabilities: [sudo]}]}] | NotAllowed | policies[0].rules[0].capabilities[0]
          policies: [{name: a, hcl: 'path "sys/*" {capabilities = ["read"]}'}] | NotAllowed | policies[0].hcl[0].path
          policies: [{name: a, hcl: 'path "secret/*" {policy = "sudo"}'}] | NotAllowed | policies[0].hcl may hold
          policies: [{name: a, hcl: 'path "secret/*" {capabilities = ["read"'}] | NotAllowed | policies[0].hcl may hold
          appRoles: [{name: a}] | InvalidSpec | appRoles[0].mount
          certRoles: [{name: a, commonNames: [x], caFromPKI: secret}] | InvalidSpec | certRoles[0].caFromPKI
          certRoles: [{name: a}] | InvalidSpec | certRoles[0].commonNames is required
          certRoles: [{name: a, commonNames: [' ']}] | InvalidSpec | certRoles[0].commonNames[0] is blank
          kv: [{mount: secret, prefix: ../sys}] | InvalidSpec | kv[0].prefix
          identityOIDC: {} | InvalidSpec | identityOIDC.key is required
          identityOIDC: {key: k, rotationPeriod: 1h} | InvalidSpec | identityOIDC.verificationTTL
          identityOIDC: {key: k, tokenTTL: 3d} | InvalidSpec | identityOIDC.tokenTTL
          """)
  void aBadDeclarationIsRefusedByItsField(String declared, String code, String field) {
    assertThatThrownBy(() -> read("acme", "declared: {" + declared + "}"))
        .hasMessageStartingWith(code + ": spec.declared." + field);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          secret/data/* | true
          ca/issue/web | true
          ca/revoke | true
          auth/approle/role/app/secret-id | true
          sys/* | false
          * | false
          secret* | false
          +/data/x | false
          /secret/x | false
          ca/* | false
          ca/root/generate/internal | false
          auth/approle/role/app | false
          auth/approle/role/other/role-id | false
          identity/oidc/token/* | false
          """)
  void withoutTrustARuleStaysInTheTenantsOwnMounts(String path, boolean allowed)
      throws IOException {
    String spec =
        """
        declared: {secretMounts: [{path: ca, type: pki}], authMounts: [{path: approle, type: approle}],
          appRoles: [{name: app}], policies: [{name: p, rules: [{path: '%s', capabilities: [read]}]}]}"""
            .formatted(path);
    String rule = Policies.rule(path, "read").replace("}\n", "");
    assertThat(policy(read("trusted", spec))).startsWith(rule);
    if (allowed) {
      assertThat(policy(read("acme", spec))).startsWith(rule);
    } else {
      assertThatThrownBy(() -> read("acme", spec)).hasMessageStartingWith("NotAllowed");
    }
  }

  @Test
  void untrustedHclIsWrittenAnewAsRules() throws IOException {
    String hcl =
        "# a\\npath \\\"secret/#/*\\\" { // b\\n /* c */ capabilities = [\\\"read\\\", \\\"list\\\",] }";
    assertThat(policy(read("acme", "declared: {policies: [{name: p, hcl: \"" + hcl + "\"}]}")))
        .isEqualTo(Policies.rule("secret/#/*", "read", "list"));
  }

  @Test
  void whateverARulesPathHoldsItStaysOneQuotedString() {
    List<String> parts =
        List.of("a", "/", "\"", "\\", "\n", "$", "{", "}", ".", " ", "*", "path", "#");
    Random random = new Random(7);
    Policies policies =
        new Policies(Map.of("secret", new Mount("secret", "kv", 0)), Set.of(), false);
    int accepted = 0;
    for (int i = 0; i < 2000; i++) {
      String path =
          "secret/"
              + random.ints(4, 0, parts.size()).mapToObj(parts::get).collect(Collectors.joining());
      JsonNode policy =
          Json.tree(
              Map.of("rules", List.of(Map.of("path", path, "capabilities", List.of("read")))));
      try {
        assertThat(policies.read("p", new Field("p", policy)).body().path("policy").asString())
            .matches("path \"secret/[^\"\\\\\n]*\" \\{\n  capabilities = \\[\"read\"]\n}\n")
            .doesNotContain("${", "..");
        accepted++;
      } catch (StatusException refused) {
        assertThat(refused).hasMessageContaining("p.rules[0].path");
      }
    }
    assertThat(accepted).isBetween(200, 1800);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "elsewhere",
        "allowed/../elsewhere",
        "allowed/out/log",
        "allowed/dangling",
        "allowed/state/log",
        "allowed-not/log"
      })
  void aHostPathCannotLeaveTheAllowedDirectories(String path) throws IOException {
    Path allowed = Files.createDirectory(host.resolve("allowed"));
    Files.createSymbolicLink(allowed.resolve("out"), host);
    Files.createSymbolicLink(allowed.resolve("dangling"), host.resolve("nothing"));
    assertThatThrownBy(() -> read("trusted", "log: $host/" + path))
        .hasMessageStartingWith("NotAllowed: spec.log");
  }

  @Test
  void aTrustedWorkspaceChoosesItsAddressFilesAndDatabase() throws IOException {
    Files.writeString(host.resolve("bao"), "abc");
    ServerSpec plan =
        read(
            "trusted",
            """
            listen: '[::1]:8200'
            log: $host/allowed/log
            slice: x
            asset: {name: bao, sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad}
            storage: {postgres: {socketDir: $host/allowed, user: 'a&host=b', database: 'x y?'}}""");

    assertThat(new Address(plan.dialHost(), plan.port())).hasToString("[::1]:8200");
    assertThat(plan.log()).isEqualTo(host.toRealPath().resolve("allowed/log"));
    assertThat(plan.postgresUrl())
        .matches("postgres:///x%20y%3F\\?host=%2F[^&]*&user=a%26host%3Db");
    assertThat(plan.warnings()).containsExactly("spec.slice is ignored");

    assertThatThrownBy(() -> read("trusted", "tls: {certFile: $host/allowed/c}"))
        .hasMessage("InvalidSpec: spec.tls.keyFile is required");
  }

  @Test
  void byDefaultAndUnderAnUnprovenPathNoServerIsAllowed() {
    assertThat(new SpecReader(Settings.defaults()).allows(new Workspace("a", "root:acme", true)))
        .isFalse();
    assertThat(admission().allows(new Workspace("a", "root:acme", false))).isFalse();
    assertThatThrownBy(() -> read("other", "{}")).hasMessageStartingWith("NotAllowed");
  }

  @Test
  void aRoleThatNoServerWouldTakeIsAFlawOfItsField() throws IOException {
    String spec = "declared: {secretMounts: [{path: pki, type: pki}], pkiRoles: [{name: a, %s}]}";
    String full = IntStream.range(0, 256).mapToObj(n -> "v" + n).toList().toString();
    String lists =
        "allowedDomains: $, organization: $, organizationalUnit: $, keyUsage: $".replace("$", full);
    assertThat(read("acme", spec.formatted("keyType: ec, keyBits: 256")).declared().flaw())
        .isEmpty();
    assertThat(
            read("acme", spec.formatted("keyType: ec, keyBits: 2048"))
                .declared()
                .flaw()
                .orElseThrow())
        .hasMessageStartingWith("InvalidSpec: spec.declared.pkiRoles[0].keyBits");
    assertThat(read("acme", spec.formatted(lists)).declared().flaw().orElseThrow())
        .hasMessageContaining("more than 900");
  }

  @Test
  void collectionsAreLimited() {
    assertThatThrownBy(
            () -> read("acme", "declared: {kv: [" + "{mount: secret},".repeat(257) + "]}"))
        .hasMessage("InvalidSpec: spec.declared.kv has more than 256 entries");
  }

  private static String policy(ServerSpec plan) {
    return plan.declared().items().stream()
        .filter(item -> item.path().equals("sys/policies/acl/p"))
        .findAny()
        .orElseThrow()
        .body()
        .path("policy")
        .asString();
  }

  private SpecReader admission() {
    return new SpecReader(
        Settings.parse(
            """
            stateDir: $host/allowed/state
            openbao: {executable: $host/bao, workspaces: ['root:acme', 'root:trusted'],
              trustedWorkspaces: ['root:trusted'], hostPaths: [$host/allowed]}"""
                .replace("$host", host.toString())));
  }

  private ServerSpec read(String workspace, String spec) throws IOException {
    Files.writeString(host.resolve("bao"), "abc");
    return admission()
        .read(
            new Workspace(workspace, "root:" + workspace, true),
            "main",
            Admin.manifests(spec.replace("$host", host.toString())).get(0));
  }
}
