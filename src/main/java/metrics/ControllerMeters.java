package metrics;

/** What one controller reports, always from its own event loop. */
public final class ControllerMeters {
  /** A key joined the queue, which now has this depth. */
  public void queued(int depth) {}

  /** A key left the queue and its run began. The token comes back in {@link #finished}. */
  public void started(Object token, int depth) {}

  /** A run ended. */
  public void finished(Object token, RunReport report) {}
}
