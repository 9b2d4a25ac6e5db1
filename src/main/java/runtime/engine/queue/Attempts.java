package runtime.engine.queue;

/**
 * How often in a row a key's runs have fallen short, in each way that lengthens the next delay.
 *
 * @param failures failed runs, and those that asked to back off
 * @param misses runs that found their workspace out of scope, without a path or not listed
 */
public record Attempts(int failures, int conflicts, int misses) {
  public static final Attempts NONE = new Attempts(0, 0, 0);

  /** An event gives a key's workspace a fresh set of checks. */
  public Attempts withoutMisses() {
    return misses == 0 ? this : new Attempts(failures, conflicts, 0);
  }
}
