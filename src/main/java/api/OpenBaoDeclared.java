package api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The configuration that an {@link OpenBaoServer} keeps in place. */
public record OpenBaoDeclared(
    @JsonPropertyDescription("Secrets engines. One that is no longer declared stays.")
        @Nullable List<SecretMount> secretMounts,
    @JsonPropertyDescription("Login methods.") @Nullable List<AuthMount> authMounts,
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
      @JsonPropertyDescription("Where it is mounted.") @Nullable String path,
      @JsonPropertyDescription("kv, kv-v2 or pki.") @Nullable String type,
      @JsonPropertyDescription("The longest lease. Default for pki: 8760h.")
          @Nullable String maxLeaseTTL,
      @JsonPropertyDescription("Versions kept of each entry, for kv-v2. A new mount gets 3.")
          @Nullable Long maxVersions) {}

  /** A login method. */
  public record AuthMount(
      @JsonPropertyDescription("Where it is mounted, below auth/.") @Nullable String path,
      @JsonPropertyDescription("cert, jwt or approle.") @Nullable String type,
      @JsonPropertyDescription("The issuer, which a jwt mount requires.") @Nullable Jwt jwt) {}

  /** A JWT issuer. */
  public record Jwt(
      @JsonPropertyDescription("One of the operator's openbao.discoveryURLs.")
          @Nullable String discoveryURL,
      @JsonPropertyDescription("The iss that tokens must have. Default: discoveryURL.")
          @Nullable String boundIssuer) {}

  /** An ACL policy, as rules or as text. */
  public record Policy(
      @JsonPropertyDescription("The policy's name.") @Nullable String name,
      @JsonPropertyDescription("What it allows. Give this or hcl.") @Nullable List<Rule> rules,
      @JsonPropertyDescription(
              "The policy as text. Without trust, only path blocks with capabilities.")
          @Nullable String hcl) {}

  /** One path of a policy. */
  public record Rule(
      @JsonPropertyDescription(
              "An API path. %accessor:<mount>% stands for that auth mount's accessor.")
          @Nullable String path,
      @JsonPropertyDescription(
              "Of create, read, update, patch, delete, list, deny and, with trust, sudo.")
          @Nullable List<String> capabilities) {}

  /** A role of a cert mount. */
  public record CertRole(
      @JsonPropertyDescription("The role's name.") @Nullable String name,
      @JsonPropertyDescription("A cert mount. Default: cert.") @Nullable String mount,
      @JsonPropertyDescription("The common names that may log in. Required.")
          @Nullable List<String> commonNames,
      @JsonPropertyDescription("The pki mount whose CA is trusted. Required.")
          @Nullable String caFromPKI,
      @JsonPropertyDescription("Declared policies, or default, that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default: the mount's.")
          @Nullable String tokenTTL,
      @JsonPropertyDescription("How long they can be renewed. Default: the mount's.")
          @Nullable String tokenMaxTTL,
      @JsonPropertyDescription("Leave the default policy off its tokens.")
          @Nullable Boolean noDefaultPolicy) {}

  /** A role of a jwt mount. */
  public record JwtRole(
      @JsonPropertyDescription("The role's name.") @Nullable String name,
      @JsonPropertyDescription("A jwt mount. Default: jwt.") @Nullable String mount,
      @JsonPropertyDescription("Only jwt.") @Nullable String roleType,
      @JsonPropertyDescription("The claim that names the user. Default: sub.")
          @Nullable String userClaim,
      @JsonPropertyDescription("A token needs one of these audiences. Required.")
          @Nullable List<String> boundAudiences,
      @JsonPropertyDescription("The value that userClaim must have. Required.")
          @Nullable String boundSubject,
      @JsonPropertyDescription("Declared policies, or default, that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default: the mount's.")
          @Nullable String tokenTTL) {}

  /** A role of an approle mount. */
  public record AppRole(
      @JsonPropertyDescription("The role's name.") @Nullable String name,
      @JsonPropertyDescription("An approle mount. Default: approle.") @Nullable String mount,
      @JsonPropertyDescription("Declared policies, or default, that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default: the mount's.")
          @Nullable String tokenTTL,
      @JsonPropertyDescription("How long they can be renewed. Default: the mount's.")
          @Nullable String tokenMaxTTL,
      @JsonPropertyDescription("The life of its secret IDs. Default: no end.")
          @Nullable String secretIDTTL) {}

  /** A role of a pki mount. Every flag is false unless set. */
  public record PkiRole(
      @JsonPropertyDescription("The role's name.") @Nullable String name,
      @JsonPropertyDescription("A pki mount. Default: pki.") @Nullable String mount,
      @JsonPropertyDescription("The domains that it issues for.")
          @Nullable List<String> allowedDomains,
      @JsonPropertyDescription("Allow names below those domains.")
          @Nullable Boolean allowSubdomains,
      @JsonPropertyDescription("Allow those domains themselves.")
          @Nullable Boolean allowBareDomains,
      @JsonPropertyDescription("Allow every name.") @Nullable Boolean allowAnyName,
      @JsonPropertyDescription("Allow IP addresses as alternative names.")
          @Nullable Boolean allowIPSANs,
      @JsonPropertyDescription("Allow only valid host names.") @Nullable Boolean enforceHostnames,
      @JsonPropertyDescription("Require a common name.") @Nullable Boolean requireCN,
      @JsonPropertyDescription("Mark certificates for client authentication.")
          @Nullable Boolean clientFlag,
      @JsonPropertyDescription("Mark certificates for server authentication.")
          @Nullable Boolean serverFlag,
      @JsonPropertyDescription(
              "Do not store what is issued, which then cannot be revoked by serial.")
          @Nullable Boolean noStore,
      @JsonPropertyDescription("rsa, ec, ed25519 or any.") @Nullable String keyType,
      @JsonPropertyDescription("The key's size. Default: that of keyType.") @Nullable Long keyBits,
      @JsonPropertyDescription("Key usages, such as DigitalSignature.")
          @Nullable List<String> keyUsage,
      @JsonPropertyDescription("The subject's O values.") @Nullable List<String> organization,
      @JsonPropertyDescription("The subject's OU values.")
          @Nullable List<String> organizationalUnit,
      @JsonPropertyDescription("Checks of the common name: email, hostname, or disabled.")
          @Nullable List<String> cnValidations,
      @JsonPropertyDescription("The default life of a certificate.") @Nullable String ttl,
      @JsonPropertyDescription("The longest life of a certificate.") @Nullable String maxTTL) {}

  /** The expected entries under one prefix. */
  public record Kv(
      @JsonPropertyDescription("A kv-v2 mount.") @Nullable String mount,
      @JsonPropertyDescription("The folder to list.") @Nullable String prefix,
      @JsonPropertyDescription("The expected entries.") @Nullable List<String> keys,
      @JsonPropertyDescription("Has no effect: no entry is ever deleted.")
          @Nullable String grace) {}

  /** The auto-tidy of one pki mount. */
  public record PkiTidy(
      @JsonPropertyDescription("A pki mount. Default: pki.") @Nullable String mount,
      @JsonPropertyDescription("How often it runs. Default 6h.") @Nullable String interval,
      @JsonPropertyDescription("How long past its expiry a certificate stays. Default 72h.")
          @Nullable String safetyBuffer) {}

  /** The signing key for guests' tokens. */
  public record IdentityOidc(
      @JsonPropertyDescription("The key's name.") @Nullable String key,
      @JsonPropertyDescription("RS256 (default), RS384, RS512, ES256, ES384, ES512 or EdDSA.")
          @Nullable String algorithm,
      @JsonPropertyDescription("How often the key is replaced. Default 24h; at least 1m.")
          @Nullable String rotationPeriod,
      @JsonPropertyDescription(
              "How long an old key still verifies. Default 48h; at most 10 periods.")
          @Nullable String verificationTTL,
      @JsonPropertyDescription("The life of a guest's token. Default 5m; at most verificationTTL.")
          @Nullable String tokenTTL) {}
}
