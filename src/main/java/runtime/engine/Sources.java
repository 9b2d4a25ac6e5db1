package runtime.engine;

import io.vertx.core.WorkerExecutor;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.client.ObjectVersion;
import kube.watch.Selection;
import kube.workspaces.Kube;
import kube.workspaces.Provider;
import org.jspecify.annotations.Nullable;
import runtime.Loop;
import runtime.engine.patch.LastApplies;
import runtime.engine.queue.LargeObjectPace;

/** All the kinds that one controller watches, and the paths of the workspaces that they are in. */
final class Sources {
  /** What the sources need of their controller, beyond what applications get. */
  interface Owner extends Loop {
    boolean hasWork(String workspace);

    /** Whether this replica holds a workspace, or is due to. Safe from any thread. */
    boolean expects(String workspace);

    /** A workspace's path has changed, or has been verified. */
    void moved(String workspace);

    void shardListed();

    UnlistedCreates absences();

    /** The threads of the controller's blocking calls. */
    WorkerExecutor workerPool();
  }

  private final Registration<?> controller;
  private final Kube kube;
  private final Owner loop;
  private final Map<String, Source> byKind = new LinkedHashMap<>();
  private final Source own;

  /** The sources that runs read across workspaces, or whose changes may wake keys across them. */
  private final Set<Source> readAcross = new HashSet<>();

  private final RunMemory memory = new RunMemory();
  private final LargeObjectPace pace = new LargeObjectPace(System.nanoTime());
  private final LastApplies lastApplies = new LastApplies();

  /** Outlives a workspace's binding for as long as its objects need a path to be gone under. */
  private final Map<String, Workspace> lastKnown = new HashMap<>();

  Sources(Registration<?> controller, Kube kube, Owner loop) {
    this.controller = controller;
    this.kube = kube;
    this.loop = loop;

    ControllerOptions<?> options = controller.options;
    // Roots depend on the workspace, so which others a controller will read cannot be told.
    boolean everywhere = options.roots != null && kube.isScoped();
    boolean watchesOwn =
        options.watches.stream()
            .anyMatch(watch -> nameOf(watch.kind.get()).equals(nameOf(controller.kind)));
    own =
        new Source(
            controller.kind,
            options.export,
            options.selection().everywhere(everywhere && watchesOwn),
            this);
    own.cache().addIndexes(options.indexes);
    byKind.put(nameOf(controller.kind), own);
    for (WatchOptions<?> watch : options.watches) {
      Kind<?> kind = watch.kind.get();
      Selection selection = watch.selection().everywhere(everywhere);
      byKind
          .computeIfAbsent(
              nameOf(kind), name -> new Source(kind, controller.exportOf(watch), selection, this))
          .add(watch);
    }
    boolean clusterScoped =
        !controller.kind.namespaced()
            && kube.provider()
                .isClusterScope(kube.provider().place(controller.kind, "", "", "").workspace());
    for (Source source : all()) {
      boolean under = options.roots != null && (watchesOwn || !source.equals(own));
      if (clusterScoped || under || !source.staysInWorkspace()) {
        readAcross.add(source);
      }
    }
  }

  /** Whether this replica caches an object whole, and not as a stub. Safe from any thread. */
  boolean needsWhole(Source source, Key key) {
    String id = key.workspace();
    return loop.expects(id) || readAcross.contains(source) || kube.provider().isClusterScope(id);
  }

  /** The key of an object that is named from a workspace. It throws if that may not read it. */
  Key locate(Kind<?> kind, String from, String namespace, String name) {
    Key key = kube.provider().place(kind, from, namespace, name);
    if (key.workspace().equals(from)) {
      return key;
    } else if (kind.namespaced() && !kube.caches(key.workspace())) {
      throw new IllegalArgumentException(
          "the namespace " + namespace + " is not one that Tenure serves");
    } else if (!kind.namespaced() && !controller.readsClusterScoped(kind)) {
      throw new IllegalArgumentException(
          "%s are cluster-scoped; to read them, controller %s needs readsClusterScoped(%s.class)"
              .formatted(kind, controller.name, kind.type().getSimpleName()));
    }
    return key;
  }

  /** Where the objects are that can belong or refer to one in a workspace. */
  String searchedFrom(String workspace) {
    return kube.provider().isClusterScope(workspace) ? Cache.ANYWHERE : workspace;
  }

  /**
   * The keys that an index of the controller's kind has under a value, near a watched object. Those
   * whose content is not cached are among them, since a needless run is the lesser harm.
   */
  List<Key> indexed(String index, String value, Key near) {
    Provider provider = kube.provider();
    String workspace =
        controller.kind.namespaced()
            ? searchedFrom(near.workspace())
            : provider.place(controller.kind, near.workspace(), "", "").workspace();
    return Stream.concat(
            own.cache().filed(index, workspace, value).stream(),
            own.cache().summaries(workspace).stream())
        .map(ObjectVersion::key)
        .filter(
            key ->
                key.namespace().isEmpty()
                    || near.namespace().isEmpty()
                    || key.namespace().equals(near.namespace()))
        .toList();
  }

  LastApplies lastApplies() {
    return lastApplies;
  }

  Collection<Source> all() {
    return byKind.values();
  }

  Source own() {
    return own;
  }

  @Nullable Source find(Kind<?> kind) {
    return kind.equals(own.kind()) ? own : byKind.get(nameOf(kind));
  }

  Source require(Kind<?> kind) {
    Source source = find(kind);
    if (source == null) {
      throw new IllegalArgumentException(
          "controller " + controller.name + " does not watch " + kind);
    }
    return source;
  }

  @Nullable Workspace resolve(String export, String id) {
    Workspace workspace = kube.provider().workspace(export, id);
    if (workspace == null) {
      return null;
    }
    Workspace known = lastKnown.putIfAbsent(id, workspace);
    if (known != null && !known.equals(workspace) && export.equals(own.export())) {
      lastKnown.put(id, workspace);
      loop.moved(id);
    }
    return workspace;
  }

  @Nullable Workspace lastKnown(String id) {
    return lastKnown.get(id);
  }

  void forgetIfUnused(String id) {
    for (Source source : all()) {
      if (source.cache().workspaces().contains(id)) {
        return;
      }
    }
    if (!loop.hasWork(id)) {
      lastKnown.remove(id);
    }
  }

  UnlistedCreates absences() {
    return loop.absences();
  }

  /** Queues a mapper's key, which takes the source's place if it has none of its own. */
  void wake(Key key, Key source, String cause) {
    boolean beside = key.workspace().isEmpty();
    String namespace = beside && key.namespace().isEmpty() ? source.namespace() : key.namespace();
    loop.enqueue(
        new Key(beside ? source.workspace() : key.workspace(), namespace, key.name()), cause);
  }

  Owner loop() {
    return loop;
  }

  String controller() {
    return controller.name;
  }

  Kube kube() {
    return kube;
  }

  void shardListed() {
    loop.shardListed();
  }

  /** Throws unless every kind that runs need has been listed for a workspace. */
  void requireListed(String workspace) {
    for (Source source : all()) {
      if (source.required()) {
        source.requireListed(workspace);
      }
    }
  }

  LargeObjectPace pace() {
    return pace;
  }

  RunReads newReads() {
    return new RunReads(kube, memory.newHold());
  }

  private static String nameOf(Kind<?> kind) {
    return kind.path("");
  }
}
