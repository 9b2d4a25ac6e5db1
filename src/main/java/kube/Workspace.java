package kube;

import java.util.List;
import settings.PathPattern;
import util.Advice;

/**
 * A tenant's workspace.
 *
 * @param id the logical cluster on kcp, the namespace on Kubernetes. Ownership goes by this.
 * @param path such as {@code root:acme:shop}
 * @param verified whether the path is proven. An unverified one describes but authorises nothing.
 * @param doubt why the path is not verified and how to mend that; empty if it is verified
 */
public record Workspace(String id, String path, boolean verified, String doubt) {
  public Workspace(String id, String path, boolean verified) {
    this(id, path, verified, verified ? "" : Advice.UNVERIFIED_PATH);
  }

  /** The top-level tenant, such as {@code root:acme}. All unverified workspaces share one. */
  public String tenant() {
    int second = path.indexOf(':', path.indexOf(':') + 1);
    return !verified ? "" : second < 0 ? path : path.substring(0, second);
  }

  /** Whether the path is verified and one of the patterns matches it. */
  public boolean matches(List<PathPattern> patterns) {
    return verified && PathPattern.anyMatches(patterns, path);
  }

  /** Whether this is verified and the other path lies strictly below it. */
  public boolean isAbove(String other) {
    return verified && new PathPattern(path, true).matches(other);
  }
}
