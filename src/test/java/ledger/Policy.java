package ledger;

import alloc.LeaseKind;
import alloc.Wish;
import java.util.Map;
import java.util.Random;
import settings.Settings;

/**
 * The pools of a simulated history, as a config and, for the {@link Judge}, in plain integers. A
 * subnet pool has four pages of 64 /30s, so a /23 spans two; a port pool has two pages.
 *
 * @param quota per workspace; a tenant has half as much again, and the subtree root:a half of it
 */
record Policy(LeaseKind kind, Change change, int quota, int coolSeconds) {
  /** What has become of the first pool. With any but NONE and LOWER_QUOTA, a second precedes it. */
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
  }

  private static final int[] LENGTHS = {30, 30, 30, 30, 29, 28, 26, 25, 24, 23};

  Policy with(Change next) {
    return new Policy(kind, next, quota, coolSeconds);
  }

  /** The pool that new grants come from. */
  Span open() {
    boolean second = change == Change.CLOSED || change == Change.REMOVED;
    return kind == LeaseKind.SUBNET
        ? new Span(second ? 1 << 16 : 0, 1024)
        : new Span(second ? 21_040 : 20_020, 24);
  }

  int unit() {
    return kind == LeaseKind.SUBNET ? 4 : 1;
  }

  /** The limits on a workspace, by the prefix of the workspaces that share each. */
  Map<String, Integer> limitsOn(String workspace) {
    int own = change == Change.LOWER_QUOTA ? quota / 4 : quota;
    return workspace.startsWith("a")
        ? Map.of("a", own / 2)
        : Map.of(workspace.substring(0, 1), own * 3 / 2, workspace, own);
  }

  Wish randomWish(Random random) {
    long at =
        (random.nextInt(4) == 0 ? with(Change.NONE) : this).open().first()
            + random.nextInt((int) open().size());
    boolean exact = random.nextInt(4) == 0;
    if (kind == LeaseKind.PORT) {
      return exact ? Wish.ANY.exactly(Long.toString(at)) : Wish.ANY;
    }
    int length = LENGTHS[random.nextInt(LENGTHS.length)];
    return exact
        ? Wish.ANY.exactly("10.%d.%d.%d/%d".formatted(at >> 16, at >> 8 & 255, at & 255, length))
        : random.nextInt(8) == 0 ? Wish.ANY : Wish.ANY.ofLength(length);
  }

  Settings settings() {
    String first = pool("first", with(Change.NONE).open(), change == Change.CLOSED ? "[]" : "null");
    String second = pool("second", open(), "null");
    String pools =
        switch (change) {
          case NONE, LOWER_QUOTA -> first;
          case CLOSED -> second + ", " + first;
          case REMOVED -> second;
        };
    return Settings.parse(kind.noun() + "s: {pools: [" + pools + "]}");
  }

  private String pool(String name, Span span, String workspaces) {
    String range =
        kind == LeaseKind.SUBNET
            ? "cidr: 10.%d.0.0/22, prefixLength: 30, minPrefixLength: 23"
                .formatted(span.first() >> 16)
            : "first: %d, last: %d".formatted(span.first(), span.first() + span.size() - 1);
    return "{name: %s, %s, quota: %d, tenantQuota: %s, quotas: {'root:a': %d}, workspaces: %s, coolDown: %ds}"
        .formatted(
            name,
            range,
            limitsOn("b:x").get("b:x"),
            limitsOn("b:x").get("b"),
            limitsOn("a").get("a"),
            workspaces,
            coolSeconds);
  }
}
