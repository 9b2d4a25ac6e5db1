package ledger;

import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.MarkerPages;
import alloc.policy.Pool;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import ledger.pools.ConfiguredPools;
import settings.Settings;

/**
 * The pools of a simulated history, as a config and, for the {@link Judge}, in plain integers. A
 * subnet pool has 1,024 addresses. In /30s they make four pages, of which a /23 spans two. One by
 * one they make sixteen, and a /23 goes to the wide page. A port pool has two pages.
 *
 * @param unit how many addresses a block of the usual size has
 * @param quota per workspace; a tenant has half as much again, and the subtree root:a half of it
 * @param shortest the length of the largest block allowed
 */
record Policy(
    LeaseKind kind,
    Change change,
    int unit,
    int quota,
    int shortest,
    int coolSeconds,
    int markersPerPage) {
  static final int NESTED_QUOTA = 3;

  /** What has become of the first pool. With CLOSED and REMOVED there is a second. */
  enum Change {
    NONE,
    LOWER_QUOTA,
    CLOSED,
    REMOVED
  }

  /** A value as its first number and its size. */
  record Span(long first, long size) {
    static Span of(String value) {
      String[] parts = value.split("[./]");
      if (parts.length == 1) {
        return new Span(Long.parseLong(value), 1);
      }
      long size = 1L << (32 - Integer.parseInt(parts[4]));
      long first =
          (Long.parseLong(parts[1]) << 16)
              + (Long.parseLong(parts[2]) << 8)
              + Long.parseLong(parts[3]);
      return new Span(first / size * size, size);
    }

    boolean overlaps(Span other) {
      return first < other.first + other.size && other.first < first + size;
    }

    boolean contains(Span other) {
      return size >= other.size && overlaps(other);
    }

    /** Whether a part takes its network, gateway or broadcast address. */
    boolean reserves(Span part) {
      return size > 2 && (part.first <= first + 1 || part.first + part.size == first + size);
    }

    /** Each aligned part of a size. */
    Stream<Span> parts(long each) {
      return LongStream.range(0, size / each).mapToObj(n -> new Span(first + n * each, each));
    }
  }

  private static final int[] LENGTHS = {32, 31, 30, 30, 30, 29, 28, 26, 25, 24, 23, 23};
  private static final int[] NESTED_LENGTHS = {0, 0, 0, 32, 31, 30, 29, 28};

  static Policy random(Random random) {
    boolean ports = random.nextInt(4) == 0;
    int unit = ports || random.nextBoolean() ? 1 : 4;
    return new Policy(
        ports ? LeaseKind.PORT : LeaseKind.SUBNET,
        Change.NONE,
        unit,
        ports ? 6 : unit == 1 ? 1100 : 140,
        random.nextInt(3) == 0 ? 24 : 23,
        random.nextBoolean() ? 0 : 40,
        random.nextBoolean() ? 2 : MarkerPages.FULL_AT);
  }

  /** Any change also allows the widest blocks, for which a range may not have been made. */
  Policy with(Change next) {
    return new Policy(kind, next, unit, quota, 23, coolSeconds, markersPerPage);
  }

  /** The pool that new grants come from. */
  Span open() {
    boolean second = change == Change.CLOSED || change == Change.REMOVED;
    return kind == LeaseKind.SUBNET
        ? new Span(second ? 1 << 16 : 0, 1024)
        : new Span(second ? 21_040 : 20_020, 24);
  }

  /** How much of a quota a value takes. */
  long cost(Span value) {
    return Math.max(1, value.size() / unit);
  }

  /** The limits on a workspace, by the prefix of the workspaces that share each. */
  Map<String, Integer> limitsOn(String workspace) {
    int own = change == Change.LOWER_QUOTA ? quota / 4 : quota;
    return workspace.startsWith("a")
        ? Map.of("a", own / 2)
        : Map.of(workspace.substring(0, 1), own * 3 / 2, workspace, own);
  }

  /** {@code blocks} has, by name, the values of the leases that could be a parent. */
  Wish randomWish(Random random, Map<String, String> blocks) {
    Span pool = (random.nextInt(4) == 0 ? with(Change.NONE) : this).open();
    boolean exact = random.nextInt(4) == 0;
    if (kind == LeaseKind.PORT) {
      return exact ? Wish.ANY.exactly(Long.toString(pool.first() + random.nextInt(24))) : Wish.ANY;
    } else if (!blocks.isEmpty() && random.nextInt(5) < 2) {
      String parent = List.copyOf(blocks.keySet()).get(random.nextInt(blocks.size()));
      int length = NESTED_LENGTHS[random.nextInt(NESTED_LENGTHS.length)];
      return exact
          ? new Wish(
              "",
              0,
              within(Span.of(blocks.get(parent)), length == 0 ? 32 : length, random),
              "",
              parent)
          : new Wish("", length, "", "", parent);
    }
    int length = LENGTHS[random.nextInt(LENGTHS.length)];
    return exact
        ? Wish.ANY.exactly(within(pool, length, random))
        : random.nextInt(8) == 0 ? Wish.ANY : Wish.ANY.ofLength(length);
  }

  List<Pool> pools() {
    String first = pool("first", with(Change.NONE).open(), change == Change.CLOSED);
    String second = pool("second", open(), false);
    String pools =
        switch (change) {
          case NONE, LOWER_QUOTA -> first;
          case CLOSED -> first + ", " + second;
          case REMOVED -> second;
        };
    Settings settings = Settings.parse(kind.noun() + "s: {pools: [" + pools + "]}");
    return new ConfiguredPools(kind).of(settings).pools().stream().map(Pool::of).toList();
  }

  private static String within(Span span, int length, Random random) {
    long at = span.first() + random.nextInt((int) span.size());
    return "10.%d.%d.%d/%d".formatted(at >> 16, at >> 8 & 255, at & 255, length);
  }

  /** The second pool has the same values in two ranges. */
  private String pool(String name, Span span, boolean closed) {
    long first = span.first();
    String range =
        kind == LeaseKind.PORT
            ? "ranges: [%d-%d, %d-%d]".formatted(first, first + 9, first + 10, first + 23)
            : "%s, prefixLength: %d, minPrefixLength: %d, nestedQuota: %d"
                .formatted(
                    first == 0 ? "cidr: 10.0.0.0/22" : "ranges: [10.1.2.0-10.1.3.255, 10.1.0.0/23]",
                    unit == 1 ? 32 : 30,
                    shortest,
                    NESTED_QUOTA);
    return "{name: %s, %s, quota: %d, tenantQuota: %s, quotas: {'root:a': %d}, closed: %s, coolDown: %ds}"
        .formatted(
            name,
            range,
            limitsOn("b:x").get("b:x"),
            limitsOn("b:x").get("b"),
            limitsOn("a").get("a"),
            closed,
            coolSeconds);
  }
}
