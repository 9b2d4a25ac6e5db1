package support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static testkit.World.eventually;

import api.Exported;
import api.Resource;
import cli.install.Installer;
import cli.sandbox.KcpServer;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import settings.Settings;
import standin.Shards;
import standin.StandIn;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.Digests;
import util.Json;
import verticles.Tenure;

/**
 * A world on kcp or its stand-in. It has a provider workspace of its own, filled by the installer,
 * and a top workspace whose accepted claim proves the paths below it.
 */
public final class KcpWorld extends World {
  /** A running kcp, as its two users reach it. */
  private record Platform(
      Path adminKubeconfig, Path operatorKubeconfig, Admin admin, Admin operator, Shards shards) {
    Platform(Path admin, Path operator, Shards shards) {
      this(admin, operator, new Admin(admin), new Admin(operator), shards);
    }
  }

  private static Platform realShards;
  private static Platform standIn;
  private static Platform real;

  private final Platform platform;
  private final Map<String, String> clusters = new HashMap<>();
  private final Map<String, String> direct = new HashMap<>();
  private final Set<String> deleted = new HashSet<>();

  private KcpWorld(Platform platform, boolean claim) {
    this.platform = platform;
    if (platform.shards() instanceof RealShards) {
      // As on the stand-in, a shard that a test stops holds neither the ledger nor the top.
      Stream.of(provider(), "root:" + name()).forEach(path -> create(path, on(0)));
    }
    installer().claim(claim).install();
  }

  public static KcpWorld onStandIn() {
    return new KcpWorld(standInPlatform(), true);
  }

  /** On the {@code kcp} from PATH, which starts once per run. */
  public static KcpWorld onRealKcp() {
    return new KcpWorld(realPlatform(), true);
  }

  /** On a kcp that the test runs itself. */
  public static KcpWorld on(Path adminKubeconfig, Path operatorKubeconfig) {
    return new KcpWorld(new Platform(adminKubeconfig, operatorKubeconfig, null), true);
  }

  /** On a real kcp with two shards, which starts once per run. */
  static KcpWorld onRealShards() {
    return new KcpWorld(realShardsPlatform(), true);
  }

  /** Another world on the same kcp, whose export has no claim. It is closed with this one. */
  public KcpWorld withoutClaim() {
    return closing(new KcpWorld(platform, false));
  }

  private static synchronized Platform standInPlatform() {
    if (standIn == null) {
      standIn =
          new Platform(
              StandIn.get().kubeconfig("admin"),
              StandIn.get().kubeconfig("operator"),
              StandIn.get());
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
      real = new Platform(server.adminKubeconfig(), server.operatorKubeconfig(), null);
    }
    return real;
  }

  private static synchronized Platform realShardsPlatform() {
    if (realShards == null) {
      File directory = org.assertj.core.util.Files.newTemporaryFolder();
      try {
        RealShards shards = new RealShards(directory.toPath());
        Runnable remove =
            () -> {
              shards.close();
              org.assertj.core.util.Files.delete(directory);
            };
        Runtime.getRuntime().addShutdownHook(new Thread(remove));
        realShards = new Platform(shards.adminKubeconfig(), shards.operatorKubeconfig(), shards);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return realShards;
  }

  /** Writes a kubeconfig like another, whose current user has only this token. */
  static Path withToken(Path like, String token, Path file) {
    JsonNode config = YAMLMapper.shared().readTree(like);
    config.path("users").forEach(user -> user.asObject().putObject("user").put("token", token));
    YAMLMapper.shared().writeValue(file, config);
    return file;
  }

  /** Only under {@link OnTwoShards}, or on the stand-in. */
  public Shards shards() {
    return platform.shards();
  }

  /** The operator's own client. */
  public Admin operator() {
    return platform.operator();
  }

  /** Binds root as a real install does, until the test ends. */
  public void bindRoot() {
    installer().bindRoot(true).install();
    String binding =
        root("root") + Kcp.BINDING.path("") + "/tenure-" + Digests.shortSha256(provider());
    closing(() -> admin().send(HttpMethod.DELETE, binding, null));
  }

  /** The kubeconfig of the shipped ServiceAccount. */
  public Path accountKubeconfig() {
    String url =
        root(provider()) + "/api/v1/namespaces/" + name() + "/serviceaccounts/tenure/token";
    String token =
        admin().send(HttpMethod.POST, url, yaml("spec: {}")).at("/status/token").asString();
    return withToken(adminKubeconfig(), token, directory().resolve("account.kubeconfig"));
  }

  /** A Tenure that serves every workspace, verified or not. */
  public Tenure unscoped(String yaml) {
    String all = settings(yaml).toYaml().replaceFirst("(?m)^workspaces:.*(\n[ -].*)*", "");
    return new Tenure(vertx(), Settings.parse(all), "unscoped" + System.nanoTime())
        .kubeconfig(operatorKubeconfig());
  }

  /** The URL of an export's virtual workspace that serves a workspace, with its cluster. */
  public String virtual(String relative, String export) {
    String slice = root(provider()) + Kcp.SLICE.path("") + "/" + export;
    String cluster = "/clusters/" + workspace(relative);
    AtomicReference<String> found = new AtomicReference<>();
    eventually(
        () -> {
          admin()
              .send(HttpMethod.GET, slice, null)
              .path("status")
              .findValuesAsString("url")
              .stream()
              .filter(url -> operator().answers(url + cluster + Kcp.BINDING.path("")))
              .forEach(url -> found.set(url + cluster));
          assertThat(found.get()).isNotNull();
        });
    return found.get();
  }

  /** Only the operator may write the status of Tenure's own kinds. */
  @Override
  protected JsonNode sendStatus(
      String relative, Kind<?> kind, String objectName, ObjectNode patch) {
    Exported exported = kind.type().getAnnotation(Exported.class);
    if (exported == null || exported.shared() || !kind.group().equals(Resource.GROUP)) {
      return super.sendStatus(relative, kind, objectName, patch);
    }
    String url = virtual(relative, exported.value()) + kind.path("") + "/" + objectName;
    while (true) {
      JsonNode version = operator().send(HttpMethod.GET, url, null).at("/metadata/resourceVersion");
      patch.putObject("metadata").set("resourceVersion", version);
      try {
        return operator().send(HttpMethod.PATCH, url + "/status", patch);
      } catch (ApiException e) {
        if (e.code() != 409) {
          throw e;
        }
      }
    }
  }

  /** The annotations, as YAML, that put a new workspace on a shard. */
  public static String on(int shard) {
    return "core.kcp.io/shard: " + StandIn.SHARD_NAMES.get(shard);
  }

  /** Makes a workspace on a shard, and binds every export there. */
  public synchronized String workspaceOn(int shard, String relative) {
    unboundWorkspace(relative, on(shard));
    clusters.remove(relative);
    return workspace(relative);
  }

  /**
   * Makes a workspace on the second shard whose cluster has the name of one on the first. The
   * front-proxy cannot tell the two apart, so from now on each is reached at its shard.
   */
  public void namesake(String relative, String of) {
    String cluster = clusters.get(of);
    assertThat(unboundWorkspace(relative, on(1) + ", " + named(cluster))).isEqualTo(cluster);
    if (!isStandIn()) {
      direct.put(of, Kcp.at(shards().shardUrl(0), cluster));
      direct.put(relative, Kcp.at(shards().shardUrl(1), cluster));
    }
  }

  /** The annotations, as YAML, that ask for a cluster's name. */
  public static String named(String cluster) {
    return "internal.tenancy.kcp.io/cluster: '" + cluster + "'";
  }

  /** The URL of one of this world's workspaces. */
  public String rootOf(String relative) {
    return direct.getOrDefault(relative, root(path(relative)));
  }

  /** Sets the annotations of a workspace's own LogicalCluster, as its owner can. */
  public void annotateCluster(String relative, String annotations) {
    admin()
        .send(
            HttpMethod.PATCH,
            rootOf(relative) + "/apis/core.kcp.io/v1alpha1/logicalclusters/cluster",
            yaml("metadata: {annotations: {" + annotations + "}}"));
  }

  /** Makes Tenure start as it does after an upgrade from a version that recorded no identities. */
  public void forgetIdentities() {
    String all = home(Kind.of(ConfigMap.class));
    admin()
        .send(HttpMethod.GET, all + "?labelSelector=socialweb.computer/identities", null)
        .path("items")
        .forEach(
            page ->
                admin()
                    .send(
                        HttpMethod.DELETE, all + "/" + page.at("/metadata/name").asString(), null));
  }

  /** Waits until a deleted workspace is gone. */
  public void awaitDeletion(String relative) {
    eventually(() -> assertThat(admin().find(url(relative))).isEmpty());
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
        .users(List.of(KcpServer.USER))
        // Each binding in root has kcp label all of root's Workspaces, so few tests make one.
        .bindRoot(false);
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
  public String unboundWorkspace(String relative) {
    return unboundWorkspace(relative, "");
  }

  /** The same with annotations, given as the YAML of their entries. */
  public synchronized String unboundWorkspace(String relative, String annotations) {
    if (relative.contains(":")) {
      workspace(relative.substring(0, relative.lastIndexOf(':')));
    } else if (!clusters.containsKey("")) {
      installer().workspace("root:" + name());
    }
    create(path(relative), annotations);
    return clusters.computeIfAbsent(relative, this::clusterOf);
  }

  /** Makes the top workspace bind nothing, for as long as only unbound workspaces are made. */
  public synchronized void leaveTopUnbound() {
    create("root:" + name(), on(0));
    clusters.put("", "");
  }

  private void create(String path, String annotations) {
    String parent = root(path.substring(0, path.lastIndexOf(':')));
    ObjectNode workspace =
        yaml(
            "{apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, spec: {}, metadata: {name: '%s', annotations: {%s}}}"
                .formatted(leafOf(path), annotations));
    admin().create(parent, workspace);
    String url = parent + Kcp.WORKSPACE.path("") + "/" + leafOf(path);
    eventually(
        () ->
            assertThat(admin().find(url).orElseThrow().at("/status/phase").asString(""))
                .isEqualTo("Ready"));
  }

  /** Binds one export under any name, with no answer to its claim. */
  public void bind(String relative, String export, String bindingName) {
    String reference = "{export: {path: '%s', name: %s}}".formatted(provider(), export);
    // A shard refuses a binding until it has heard of the export.
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .ignoreExceptionsMatching(failure -> ApiException.hasCode(failure, 403))
        .untilAsserted(
            () ->
                create(relative, Kcp.BINDING, bindingName, "spec: {reference: " + reference + "}"));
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
    return rootOf(relative) + kind.path(builtIn && kind.namespaced() ? "default" : "");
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
      } else if (platform.shards() instanceof RealShards shards) {
        shards.restore();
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
