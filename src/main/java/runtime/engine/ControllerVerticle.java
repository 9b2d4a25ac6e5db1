package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import kube.Key;
import kube.Workspace;
import kube.client.Failures;
import kube.client.ObjectVersion;
import kube.watch.Interest;
import kube.watch.Update;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import replicas.OwnedWorkspaces;
import replicas.Ownership;
import runtime.Loop;
import runtime.View;
import runtime.engine.patch.MergePatch;
import util.Contexts;
import util.ExponentialBackoff;

/** Runs one controller on one event loop: watch, cache, queue, run. */
public final class ControllerVerticle<T extends HasMetadata> extends VerticleBase
    implements Sources.Owner {

  private static final Logger LOG = LoggerFactory.getLogger(ControllerVerticle.class);
  private static final int MOST_THREADS = 256;

  private final Registration<T> controller;
  private final Environment environment;
  private final Ownership ownership;
  private final Kube kube;
  private final String watchCause;
  private final List<Cancellable> subscriptions = new ArrayList<>();

  private final Sources sources;
  private @Nullable Scheduler scheduler;
  private @Nullable UnlistedCreates unlisted;
  private @Nullable WorkerExecutor workerPool;
  private @Nullable Cancellable pathRetry;
  private @Nullable OwnedWorkspaces owned;

  /** Signalled keys wait here until one proves to be ours: a replica starts with no workspaces. */
  private @Nullable Map<Key, String> early = new LinkedHashMap<>();

  private int pathMisses;
  private int startsPending;
  private boolean ready;
  private volatile String problem = "it is starting";

  public ControllerVerticle(
      Registration<T> controller, Environment environment, Ownership ownership) {
    this.controller = controller;
    this.environment = environment;
    this.ownership = ownership;
    kube = environment.kube();
    watchCause = "watch of " + controller.kind.name();
    sources = new Sources(controller, kube, this);
    sources.own().triggers(this::ownKindChanged);
  }

  /** Why it cannot work at present, in one line; empty if it can. Safe from any thread. */
  public String problem() {
    return problem;
  }

  @Override
  public Future<?> start() {
    unlisted = new UnlistedCreates(environment, context);
    scheduler =
        new Scheduler(
            controller,
            environment,
            context,
            ownership,
            state -> new Run<>(controller, environment, sources, ownership, state, context),
            sources::forgetIfUnused);
    startsPending = controller.options.starts.size();
    controller.options.starts.forEach(start -> begin(start, 1));
    for (Source source : sources.all()) {
      Interest interest = new Interest(key -> sources.needsWhole(source, key), Set.of());
      keep(
          kube.watch(source.export(), source.kind(), source.selection(), interest)
              .subscribe()
              .with(updates -> apply(source, updates)));
    }
    sources.all().stream()
        .map(Source::export)
        .distinct()
        .forEach(
            export -> keep(kube.provider().engagements(export).subscribe().with(this::engaged)));
    keep(ownership.changes().subscribe().with(this::shareChanged));
    controller.externalKeys.attach(context, this::signalled);
    warnIfNeverServed();
    return Future.succeededFuture();
  }

  @Override
  public Future<?> stop() {
    problem = "it has stopped";
    controller.externalKeys.detach();
    sources.all().forEach(source -> source.mapping().close());
    subscriptions.forEach(Cancellable::cancel);
    absences().cancel();
    if (pathRetry != null) {
      pathRetry.cancel();
    }
    return scheduler().stop();
  }

  private void warnIfNeverServed() {
    Workspace root = kube.provider().find(controller.options.export, "root");
    if (!controller.kind.namespaced()
        && root != null
        && kube.provider().isClusterScope(root.id())
        && !kube.inScope(root)) {
      LOG.warn(
          "Controller {} will reconcile nothing: {} are cluster-scoped, so add root to workspaces",
          controller.name,
          controller.kind);
    }
  }

  /** It is made on first use, and Vert.x closes it with this verticle. */
  @Override
  public WorkerExecutor workerPool() {
    if (workerPool == null) {
      ControllerOptions<T> options = controller.options;
      workerPool =
          vertx.createSharedWorkerExecutor(
              environment.instance() + "-blocking-" + controller.name,
              (int) Math.min(MOST_THREADS, (long) options.workers() + options.spareWorkers()),
              requireNonNullElse(options.timeout, environment.timeouts().run()).toMillis() + 1,
              TimeUnit.MILLISECONDS);
    }
    return workerPool;
  }

  private void begin(Function<Loop, Uni<?>> start, int attempt) {
    keep(
        Uni.createFrom()
            .deferred(() -> start.apply(this))
            .emitOn(Contexts.executor(context))
            .subscribe()
            .with(
                done -> {
                  startsPending--;
                  openIfReady(true);
                },
                failure -> {
                  kube.problems()
                      .report(
                          "controller "
                              + controller.name
                              + " waits to start: "
                              + Failures.advice(failure));
                  Duration delay = ExponentialBackoff.DEFAULT.delay(Math.min(attempt, 5));
                  keep(environment.clock().after(context, delay, () -> begin(start, attempt + 1)));
                }));
  }

  private void apply(Source source, List<Update> updates) {
    updates.forEach(source::apply);
    retryPathsLater();
    openIfReady(updates.get(updates.size() - 1) instanceof Update.State);
  }

  private void openIfReady(boolean states) {
    if (!ready && startsPending == 0 && sources.all().stream().allMatch(Source::ready)) {
      ready = true;
    }
    if (states) {
      problem =
          sources.all().stream()
              .map(Source::problem)
              .filter(text -> !text.isEmpty())
              .findFirst()
              .orElse(ready ? "" : "it is starting");
      ownership.serving(problem.isEmpty());
    }
    if (ready && owned != null) {
      scheduler().open();
    }
  }

  /**
   * Decides what a change of the controller's own kind does to its key. A change that a run's write
   * of status or metadata can cause must not run it again, or every run would cause the next.
   *
   * <ul>
   *   <li>A uid that has left the key is reported as gone, if anyone asks.
   *   <li>A create, a delete and a change of the spec or of the deletion state run the key.
   *   <li>Any other change runs it only if someone else made it, and it matters to this controller.
   * </ul>
   *
   * @param known whether the key's own run has written this version or a later one
   */
  private void ownKindChanged(
      @Nullable ObjectVersion before, @Nullable ObjectVersion after, boolean known) {
    Key key = requireNonNull(after == null ? before : after).key();
    boolean same = before != null && after != null && before.uid().equals(after.uid());
    if (before != null && !same && controller.options.gone != null) {
      sources.resolve(controller.options.export, key.workspace());
      scheduler().gone(key, before.uid(), watchCause);
    } else if (before == null
        || after == null
        || !same
        || asksForRun(before, after, known)
        || scheduler().awaitsCorrection(key)) {
      scheduler().enqueue(key, watchCause);
    } else if (!known && (controller.options.anyChange || after.generation() == 0)) {
      // Kinds such as ConfigMap have no generation, so any change may be to their content.
      if (controller.options.anyChange || !MergePatch.hasSameContent(before, after)) {
        scheduler().touch(key, watchCause);
      } else {
        scheduler().changedAside(after);
      }
    } else if (!known) {
      scheduler().changedAside(after);
    }
  }

  private boolean asksForRun(ObjectVersion before, ObjectVersion after, boolean known) {
    return before.generation() != after.generation()
        || (after.deleting() && !before.deleting())
        || (controller.options.only != null
            && !passesOnly(before)
            && (after.isWhole() ? passesOnly(after) : !known));
  }

  private boolean passesOnly(ObjectVersion object) {
    Predicate<T> only = requireNonNull(controller.options.only);
    return object.isWhole()
        && Callbacks.call(
            () -> only.test(object.as(controller.kind.type())), failsItsOwnRun -> false);
  }

  /** A workspace whose path has just resolved or changed runs again under the new one. */
  private void engaged(Workspace workspace) {
    String id = workspace.id();
    if (sources.lastKnown(id) != null) {
      sources.resolve(controller.options.export, id);
    }
    sources.all().forEach(source -> source.mapping().release(id));
    scheduler().pathResolved(id);
  }

  @Override
  public void moved(String workspace) {
    enqueueWorkspace(workspace, "workspace path");
  }

  @Override
  public void shardListed() {
    scheduler().shardListed();
  }

  @Override
  public boolean hasWork(String workspace) {
    return scheduler().hasWork(workspace);
  }

  @Override
  public boolean expects(String workspace) {
    return ownership.expects(workspace);
  }

  @Override
  public UnlistedCreates absences() {
    return requireNonNull(unlisted);
  }

  private void retryPathsLater() {
    if (pathRetry != null) {
      return;
    } else if (sources.all().stream().allMatch(source -> source.mapping().unresolved().isEmpty())) {
      pathMisses = 0;
      return;
    }
    Duration delay = controller.options.backoff.delay(++pathMisses);
    pathRetry = environment.clock().after(context, delay, this::retryPaths);
  }

  private void retryPaths() {
    pathRetry = null;
    for (Source source : sources.all()) {
      List.copyOf(source.mapping().unresolved()).forEach(source.mapping()::release);
    }
    retryPathsLater();
  }

  private void shareChanged(OwnedWorkspaces next) {
    OwnedWorkspaces before = requireNonNullElse(owned, OwnedWorkspaces.NONE);
    owned = next;
    scheduler().keepOnly(next);
    for (String id : List.copyOf(sources.own().cache().workspaces())) {
      if (next.holds(id) && next.term(id) != before.term(id)) {
        enqueueWorkspace(id, "workspace gained");
      }
    }
    if (early != null && early.keySet().stream().anyMatch(key -> next.holds(key.workspace()))) {
      releaseEarly(early);
    }
    openIfReady(false);
  }

  private void signalled(Key key, String cause) {
    if (early == null) {
      enqueue(key, cause);
      return;
    }
    early.putIfAbsent(placed(key), cause);
    if (owned != null && owned.holds(key.workspace())) {
      releaseEarly(early);
    }
  }

  private void releaseEarly(Map<Key, String> keys) {
    early = null;
    keys.forEach(scheduler()::enqueue);
  }

  private Key placed(Key key) {
    if (key.workspace().isEmpty()) {
      throw new IllegalArgumentException("the key " + key + " names no workspace");
    }
    return kube.provider().place(controller.kind, key.workspace(), key.namespace(), key.name());
  }

  private void enqueueWorkspace(String id, String cause) {
    sources.own().cache().in(id).forEach(object -> scheduler().enqueue(object.key(), cause));
  }

  private void keep(Cancellable subscription) {
    subscriptions.add(subscription);
  }

  private Scheduler scheduler() {
    return requireNonNull(scheduler);
  }

  @Override
  public Vertx vertx() {
    return vertx;
  }

  @Override
  public void enqueue(Key key, String cause) {
    scheduler().enqueue(placed(key), cause);
  }

  @Override
  public void enqueueAll(String cause) {
    List.copyOf(sources.own().cache().workspaces()).forEach(id -> enqueueWorkspace(id, cause));
  }

  @Override
  public View view(String workspace) {
    return new CacheView(sources, sources.newReads(), export -> workspace);
  }

  @Override
  public Optional<Workspace> workspace(String id) {
    return Optional.ofNullable(kube.provider().workspace(controller.options.export, id));
  }

  @Override
  public Optional<Workspace> workspaceAt(String path) {
    return Optional.ofNullable(kube.provider().find(controller.options.export, path));
  }

  @Override
  public Multi<Workspace> engagements() {
    return kube.provider().engagements(controller.options.export);
  }

  @Override
  public Uni<Optional<Set<String>>> liveUids() {
    return kube.liveUids(controller.options.export, controller.kind);
  }
}
