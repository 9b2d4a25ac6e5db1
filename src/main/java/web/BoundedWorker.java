package web;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.function.Function;
import java.util.function.Supplier;

/** One worker thread, which starts with the first job, and a short line before it. */
final class BoundedWorker {
  private static final int MAX_WAITING = 32;

  private final WorkerExecutor worker;
  private int waiting;

  /** Make and use it on one verticle's context; it closes with that verticle. */
  BoundedWorker(Vertx vertx, String name) {
    worker = vertx.createSharedWorkerExecutor(name, 1);
  }

  /** Starts a job that gathers something first, unless too many are under way. */
  <G, A> Future<A> answer(Supplier<Future<G>> gather, Function<G, A> compose) {
    if (waiting >= MAX_WAITING) {
      return Future.failedFuture(new HttpFailure(503, "too many requests are waiting"));
    }
    waiting++;
    return Future.succeededFuture()
        .compose(start -> gather.get())
        .compose(gathered -> worker.executeBlocking(() -> compose.apply(gathered), false))
        .andThen(any -> waiting--);
  }

  <A> Future<A> answer(Supplier<A> compose) {
    return answer(Future::succeededFuture, nothing -> compose.get());
  }
}
