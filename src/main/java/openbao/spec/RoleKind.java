package openbao.spec;

import host.Field;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * A collection whose entries each become one object below a mount. These are data: {@link
 * Declarations} reads them all alike, and a sync writes them all alike.
 *
 * @param field the collection's name in {@code spec.declared}
 * @param mountType the type of mount that it lives in, which is also that mount's default path
 * @param below the object's path below the mount; a final slash is followed by the entry's name
 * @param extra checks and adds what no single key expresses
 */
record RoleKind(
    String field,
    String mountType,
    String below,
    List<BodyKey> keys,
    BiConsumer<Field, ObjectNode> extra) {

  /** A field of an entry, its key in the body, and its value there; null leaves it out. */
  record BodyKey(String field, String key, Function<Field, @Nullable Object> value) {}

  private static final BodyKey POLICIES = new BodyKey("policies", "token_policies", Field::texts);

  /** The usage of signing documents. With no usage at all, a certificate would pass for any. */
  private static final String NEITHER_USAGE = "1.3.6.1.5.5.7.3.36";

  /** OpenBao refuses a body with more than 1,000 strings, keys included. */
  private static final int MAX_VALUES = 900;

  private static final Map<String, List<Long>> KEY_SIZES =
      Map.of("rsa", List.of(2048L, 3072L, 4096L, 8192L), "ec", List.of(224L, 256L, 384L, 521L));

  // An auth role's write merges, so its unset fields are sent as zero. A pki role's write replaces,
  // and what it leaves out reads back as the server's default.
  static final RoleKind CERT_ROLES =
      new RoleKind(
          "certRoles",
          Mount.CERT,
          "certs/",
          List.of(
              new BodyKey("commonNames", "allowed_common_names", names -> names.required().texts()),
              new BodyKey("noDefaultPolicy", "token_no_default_policy", Field::flag),
              POLICIES),
          RoleKind::limitTokens);

  static final RoleKind JWT_ROLES =
      new RoleKind(
          "jwtRoles",
          "jwt",
          "role/",
          List.of(
              new BodyKey("roleType", "role_type", type -> type.or("jwt").oneOf("jwt")),
              new BodyKey("userClaim", "user_claim", claim -> claim.or("sub").text()),
              new BodyKey("boundAudiences", "bound_audiences", all -> all.required().texts()),
              POLICIES),
          RoleKind::bindSubject);

  static final RoleKind APP_ROLES =
      new RoleKind(
          "appRoles",
          "approle",
          "role/",
          List.of(
              new BodyKey(
                  "secretIDTTL",
                  "secret_id_ttl",
                  ttl -> ttl.text().equals("0") ? 0 : ttl.or("24h").seconds()),
              POLICIES),
          RoleKind::limitTokens);

  static final RoleKind PKI_ROLES =
      new RoleKind(
          "pkiRoles",
          Mount.PKI,
          "roles/",
          List.of(
              new BodyKey("allowSubdomains", "allow_subdomains", Field::flag),
              new BodyKey("allowBareDomains", "allow_bare_domains", Field::flag),
              new BodyKey("allowAnyName", "allow_any_name", Field::flag),
              new BodyKey("allowIPSANs", "allow_ip_sans", Field::flag),
              new BodyKey("allowLocalhost", "allow_localhost", Field::flag),
              new BodyKey("allowWildcards", "allow_wildcard_certificates", Field::flag),
              new BodyKey("enforceHostnames", "enforce_hostnames", flag -> flag.or(true).flag()),
              new BodyKey("requireCN", "require_cn", flag -> flag.or(true).flag()),
              new BodyKey("noStore", "no_store", Field::flag),
              ifSet("allowedDomains", "allowed_domains", Field::texts),
              ifSet("keyType", "key_type", type -> type.oneOf("rsa", "ec", "ed25519", "any")),
              ifSet("keyBits", "key_bits", RoleKind::keyBits),
              ifSet("keyUsage", "key_usage", Field::texts),
              ifSet("organization", "organization", Field::texts),
              ifSet("organizationalUnit", "ou", Field::texts),
              ifSet("cnValidations", "cn_validations", RoleKind::lowerCase),
              ifSet("ttl", "ttl", Field::seconds),
              ifSet("maxTTL", "max_ttl", Field::seconds)),
          RoleKind::limitCertificates);

  static final RoleKind PKI_TIDY =
      new RoleKind(
          "pkiTidy",
          Mount.PKI,
          "config/auto-tidy",
          List.of(
              new BodyKey("interval", "interval_duration", time -> time.or("6h").seconds()),
              new BodyKey("safetyBuffer", "safety_buffer", time -> time.or("72h").seconds())),
          (tidy, body) ->
              body.put("enabled", true)
                  .put("tidy_cert_store", true)
                  .put("tidy_revoked_certs", true)
                  .put("tidy_expired_issuers", false));

  static final List<RoleKind> ALL = List.of(CERT_ROLES, JWT_ROLES, APP_ROLES, PKI_ROLES, PKI_TIDY);

  ObjectNode body(Field entry) {
    ObjectNode body = Json.object();
    for (BodyKey key : keys) {
      Object value = key.value.apply(entry.get(key.field));
      if (value != null) {
        body.set(key.key, Json.tree(value));
      }
    }
    extra.accept(entry, body);
    return body;
  }

  /** Refuses an entry whose body no server would take. */
  static void checkWritable(Field entry, ObjectNode body) {
    entry.check(
        body.valueStream().mapToInt(JsonNode::size).sum() <= MAX_VALUES,
        "has more than " + MAX_VALUES + " entries in all its lists");
    List<Long> sizes = KEY_SIZES.get(body.path("key_type").asString("rsa"));
    entry
        .get("keyBits")
        .check(
            sizes == null
                || !body.has("key_bits")
                || sizes.contains(body.path("key_bits").asLong()),
            "must be one of " + sizes + " for this keyType");
  }

  /** A default gives way to the other field, so that either can be set alone. */
  private static void limitTokens(Field role, ObjectNode body) {
    Field ttl = role.get("tokenTTL");
    Field max = role.get("tokenMaxTTL");
    ttl.atMost(max);
    long longest = max.or(Math.max(Declarations.TOKEN_MAX_TTL, ttl.seconds())).seconds();
    body.put("token_ttl", ttl.or(Math.min(Declarations.TOKEN_TTL, longest)).seconds())
        .put("token_max_ttl", longest);
  }

  private static void limitCertificates(Field role, ObjectNode body) {
    role.get("ttl").atMost(role.get("maxTTL"));
    boolean client = role.get("clientFlag").flag();
    boolean server = role.get("serverFlag").or(!client).flag();
    body.put("client_flag", client).put("server_flag", server);
    if (!client && !server) {
      body.putArray("ext_key_usage_oids").add(NEITHER_USAGE);
    }
  }

  private static BodyKey ifSet(String field, String key, Function<Field, @Nullable Object> value) {
    return new BodyKey(field, key, given -> given.isSet() ? value.apply(given) : null);
  }

  private static @Nullable Object keyBits(Field bits) {
    long number = bits.number(0, 8192);
    return number == 0 ? null : number;
  }

  private static List<String> lowerCase(Field list) {
    return list.texts().stream().map(text -> text.toLowerCase(Locale.ROOT)).toList();
  }

  private static void bindSubject(Field role, ObjectNode body) {
    limitTokens(role, body);
    String claim = body.path("user_claim").asString();
    String subject = role.get("boundSubject").text();
    role.get("boundSubject").check(!subject.isEmpty(), "is required");
    ObjectNode claims =
        body.put("bound_subject", claim.equals("sub") ? subject : "").putObject("bound_claims");
    if (!claim.equals("sub")) {
      claims.put(claim, subject);
    }
  }
}
