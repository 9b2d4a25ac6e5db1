package metrics.history;

import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run that has ended, and through {@code before} the same object's earlier ones.
 *
 * @param endedAt in milliseconds since the epoch
 * @param since when the object last went into trouble or came out of it, as far as is remembered
 */
public record PastRun(RunReport report, long endedAt, long since, @Nullable PastRun before) {
  /** When it asked to run again; null for not without an event. */
  public @Nullable Instant nextAt() {
    return report.next() == null ? null : Instant.ofEpochMilli(endedAt).plus(report.next());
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
        report, endedAt, since, before == null || count == 1 ? null : before.newest(count - 1));
  }
}
