package runtime.engine;

import java.time.Duration;
import kube.ApiException;
import kube.client.Failures;
import metrics.history.RunReport.Result;
import org.jspecify.annotations.Nullable;
import runtime.Outcome;
import util.ExponentialBackoff;

/**
 * What follows a run. Deciding it also moves the key's counters, and touches nothing else.
 *
 * @param delay until the next run; zero for at once, null for not without an event
 */
record Requeue(Result result, @Nullable Duration delay, String cause) {
  private static final int SCOPE_RETRIES = 10;
  private static final ExponentialBackoff ASK_AGAIN =
      new ExponentialBackoff(Duration.ofMillis(200), Duration.ofSeconds(10));
  private static final int QUIET_CONFLICTS = 4;
  private static final Duration LONGEST = Duration.ofDays(36_500);

  /** How a run ended without failing. */
  enum End {
    RECONCILED,
    GONE,
    IGNORED,
    OUT_OF_SCOPE,
    /** The object waits for its workspace's path, however long that takes. */
    NO_PATH,
    /** The run needs something of a shard that cannot be read at present. */
    NOT_KNOWN
  }

  static Requeue of(
      End end, Outcome outcome, boolean deleting, KeyState state, ExponentialBackoff backoff) {
    if (end == End.NOT_KNOWN) {
      return new Requeue(Result.SKIPPED, ASK_AGAIN.delay(++state.misses), "shard recheck");
    } else if (end == End.OUT_OF_SCOPE || end == End.NO_PATH) {
      boolean again = ++state.misses <= SCOPE_RETRIES || end == End.NO_PATH;
      return new Requeue(
          Result.SKIPPED, again ? backoff.delay(state.misses) : null, "workspace recheck");
    }
    state.misses = 0;
    state.conflicts = 0;
    Duration asked = Duration.ZERO;
    if (outcome instanceof Outcome.Backoff later) {
      return backOff(later.cap(), state, backoff);
    } else if (outcome instanceof Outcome.Waiting waiting) {
      asked = waiting.equals(Outcome.Waiting.FOR_EVENT) ? Duration.ZERO : waiting.delay();
      if (deleting && !isPositive(waiting.delay())) {
        return backOff(Duration.ZERO, state, backoff);
      }
    } else if (outcome instanceof Outcome.After after) {
      asked = after.delay();
    }
    state.failures = 0;
    if (isPositive(asked)) {
      return new Requeue(Result.REQUEUE_AFTER, bounded(asked), "timer");
    }
    Result result =
        end == End.GONE ? Result.GONE : end == End.IGNORED ? Result.SKIPPED : Result.SUCCESS;
    return new Requeue(outcome instanceof Outcome.Rejected ? Result.REJECTED : result, null, "");
  }

  static Requeue of(Result result, Throwable failure, KeyState state, ExponentialBackoff backoff) {
    boolean conflict = ApiException.hasCode(failure, 409);
    state.misses = 0;
    // A connection that broke under a write is as routine as a conflict, and no tenant's concern.
    boolean routine = conflict || Failures.wasCutOff(failure);
    state.conflicts = routine ? state.conflicts + 1 : 0;
    if (routine && state.conflicts <= QUIET_CONFLICTS) {
      return new Requeue(Result.REQUEUE, Duration.ZERO, conflict ? "conflict" : "reconnect");
    }

    return new Requeue(
        result, Failures.delayAfter(failure, backoff.delay(++state.failures)), "retry");
  }

  private static Requeue backOff(Duration cap, KeyState state, ExponentialBackoff backoff) {
    Duration delay = backoff.delay(++state.failures);
    boolean capped = isPositive(cap) && cap.compareTo(delay) < 0;
    return new Requeue(Result.REQUEUE, capped ? cap : delay, "backoff");
  }

  /** Timers count in nanoseconds, which a longer delay would overflow. */
  static Duration bounded(Duration delay) {
    return delay.compareTo(LONGEST) > 0 ? LONGEST : delay;
  }

  private static boolean isPositive(Duration duration) {
    return duration.compareTo(Duration.ZERO) > 0;
  }
}
