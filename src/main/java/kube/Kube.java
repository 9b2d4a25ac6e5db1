package kube;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.PathPattern;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Retrying;

/**
 * One Tenure's way to the API server: the client, the provider, and one shared watch per kind and
 * endpoint. Made and closed on one event-loop context, where the watches run; usable from any.
 */
public final class Kube {
  private static final Logger LOG = LoggerFactory.getLogger(Kube.class);
  private static final Duration REPEAT_PROBLEM = Duration.ofMinutes(5);

  private static final Backoff RETRY = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(5));

  private final Context context;
  private final Settings settings;
  private final ApiClient api;
  private final Meters meters;
  private final Provider provider;
  private final Map<String, Feed> feeds = new ConcurrentHashMap<>();
  private final Map<String, Instant> reported = new ConcurrentHashMap<>();
  private final List<Reflectors> mirrors = new CopyOnWriteArrayList<>();
  private final CacheBudget budget;
  private volatile String fatal = "";
  private volatile boolean closed;

  public Kube(
      Context context,
      Settings settings,
      Connection connection,
      WorkerExecutor worker,
      Meters meters) {
    this.context = context;
    this.settings = settings;
    this.meters = meters;
    api =
        new ApiClient(
            context.owner(), connection, worker, settings.timeouts().call(), meters::apiAnswered);
    api.setHome(settings.homeNamespace());
    provider = Providers.create(this, settings);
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

  /** The URL of a kind in the home namespace. */
  public String home(Kind<?> kind) {
    return provider.homeRoot() + kind.path(settings.homeNamespace());
  }

  /** Whether this Tenure serves a workspace at all. */
  public boolean inScope(Workspace workspace) {
    List<PathPattern> scope = settings.workspaces();
    return provider.servesTenants(workspace.id()) && (scope == null || workspace.matches(scope));
  }

  /**
   * A kind's objects in all workspaces that bind an export: first those known, then each change, on
   * the subscriber's context. All subscribers share one watch per endpoint.
   */
  public Multi<List<Update>> watch(String export, Kind<?> kind) {
    return watch(export, kind, () -> true);
  }

  /** The same, but while {@code objectsWanted} is false, only the watch's state is sure to come. */
  public Multi<List<Update>> watch(String export, Kind<?> kind, BooleanSupplier objectsWanted) {
    return feed(export, kind).stream(objectsWanted);
  }

  /** The same for one collection outside the tenants' workspaces. It may have a label selector. */
  public Multi<List<Update>> watchUrl(String collection) {
    return watchUrl(collection, WatchSpec.at(collection, Retention.WHOLE));
  }

  Multi<List<Update>> watchUrl(String collection, WatchSpec spec) {
    Multi<Endpoints> one = Multi.createFrom().item(Endpoints.only(collection));
    return feeds.computeIfAbsent(collection, url -> new Feed(this, spec, one)).stream(() -> true);
  }

  /** Reads a tenant's object from the server. It fails if the workspace cannot be reached. */
  public Uni<Optional<Stored>> fetch(String export, Kind<?> kind, Key key) {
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
  public Uni<List<Stored>> snapshot(String export, Kind<?> kind) {
    return onContext(feed(export, kind)::objects);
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
    return provider
        .endpoints(export)
        .toUni()
        .chain(
            endpoints -> {
              Set<String> uids = new HashSet<>();
              return Multi.createFrom()
                  .iterable(endpoints.all())
                  .onItem()
                  .transformToUniAndConcatenate(root -> listUids(root, kind, uids))
                  .collect()
                  .last()
                  .chain(() -> onContext(feed(export, kind)::uidsInTransit))
                  .invoke(uids::addAll)
                  .replaceWith(endpoints.all().isEmpty() ? Optional.empty() : Optional.of(uids));
            });
  }

  private Uni<String> listUids(String root, Kind<?> kind, Set<String> uids) {
    return api.list(root + kind.path(""), provider, true, object -> uids.add(object.uid()))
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
  public Uni<?> forEach(String export, Kind<?> kind, Consumer<Stored> each) {
    return provider
        .endpoints(export)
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
                api.list(root + kind.path(""), provider, false, each)
                    .onFailure(failure -> ApiException.hasCode(failure, 404))
                    .recoverWithItem(""))
        .collect()
        .last();
  }

  /** Makes every watch list again and trust nothing that it has seen. Call from any thread. */
  public void rewound(String why) {
    LOG.warn("The server may have been restored, so everything is read again: {}", why);
    Contexts.later(context, () -> mirrors.forEach(each -> each.forEach(Reflector::startOver)));
  }

  /**
   * Whether a failure is one that no retry can mend, such as a missing class or a full heap. It is
   * then logged as an error, and {@link #fatal} tells of it from now on.
   */
  public boolean isFatal(Throwable failure) {
    if (!(failure instanceof LinkageError || failure instanceof OutOfMemoryError)) {
      return false;
    } else if (fatal.isEmpty()) {
      fatal = failure.toString();
      LOG.error("Tenure cannot go on, and must be restarted", failure);
    }
    return true;
  }

  /** Why only a restart will help; empty if that is not so. */
  public String fatal() {
    return fatal;
  }

  /** Logs a problem that is being retried: one line, however many watches and calls meet it. */
  public void report(String problem) {
    Instant now = Instant.now();
    reported.values().removeIf(at -> at.plus(REPEAT_PROBLEM).isBefore(now));
    if (!problem.isEmpty() && !closed && reported.putIfAbsent(problem, now) == null) {
      LOG.warn("Retrying: {}", problem);
    }
  }

  /** A task for the calling context, whose third failure in a row is reported with these words. */
  public Retrying retrying(String problem, Supplier<Uni<?>> task) {
    return new Retrying(
        vertx(),
        RETRY::delay,
        task,
        (failure, inARow) -> {
          if (!isFatal(failure) && inARow > 2) {
            report(problem + ": " + ApiException.advice(failure));
          }
        });
  }

  /**
   * Reads a ConfigMap of the home namespace, and replaces it at that version by what an edit makes
   * of it. The edit is given null if there is none, and returns null to write nothing.
   */
  Uni<Void> editConfigMap(String name, UnaryOperator<@Nullable JsonNode> edit) {
    String all = home(Kind.of(ConfigMap.class));
    return api.get(all, name, Keying.VERBATIM)
        .call(
            stored -> {
              if (!(edit.apply(stored.map(Stored::tree).orElse(null)) instanceof ObjectNode next)) {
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
    report(adviceAtHome(failure));
  }

  /** What went wrong with a call in the home namespace, and what to do. */
  public String adviceAtHome(Throwable failure) {
    return ApiException.hasCode(failure, 404)
        ? "the home namespace " + settings.homeNamespace() + " does not exist; run `tenure install`"
        : ApiException.advice(failure);
  }

  public Future<Void> close() {
    closed = true;
    feeds.values().forEach(Feed::close);
    mirrors.forEach(each -> each.forEach(Reflector::stop));
    return provider.close().transform(any -> api.close());
  }

  void register(Reflectors mirror) {
    mirrors.add(mirror);
  }

  /** A kind, as {@code plural.group}, may now be served where it was not. */
  void served(String kind) {
    mirrorsOf(kind).forEach(each -> each.forEach(Reflector::retryIfMissing));
  }

  void forEachReflector(String kind, String root, Consumer<Reflector> action) {
    mirrorsOf(kind).flatMap(each -> Stream.ofNullable(each.byRoot().get(root))).forEach(action);
  }

  private Stream<Reflectors> mirrorsOf(String kind) {
    return mirrors.stream().filter(each -> each.kind().equals(kind));
  }

  /** The provider has put a workspace on a shard. */
  void placed(String workspace) {
    feeds.values().forEach(feed -> feed.placed(workspace));
  }

  Context context() {
    return context;
  }

  boolean closed() {
    return closed;
  }

  Duration watchTime() {
    return settings.timeouts().watch();
  }

  Meters meters() {
    return meters;
  }

  void watchRestarted(String kind, boolean relist) {
    meters.watchRestarted(kind, relist);
  }

  private Feed feed(String export, Kind<?> kind) {
    return feeds.computeIfAbsent(
        provider.selector(export) + " " + kind.path(""),
        name -> Feed.of(this, export, kind, retention(export, kind)));
  }

  /** An object that may lack fields is kept as a summary, so that each reader fetches it whole. */
  private Retention retention(String export, Kind<?> kind) {
    return new Retention() {
      @Override
      public Stored keep(String root, Stored object) {
        boolean pruned = provider.prunesFields(export, root, kind);
        return budget.keep(root, pruned ? object.summarised() : object);
      }

      @Override
      public void release(Stored kept) {
        budget.release(kept);
      }
    };
  }
}
