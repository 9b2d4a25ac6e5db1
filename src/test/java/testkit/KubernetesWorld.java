package testkit;

import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import kube.Kind;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import plane.ControlPlane;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** A world whose workspaces are namespaces. */
public final class KubernetesWorld extends World {
  private final ControlPlane plane;
  private final Admin admin;
  private final AtomicInteger accounts = new AtomicInteger();
  private final Set<String> created = ConcurrentHashMap.newKeySet();

  /** On the control plane that all tests share. */
  public KubernetesWorld() {
    this(SharedPlane.get().plane(), SharedPlane.get().admin());
  }

  /** On a control plane of the test's own, after {@link SharedPlane#install}. */
  public KubernetesWorld(ControlPlane plane, Admin admin) {
    this.plane = plane;
    this.admin = admin;
    workspace("");
    for (ObjectNode manifest : SharedPlane.shipped("rbac")) {
      if (manifest.path("kind").asString().startsWith("Role")) {
        manifest.withObjectProperty("metadata").put("namespace", name());
        admin.create(admin.api().server(), manifest);
      }
    }
  }

  @Override
  protected void install(List<ObjectNode> manifests) {
    if (SharedPlane.install(admin, manifests.stream().filter(one -> !isKcps(one)).toList())) {
      plane.startControllerManager();
    }
  }

  @Override
  protected Path account(List<ObjectNode> roles, List<String> workspaces) {
    String account = name() + "-" + accounts.incrementAndGet();
    String url = home(Kind.of(ServiceAccount.class));
    admin.send(HttpMethod.POST, url, yaml("metadata: {name: " + account + "}"));
    bind(account, "Role", "tenure", name());
    for (ObjectNode role : roles) {
      String kind = role.path("kind").asString();
      List<String> namespaces =
          switch (kind) {
            case "Role" -> workspaces.stream().map(this::workspace).toList();
            case "ClusterRole" -> List.of("");
            default -> List.of();
          };
      String roleName = account + "-" + role.at("/metadata/name").asString();
      for (String namespace : namespaces) {
        role.putObject("metadata").put("name", roleName).put("namespace", namespace);
        admin.create(admin.api().server(), role);
        bind(account, kind, roleName, namespace);
      }
    }
    JsonNode token = admin.send(HttpMethod.POST, url + "/" + account + "/token", yaml("spec: {}"));
    return withToken(
        adminKubeconfig(), token.at("/status/token").asString(), directory().resolve(account));
  }

  private void bind(String account, String kind, String role, String namespace) {
    String binding =
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: %2$sBinding
        metadata: {name: '%1$s-%3$s', namespace: '%4$s'}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %2$s, name: '%3$s'}
        subjects: [{kind: ServiceAccount, name: %1$s, namespace: %5$s}]
        """;
    admin.create(
        admin.api().server(), yaml(binding.formatted(account, kind, role, namespace, name())));
  }

  public ControlPlane plane() {
    return plane;
  }

  @Override
  public Admin admin() {
    return admin;
  }

  @Override
  public Path operatorKubeconfig() {
    return plane.kubeconfig("operator");
  }

  @Override
  public Path adminKubeconfig() {
    return plane.kubeconfig("admin");
  }

  @Override
  public String workspace(String relative) {
    String id = idOf(relative);
    if (created.add(id)) {
      admin.waitUntil(
          "an earlier " + id + " to go",
          () ->
              admin
                  .find(namespaces() + "/" + id)
                  .filter(old -> old.path("metadata").has("deletionTimestamp"))
                  .isEmpty());
      admin.create(
          admin.api().server(),
          yaml("{apiVersion: v1, kind: Namespace, metadata: {name: '" + id + "'}}"));
    }
    return id;
  }

  @Override
  public void deleteWorkspace(String relative) {
    created.remove(idOf(relative));
    admin.send(HttpMethod.DELETE, namespaces() + "/" + idOf(relative), null);
  }

  @Override
  public void labelWorkspace(String relative, String label, @Nullable String value) {
    ObjectNode patch = Json.object();
    patch.withObject("/metadata/labels").put(label, value);
    admin.send(HttpMethod.PATCH, namespaces() + "/" + workspace(relative), patch);
  }

  @Override
  public String collection(String relative, Kind<?> kind) {
    return admin.api().server() + kind.path(kind.namespaced() ? idOf(relative) : "");
  }

  @Override
  public String home(Kind<?> kind) {
    return admin.api().server() + kind.path(name());
  }

  @Override
  protected String providerConfig() {
    return "provider: kubernetes";
  }

  private String idOf(String relative) {
    return relative.isEmpty() ? name() : name() + "--" + relative.replace(":", "--");
  }

  private String namespaces() {
    return admin.api().server() + "/api/v1/namespaces";
  }
}
