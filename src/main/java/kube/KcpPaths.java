package kube;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The path of each cluster that binds an export. A proof lasts until another cluster takes the
 * path: a cluster is never renamed, and a Workspace that vanishes may only be hidden. Lookups are
 * safe from any thread; changes come from one.
 */
final class KcpPaths {
  private final Map<String, String> hints = new HashMap<>();
  private final Map<String, Workspace> byCluster = new ConcurrentHashMap<>();
  private final Map<String, Workspace> byVerifiedPath = new ConcurrentHashMap<>();

  @Nullable Workspace of(String cluster) {
    return byCluster.get(cluster);
  }

  @Nullable Workspace at(String verifiedPath) {
    return byVerifiedPath.get(verifiedPath);
  }

  /** Notes the path that a cluster's binding gives, and says whether that is news. */
  boolean hint(String cluster, String hint) {
    String old = hints.get(cluster);
    if (old != null && (hint.isEmpty() || hint.equals(old))) {
      return false;
    }
    hints.put(cluster, hint);
    return true;
  }

  /** The path that a cluster claims and has not proven; empty if there is none. */
  String unproven(String cluster) {
    Workspace workspace = byCluster.get(cluster);
    return workspace != null && workspace.verified() ? "" : hints.getOrDefault(cluster, "");
  }

  Set<String> clusters() {
    return hints.keySet();
  }

  /** Takes the proof that a path leads to a cluster. Returns the clusters that this changes. */
  List<String> prove(String cluster, String path) {
    List<String> changed = new ArrayList<>(2);
    Workspace holder = byVerifiedPath.get(path);
    if (holder != null && !holder.id().equals(cluster)) {
      set(new Workspace(holder.id(), path, false));
      changed.add(holder.id());
    }
    if (hints.containsKey(cluster) && set(new Workspace(cluster, path, true))) {
      hints.put(cluster, path);
      changed.add(cluster);
    }
    return changed;
  }

  /** Lets a cluster go by a hint that could not be proven, and says whether that changes it. */
  boolean settle(String cluster, String hint) {
    return unproven(cluster).equals(hint) && set(new Workspace(cluster, hint, false));
  }

  void forget(String cluster) {
    hints.remove(cluster);
    Workspace old = byCluster.remove(cluster);
    if (old != null) {
      byVerifiedPath.remove(old.path(), old);
    }
  }

  private boolean set(Workspace workspace) {
    Workspace old = byCluster.get(workspace.id());
    if (workspace.equals(old)) {
      return false;
    } else if (old != null) {
      byVerifiedPath.remove(old.path(), old);
    }
    byCluster.put(workspace.id(), workspace);
    if (workspace.verified()) {
      byVerifiedPath.put(workspace.path(), workspace);
    }
    return true;
  }
}
