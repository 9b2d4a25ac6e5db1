package api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The configuration that an {@link OpenBaoServer} keeps in place. */
public record OpenBaoDeclared(
    @JsonPropertyDescription("Secrets engines. One that is no longer declared stays.")
        @Size(max = 64)
        @Nullable List<SecretMount> secretMounts,
    @JsonPropertyDescription("Login methods.") @Size(max = 64) @Nullable List<AuthMount> authMounts,
    @JsonPropertyDescription("ACL policies.") @Nullable List<Policy> policies,
    @JsonPropertyDescription("Logins with a certificate from a pki mount.")
        @Nullable List<CertRole> certRoles,
    @JsonPropertyDescription("Logins with a JWT.") @Nullable List<JwtRole> jwtRoles,
    @JsonPropertyDescription("Logins with a role ID and a secret ID.")
        @Nullable List<AppRole> appRoles,
    @JsonPropertyDescription("What a pki mount may issue.") @Nullable List<PkiRole> pkiRoles,
    @JsonPropertyDescription("The entries expected under a prefix. Others are counted and kept.")
        @Nullable List<Kv> kv,
    @JsonPropertyDescription("The automatic removal of expired certificates.")
        @Nullable List<PkiTidy> pkiTidy,
    @JsonPropertyDescription("The key that signs guests' tokens.")
        @Nullable IdentityOidc identityOIDC) {

  /** A secrets engine. */
  public record SecretMount(
      @JsonPropertyDescription("Where it is mounted.") @Required @Pattern(Forms.NAME)
          @Nullable String path,
      @JsonPropertyDescription("kv, kv-v2 or pki.")
          @Required
          @Pattern(Forms.START + "kv|kv-v2|pki" + Forms.END)
          @Nullable String type,
      @JsonPropertyDescription("The longest lease. Default for pki: 8760h.")
          @Pattern(Forms.DURATION)
          @Nullable String maxLeaseTTL,
      @JsonPropertyDescription("Versions kept of each entry, for kv-v2. A new mount gets 3.")
          @Min(1)
          @Max(10_000)
          @Nullable Long maxVersions) {}

  /** A login method. */
  public record AuthMount(
      @JsonPropertyDescription("Where it is mounted, below auth/.") @Required @Pattern(Forms.NAME)
          @Nullable String path,
      @JsonPropertyDescription("cert, jwt or approle.")
          @Required
          @Pattern(Forms.START + "cert|jwt|approle" + Forms.END)
          @Nullable String type,
      @JsonPropertyDescription("The issuer, which a jwt mount requires.") @Nullable Jwt jwt) {}

  /** A JWT issuer, with exactly one source of its keys. */
  public record Jwt(
      @JsonPropertyDescription(
              "The issuer's URL, which is one of the operator's openbao.discoveryURLs.")
          @Nullable String discoveryURL,
      @JsonPropertyDescription("The URL of its key set, from the same list.")
          @Nullable String jwksURL,
      @JsonPropertyDescription("Its public keys, as PEM. They need no URL and no permission.")
          @Size(max = 16)
          @Nullable List<@Size(max = 4096) String> publicKeys,
      @JsonPropertyDescription("The CAs that verify either URL, as PEM. Default: the host's.")
          @Size(max = 64 << 10)
          @Nullable String caBundle,
      @JsonPropertyDescription(
              "The iss that tokens must have. Required, unless it is discoveryURL.")
          @Nullable String boundIssuer) {}

  /** An ACL policy, as rules or as text. */
  public record Policy(
      @JsonPropertyDescription("The policy's name.") @Required @Pattern(Forms.NAME)
          @Nullable String name,
      @JsonPropertyDescription("What it allows. Give this or hcl.") @Nullable List<Rule> rules,
      @JsonPropertyDescription(
              "The policy as text. Without trust, only path blocks with capabilities.")
          @Size(max = 64 << 10)
          @Nullable String hcl) {}

  /** One path of a policy. */
  public record Rule(
      @JsonPropertyDescription(
              "An API path. %accessor:<mount>% stands for that auth mount's accessor.")
          @Required
          @Nullable String path,
      @JsonPropertyDescription(
              "Of create, read, update, patch, delete, list, scan, deny and, with trust, sudo.")
          @Required
          @Size(min = 1)
          @Nullable
              List<
                  @Pattern(
                      Forms.START
                          + "create|read|update|patch|delete|list|scan|deny|sudo"
                          + Forms.END)
                  String>
              capabilities) {}

  /** A role of a cert mount. */
  public record CertRole(
      @JsonPropertyDescription("The role's name.") @Required @Pattern(Forms.NAME)
          @Nullable String name,
      @JsonPropertyDescription("A cert mount. Default: cert.") @Pattern(Forms.OPTIONAL_NAME)
          @Nullable String mount,
      @JsonPropertyDescription("The common names that may log in. Required.")
          @Required
          @Size(min = 1)
          @Nullable List<String> commonNames,
      @JsonPropertyDescription("The pki mount whose CA is trusted. Required.")
          @Required
          @Pattern(Forms.NAME)
          @Nullable String caFromPKI,
      @JsonPropertyDescription("Declared policies, or default, that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default 15m.") @Pattern(Forms.DURATION)
          @Nullable String tokenTTL,
      @JsonPropertyDescription("How long they can be renewed. Default 1h.") @Pattern(Forms.DURATION)
          @Nullable String tokenMaxTTL,
      @JsonPropertyDescription("Leave the default policy off its tokens.")
          @Nullable Boolean noDefaultPolicy) {}

  /** A role of a jwt mount. */
  public record JwtRole(
      @JsonPropertyDescription("The role's name.") @Required @Pattern(Forms.NAME)
          @Nullable String name,
      @JsonPropertyDescription("A jwt mount. Default: jwt.") @Pattern(Forms.OPTIONAL_NAME)
          @Nullable String mount,
      @JsonPropertyDescription("Only jwt.")
          @Pattern(Forms.EMPTY_OR + Forms.START + "jwt" + Forms.END)
          @Nullable String roleType,
      @JsonPropertyDescription("The claim that names the user. Default: sub.")
          @Nullable String userClaim,
      @JsonPropertyDescription("A token needs one of these audiences. Required.")
          @Required
          @Size(min = 1)
          @Nullable List<String> boundAudiences,
      @JsonPropertyDescription("The value that userClaim must have. Required.") @Required
          @Nullable String boundSubject,
      @JsonPropertyDescription("Declared policies, or default, that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default 15m.") @Pattern(Forms.DURATION)
          @Nullable String tokenTTL,
      @JsonPropertyDescription("How long they can be renewed. Default 1h.") @Pattern(Forms.DURATION)
          @Nullable String tokenMaxTTL) {}

  /** A role of an approle mount. */
  public record AppRole(
      @JsonPropertyDescription("The role's name.") @Required @Pattern(Forms.NAME)
          @Nullable String name,
      @JsonPropertyDescription("An approle mount. Default: approle.") @Pattern(Forms.OPTIONAL_NAME)
          @Nullable String mount,
      @JsonPropertyDescription("Declared policies, or default, that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default 15m.") @Pattern(Forms.DURATION)
          @Nullable String tokenTTL,
      @JsonPropertyDescription("How long they can be renewed. Default 1h.") @Pattern(Forms.DURATION)
          @Nullable String tokenMaxTTL,
      @JsonPropertyDescription("The life of its secret IDs. Default 24h; 0 for no end.")
          @Pattern(Forms.DURATION)
          @Nullable String secretIDTTL) {}

  /** A role of a pki mount. It allows only what is set. */
  public record PkiRole(
      @JsonPropertyDescription("The role's name.") @Required @Pattern(Forms.NAME)
          @Nullable String name,
      @JsonPropertyDescription("A pki mount. Default: pki.") @Pattern(Forms.OPTIONAL_NAME)
          @Nullable String mount,
      @JsonPropertyDescription("The domains that it issues for.")
          @Nullable List<String> allowedDomains,
      @JsonPropertyDescription("Allow names below those domains.")
          @Nullable Boolean allowSubdomains,
      @JsonPropertyDescription("Allow those domains themselves.")
          @Nullable Boolean allowBareDomains,
      @JsonPropertyDescription("Allow every name.") @Nullable Boolean allowAnyName,
      @JsonPropertyDescription("Allow IP addresses as alternative names.")
          @Nullable Boolean allowIPSANs,
      @JsonPropertyDescription("Allow the name localhost.") @Nullable Boolean allowLocalhost,
      @JsonPropertyDescription("Allow names that start with *.") @Nullable Boolean allowWildcards,
      @JsonPropertyDescription("Allow only valid host names. Default true.")
          @Nullable Boolean enforceHostnames,
      @JsonPropertyDescription("Require a common name. Default true.") @Nullable Boolean requireCN,
      @JsonPropertyDescription("Mark certificates for client authentication.")
          @Nullable Boolean clientFlag,
      @JsonPropertyDescription(
              "Mark certificates for server authentication. Default: unless clientFlag.")
          @Nullable Boolean serverFlag,
      @JsonPropertyDescription(
              "Do not store what is issued, which then cannot be revoked by serial.")
          @Nullable Boolean noStore,
      @JsonPropertyDescription("rsa, ec, ed25519 or any.")
          @Pattern(Forms.EMPTY_OR + Forms.START + "rsa|ec|ed25519|any" + Forms.END)
          @Nullable String keyType,
      @JsonPropertyDescription("The key's size. Default: that of keyType.") @Min(0) @Max(8192)
          @Nullable Long keyBits,
      @JsonPropertyDescription("Key usages, such as DigitalSignature.")
          @Nullable List<String> keyUsage,
      @JsonPropertyDescription("The subject's O values.") @Nullable List<String> organization,
      @JsonPropertyDescription("The subject's OU values.")
          @Nullable List<String> organizationalUnit,
      @JsonPropertyDescription("Checks of the common name: email, hostname, or disabled.")
          @Nullable List<String> cnValidations,
      @JsonPropertyDescription("The default life of a certificate.") @Pattern(Forms.DURATION)
          @Nullable String ttl,
      @JsonPropertyDescription("The longest life of a certificate, within the mount's maxLeaseTTL.")
          @Pattern(Forms.DURATION)
          @Nullable String maxTTL) {}

  /** The expected entries under one prefix. */
  public record Kv(
      @JsonPropertyDescription("A kv-v2 mount.") @Required @Pattern(Forms.NAME)
          @Nullable String mount,
      @JsonPropertyDescription("The folder to list.") @Nullable String prefix,
      @JsonPropertyDescription("The expected entries.") @Nullable List<String> keys,
      @JsonPropertyDescription("Has no effect: no entry is ever deleted.") @Pattern(Forms.DURATION)
          @Nullable String grace) {}

  /** The auto-tidy of one pki mount. */
  public record PkiTidy(
      @JsonPropertyDescription("A pki mount. Default: pki.") @Pattern(Forms.OPTIONAL_NAME)
          @Nullable String mount,
      @JsonPropertyDescription("How often it runs. Default 6h.") @Pattern(Forms.DURATION)
          @Nullable String interval,
      @JsonPropertyDescription("How long past its expiry a certificate stays. Default 72h.")
          @Pattern(Forms.DURATION)
          @Nullable String safetyBuffer) {}

  /** The signing key for guests' tokens. */
  public record IdentityOidc(
      @JsonPropertyDescription("The key's name. A server keeps the first that it is given.")
          @Required
          @Pattern(Forms.NAME)
          @Nullable String key,
      @JsonPropertyDescription("RS256 (default), RS384, RS512, ES256, ES384, ES512 or EdDSA.")
          @Pattern(Forms.EMPTY_OR + Forms.START + "[RE]S(256|384|512)|EdDSA" + Forms.END)
          @Nullable String algorithm,
      @JsonPropertyDescription("How often the key is replaced. Default 24h; at least 1m.")
          @Pattern(Forms.DURATION)
          @Nullable String rotationPeriod,
      @JsonPropertyDescription(
              "How long an old key still verifies. Default 48h; at most 10 periods.")
          @Pattern(Forms.DURATION)
          @Nullable String verificationTTL,
      @JsonPropertyDescription("The life of a guest's token. Default 5m; at most verificationTTL.")
          @Pattern(Forms.DURATION)
          @Nullable String tokenTTL) {}
}
