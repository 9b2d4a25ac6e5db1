package replicas;

/** Until when this replica may work, by the monotonic clock. Safe from any thread. */
final class LeaseDeadline {
  private volatile long until = System.nanoTime();

  boolean holds() {
    return System.nanoTime() - until < 0 || holdsAfterAll();
  }

  /** Whoever was refused has dropped work, so every gap must be reported before it is closed. */
  synchronized void extend(long deadline, Runnable onGap) {
    if (!holdsAfterAll()) {
      onGap.run();
    }
    until = deadline;
  }

  private synchronized boolean holdsAfterAll() {
    return System.nanoTime() - until < 0;
  }
}
