package alloc.policy;

import alloc.values.Block;

/**
 * The grant that a lease's status shows.
 *
 * @param value empty if it shows none
 * @param time its {@code allocatedAt}
 * @param edited whether the rest of the status belies the value, so that Tenure did not write it
 */
public record ShownGrant(String value, String pool, String time, boolean edited) {
  public static final ShownGrant NOTHING = of("");

  public static ShownGrant of(String value) {
    return new ShownGrant(value, "", "", false);
  }

  public boolean isEmpty() {
    return value.isEmpty();
  }

  public boolean is(Block block) {
    return !value.isEmpty() && value.equals(block.toString());
  }
}
