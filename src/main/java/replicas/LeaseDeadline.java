package replicas;

/** Until when this replica may work, by the monotonic clock. Safe from any thread. */
final class LeaseDeadline {
  private volatile long until = System.nanoTime();

  boolean holds() {
    return System.nanoTime() - until < 0 || holdsAfterAll();
  }

  /**
   * Moves the deadline on, and first calls {@code onGap} if the old one has passed. Work that was
   * refused in a gap has been dropped, and nothing would take it up again if the gap went untold.
   */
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
