package runtime.engine;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import runtime.Loop;

/** All the kinds that one controller watches, and the paths of the workspaces that they are in. */
final class Sources {
  /** What the sources need of their controller, beyond what applications get. */
  interface Owner extends Loop {
    boolean hasWork(String workspace);

    /** A workspace's path has changed, or has been verified. */
    void moved(String workspace);

    void shardListed();

    UnlistedCreates absences();
  }

  private final Registration<?> controller;
  private final Kube kube;
  private final Owner loop;
  private final Map<String, Source> byKind = new LinkedHashMap<>();
  private final Source own;
  private final RunMemory memory = new RunMemory();

  /** Outlives a workspace's binding for as long as its objects need a path to be gone under. */
  private final Map<String, Workspace> lastKnown = new HashMap<>();

  Sources(Registration<?> controller, Kube kube, Owner loop) {
    this.controller = controller;
    this.kube = kube;
    this.loop = loop;

    String export = controller.options.export;
    own = new Source(controller.kind, export, this);
    byKind.put(nameOf(controller.kind), own);
    for (WatchOptions<?> watch : controller.options.watches) {
      Kind<?> kind = watch.kind.get();
      byKind
          .computeIfAbsent(nameOf(kind), name -> new Source(kind, controller.exportOf(watch), this))
          .add(watch);
    }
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

  Loop loop() {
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

  RunReads newReads() {
    return new RunReads(kube, memory.newHold());
  }

  private static String nameOf(Kind<?> kind) {
    return kind.path("");
  }
}
