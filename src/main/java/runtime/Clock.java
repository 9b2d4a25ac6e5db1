package runtime;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;

/** The time and timers that a controller schedules by. Tests bring their own. */
public interface Clock {
  /** The wall clock, with Vert.x timers. */
  Clock SYSTEM =
      new Clock() {
        @Override
        public Instant now() {
          return Instant.now();
        }

        @Override
        public Cancellable after(Context context, Duration delay, Runnable task) {
          Vertx vertx = context.owner();
          long timer = vertx.setTimer(Math.max(1, delay.toMillis()), id -> task.run());
          return () -> vertx.cancelTimer(timer);
        }
      };

  /** The present time. It is called from any thread. */
  Instant now();

  /** Called on the context; runs the task on it once the delay has passed. */
  Cancellable after(Context context, Duration delay, Runnable task);
}
