package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import bus.Caller;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.Key;
import kube.Kind;
import kube.NotKnownException;
import kube.UndecodableException;
import kube.Workspace;
import kube.client.Failures;
import kube.client.ObjectVersion;
import metrics.history.Health;
import metrics.history.RunReport.Result;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;
import replicas.Ownership;
import runtime.Outcome;
import runtime.Request;
import runtime.engine.queue.Requeue;
import runtime.engine.queue.Requeue.End;
import settings.text.Durations;
import util.Contexts;
import util.Unis;
import util.VertxInternals;

/**
 * One run of one key: resolve the path, check scope, report what is gone, check Only, add the
 * finalizer, reconcile, remove the finalizer. It has a context of its own on the controller's event
 * loop, so that what a library keeps in a context's locals reaches no other run.
 */
final class Run<T extends HasMetadata> {
  private static final Logger LOG = LoggerFactory.getLogger(Run.class);

  private final Registration<T> controller;
  private final Environment environment;
  private final Sources sources;
  private final Ownership ownership;
  private final KeyState state;
  private final Context home;
  private final Context context;
  private final RunReads reads;
  private final BlockingCalls blocking;
  private @Nullable RunRequest current;

  /** The reconciler has been called, so a failure from now on is one for the error status. */
  private boolean reconciling;

  private @Nullable Consumer<Requeue> onEnd;
  private @Nullable Cancellable work;
  private @Nullable Cancellable deadline;
  private @Nullable Workspace workspace;
  private @Nullable ObjectVersion object;
  private @Nullable Throwable thrown;
  private Map<String, String> labels = Map.of();
  private Outcome outcome = Outcome.DONE;
  private String detail = "";

  Run(
      Registration<T> controller,
      Environment environment,
      Sources sources,
      Ownership ownership,
      KeyState state,
      Context home) {
    this.controller = controller;
    this.environment = environment;
    this.sources = sources;
    this.ownership = ownership;
    this.state = state;
    this.home = home;
    context = state.trace == null ? VertxInternals.duplicate(home) : state.trace.start();
    reads = sources.newReads();
    blocking = new BlockingCalls(sources.loop()::workerPool);
  }

  void start(Consumer<Requeue> ended) {
    onEnd = ended;
    Contexts.run(
        context,
        () ->
            work =
                Uni.createFrom()
                    .deferred(this::enter)
                    .subscribe()
                    .with(
                        labelled(),
                        end -> Contexts.run(home, () -> succeed(end)),
                        failure -> Contexts.run(home, () -> fail(failure))));
    if (onEnd != null) {
      Duration limit = requireNonNullElse(controller.options.timeout, environment.timeouts().run());
      deadline = environment.clock().after(home, limit, () -> expire(limit));
    }
  }

  void cancel() {
    end(() -> Requeue.cancelled(state.attempts));
  }

  /** Mutiny's context follows a chain onto other threads, and labels its calls of Leases. */
  private io.smallrye.mutiny.Context labelled() {
    Supplier<Caller.Reconcile> caller = this::caller;
    return io.smallrye.mutiny.Context.of(Caller.HEADER, caller);
  }

  /** Starts a chain of the application's as part of this run, and answers on the run's context. */
  <V> Future<V> subscribe(Uni<V> chain) {
    Promise<V> result = Promise.promise();
    chain.emitOn(this::execute).subscribe().with(labelled(), result::complete, result::fail);
    return result.future();
  }

  private RunRequest open(Workspace in) {
    current = new RunRequest(new RunAccess(controller, sources, this, in));
    return current;
  }

  private Uni<End> enter() {
    String id = state.key.workspace();
    boolean exists = sources.own().cache().get(state.key) != null;
    Workspace found = sources.resolve(controller.options.export, id);
    workspace = found != null || exists || state.gone.isEmpty() ? found : sources.lastKnown(id);
    if (workspace == null && !exists && state.gone.isEmpty() && sources.own().mayHide(id)) {
      return item(End.NOT_KNOWN).invoke(() -> state.pathless = true);
    } else if (workspace == null) {
      state.pathless = true;
      return item(exists ? End.NO_PATH : state.gone.isEmpty() ? End.IGNORED : End.OUT_OF_SCOPE);
    } else if (!environment.kube().inScope(workspace)) {
      // The config's answer for a verified path changes only with the path, which is an event.
      return workspace.verified() ? item(End.IGNORED) : letGo(workspace);
    }
    sources.requireListed(id);
    Function<Workspace, Uni<Boolean>> scope = controller.options.scope;
    RunRequest request = open(workspace);
    return scope == null
        ? reportGone(request, false)
        : call(() -> scope.apply(request.workspace()))
            .chain(accepted -> accepted ? reportGone(request, false) : item(End.OUT_OF_SCOPE));
  }

  /**
   * Removes the finalizer, without a reconcile, in an unverified workspace whose binding is being
   * deleted. Its path can no longer be verified, so the binding would otherwise never go.
   */
  private Uni<End> letGo(Workspace unverified) {
    String finalizer = controller.options.finalizer;
    ObjectVersion cached = sources.own().cache().get(state.key);
    if (finalizer.isEmpty() || cached == null || !cached.deleting()) {
      return item(End.OUT_OF_SCOPE);
    } else if (!environment
        .kube()
        .provider()
        .isUnbinding(controller.options.export, unverified.id())) {
      return item(End.NO_PATH);
    }
    RunRequest request = open(unverified);
    return withWhole(
        cached,
        whole ->
            decode(whole).hasFinalizer(finalizer)
                ? request.setFinalizer(false).replaceWith(End.IGNORED)
                : item(End.IGNORED));
  }

  /** Goes on with the run's object once it is whole and there is room to work on it. */
  private Uni<End> withWhole(ObjectVersion cached, Function<ObjectVersion, Uni<End>> next) {
    object = cached;
    Duration wait = sources.pace().turnOf(cached.size(), System.nanoTime());
    return wait.isZero()
        ? whenLoaded(cached, next)
        : Contexts.delay(home.owner(), wait)
            .emitOn(this::execute)
            .chain(() -> whenLoaded(cached, next));
  }

  private Uni<End> whenLoaded(ObjectVersion cached, Function<ObjectVersion, Uni<End>> next) {
    if (cached.isWhole()) {
      return cached.size() <= RunMemory.SMALL
          ? next.apply(cached)
          : reads.makeRoomFor(cached).emitOn(this::execute).chain(() -> next.apply(cached));
    }
    return reads
        .load(sources.own(), List.of(cached))
        .emitOn(this::execute)
        .chain(
            found -> {
              // If it has gone or been replaced, the watch is about to say so.
              if (found.isEmpty() || !found.get(0).uid().equals(cached.uid())) {
                return item(End.IGNORED);
              }
              object = found.get(0);
              return next.apply(object);
            });
  }

  private Uni<End> reportGone(RunRequest request, boolean reported) {
    BiFunction<Optional<String>, Request, Uni<?>> cleanUp = controller.options.gone;
    if (cleanUp != null && !state.gone.isEmpty()) {
      String uid = state.gone.get(0);
      return unlessUnselected(uid::equals, () -> cleanUp.apply(Optional.of(uid), request))
          .invoke(() -> state.gone.remove(uid))
          .emitOn(Contexts.executor(context))
          .chain(() -> reportGone(request, true));
    }
    ObjectVersion cached = sources.own().cache().get(state.key);
    if (cached != null) {
      return withWhole(cached, whole -> reconcile(request, whole));
    }
    return cleanUp == null || reported
        ? item(End.GONE)
        : unlessUnselected(any -> true, () -> cleanUp.apply(Optional.empty(), request))
            .replaceWith(End.GONE);
  }

  /** A watch shows an object that leaves its selector as deleted, so the server is asked first. */
  private Uni<Void> unlessUnselected(Predicate<String> uid, Supplier<Uni<?>> cleanUp) {
    return sources
        .own()
        .findUnselected(state.key)
        .emitOn(this::execute)
        .chain(
            found ->
                found.map(ObjectVersion::uid).filter(uid).isPresent()
                    ? Unis.done()
                    : call(() -> cleanUp.get().replaceWithVoid()));
  }

  private Uni<End> reconcile(RunRequest request, ObjectVersion stored) {
    T decoded = decode(stored);
    labels = Map.copyOf(requireNonNullElse(decoded.getMetadata().getLabels(), Map.of()));
    String finalizer = controller.options.finalizer;
    boolean finalizes = !finalizer.isEmpty() && decoded.hasFinalizer(finalizer);
    Predicate<T> only = controller.options.only;
    if (only != null && !(finalizes && stored.deleting()) && !only.test(decoded)) {
      return item(End.IGNORED);
    }
    if (!finalizer.isEmpty() && !finalizes && !stored.deleting()) {
      return request
          .setFinalizer(true)
          .chain(exists -> exists ? reconcileFinalized(request) : item(End.IGNORED));
    }
    // A reconciler may change its copy, so one that is called again gets another.
    Iterator<T> copies = Stream.iterate(decoded, used -> decode(requireNonNull(object))).iterator();
    reconciling = true;
    return call(() -> controller.reconciler.reconcile(copies.next(), request))
        .chain(
            result -> {
              outcome = requireNonNull(result, "the reconciler gave no outcome");
              if (result instanceof Outcome.Rejected rejected) {
                request.notice(rejected.reason(), rejected.message());
              }
              boolean keeps =
                  result instanceof Outcome.Waiting
                      || result instanceof Outcome.Rejected
                      || result instanceof Outcome.Again;
              return finalizes && stored.deleting() && !keeps
                  ? blocking
                      .idle()
                      .chain(() -> request.setFinalizer(false))
                      .replaceWith(End.RECONCILED)
                  : item(End.RECONCILED);
            });
  }

  private T decode(ObjectVersion stored) {
    try {
      return stored.as(controller.kind.type());
    } catch (UndecodableException e) {
      state.undecodable = true;
      throw e;
    }
  }

  private Uni<End> reconcileFinalized(RunRequest request) {
    ObjectVersion written = requireNonNull(object);
    if (!written.as(controller.kind.type()).hasFinalizer(controller.options.finalizer)) {
      throw new IllegalStateException("the server did not keep the finalizer");
    }
    return reconcile(request, written);
  }

  /**
   * Calls the application, and comes back to this run's context wherever that completes. If it asks
   * a view for what is not cached, that is read and the application is called again.
   */
  private <V> Uni<V> call(Supplier<Uni<V>> application) {
    return Callbacks.<Uni<V>>call(
            () ->
                requireNonNull(application.get(), "a callback returned null instead of a Uni")
                    .emitOn(this::execute),
            fault -> {
              thrown = fault;
              return Uni.createFrom().failure(fault);
            })
        .onFailure(RunReads.Missing.class)
        .recoverWithUni(
            missed -> {
              thrown = null;
              return missed.load.emitOn(this::execute).chain(() -> call(application));
            });
  }

  private void succeed(End end) {
    boolean deleting = object != null && object.deleting();
    end(() -> Requeue.of(end, outcome, deleting, state.attempts, controller.options.backoff));
  }

  private void fail(Throwable failure) {
    if (failure instanceof NotKnownException) {
      thrown = null;
      state.pathless = true;
      detail = "waiting: " + failure.getMessage();
      succeed(End.NOT_KNOWN);
      return;
    } else if (failure instanceof OutOfMemoryError) {
      environment.kube().problems().isFatal(failure);
    }
    Result result = failure.equals(thrown) ? Result.PANIC : Result.ERROR;
    boolean mistake =
        failure instanceof Error
            || failure instanceof NullPointerException
            || failure instanceof ClassCastException
            || failure instanceof IndexOutOfBoundsException;
    thrown = mistake || result == Result.PANIC ? failure : null;
    endInFailure(result, failure);
  }

  private void expire(Duration limit) {
    endInFailure(Result.TIMEOUT, new TimeoutException("no result in " + Durations.format(limit)));
  }

  private void endInFailure(Result result, Throwable failure) {
    Supplier<Requeue> verdict =
        () -> {
          detail = Failures.advice(failure);
          return Requeue.of(result, failure, state.attempts, controller.options.backoff);
        };
    BiFunction<T, Throwable, @Nullable Object> errorStatus = controller.options.errorStatus;
    if (!holdsWorkspace()) {
      cancel();
    } else if (errorStatus == null || !reconciling || onEnd == null || Requeue.isRoutine(failure)) {
      end(verdict);
    } else {
      reconciling = false;
      stopWork();
      RunRequest last = open(requireNonNull(workspace));
      Uni<Void> written =
          Uni.createFrom()
              .item(() -> errorStatus.apply(decode(requireNonNull(object)), failure))
              .onItem()
              .ifNotNull()
              .transformToUni(last::applyStatus);
      subscribe(written)
          .onFailure(
              unwritten -> log().log("No error status was written: {}", Failures.advice(unwritten)))
          .onComplete(any -> Contexts.run(home, () -> end(verdict)));
    }
  }

  private LoggingEventBuilder log() {
    return LOG.atWarn()
        .addKeyValue("controller", controller.name)
        .addKeyValue("workspace", path())
        .addKeyValue("object", state.key.name());
  }

  /** An error's text may name the host's files or others' objects, so tenants get none of it. */
  void tellFailure() {
    tell("ReconcileFailed", state.undecodable ? detail : "the operator will try again");
  }

  private void end(Supplier<Requeue> verdict) {
    Consumer<Requeue> ended = onEnd;
    if (ended != null) {
      onEnd = null;
      stopWork();
      Requeue requeue = verdict.get();
      if (!blocking.isIdle()) {
        log().log("The run is over, and its key waits for a blocking call to return");
      }
      blocking.whenIdle(
          () -> {
            reads.release();
            Contexts.run(home, () -> ended.accept(requeue));
          });
    }
  }

  private void stopWork() {
    if (current != null) {
      current.close();
    }
    if (deadline != null) {
      deadline.cancel();
    }
    if (work != null) {
      work.cancel();
    }
  }

  Caller.Reconcile caller() {
    return new Caller.Reconcile(
        controller.kind.group(), controller.kind.name(), state.key.name(), path(), labels);
  }

  private void tell(String reason, String message) {
    if (object != null) {
      environment
          .notices()
          .warn(
              controller.name, controller.options.export, controller.kind, object, reason, message);
    }
  }

  private static Uni<End> item(End end) {
    return Uni.createFrom().item(end);
  }

  /** Runs a task on this run's context, from any thread. */
  void execute(Runnable task) {
    Contexts.run(context, task);
  }

  Context context() {
    return context;
  }

  /** Whether the workspace is still this replica's, which it can cease to be at any instant. */
  boolean holdsWorkspace() {
    return ownership.now().holds(state.key.workspace());
  }

  /** Tells the application's listener of a write that is being sent. */
  void writing(String verb, Kind<?> kind, Key key, String subresource) {
    Consumer<String> listener = environment.onWrite();
    if (listener != null) {
      listener.accept(verb + " " + kind.plural() + "/" + key.name() + subresource);
    }
  }

  Instant now() {
    return environment.clock().now();
  }

  BlockingCalls blocking() {
    return blocking;
  }

  /** Whether the cache has moved past the version that this run last read or wrote. */
  boolean isOutdated() {
    ObjectVersion cached = sources.own().cache().get(state.key);
    return cached != null && (object == null || !cached.version().equals(object.version()));
  }

  Key key() {
    return state.key;
  }

  @Nullable ObjectVersion object() {
    return object;
  }

  void wrote(ObjectVersion version) {
    object = version;
  }

  void note(String reason, String message) {
    detail = reason + ": " + message;
  }

  void notice(String reason, String message) {
    note(reason, message);
    tell(reason, message);
  }

  String path() {
    return workspace == null ? "" : workspace.path();
  }

  RunReads reads() {
    return reads;
  }

  String detail() {
    if (workspace == null || workspace.verified() || detail.contains(workspace.doubt())) {
      return detail;
    }
    return detail + (detail.isEmpty() ? "" : "; ") + workspace.doubt();
  }

  /** What the object says of itself, as the run leaves it. */
  Health status() {
    ObjectVersion cached = sources.own().cache().get(state.key);
    ObjectVersion last = cached == null || cached.isWhole() || object == null ? cached : object;
    Health status = last == null ? Health.GONE : last.health();
    boolean held = last != null && last.deleting() && outcome instanceof Outcome.Waiting;
    return held && !status.state().isTrouble()
        ? new Health(Health.State.WAITING, "Deleting: the controller keeps its finalizer")
        : status;
  }

  /** What the application threw, which deserves a stack trace where a failed call does not. */
  @Nullable Throwable bug() {
    return thrown;
  }
}
