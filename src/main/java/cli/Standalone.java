package cli;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.util.concurrent.Semaphore;

/** What the long-running commands do that an embedding application does for itself. */
final class Standalone {
  private Standalone() {}

  /** The command's own Vert.x. */
  static Vertx vertx() {
    // Hand-overs between loops cost more than they gain while there are few cores to run them.
    int loops = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    VertxOptions options = new VertxOptions().setEventLoopPoolSize(loops);
    options.getFileSystemOptions().setClassPathResolvingEnabled(false);
    return Vertx.vertx(options);
  }

  /** Waits for Ctrl-C or SIGTERM, then stops and exits with 0, since that is a normal end. */
  static void runUntilSignal(Runnable stop) {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  stop.run();
                  Runtime.getRuntime().halt(0);
                },
                "tenure-stop"));
    new Semaphore(0).acquireUninterruptibly();
  }
}
