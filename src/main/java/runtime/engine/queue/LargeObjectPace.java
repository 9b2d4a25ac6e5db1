package runtime.engine.queue;

import java.time.Duration;

/**
 * Spaces out the runs of large objects while small ones are being served. The API server's work for
 * a write grows with the object, and one watch carries all tenants' events in order, so a backlog
 * of large objects at full speed would delay everyone. Confined to the controller's event loop.
 */
public final class LargeObjectPace {
  private static final int LARGE = 128 << 10;
  private static final long BYTES_PER_SECOND = 4 << 20;
  private static final long SECOND = Duration.ofSeconds(1).toNanos();

  /** How long after a small object's run the pace holds. */
  private static final long MEMORY = 5 * SECOND;

  private static final long LONGEST_WAIT = 20 * SECOND;

  private long pacedUntil;
  private long nextTurn;

  /** Times are those of {@link System#nanoTime}. */
  public LargeObjectPace(long now) {
    pacedUntil = now;
    nextTurn = now;
  }

  /** Takes a turn for a run on an object of so many bytes, and returns the wait for it. */
  public Duration turnOf(int bytes, long now) {
    if (bytes <= LARGE) {
      pacedUntil = now + MEMORY;
      return Duration.ZERO;
    } else if (now - pacedUntil >= 0) {
      return Duration.ZERO;
    }
    long wait = Math.max(0, nextTurn - now);
    // The wait is bounded, so that no run times out for it.
    nextTurn = now + Math.min(wait + bytes * SECOND / BYTES_PER_SECOND, LONGEST_WAIT);
    return Duration.ofNanos(wait);
  }
}
