package alloc.values;

import alloc.LeaseKind;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import settings.AddressRange;
import settings.PortRange;

/** A run of addresses or ports, from its first to its last. */
public record Extent(Family family, BigInteger first, BigInteger last) {
  public static Extent of(Block block) {
    return new Extent(block.family(), block.first(), block.last());
  }

  public static Extent of(AddressRange range) {
    Family family = range.first().isIPv4() ? Family.IPV4 : Family.IPV6;
    return new Extent(family, range.first().getValue(), range.last().getValue());
  }

  public static Extent of(PortRange range) {
    return new Extent(
        Family.PORT, BigInteger.valueOf(range.first()), BigInteger.valueOf(range.last()));
  }

  /** Reads a block, one address or port, or two with a dash between. */
  public static Optional<Extent> read(LeaseKind kind, String text) {
    List<Optional<Block>> ends =
        Stream.of(text.split("-", 2)).map(end -> block(kind, end.strip())).toList();
    return ends.get(0)
        .flatMap(
            from ->
                ends.get(ends.size() - 1)
                    .filter(
                        to ->
                            to.family() == from.family() && from.first().compareTo(to.last()) <= 0)
                    .map(to -> new Extent(from.family(), from.first(), to.last())));
  }

  private static Optional<Block> block(LeaseKind kind, String text) {
    return Block.parse(text).filter(block -> block.kind() == kind);
  }

  /** Like {@link #read}, and it takes the first numbers of an IPv4 address for their block. */
  public static Optional<Extent> typed(LeaseKind kind, String text) {
    if (!text.matches("\\d{1,3}(\\.\\d{1,3}){1,2}\\.?")) {
      return read(kind, text);
    }
    List<String> numbers = Pattern.compile("\\.").splitAsStream(text).toList();
    return read(
        kind,
        String.join(".", numbers) + ".0".repeat(4 - numbers.size()) + "/" + 8 * numbers.size());
  }

  public BigInteger size() {
    return last.subtract(first).add(BigInteger.ONE);
  }

  public boolean overlaps(Extent other) {
    return family == other.family
        && first.compareTo(other.last) <= 0
        && other.first.compareTo(last) <= 0;
  }

  public boolean contains(Extent other) {
    return family == other.family
        && first.compareTo(other.first) <= 0
        && other.last.compareTo(last) <= 0;
  }

  /** The fewest blocks that make it up, lowest first. */
  public List<Block> blocks() {
    return Block.spanning(family, first, last);
  }

  /** The smallest block that has all of it. */
  public Block enclosing() {
    return new Block(family, first, family.bits())
        .widenedTo(family.bits() - first.xor(last).bitLength());
  }

  /** The part that lies in another, which it must overlap. */
  public Extent within(Extent other) {
    return new Extent(family, first.max(other.first), last.min(other.last));
  }

  /** As {@link #read} takes it: a block where the addresses make one, else first and last. */
  @Override
  public String toString() {
    if (of(enclosing()).equals(this) && (family != Family.PORT || first.equals(last))) {
      return enclosing().toString();
    }
    return Block.single(family, first).address() + "-" + Block.single(family, last).address();
  }
}
