package kube.workspaces;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpMethod;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import kube.ApiException;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.client.ApiClient;
import kube.client.Connection;
import kube.client.Failures;
import kube.client.Keying;
import kube.client.ObjectVersion;
import kube.client.Problems;
import kube.watch.CacheBudget;
import kube.watch.Endpoints;
import kube.watch.Interest;
import kube.watch.Retention;
import kube.watch.Selection;
import kube.watch.Update;
import kube.watch.WatchSpec;
import kube.watch.Watches;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Broadcast;

/**
 * One Tenure's way to the API server: the client, the provider, and one shared watch per kind and
 * endpoint. Made and closed on one event-loop context, where the watches run; usable from any.
 */
public final class Kube {

  private final Context context;
  private final Settings settings;
  private final ApiClient api;
  private final Provider provider;
  private final Map<String, SharedWatch> sharedWatches = new ConcurrentHashMap<>();
  private final CacheBudget budget;
  private final Problems problems;
  private final Watches watches;

  public Kube(
      Context context,
      Settings settings,
      Connection connection,
      WorkerExecutor worker,
      Meters meters,
      Function<Kube, Provider> providers) {
    this.context = context;
    this.settings = settings;
    api =
        new ApiClient(
            context.owner(), connection, worker, settings.timeouts().call(), meters::apiAnswered);
    api.setHome(settings.homeNamespace());
    problems = new Problems(context.owner());
    watches =
        new Watches(
            context,
            api,
            problems,
            meters,
            settings.timeouts().watch(),
            listed -> provider().refusalGrace(listed));
    provider = providers.apply(this);
    budget = new CacheBudget(settings.cacheBytes(), provider::tenantOf);
  }

  public Vertx vertx() {
    return context.owner();
  }

  public ApiClient api() {
    return api;
  }

  public Provider provider() {
    return provider;
  }

  public Problems problems() {
    return problems;
  }

  public Watches watches() {
    return watches;
  }

  /** The URL of a kind in the home namespace. */
  public String home(Kind<?> kind) {
    return provider.homeRoot() + kind.path(settings.homeNamespace());
  }

  /** Whether this Tenure serves a workspace at all. */
  public boolean inScope(Workspace workspace) {
    List<PathPattern> scope = settings.workspaces();
    return provider.servesTenants(workspace.id()) && (scope == null || workspace.matches(scope));
  }

  /** Whether one built-in controller serves a workspace. */
  public boolean inScope(Settings.BuiltIn controller, Workspace workspace) {
    List<PathPattern> own = settings.scopes().get(controller);
    return inScope(workspace) && (own == null || workspace.matches(own));
  }

  /** Whether a workspace's objects are kept: it is served, or has no verified path to judge by. */
  public boolean caches(String id) {
    if (settings.workspaces() == null || provider.isClusterScope(id)) {
      return provider.servesTenants(id);
    }
    String path = provider.pathOf(id);
    return path.isEmpty() || inScope(new Workspace(id, path, true));
  }

  /**
   * A kind's objects in the served workspaces that bind an export: first those known, then each
   * change, on the subscriber's context. All subscribers share one watch per endpoint.
   */
  public Multi<List<Update>> watch(String export, Kind<?> kind) {
    return watch(export, kind, Selection.SERVED, Interest.ALL);
  }

  /** The same for some of the objects. Only subscribers with equal selections share a watch. */
  public Multi<List<Update>> watch(
      String export, Kind<?> kind, Selection selection, Interest interest) {
    return sharedWatch(export, kind, selection).serving(interest).stream(() -> true);
  }

  /** Says what a later {@link #follow} needs. Call it before anyone watches the kind. */
  public void declare(String export, Kind<?> kind, Interest interest) {
    sharedWatch(export, kind).serving(interest);
  }

  /** A watch in which only the state is sure to come while {@code objectsWanted} is false. */
  public Multi<List<Update>> follow(String export, Kind<?> kind, BooleanSupplier objectsWanted) {
    return sharedWatch(export, kind).stream(objectsWanted);
  }

  /**
   * Has every watch keep what its readers' interests ask for now, and says when that has been
   * tried. Call on this context.
   */
  public Future<?> reshard() {
    return Future.join(sharedWatches.values().stream().map(SharedWatch::reshard).toList());
  }

  /** Whether the settings leave any workspace unserved, the home namespace aside. */
  public boolean isScoped() {
    return settings.workspaces() != null || settings.namespaceSelector() != null;
  }

  /** The same for one collection outside the tenants' workspaces. It may have a label selector. */
  public Multi<List<Update>> watchUrl(String collection) {
    return watchUrl(collection, WatchSpec.at(collection, Retention.WHOLE));
  }

  /** The same, mirrored as the first subscriber's spec says. */
  public Multi<List<Update>> watchUrl(String collection, WatchSpec spec) {
    Multi<Endpoints> one = Multi.createFrom().item(Endpoints.only(collection));
    return sharedWatches
        .computeIfAbsent(collection, url -> new SharedWatch(this, spec, one))
        .stream(() -> true);
  }

  /** Reads a tenant's object from the server. It fails if the workspace cannot be reached. */
  public Uni<Optional<ObjectVersion>> fetch(String export, Kind<?> kind, Key key) {
    return Uni.createFrom()
        .deferred(
            () ->
                api.get(
                    collection(export, kind, key.workspace(), key.namespace()),
                    key.name(),
                    (cluster, namespace, name) -> key));
  }

  /** The URL of a kind in a workspace. It throws if the workspace does not bind the export. */
  public String collection(String export, Kind<?> kind, String workspace, String namespace) {
    String url = provider.collection(export, kind, workspace, namespace);
    if (url == null) {
      throw new IllegalStateException("the workspace does not bind the export " + export);
    }
    return url;
  }

  /** The objects that a watched kind's feed holds now. */
  public Uni<List<ObjectVersion>> snapshot(String export, Kind<?> kind) {
    return onContext(sharedWatch(export, kind)::objects);
  }

  private <T> Uni<T> onContext(Supplier<T> read) {
    return new Broadcast<>(context, () -> List.of(read.get())).stream().toUni();
  }

  /**
   * The uids of a kind, from a consistent list sent now to every current and withdrawn endpoint. It
   * fails unless all answer in full, and is empty for an export without endpoints. Only this proves
   * that an object is gone.
   */
  public Uni<Optional<Set<String>>> liveUids(String export, Kind<?> kind) {
    return liveUids(export, kind, provider.endpoints(export));
  }

  /** The same, but an account that may list only the served namespaces proves what it can. */
  public Uni<Optional<Census>> census(String export, Kind<?> kind) {
    Predicate<String> served = id -> inScope(new Workspace(id, provider.pathOf(id), true));
    // A scope that changes could gain a namespace after the lists, which would then pass for empty.
    return liveUids(export, kind)
        .map(all -> all.map(uids -> new Census(uids, id -> true)))
        .onFailure(failure -> ApiException.hasCode(failure, 403) && provider.hasFixedScope())
        .recoverWithUni(
            () ->
                liveUids(export, kind, provider.servedEndpoints(export, kind))
                    .map(some -> some.map(uids -> new Census(uids, served))));
  }

  private Uni<Optional<Set<String>>> liveUids(String export, Kind<?> kind, Multi<Endpoints> at) {
    return at.toUni()
        .chain(
            endpoints -> {
              Set<String> uids = new HashSet<>();
              return Multi.createFrom()
                  .iterable(endpoints.all())
                  .onItem()
                  .transformToUniAndConcatenate(root -> listUids(root, kind, uids))
                  .collect()
                  .last()
                  .chain(() -> onContext(sharedWatch(export, kind)::uidsInTransit))
                  .invoke(uids::addAll)
                  .replaceWith(endpoints.all().isEmpty() ? Optional.empty() : Optional.of(uids));
            });
  }

  private Uni<String> listUids(String root, Kind<?> kind, Set<String> uids) {
    return api.list(
            Endpoints.collection(root, kind), provider, true, object -> uids.add(object.uid()))
        .onFailure(failure -> ApiException.hasCode(failure, 404))
        .recoverWithUni(
            failure ->
                provider
                    .provesEmpty(root, kind)
                    .chain(
                        empty ->
                            empty ? Uni.createFrom().item("") : Uni.createFrom().failure(failure)));
  }

  /** Hands out a kind's objects, without a watch, from every endpoint that can be read now. */
  public Uni<?> forEach(String export, Kind<?> kind, Consumer<ObjectVersion> each) {
    return provider
        .servedEndpoints(export, kind)
        .toUni()
        .onItem()
        .transformToMulti(
            at ->
                Multi.createFrom()
                    .iterable(at.all())
                    .filter(root -> !at.waiting().containsKey(root)))
        .onItem()
        .transformToUniAndConcatenate(
            root ->
                api.list(Endpoints.collection(root, kind), provider, false, each)
                    .onFailure(failure -> ApiException.hasCode(failure, 404))
                    .recoverWithItem(""))
        .collect()
        .last();
  }

  /**
   * Reads a ConfigMap of the home namespace, and replaces it at that version by what an edit makes
   * of it. The edit is given null if there is none, and returns null to write nothing.
   */
  public Uni<Void> editConfigMap(String name, UnaryOperator<@Nullable JsonNode> edit) {
    String all = home(Kind.of(ConfigMap.class));
    return api.get(all, name, Keying.VERBATIM)
        .call(
            stored -> {
              if (!(edit.apply(stored.map(ObjectVersion::tree).orElse(null))
                  instanceof ObjectNode next)) {
                return Uni.createFrom().voidItem();
              }
              next.put("apiVersion", "v1").put("kind", "ConfigMap");
              ObjectNode metadata = next.withObjectProperty("metadata").put("name", name);
              stored.ifPresent(old -> metadata.put("resourceVersion", old.version()));
              return stored.isEmpty()
                  ? api.write(HttpMethod.POST, all, next, Keying.VERBATIM)
                  : api.write(HttpMethod.PUT, all + "/" + name, next, Keying.VERBATIM);
            })
        .replaceWithVoid();
  }

  /** Reports a write to the home namespace that failed. */
  public void reportHome(Throwable failure) {
    problems.report(adviceAtHome(failure));
  }

  /** What went wrong with a call in the home namespace, and what to do. */
  public String adviceAtHome(Throwable failure) {
    return ApiException.hasCode(failure, 404)
        ? "the home namespace " + settings.homeNamespace() + " does not exist; run `tenure install`"
        : Failures.advice(failure);
  }

  public Future<Void> close() {
    problems.close();
    watches.close();
    sharedWatches.values().forEach(SharedWatch::close);
    return provider.close().transform(any -> api.close());
  }

  /** The provider has put a workspace on a shard. */
  public void placed(String workspace) {
    sharedWatches.values().forEach(watch -> watch.placed(workspace));
  }

  /** What {@link #caches} says of a workspace may have changed. Call on this context. */
  public void rescoped(String workspace) {
    sharedWatches.values().forEach(watch -> watch.rescoped(workspace));
  }

  public Context context() {
    return context;
  }

  public Meters meters() {
    return watches.meters();
  }

  private SharedWatch sharedWatch(String export, Kind<?> kind) {
    return sharedWatch(export, kind, Selection.SERVED);
  }

  private SharedWatch sharedWatch(String export, Kind<?> kind, Selection selection) {
    return sharedWatches.computeIfAbsent(
        provider.selector(export) + " " + kind.path("") + " " + selection,
        name -> new SharedWatch(this, export, kind, selection, retention(export, kind)));
  }

  /** An object that may lack fields is kept as a summary, so that each reader fetches it whole. */
  private Retention retention(String export, Kind<?> kind) {
    return new Retention() {
      @Override
      public ObjectVersion keep(String root, ObjectVersion object) {
        boolean pruned = provider.prunesFields(export, root, kind);
        return budget.keep(root, pruned ? object.summarised() : object);
      }

      @Override
      public void release(ObjectVersion kept) {
        budget.release(kept);
      }
    };
  }
}
