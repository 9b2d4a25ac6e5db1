package kube.client;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;

/**
 * Keeps a {@link Connection} and its {@link Transport} fresh: each minute, before a credential
 * expires, and when a call asks. Safe from any thread; it works on the context that made it.
 */
final class Credentials {
  private static final Logger LOG = LoggerFactory.getLogger(Credentials.class);
  private static final Duration MIN_GAP = Duration.ofSeconds(1);
  private static final Duration MAX_GAP = Duration.ofMinutes(1);

  /** What one call is sent with. */
  record Current(Connection connection, Transport transport) {}

  private final Context context;
  private final WorkerExecutor worker;
  private volatile Current current;
  private @Nullable Future<Current> renewing;
  private long renewedAt = System.nanoTime() - MIN_GAP.toNanos();
  private boolean refusalPending;
  private String reported = "";

  /** Not 0, which is the id of the first timer that the application sets. */
  private volatile long timer = -1;

  private volatile boolean closed;

  Credentials(Context context, Connection first, WorkerExecutor worker) {
    this.context = context;
    this.worker = worker;
    current = new Current(first, new Transport(context, first));
    Contexts.run(context, () -> schedule(first.problem()));
  }

  Current current() {
    return current;
  }

  /**
   * Reads the files again and, if the server has {@code refused} a credential, runs the plugin.
   * However many calls ask, that happens once a second. The callback runs on no fixed context.
   */
  void renew(boolean refused, Runnable then) {
    Contexts.run(
        context,
        () -> {
          refusalPending |= refused;
          if (renewing == null) {
            long wait =
                Math.max(1, (renewedAt + MIN_GAP.toNanos() - System.nanoTime()) / 1_000_000);
            renewing =
                context
                    .owner()
                    .timer(wait)
                    .compose(due -> load())
                    .otherwise(failure -> keep(failure));
          }
          renewing.onComplete(any -> then.run());
        });
  }

  Future<?> close() {
    closed = true;
    context.owner().cancelTimer(timer);
    return current.transport().close(Duration.ZERO);
  }

  private Future<Current> load() {
    Connection before = current.connection();
    boolean refused = refusalPending;
    return worker.executeBlocking(() -> before.renew(refused), false).map(this::take);
  }

  private Current take(Connection fresh) {
    Current before = current;
    boolean same = closed || fresh.dialsLike(before.connection());
    current = new Current(fresh, same ? before.transport() : new Transport(context, fresh));
    if (!same) {
      before.transport().close(MAX_GAP);
    }
    schedule(fresh.problem());
    return current;
  }

  private Current keep(Throwable failure) {
    schedule(String.valueOf(failure.getMessage()));
    return current;
  }

  private void schedule(String problem) {
    renewing = null;
    refusalPending = false;
    renewedAt = System.nanoTime();
    if (!problem.isEmpty()
        && !problem.equals(reported)
        && !closed
        && !current.connection().lacksCredential()) {
      LOG.warn("Keeping the old credentials: {}", problem);
    }
    reported = problem;
    Instant now = Instant.now();
    Instant due =
        Collections.min(List.of(current.connection().credential().renewAt(), now.plus(MAX_GAP)));
    // A plugin that fails, or keeps giving what has expired, is not run more than every few
    // seconds.
    long delay =
        due.isAfter(now) ? Duration.between(now, due).toMillis() + 1 : 5 * MIN_GAP.toMillis();
    context.owner().cancelTimer(timer);
    if (!closed) {
      timer = context.owner().setTimer(delay, id -> renew(false, () -> {}));
    }
  }
}
