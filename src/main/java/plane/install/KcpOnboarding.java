package plane.install;

import api.Exported;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Creates kcp workspaces, and binds them to the exports. */
final class KcpOnboarding {
  private final Admin admin;
  private final Applier applier;
  private final boolean dryRun;

  KcpOnboarding(Admin admin, Applier applier, boolean dryRun) {
    this.admin = admin;
    this.applier = applier;
    this.dryRun = dryRun;
  }

  /** Creates what is missing of a path. False means that a dry run found it missing. */
  boolean ensure(String path) {
    // Asked of the workspace itself, because its administrator may have no rights in its parent.
    if (admin.answers(root(path) + Kcp.BINDING.path("") + "?limit=1")) {
      return true;
    }
    int last = path.lastIndexOf(':');
    if (last < 0) {
      if (admin.find(root(path) + Kcp.WORKSPACE.path("") + "?limit=1").isEmpty()) {
        throw new IllegalArgumentException(
            admin.api().server() + " is not kcp: it has no workspace root; check the kubeconfig");
      }
      return true;
    }
    ObjectNode workspace = named(Kcp.WORKSPACE, path.substring(last + 1));
    workspace.withObject("/spec/type").put("name", "universal").put("path", Kcp.ROOT);
    String parent = path.substring(0, last);
    if (!ensure(parent)) {
      applier.foresee(workspace);
      return false;
    }
    applier.create(root(parent), workspace);
    if (!dryRun) {
      awaitPhase(Applier.url(root(parent), workspace), "Ready", "the workspace " + path);
    }
    return !dryRun;
  }

  /** Binds a path and its ancestors, whose claims prove it. Returns its root URL. */
  String onboard(String path, String provider, List<ObjectNode> shipped) {

    List<String> names = List.of(path.split(":", -1));
    for (int depth = 2; depth <= names.size(); depth++) {
      String level = String.join(":", names.subList(0, depth));
      if (ensure(level)) {
        bind(level, provider, shipped);
      } else {
        shipped.forEach(applier::foresee);
      }
    }
    return root(path);
  }

  static ObjectNode named(Kind<?> kind, String name) {
    ObjectNode object = Json.object().put("apiVersion", kind.apiVersion()).put("kind", kind.name());
    object.putObject("metadata").put("name", name);
    return object;
  }

  String installedName(String provider, String export) {
    return Kcp.installedName(export, name -> export(provider, name).isPresent());
  }

  /** The shipped bindings, as they must be in this installation. */
  List<ObjectNode> adapted(String provider, List<ObjectNode> shipped) {
    List<ObjectNode> bindings = new ArrayList<>();
    for (ObjectNode one : shipped) {
      String name = installedName(provider, one.at("/spec/reference/export/name").asString());
      Optional<JsonNode> export = export(provider, name);
      if (export.isEmpty() && !dryRun) {
        throw new IllegalStateException(provider + " has no export " + name + "; install first");
      }
      bindings.add(adapt(one, provider, name, export.orElse(Json.object())));
    }
    return bindings;
  }

  /** Makes those of the bindings that a workspace lacks, with their claims accepted. */
  void bind(String path, String provider, List<ObjectNode> shipped) {
    String root = root(path);
    JsonNode existing = admin.send(HttpMethod.GET, root + Kcp.BINDING.path(""), null).path("items");
    List<ObjectNode> awaited = new ArrayList<>();
    JsonNode anyExport = export(provider, Exported.APPLICATIONS).orElse(Json.object());
    JsonNode cluster = anyExport.at("/metadata/annotations").path("kcp.io/cluster");
    for (ObjectNode binding : adapted(provider, shipped)) {
      // A tenant may have bound the export under any name, and its answer to the claim stands.
      JsonNode live =
          existing
              .valueStream()
              .filter(other -> isOf(other, binding, cluster))
              .findFirst()
              .orElse(null);
      if (live == null) {
        create(root, binding);
        awaited.add(binding);
      } else {
        applier.apply(root, live.asObject(), present -> answerNewClaims(present, binding));
      }
    }
    for (ObjectNode binding : dryRun ? List.<ObjectNode>of() : awaited) {
      awaitPhase(
          Applier.url(root, binding),
          "Bound",
          "the binding " + Applier.name(binding) + " in " + path);
    }
  }

  /** Accepts the claims on built-in kinds that a binding of an earlier release has not answered. */
  private static ObjectNode answerNewClaims(ObjectNode live, JsonNode shipped) {
    List<JsonNode> answered = live.at("/spec/permissionClaims").findValues("resource");
    for (JsonNode claim : shipped.at("/spec/permissionClaims")) {
      if (!claim.has("identityHash") && !answered.contains(claim.path("resource"))) {
        live.withArray("/spec/permissionClaims").add(claim);
      }
    }
    return live;
  }

  /** A shard refuses a binding until it has heard of the export and its roles. */
  private void create(String root, ObjectNode binding) {
    Instant patience = Instant.now().plusSeconds(15);
    admin.waitUntil(
        "the binding " + Applier.name(binding) + " to be accepted",
        () -> {
          try {
            applier.create(root, binding);
            return true;
          } catch (ApiException e) {
            if (e.code() != 403 || Instant.now().isAfter(patience)) {
              throw e;
            }
            return false;
          }
        });
  }

  /** A binding may name the provider by its path or by its cluster, and kcp allows a second one. */
  private static boolean isOf(JsonNode live, JsonNode binding, JsonNode cluster) {
    JsonNode wanted = binding.at("/spec/reference/export");
    return live.at("/spec/reference/export/name").equals(wanted.path("name"))
        && List.of(wanted.path("path"), cluster).contains(live.at("/spec/reference/export/path"));
  }

  /** Points a shipped binding at the provider, and accepts the claims that Tenure makes. */
  private static ObjectNode adapt(
      ObjectNode shipped, String provider, String name, JsonNode export) {
    ObjectNode binding = shipped.deepCopy();
    binding.withObject("/spec/reference/export").put("path", provider).put("name", name);
    for (JsonNode claim : export.at("/spec/permissionClaims")) {
      if (Kcp.isWorkspaceClaim(claim) || name.equals(Kcp.ROOT_EXPORT)) {
        ObjectNode accepted = binding.withArray("/spec/permissionClaims").addObject();
        accepted.setAll((ObjectNode) claim).put("state", "Accepted").remove("defaultSelector");
        accepted.putObject("selector").put("matchAll", true);
      }
    }
    return binding;
  }

  private Optional<JsonNode> export(String provider, String name) {
    return admin.find(root(provider) + Kcp.EXPORT.path("") + "/" + name);
  }

  private void awaitPhase(String url, String phase, String what) {
    admin.waitUntil(
        what + " to be " + phase,
        () -> admin.send(HttpMethod.GET, url, null).at("/status/phase").asString("").equals(phase));
  }

  private String root(String path) {
    return Kcp.at(admin.api().server(), path);
  }
}
