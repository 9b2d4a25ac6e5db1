package alloc.policy;

import alloc.LeaseKind;
import alloc.pages.Page;
import alloc.pages.PageLayout;
import alloc.values.Block;
import alloc.values.Family;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;
import settings.PoolRules;
import settings.PortSettings.PortPool;
import settings.Settings;
import settings.SubnetSettings.SubnetPool;

/**
 * A configured pool, with subnets and ports in the same terms.
 *
 * @param blocks the fewest blocks that make it up, lowest first
 * @param range the ledger range that it asks for if none covers it yet
 * @param capacity how many blocks of the usual size it has, less exclusions
 */
public record Pool(
    PoolRules rules,
    List<Block> blocks,
    List<Block> excluded,
    int shortest,
    int usual,
    int longest,
    Page.Range range,
    double capacity) {

  /** The most that one block can count against a quota, which keeps sums from overflowing. */
  private static final int MAX_COST_BITS = 40;

  public static List<Pool> of(LeaseKind kind, Settings settings) {
    return kind == LeaseKind.SUBNET
        ? settings.subnets().pools().stream().map(Pool::of).toList()
        : settings.ports().pools().stream().map(Pool::of).toList();
  }

  private static Pool of(SubnetPool pool) {
    Block all = Block.of(pool.cidr());
    // An exclusion wider than its pool must not reach into another.
    List<Block> excluded =
        pool.exclude().stream()
            .map(Block::of)
            .map(block -> block.contains(all) ? all : block)
            .toList();
    Page.Range range =
        new Page.Range(all, Math.max(all.length(), pool.prefixLength() - PageLayout.PAGE_BITS));
    return new Pool(
        pool,
        List.of(all),
        excluded,
        pool.minPrefixLength(),
        pool.prefixLength(),
        all.family().bits() - 2,
        range,
        capacity(List.of(all), excluded, pool.prefixLength()));
  }

  private static Pool of(PortPool pool) {
    int bits = Family.PORT.bits();
    List<Block> excluded =
        pool.exclude().stream()
            .flatMap(
                range ->
                    ports(
                        Math.max(range.first(), pool.first()), Math.min(range.last(), pool.last()))
                        .stream())
            .toList();
    Page.Range range =
        new Page.Range(new Block(Family.PORT, BigInteger.ZERO, 0), bits - PageLayout.PAGE_BITS);
    List<Block> all = ports(pool.first(), pool.last());
    return new Pool(pool, all, excluded, bits, bits, bits, range, capacity(all, excluded, bits));
  }

  private static List<Block> ports(int first, int last) {
    return Block.spanning(Family.PORT, BigInteger.valueOf(first), BigInteger.valueOf(last));
  }

  public String name() {
    return rules.name();
  }

  Family family() {
    return blocks.get(0).family();
  }

  BigInteger first() {
    return blocks.get(0).first();
  }

  BigInteger last() {
    return blocks.get(blocks.size() - 1).last();
  }

  boolean contains(Block value) {
    for (Block block : blocks) {
      if (block.contains(value)) {
        return true;
      }
    }
    return false;
  }

  /** To a workspace that may not use it, a pool is unknown. */
  public boolean admits(LeaseRequest request) {
    List<PathPattern> allowed = rules.workspaces();
    return allowed == null
        || (request.verified() && PathPattern.anyMatches(allowed, request.key().workspace()));
  }

  /** How much of a quota a block of this length takes. */
  public long cost(int length) {
    return 1L << Math.min(MAX_COST_BITS, Math.max(0, usual - length));
  }

  /** How many blocks of the usual size a block amounts to, exactly. */
  double amount(Block block) {
    return amount(block, usual);
  }

  private static double amount(Block block, int usual) {
    return Math.scalb(1.0, usual - block.length());
  }

  public boolean allows(int length) {
    return shortest <= length && length <= longest;
  }

  /** All but the eighth of the pool that one tenant leaves to the others, unless told otherwise. */
  long largestShare() {
    return (long) Math.min(0x1p60, Math.ceil(capacity * 7 / 8));
  }

  long tenantQuota() {
    Integer set = rules.tenantQuota();
    return set != null ? set : Math.max(rules.quota(), largestShare());
  }

  private static double capacity(List<Block> blocks, List<Block> excluded, int usual) {
    double capacity = blocks.stream().mapToDouble(block -> amount(block, usual)).sum();
    Block outer = null;
    for (Block block : excluded.stream().sorted().toList()) {
      if (outer == null || !outer.contains(block)) {
        outer = block;
        capacity -= amount(block, usual);
      }
    }
    return capacity;
  }

  /** The part of the pool that a replica tries first, so that each writes pages of its own. */
  List<Block> lane(int rank, int replicas) {
    int pageBits = family().bits() - range.pageLength();
    BigInteger offset =
        last()
            .subtract(first())
            .add(BigInteger.ONE)
            .multiply(BigInteger.valueOf(rank))
            .divide(BigInteger.valueOf(replicas));
    BigInteger start = first().add(offset).shiftRight(pageBits).shiftLeft(pageBits);
    return start.compareTo(first()) <= 0 ? blocks : Block.spanning(family(), start, last());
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
