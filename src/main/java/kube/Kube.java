package kube;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import metrics.Meters;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.PathPattern;
import settings.Settings;

/**
 * One Tenure's way to the API server: the client, the provider, and one shared watch per kind and
 * endpoint. Made and closed on one event-loop context, where the watches run; usable from any.
 */
public final class Kube {
  private static final Logger LOG = LoggerFactory.getLogger(Kube.class);
  private static final Duration REPEAT_PROBLEM = Duration.ofMinutes(5);

  private final Context context;
  private final Settings settings;
  private final ApiClient api;
  private final Meters meters;
  private final Provider provider;
  private final Map<String, Feed> feeds = new ConcurrentHashMap<>();
  private final Map<String, Instant> reported = new ConcurrentHashMap<>();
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
    provider = Providers.create(this, settings);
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
    String path = URI.create(collection).getPath();
    String plural = path.substring(path.lastIndexOf('/') + 1);
    Multi<Endpoints> one = Multi.createFrom().item(Endpoints.only(collection));
    return feeds
        .computeIfAbsent(
            collection, url -> new Feed(this, plural, Keying.VERBATIM, one, root -> root))
        .stream(() -> true);
  }

  /** The objects that a watched kind's feed holds now. */
  public Uni<List<Stored>> snapshot(String export, Kind<?> kind) {
    Feed feed = feed(export, kind);
    return new Broadcast<>(context, () -> List.of(feed.objects())).stream().toUni();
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
            endpoints ->
                Multi.createFrom()
                    .iterable(endpoints.all())
                    .onItem()
                    .transformToUniAndConcatenate(root -> api.list(root + kind.path(""), provider))
                    .onItem()
                    .transformToIterable(ApiClient.Listing::items)
                    .collect()
                    .with(Collectors.mapping(Stored::uid, Collectors.toSet()))
                    .map(uids -> Optional.of(uids).filter(any -> !endpoints.all().isEmpty())));
  }

  /** Logs a problem that is being retried: one line, however many watches and calls meet it. */
  public void report(String problem) {
    Instant now = Instant.now();
    reported.values().removeIf(at -> at.plus(REPEAT_PROBLEM).isBefore(now));
    if (!problem.isEmpty() && !closed && reported.putIfAbsent(problem, now) == null) {
      LOG.warn("Retrying: {}", problem);
    }
  }

  /** Reports a write to the home namespace that failed. */
  public void reportHome(Throwable failure) {
    report(
        ApiException.hasCode(failure, 404)
            ? "the home namespace "
                + settings.homeNamespace()
                + " does not exist; run `tenure install`"
            : ApiException.advice(failure));
  }

  public Future<Void> close() {
    closed = true;
    provider.close();
    feeds.values().forEach(Feed::close);
    return api.close();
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

  void watchRestarted(String kind, boolean relist) {
    meters.watchRestarted(kind, relist);
  }

  private Feed feed(String export, Kind<?> kind) {
    String path = kind.path("");
    Multi<Endpoints> endpoints = Multi.createFrom().deferred(() -> provider.endpoints(export));
    return feeds.computeIfAbsent(
        provider.selector(export) + " " + path,
        name -> new Feed(this, kind.toString(), provider, endpoints, root -> root + path));
  }
}
