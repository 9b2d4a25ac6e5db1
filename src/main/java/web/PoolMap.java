package web;

import alloc.policy.PoolReport;
import alloc.values.Extent;
import alloc.values.Family;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import web.PoolUse.Amounts;
import web.PoolUse.Holder;

/**
 * A pool, or the part zoomed into, as rows of equal cells. Its size is bounded whatever the pool's.
 *
 * @param strips one for each of the pool's ranges, or the one that is zoomed into
 * @param out the zoom that is one step further out, which is empty for the whole pool; null if this
 *     is the whole pool
 */
record PoolMap(
    String kind,
    String name,
    String range,
    String state,
    Amounts use,
    List<Strip> strips,
    @Nullable String out) {
  static final int MAX_CELLS = 512;
  private static final int FEWEST_CELLS = 32;
  private static final int HOLDERS_PER_CELL = 3;

  record Strip(String range, List<Cell> cells) {}

  /**
   * One cell.
   *
   * @param shares fractions of the cell; null if all of it is free
   * @param spans how many values in it are not free; {@code holders} lists the first few
   * @param divides whether zooming into it shows more
   */
  record Cell(
      String range, @Nullable Amounts shares, int spans, List<Holder> holders, boolean divides) {}

  /** A range of a pool and what is taken in it. */
  private record Part(Extent extent, int unitBits, List<Taken> taken) {
    static Part of(Extent extent, int unitBits, List<Taken> all) {
      return new Part(
          extent, unitBits, all.stream().filter(it -> it.extent().overlaps(extent)).toList());
    }

    /** A cell is as small as the smallest grant or the usual block, if that many cells fit. */
    BigInteger step(int cells) {
      int bits = unitBits;
      for (Taken each : taken) {
        if (each.span().state() != PoolReport.State.EXCLUDED) {
          bits = Math.min(bits, each.span().value().sizeBits());
        }
      }
      BigInteger spare = extent.last().subtract(extent.first()).divide(BigInteger.valueOf(cells));
      BigInteger fitting =
          extent.family() == Family.PORT
              ? spare.add(BigInteger.ONE)
              : BigInteger.ONE.shiftLeft(spare.bitLength());
      return fitting.max(BigInteger.ONE.shiftLeft(bits)).min(extent.size());
    }

    List<Part> divide(int most) {
      BigInteger step = step(most);
      List<Part> cells = new ArrayList<>();
      for (BigInteger at = extent.first(); at.compareTo(extent.last()) <= 0; at = at.add(step)) {
        BigInteger end = at.add(step).subtract(BigInteger.ONE).min(extent.last());
        cells.add(new Part(new Extent(extent.family(), at, end), unitBits, new ArrayList<>()));
      }
      for (Taken each : taken) {
        Extent inside = each.extent().within(extent);
        cells
            .subList(index(inside.first(), step), index(inside.last(), step) + 1)
            .forEach(cell -> cell.taken.add(each));
      }
      return cells;
    }

    private int index(BigInteger number, BigInteger step) {
      return number.subtract(extent.first()).divide(step).intValue();
    }

    Strip strip(int most) {
      return new Strip(extent.toString(), divide(most).stream().map(Part::cell).toList());
    }

    Cell cell() {
      Tally tally = new Tally(extent.first(), extent.last());
      taken.forEach(tally::add);
      return new Cell(
          extent.toString(),
          taken.isEmpty() ? null : tally.in(extent.size().doubleValue()),
          taken.size(),
          taken.stream().limit(HOLDERS_PER_CELL).map(Holder::of).toList(),
          !taken.isEmpty() && step(MAX_CELLS).compareTo(extent.size()) < 0);
    }
  }

  /**
   * The zoom is a range, and not a cell's number, so that it stays as the cells change size. One
   * that is empty or no longer in the pool shows the whole.
   */
  static PoolMap of(PoolReport pool, String zoom) {
    List<Taken> taken = Taken.in(pool);
    List<Part> ranges =
        pool.ranges().stream().map(range -> Part.of(range, pool.unitBits(), taken)).toList();
    int most =
        Math.max(FEWEST_CELLS, Integer.highestOneBit(MAX_CELLS / Math.max(1, ranges.size())));
    Extent wanted = Extent.read(pool.kind(), zoom).orElse(null);
    Part around = wanted == null ? null : containing(ranges, wanted);
    if (wanted == null || around == null) {
      return of(pool, ranges.stream().map(range -> range.strip(most)).toList(), null);
    }
    String out = "";
    for (Part cell = containing(around.divide(most), wanted);
        cell != null && !cell.extent().equals(wanted) && !cell.extent().equals(around.extent());
        cell = containing(around.divide(MAX_CELLS), wanted)) {
      around = cell;
      out = cell.extent().toString();
    }
    return of(
        pool, List.of(Part.of(wanted, pool.unitBits(), around.taken()).strip(MAX_CELLS)), out);
  }

  private static PoolMap of(PoolReport pool, List<Strip> strips, @Nullable String out) {
    return new PoolMap(
        pool.kind().noun(),
        pool.name(),
        pool.range(),
        pool.state(),
        PoolUse.amountsOf(pool),
        strips,
        out);
  }

  private static @Nullable Part containing(List<Part> parts, Extent wanted) {
    return parts.stream().filter(part -> part.extent().contains(wanted)).findFirst().orElse(null);
  }
}
