package runtime.engine.queue;

import java.time.Duration;
import kube.ApiException;
import kube.client.Failures;
import metrics.history.RunReport.Result;
import org.jspecify.annotations.Nullable;
import runtime.Outcome;
import util.ExponentialBackoff;

/**
 * What follows a run.
 *
 * @param delay until the next run; zero for at once, null for not without an event
 * @param attempts the key's counts, with this run
 */
public record Requeue(Result result, @Nullable Duration delay, String cause, Attempts attempts) {
  private static final int SCOPE_RETRIES = 10;
  private static final ExponentialBackoff ASK_AGAIN =
      new ExponentialBackoff(Duration.ofMillis(200), Duration.ofSeconds(10));
  private static final int QUIET_CONFLICTS = 4;
  private static final Duration LONGEST = Duration.ofDays(36_500);

  /** How a run ended without failing. */
  public enum End {
    RECONCILED,
    GONE,
    IGNORED,
    OUT_OF_SCOPE,

    /** The object waits for its workspace's path, however long that takes. */
    NO_PATH,

    /** The run needs something of a shard or namespace that cannot be read at present. */
    NOT_KNOWN
  }

  /** After a run that did not fail. */
  public static Requeue of(
      End end, Outcome outcome, boolean deleting, Attempts past, ExponentialBackoff backoff) {
    if (end == End.NOT_KNOWN || end == End.OUT_OF_SCOPE || end == End.NO_PATH) {
      return missed(
          end, new Attempts(past.failures(), past.conflicts(), past.misses() + 1), backoff);
    }
    Duration asked = Duration.ZERO;
    if (outcome instanceof Outcome.Again) {
      return new Requeue(Result.REQUEUE, Duration.ZERO, "asked to run again", Attempts.NONE);
    } else if (outcome instanceof Outcome.Backoff later) {
      return backOff(later.cap(), past, backoff);
    } else if (outcome instanceof Outcome.Waiting waiting) {
      asked = waiting.equals(Outcome.Waiting.FOR_EVENT) ? Duration.ZERO : waiting.delay();
      if (deleting && !isPositive(waiting.delay())) {
        return backOff(Duration.ZERO, past, backoff);
      }
    } else if (outcome instanceof Outcome.After after) {
      asked = after.delay();
    }
    if (isPositive(asked)) {
      return new Requeue(Result.REQUEUE_AFTER, bounded(asked), "timer", Attempts.NONE);
    }
    Result result =
        end == End.GONE ? Result.GONE : end == End.IGNORED ? Result.SKIPPED : Result.SUCCESS;
    return new Requeue(
        outcome instanceof Outcome.Rejected ? Result.REJECTED : result, null, "", Attempts.NONE);
  }

  /** After a run that failed. */
  public static Requeue of(
      Result result, Throwable failure, Attempts past, ExponentialBackoff backoff) {
    int conflicts = isRoutine(failure) ? past.conflicts() + 1 : 0;
    if (conflicts > 0 && conflicts <= QUIET_CONFLICTS) {
      String cause = Failures.wasCutOff(failure) ? "reconnect" : "conflict";
      return new Requeue(
          Result.REQUEUE, Duration.ZERO, cause, new Attempts(past.failures(), conflicts, 0));
    }
    Attempts now = new Attempts(past.failures() + 1, conflicts, 0);
    return new Requeue(
        result, Failures.delayAfter(failure, backoff.delay(now.failures())), "retry", now);
  }

  /** Whether a failure is a conflict or a connection's routine end, which another run mends. */
  public static boolean isRoutine(Throwable failure) {
    return ApiException.hasCode(failure, 409) || Failures.wasCutOff(failure);
  }

  /** After a run that was cancelled because its workspace was lost. */
  public static Requeue cancelled(Attempts past) {
    return new Requeue(Result.SKIPPED, Duration.ZERO, "workspace regained", past);
  }

  private static Requeue missed(End end, Attempts now, ExponentialBackoff backoff) {
    if (end == End.NOT_KNOWN) {
      return new Requeue(Result.SKIPPED, ASK_AGAIN.delay(now.misses()), "shard recheck", now);
    }
    boolean again = now.misses() <= SCOPE_RETRIES || end == End.NO_PATH;
    return new Requeue(
        Result.SKIPPED, again ? backoff.delay(now.misses()) : null, "workspace recheck", now);
  }

  private static Requeue backOff(Duration cap, Attempts past, ExponentialBackoff backoff) {
    Attempts now = new Attempts(past.failures() + 1, 0, 0);
    Duration delay = backoff.delay(now.failures());
    boolean capped = isPositive(cap) && cap.compareTo(delay) < 0;
    return new Requeue(Result.REQUEUE, capped ? cap : delay, "backoff", now);
  }

  /** Timers count in nanoseconds, which a longer delay would overflow. */
  public static Duration bounded(Duration delay) {
    return delay.compareTo(LONGEST) > 0 ? LONGEST : delay;
  }

  private static boolean isPositive(Duration duration) {
    return duration.compareTo(Duration.ZERO) > 0;
  }
}
