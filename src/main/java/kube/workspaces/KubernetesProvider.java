package kube.workspaces;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Retention;
import kube.watch.Update;
import kube.watch.WatchSpec;
import org.jspecify.annotations.Nullable;
import settings.Settings;
import settings.text.Names;
import tools.jackson.databind.JsonNode;
import util.Broadcast;
import util.Contexts;
import util.Urls;

/** A workspace is a namespace: {@code acme--shop} has the path {@code root:acme:shop}. */
public final class KubernetesProvider implements Provider {
  /** The identity of cluster-scoped objects, which no namespace can have. Its path is root. */
  private static final String CLUSTER_SCOPE = ".";

  /** What is kept of a namespace. */
  private record Digest(TreeUpdate.Node node, boolean selected) {}

  private final Kube kube;
  private final ServedNamespaces served;

  /**
   * The namespaces that are taken to exist, so that nothing is read at cluster scope; null where
   * they are watched.
   */
  private final @Nullable List<String> assumed;

  /** Written on Kube's context, read from any. */
  private final Map<String, String> namespaceUids = new ConcurrentHashMap<>();

  private final Map<String, TreeUpdate.Node> nodes = new HashMap<>();
  private final Broadcast<List<TreeUpdate>> tree;
  private @Nullable Cancellable namespaces;
  private @Nullable Cancellable definitions;
  private volatile String problem = "";
  private boolean listed;

  public KubernetesProvider(Kube kube, Settings settings) {
    this.kube = kube;
    served = new ServedNamespaces(kube, settings);
    // One follows workspaces that it does not serve, and the other files servers by their uids.
    boolean needsTree =
        settings.runs(Settings.BuiltIn.CHILDAPPLICATION)
            || settings.runs(Settings.BuiltIn.OPENBAOSERVER);
    assumed = needsTree ? null : served.fixed().orElse(null);
    tree = new Broadcast<>(kube.context(), this::replayTree);
  }

  @Override
  public Key keyOf(String cluster, String namespace, String name) {
    return Key.of(namespace.isEmpty() ? CLUSTER_SCOPE : namespace, name);
  }

  @Override
  public Key place(Kind<?> kind, String workspace, String namespace, String name) {
    if (!kind.namespaced()) {
      return Key.of(CLUSTER_SCOPE, name);
    } else if (isClusterScope(workspace) && namespace.isEmpty()) {
      throw new IllegalArgumentException(kind + " are namespaced, so name a namespace");
    } else if (isClusterScope(workspace)) {
      return Key.of(Urls.segment(namespace), name);
    } else if (!namespace.isEmpty() && !namespace.equals(workspace)) {
      throw new IllegalArgumentException(
          "namespace " + namespace + " is outside the request's workspace " + workspace);
    }
    return Key.of(workspace, name);
  }

  @Override
  public String homeRoot() {
    return kube.api().server();
  }

  @Override
  public String selector(String export) {
    return "";
  }

  @Override
  public Multi<Endpoints> endpoints(String export) {
    return Multi.createFrom().item(Endpoints.only(homeRoot()));
  }

  @Override
  public Multi<Endpoints> servedEndpoints(String export, Kind<?> kind) {
    if (!kind.namespaced() || !served.areListedApart()) {
      return endpoints(export);
    } else if (served.isByLabel()) {
      Contexts.later(kube.context(), this::watchNamespaces);
    }
    return served.endpoints();
  }

  @Override
  public boolean hasFixedScope() {
    return !served.isByLabel();
  }

  @Override
  public boolean knowsScope() {
    return served.areKnown();
  }

  @Override
  public boolean movesWorkspaces() {
    return false;
  }

  @Override
  public boolean isClusterScope(String id) {
    return id.equals(CLUSTER_SCOPE);
  }

  @Override
  public String namespaceOf(Key key) {
    return isClusterScope(key.workspace()) ? "" : key.workspace();
  }

  @Override
  public boolean keepsAppliedFields() {
    return true;
  }

  @Override
  public String collection(String export, Kind<?> kind, String workspace, String namespace) {
    boolean clusterScope = workspace.equals(CLUSTER_SCOPE);
    if (clusterScope == kind.namespaced()) {
      throw new IllegalArgumentException(kind + " are outside the request's workspace");
    }
    return homeRoot() + kind.path(clusterScope ? "" : workspace);
  }

  @Override
  public Workspace workspace(String export, String id) {
    return new Workspace(id, id.equals(CLUSTER_SCOPE) ? "root" : Names.pathOf(id), true);
  }

  @Override
  public @Nullable Workspace find(String export, String path) {
    return Names.namespaceOf(path)
        .filter(id -> assumed != null || namespaceUids.containsKey(id))
        .or(() -> Optional.of(CLUSTER_SCOPE).filter(id -> path.equals("root")))
        .map(id -> workspace(export, id))
        .orElse(null);
  }

  @Override
  public @Nullable String incarnation(String id) {
    return namespaceUids.get(id);
  }

  @Override
  public Multi<Workspace> engagements(String export) {
    if (assumed != null) {
      return Multi.createFrom().iterable(assumed).map(id -> workspace(export, id));
    }
    return tree()
        .onItem()
        .transformToIterable(updates -> updates)
        .filter(TreeUpdate.Node.class::isInstance)
        .map(node -> workspace(export, ((TreeUpdate.Node) node).id()));
  }

  @Override
  public Multi<List<TreeUpdate>> tree() {
    return tree.stream();
  }

  @Override
  public void seek(String path) {
    // Every namespace is watched already.
  }

  @Override
  public Optional<Instant> boundSince(String id) {
    return Optional.empty();
  }

  @Override
  public String pathOf(String id) {
    return workspace("", id).path();
  }

  @Override
  public String shardOf(String id) {
    return served.areListedApart() && !isClusterScope(id)
        ? Endpoints.ofNamespace(homeRoot(), id)
        : homeRoot();
  }

  @Override
  public boolean isUnknown(String export, String path) {
    return false;
  }

  @Override
  public boolean guardsStatus(String export) {
    return true;
  }

  @Override
  public boolean isUnbinding(String export, String id) {
    return false;
  }

  /** From now on the names of CRDs are watched, so that a kind is listed as it is installed. */
  @Override
  public Optional<Availability> absence(String export, String root, Kind<?> kind) {
    if (definitions == null && assumed == null) {
      String url = homeRoot() + "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
      definitions =
          kube.watchUrl(url, WatchSpec.at(url, Retention.digest((at, any) -> "")).ofMetadata())
              .onItem()
              .transformToIterable(updates -> updates)
              .filter(Update.Put.class::isInstance)
              .subscribe()
              .with(put -> kube.watches().served(((Update.Put) put).object().key().name()));
    }
    return Optional.empty();
  }

  @Override
  public Uni<Boolean> provesEmpty(String root, Kind<?> kind) {
    return Uni.createFrom().item(false);
  }

  @Override
  public boolean prunesFields(String export, String root, Kind<?> kind) {
    return false;
  }

  @Override
  public boolean deletionsAreFinal(String export, String id) {
    return true;
  }

  @Override
  public Duration refusalGrace(boolean listedBefore) {
    return listedBefore ? Duration.ofSeconds(10) : Duration.ZERO;
  }

  @Override
  public String problem() {
    return problem;
  }

  @Override
  public boolean servesTenants(String id) {
    return isClusterScope(id) || served.allows(id);
  }

  @Override
  public Future<?> close() {
    Stream.of(namespaces, definitions).filter(Objects::nonNull).forEach(Cancellable::cancel);
    return Future.succeededFuture();
  }

  private void watchNamespaces() {
    if (namespaces == null) {
      String url = homeRoot() + "/api/v1/namespaces";
      WatchSpec spec = WatchSpec.at(url, Retention.digest((at, namespace) -> digestOf(namespace)));
      namespaces = kube.watchUrl(url, spec).subscribe().with(this::observe);
    }
  }

  private List<List<TreeUpdate>> replayTree() {
    watchNamespaces();
    List<TreeUpdate> known = new ArrayList<>(nodes.values());
    if (listed) {
      known.add(new TreeUpdate.Listed());
    }
    return List.of(known);
  }

  private void observe(List<Update> updates) {
    List<TreeUpdate> changes = new ArrayList<>();
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        Digest digest = put.object().attachment(Digest.class);
        TreeUpdate.Node node = digest.node();
        namespaceUids.put(node.id(), put.object().uid());
        served.saw(node.id(), digest.selected());
        nodes.put(node.id(), node);
        changes.add(node);
      } else if (update instanceof Update.Removed removed) {
        String id = removed.object().key().name();
        namespaceUids.remove(id);
        nodes.remove(id);
        served.saw(id, null);
        changes.add(new TreeUpdate.Removed(Names.pathOf(id)));
      } else if (update instanceof Update.State state) {
        problem = state.problem();
        if (!listed && state.availability() == Availability.LISTED) {
          listed = true;
          changes.add(new TreeUpdate.Listed());
        } else if (state.availability() == Availability.FORBIDDEN) {
          kube.problems().report(problem);
        }
      }
    }
    if (listed) {
      served.publish();
    }
    tree.send(changes);
  }

  private Digest digestOf(ObjectVersion namespace) {
    JsonNode json = namespace.tree();

    boolean active = json.path("status").path("phase").asString("").equals("Active");
    String id = namespace.key().name().intern();
    TreeUpdate.Node node =
        new TreeUpdate.Node(
            Names.pathOf(id),
            id,
            active && !namespace.deleting(),
            namespace.deleting(),
            TreeUpdate.labelsOf(json));
    return new Digest(node, served.selects(json));
  }
}
