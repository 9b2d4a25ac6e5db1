package testkit;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.internal.VertxInternal;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Fails a test during which an event loop was blocked or a handler threw. */
public final class LoopGuard {
  private static final Queue<Throwable> FAULTS = new ConcurrentLinkedQueue<>();

  private LoopGuard() {}

  /** A Vert.x that reports here. The limit allows for class loading on a busy machine. */
  public static Vertx newVertx() {
    VertxOptions options =
        new VertxOptions()
            .setEventLoopPoolSize(2)
            .setMaxEventLoopExecuteTime(10)
            .setMaxEventLoopExecuteTimeUnit(TimeUnit.SECONDS);
    Vertx vertx = Vertx.vertx(options).exceptionHandler(FAULTS::add);
    ((VertxInternal) vertx)
        .blockedThreadChecker()
        .setThreadBlockedHandler(
            event -> {
              Throwable blocked = new AssertionError(event.thread().getName() + " was blocked");
              blocked.setStackTrace(event.thread().getStackTrace());
              FAULTS.add(blocked);
            });
    return vertx;
  }

  /** Throws the first fault since the last check. */
  public static void check() {
    Throwable first = FAULTS.poll();
    FAULTS.clear();
    if (first != null) {
      throw new AssertionError("a fault on a Vert.x thread", first);
    }
  }
}
