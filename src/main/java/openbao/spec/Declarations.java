package openbao.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import host.Field;
import host.StatusException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Everything that a spec puts inside its server, checked whole. It does not change once read. */
public final class Declarations {
  /** The name of Tenure's own policy and cert role. */
  public static final String CORE = "socialweb-core";

  public static final String CERT_MOUNT = Mount.CERT;
  public static final String KV_MOUNT = "secret";

  public static final String CORE_COMMON_NAME = "socialweb-rootvault-client";
  public static final long TOKEN_TTL = 900;
  public static final long TOKEN_MAX_TTL = 3600;
  public static final Mount CORE_MOUNT = new Mount(Mount.AUTH + CERT_MOUNT, Mount.CERT, 0);

  public static final Item CORE_ROLE =
      Item.certRole(CERT_MOUNT, CORE, CORE_COMMON_NAME, List.of(CORE), TOKEN_TTL, TOKEN_MAX_TTL);

  private static final int MAX_MOUNTS = 64;
  private static final long DEFAULT_VERSIONS = 3;
  private static final long CENTURY = Duration.ofDays(36_525).toSeconds();
  private static final Pattern RESERVED_MOUNTS =
      Pattern.compile("sys|auth|identity|cubbyhole|audit|agent-registry|auth/token|auth/guest");
  private static final Pattern RESERVED_POLICIES =
      Pattern.compile(
          "root|default|default-ceiling|control-group|response-wrapping|socialweb-core"
              + "|client-.*|guest-.*");

  /**
   * One of {@code spec.clients}.
   *
   * @param keyId changes when its key is to be replaced; empty at first
   * @param secretName the Secret that is to have its credentials; empty for none
   */
  public record HostClient(
      String name,
      List<String> policies,
      @Nullable String kvMount,
      String keyId,
      String secretName) {
    /** The folder of its certificate, within the server's directory. */
    public String folder() {
      return "clients/" + name;
    }

    String commonName() {
      return "socialweb-openbao-client-" + name;
    }
  }

  /** The entries that are expected under a prefix. */
  public record KvFolder(String mount, String prefix, Set<String> keys) {
    /** The path at which the server lists them. */
    public String path() {
      return mount + "/metadata/" + escape(prefix).replace("%2F", "/");
    }
  }

  /** The key that signs guests' tokens. Times are in seconds. */
  public record SigningKey(
      String key, String algorithm, long rotation, long verification, long tokenTtl) {}

  private final Map<String, Mount> mounts = new LinkedHashMap<>();
  private final Map<String, Item> items = new LinkedHashMap<>();
  private final List<KvFolder> folders = new ArrayList<>();
  private final @Nullable SigningKey signing;
  private final Set<String> defaults = new HashSet<>();

  private final List<HostClient> clients = new ArrayList<>();
  private final Map<String, Long> counts = new TreeMap<>();
  private final Set<String> policyNames = new HashSet<>(Set.of("default"));
  private final Set<String> declaredMounts = new HashSet<>();
  private final List<Item> issuers = new ArrayList<>();
  private final List<StatusException> flaws = new ArrayList<>();

  Declarations(Field spec, boolean trusted, List<String> discoveryUrls) {
    Field declared = spec.get("declared");
    declared
        .json()
        .forEachEntry((name, value) -> counts.put(name, value.isArray() ? value.size() : 1L));
    mounts.put(CORE_MOUNT.at(), CORE_MOUNT);

    keepDefaultVersions(KV_MOUNT);
    List<Field> policies = declared.get("policies").entries();
    for (Field policy : policies) {
      Field name = policy.get("name");
      name.check(!RESERVED_POLICIES.matcher(name.name()).matches(), "is reserved");
      policyNames.add(name.name());
    }
    declared.get("secretMounts").entries(MAX_MOUNTS).forEach(this::readSecretMount);
    declared
        .get("authMounts")
        .entries(MAX_MOUNTS)
        .forEach(mount -> readAuthMount(mount, discoveryUrls));
    spec.get("clients").entries(MAX_MOUNTS).forEach(this::readClient);
    Set<String> appRoles =
        declared.get("appRoles").entries().stream()
            .map(role -> role(RoleKind.APP_ROLES, role).path())
            .collect(Collectors.toSet());
    Policies reader = new Policies(mounts, appRoles, trusted);
    policies.forEach(policy -> add(policy, reader.read(policy.get("name").name(), policy)));
    for (RoleKind kind : RoleKind.ALL) {
      declared.get(kind.field()).entries().forEach(entry -> add(entry, role(kind, entry)));
    }
    declared.get("kv").entries().forEach(this::readFolder);
    Field oidc = declared.get("identityOIDC");
    signing = oidc.isSet() ? readSigning(oidc) : null;
  }

  /**
   * Tenure's own policy. It denies a rekey, since one by hand would leave the stored keys unable to
   * unseal the server. Vault has no capability to scan.
   */
  public static Item corePolicy(boolean openBao) {
    String all = "create read update patch delete list sudo" + (openBao ? " scan" : "");
    return Item.policy(
        CORE,
        Policies.rule("*", all.split(" "))
            // The default policy's rule for looking one lease up would win over the wildcard.
            + Policies.rule("sys/leases/lookup/", "list", "sudo")
            + Stream.of("sys/rekey*", "sys/rotate/root/*", "sys/rotate/recovery/*")
                .map(path -> Policies.rule(path, "deny"))
                .collect(Collectors.joining()));
  }

  /** Where a cert mount keeps its copy of a pki mount's CRL. */
  public static String crlPath(Item certRole) {
    return certRole.path().replaceFirst("/certs/[^/]+$", "/crls/" + certRole.certificate());
  }

  /** Makes text one segment of a URL's path, or one value of its query. */
  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  public List<Mount> mounts() {
    return List.copyOf(mounts.values());
  }

  /** In the order in which they are written. */
  public List<Item> items() {
    return List.copyOf(items.values());
  }

  /** The configs of jwt mounts. Reading or writing one may wait for its issuer. */
  public List<Item> issuers() {
    return List.copyOf(issuers);
  }

  /**
   * Why a part of this can never be written. That refuses an edit, but does not stop a server that
   * has the spec in force already.
   */
  public Optional<StatusException> flaw() {
    return flaws.stream().findFirst();
  }

  /** Whether the item is a kv config that the spec itself does not ask for. */
  public boolean isDefault(Item item) {
    return defaults.contains(item.path());
  }

  public List<KvFolder> folders() {
    return List.copyOf(folders);
  }

  public @Nullable SigningKey signing() {
    return signing;
  }

  public List<HostClient> clients() {
    return List.copyOf(clients);
  }

  /** How many entries each declared collection has. */
  public Map<String, Long> counts() {
    return Collections.unmodifiableMap(counts);
  }

  private void readSecretMount(Field mount) {
    String type = mount.get("type").oneOf("kv", Mount.KV_V2, Mount.PKI);
    Field maxLease = mount.get("maxLeaseTTL");
    Field versions = mount.get("maxVersions");
    versions.check(!versions.isSet() || type.equals(Mount.KV_V2), "is only for kv-v2");
    String at = declare(mount, "", type);
    if (versions.isSet()) {
      keepVersions(at, versions.number(1, 10_000));
      defaults.remove(at + "/config");
    } else if (type.equals(Mount.KV_V2)) {
      keepDefaultVersions(at);
    }
    long seconds = (type.equals(Mount.PKI) ? maxLease.or("8760h") : maxLease).seconds();
    mounts.put(at, new Mount(at, type, Math.min(seconds, CENTURY)));
  }

  private void readAuthMount(Field mount, List<String> discoveryUrls) {
    String type = mount.get("type").oneOf(Mount.CERT, "jwt", "approle");
    String at = declare(mount, Mount.AUTH, type);
    mounts.put(at, new Mount(at, type, 0));
    Field jwt = mount.get("jwt");
    // A mount's issuer cannot be unset, so without this the last one would stay trusted.
    jwt.check(jwt.isSet() || !type.equals("jwt"), "is required");
    if (jwt.isSet()) {
      jwt.check(type.equals("jwt"), "is only for a mount of type jwt");
      issuers.add(Item.of(at + "/config", JwtIssuer.config(jwt, discoveryUrls), at));
    }
  }

  private String declare(Field mount, String prefix, String type) {
    String at = place(mount.get("path"), prefix, type);
    mount.get("path").check(declaredMounts.add(at), "is declared twice");
    return at;
  }

  private String place(Field path, String prefix, String type) {
    String at = prefix + path.name();
    path.check(!RESERVED_MOUNTS.matcher(at).matches(), "is reserved");
    Mount present = mounts.get(at);
    path.check(present == null || present.type().equals(type), "is a mount of another type");
    return at;
  }

  private void keepDefaultVersions(String at) {
    keepVersions(at, DEFAULT_VERSIONS);
    defaults.add(at + "/config");
  }

  private void keepVersions(String at, long versions) {
    mounts.put(at, new Mount(at, Mount.KV_V2, 0));
    items.put(at + "/config", Item.of(at + "/config", Map.of("max_versions", versions), at));
  }

  private void readClient(Field entry) {
    String name = roleName(entry);
    entry.get("name").check(name.length() <= 39, "is longer than 39 characters");
    List<String> policies = new ArrayList<>(policies(entry));
    Field kv = entry.get("kvMount");
    entry.check(kv.isSet() || !policies.isEmpty(), "needs a kvMount or a policy");
    String at = kv.isSet() ? place(kv, "", Mount.KV_V2) : null;
    if (at != null) {
      kv.check(
          !at.equals(KV_MOUNT) && clients.stream().noneMatch(other -> at.equals(other.kvMount)),
          "must be this client's alone");
      if (!mounts.containsKey(at)) {
        keepDefaultVersions(at);
      }
      String rules =
          Policies.rule(at + "/data/*", "create", "read", "update", "patch", "delete")
              + Policies.rule(at + "/metadata/*", "read", "delete", "list")
              + Stream.of("delete", "undelete", "destroy")
                  .map(verb -> Policies.rule(at + "/" + verb + "/*", "update"))
                  .collect(Collectors.joining());
      add(entry, Item.policy("client-" + name, rules, at));
      policies.add(0, "client-" + name);
    }
    Field ttl = entry.get("tokenTTL").or(TOKEN_TTL);
    Field maxTtl = entry.get("tokenMaxTTL").or(TOKEN_MAX_TTL);
    ttl.atMost(maxTtl);
    Field secret = entry.get("secretName");
    secret.check(
        secret.text().isEmpty()
            || clients.stream().noneMatch(other -> other.secretName.equals(secret.text())),
        "must be this client's alone");
    HostClient client =
        new HostClient(name, List.copyOf(policies), at, entry.get("keyID").text(), secret.text());
    clients.add(client);
    add(
        entry,
        Item.certRole(
                CERT_MOUNT, name, client.commonName(), policies, ttl.seconds(), maxTtl.seconds())
            .trusting(Item.FILES + client.folder()));
  }

  private Item role(RoleKind kind, Field entry) {
    String at = mountOf(entry.get("mount").or(kind.mountType()), kind.mountType());
    String path = at + "/" + kind.below() + (kind.below().endsWith("/") ? roleName(entry) : "");
    ObjectNode body = kind.body(entry);
    policies(entry);
    try {
      RoleKind.checkWritable(entry, body);
    } catch (StatusException flaw) {
      flaws.add(flaw);
    }
    // A role's own limit would win over the mount's, which is all that the root is sure to outlive.
    long longest = requireNonNull(mounts.get(at)).maxLease();
    for (String life : List.of("ttl", "max_ttl")) {
      if (body.path(life).asLong(0) > longest) {
        body.put(life, longest);
      }
    }
    if (!kind.equals(RoleKind.CERT_ROLES)) {
      return new Item(path, body, Set.of(at), "");
    }
    String authority = mountOf(entry.get("caFromPKI"), Mount.PKI);
    return new Item(path, body, Set.of(at, authority), authority);
  }

  private static String roleName(Field entry) {
    Field name = entry.get("name");
    name.check(!name.name().equals(CORE), "is reserved");
    return name.name();
  }

  private List<String> policies(Field entry) {
    for (Field policy : entry.get("policies").entries()) {
      policy.check(policyNames.contains(policy.text()), "names no declared policy");
    }
    return entry.get("policies").texts();
  }

  private String mountOf(Field name, String type) {
    boolean secrets = type.equals(Mount.PKI) || type.equals(Mount.KV_V2);
    String at = (secrets ? "" : Mount.AUTH) + name.name();
    Mount mount = mounts.get(at);
    name.check(
        mount != null && mount.type().equals(type), "names no declared mount of type " + type);
    return at;
  }

  private void readFolder(Field entry) {
    entry.get("grace").seconds();
    folders.add(
        new KvFolder(
            mountOf(entry.get("mount"), Mount.KV_V2),
            Policies.path(entry.get("prefix")).replaceAll("^/+|/+$", ""),
            Set.copyOf(entry.get("keys").texts())));
  }

  private SigningKey readSigning(Field oidc) {
    String key = oidc.get("key").name();
    String algorithm =
        oidc.get("algorithm")
            .or("RS256")
            .oneOf("RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "EdDSA");
    Field rotation = oidc.get("rotationPeriod").or("24h");
    Field verification = oidc.get("verificationTTL").or("48h");
    Field ttl = oidc.get("tokenTTL").or("5m");
    rotation.check(rotation.seconds() >= 60, "must be at least 1m");
    verification.check(
        verification.seconds() <= 10 * rotation.seconds(), "must not exceed 10 rotation periods");
    ttl.atMost(verification);
    return new SigningKey(
        key, algorithm, rotation.seconds(), verification.seconds(), ttl.seconds());
  }

  private void add(Field source, Item item) {
    source.check(items.put(item.path(), item) == null, "declares " + item.path() + " twice");
  }
}
