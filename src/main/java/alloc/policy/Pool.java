package alloc.policy;

import alloc.pages.Page;
import alloc.pages.PageLayout;
import alloc.values.Block;
import alloc.values.Extent;
import alloc.values.Family;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;
import settings.PoolRules;
import settings.PortSettings.PortPool;
import settings.SubnetSettings.SubnetPool;

/**
 * A pool in force, with subnets and ports in the same terms. Pools of one name are equal.
 *
 * @param ranges lowest first
 * @param blocks the fewest blocks that make them up, lowest first
 * @param exclusions the same for what is excluded of them
 * @param capacity how many blocks of the usual size it has, less exclusions
 */
public record Pool(
    PoolRules rules,
    List<Extent> ranges,
    List<Block> blocks,
    List<Block> exclusions,
    int shortest,
    int usual,
    double capacity) {

  /** The most that one block can count against a quota, which keeps sums from overflowing. */
  private static final int MAX_COST_BITS = 40;

  public static Pool of(PoolRules rules) {
    if (rules instanceof SubnetPool pool) {
      return of(
          pool,
          pool.allRanges().stream().map(Extent::of),
          pool.exclude().stream().map(Extent::of),
          pool.minPrefixLength(),
          pool.prefixLength());
    }
    PortPool pool = (PortPool) rules;
    int bits = Family.PORT.bits();
    return of(
        pool,
        pool.allRanges().stream().map(Extent::of),
        pool.exclude().stream().map(Extent::of),
        bits,
        bits);
  }

  private static Pool of(
      PoolRules rules, Stream<Extent> all, Stream<Extent> exclude, int shortest, int usual) {
    List<Extent> ranges = all.sorted(Comparator.comparing(Extent::first)).toList();
    List<Block> blocks = ranges.stream().flatMap(range -> range.blocks().stream()).toList();
    // An exclusion that is wider than its pool must not reach into another.
    List<Block> exclusions =
        outermost(
            exclude
                .flatMap(range -> range.blocks().stream())
                .flatMap(cut -> blocks.stream().filter(cut::overlaps).map(cut::narrowerOf)));
    double capacity = amount(blocks, usual) - amount(exclusions, usual);
    return new Pool(rules, ranges, blocks, exclusions, shortest, usual, capacity);
  }

  public String name() {
    return rules.name();
  }

  public Family family() {
    return blocks.get(0).family();
  }

  /** Whether it grants nothing new to anyone. */
  public boolean isClosed() {
    return rules.closed() || List.of().equals(rules.workspaces());
  }

  public boolean contains(Block value) {
    for (Block block : blocks) {
      if (block.contains(value)) {
        return true;
      }
    }
    return false;
  }

  /** Whether a part of a block is in the pool and not excluded. */
  public boolean mayGrantPartOf(Block other) {
    List<Block> shared = blocks.stream().filter(other::overlaps).map(other::narrowerOf).toList();
    return amount(shared, usual) > excludedOf(other);
  }

  /** The ranges of the ledger that it needs. Each is at most a few times the size of its own. */
  public List<Page.Range> ledgerRanges() {
    return ranges.stream()
        .map(Extent::blocks)
        .flatMap(
            parts -> {
              int widest = parts.stream().mapToInt(Block::length).min().orElseThrow();
              return parts.stream().map(part -> part.widenedTo(widest));
            })
        .map(block -> PageLayout.rangeFor(block, usual, shortest))
        .distinct()
        .toList();
  }

  /** Whether a workspace is among those that it is for. To any other, a pool is unknown. */
  public boolean admits(boolean verified, String path) {
    List<PathPattern> allowed = rules.workspaces();
    return allowed == null || (verified && PathPattern.anyMatches(allowed, path));
  }

  /** How much of a quota a block of this length takes. */
  public long cost(int length) {
    return 1L << Math.min(MAX_COST_BITS, Math.max(0, usual - length));
  }

  /** How many blocks of the usual size a block amounts to, exactly. */
  double amount(Block block) {
    return Math.scalb(1.0, usual - block.length());
  }

  /** How much of that is excluded. */
  double excludedOf(Block block) {
    double sum = 0;
    for (Block exclusion : exclusions) {
      sum += exclusion.overlaps(block) ? amount(block.narrowerOf(exclusion)) : 0;
    }
    return sum;
  }

  /** How many blocks of the usual size it has, exclusions and all. */
  double size() {
    return amount(blocks, usual);
  }

  public boolean allows(int length) {
    return shortest <= length && length <= family().bits();
  }

  /** All but the eighth of the pool that one tenant leaves to the others, unless told otherwise. */
  long largestShare() {
    return (long) Math.min(0x1p60, Math.ceil(capacity * 7 / 8));
  }

  long tenantQuota() {
    Integer set = rules.tenantQuota();
    return set != null ? set : Math.max(rules.quota(), largestShare());
  }

  long nestedQuota() {
    return rules instanceof SubnetPool subnets ? subnets.nestedQuota() : 0;
  }

  /** The part of the pool that a replica tries first, so that each writes pages of its own. */
  List<Block> lane(int rank, int replicas) {
    BigInteger offset =
        blocks.stream()
            .map(Block::size)
            .reduce(BigInteger.ZERO, BigInteger::add)
            .multiply(BigInteger.valueOf(rank))
            .divide(BigInteger.valueOf(replicas));
    int index = 0;
    for (; offset.compareTo(blocks.get(index).size()) >= 0; index++) {
      offset = offset.subtract(blocks.get(index).size());
    }
    Block block = blocks.get(index);
    int pageLength =
        Math.max(block.length(), PageLayout.rangeFor(block, usual, usual).pageLength());
    Block start = Block.single(family(), block.first().add(offset)).widenedTo(pageLength);
    return Stream.concat(
            Block.spanning(family(), start.first(), block.last()).stream(),
            blocks.stream().skip(index + 1L))
        .toList();
  }

  private static double amount(List<Block> blocks, int usual) {
    return blocks.stream().mapToDouble(block -> Math.scalb(1.0, usual - block.length())).sum();
  }

  private static List<Block> outermost(Stream<Block> blocks) {
    List<Block> outer = new ArrayList<>();
    for (Block block : blocks.sorted().toList()) {
      if (outer.isEmpty() || !outer.get(outer.size() - 1).contains(block)) {
        outer.add(block);
      }
    }
    return List.copyOf(outer);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Pool pool && name().equals(pool.name());
  }

  @Override
  public int hashCode() {
    return name().hashCode();
  }
}
