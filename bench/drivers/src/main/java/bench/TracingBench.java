package bench;

import static org.assertj.core.api.Assertions.assertThat;

import api.SubnetLease;
import com.sun.management.ThreadMXBean;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.operators.multi.processors.BroadcastProcessor;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import kube.Key;
import metrics.RecordedSpans;
import metrics.tracing.Traces;
import runtime.Outcome;
import settings.Settings;
import verticles.Tenure;

/**
 * What tracing costs a run that does nothing, with no tracer and with OpenTelemetry's, and what the
 * hooks alone cost with none. Options: {@code rounds}, {@code runs}.
 */
final class TracingBench {
  private static final int KEYS = 1000;
  private static final int HOOK_CALLS = 20_000_000;

  private TracingBench() {}

  public static void main(String[] arguments) throws IOException {
    try (Stage stage = Stage.empty()) {
      stage.createLeases("w", 0, KEYS, 1);
      RecordedSpans spans = new RecordedSpans();
      Report.table(
          "A run that does nothing", "Tracer", "CPU µs of its event loop", "Bytes allocated");
      runs("None", Vertx.vertx(), stage, () -> assertThat(spans.all()).isEmpty());
      runs(
          "OpenTelemetry, sampling all",
          spans.newVertx(),
          stage,
          () -> {
            assertThat(spans.all()).hasSizeGreaterThanOrEqualTo(KEYS);
            spans.all().clear();
          });
      hooks(stage.vertx);
    }
    System.exit(0);
  }

  private static void runs(String tracer, Vertx vertx, Stage stage, Runnable afterRound) {
    Semaphore ran = new Semaphore(0);
    AtomicReference<Thread> loop = new AtomicReference<>();
    BroadcastProcessor<Key> signals = BroadcastProcessor.create();
    Tenure tenure =
        new Tenure(vertx, Settings.parse("controllers: []")).kubeconfig(stage.kubeconfig());
    tenure
        .controller("idle", SubnetLease.class)
        .forward("signal", signals, List::of)
        .reconcile(
            (lease, request) -> {
              loop.set(Thread.currentThread());
              ran.release();
              return Uni.createFrom().item(Outcome.DONE);
            });
    String deployment = vertx.deployVerticle(tenure).await();
    ran.acquireUninterruptibly(KEYS);

    int rounds = Report.option("rounds", 100);
    Cost cost = new Cost(loop.get(), rounds * KEYS, 1e3);
    cost.measure(
        () -> {
          for (int round = 0; round < rounds; round++) {
            IntStream.range(0, KEYS).forEach(n -> signals.onNext(Key.of("w0", "w-" + n)));
            ran.acquireUninterruptibly(KEYS);
            afterRound.run();
          }
        });
    Report.row(tracer, cost.cpu, cost.bytes);
    vertx.undeploy(deployment).await();
    vertx.close().await();
  }

  /** All that a signalled run asks of tracing. */
  private static void hooks(Vertx vertx) {
    Traces traces = new Traces(vertx);
    Context context = vertx.getOrCreateContext();
    Key key = Key.of("w0", "w-0");
    Runnable queue =
        () -> {
          if (traces.woken(null, context, "idle", key, "signal") != null) {
            throw new IllegalStateException("a run was traced without a tracer");
          }
        };
    Cost cost = new Cost(Thread.currentThread(), HOOK_CALLS, 1);
    cost.measure(
        () -> IntStream.range(0, HOOK_CALLS).forEach(call -> Traces.sender().execute(queue)));
    Report.table("The hooks of one run, with no tracer", "CPU ns", "Bytes allocated");
    Report.row(cost.cpu, cost.bytes);
  }

  /** What one thread spends on each of so many steps. */
  private static final class Cost {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    final Samples cpu = new Samples();
    final Samples bytes = new Samples();
    private final long thread;
    private final double steps;
    private final double unitNanos;

    Cost(Thread thread, int steps, double unitNanos) {
      this.thread = thread.getId();
      this.steps = steps;
      this.unitNanos = unitNanos;
    }

    /** The first two runs warm up, and are not counted. */
    void measure(Runnable work) {
      work.run();
      work.run();
      for (int run = 0; run < Report.runs(); run++) {
        long cpuBefore = THREADS.getThreadCpuTime(thread);
        long bytesBefore = THREADS.getThreadAllocatedBytes(thread);
        work.run();
        cpu.add((THREADS.getThreadCpuTime(thread) - cpuBefore) / unitNanos / steps);
        bytes.add(Math.rint((THREADS.getThreadAllocatedBytes(thread) - bytesBefore) / steps));
      }
    }
  }
}
