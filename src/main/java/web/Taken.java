package web;

import alloc.policy.PoolReport;
import alloc.policy.PoolReport.Span;
import alloc.values.Extent;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A part of a pool that is not free. The allocator keeps an exclusion as the aligned blocks that
 * make it up; here it is one piece again, as it was written.
 */
record Taken(Extent extent, Span span) {
  /** Those of {@link #in}, each followed by the values that are taken out of it. */
  static List<Taken> withNested(PoolReport pool) {
    return Stream.concat(
            in(pool).stream(),
            pool.nested().stream().map(span -> new Taken(Extent.of(span.value()), span)))
        .sorted(Comparator.comparing(taken -> taken.extent.first()))
        .toList();
  }

  /** Lowest first. */
  static List<Taken> in(PoolReport pool) {
    List<Taken> all = new ArrayList<>(pool.spans().size());
    int lastExclusion = -1;
    for (Span span : pool.spans()) {
      Extent extent = Extent.of(span.value());
      boolean excluded = span.state() == PoolReport.State.EXCLUDED;
      Extent before = excluded && lastExclusion >= 0 ? all.get(lastExclusion).extent : null;
      if (before != null && extent.first().compareTo(before.last().add(BigInteger.ONE)) <= 0) {
        Extent joined =
            new Extent(extent.family(), before.first(), before.last().max(extent.last()));
        all.set(lastExclusion, new Taken(joined, span));
      } else {
        lastExclusion = excluded ? all.size() : lastExclusion;
        all.add(new Taken(extent, span));
      }
    }
    return all;
  }
}
