package testkit;

import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import kube.Kind;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import plane.ControlPlane;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** A world whose workspaces are namespaces. */
public final class KubernetesWorld extends World {
  private final ControlPlane plane;
  private final Admin admin;
  private final Set<String> created = ConcurrentHashMap.newKeySet();

  /** On the control plane that all tests share. */
  public KubernetesWorld() {
    this(SharedPlane.get().plane(), SharedPlane.get().admin());
  }

  /** On a control plane of the test's own, after {@link SharedPlane#install}. */
  public KubernetesWorld(ControlPlane plane, Admin admin) {
    this.plane = plane;
    this.admin = admin;
    createNamespace(name());
    for (ObjectNode manifest : SharedPlane.shipped("rbac")) {
      if (manifest.path("kind").asString().startsWith("Role")) {
        manifest.withObjectProperty("metadata").put("namespace", name());
        admin.create(admin.api().server(), manifest);
      }
    }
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
          "an earlier " + id + " to go", () -> admin.find(namespaces() + "/" + id).isEmpty());
      createNamespace(id);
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
    return admin.api().server() + kind.path(idOf(relative));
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
    return name() + "--" + relative.replace(":", "--");
  }

  private String namespaces() {
    return admin.api().server() + "/api/v1/namespaces";
  }

  private void createNamespace(String id) {
    admin.send(HttpMethod.POST, namespaces(), Map.of("metadata", Map.of("name", id)));
  }
}
