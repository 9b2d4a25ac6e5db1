package metrics.tracing;

import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.Message;
import io.vertx.core.tracing.TracingPolicy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.Key;
import org.jspecify.annotations.Nullable;
import util.VertxInternals;

/**
 * Joins runs to what woke them. A lease's commit is written in a batch with others and ends in a
 * second run, so no context leads from the one run to the other; the open commits here do.
 */
public final class Traces {
  private static final long LONGEST_COMMIT_NANOS = TimeUnit.MINUTES.toNanos(2);
  private static final Executor UNTRACED = Runnable::run;

  /** While a signal's keys are queued, what names its sender as their parent. */
  private static final ThreadLocal<Map<String, String>> SIGNAL = new ThreadLocal<>();

  private record Commit(TraceSpan span, String holder, String waiter, long began) {}

  private final boolean enabled;
  private final Map<String, Commit> byHolder = new ConcurrentHashMap<>();
  private final Map<String, Commit> byWaiter = new ConcurrentHashMap<>();

  public Traces(Vertx vertx) {
    enabled = VertxInternals.hasTracer(vertx);
  }

  /** Call where a signal is sent; queue its keys through the result, and they join its trace. */
  public static Executor sender() {
    Context context = Vertx.currentContext();
    if (context == null || VertxInternals.tracerOf(context) == null) {
      return UNTRACED;
    }
    Map<String, String> parent = TraceSpan.handOn(context);
    return queueing -> {
      SIGNAL.set(parent);
      try {
        queueing.run();
      } finally {
        SIGNAL.remove();
      }
    };
  }

  /**
   * A key was woken. Returns the trace of its next run, which is {@code queued} if it has one
   * already, and null without a tracer.
   */
  public @Nullable RunTrace woken(
      @Nullable RunTrace queued, Context home, String controller, Key key, String cause) {
    if (!enabled) {
      return null;
    }
    Map<String, String> parent = SIGNAL.get();
    Commit commit = parent == null ? null : byWaiter.get(controller + "/" + key);
    if (commit != null) {
      parent = TraceSpan.handOn(commit.span().context());
      end(commit);
    }
    if (queued != null) {
      return queued;
    } else if (parent == null) {
      parent = TraceSpan.handOn(requireNonNullElse(Vertx.currentContext(), home));
    }
    return new RunTrace(
        new TraceSpan(
            home,
            TracingPolicy.ALWAYS,
            parent.entrySet(),
            "reconcile " + controller,
            "tenure.workspace",
            key.workspace(),
            "tenure.namespace",
            key.namespace(),
            "tenure.name",
            key.name(),
            "tenure.cause",
            cause));
  }

  /** A lease object's request awaits a commit, after which a signal will wake its key. */
  public void committing(Context home, Message<?> request, String kind, String holder, Key key) {
    if (enabled) {
      begin(home, request, kind + holder, kind + "lease/" + key);
    }
  }

  /** A host-side request awaits a commit. Run the result before it is answered. */
  public Runnable committing(
      Context home, Message<?> request, String kind, Supplier<String> holder) {
    Commit commit = enabled ? begin(home, request, kind + holder.get(), "") : null;
    return commit == null ? () -> {} : () -> end(commit);
  }

  /** Shows the write of a page in the commit of each of its holders that has one open. */
  public <T> Uni<T> writing(
      String kind, String page, Supplier<Stream<String>> holders, Uni<T> write) {
    if (byHolder.isEmpty()) {
      return write;
    }
    List<TraceSpan.Step> steps =
        holders
            .get()
            .distinct()
            .map(holder -> byHolder.get(kind + holder))
            .filter(Objects::nonNull)
            .map(
                commit ->
                    TraceSpan.step(commit.span().context(), "write page", "tenure.page", page))
            .toList();
    return write.onTermination().invoke(() -> steps.forEach(step -> step.end().run()));
  }

  /** Ends the commits whose key was never woken, as when its workspace has moved. */
  public void tick() {
    long now = System.nanoTime();
    byHolder.values().stream()
        .filter(commit -> now - commit.began() > LONGEST_COMMIT_NANOS)
        .forEach(this::end);
  }

  private @Nullable Commit begin(Context home, Message<?> request, String holder, String waiter) {
    if (byHolder.containsKey(holder)) {
      return null;
    }
    TraceSpan span =
        new TraceSpan(home, TracingPolicy.PROPAGATE, request.headers(), "ledger commit");
    if (!span.isRecorded()) {
      return null;
    }
    Commit commit = new Commit(span, holder, waiter, System.nanoTime());
    byHolder.put(holder, commit);
    byWaiter.put(waiter, commit);
    return commit;
  }

  private void end(Commit commit) {
    byWaiter.remove(commit.waiter(), commit);
    if (byHolder.remove(commit.holder(), commit)) {
      commit.span().end();
    }
  }
}
