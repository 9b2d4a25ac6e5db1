package metrics;

/** What the allocator of one kind reports, from its worker thread. */
public final class AllocatorMeters {
  /** A ledger page was written with this many changed records. */
  public void committed(int records, long nanos) {}

  /** A page's compare-and-swap met another writer's. */
  public void conflicted() {}

  /** A pool's state, sent every second. Amounts are in blocks of the pool's usual size. */
  public void pool(String name, double capacity, double held, double cooling, int waiting) {}
}
