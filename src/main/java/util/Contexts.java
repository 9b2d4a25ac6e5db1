package util;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** Keeps Mutiny on Vert.x contexts. Mutiny's own delays and hops would leave them. */
public final class Contexts {
  private Contexts() {}

  /**
   * Runs a task on a context: at once if the caller is on its thread, else as soon as it is free.
   */
  public static void run(Context context, Runnable task) {
    if (!VertxInternals.runIfOnThread(context, task)) {
      later(context, task);
    }
  }

  /** Queues a task on a context, unless that has already been shut down. */
  public static void later(Context context, Runnable task) {
    try {
      context.runOnContext(ignored -> task.run());
    } catch (RejectedExecutionException closed) {
      // Whatever the task would have tidied is gone with its thread.
    }
  }

  /** Queues each task on a context, as Mutiny's {@code emitOn} needs. */
  public static Executor executor(Context context) {
    return task -> later(context, task);
  }

  /** Starts the work on each subscription, so that a retry does not replay an old result. */
  public static <T> Uni<T> uni(Supplier<Future<T>> work) {
    return Uni.createFrom().emitter(out -> work.get().onComplete(out::complete, out::fail));
  }

  /** Subscribes now. */
  public static <T> Future<T> future(Uni<T> uni) {
    Promise<T> promise = Promise.promise();
    uni.subscribe().with(promise::complete, promise::fail);
    return promise.future();
  }

  /** Completes after a delay, on the subscriber's context. */
  public static Uni<Void> delay(Vertx vertx, Duration delay) {
    return Uni.createFrom()
        .emitter(
            out -> {
              long timer = vertx.setTimer(Math.max(1, delay.toMillis()), id -> out.complete(null));
              out.onTermination(() -> vertx.cancelTimer(timer));
            });
  }
}
