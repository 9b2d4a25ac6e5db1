package testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static testkit.World.eventually;

import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import plane.KcpServer;
import plane.install.Installer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * A world on kcp. It has a provider workspace of its own, filled by the installer, and a top
 * workspace whose accepted claim proves the paths below it. {@link TenureTest} makes one.
 */
public class KcpTestWorld extends World {
  /** A running kcp, as its two users reach it. It is no API. */
  public record Platform(Path adminKubeconfig, Path operatorKubeconfig, Admin admin) {
    public Platform(Path admin, Path operator) {
      this(admin, operator, new Admin(admin));
    }
  }

  /** The identities of the workspaces that have been made. */
  protected final Map<String, String> clusters = new HashMap<>();

  private final Platform platform;
  private final Set<String> deleted = new HashSet<>();
  private final List<ObjectNode> exports = new ArrayList<>();

  /** Installs nothing yet. */
  protected KcpTestWorld(Platform platform) {
    this.platform = platform;
    SharedKcp.opened(this, platform);
  }

  static KcpTestWorld onPath() {
    KcpTestWorld world = new KcpTestWorld(platformOnPath());
    world.installer().install();
    return world;
  }

  /** The {@code kcp} from PATH. Ask for each world, since it is replaced now and then. */
  protected static Platform platformOnPath() {
    return SharedKcp.next();
  }

  /** The path of the provider workspace. */
  public final String provider() {
    return "root:" + name() + "-provider";
  }

  /** The URL of a workspace at kcp's base address. */
  public final String root(String path) {
    return Kcp.at(admin().api().server(), path);
  }

  /** The URL of one of this world's workspaces. */
  public String rootOf(String relative) {
    return root(path(relative));
  }

  /** What filled the provider workspace. It is no API. */
  public final Installer installer() {
    return new Installer(admin(), settings(""), SharedPlane.home(), line -> {})
        .users(List.of(KcpServer.USER))
        // Each binding in root has kcp label all of root's Workspaces, so few tests make one.
        .bindRoot(false);
  }

  @Override
  public final Admin admin() {
    return platform.admin();
  }

  @Override
  public final Path operatorKubeconfig() {
    return platform.operatorKubeconfig();
  }

  @Override
  public final Path adminKubeconfig() {
    return platform.adminKubeconfig();
  }

  @Override
  protected final synchronized void install(List<ObjectNode> manifests) {
    for (ObjectNode manifest : manifests) {
      String kind = manifest.path("kind").asString();
      if (isKcps(manifest)
          && !kind.equals(Kcp.BINDING.name())
          && admin().create(root(provider()), manifest)
          && kind.equals(Kcp.EXPORT.name())) {
        exports.add(manifest);
        grantContent(manifest.at("/metadata/name").asString());
        clusters.keySet().stream()
            .filter(relative -> !relative.isEmpty())
            .forEach(relative -> bind(relative, manifest));
      }
    }
  }

  @Override
  protected final Path account(List<ObjectNode> roles, List<String> workspaces) {
    return operatorKubeconfig();
  }

  private void grantContent(String export) {
    String roles =
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: 'content-%1$s'}
        rules:
          - apiGroups: [apis.kcp.io]
            resources: [apiexports/content]
            resourceNames: ['%1$s']
            verbs: [get, list, watch, create, update, patch, delete]
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: 'content-%1$s'}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'content-%1$s'}
        subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: %2$s}]
        """;
    Admin.manifests(roles.formatted(export, KcpServer.USER))
        .forEach(role -> admin().create(root(provider()), role));
  }

  @Override
  public final synchronized String workspace(String relative) {
    if (!clusters.containsKey(relative)) {
      for (String old : List.copyOf(deleted)) {
        if (isAtOrBelow(relative, old) && deleted.remove(old)) {
          admin().waitUntil("an earlier " + old + " to go", () -> admin().find(url(old)).isEmpty());
        }
      }
      installer().workspace(path(relative));
      clusters.put(relative, clusterOf(relative));
      exports.forEach(export -> bind(relative, export));
    }
    return clusters.get(relative);
  }

  private void bind(String relative, JsonNode export) {
    ArrayNode claims = Json.MAPPER.createArrayNode();
    for (JsonNode claim : export.at("/spec/permissionClaims")) {
      claims
          .addObject()
          .setAll(claim.asObject())
          .put("state", "Accepted")
          .putObject("selector")
          .put("matchAll", true);
    }
    String name = export.at("/metadata/name").asString();
    bind(relative, name, name, claims.isEmpty() ? "" : ", permissionClaims: " + claims);
  }

  /** Binds an export under any name, with more of the spec as YAML, and waits until it is bound. */
  protected final void bind(String relative, String export, String bindingName, String more) {
    String spec =
        "spec: {reference: {export: {path: '%s', name: %s}}%s}".formatted(provider(), export, more);
    // A shard refuses a binding until it has heard of the export.
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInSameThread()
        .ignoreExceptionsMatching(failure -> ApiException.hasCode(failure, 403))
        .untilAsserted(() -> create(relative, Kcp.BINDING, bindingName, spec));
    String url = collection(relative, Kcp.BINDING) + "/" + bindingName;
    eventually(
        () ->
            assertThat(admin().find(url).orElseThrow().at("/status/phase").asString(""))
                .isEqualTo("Bound"));
  }

  @Override
  public final synchronized void deleteWorkspace(String relative) {
    clusters.keySet().removeIf(other -> isAtOrBelow(other, relative));
    deleted.add(relative);
    admin().send(HttpMethod.DELETE, url(relative), null);
  }

  @Override
  public final void labelWorkspace(String relative, String label, @Nullable String value) {
    workspace(relative);
    ObjectNode patch = Json.object();
    patch.withObject("/metadata/labels").put(label, value);
    admin().send(HttpMethod.PATCH, url(relative), patch);
  }

  @Override
  public final String collection(String relative, Kind<?> kind) {
    return rootOf(relative) + kind.path(Kcp.isBuiltIn(kind) && kind.namespaced() ? "default" : "");
  }

  @Override
  public final String home(Kind<?> kind) {
    return root(provider()) + kind.path(name());
  }

  @Override
  protected final String providerConfig() {
    return "provider: kcp\nkcp: {providerWorkspace: '" + provider() + "', recheck: 500ms}";
  }

  @Override
  public void close() throws Exception {
    try {
      super.close();
    } finally {
      SharedKcp.closed(this);
    }
  }

  /** The name of a workspace's logical cluster. */
  protected final String clusterOf(String relative) {
    return admin().send(HttpMethod.GET, url(relative), null).at("/spec/cluster").asString();
  }

  /** The URL of a workspace's Workspace object. */
  protected final String url(String relative) {
    String path = path(relative);
    int last = path.lastIndexOf(':');
    return root(path.substring(0, last)) + Kcp.WORKSPACE.path("") + "/" + path.substring(last + 1);
  }

  private static boolean isAtOrBelow(String relative, String top) {
    return (relative + ":").startsWith(top + ":");
  }
}
