package standin;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tree of logical clusters, and kcp's controllers that grow and prune it. */
final class Tenancy {
  private static final String SHARD = "core.kcp.io/shard";

  /** The identity of kcp's own exports, which differs in each installation. */
  final String identity = Logical.randomName();

  private final Backing backing;
  private final Consumer<String> flag;
  private final Logical root = new Logical("root", "root", 0);
  private final Map<String, Logical> byId = new ConcurrentHashMap<>(Map.of(root.id, root));
  private final Map<String, Logical> byShardAndName =
      new ConcurrentHashMap<>(Map.of("0 root", root));

  /** The names of all clusters that there have been, for the last events of their objects. */
  private final Map<String, String> names = new ConcurrentHashMap<>(Map.of(root.id, "root"));

  private final ExecutorService controllers = Executors.newSingleThreadExecutor(StandIn::daemon);
  private volatile ExecutorService waiters = Executors.newCachedThreadPool(StandIn::daemon);

  Tenancy(Backing backing, Consumer<String> flag) {
    this.backing = backing;
    this.flag = flag;
    backing.createNamespace(root.id);
    for (String name : List.of(Served.WORKSPACE.group(), Served.SHARD.resource())) {
      ObjectNode export = Served.EXPORT.named(name);
      export.putObject("status").put("identityHash", identity);
      backing.send("POST", Served.EXPORT.backingPath(root.id), export);
    }
    for (String name : StandIn.SHARD_NAMES) {
      backing.send("POST", Served.SHARD.backingPath(root.id), Served.SHARD.named(name));
    }
  }

  void publishShard(int shard, String url) {
    ObjectNode patch = Backing.object();
    patch.putObject("spec").put("virtualWorkspaceURL", url);
    backing.patch(Served.SHARD, root.id, StandIn.SHARD_NAMES.get(shard), patch);
  }

  Stream<Logical> all() {
    return byId.values().stream();
  }

  boolean isAnyInactive(int shard) {
    return all().anyMatch(cluster -> cluster.inactive && cluster.shard == shard);
  }

  /** The cluster of this name on the first shard that has one, or null. */
  Logical named(String name) {
    Logical first = named(name, 0);
    return first != null ? first : named(name, 1);
  }

  Logical named(String name, int shard) {
    return byShardAndName.get(shard + " " + name);
  }

  Logical backedBy(String namespace) {
    return byId.get(namespace);
  }

  String nameOf(String namespace) {
    return names.getOrDefault(namespace, namespace);
  }

  void move(Logical cluster, int shard) {
    byShardAndName.remove(cluster.shard + " " + cluster.name);
    cluster.shard = shard;
    byShardAndName.put(shard + " " + cluster.name, cluster);
  }

  /** The cluster that a path leads to, or null. */
  Logical at(String path) {
    int last = path.lastIndexOf(':');
    if (last < 0) {
      return named(path);
    }
    Logical parent = at(path.substring(0, last));
    return parent == null ? null : parent.children.get(path.substring(last + 1));
  }

  /** Runs a controller's step after the call that caused it, and after all earlier steps. */
  void later(Runnable step) {
    controllers.execute(() -> guarded(step));
  }

  /** Starts, after all earlier steps, one that may wait for finalizers. */
  void inBackground(Runnable step) {
    ExecutorService current = waiters;
    later(() -> current.execute(() -> guarded(step)));
  }

  /** Lets queued steps finish, and gives up on deletions that still wait. */
  void settle() {
    ExecutorService old = waiters;
    waiters = Executors.newCachedThreadPool(StandIn::daemon);
    CompletableFuture.runAsync(old::shutdownNow, controllers).join();
  }

  void schedule(Logical parent, JsonNode workspace) {
    String name = workspace.at("/metadata/name").asString();
    later(
        () -> {
          Logical child = add(parent, name, workspace.at("/metadata/annotations"));
          ObjectNode self = Served.LOGICAL_CLUSTER.named("cluster");
          self.withObject("/metadata/annotations").put(Admission.PATH, child.path);
          backing.send("POST", Served.LOGICAL_CLUSTER.backingPath(child.id), self);
          backing.patch(Served.WORKSPACE, parent.id, name, ready(child, Backing.object()));
        });
  }

  /** Makes a ready workspace in one write. It has no LogicalCluster object. */
  Logical seed(Logical parent, String name) {
    Logical child = add(parent, name, Backing.object());
    ObjectNode workspace = ready(child, Served.WORKSPACE.named(name));
    label(parent, Served.WORKSPACE, workspace);
    backing.send("POST", Served.WORKSPACE.backingPath(parent.id), workspace);
    return child;
  }

  void delete(Logical parent, String name, Consumer<Offer.Binding> unbind) {
    inBackground(() -> remove(parent, name, unbind));
  }

  void ensureDefaultNamespace(Logical cluster) {
    synchronized (cluster.namespaces) {
      if (cluster.namespaces.add("default")) {
        backing.createNamespace(cluster.backingNamespace("default"));
      }
    }
  }

  /**
   * Unless the annotations say otherwise, children of root are on the first shard. Below, siblings
   * take turns, the second shard first.
   */
  private Logical add(Logical parent, String name, JsonNode annotations) {
    Logical child;
    synchronized (parent.children) {
      int shard = StandIn.SHARD_NAMES.indexOf(annotations.path(SHARD).asString(""));
      if (shard < 0) {
        shard = parent == root ? 0 : (parent.children.size() + 1) % StandIn.SHARDS;
      }
      String cluster = annotations.path("internal.tenancy.kcp.io/cluster").asString("");
      if (cluster.isEmpty() || named(cluster, shard) != null) {
        cluster = Logical.randomName();
      }
      child = new Logical(cluster, parent.path + ":" + name, shard);
      names.put(child.id, cluster);
      byId.put(child.id, child);
      byShardAndName.put(shard + " " + cluster, child);
      parent.children.put(name, child);
    }
    backing.createNamespace(child.id);
    return child;
  }

  static ObjectNode ready(Logical child, ObjectNode workspace) {
    workspace.withObject("/metadata/annotations").put(SHARD, StandIn.SHARD_NAMES.get(child.shard));
    workspace.putObject("spec").put("cluster", child.name);
    workspace.putObject("status").put("phase", "Ready");
    return workspace;
  }

  /** Gives an object the labels of the claims that show it, and takes away those of the others. */
  static void label(Logical cluster, Served kind, ObjectNode object) {
    ObjectNode labels = object.withObject("/metadata/labels");
    labels.remove(
        labels.propertyNames().stream().filter(name -> name.startsWith("claimed.")).toList());
    cluster.bindings.values().stream()
        .filter(binding -> binding.shows(kind, object))
        .forEach(binding -> labels.put(binding.export.claimLabel(), "" + cluster.shard));
  }

  /** kcp's order: child workspaces and all bindings at once, then the rest. */
  private void remove(Logical parent, String name, Consumer<Offer.Binding> unbind) {
    Logical cluster = parent.children.get(name);
    if (cluster == null) {
      backing.patch(Served.WORKSPACE, parent.id, name, withoutFinalizers());
      return;
    } else if (!cluster.doomed.compareAndSet(false, true)) {
      return;
    }
    backing.send("DELETE", Served.WORKSPACE.backingPath(cluster.id), null);
    cluster.children.keySet().forEach(child -> delete(cluster, child, unbind));
    backing.send("DELETE", Served.BINDING.backingPath(cluster.id), null);
    cluster.bindings.values().forEach(binding -> inBackground(() -> unbind.accept(binding)));
    Backing.until(() -> cluster.children.isEmpty() && cluster.bindings.isEmpty());
    byId.remove(cluster.id);
    byShardAndName.remove(cluster.shard + " " + cluster.name);
    parent.children.remove(name);
    backing.patch(Served.WORKSPACE, parent.id, name, withoutFinalizers());
    Stream.concat(Stream.of(""), cluster.namespaces.stream())
        .map(inner -> Served.NAMESPACE.backingPath("") + "/" + cluster.backingNamespace(inner))
        .forEach(namespace -> backing.send("DELETE", namespace, null));
  }

  static ObjectNode withoutFinalizers() {
    ObjectNode patch = Backing.object();
    patch.putObject("metadata").putNull("finalizers");
    return patch;
  }

  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (Exception e) {
      if (!(e instanceof CancellationException || e instanceof InterruptedException)) {
        flag.accept("the stand-in failed: " + e);
      }
    }
  }
}
