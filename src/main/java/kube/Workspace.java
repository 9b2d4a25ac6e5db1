package kube;

import java.util.List;
import settings.PathPattern;

/**
 * A tenant's workspace.
 *
 * @param id the logical cluster on kcp, the namespace on Kubernetes. Ownership goes by this.
 * @param path such as {@code root:acme:shop}
 * @param verified whether the path is proven. An unverified one describes but authorises nothing.
 */
public record Workspace(String id, String path, boolean verified) {
  /** Whether the path is verified and one of the patterns matches it. */
  public boolean matches(List<PathPattern> patterns) {
    return verified && PathPattern.anyMatches(patterns, path);
  }

  /** Whether this is verified and the other path lies strictly below it. */
  public boolean isAbove(String other) {
    return verified && new PathPattern(path, true).matches(other);
  }
}
