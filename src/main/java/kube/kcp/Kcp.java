package kube.kcp;

import api.Exported;
import api.Resource;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import kube.Key;
import kube.Kind;
import kube.client.Keying;
import settings.text.Names;
import tools.jackson.databind.JsonNode;

/** kcp's own kinds, and the shape of its URLs. */
public final class Kcp {
  public static final String ROOT = "root";
  public static final Kind<?> WORKSPACE =
      Kind.generic("tenancy.kcp.io", "v1alpha1", "Workspace", "workspaces", false);
  public static final Kind<?> BINDING =
      Kind.generic("apis.kcp.io", "v1alpha2", "APIBinding", "apibindings", false);
  public static final Kind<?> EXPORT =
      Kind.generic("apis.kcp.io", "v1alpha2", "APIExport", "apiexports", false);
  public static final Kind<?> SLICE =
      Kind.generic(
          "apis.kcp.io", "v1alpha1", "APIExportEndpointSlice", "apiexportendpointslices", false);

  public static final Kind<?> SHARD =
      Kind.generic("core.kcp.io", "v1alpha1", "Shard", "shards", false);

  /** The export without kinds that root binds, whose claims show root's Workspaces and Shards. */
  public static final String ROOT_EXPORT = "rootview";

  /** The first name of {@link Exported#CLUSTERS}. kcp's front-proxy cannot route its URLs. */
  public static final String OLD_CLUSTERS = "clusters";

  /** Longer paths are treated as unknown. This also bounds the depth of the tree. */
  static final int MAX_PATH = 1024;

  /** Names repeat across workspaces, so each is kept once. */
  static final Keying KEYING = (cluster, namespace, name) -> new Key(cluster, "", name.intern());

  private static final Pattern CLUSTER = Pattern.compile("/clusters/[^/]+$");

  private Kcp() {}

  /** A kind that is exported lives in the workspace itself, as it does in a namespace elsewhere. */
  public static boolean isClusterScoped(Kind<?> kind) {
    return !kind.namespaced()
        || kind.type().isAnnotationPresent(Exported.class)
        || kind.group().endsWith(Resource.GROUP);
  }

  /** Whether a kind is one of Kubernetes' own, which no export holds and any may claim. */
  public static boolean isBuiltIn(Kind<?> kind) {
    return !kind.group().contains(".") || kind.group().endsWith(".k8s.io");
  }

  /** The root URL of a path or cluster at a server, whichever workspace the server's URL names. */
  public static String at(String server, String workspace) {
    return CLUSTER.matcher(server).replaceFirst("") + "/clusters/" + workspace;
  }

  /** The name that an export has in an installation. An export keys its objects, so it stays. */
  public static String installedName(String export, Predicate<String> exists) {
    boolean renamed = export.equals(Exported.CLUSTERS) || export.equals(OLD_CLUSTERS);
    return !renamed ? export : exists.test(OLD_CLUSTERS) ? OLD_CLUSTERS : Exported.CLUSTERS;
  }

  /** Whether an object's condition of this type is true. */
  public static boolean isTrue(JsonNode object, String type) {
    return object
        .at("/status/conditions")
        .valueStream()
        .filter(condition -> condition.path("type").asString("").equals(type))
        .anyMatch(condition -> condition.path("status").asString("").equals("True"));
  }

  /** Whether an entry of {@code permissionClaims} is about Workspaces. */
  public static boolean isWorkspaceClaim(JsonNode claim) {
    return claim.path("group").asString("").equals(WORKSPACE.group())
        && claim.path("resource").asString("").equals(WORKSPACE.plural());
  }

  static boolean isPath(String text) {
    return text.length() <= MAX_PATH && Names.isPath(text);
  }
}
