package runtime.engine;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import util.Contexts;

/**
 * One run's calls on worker threads. A thread cannot be stopped, so the run gives up its key only
 * once all have returned. Confined to the run's event loop.
 */
final class BlockingCalls {
  private final Supplier<WorkerExecutor> pool;
  private final List<Runnable> waiting = new ArrayList<>(0);
  private int running;

  BlockingCalls(Supplier<WorkerExecutor> pool) {
    this.pool = pool;
  }

  /** A call that has not got a thread by the time that its run is over is never made. */
  <V> Uni<V> call(Callable<V> call, BooleanSupplier over) {
    Callable<V> unlessOver =
        () -> {
          if (over.getAsBoolean()) {
            throw new CancellationException("the run is over");
          }
          return call.call();
        };
    return Contexts.uni(
        () -> {
          Future<V> result = pool.get().executeBlocking(unlessOver, false);
          running++;
          return result.andThen(any -> returned());
        });
  }

  boolean isIdle() {
    return running == 0;
  }

  void whenIdle(Runnable task) {
    if (isIdle()) {
      task.run();
    } else {
      waiting.add(task);
    }
  }

  Uni<Void> idle() {
    return Uni.createFrom().emitter(out -> whenIdle(() -> out.complete(null)));
  }

  private void returned() {
    running--;
    while (isIdle() && !waiting.isEmpty()) {
      waiting.remove(0).run();
    }
  }
}
