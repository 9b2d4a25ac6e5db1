package kube.workspaces;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.client.Keying;
import kube.watch.Endpoints;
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

  /** The same for the workspaces that Tenure serves, if those can be listed by themselves. */
  default Multi<Endpoints> servedEndpoints(String export, Kind<?> kind) {
    return endpoints(export);
  }

  /** Whether a workspace that is not served now never will be. */
  default boolean hasFixedScope() {
    return false;
  }

  /** Whether a "no" from {@link #servesTenants} is an answer, and not the lack of one so far. */
  default boolean knowsScope() {
    return true;
  }

  /** Whether a workspace's objects may come from one endpoint today and another tomorrow. */
  default boolean movesWorkspaces() {
    return true;
  }

  /** Whether an identity stands for the cluster-scoped objects, which are above all workspaces. */
  default boolean isClusterScope(String id) {
    return false;
  }

  /** The namespace that an object has on the server; empty if it has none. */
  default String namespaceOf(Key key) {
    return key.namespace();
  }

  /**
   * Whether a server-side apply is recorded as one. A kcp virtual workspace passes it on as a
   * create or an update, so that the fields which it changed would outlast the next apply.
   */
  default boolean keepsAppliedFields() {
    return false;
  }

  /** The URL to get and write a kind at; null while the workspace does not bind the export. */
  @Nullable String collection(String export, Kind<?> kind, String workspace, String namespace);

  /**
   * The key of an object that is named from a workspace, with or without a namespace. On Kubernetes
   * it is in another workspace if exactly one of the two is cluster-scoped.
   */
  Key place(Kind<?> kind, String workspace, String namespace, String name);

  /** Resolves an identity; null while its path is unknown or it does not bind the export. */
  @Nullable Workspace workspace(String export, String id);

  /** The existing workspace that has this verified path and binds the export, if one is known. */
  @Nullable Workspace find(String export, String path);

  /**
   * A name that no other workspace has or ever had, and that no tenant can pick, for what outlives
   * objects. On kcp it changes once, when the path is verified. Null while it is not known.
   */
  @Nullable String incarnation(String id);

  /** On kcp, when the oldest of the cluster's present bindings was made. */
  Optional<Instant> boundSince(String id);

  /** A workspace's verified path, whichever export it binds; empty if it has none. */
  String pathOf(String id);

  /** The {@link Workspace#tenant} of a workspace. */
  default String tenantOf(String id) {
    return new Workspace(id, pathOf(id), true).tenant();
  }

  /** The shard that a workspace's objects are taken from; null while it is not known. */
  @Nullable String shardOf(String id);

  /** Whether it cannot be said yet if a workspace with this path binds the export. */
  boolean isUnknown(String export, String path);

  /** Whether tenants are kept from writing the status of the export's kinds. */
  boolean guardsStatus(String export);

  /** Whether the workspace's binding of the export is being deleted, with all its objects. */
  boolean isUnbinding(String export, String id);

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

  /**
   * Explains a 404 for a kind at an endpoint, on {@link Kube}'s context. Empty means that the kind
   * is not installed, which proves nothing of its objects. LISTED and ABSENT prove that it has none
   * there, the second because the export does not offer it. LOADING means that the 404 will pass.
   */
  Optional<Availability> absence(String export, String root, Kind<?> kind);

  /** Whether a 404 for a kind at an endpoint means no objects, by a read that is sent now. */
  Uni<Boolean> provesEmpty(String root, Kind<?> kind);

  /** Whether an endpoint's lists and watches may lack fields. On {@link Kube}'s context. */
  boolean prunesFields(String export, String root, Kind<?> kind);

  /** Whether an object that left the workspace's endpoint is gone, rather than on the move. */
  boolean deletionsAreFinal(String export, String id);

  /** How long a 403 must last to be believed, before and after a kind has first been listed. */
  Duration refusalGrace(boolean listedBefore);

  /** What keeps workspaces from being found or verified, in one line; empty if nothing does. */
  String problem();

  /** Whether tenant objects are served there at all. */
  boolean servesTenants(String id);

  /** Stops whatever the provider runs beside {@link Kube}'s watches. */
  Future<?> close();
}
