package controllers.cluster;

import bus.Change;
import bus.Grant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kube.Workspace;

/** A copy of the port ledger, filed by the Cluster that each grant's key names. */
final class PortGrants {
  private record ClusterName(String path, String cluster) {}

  private final Map<ClusterName, Map<Integer, Grant>> byCluster = new HashMap<>();

  void apply(Change change) {
    Grant grant = change.grant();
    ClusterName target = new ClusterName(grant.key().workspace(), grant.key().cluster());
    Map<Integer, Grant> grants = byCluster.computeIfAbsent(target, unused -> new HashMap<>());
    if (change.freed()) {
      grants.remove(grant.port());
    } else {
      grants.put(grant.port(), grant);
    }
    if (grants.isEmpty()) {
      byCluster.remove(target);
    }
  }

  /**
   * A Cluster's grants. A path alone proves nothing, so a lease object's grant shows only in the
   * workspace that has the object, and a host-side one only where the path is verified.
   */
  List<Grant> of(Workspace workspace, String cluster) {
    return byCluster
        .getOrDefault(new ClusterName(workspace.path(), cluster), Map.of())
        .values()
        .stream()
        .filter(
            grant ->
                grant.owner() == null
                    ? workspace.verified()
                    : grant.owner().workspace().equals(workspace.id()))
        .toList();
  }
}
