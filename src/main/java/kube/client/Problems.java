package kube.client;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.ExponentialBackoff;
import util.Retrying;

/**
 * Logs what keeps going wrong, and remembers what only a restart can mend. Safe from any thread.
 */
public final class Problems {
  private static final Logger LOG = LoggerFactory.getLogger(Problems.class);
  private static final Duration REPEAT_PROBLEM = Duration.ofMinutes(5);
  private static final ExponentialBackoff RETRY =
      new ExponentialBackoff(Duration.ofMillis(50), Duration.ofSeconds(5));

  private final Vertx vertx;
  private final Map<String, Instant> reported = new ConcurrentHashMap<>();
  private volatile String fatal = "";
  private volatile boolean closed;

  public Problems(Vertx vertx) {
    this.vertx = vertx;
  }

  /**
   * Whether a failure is one that no retry can mend, such as a missing class or a full heap. It is
   * then logged as an error, and {@link #fatal} tells of it from now on.
   */
  public boolean isFatal(Throwable failure) {
    if (!(failure instanceof LinkageError || failure instanceof OutOfMemoryError)) {
      return false;
    } else if (fatal.isEmpty()) {
      fatal = failure.toString();
      LOG.error("Tenure cannot go on, and must be restarted", failure);
    }
    return true;
  }

  /** Why only a restart will help; empty if that is not so. */
  public String fatal() {
    return fatal;
  }

  /** Logs a problem that is being retried: one line, however many watches and calls meet it. */
  public void report(String problem) {
    Instant now = Instant.now();
    reported.values().removeIf(at -> at.plus(REPEAT_PROBLEM).isBefore(now));
    if (!problem.isEmpty() && !closed && reported.putIfAbsent(problem, now) == null) {
      LOG.warn("Retrying: {}", problem);
    }
  }

  /** A task for the calling context, whose third failure in a row is reported with these words. */
  public Retrying retrying(String problem, Supplier<Uni<?>> task) {
    return new Retrying(
        vertx,
        RETRY::delay,
        task,
        (failure, inARow) -> {
          if (!isFatal(failure) && inARow > 2) {
            report(problem + ": " + Failures.advice(failure));
          }
        });
  }

  /** Calls fail as Tenure stops, which is no news. */
  public void close() {
    closed = true;
  }
}
