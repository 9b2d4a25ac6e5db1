package kube.client;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a {@link Connection} fresh, rereading it on a worker. Safe from any thread. */
final class Credentials {
  private static final Logger LOG = LoggerFactory.getLogger(Credentials.class);
  private static final long MIN_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final WorkerExecutor worker;
  private final Consumer<Connection> onNewCertificate;
  private volatile Connection current;

  private long readAt = System.nanoTime() - MIN_GAP_NANOS;

  Credentials(Connection first, WorkerExecutor worker, Consumer<Connection> onNewCertificate) {
    this.current = first;
    this.worker = worker;
    this.onNewCertificate = onNewCertificate;
  }

  Connection current() {
    return current;
  }

  /** Rereads after a 401. However many calls were refused, files are read once a second. */
  Future<Connection> refresh() {
    return worker.executeBlocking(this::reread);
  }

  private synchronized Connection reread() {
    if (System.nanoTime() - readAt >= MIN_GAP_NANOS) {
      try {
        Connection fresh = current.reload();
        if (!fresh.hasSameCertificate(current)) {
          onNewCertificate.accept(fresh);
        }
        current = fresh;
      } catch (IllegalArgumentException e) {
        LOG.debug("Keeping the old credentials: {}", e.getMessage());
      }
      readAt = System.nanoTime();
    }
    return current;
  }
}
