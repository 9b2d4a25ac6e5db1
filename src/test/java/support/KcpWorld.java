package support;

import static org.assertj.core.api.Assertions.assertThat;

import cli.install.Admin;
import cli.install.Installer;
import cli.sandbox.KcpServer;
import io.vertx.core.http.HttpMethod;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kube.Json;
import kube.Kcp;
import kube.Kind;
import org.jspecify.annotations.Nullable;
import standin.StandIn;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;

/**
 * A world on kcp or its stand-in. It has a provider workspace of its own, filled by the installer,
 * and a top workspace whose accepted claim proves the paths below it.
 */
public final class KcpWorld extends World {
  /** A running kcp, as its two users reach it. */
  private record Platform(Path adminKubeconfig, Path operatorKubeconfig, Admin admin) {
    Platform(Path adminKubeconfig, Path operatorKubeconfig) {
      this(adminKubeconfig, operatorKubeconfig, new Admin(adminKubeconfig));
    }
  }

  private static Platform standIn;
  private static Platform real;

  private final Platform platform;
  private final Map<String, String> clusters = new HashMap<>();
  private final Set<String> deleted = new HashSet<>();

  private KcpWorld(Platform platform, boolean claim) {
    this.platform = platform;
    installer().claim(claim).install();
  }

  public static KcpWorld onStandIn() {
    return new KcpWorld(standInPlatform(), true);
  }

  /** On the {@code kcp} from PATH, which starts once per run. */
  public static KcpWorld onRealKcp() {
    return new KcpWorld(realPlatform(), true);
  }

  /** Another world on the same kcp, whose export has no claim. It is closed with this one. */
  public KcpWorld withoutClaim() {
    return closing(new KcpWorld(platform, false));
  }

  private static synchronized Platform standInPlatform() {
    if (standIn == null) {
      standIn =
          new Platform(StandIn.get().kubeconfig("admin"), StandIn.get().kubeconfig("operator"));
    }
    return standIn;
  }

  private static synchronized Platform realPlatform() {
    if (real == null) {
      File directory = org.assertj.core.util.Files.newTemporaryFolder();
      KcpServer server = KcpServer.start(directory.toPath(), System.out::println);
      Runnable remove =
          () -> {
            server.close();
            org.assertj.core.util.Files.delete(directory);
          };
      Runtime.getRuntime().addShutdownHook(new Thread(remove));
      real = new Platform(server.adminKubeconfig(), server.operatorKubeconfig());
    }
    return real;
  }

  public boolean isStandIn() {
    return platform.equals(standIn);
  }

  /** The path of the provider workspace. */
  public String provider() {
    return "root:" + name() + "-provider";
  }

  /** The URL of a workspace at kcp's base address. */
  public String root(String path) {
    return Kcp.at(admin().api().server(), path);
  }

  public Installer installer() {
    return new Installer(admin(), settings(""), Path.of(""), line -> {})
        .users(List.of(KcpServer.USER));
  }

  @Override
  public Admin admin() {
    return platform.admin();
  }

  @Override
  public Path operatorKubeconfig() {
    return platform.operatorKubeconfig();
  }

  @Override
  public Path adminKubeconfig() {
    return platform.adminKubeconfig();
  }

  @Override
  public synchronized String workspace(String relative) {
    if (!clusters.containsKey(relative)) {
      for (String old : List.copyOf(deleted)) {
        if (isAtOrBelow(relative, old) && deleted.remove(old)) {
          admin().waitUntil("an earlier " + old + " to go", () -> admin().find(url(old)).isEmpty());
        }
      }
      installer().workspace(path(relative));
      clusters.put(relative, clusterOf(relative));
    }
    return clusters.get(relative);
  }

  /** Creates a workspace that binds nothing, and returns its identity. */
  public synchronized String unboundWorkspace(String relative) {
    if (relative.contains(":")) {
      workspace(relative.substring(0, relative.lastIndexOf(':')));
    } else {
      installer().workspace("root:" + name());
    }
    ObjectNode workspace = yaml("{apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, spec: {}}");
    workspace.putObject("metadata").put("name", leafOf(relative));
    admin().create(root(parentOf(relative)), workspace);
    eventually(
        () ->
            assertThat(admin().find(url(relative)).orElseThrow().at("/status/phase").asString(""))
                .isEqualTo("Ready"));
    return clusters.computeIfAbsent(relative, this::clusterOf);
  }

  /** Binds one export under any name, with no answer to its claim. */
  public void bind(String relative, String export, String bindingName) {
    String reference = "{export: {path: '%s', name: %s}}".formatted(provider(), export);
    create(relative, Kcp.BINDING, bindingName, "spec: {reference: " + reference + "}");
    String url = collection(relative, Kcp.BINDING) + "/" + bindingName;
    eventually(
        () ->
            assertThat(admin().find(url).orElseThrow().at("/status/phase").asString(""))
                .isEqualTo("Bound"));
  }

  @Override
  public synchronized void deleteWorkspace(String relative) {
    clusters.keySet().removeIf(other -> isAtOrBelow(other, relative));
    deleted.add(relative);
    admin().send(HttpMethod.DELETE, url(relative), null);
  }

  @Override
  public void labelWorkspace(String relative, String label, @Nullable String value) {
    workspace(relative);
    ObjectNode patch = Json.object();
    patch.withObject("/metadata/labels").put(label, value);
    admin().send(HttpMethod.PATCH, url(relative), patch);
  }

  @Override
  public String collection(String relative, Kind<?> kind) {
    boolean builtIn = !kind.group().contains(".") || kind.group().endsWith(".k8s.io");
    return root(path(relative)) + kind.path(builtIn && kind.namespaced() ? "default" : "");
  }

  @Override
  public String home(Kind<?> kind) {
    return root(provider()) + kind.path(name());
  }

  @Override
  protected String providerConfig() {
    return "provider: kcp\nkcp: {providerWorkspace: '" + provider() + "', recheck: 500ms}";
  }

  @Override
  public void close() throws Exception {
    List<String> flags = List.of();
    try {
      super.close();
    } finally {
      if (isStandIn()) {
        flags = StandIn.get().reset();
      }
    }
    assertThat(flags).as("what kcp would not have forgiven").isEmpty();
  }

  private String clusterOf(String relative) {
    return admin().send(HttpMethod.GET, url(relative), null).at("/spec/cluster").asString();
  }

  /** The URL of a workspace's Workspace object. */
  private String url(String relative) {
    return root(parentOf(relative)) + Kcp.WORKSPACE.path("") + "/" + leafOf(relative);
  }

  private String parentOf(String relative) {
    return path(relative).substring(0, path(relative).lastIndexOf(':'));
  }

  private static String leafOf(String relative) {
    return relative.substring(relative.lastIndexOf(':') + 1);
  }

  private static boolean isAtOrBelow(String relative, String top) {
    return (relative + ":").startsWith(top + ":");
  }
}
