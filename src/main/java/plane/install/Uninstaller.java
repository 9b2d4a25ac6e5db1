package plane.install;

import api.ChildApplication;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kube.Kind;
import kube.kcp.Kcp;
import plane.Admin;
import plane.install.OwnObjects.Item;
import replicas.ReplicaLeases;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Urls;

/**
 * Removes from a cluster what an install and its replicas made. Each step is safe to repeat, so a
 * run that is cut short can be finished by another.
 */
public final class Uninstaller {
  private static final String CRD = "CustomResourceDefinition";
  private static final String RBAC = "/apis/rbac.authorization.k8s.io/v1/";

  /** On kcp the exports stay, and refuse every tenant without these. */
  private static final Set<String> NEEDED_BY_EXPORTS = Set.of(KcpInstall.POLICY, "tenure-bind");

  private final Admin admin;
  private final Settings settings;
  private final Consumer<String> progress;
  private final boolean kcp;
  private final String root;
  private final List<ObjectNode> shipped = new ArrayList<>();
  private final OwnObjects own;

  /**
   * Prepares it on the provider that the settings name.
   *
   * @param home the folder that holds {@code k8s/}
   * @param progress gets one line for each step
   */
  public Uninstaller(Admin admin, Settings settings, Path home, Consumer<String> progress) {
    this.admin = admin;
    this.settings = settings;
    this.progress = progress;
    kcp = settings.provider() == Settings.ProviderKind.KCP;
    String server = admin.api().server();
    root = kcp ? Kcp.at(server, settings.kcp().providerWorkspace().path()) : server;
    Access access = new Access(settings.homeNamespace(), List.of());
    for (String folder :
        kcp
            ? List.of("kcp/provider")
            : List.of(
                "kubernetes/crds",
                "kubernetes/deployment",
                "kubernetes/monitoring",
                "kubernetes/rbac")) {
      Installer.shipped(home.resolve("k8s"), folder).stream()
          .filter(manifest -> manifest.has("metadata"))
          .forEach(manifest -> shipped.add(access.adapt(manifest)));
    }
    own = new OwnObjects(admin, root, shipped);
  }

  /** Throws if an installation with another home namespace uses the same kinds and roles. */
  public void requireSoleInstallation() {
    JsonNode binding = admin.find(root + RBAC + "clusterrolebindings/tenure").orElse(Json.object());
    for (JsonNode subject : binding.path("subjects")) {
      String other = subject.path("namespace").asString("");
      if (subject.path("name").asString().equals("tenure")
          && !other.isEmpty()
          && !other.equals(settings.homeNamespace())
          && admin.find(namespace(other)).isPresent()) {
        throw new IllegalStateException(
            ("Tenure is installed with the home namespace %s, and this config names %s; give that"
                    + " installation's --config, or if there are two, remove one by deleting its home namespace")
                .formatted(other, settings.homeNamespace()));
      }
    }
  }

  /** The tenants' objects as one round of lists found them. */
  public static final class Contents {
    private final List<Item> exported;
    private final Map<ObjectNode, List<Item>> byDefinition = new LinkedHashMap<>();
    private final List<Item> bindings;

    private Contents(Uninstaller from) {
      exported = from.own.ofExports();
      from.definitions().forEach(crd -> byDefinition.put(crd, from.own.ofDefinition(crd)));
      bindings = from.tenantBindings();
    }

    /**
     * Copies of the objects of Tenure's own kinds, and of the bindings that give tenants its roles.
     */
    public List<ObjectNode> objects() {
      return Stream.of(
              exported.stream(),
              byDefinition.values().stream().flatMap(List::stream),
              bindings.stream())
          .flatMap(items -> items)
          .map(item -> item.object().deepCopy())
          .toList();
    }
  }

  public Contents contents() {
    return new Contents(this);
  }

  /** The Lease that names the host's state directory, if a replica has run there. */
  public Optional<JsonNode> hostLease() {
    return admin.find(leases() + "/" + ReplicaLeases.HOST);
  }

  /** Deletes the Deployment, and waits for its pods. Throws if another replica is running. */
  public void stopReplicas() {
    boolean deployed = false;
    for (ObjectNode manifest : shipped) {
      deployed |= manifest.path("kind").asString().equals("Deployment") && delete(manifest);
    }
    if (deployed) {
      admin.waitUntil("every replica to stop", () -> renewing().isEmpty());
    }
    List<String> running = renewing();
    if (!running.isEmpty()) {
      throw new IllegalStateException(
          "Tenure still runs on "
              + String.join(", ", running)
              + "; stop it there, and repeat this");
    }
  }

  /** Deletes the objects, the kinds and the roles. The ledger stays. Stop the replicas first. */
  public void removeKindsAndRoles(Contents contents) {
    for (Item item : contents.exported) {
      release(item);
      Map<String, JsonNode> same = Map.of("uid", item.object().at("/metadata/uid"));
      admin.find(HttpMethod.DELETE, item.url(), Map.of("preconditions", same));
    }
    contents.byDefinition.forEach(this::removeDefinition);
    contents.bindings.forEach(binding -> delete(binding.url()));
    if (kcp) {
      String provider = settings.kcp().providerWorkspace().path();
      String bindings = Kcp.at(admin.api().server(), Kcp.ROOT) + Kcp.BINDING.path("");
      if (admin.answers(bindings)) {
        delete(bindings + "/" + KcpInstall.rootBinding(provider));
      }
    }
    shipped.stream().filter(Uninstaller::isAccessOrWorkload).forEach(this::delete);
    replicaLeases().forEach(lease -> delete(leases() + "/" + Applier.name(lease)));
  }

  /** Deletes the home namespace, and with it the ledger and its history. */
  public void removeHome() {
    if (delete(namespace(settings.homeNamespace()))) {
      progress.accept("Namespace " + settings.homeNamespace() + ": deleted");
    }
  }

  private void removeDefinition(ObjectNode crd, List<Item> items) {
    items.forEach(this::release);
    List<String> others =
        items.stream()
            .flatMap(item -> item.finalizers().stream())
            .filter(finalizer -> !finalizer.equals(ChildApplication.FINALIZER))
            .distinct()
            .toList();
    delete(crd);
    if (others.isEmpty()) {
      String url = Applier.url(root, crd);
      admin.waitUntil(Applier.name(crd) + " to go", () -> admin.find(url).isEmpty());
    } else {
      progress.accept(
          "  It goes once these finalizers are removed by their owners: " + Json.tree(others));
    }
  }

  /** Removes Tenure's finalizer, which no replica is left to do. */
  private void release(Item item) {
    List<String> kept = new ArrayList<>(item.finalizers());
    if (kept.remove(ChildApplication.FINALIZER)) {
      JsonNode version = item.object().at("/metadata/resourceVersion");
      admin.send(
          HttpMethod.PATCH,
          item.url(),
          Map.of("metadata", Map.of("finalizers", kept, "resourceVersion", version)));
    }
  }

  /** The places of the replicas that renew their Lease. No clocks need agree for this. */
  private List<String> renewing() {
    List<ObjectNode> before = replicaLeases();
    if (!before.isEmpty()) {
      admin.pause(settings.replicas().renewInterval().multipliedBy(2));
    }
    return replicaLeases().stream()
        .filter(lease -> !before.contains(lease))
        .map(ReplicaLeases::placeOf)
        .toList();
  }

  private List<ObjectNode> replicaLeases() {
    return own.list(leases())
        .filter(lease -> lease.at("/metadata/labels").has(ReplicaLeases.LABEL))
        .filter(lease -> !Applier.name(lease).equals(ReplicaLeases.HOST))
        .toList();
  }

  private List<Item> tenantBindings() {
    Set<String> roles = Set.of("tenure-tenant", "tenure-viewer");
    return own.list(root + RBAC + "rolebindings")
        .filter(binding -> binding.at("/roleRef/kind").asString().equals("ClusterRole"))
        .filter(binding -> roles.contains(binding.at("/roleRef/name").asString()))
        .map(
            binding ->
                binding
                    .put("apiVersion", "rbac.authorization.k8s.io/v1")
                    .put("kind", "RoleBinding"))
        .map(binding -> new Item(Applier.url(root, binding), binding))
        .toList();
  }

  private List<ObjectNode> definitions() {
    return shipped.stream().filter(manifest -> OwnObjects.isOwn(manifest, CRD)).toList();
  }

  private static boolean isAccessOrWorkload(ObjectNode manifest) {
    return !Set.of(CRD, "Namespace", "APIExport", "APIResourceSchema")
            .contains(manifest.path("kind").asString())
        && !NEEDED_BY_EXPORTS.contains(
            manifest.at("/roleRef/name").asString(Applier.name(manifest)));
  }

  private boolean delete(ObjectNode manifest) {
    boolean existed = delete(Applier.url(root, manifest));
    if (existed) {
      progress.accept(
          manifest.path("kind").asString() + " " + Applier.name(manifest) + ": deleted");
    }
    return existed;
  }

  private boolean delete(String url) {
    return admin.find(HttpMethod.DELETE, url, null).isPresent();
  }

  private String leases() {
    return root + Kind.of(Lease.class).path(settings.homeNamespace());
  }

  private String namespace(String name) {
    return root + "/api/v1/namespaces/" + Urls.segment(name);
  }
}
