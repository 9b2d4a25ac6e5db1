package cli.install;

import static java.util.Objects.requireNonNull;

import api.Exported;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kube.ApiException;
import kube.Json;
import kube.Kcp;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Fills the provider workspace: schemas, then exports, then the home namespace and roles. */
final class KcpInstall {
  private static final String SCHEMA = "APIResourceSchema";

  private final Admin admin;
  private final Applier applier;
  private final Access access;
  private final boolean dryRun;

  KcpInstall(Admin admin, Applier applier, Access access, boolean dryRun) {
    this.admin = admin;
    this.applier = applier;
    this.access = access;
    this.dryRun = dryRun;
  }

  void run(String provider, List<ObjectNode> shipped, boolean claim) {
    Map<String, ObjectNode> schemas = new HashMap<>();
    List<ObjectNode> exports = new ArrayList<>();
    List<ObjectNode> rest = new ArrayList<>();
    for (ObjectNode manifest : shipped) {
      switch (manifest.path("kind").asString()) {
        case SCHEMA -> schemas.put(Applier.name(manifest), manifest);
        case "APIExport" -> exports.add(manifest);
        default -> rest.add(manifest);
      }
    }
    if (!new KcpWorkspaces(admin, applier, dryRun).ensure(provider)) {
      shipped.forEach(manifest -> applier.foresee(access.adapt(manifest)));
      return;
    }
    String root = Kcp.at(admin.api().server(), provider);
    for (ObjectNode export : exports) {
      if (claim && Applier.name(export).equals(Exported.APPLICATIONS)) {
        addClaim(export);
      }
      installExport(root, export, schemas);
    }
    rest.forEach(manifest -> access.apply(applier, root, manifest));
    for (ObjectNode export : dryRun ? List.<ObjectNode>of() : exports) {
      admin.waitUntil(
          "the identity of the export " + Applier.name(export),
          () -> !identity(Applier.url(root, export)).isEmpty());
    }
  }

  private void installExport(String root, ObjectNode export, Map<String, ObjectNode> schemas) {
    Function<JsonNode, ObjectNode> schemaOf =
        resource ->
            requireNonNull(
                schemas.get(resource.path("schema").asString()), "an export without its schema");
    Predicate<JsonNode> shared = resource -> Installer.isShared(schemaOf.apply(resource));
    JsonNode live = admin.find(Applier.url(root, export)).orElse(Json.object());
    for (JsonNode resource : export.at("/spec/resources")) {
      // A schema cannot change, and its name holds a digest of it.
      if (!shared.test(resource) || indexOf(live.at("/spec/resources"), resource, "name") < 0) {
        applier.create(root, schemaOf.apply(resource));
      }
    }
    applier.apply(root, export, current -> extend(current, export, shared));
  }

  /** Adds to a live export, and repoints Tenure's own kinds. All else in it stays. */
  private static ObjectNode extend(ObjectNode live, ObjectNode export, Predicate<JsonNode> shared) {
    for (JsonNode resource : export.at("/spec/resources")) {
      ArrayNode resources = live.withArray("/spec/resources");
      int index = indexOf(resources, resource, "name");
      if (index < 0) {
        resources.add(resource);
      } else if (!shared.test(resource)) {
        ((ObjectNode) resources.get(index)).set("schema", resource.path("schema"));
      }
    }
    for (JsonNode claim : export.at("/spec/permissionClaims")) {
      if (indexOf(live.at("/spec/permissionClaims"), claim, "resource") < 0) {
        live.withArray("/spec/permissionClaims").add(claim);
      }
    }
    return live;
  }

  private static int indexOf(JsonNode entries, JsonNode wanted, String nameField) {
    return IntStream.range(0, entries.size())
        .filter(i -> entries.get(i).path("group").equals(wanted.path("group")))
        .filter(i -> entries.get(i).path(nameField).equals(wanted.path(nameField)))
        .findFirst()
        .orElse(-1);
  }

  /** The claim names the identity of kcp's own export, which differs in each installation. */
  private void addClaim(ObjectNode export) {
    String group = Kcp.WORKSPACE.group();
    String hash;
    try {
      hash = identity(Kcp.at(admin.api().server(), Kcp.ROOT) + Kcp.EXPORT.path("") + "/" + group);
    } catch (ApiException e) {
      throw new IllegalStateException(
          "the claim on Workspaces needs the export "
              + group
              + " in root, but "
              + e.getMessage()
              + "; install as someone who may read it, or pass --no-claim",
          e);
    }
    export
        .withArray("/spec/permissionClaims")
        .addObject()
        .put("group", group)
        .put("resource", Kcp.WORKSPACE.plural())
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
