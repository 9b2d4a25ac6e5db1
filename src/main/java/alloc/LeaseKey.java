package alloc;

/**
 * Describes a grant, and for a host-side lease also identifies it. Parts may be empty.
 *
 * @param workspace the workspace's path
 */
public record LeaseKey(String workspace, String cluster, String purpose) {
  public LeaseKey {
    workspace = workspace.strip();
    cluster = cluster.strip();
    purpose = purpose.strip();
  }

  /** The form that status shows: {@code root:acme/web/nodes}. */
  @Override
  public String toString() {
    return workspace + "/" + cluster + "/" + purpose;
  }
}
