package metrics;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kube.Key;
import metrics.history.Health;
import metrics.history.History;
import metrics.history.PastRun;
import metrics.history.RunReport;
import metrics.history.RunReport.Result;
import metrics.history.Trend;
import metrics.history.Window;

/**
 * What one controller reports, always from its own event loop, under the names that
 * controller-runtime uses. Any thread may read it.
 */
public final class ControllerMeters {
  private static final double[] RECONCILE_BOUNDS = {
    .005, .01, .025, .05, .1, .15, .2, .25, .3, .35, .4, .45, .5, .6, .7, .8, .9, 1, 1.25, 1.5,
    1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60
  };
  private static final double[] QUEUE_BOUNDS = {
    1e-8, 1e-7, 1e-6, 1e-5, 1e-4, .001, .01, .1, 1, 10, 100, 1000
  };
  private static final Result[] FAILURES = {
    Result.REJECTED, Result.ERROR, Result.PANIC, Result.TIMEOUT
  };

  /** A controller at one moment, and its last five minutes. */
  public record Load(
      String name, String kind, int workers, int running, int queued, List<Trend.Slice> trend) {
    /** The same controller on two replicas. */
    public Load plus(Load other) {
      return new Load(
          name,
          kind,
          workers + other.workers,
          running + other.running,
          queued + other.queued,
          Window.merge(trend, other.trend, Trend.Slice::plus));
    }
  }

  private final String name;
  private final String kind;
  private final int workers;
  private final Timer reconcileTime;
  private final Timer queueTime;
  private final Timer workTime;
  private final IdentityHashMap<Object, Long> running = new IdentityHashMap<>();
  private final Map<Result, Long> results = new EnumMap<>(Result.class);
  private final History history = new History();
  private final Trend trend;
  private Predicate<String> held = workspace -> true;
  private boolean resting;
  private int depth;
  private long adds;
  private long retries;

  ControllerMeters(
      Registrar registrar, InstantSource clock, String name, String kind, int workers) {
    this.name = name;
    this.kind = kind;
    this.workers = workers;
    trend = new Trend(clock);
    Tags own = Tags.of("controller", name);
    Tags queue = own.and("name", name);
    reconcileTime =
        registrar.timer(
            "controller.runtime.reconcile.time", "Time of a run", own, RECONCILE_BOUNDS);
    queueTime = registrar.timer("workqueue.queue.duration", "Time queued", queue, QUEUE_BOUNDS);
    workTime = registrar.timer("workqueue.work.duration", "Time of a run", queue, QUEUE_BOUNDS);
    registerResults(registrar, own);
    registrar.gauge(
        "controller.runtime.max.concurrent.reconciles", "Runs allowed at once", own, () -> workers);
    registrar.gauge(
        "controller.runtime.active.workers", "Runs in flight", own, () -> ages().count());
    registrar.gauge("workqueue.depth", "Keys queued", queue.and("priority", ""), this::depth);
    registrar.counter("workqueue.adds", "Keys that joined the queue", queue, this::adds);
    registrar.counter("workqueue.retries", "Runs that scheduled another", queue, this::retries);
    registrar.gauge(
        "workqueue.unfinished.work.seconds",
        "Summed age of the runs in flight",
        queue,
        () -> ages().sum() / 1e9);
    registrar.gauge(
        "workqueue.longest.running.processor.seconds",
        "Age of the oldest run in flight",
        queue,
        () -> ages().max().orElse(0) / 1e9);
  }

  private void registerResults(Registrar registrar, Tags own) {
    Map.of(
            "success", new Result[] {Result.SUCCESS, Result.GONE, Result.SKIPPED},
            "error", FAILURES,
            "requeue", new Result[] {Result.REQUEUE},
            "requeue_after", new Result[] {Result.REQUEUE_AFTER})
        .forEach(
            (label, which) ->
                count(registrar, "reconcile", "Runs by result", own.and("result", label), which));
    count(registrar, "reconcile.errors", "Runs that failed", own, FAILURES);
    count(registrar, "terminal.reconcile.errors", "Failures not retried", own, Result.REJECTED);
    count(registrar, "reconcile.panics", "Runs whose reconciler threw", own, Result.PANIC);
    count(registrar, "reconcile.timeouts", "Runs ended by the deadline", own, Result.TIMEOUT);
  }

  private void count(Registrar registrar, String meter, String help, Tags tags, Result... which) {
    registrar.counter("controller.runtime." + meter, help, tags, () -> total(which));
  }

  /** A key joined the queue, which now has this depth. */
  public synchronized void queued(int depth) {
    this.depth = depth;
    adds++;
    trend.queued(depth);
  }

  /** A key left the queue and its run began. The token comes back in {@link #finished}. */
  public synchronized void started(Object token, int depth) {
    this.depth = depth;
    running.put(token, System.nanoTime());
  }

  /** A run ended. */
  public synchronized void finished(Object token, RunReport report) {
    running.remove(token);
    results.put(report.result(), results.getOrDefault(report.result(), 0L) + 1);
    if (report.next() != null) {
      retries++;
    }
    reconcileTime.record(report.ranNanos(), TimeUnit.NANOSECONDS);
    workTime.record(report.ranNanos(), TimeUnit.NANOSECONDS);
    queueTime.record(report.waitedNanos(), TimeUnit.NANOSECONDS);
    trend.ran(report, Arrays.asList(FAILURES).contains(report.result()));
    history.add(report, System.currentTimeMillis());
  }

  /** Somebody else has written the status of an object, which causes no run. */
  public synchronized void restated(Key key, Health status) {
    history.restate(key, status, System.currentTimeMillis());
  }

  /**
   * The replica's share is now these workspaces, by identity. The history of any other is
   * forgotten, as is that of one which was lost and gained again, whose objects may be gone.
   */
  public synchronized void holds(Predicate<String> workspaces) {
    history.keepOnly(workspaces.and(held));
    held = workspaces;
    resting = false;
  }

  /**
   * The replica holds no workspace, as when the API server is away. The history stays as the last
   * that is known, until it holds some again.
   */
  public synchronized void holdsNothing() {
    held = workspace -> false;
    resting = true;
  }

  /** Whether the history is only the last that is known. */
  public synchronized boolean isResting() {
    return resting;
  }

  /** The last run of every object that fails or waits. */
  public synchronized List<PastRun> troubled() {
    return history.troubled();
  }

  public synchronized Load load() {
    return new Load(name, kind, workers, running.size(), depth, trend.slices());
  }

  /** The last run of every object that is remembered; each leads to those before it. */
  public synchronized List<PastRun> lastRuns() {
    return history.lastRuns();
  }

  /** Each workspace's work in the last five minutes. One may appear once for each minute. */
  public synchronized List<Trend.Work> work() {
    return trend.work();
  }

  synchronized void tick() {
    trend.tick(depth);
  }

  private synchronized int depth() {
    return depth;
  }

  private synchronized long adds() {
    return adds;
  }

  private synchronized long retries() {
    return retries;
  }

  private synchronized long total(Result[] which) {
    return Stream.of(which).mapToLong(result -> results.getOrDefault(result, 0L)).sum();
  }

  private synchronized LongStream ages() {
    long now = System.nanoTime();
    return List.copyOf(running.values()).stream().mapToLong(began -> now - began);
  }
}
