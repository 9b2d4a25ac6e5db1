package alloc.pages;

import alloc.pages.Page.Range;
import alloc.values.Block;
import alloc.values.Family;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Which pages a block is written to. Ranges are only ever appended and the first that contains a
 * block decides, so no change of the pools moves a record, and blocks that overlap share a page.
 */
public final class PageLayout {
  static final String ROOT = "root";
  static final int MARKER_PAGES = 8;

  /** A page starts out with 64 blocks of the usual size. */
  public static final int PAGE_BITS = 6;

  /** A larger range wraps around, which bounds the number of pages whatever tenants request. */
  static final int PAGES_PER_RANGE = 1024;

  private final NavigableMap<Integer, Range> ranges = new TreeMap<>();

  static String markerPage(int number) {
    return "seals-" + number;
  }

  public static int markerPageFor(String text) {
    return Math.floorMod((text.hashCode() * 0x9E3779B1) >> 16, MARKER_PAGES);
  }

  /** A range for a value that is in no pool: wide enough for its neighbours, 64 to a page. */
  static Range rangeAround(Block value) {
    return value.family() == Family.PORT
        ? new Range(value.widenedTo(0), value.length() - PAGE_BITS)
        : new Range(
            value.widenedTo(Math.max(0, value.length() - 8)),
            Math.max(0, value.length() - PAGE_BITS));
  }

  Map<Integer, Range> ranges() {
    return Map.copyOf(ranges);
  }

  /** Every page repeats its range, so the root can be rebuilt if it is lost. */
  void learn(Page page) {
    page.ranges()
        .forEach(
            (number, range) -> {
              if (!range.equals(ranges.computeIfAbsent(number, unused -> range))) {
                throw new LedgerException(
                    page.name(), "its range " + number + " contradicts another page's");
              }
            });
  }

  /** Takes back ranges that no page names any more, where that moves no record. */
  void recall(Map<Integer, Range> earlier) {
    List<Range> named = List.copyOf(ranges.values());
    earlier.forEach(
        (number, range) -> {
          if (named.stream().noneMatch(other -> other.block().overlaps(range.block()))) {
            ranges.putIfAbsent(number, range);
          }
        });
  }

  /** The known ranges, followed by those wanted that none of them contains. */
  Map<Integer, Range> extendedBy(List<Range> wanted) {
    NavigableMap<Integer, Range> all = new TreeMap<>(ranges);
    for (Range range : wanted) {
      if (all.values().stream().noneMatch(known -> known.block().contains(range.block()))) {
        all.put(all.isEmpty() ? 0 : all.lastKey() + 1, range);
      }
    }
    return Map.copyOf(all);
  }

  /** The header of a page of records. */
  Map<Integer, Range> rangeOf(String page) {
    return ranges.entrySet().stream()
        .filter(range -> page.startsWith(range.getKey() + "-"))
        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** The pages of a block. The first is its home. */
  List<String> pagesOf(Block block) {
    List<String> pages = new ArrayList<>(1);
    for (Map.Entry<Integer, Range> numbered : ranges.entrySet()) {
      Range range = numbered.getValue();
      boolean inside = range.block().contains(block);
      if (inside || block.contains(range.block())) {
        Block part = inside ? block : range.block();
        int first = part.first().shiftRight(part.family().bits() - range.pageLength()).intValue();
        int count = 1 << Math.min(10, Math.max(0, range.pageLength() - part.length()));
        for (int i = 0; i < count; i++) {
          pages.add(numbered.getKey() + "-" + Math.floorMod(first + i, PAGES_PER_RANGE));
        }
      }
      if (inside) {
        break;
      }
    }
    return pages;
  }

  /** The run of blocks around this one that are in its page. */
  Block stripeOf(Block block) {
    return ranges.values().stream()
        .filter(range -> range.block().contains(block))
        .findFirst()
        .map(range -> block.widenedTo(Math.min(block.length(), range.pageLength())))
        .orElse(block);
  }
}
