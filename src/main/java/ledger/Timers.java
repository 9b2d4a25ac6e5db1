package ledger;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import util.Contexts;

/** Time, as the allocator's thread has it. */
interface Timers {
  Instant now();

  /** A clock that is never set, for short delays. */
  long nanos();

  /** Runs a task after a delay; with none, once what is already queued has run. */
  void after(Duration delay, Runnable task);

  /** The same for a task that may be called off. */
  default Cancellable schedule(Duration delay, Runnable task) {
    AtomicBoolean wanted = new AtomicBoolean(true);
    after(
        delay,
        () -> {
          if (wanted.get()) {
            task.run();
          }
        });
    return () -> wanted.set(false);
  }

  static Timers of(Context context) {
    return new Timers() {
      @Override
      public Instant now() {
        return Instant.now();
      }

      @Override
      public long nanos() {
        return System.nanoTime();
      }

      @Override
      public void after(Duration delay, Runnable task) {
        if (delay.isZero()) {
          Contexts.later(context, task);
        } else {
          context.owner().setTimer(Math.max(1, delay.toMillis()), timer -> task.run());
        }
      }
    };
  }
}
