package plane.install;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import api.Exported;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import ledger.pools.PoolCatalog;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;

/**
 * Fills the provider workspace. Roles come before the exports, since an export whose policy has no
 * role yet refuses every tenant.
 */
public final class KcpInstall {
  /** The role that bounds what anyone may do to the exports' kinds in a tenant's workspace. */
  public static final String POLICY = "tenure-tenant-policy";

  private static final String SCHEMA = "APIResourceSchema";

  private final Admin admin;
  private final Applier applier;
  private final Access access;
  private final boolean dryRun;
  private final String provider;
  private final String root;
  private final KcpOnboarding onboarding;
  private final Map<String, ObjectNode> schemas = new HashMap<>();

  KcpInstall(Admin admin, Applier applier, Access access, boolean dryRun, String provider) {
    this.admin = admin;
    this.applier = applier;
    this.access = access;
    this.dryRun = dryRun;
    this.provider = provider;
    root = Kcp.at(admin.api().server(), provider);
    onboarding = new KcpOnboarding(admin, applier, dryRun);
  }

  void run(List<ObjectNode> shipped, boolean claim, boolean bindRoot) {
    List<ObjectNode> exports = new ArrayList<>();
    List<ObjectNode> rest = new ArrayList<>();
    for (ObjectNode manifest : shipped) {
      switch (manifest.path("kind").asString()) {
        case SCHEMA -> schemas.put(Applier.name(manifest), manifest);
        case "APIExport" -> exports.add(manifest);
        default -> rest.add(manifest);
      }
    }
    if (!onboarding.ensure(provider)) {
      shipped.forEach(manifest -> applier.foresee(access.adapt(manifest)));
      return;
    }
    for (ObjectNode export : exports) {
      String name = onboarding.installedName(provider, Applier.name(export));
      export.withObjectProperty("metadata").put("name", name);
      if (name.equals(Exported.APPLICATIONS)) {
        leaveToPolicyExport(export);
      }
      if (claim && name.equals(Exported.APPLICATIONS)) {
        addClaim(export, Kcp.WORKSPACE, Kcp.WORKSPACE.group());
      }
    }
    for (ObjectNode manifest : rest) {
      if (manifest.has("rules") && Applier.name(manifest).equals(POLICY)) {
        exports.forEach(export -> allowOthersKinds(manifest, export));
      }
      access.apply(applier, root, manifest);
    }
    exports.forEach(this::installExport);
    for (LeaseKind kind : dryRun ? new LeaseKind[0] : LeaseKind.values()) {
      Kind<?> pools = Kind.of(PoolCatalog.typeOf(kind));
      admin.waitUntil(pools + " to be served", () -> admin.answers(root + pools.path("")));
    }
    if (claim && bindRoot) {
      bindRoot();
    }
  }

  /** kcp gives a kind to one binding only, so serving it twice would break the second binding. */
  private void leaveToPolicyExport(ObjectNode applications) {
    JsonNode taken = live(KcpOnboarding.named(Kcp.EXPORT, Exported.POLICY)).at("/spec/resources");
    applications.withArray("/spec/resources").removeIf(kind -> indexOf(taken, kind, "name") >= 0);
  }

  /** A policy covers its whole export, and others may have put kinds of their own in ours. */
  private void allowOthersKinds(ObjectNode role, ObjectNode export) {
    for (JsonNode resource : live(export).at("/spec/resources")) {
      String plural = resource.path("name").asString();
      String kind = "." + plural + "." + resource.path("group").asString();
      if (schemas.keySet().stream().noneMatch(schema -> schema.endsWith(kind))) {
        ObjectNode rule = role.withArrayProperty("rules").addObject();
        rule.putArray("apiGroups").add(resource.path("group"));
        rule.putArray("resources").add(plural).add(plural + "/status").add(plural + "/scale");
        rule.putArray("verbs").add("*");
      }
    }
  }

  private void installExport(ObjectNode export) {
    JsonNode before = live(export);
    for (JsonNode resource : export.at("/spec/resources")) {
      // A schema cannot change, and its name holds a digest of it.
      if (!isShared(resource) || indexOf(before.at("/spec/resources"), resource, "name") < 0) {
        applier.create(root, schemaOf(resource));
      }
    }
    applier.apply(root, export, current -> extend(current, export));
    if (!dryRun) {
      admin.waitUntil(
          "the identity of the export " + Applier.name(export),
          () -> !identity(Applier.url(root, export)).isEmpty());
      JsonNode after = live(export);
      if (!before.isEmpty() && !before.at("/spec/resources").equals(after.at("/spec/resources"))) {
        new KcpUpgradeReport(admin, root, after)
            .lines()
            .forEach(line -> applier.tell(export, line));
      }
    }
  }

  /** kcp keeps a service account out of root, but lets it read what root shows through a claim. */
  private void bindRoot() {
    ObjectNode export = KcpOnboarding.named(Kcp.EXPORT, Kcp.ROOT_EXPORT);
    addClaim(export, Kcp.WORKSPACE, Kcp.WORKSPACE.group());
    addClaim(export, Kcp.SHARD, Kcp.SHARD.toString());
    installExport(export);
    ObjectNode binding = KcpOnboarding.named(Kcp.BINDING, rootBinding(provider));
    binding.withObject("/spec/reference/export").put("name", Kcp.ROOT_EXPORT);
    try {
      onboarding.bind(Kcp.ROOT, provider, List.of(binding));
    } catch (ApiException e) {
      throw new IllegalStateException(
          "cannot bind the export %s in root: %s; install as root's administrator, or pass"
                  .formatted(Kcp.ROOT_EXPORT, e.getMessage())
              + " --no-root-binding and run Tenure as a user",
          e);
    }
  }

  static String rootBinding(String provider) {
    return "tenure-" + Digests.shortSha256(provider);
  }

  /** Adds to a live export, and repoints Tenure's own kinds. All else in it stays. */
  private ObjectNode extend(ObjectNode live, ObjectNode export) {
    for (JsonNode resource : export.at("/spec/resources")) {
      ArrayNode resources = live.withArray("/spec/resources");
      int index = indexOf(resources, resource, "name");
      if (index < 0) {
        resources.add(resource);
      } else if (!isShared(resource)) {
        ((ObjectNode) resources.get(index)).set("schema", resource.path("schema"));
      }
    }
    for (JsonNode claim : export.at("/spec/permissionClaims")) {
      if (indexOf(live.at("/spec/permissionClaims"), claim, "resource") < 0) {
        live.withArray("/spec/permissionClaims").add(claim);
      }
    }
    export
        .path("spec")
        .optional("maximalPermissionPolicy")
        .ifPresent(
            policy -> live.withObjectProperty("spec").set("maximalPermissionPolicy", policy));
    return live;
  }

  private JsonNode live(ObjectNode export) {
    return admin.find(Applier.url(root, export)).orElse(Json.object());
  }

  private ObjectNode schemaOf(JsonNode resource) {
    return requireNonNull(
        schemas.get(resource.path("schema").asString()), "an export without its schema");
  }

  private boolean isShared(JsonNode resource) {
    return Installer.isShared(schemaOf(resource));
  }

  private static int indexOf(JsonNode entries, JsonNode wanted, String nameField) {
    return IntStream.range(0, entries.size())
        .filter(
            i ->
                entries.get(i).path("group").asString("").equals(wanted.path("group").asString("")))
        .filter(i -> entries.get(i).path(nameField).equals(wanted.path(nameField)))
        .findFirst()
        .orElse(-1);
  }

  /** A claim names the identity of kcp's own export, which differs in each installation. */
  private void addClaim(ObjectNode export, Kind<?> kind, String owner) {
    String hash;
    try {
      hash = identity(Kcp.at(admin.api().server(), Kcp.ROOT) + Kcp.EXPORT.path("") + "/" + owner);
    } catch (ApiException e) {
      throw new IllegalStateException(
          "the claim on %ss needs the export %s in root, but %s; install as someone who may read it,"
                  .formatted(kind.name(), owner, e.getMessage())
              + " or pass --no-claim",
          e);
    }
    export
        .withArray("/spec/permissionClaims")
        .addObject()
        .put("group", kind.group())
        .put("resource", kind.plural())
        .put("identityHash", hash)
        .putArray("verbs")
        .add("get")
        .add("list")
        .add("watch");
  }

  private String identity(String export) {
    return admin.send(HttpMethod.GET, export, null).at("/status/identityHash").asString("");
  }
}
