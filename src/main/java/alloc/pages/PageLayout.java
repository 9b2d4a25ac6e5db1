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
import org.jspecify.annotations.Nullable;

/**
 * Which pages a block is written to. Ranges are only ever appended and the first that contains a
 * block decides, so no change of the pools moves a record, and blocks that overlap share a page.
 */
public final class PageLayout {
  public static final String ROOT = "root";

  /** The page of the blocks that would span more than {@link #MOST_COPIES} pages. */
  public static final String WIDE = "wide";

  /** How the names of the pages of nested values start. */
  public static final String NESTED = "nested-";

  /** How the names of the marker pages start. */
  public static final String MARKERS = "seals-";

  /** The first level of marker pages has this many, and each further one eight times as many. */
  public static final int FIRST_MARKER_PAGES = 8;

  static final int MARKER_LEVELS = 4;

  public static final int MARKER_PAGES = firstAt(MARKER_LEVELS);

  /** The most pages that a block is copied to, as long as the wide page has room. */
  static final int MOST_COPIES = 4;

  /** A page starts out with 64 blocks of the usual size. */
  private static final int PAGE_BITS = 6;

  /** A larger range wraps around, which bounds the number of pages whatever tenants request. */
  static final int PAGES_PER_RANGE = 1024;

  private final NavigableMap<Integer, Range> ranges = new TreeMap<>();

  /** The last answer of {@link #pagesOf}, which one grant wants several times. */
  private record Answer(Block block, int ranges, List<String> pages) {}

  private @Nullable Answer last;

  static String markerPage(int number) {
    return MARKERS + number;
  }

  /** The number of the marker page that a text has at one level. */
  static int markerPageFor(String text, int level) {
    int pages = FIRST_MARKER_PAGES << (3 * level);
    return firstAt(level) + Math.floorMod((text.hashCode() * 0x9E3779B1) >> 16, pages);
  }

  /** The number of a level's first marker page. */
  static int firstAt(int level) {
    return ((FIRST_MARKER_PAGES << (3 * level)) - FIRST_MARKER_PAGES) / 7;
  }

  /** A range for blocks that mostly have the usual length, and are no shorter than the shortest. */
  public static Range rangeFor(Block block, int usual, int shortest) {
    if (block.family() == Family.PORT) {
      return new Range(block.widenedTo(0), usual - PAGE_BITS, false);
    }
    int pageLength = Math.max(block.length(), usual - PAGE_BITS);
    int widest = Math.max(shortest, block.length());
    return new Range(block, pageLength, pagesSpanned(widest, pageLength) > MOST_COPIES);
  }

  /** A range for a value that is in no pool, which is wide enough for its neighbours. */
  static Range rangeAround(Block value) {
    Block around = value.widenedTo(Math.max(0, value.length() - 8));
    return rangeFor(around, value.length(), value.length());
  }

  private static int pagesSpanned(int length, int pageLength) {
    return 1 << Math.min(10, Math.max(0, pageLength - length));
  }

  /** Whether a page of records is of a range that was cross-checked from the start. */
  boolean isCrossChecked(String page) {
    Range range = Character.isDigit(page.charAt(0)) ? ranges.get(rangeNumberOf(page)) : null;
    return range != null && range.crossChecked();
  }

  private static int rangeNumberOf(String page) {
    return Integer.parseInt(page, 0, page.indexOf('-'), 10);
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
    if (last == null || last.ranges() != ranges.size() || !last.block().equals(block)) {
      last = new Answer(block, ranges.size(), findPages(block));
    }
    return last.pages();
  }

  private List<String> findPages(Block block) {
    List<String> pages = new ArrayList<>(1);
    for (Map.Entry<Integer, Range> numbered : ranges.entrySet()) {
      Range range = numbered.getValue();
      boolean inside = range.block().contains(block);
      if (inside || block.contains(range.block())) {
        Block part = inside ? block : range.block();
        int first = part.first().shiftRight(part.family().bits() - range.pageLength()).intValue();
        int count = pagesSpanned(part.length(), range.pageLength());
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
