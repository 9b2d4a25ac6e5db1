package plane.install;

import api.Exported;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import kube.kcp.Kcp;
import plane.Admin;
import settings.Settings;
import settings.text.Names;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Installs or upgrades Tenure's kinds, home namespace and roles. It is safe to repeat. */
public final class Installer {
  private final Admin admin;
  private final Settings settings;
  private final Path manifests;
  private final Consumer<String> progress;
  private List<String> users = List.of();
  private boolean dryRun;
  private boolean claim = true;
  private boolean bindRoot = true;

  /**
   * Prepares an install on the provider that the settings name.
   *
   * @param home the folder that holds {@code k8s/}
   * @param progress gets one line for each object
   */
  public Installer(Admin admin, Settings settings, Path home, Consumer<String> progress) {
    this.admin = admin;
    this.settings = settings;
    this.progress = progress;
    manifests = home.resolve("k8s");
  }

  /** Gives these users the roles of Tenure's ServiceAccount too. */
  public Installer users(List<String> names) {
    users = List.copyOf(names);
    return this;
  }

  /** Only says what would change. */
  public Installer dryRun(boolean only) {
    dryRun = only;
    return this;
  }

  /** Whether, on kcp, the export {@code applications} gets the claim on Workspaces. */
  public Installer claim(boolean add) {
    claim = add;
    return this;
  }

  /** Whether, on kcp, root is bound to the export through which a service account can read it. */
  public Installer bindRoot(boolean bind) {
    bindRoot = bind;
    return this;
  }

  /** Returns once everything is served. */
  public void install() {
    Applier applier = new Applier(admin, dryRun, progress);
    Access access = new Access(settings.homeNamespace(), users);
    if (settings.provider() == Settings.ProviderKind.KCP) {
      List<ObjectNode> shipped = shipped("kcp/provider");
      new KcpInstall(admin, applier, access, dryRun, settings.kcp().providerWorkspace().path())
          .run(shipped, claim, bindRoot);
    } else {
      installOnKubernetes(applier, access);
    }
  }

  /**
   * On kcp, returns the bindings for a tenant to apply, with this installation's claims accepted.
   */
  public List<ObjectNode> tenantBindings() {
    return new KcpOnboarding(admin, new Applier(admin, false, progress), false)
        .adapted(settings.kcp().providerWorkspace().path(), shipped("kcp/tenant"));
  }

  /**
   * Makes sure that a workspace exists and can hold every kind: on Kubernetes its namespace; on kcp
   * it and its ancestors, each with the shipped bindings and the claim accepted.
   *
   * @return the root URL to create its objects at; on Kubernetes they must name the namespace
   */
  public String workspace(String path) {
    String tenant = checkTenant(settings, path);
    Applier applier = new Applier(admin, dryRun, progress);
    if (settings.provider() == Settings.ProviderKind.KCP) {
      String provider = settings.kcp().providerWorkspace().path();
      return new KcpOnboarding(admin, applier, dryRun)
          .onboard(tenant, provider, shipped("kcp/tenant"));
    }
    ObjectNode manifest = Json.object().put("apiVersion", "v1").put("kind", "Namespace");
    manifest.putObject("metadata").put("name", Names.namespaceOf(tenant).orElseThrow());
    applier.create(admin.api().server(), manifest);
    return admin.api().server();
  }

  /** Returns the path in lower case, or throws if no tenant can be served there. */
  public static String checkTenant(Settings settings, String typed) {
    String path = typed.strip().toLowerCase(Locale.ROOT);
    boolean kcp = settings.provider() == Settings.ProviderKind.KCP;
    String own =
        kcp ? settings.kcp().providerWorkspace().path() : Names.pathOf(settings.homeNamespace());
    if (!Names.isPath(path) || !path.startsWith(Kcp.ROOT + ":")) {
      throw new IllegalArgumentException(
          "\"" + typed + "\" is not one workspace below root, such as root:acme");
    } else if (path.equals(own)) {
      throw new IllegalArgumentException(
          path + " holds Tenure's ledger, so it cannot be a tenant's");
    } else if (!kcp && Names.namespaceOf(path).isEmpty()) {
      throw new IllegalArgumentException(
          path + " has no namespace: a name in it has \"--\", or together they pass 63 characters");
    }
    return path;
  }

  private void installOnKubernetes(Applier applier, Access access) {
    String server = admin.api().server();
    List<ObjectNode> crds = shipped("kubernetes/crds");
    List<ObjectNode> roles = shipped("kubernetes/rbac");
    for (ObjectNode crd : crds) {
      if (isShared(crd)) {
        applier.create(server, crd);
      } else {
        applier.replace(server, crd);
      }
    }
    roles.forEach(manifest -> access.apply(applier, server, manifest));
    for (ObjectNode crd : dryRun ? List.<ObjectNode>of() : crds) {
      admin.waitUntil(
          Applier.name(crd) + " to be established",
          () ->
              Kcp.isTrue(
                  admin.send(HttpMethod.GET, Applier.url(server, crd), null), "Established"));
    }
  }

  /** Whether others own this kind's schema, so that an installed one must stay. */
  static boolean isShared(JsonNode manifest) {
    return manifest.at("/metadata/annotations").has(Exported.SHARED_ANNOTATION);
  }

  private List<ObjectNode> shipped(String folder) {
    return shipped(manifests, folder);
  }

  static List<ObjectNode> shipped(Path manifests, String folder) {
    if (!Files.isDirectory(manifests.resolve(folder))) {
      throw new IllegalStateException("the manifests are missing: no " + manifests.resolve(folder));
    }
    return Admin.manifests(manifests.resolve(folder));
  }
}
