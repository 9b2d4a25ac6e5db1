package standin;

import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The tree of logical clusters, and kcp's controllers that grow and prune it. */
final class Tenancy {
  /** The identity of kcp's export of Workspaces, which differs in each installation. */
  final String identity = Logical.randomName();

  private final Backing backing;
  private final Consumer<String> flag;
  private final Logical root = new Logical("root", "root", 0);
  private final Map<String, Logical> byName = new ConcurrentHashMap<>(Map.of("root", root));
  private final ExecutorService controllers = Executors.newSingleThreadExecutor(StandIn::daemon);
  private volatile ExecutorService waiters = Executors.newCachedThreadPool(StandIn::daemon);

  Tenancy(Backing backing, Consumer<String> flag) {
    this.backing = backing;
    this.flag = flag;
    backing.createNamespace(root.name);
    ObjectNode export = Served.EXPORT.named(Served.WORKSPACE.group());
    export.putObject("status").put("identityHash", identity);
    backing.send("POST", Served.EXPORT.backingPath(root.name), export);
  }

  /** The cluster of this name, or null. */
  Logical named(String name) {
    return byName.get(name);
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

  void schedule(Logical parent, String name) {
    later(
        () -> {
          Logical child = add(parent, name);
          ObjectNode self = Served.LOGICAL_CLUSTER.named("cluster");
          self.withObject("/metadata/annotations").put(Admission.PATH, child.path);
          backing.send("POST", Served.LOGICAL_CLUSTER.backingPath(child.name), self);
          backing.patch(
              Served.WORKSPACE, parent.name, name, ready(parent, child, Backing.object()));
        });
  }

  /** Makes a ready workspace in one write. It has no LogicalCluster object. */
  Logical seed(Logical parent, String name) {
    Logical child = add(parent, name);
    ObjectNode workspace = ready(parent, child, Served.WORKSPACE.named(name));
    backing.send("POST", Served.WORKSPACE.backingPath(parent.name), workspace);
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
   * Children of root are on the first shard. Below, siblings take turns, the second shard first.
   */
  private Logical add(Logical parent, String name) {
    String cluster = Logical.randomName();
    backing.createNamespace(cluster);
    synchronized (parent.children) {
      int shard = parent == root ? 0 : (parent.children.size() + 1) % StandIn.SHARDS;
      Logical child = new Logical(cluster, parent.path + ":" + name, shard);
      byName.put(cluster, child);
      parent.children.put(name, child);
      return child;
    }
  }

  private static ObjectNode ready(Logical parent, Logical child, ObjectNode workspace) {
    workspace.putObject("spec").put("cluster", child.name);
    workspace.putObject("status").put("phase", "Ready");
    for (Offer.Binding binding : parent.bindings.values()) {
      if (binding.accepted.contains(Served.WORKSPACE.resource())) {
        workspace
            .withObject("/metadata/labels")
            .put(binding.export.claimLabel(), "" + parent.shard);
      }
    }
    return workspace;
  }

  /** kcp's order: child workspaces, then all bindings at once, then the rest. */
  private void remove(Logical parent, String name, Consumer<Offer.Binding> unbind) {
    Logical cluster = parent.children.get(name);
    if (cluster == null || !cluster.doomed.compareAndSet(false, true)) {
      return;
    }
    backing.send("DELETE", Served.WORKSPACE.backingPath(cluster.name), null);
    cluster.children.keySet().forEach(child -> delete(cluster, child, unbind));
    Backing.until(cluster.children::isEmpty);
    backing.send("DELETE", Served.BINDING.backingPath(cluster.name), null);
    cluster.bindings.values().forEach(binding -> inBackground(() -> unbind.accept(binding)));
    Backing.until(cluster.bindings::isEmpty);
    byName.remove(cluster.name);
    parent.children.remove(name);
    backing.patch(Served.WORKSPACE, parent.name, name, withoutFinalizers());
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
