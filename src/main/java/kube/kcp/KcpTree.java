package kube.kcp;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import kube.client.ObjectVersion;
import kube.workspaces.TreeUpdate;
import org.jspecify.annotations.Nullable;
import settings.text.Names;
import tools.jackson.databind.JsonNode;

/**
 * The Workspace objects that can be seen, by path. A Workspace has a path only if its parent's
 * cluster has proven one, so a chain of them leads down from {@code root}. No I/O and no locks.
 */
final class KcpTree {
  /**
   * A Workspace object.
   *
   * @param cluster empty until kcp has scheduled it, and for a mount, which has none of its own
   * @param shard the name of the shard that it was scheduled to
   * @param watched whether a watch keeps it fresh, rather than a read now and then
   */
  record Child(
      String uid,
      String cluster,
      String shard,
      boolean ready,
      boolean deleting,
      Map<String, String> labels,
      boolean watched) {
    static Child of(ObjectVersion workspace, boolean watched) {
      JsonNode json = workspace.tree();
      String cluster = json.at("/spec/cluster").asString("");
      boolean scheduled = Names.isDnsLabel(cluster) && !json.path("spec").hasNonNull("mount");
      return new Child(
          workspace.uid(),
          scheduled ? cluster.intern() : "",
          json.at("/metadata/annotations").path("core.kcp.io/shard").asString("").intern(),
          json.at("/status/phase").asString("").equals("Ready") && !workspace.deleting(),
          workspace.deleting(),
          TreeUpdate.labelsOf(json),
          watched);
    }
  }

  /** A cluster on a shard. Its name alone may stand for two. */
  record Parent(String shard, String cluster) {
    static final Parent ROOT = new Parent("", Kcp.ROOT);
  }

  /** Told of each path whose Workspace has changed. */
  @FunctionalInterface
  interface Listener {
    void changed(String path, @Nullable Child child);
  }

  private final Listener listener;
  private final Map<Parent, Map<String, Child>> children = new HashMap<>();
  private final Map<Parent, String> paths = new HashMap<>(Map.of(Parent.ROOT, Kcp.ROOT));
  private final Map<String, Child> byPath = new HashMap<>();

  KcpTree(Listener listener) {
    this.listener = listener;
  }

  @Nullable Child at(String path) {
    return byPath.get(path);
  }

  void forEach(Listener action) {
    byPath.forEach(action::changed);
  }

  /** Takes a watched Workspace, or with null its disappearance. */
  void watched(Parent parent, String name, @Nullable Child child) {
    Map<String, Child> siblings = children.computeIfAbsent(parent, any -> new HashMap<>(4));
    siblings.compute(name, (same, old) -> child);
    children.remove(parent, Map.of());
    String path = paths.get(parent);
    if (path != null) {
      set(path + ":" + name, child);
    }
  }

  /** Takes the result of a read, unless a watch knows better. */
  void read(String path, @Nullable Child child) {
    Child known = byPath.get(path);
    if (known == null || !known.watched()) {
      set(path, child);
    }
  }

  /** Gives a cluster's children their paths; with an empty path, takes them away. */
  void place(Parent parent, String path) {
    String old = path.isEmpty() ? paths.remove(parent) : paths.put(parent, path);
    if (!path.equals(requireNonNullElse(old, ""))) {
      Map.copyOf(children.getOrDefault(parent, Map.of()))
          .forEach(
              (name, child) -> {
                if (old != null && child.equals(byPath.get(old + ":" + name))) {
                  set(old + ":" + name, null);
                }
                if (!path.isEmpty()) {
                  set(path + ":" + name, child);
                }
              });
    }
  }

  private void set(String path, @Nullable Child child) {
    if (path.length() <= Kcp.MAX_PATH
        && !Objects.equals(
            child, child == null ? byPath.remove(path) : byPath.put(path.intern(), child))) {
      listener.changed(path, child);
    }
  }
}
