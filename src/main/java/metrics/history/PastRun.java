package metrics.history;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run that has ended, and through {@code before} the same object's earlier ones.
 *
 * @param endedAt in milliseconds since the epoch
 */
public record PastRun(RunReport report, long endedAt, @Nullable PastRun before) {
  /** What a run says of its object. */
  public enum State {
    SETTLED,
    /** It was refused for now, or backs off, or its workspace's path is not known yet. */
    WAITING,
    FAILING
  }

  public State state() {
    return switch (report.result()) {
      case REJECTED, ERROR, PANIC, TIMEOUT -> State.FAILING;
      case REQUEUE -> State.WAITING;
      case SKIPPED ->
          report.path().isEmpty() && report.next() != null && !report.next().isZero()
              ? State.WAITING
              : State.SETTLED;
      case SUCCESS, REQUEUE_AFTER -> report.detail().isEmpty() ? State.SETTLED : State.WAITING;
      case GONE -> State.SETTLED;
    };
  }

  /** This run and those before it, newest first. */
  public Stream<PastRun> andEarlier() {
    return Stream.iterate(this, Objects::nonNull, PastRun::before);
  }

  int length() {
    return before == null ? 1 : 1 + before.length();
  }

  PastRun newest(int count) {
    return new PastRun(
        report, endedAt, before == null || count == 1 ? null : before.newest(count - 1));
  }
}
