package alloc.pages;

import alloc.values.Block;
import java.util.Map;

/**
 * One version of one page of the ledger.
 *
 * @param serial grows with each write, so that versions can be ordered and no write is a no-op
 * @param ranges the root page has all; a page of records has its own
 * @param markers from marker key to the id of the record that counts
 */
public record Page(
    String name,
    long serial,
    Map<Integer, Range> ranges,
    Map<Long, LeaseRecord> entries,
    Map<String, Long> markers) {
  /** A block whose records are filed by their first {@code pageLength} bits, for good. */
  public record Range(Block block, int pageLength) {}

  static Page blank(String name) {
    return new Page(name, 0, Map.of(), Map.of(), Map.of());
  }
}
