package alloc.policy;

import org.jspecify.annotations.Nullable;

/**
 * How a pool divides, in blocks of its usual size. Nested values count for nothing here.
 *
 * @param pool null for the grants that are in no pool any more, each of which counts as one
 * @param excluded what is excluded, and neither held nor cooling
 * @param waiting how many of this replica's leases wait for a value from it
 */
public record PoolUsage(
    String name,
    @Nullable Pool pool,
    double size,
    double held,
    double cooling,
    double excluded,
    int waiting) {

  /** The size, less exclusions. */
  public double capacity() {
    return pool == null ? 0 : pool.capacity();
  }

  public double free() {
    return Math.max(0, size - held - cooling - excluded);
  }
}
