package kube;

import java.util.regex.Pattern;
import settings.Names;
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

  /** Longer paths are treated as unknown. This also bounds the depth of the tree. */
  static final int MAX_PATH = 1024;

  /** Names repeat across workspaces, so each is kept once. */
  static final Keying KEYING = (cluster, namespace, name) -> new Key(cluster, "", name.intern());

  private static final Pattern CLUSTER = Pattern.compile("/clusters/[^/]+$");

  private Kcp() {}

  /** The root URL of a path or cluster at a server, whichever workspace the server's URL names. */
  public static String at(String server, String workspace) {
    return CLUSTER.matcher(server).replaceFirst("") + "/clusters/" + workspace;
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
