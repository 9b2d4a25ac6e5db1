package kube;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The Workspace objects that can be seen, linked from {@code root} down. Only kcp sets a
 * Workspace's {@code spec.cluster}, so a chain of them proves a path. No I/O and no locks.
 */
final class KcpTree {
  /**
   * A Workspace object.
   *
   * @param cluster empty until kcp has scheduled it
   * @param watched whether a watch keeps it fresh, rather than a read now and then
   */
  record Child(
      String cluster,
      boolean ready,
      boolean deleting,
      Map<String, String> labels,
      boolean watched) {

    static Child of(Stored workspace, boolean watched) {
      JsonNode json = workspace.tree();
      Map<String, String> labels = new HashMap<>();
      json.at("/metadata/labels")
          .forEachEntry((name, value) -> labels.put(name.intern(), value.asString()));
      labels.keySet().removeIf(name -> name.startsWith("claimed.internal.apis.kcp.io/"));
      return new Child(
          json.at("/spec/cluster").asString("").intern(),
          json.at("/status/phase").asString("").equals("Ready") && !workspace.deleting(),
          workspace.deleting(),
          Map.copyOf(labels),
          watched);
    }
  }

  private final Map<String, Map<String, Child>> children = new HashMap<>();
  private final Map<String, String> paths = new HashMap<>(Map.of(Kcp.ROOT, Kcp.ROOT));

  @Nullable Child child(String parent, String name) {
    return childrenOf(parent).get(name);
  }

  /** The cluster's proven path, or null. */
  @Nullable String pathOf(String cluster) {
    return paths.get(cluster);
  }

  /** Every workspace that has a proven path, parents first. */
  List<TreeUpdate> nodes() {
    List<TreeUpdate> nodes = new ArrayList<>();
    attachChildren(Kcp.ROOT, Kcp.ROOT, nodes);
    return nodes;
  }

  /** Sets, or with null removes, a cluster's child, and returns what that changes. */
  List<TreeUpdate> put(String parent, String name, @Nullable Child child) {
    Map<String, Child> siblings = children.computeIfAbsent(parent, any -> new HashMap<>());
    Child old = child == null ? siblings.remove(name) : siblings.put(name, child);
    if (siblings.isEmpty()) {
      children.remove(parent);
    }
    String parentPath = paths.get(parent);
    List<TreeUpdate> changes = new ArrayList<>();
    if (parentPath == null || Objects.equals(old, child)) {
      return changes;
    }
    String path = parentPath + ":" + name;
    boolean same = old != null && child != null && old.cluster().equals(child.cluster());
    if (old != null && !same && (child == null || !old.cluster().isEmpty())) {
      detach(path, old, changes);
    }
    if (child != null && attach(path, child, changes) && !same) {
      attachChildren(child.cluster(), path, changes);
    }
    return changes;
  }

  /** Says whether the child's cluster has this path, so that its own children belong below it. */
  private boolean attach(String path, Child child, List<TreeUpdate> changes) {
    boolean scheduled = !child.cluster().isEmpty();
    if (path.length() > Kcp.MAX_PATH) {
      return false;
    }
    String proven = scheduled ? paths.computeIfAbsent(child.cluster(), any -> path) : path;
    if (!proven.equals(path)) {
      return false;
    }
    changes.add(
        new TreeUpdate.Node(
            proven, child.cluster(), child.ready(), child.deleting(), child.labels()));
    return scheduled;
  }

  private void attachChildren(String cluster, String path, List<TreeUpdate> changes) {
    childrenOf(cluster)
        .forEach(
            (name, child) -> {
              if (attach(path + ":" + name, child, changes)) {
                attachChildren(child.cluster(), path + ":" + name, changes);
              }
            });
  }

  private void detach(String path, Child child, List<TreeUpdate> changes) {
    if (paths.remove(child.cluster(), path)) {
      childrenOf(child.cluster())
          .forEach((name, below) -> detach(path + ":" + name, below, changes));
    }
    changes.add(new TreeUpdate.Removed(path));
  }

  private Map<String, Child> childrenOf(String cluster) {
    return children.getOrDefault(cluster, Map.of());
  }
}
