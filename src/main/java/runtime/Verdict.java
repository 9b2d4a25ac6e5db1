package runtime;

import kube.Failures;

import java.time.Duration;
import kube.ApiException;
import kube.Backoff;
import metrics.RunReport.Result;
import org.jspecify.annotations.Nullable;

/**
 * What follows a run. Deciding it also moves the key's counters, and touches nothing else.
 *
 * @param delay until the next run; zero for at once, null for not without an event
 */
record Verdict(Result result, @Nullable Duration delay, String cause) {
  private static final int SCOPE_RETRIES = 10;
  private static final Backoff ASK_AGAIN =
      new Backoff(Duration.ofMillis(200), Duration.ofSeconds(10));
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

  static Verdict of(End end, Outcome outcome, boolean deleting, Slot slot, Backoff backoff) {
    if (end == End.NOT_KNOWN) {
      return new Verdict(Result.SKIPPED, ASK_AGAIN.delay(++slot.misses), "shard recheck");
    } else if (end == End.OUT_OF_SCOPE || end == End.NO_PATH) {
      boolean again = ++slot.misses <= SCOPE_RETRIES || end == End.NO_PATH;
      return new Verdict(
          Result.SKIPPED, again ? backoff.delay(slot.misses) : null, "workspace recheck");
    }
    slot.misses = 0;
    slot.conflicts = 0;
    Duration asked = Duration.ZERO;
    if (outcome instanceof Outcome.Backoff later) {
      return backOff(later.cap(), slot, backoff);
    } else if (outcome instanceof Outcome.Waiting waiting) {
      asked = waiting.equals(Outcome.Waiting.FOR_EVENT) ? Duration.ZERO : waiting.delay();
      if (deleting && !isPositive(waiting.delay())) {
        return backOff(Duration.ZERO, slot, backoff);
      }
    } else if (outcome instanceof Outcome.After after) {
      asked = after.delay();
    }
    slot.failures = 0;
    if (isPositive(asked)) {
      return new Verdict(Result.REQUEUE_AFTER, bounded(asked), "timer");
    }
    Result result =
        end == End.GONE ? Result.GONE : end == End.IGNORED ? Result.SKIPPED : Result.SUCCESS;
    return new Verdict(outcome instanceof Outcome.Rejected ? Result.REJECTED : result, null, "");
  }

  static Verdict of(Result result, Throwable failure, Slot slot, Backoff backoff) {
    boolean conflict = ApiException.hasCode(failure, 409);
    slot.misses = 0;
    slot.conflicts = conflict ? slot.conflicts + 1 : 0;
    if (conflict && slot.conflicts <= QUIET_CONFLICTS) {
      return new Verdict(Result.REQUEUE, Duration.ZERO, "conflict");
    }

    return new Verdict(
        result, Failures.delayAfter(failure, backoff.delay(++slot.failures)), "retry");
  }

  private static Verdict backOff(Duration cap, Slot slot, Backoff backoff) {
    Duration delay = backoff.delay(++slot.failures);
    boolean capped = isPositive(cap) && cap.compareTo(delay) < 0;
    return new Verdict(Result.REQUEUE, capped ? cap : delay, "backoff");
  }

  /** Timers count in nanoseconds, which a longer delay would overflow. */
  static Duration bounded(Duration delay) {
    return delay.compareTo(LONGEST) > 0 ? LONGEST : delay;
  }

  private static boolean isPositive(Duration duration) {
    return duration.compareTo(Duration.ZERO) > 0;
  }
}
