package web;

import alloc.policy.PoolReport;
import alloc.policy.PoolReport.Span;
import alloc.values.Block;
import alloc.values.Family;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import web.PoolUse.Amounts;
import web.PoolUse.Holder;

/**
 * A pool, or the part zoomed into, as a row of equal cells. Its size is bounded whatever the
 * pool's.
 *
 * @param showing the range that the cells cover
 */
record PoolMap(
    String kind,
    String name,
    String range,
    Amounts use,
    int waiting,
    String showing,
    List<Cell> cells) {

  static final int MAX_CELLS = 512;
  private static final int HOLDERS_PER_CELL = 3;

  /**
   * One cell.
   *
   * @param shares fractions of the cell; null if all of it is free
   * @param spans how many values in it are not free; {@code holders} lists the first few
   * @param divides whether zooming into it shows more
   */
  record Cell(
      String range, @Nullable Amounts shares, int spans, List<Holder> holders, boolean divides) {}

  /** A range of a pool and the spans that touch it. */
  private record Window(PoolReport pool, BigInteger first, BigInteger last, List<Span> spans) {
    BigInteger size() {
      return last.subtract(first).add(BigInteger.ONE);
    }

    /** A cell is as small as the smallest grant or the usual block, if that many cells fit. */
    BigInteger step() {
      int bits = pool.unitBits();
      for (Span span : spans) {
        if (span.state() != PoolReport.State.EXCLUDED) {
          bits = Math.min(bits, span.value().sizeBits());
        }
      }
      BigInteger fitting = last.subtract(first).divide(BigInteger.valueOf(MAX_CELLS));
      return fitting.add(BigInteger.ONE).max(BigInteger.ONE.shiftLeft(bits)).min(size());
    }

    List<Window> divide() {
      BigInteger step = step();
      List<Window> cells = new ArrayList<>();
      for (BigInteger at = first; at.compareTo(last) <= 0; at = at.add(step)) {
        BigInteger end = at.add(step).subtract(BigInteger.ONE).min(last);
        cells.add(new Window(pool, at, end, new ArrayList<>()));
      }
      for (Span span : spans) {
        BigInteger from = span.value().first().max(first);
        BigInteger to = span.value().last().min(last);
        if (from.compareTo(to) <= 0) {
          cells
              .subList(index(from, step), index(to, step) + 1)
              .forEach(cell -> cell.spans().add(span));
        }
      }
      return cells;
    }

    private int index(BigInteger number, BigInteger step) {
      return number.subtract(first).divide(step).intValue();
    }

    Cell cell(Family family) {
      Tally tally = new Tally(first, last);
      spans.forEach(tally::add);
      return new Cell(
          label(family),
          spans.isEmpty() ? null : tally.in(size().doubleValue()),
          spans.size(),
          spans.stream().limit(HOLDERS_PER_CELL).map(Holder::of).toList(),
          !spans.isEmpty() && step().compareTo(size()) < 0);
    }

    /** Every window of a subnet pool is itself a block, since all sizes are powers of two. */
    String label(Family family) {
      if (family == Family.PORT) {
        return first.equals(last) ? first.toString() : first + "-" + last;
      }
      return new Block(family, first, family.bits() - last.subtract(first).bitLength()).toString();
    }
  }

  /** The zoom is the numbers of cells, each inside the one before, with dots between. */
  static PoolMap of(PoolReport pool, @Nullable String zoom) {
    if (zoom != null && !zoom.matches("\\d{1,3}(\\.\\d{1,3}){0,15}")) {
      throw new IllegalArgumentException("a zoom is up to 16 cell numbers, such as 3.17");
    }
    Family family = Block.read(pool.kind(), pool.range()).map(Block::family).orElse(Family.PORT);
    Window window = new Window(pool, pool.first(), pool.last(), pool.spans());
    for (String number : zoom == null ? new String[0] : zoom.split("\\.")) {
      // The cells may have grown since the page saw them.
      List<Window> cells = window.divide();
      window = cells.get(Math.min(Integer.parseInt(number), cells.size() - 1));
    }
    return new PoolMap(
        pool.kind().noun(),
        pool.name(),
        pool.range(),
        PoolUse.amountsOf(pool),
        pool.waiting(),
        window.label(family),
        window.divide().stream().map(cell -> cell.cell(family)).toList());
  }
}
