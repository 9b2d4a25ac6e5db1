package cli;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.micrometer.Label;
import io.vertx.micrometer.MetricsDomain;
import io.vertx.micrometer.MicrometerMetricsFactory;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.util.EnumSet;
import java.util.concurrent.Semaphore;

/** What the long-running commands do that an embedding application does for itself. */
public final class Standalone {
  private Standalone() {}

  /** The command's own Vert.x. */
  public static Vertx vertx() {
    // Hand-overs between loops cost more than they gain while there are few cores to run them.
    int loops = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    VertxOptions options = new VertxOptions().setEventLoopPoolSize(loops);
    options.getFileSystemOptions().setClassPathResolvingEnabled(false);
    // Tenure times its API calls itself, and the other domains would cost on every request.
    MicrometerMetricsOptions metrics =
        new MicrometerMetricsOptions()
            .setEnabled(true)
            .addLabels(Label.EB_ADDRESS, Label.EB_FAILURE);
    EnumSet.complementOf(EnumSet.of(MetricsDomain.EVENT_BUS))
        .forEach(metrics::addDisabledMetricsCategory);
    return Vertx.builder()
        .with(options.setMetricsOptions(metrics))
        .withMetrics(new MicrometerMetricsFactory(new ProcessRegistry()))
        .build();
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
