package standin;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A kind as kcp serves it. In the backing server every kind but Namespace is namespaced. */
record Served(String group, String version, String kind, String plural, boolean namespaced) {
  private static final String RBAC = "rbac.authorization.k8s.io";

  static final Served NAMESPACE = of("", "v1", "Namespace", false);
  static final Served WORKSPACE = of("tenancy.kcp.io", "v1alpha1", "Workspace", false);
  static final Served LOGICAL_CLUSTER = of("core.kcp.io", "v1alpha1", "LogicalCluster", false);
  static final Served SHARD = of("core.kcp.io", "v1alpha1", "Shard", false);
  static final Served SCHEMA = of("apis.kcp.io", "v1alpha1", "APIResourceSchema", false);
  static final Served SLICE = of("apis.kcp.io", "v1alpha1", "APIExportEndpointSlice", false);
  static final Served EXPORT = of("apis.kcp.io", "v1alpha2", "APIExport", false);
  static final Served BINDING = of("apis.kcp.io", "v1alpha2", "APIBinding", false);

  /** The only CRDs whose kinds are served. Any other merely keeps a binding from its name. */
  static final List<Served> POOLS =
      Stream.of("SubnetPool", "PortPool")
          .map(kind -> of("socialweb.computer", "v1alpha1", kind, true))
          .toList();

  /** What every workspace has. */
  static final List<Served> BUILT_IN =
      List.of(
          NAMESPACE,
          WORKSPACE,
          LOGICAL_CLUSTER,
          SHARD,
          SCHEMA,
          SLICE,
          EXPORT,
          BINDING,
          of("", "v1", "ConfigMap", true),
          of("", "v1", "Secret", true),
          of("", "v1", "ServiceAccount", true),
          of("", "v1", "Event", true),
          of("coordination.k8s.io", "v1", "Lease", true),
          of(RBAC, "v1", "Role", true),
          of(RBAC, "v1", "RoleBinding", true),
          of(RBAC, "v1", "ClusterRole", false),
          of(RBAC, "v1", "ClusterRoleBinding", false));

  private static Served of(String group, String version, String kind, boolean namespaced) {
    return new Served(group, version, kind, kind.toLowerCase(Locale.ROOT) + "s", namespaced);
  }

  /** The kind that an APIResourceSchema describes. */
  static Served of(JsonNode schema) {
    JsonNode spec = schema.path("spec");
    return new Served(
        spec.path("group").asString(),
        spec.at("/versions/0/name").asString(),
        spec.at("/names/kind").asString(),
        spec.at("/names/plural").asString(),
        spec.path("scope").asString().equals("Namespaced"));
  }

  String apiVersion() {
    return group.isEmpty() ? version : group + "/" + version;
  }

  /** The name as {@code plural.group}. */
  String resource() {
    return plural + "." + group;
  }

  boolean isKcps() {
    return group.endsWith(".kcp.io");
  }

  /** Whether a claim shows the kind's objects by a label. */
  boolean isLabelled() {
    return equals(WORKSPACE) || equals(SHARD);
  }

  boolean isRbac() {
    return group.equals(RBAC);
  }

  /** A workspace's ClusterRoles are Roles of its backing namespace. */
  String backingKind() {
    return isRbac() ? kind.replace("Cluster", "") : kind;
  }

  /** The collection in a backing namespace, or with an empty one across all. */
  String backingPath(String namespace) {
    return (group.isEmpty() ? "/api/" : "/apis/")
        + apiVersion()
        + (namespace.isEmpty() || equals(NAMESPACE) ? "/" : "/namespaces/" + namespace + "/")
        + (isRbac() ? plural.replace("cluster", "") : plural);
  }

  ObjectNode named(String name) {
    ObjectNode object = Backing.object().put("apiVersion", apiVersion()).put("kind", kind);
    object.putObject("metadata").put("name", name);
    return object;
  }
}
