package kube;

import static java.util.Objects.requireNonNull;

import api.Exported;
import api.Resource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import settings.KcpSettings;

/**
 * A workspace is a logical cluster, reached through the virtual workspaces of the exports that it
 * binds. Workspace objects come from {@code root}, from the claim of the export {@code
 * applications}, and failing those from {@link KcpProbe}. State changes on {@link Kube}'s context.
 */
final class KcpProvider implements Provider {
  private final Kube kube;
  private final String homeRoot;
  private final Map<String, KcpExport> exports = new ConcurrentHashMap<>();
  private final Events events = new Events();
  private final KcpTree tree = new KcpTree();
  private final KcpPaths paths = new KcpPaths();
  private final KcpEndpoints endpoints;
  private final KcpProbe probe;
  private final Reflectors inRoot;
  private final Reflectors claimed;
  private final Broadcast<List<TreeUpdate>> treeChanges;
  private final Broadcast<String> installs;
  private boolean started;
  private boolean treeListed;

  KcpProvider(Kube kube, KcpSettings settings) {
    this.kube = kube;
    homeRoot = Kcp.at(kube.api().server(), settings.providerWorkspace().path());
    endpoints = new KcpEndpoints(kube, settings);
    probe = new KcpProbe(kube, tree, paths, events, settings.recheck());
    inRoot = workspaces(new WorkspaceSink(Kcp.ROOT::equals));
    claimed =
        workspaces(
            new WorkspaceSink(parent -> !parent.equals(Kcp.ROOT) || !inRoot.watches(rootUrl())));
    treeChanges = new Broadcast<>(kube.context(), this::replayTree);
    installs = new Broadcast<>(kube.context(), List::of);
  }

  @Override
  public Key keyOf(String cluster, String namespace, String name) {
    return new Key(cluster, namespace, name);
  }

  @Override
  public Key place(Kind<?> kind, String workspace, String namespace, String name) {
    if (isClusterScoped(kind)) {
      return Key.of(workspace, name);
    }
    // A controller that was written for namespaces as workspaces names no inner one.
    boolean builtIn = !kind.group().contains(".") || kind.group().endsWith(".k8s.io");
    return new Key(workspace, namespace.isEmpty() && builtIn ? "default" : namespace, name);
  }

  @Override
  public String homeRoot() {
    return homeRoot;
  }

  @Override
  public String selector(String export) {
    return export;
  }

  @Override
  public Multi<Endpoints> endpoints(String export) {
    return export(export).endpoints();
  }

  @Override
  public @Nullable String collection(
      String export, Kind<?> kind, String workspace, String namespace) {
    String root = export(export).rootOf(workspace);
    return root == null
        ? null
        : root.substring(0, root.length() - "*".length())
            + workspace
            + kind.path(isClusterScoped(kind) ? "" : namespace);
  }

  @Override
  public @Nullable Workspace workspace(String export, String id) {
    return export(export).rootOf(id) == null ? null : paths.of(id);
  }

  @Override
  public @Nullable Workspace find(String export, String path) {
    Workspace workspace = paths.at(path);
    return workspace == null || export(export).rootOf(workspace.id()) == null ? null : workspace;
  }

  @Override
  public String incarnation(String id) {
    return id;
  }

  @Override
  public Multi<Workspace> engagements(String export) {
    return export(export).engagements();
  }

  @Override
  public Multi<List<TreeUpdate>> tree() {
    export(Exported.APPLICATIONS);
    return treeChanges.stream();
  }

  @Override
  public void seek(String path) {
    if (Kcp.isPath(path)) {
      Contexts.later(
          kube.context(),
          () -> {
            probe.seek(path);
            probe.pump();
          });
    }
  }

  @Override
  public Uni<Boolean> isUnseen(String path) {
    if (!Kcp.isPath(path)) {
      return Uni.createFrom().item(false);
    }
    return Uni.createFrom()
        .deferred(
            () -> {
              Context caller = kube.vertx().getOrCreateContext();
              return Uni.createFrom()
                  .deferred(() -> probe.exists(path))
                  .runSubscriptionOn(Contexts.executor(kube.context()))
                  .emitOn(Contexts.executor(caller));
            });
  }

  @Override
  public Multi<String> installs() {
    return installs.stream();
  }

  @Override
  public boolean servesTenants(String id) {
    return true;
  }

  @Override
  public void close() {
    endpoints.close();
    probe.close();
    inRoot.stop();
    claimed.stop();
    exports.values().forEach(KcpExport::close);
  }

  private static boolean isClusterScoped(Kind<?> kind) {
    return !kind.namespaced()
        || kind.type().isAnnotationPresent(Exported.class)
        || kind.group().endsWith(Resource.GROUP);
  }

  /** An export is followed from its first use. */
  private KcpExport export(String name) {
    KcpExport known = exports.get(name);
    if (known != null) {
      return known;
    }
    KcpExport export = new KcpExport(kube, events, paths::of);
    if (exports.putIfAbsent(name, export) == null) {
      Contexts.later(kube.context(), () -> follow(name, export));
    }
    return requireNonNull(exports.get(name));
  }

  private void follow(String name, KcpExport export) {
    if (kube.closed()) {
      return;
    } else if (!started) {
      started = true;
      export(Exported.APPLICATIONS);
      inRoot.follow(Endpoints.only(rootUrl()));
      probe.start();
    }
    endpoints.follow(
        name,
        now -> {
          if (name.equals(Exported.APPLICATIONS)) {
            claimed.follow(now);
          }
          export.follow(now);
        });
  }

  private String rootUrl() {
    return Kcp.at(homeRoot, Kcp.ROOT);
  }

  private Reflectors workspaces(WorkspaceSink sink) {
    return new Reflectors(
        kube,
        Kcp.WORKSPACE.toString(),
        Kcp.KEYING,
        root -> root + Kcp.WORKSPACE.path(""),
        sink,
        false);
  }

  private List<List<TreeUpdate>> replayTree() {
    List<TreeUpdate> known = tree.nodes();
    if (treeListed) {
      known.add(new TreeUpdate.Listed());
    }
    return List.of(known);
  }

  private void publish(List<TreeUpdate> changes) {
    List<String> moved = new ArrayList<>();
    for (TreeUpdate change : changes) {
      if (change instanceof TreeUpdate.Node node) {
        moved.addAll(paths.prove(node.id(), node.path()));
      }
    }
    announce(moved);
    if (!changes.isEmpty()) {
      treeChanges.send(changes);
    }
  }

  private void announce(List<String> clusters) {
    exports.values().forEach(export -> export.announce(clusters));
  }

  /** Feeds the tree from a watch, with the children of the parents that it speaks for. */
  private final class WorkspaceSink implements Reflectors.Sink {
    private final Predicate<String> speaksFor;

    WorkspaceSink(Predicate<String> speaksFor) {
      this.speaksFor = speaksFor;
    }

    @Override
    public void changed(String root, List<Update> updates) {
      List<TreeUpdate> changes = new ArrayList<>();
      for (Update update : updates) {
        if (update instanceof Update.Put put) {
          take(put.object().key(), KcpTree.Child.of(put.object(), true), changes);
        } else if (update instanceof Update.Removed removed) {
          take(removed.object().key(), null, changes);
        }
      }
      publish(changes);
    }

    private void take(Key key, KcpTree.@Nullable Child child, List<TreeUpdate> changes) {
      if (speaksFor.test(key.workspace())) {
        changes.addAll(tree.put(key.workspace(), key.name(), child));
      }
    }

    @Override
    public void stateChanged() {
      claimed.dropAbsent();
      probe.pump();
    }
  }

  /** Joins what the bindings say to what the probe finds. */
  private final class Events implements KcpExport.Listener, KcpProbe.Host {
    @Override
    public void bound(String cluster, String hint) {
      if (paths.hint(cluster, hint)) {
        String proven = tree.pathOf(cluster);
        if (proven != null) {
          announce(paths.prove(cluster, proven));
        } else {
          probe.verify(cluster);
          Contexts.later(kube.context(), probe::pump);
        }
      }
    }

    @Override
    public void unbound(String cluster) {
      if (exports.values().stream().allMatch(export -> export.rootOf(cluster) == null)) {
        paths.forget(cluster);
      }
    }

    @Override
    public void serves(String kind) {
      if (kind.equals(Kcp.WORKSPACE.toString())) {
        Contexts.later(kube.context(), claimed::retryAbsent);
      }
      installs.send(kind);
    }

    @Override
    public void loaded() {
      probe.pump();
    }

    @Override
    public boolean loading() {
      return inRoot.loading() || claimed.loading();
    }

    @Override
    public boolean covers(String cluster) {
      KcpExport applications = export(Exported.APPLICATIONS);
      String root = applications.rootOf(cluster);
      return (cluster.equals(Kcp.ROOT) && inRoot.watches(rootUrl()))
          || (root != null && claimed.watches(root) && applications.showsChildren(cluster));
    }

    @Override
    public void found(String parent, String name, KcpTree.@Nullable Child child) {
      publish(tree.put(parent, name, child));
    }

    @Override
    public void walked(String cluster, String hint) {
      if (paths.settle(cluster, hint)) {
        announce(List.of(cluster));
      }
    }

    @Override
    public void idle() {
      if (!treeListed) {
        treeListed = true;
        treeChanges.send(List.of(new TreeUpdate.Listed()));
      }
      exports.values().forEach(KcpExport::openIfLoaded);
    }
  }
}
