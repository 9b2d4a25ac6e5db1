package alloc.policy;

import alloc.pages.LeaseRecord;
import alloc.pages.ParentBlock;
import alloc.values.Block;

/**
 * The grant that a lease's status shows.
 *
 * @param value empty if it shows none
 * @param time its {@code allocatedAt}
 * @param parent the lease that it was taken out of; empty if it is not nested
 * @param within that lease's block
 * @param edited whether the rest of the status belies the value, so that Tenure did not write it
 */
public record ShownGrant(
    String value, String pool, String time, String parent, String within, boolean edited) {
  public static final ShownGrant NOTHING = of("");

  public static ShownGrant of(String value) {
    return new ShownGrant(value, "", "", "", "", false);
  }

  /** What a status shows of a record. */
  public static ShownGrant of(LeaseRecord grant) {
    ParentBlock parent = grant.parent();
    return new ShownGrant(
        grant.value().toString(),
        grant.pool(),
        grant.time().toString(),
        parent == null ? "" : parent.name(),
        parent == null ? "" : parent.value().toString(),
        false);
  }

  public boolean isEmpty() {
    return value.isEmpty();
  }

  public boolean is(Block block) {
    return !value.isEmpty() && value.equals(block.toString());
  }
}
