package runtime;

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
import kube.Contexts;
import kube.Holding;
import kube.Key;
import kube.Share;
import metrics.ControllerMeters;
import metrics.RunReport;
import metrics.RunReport.Result;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.Durations;

/** Decides when each key of one controller runs: never twice at once, and workspaces in turn. */
final class Scheduler {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  /** Runs that may start in one turn of the event loop, if all complete without waiting. */
  private static final int BURST = 64;

  private final Registration<?> controller;
  private final Environment environment;
  private final Context context;
  private final Share share;
  private final Function<Slot, Run<?>> newRun;
  private final Consumer<String> onIdleWorkspace;
  private final ControllerMeters meters;
  private final Map<String, Map<Key, Slot>> slots = new HashMap<>();
  private final FairQueue<Slot> queue;
  private final Set<Slot> running = new HashSet<>();
  private @Nullable Promise<Void> stopping;

  /** A gain counts only once it is announced, which queues its objects; a loss counts at once. */
  private Holding announced = Holding.NONE;

  private boolean open;
  private boolean pumping;

  Scheduler(
      Registration<?> controller,
      Environment environment,
      Context context,
      Share share,
      Function<Slot, Run<?>> newRun,
      Consumer<String> onIdleWorkspace) {
    this.controller = controller;
    this.environment = environment;
    this.context = context;
    this.share = share;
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
    Slot slot = find(key);
    return slot != null && slot.undecodable;
  }

  /** Ends the wait of the keys that found no path for their workspace. */
  void pathResolved(String workspace) {
    for (Slot slot : slots.getOrDefault(workspace, Map.of()).values()) {
      if (slot.pathless) {
        enqueue(slot.key, "workspace path");
      }
    }
  }

  /** The same in every workspace, as when a shard has been listed. */
  void shardListed() {
    slots.keySet().forEach(this::pathResolved);
  }

  void enqueue(Key key, String cause) {
    if (accepts(key)) {
      Slot slot = slotOf(key);
      slot.misses = 0;
      schedule(slot, cause);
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
    Slot slot = find(key);
    if (slot != null && slot.run != null) {
      slot.touched = true;
    } else {
      enqueue(key, cause);
    }
  }

  /** Cancels the runs and timers of workspaces that this replica no longer holds. */
  void keepOnly(Holding holding) {
    announced = holding;
    meters.keepOnly(holding::holds);
    for (String workspace : List.copyOf(slots.keySet())) {
      if (!holding.holds(workspace)) {
        List.copyOf(slots.getOrDefault(workspace, Map.of()).values()).forEach(this::abandon);
      }
    }
  }

  /** Starts nothing new, and gives what runs some time before it is cancelled. */
  Future<Void> stop() {
    Promise<Void> stopped = Promise.promise();
    stopping = stopped;
    open = false;
    slots.values().forEach(keys -> keys.values().forEach(Slot::cancelTimer));
    if (running.isEmpty()) {
      return Future.succeededFuture();
    }
    Cancellable grace =
        environment
            .clock()
            .after(context, environment.timeouts().shutdown(), () -> keepOnly(Holding.NONE));
    return stopped.future().andThen(done -> grace.cancel());
  }

  private boolean accepts(Key key) {
    String id = key.workspace();
    return stopping == null && (!open || (announced.holds(id) && share.now().holds(id)));
  }

  private @Nullable Slot find(Key key) {
    return slots.getOrDefault(key.workspace(), Map.of()).get(key);
  }

  private Slot slotOf(Key key) {
    return slots
        .computeIfAbsent(key.workspace(), id -> new HashMap<>(4))
        .computeIfAbsent(key, Slot::new);
  }

  private void schedule(Slot slot, String cause) {
    slot.cancelTimer();
    if (slot.cause == null) {
      slot.cause = cause;
      slot.queuedAt = System.nanoTime();
      if (slot.run == null) {
        line(slot);
      }
    }
  }

  private void line(Slot slot) {
    queue.add(slot.key.workspace(), slot);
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
      FairQueue.Turn<Slot> turn = queue.take();
      Slot slot = turn.item();
      if (accepts(slot.key)) {
        start(turn);
      } else {
        queue.done(turn);
        remove(slot);
        meters.queued(queue.size());
      }
    }
    pumping = false;
    pumpSoon();
  }

  private void start(FairQueue.Turn<Slot> turn) {
    Slot slot = turn.item();
    String cause = requireNonNull(slot.cause);
    long began = System.nanoTime();
    long waited = began - slot.queuedAt;
    Run<?> run = newRun.apply(slot);
    slot.cause = null;
    slot.touched = false;
    slot.undecodable = false;
    slot.pathless = false;
    slot.run = run;
    running.add(slot);
    meters.started(run, queue.size());
    run.start(
        verdict -> {
          Key key = slot.key;
          meters.finished(
              run,
              new RunReport(
                  key.workspace(),
                  run.path(),
                  key.namespace(),
                  key.name(),
                  cause,
                  waited,
                  System.nanoTime() - began,
                  verdict.result(),
                  run.detail(),
                  verdict.delay()));
          queue.done(turn);
          finished(slot, run, verdict);
        });
  }

  private void finished(Slot slot, Run<?> run, Verdict verdict) {
    running.remove(slot);
    slot.run = null;
    log(slot, run, verdict);
    if (stopping == null && failed(verdict.result())) {
      run.tellFailure();
    }
    Duration delay = verdict.delay();
    if (!accepts(slot.key)) {
      remove(slot);
    } else if (slot.cause != null) {
      line(slot);
    } else if (slot.touched && run.isOutdated()) {
      schedule(slot, "changed during the run");
    } else if (delay == null) {
      remove(slot);
    } else if (delay.isZero()) {
      schedule(slot, verdict.cause());
    } else {
      slot.timer = environment.clock().after(context, delay, () -> schedule(slot, verdict.cause()));
    }
    if (stopping != null && running.isEmpty()) {
      stopping.tryComplete();
    }
    pumpSoon();
  }

  private static boolean failed(Result result) {
    return result == Result.ERROR || result == Result.PANIC || result == Result.TIMEOUT;
  }

  private void log(Slot slot, Run<?> run, Verdict verdict) {
    Result result = verdict.result();
    boolean failed = failed(result);
    boolean warns = failed && stopping == null;
    if (warns || LOG.isDebugEnabled()) {
      String next = verdict.delay() == null ? "the next event" : Durations.format(verdict.delay());
      (warns ? LOG.atWarn() : LOG.atDebug())
          .addKeyValue("controller", controller.name)
          .addKeyValue("workspace", run.path())
          .addKeyValue("object", slot.key.name())
          .setCause(warns ? run.bug() : null)
          .log(
              failed
                  ? "Reconcile failed (failure "
                      + slot.failures
                      + ", retry in "
                      + next
                      + "): "
                      + run.detail()
                  : "Run ended " + result + ", again after " + next);
    }
  }

  private void abandon(Slot slot) {
    if (slot.run != null) {
      slot.run.cancel();
    } else if (slot.cause == null) {
      slot.cancelTimer();
      remove(slot);
    }
    // A queued key stays in line, and is dropped when its turn comes.
  }

  private void remove(Slot slot) {
    String workspace = slot.key.workspace();
    Map<Key, Slot> keys = requireNonNull(slots.get(workspace));
    keys.remove(slot.key);
    if (keys.isEmpty()) {
      slots.remove(workspace);
      onIdleWorkspace.accept(workspace);
    }
  }
}
