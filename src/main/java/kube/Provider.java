package kube;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says what a workspace is and where its objects are. Nothing above this package knows which
 * provider runs. Every method may be called from any context, and streams answer on it.
 */
public interface Provider extends Keying {
  /** The root URL of the workspace that holds the home namespace. */
  String homeRoot();

  /** The same text for exports that have the same endpoints, so that they share watches. */
  String selector(String export);

  /** The export's endpoints: the present ones as soon as they are known, then each change. */
  Multi<Endpoints> endpoints(String export);

  /** The URL to get and write a kind at; null while the workspace does not bind the export. */
  @Nullable String collection(String export, Kind<?> kind, String workspace, String namespace);

  /** The key that an object has when it is put in a workspace, with or without a namespace. */
  Key place(Kind<?> kind, String workspace, String namespace, String name);

  /** Resolves an identity; null while its path is unknown or it does not bind the export. */
  @Nullable Workspace workspace(String export, String id);

  /** The existing workspace that has this verified path and binds the export, if one is known. */
  @Nullable Workspace find(String export, String path);

  /** A name that no other workspace has or ever had, for files that outlive objects. */
  @Nullable String incarnation(String id);

  /** Each workspace as it appears, binds the export or changes, starting with the present ones. */
  Multi<Workspace> engagements(String export);

  /** The verified tree, starting with all that is known. */
  Multi<List<TreeUpdate>> tree();

  /** Says that someone cares about a path, for a provider that cannot see the whole tree. */
  void seek(String path);

  /**
   * For a path that {@link #tree} has not shown: whether a workspace has it all the same, so that
   * the tree will show it next. A provider that cannot watch the whole tree asks the server, and
   * fails if that does.
   */
  default Uni<Boolean> isUnseen(String path) {
    return Uni.createFrom().item(false);
  }

  /** The names, as {@code plural.group}, of kinds that may just have been installed. */
  Multi<String> installs();

  /** Whether tenant objects are served there at all. */
  boolean servesTenants(String id);

  /** Stops whatever the provider runs beside {@link Kube}'s watches. */
  void close();
}
