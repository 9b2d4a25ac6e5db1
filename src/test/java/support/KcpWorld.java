package support;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Exported;
import api.Resource;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import plane.Admin;
import settings.Settings;
import standin.Shards;
import standin.StandIn;
import testkit.KcpTestWorld;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import verticles.Tenure;

/** A world on kcp or its stand-in, with what Tenure's own tests need of shards and bindings. */
public final class KcpWorld extends KcpTestWorld {
  /** A running kcp, with the operator's client and, if it has them, its shards. */
  private record Sharded(Platform base, Admin operator, Shards shards) {
    Sharded(Platform base, Shards shards) {
      this(base, new Admin(base.operatorKubeconfig()), shards);
    }

    Sharded(Path admin, Path operator, Shards shards) {
      this(new Platform(admin, operator), shards);
    }
  }

  private static Sharded standIn;
  private static Sharded real;

  private final Sharded platform;
  private final Map<String, String> direct = new HashMap<>();

  private KcpWorld(Sharded platform, boolean claim) {
    super(platform.base());
    this.platform = platform;
    if (isStandIn()) {
      StandIn.get().enter();
    }
    if (platform.shards() instanceof RealShards) {
      // As on the stand-in, a shard that a test stops holds neither the ledger nor the top.
      Stream.of(provider(), "root:" + name()).forEach(path -> create(path, on(0)));
    }
    installer().claim(claim).install();
  }

  public static KcpWorld onStandIn() {
    return new KcpWorld(standInPlatform(), true);
  }

  /** On the {@code kcp} from PATH. */
  public static KcpWorld onRealKcp() {
    return new KcpWorld(realPlatform(), true);
  }

  /** On a kcp that the test runs itself. */
  public static KcpWorld on(Path adminKubeconfig, Path operatorKubeconfig) {
    return new KcpWorld(new Sharded(adminKubeconfig, operatorKubeconfig, null), true);
  }

  /** On a real kcp with two shards. */
  static KcpWorld on(RealShards shards) {
    return new KcpWorld(new Sharded(shards.platform(), shards.operator(), shards), true);
  }

  /** Another world on the same kcp, whose export has no claim. It is closed with this one. */
  public KcpWorld withoutClaim() {
    return closing(new KcpWorld(platform, false));
  }

  private static synchronized Sharded standInPlatform() {
    if (standIn == null) {
      standIn =
          new Sharded(
              StandIn.get().kubeconfig("admin"),
              StandIn.get().kubeconfig("operator"),
              StandIn.get());
    }
    return standIn;
  }

  private static synchronized Sharded realPlatform() {
    Platform present = platformOnPath();
    if (real == null || !real.base().equals(present)) {
      if (real != null) {
        real.operator().close();
      }
      real = new Sharded(present, null);
    }
    return real;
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
    unbindRootAtTheEnd(provider());
  }

  /**
   * Has the binding that an install in a provider workspace made in root deleted with this world.
   */
  public void unbindRootAtTheEnd(String provider) {
    String binding =
        root("root") + Kcp.BINDING.path("") + "/tenure-" + Digests.shortSha256(provider);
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

  @Override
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
    bind(relative, export, bindingName, "");
  }

  @Override
  public void close() throws Exception {
    List<String> flags = List.of();
    try {
      super.close();
    } finally {
      if (isStandIn()) {
        flags = StandIn.get().leave();
      } else if (platform.shards() instanceof RealShards shards) {
        shards.restore();
      }
    }
    assertThat(flags).as("what kcp would not have forgiven").isEmpty();
  }

  private static String leafOf(String relative) {
    return relative.substring(relative.lastIndexOf(':') + 1);
  }
}
