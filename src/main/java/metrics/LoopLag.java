package metrics;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.vertx.core.Context;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Measures how long a task waits for the event loops that Tenure runs on. */
final class LoopLag {
  private final Timer lag;
  private final long periodNanos;
  private final Map<Thread, Context> loops = new ConcurrentHashMap<>();
  private final AtomicLong longest = new AtomicLong();
  private volatile long longestBefore;
  private long lastTick = System.nanoTime();

  LoopLag(Registrar registrar, long periodMillis) {
    periodNanos = TimeUnit.MILLISECONDS.toNanos(periodMillis);
    lag =
        registrar.timer(
            "tenure.event.loop.lag",
            "How late an event loop ran a task, sampled each second",
            Tags.empty(),
            Registrar.QUICK);
  }

  /** Adds the calling event loop. */
  void watch(Context context) {
    loops.putIfAbsent(Thread.currentThread(), context);
  }

  /** Called by a periodic timer, whose own lateness is its loop's lag. */
  void tick() {
    long now = System.nanoTime();
    longestBefore = longest.getAndSet(0);
    measured(Math.max(0, now - lastTick - periodNanos));
    lastTick = now;
    loops.values().forEach(loop -> loop.runOnContext(run -> measured(System.nanoTime() - now)));
  }

  double recentSeconds() {
    return Math.max(longestBefore, longest.get()) / 1e9;
  }

  private void measured(long nanos) {
    lag.record(nanos, TimeUnit.NANOSECONDS);
    longest.accumulateAndGet(nanos, Math::max);
  }
}
