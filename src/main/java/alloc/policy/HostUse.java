package alloc.policy;

import alloc.values.Block;
import org.jspecify.annotations.Nullable;

/** Says what the host itself is using. */
@FunctionalInterface
public interface HostUse {
  HostUse NONE = (pool, value) -> null;

  /** A block in use that overlaps the value, or null if there is none. */
  @Nullable Block overlapping(Pool pool, Block value);

  /** Makes the next question look at the host afresh. */
  default void forget() {}
}
