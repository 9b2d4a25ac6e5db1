package runtime.engine;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import kube.Key;
import kube.client.ObjectVersion;
import metrics.ControllerMeters;
import metrics.history.RunReport;
import metrics.history.RunReport.Result;
import metrics.tracing.RunTrace;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import replicas.OwnedWorkspaces;
import replicas.Ownership;
import runtime.engine.queue.FairQueue;
import runtime.engine.queue.Requeue;
import settings.text.Durations;
import util.Contexts;

/** Decides when each key of one controller runs: never twice at once, and workspaces in turn. */
final class Scheduler {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  /** Runs that may start in one turn of the event loop, if all complete without waiting. */
  private static final int BURST = 64;

  private final Registration<?> controller;
  private final Environment environment;
  private final Context context;
  private final Ownership ownership;
  private final Function<KeyState, Run<?>> newRun;
  private final Consumer<String> onIdleWorkspace;
  private final ControllerMeters meters;
  private final Map<String, Map<Key, KeyState>> slots = new HashMap<>();
  private final FairQueue<KeyState> queue;
  private final Set<KeyState> running = new HashSet<>();
  private @Nullable Promise<Void> stopping;

  /**
   * The workspaces that the controller has been told it holds. A gained one runs nothing before it
   * is here, since that news queues all its objects, which would then run twice.
   */
  private OwnedWorkspaces announced = OwnedWorkspaces.NONE;

  private boolean open;
  private boolean pumping;

  Scheduler(
      Registration<?> controller,
      Environment environment,
      Context context,
      Ownership ownership,
      Function<KeyState, Run<?>> newRun,
      Consumer<String> onIdleWorkspace) {
    this.controller = controller;
    this.environment = environment;
    this.context = context;
    this.ownership = ownership;
    this.newRun = newRun;
    this.onIdleWorkspace = onIdleWorkspace;
    queue =
        new FairQueue<>(
            controller.options.workers(),
            controller.options.spareWorkers(),
            controller.options.workersPerWorkspace,
            environment.kube().provider()::tenantOf);
    meters =
        environment
            .meters()
            .controller(controller.name, controller.kind.name(), controller.options.workers());
  }

  /** Lets runs start. Until now keys only queue, whichever replica's they turn out to be. */
  void open() {
    open = stopping == null;
    pumpSoon();
  }

  boolean hasWork(String workspace) {
    return slots.containsKey(workspace);
  }

  /** Whether the key's object could not be decoded, so that any change to it is worth a run. */
  boolean awaitsCorrection(Key key) {
    KeyState state = find(key);
    return state != null && state.undecodable;
  }

  /** Ends the wait of the keys that found no path for their workspace. */
  void pathResolved(String workspace) {
    for (KeyState state : slots.getOrDefault(workspace, Map.of()).values()) {
      if (state.pathless) {
        enqueue(state.key, "workspace path");
      }
    }
  }

  /** The same in every workspace, as when a shard has been listed. */
  void shardListed() {
    slots.keySet().forEach(this::pathResolved);
  }

  void enqueue(Key key, String cause) {
    if (accepts(key)) {
      KeyState state = slotOf(key);
      state.attempts = state.attempts.withoutMisses();
      schedule(state, cause);
    }
  }

  /** Queues the report that a uid has left a key. */
  void gone(Key key, String uid, String cause) {
    if (accepts(key)) {
      slotOf(key).gone.add(uid);
      enqueue(key, cause);
    }
  }

  /** Queues a key, unless the change turns out to be what its run in flight wrote. */
  void touch(Key key, String cause) {
    KeyState state = find(key);
    if (state != null && state.run != null) {
      state.touched = true;
    } else {
      enqueue(key, cause);
    }
  }

  /** Takes note of a change to an object that causes no run. */
  void changedAside(ObjectVersion object) {
    if (object.isWhole()) {
      meters.restated(object.key(), object.health());
    }
  }

  /** Cancels the runs and timers of workspaces that this replica no longer holds. */
  void keepOnly(OwnedWorkspaces owned) {
    announced = owned;
    if (owned.isEmpty()) {
      meters.holdsNothing();
    } else {
      meters.holds(owned::holds);
    }
    for (String workspace : List.copyOf(slots.keySet())) {
      if (!owned.holds(workspace)) {
        List.copyOf(slots.getOrDefault(workspace, Map.of()).values()).forEach(this::abandon);
      }
    }
  }

  /** Starts nothing new, and gives what runs some time before it is cancelled. */
  Future<Void> stop() {
    Promise<Void> stopped = Promise.promise();
    stopping = stopped;
    open = false;
    slots.values().forEach(keys -> keys.values().forEach(KeyState::cancelTimer));
    if (running.isEmpty()) {
      return Future.succeededFuture();
    }
    Cancellable grace =
        environment
            .clock()
            .after(
                context,
                environment.timeouts().shutdown(),
                () -> {
                  keepOnly(OwnedWorkspaces.NONE);
                  // A blocking call may outlast its run, and is interrupted as its pool closes.
                  stopped.tryComplete();
                });
    return stopped.future().andThen(done -> grace.cancel());
  }

  private boolean accepts(Key key) {
    String id = key.workspace();
    return stopping == null && (!open || (announced.holds(id) && ownership.now().holds(id)));
  }

  private @Nullable KeyState find(Key key) {
    return slots.getOrDefault(key.workspace(), Map.of()).get(key);
  }

  private KeyState slotOf(Key key) {
    return slots
        .computeIfAbsent(key.workspace(), id -> new HashMap<>(4))
        .computeIfAbsent(key, KeyState::new);
  }

  private void schedule(KeyState state, String cause) {
    state.trace =
        environment
            .meters()
            .traces()
            .woken(state.trace, context, controller.name, state.key, cause);
    state.cancelTimer();
    if (state.cause == null) {
      state.cause = cause;
      state.queuedAt = System.nanoTime();
      if (state.run == null) {
        line(state);
      }
    }
  }

  private void line(KeyState state) {
    queue.add(state.key.workspace(), state);
    meters.queued(queue.size());
    pumpSoon();
  }

  /** Never inline: the caller may be halfway through a batch of changes. */
  private void pumpSoon() {
    if (!pumping && canStart()) {
      pumping = true;
      Contexts.later(context, this::pump);
    }
  }

  private boolean canStart() {
    return open && queue.canTake();
  }

  private void pump() {
    for (int started = 0; started < BURST && canStart(); started++) {
      FairQueue.Turn<KeyState> turn = queue.take();
      KeyState state = turn.item();
      if (accepts(state.key)) {
        start(turn);
      } else {
        queue.done(turn);
        remove(state);
        meters.queued(queue.size());
      }
    }
    pumping = false;
    pumpSoon();
  }

  private void start(FairQueue.Turn<KeyState> turn) {
    KeyState state = turn.item();
    String cause = requireNonNull(state.cause);
    long began = System.nanoTime();
    long waited = began - state.queuedAt;
    Run<?> run = newRun.apply(state);
    RunTrace trace = state.trace;
    state.trace = null;
    state.cause = null;
    state.touched = false;
    state.undecodable = false;
    state.pathless = false;
    state.run = run;
    running.add(state);
    meters.started(run, queue.size());
    run.start(
        requeue -> {
          Key key = state.key;
          RunReport report =
              new RunReport(
                  key.workspace(),
                  run.path(),
                  key.namespace(),
                  key.name(),
                  cause,
                  waited,
                  System.nanoTime() - began,
                  requeue.result(),
                  run.detail(),
                  requeue.delay(),
                  run.status(),
                  trace == null ? "" : trace.id());
          meters.finished(run, report);
          if (trace != null) {
            trace.end(report);
          }
          queue.done(turn);
          finished(state, run, requeue);
        });
  }

  private void finished(KeyState state, Run<?> run, Requeue requeue) {
    running.remove(state);
    state.run = null;
    state.attempts = requeue.attempts();
    log(state, run, requeue);
    if (stopping == null && failed(requeue.result())) {
      run.tellFailure();
    }
    Duration delay = requeue.delay();
    if (!accepts(state.key)) {
      remove(state);
    } else if (state.cause != null) {
      line(state);
    } else if (state.touched && run.isOutdated()) {
      schedule(state, "changed during the run");
    } else if (delay == null) {
      remove(state);
    } else if (delay.isZero()) {
      schedule(state, requeue.cause());
    } else {
      state.timer =
          environment.clock().after(context, delay, () -> schedule(state, requeue.cause()));
    }
    if (stopping != null && running.isEmpty()) {
      stopping.tryComplete();
    }
    pumpSoon();
  }

  private static boolean failed(Result result) {
    return result == Result.ERROR || result == Result.PANIC || result == Result.TIMEOUT;
  }

  private void log(KeyState state, Run<?> run, Requeue requeue) {
    Result result = requeue.result();
    boolean failed = failed(result);
    boolean warns = failed && stopping == null;
    if (warns || LOG.isDebugEnabled()) {
      String next = requeue.delay() == null ? "the next event" : Durations.format(requeue.delay());
      (warns ? LOG.atWarn() : LOG.atDebug())
          .addKeyValue("controller", controller.name)
          .addKeyValue("workspace", run.path())
          .addKeyValue("object", state.key.name())
          .setCause(warns ? run.bug() : null)
          .log(
              failed
                  ? "Reconcile failed (failure "
                      + state.attempts.failures()
                      + ", retry in "
                      + next
                      + "): "
                      + run.detail()
                  : "Run ended " + result + ", again after " + next);
    }
  }

  private void abandon(KeyState state) {
    if (state.run != null) {
      state.run.cancel();
    } else if (state.cause == null) {
      state.cancelTimer();
      remove(state);
    }
    // A queued key stays in line, and is dropped when its turn comes.
  }

  private void remove(KeyState state) {
    String workspace = state.key.workspace();
    Map<Key, KeyState> keys = requireNonNull(slots.get(workspace));
    keys.remove(state.key);
    if (state.trace != null) {
      state.trace.end(null);
    }
    if (keys.isEmpty()) {
      slots.remove(workspace);
      onIdleWorkspace.accept(workspace);
    }
  }
}
