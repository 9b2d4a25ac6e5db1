package alloc.pages;

import alloc.values.Block;
import java.util.Map;

/**
 * One version of one page of the ledger.
 *
 * @param serial grows with each write, so that versions can be ordered and no write is a no-op
 * @param ranges the root page has all; a page of records has its own
 * @param markers from marker key to the id of the record that counts
 * @param full set for good on a marker page that takes no new marker
 * @param crossChecked set for good on a page of records that a block in the wide page may cover
 */
public record Page(
    String name,
    long serial,
    Map<Integer, Range> ranges,
    Map<Long, LeaseRecord> entries,
    Map<String, Long> markers,
    boolean full,
    boolean crossChecked) {

  /**
   * A block whose records are filed by their first {@code pageLength} bits, for good.
   *
   * @param crossChecked whether all its pages are so from the start
   */
  public record Range(Block block, int pageLength, boolean crossChecked) {}

  static Page blank(String name) {
    return new Page(name, 0, Map.of(), Map.of(), Map.of(), false, false);
  }

  /** The next version, with other records. */
  public Page with(Map<Long, LeaseRecord> others) {
    return new Page(name, serial + 1, ranges, Map.copyOf(others), markers, full, crossChecked);
  }
}
