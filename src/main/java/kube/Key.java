package kube;

import org.jspecify.annotations.Nullable;

/**
 * Where an object is.
 *
 * @param workspace the workspace's identity: the logical cluster on kcp, the namespace on
 *     Kubernetes. In a mapper's result, empty stands for the source's.
 * @param namespace the namespace inside a kcp workspace; otherwise empty
 */
public record Key(String workspace, String namespace, String name) {
  /** An object in the same workspace and namespace as the one that caused the event. */
  public static Key named(String name) {
    return new Key("", "", name);
  }

  /**
   * An object in the workspace with this {@link Workspace#id}. On Kubernetes that of a
   * cluster-scoped object is {@code "."}.
   */
  public static Key of(String workspace, String name) {
    return new Key(workspace, "", name);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key
        && name.equals(key.name)
        && workspace.equals(key.workspace)
        && namespace.equals(key.namespace);
  }

  /** Numbered names in numbered workspaces collide badly under the usual factor of 31. */
  @Override
  public int hashCode() {
    return (workspace.hashCode() * 0x9E3779B1 + namespace.hashCode()) * 0x9E3779B1
        + name.hashCode();
  }

  @Override
  public String toString() {
    return workspace + "/" + (namespace.isEmpty() ? "" : namespace + "/") + name;
  }
}
