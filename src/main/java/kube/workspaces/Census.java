package kube.workspaces;

import java.util.Set;
import java.util.function.Predicate;

/**
 * What one round of consistent lists found of a kind.
 *
 * @param covers whether the lists reached the workspace with this identity
 */
public record Census(Set<String> uids, Predicate<String> covers) {
  /** A list proves nothing of a workspace that it did not reach. */
  public boolean provesGone(String workspace, String uid) {
    return covers.test(workspace) && !uids.contains(uid);
  }
}
