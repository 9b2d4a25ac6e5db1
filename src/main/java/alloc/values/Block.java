package alloc.values;

import alloc.LeaseKind;
import inet.ipaddr.IPAddress;
import inet.ipaddr.ipv4.IPv4Address;
import inet.ipaddr.ipv6.IPv6Address;
import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import settings.Cidr;

/**
 * A value: an aligned run of numbers with a common prefix. A port is a block of length 16. Two
 * blocks are disjoint unless one contains the other. The address library reads, writes and spans
 * them; this record is a fraction of the size of its objects, which counts at 50,000 leases.
 */
public record Block(Family family, BigInteger first, int length) implements Comparable<Block> {
  public static Block of(Cidr cidr) {
    Family family = cidr.block().isIPv4() ? Family.IPV4 : Family.IPV6;
    return new Block(family, cidr.block().getValue(), cidr.length());
  }

  public static Block port(int port) {
    return single(Family.PORT, BigInteger.valueOf(port));
  }

  /** One address or port. */
  public static Block single(Family family, BigInteger number) {
    return new Block(family, number, family.bits());
  }

  /** Reads a CIDR block or an address, or else a port number; empty for anything else. */
  public static Optional<Block> read(LeaseKind kind, String text) {
    if (kind == LeaseKind.SUBNET) {
      return Cidr.readBlockOrAddress(text).map(Block::of);
    }
    return Optional.of(text)
        .filter(digits -> digits.matches("\\d{1,5}"))
        .map(Integer::parseInt)
        .filter(port -> 1 <= port && port <= 65535)
        .map(Block::port);
  }

  /** Reads a port number, a CIDR block or one address; empty for anything else. */
  public static Optional<Block> parse(String text) {
    return read(LeaseKind.PORT, text).or(() -> read(LeaseKind.SUBNET, text));
  }

  /** The fewest blocks that make up an inclusive range, lowest first. */
  public static List<Block> spanning(Family family, BigInteger first, BigInteger last) {
    IPAddress from = address(family, first);
    int unused = from.getBitCount() - family.bits();
    return Stream.of(from.spanWithPrefixBlocks(address(family, last)))
        .map(block -> new Block(family, block.getValue(), block.getPrefixLength() - unused))
        .toList();
  }

  public LeaseKind kind() {
    return family == Family.PORT ? LeaseKind.PORT : LeaseKind.SUBNET;
  }

  /** How many bits vary inside the block. */
  public int sizeBits() {
    return family.bits() - length;
  }

  public BigInteger size() {
    return BigInteger.ONE.shiftLeft(sizeBits());
  }

  public BigInteger last() {
    return first.add(size()).subtract(BigInteger.ONE);
  }

  /** What two blocks that overlap have in common. */
  public Block narrowerOf(Block other) {
    return other.length > length ? other : this;
  }

  /** The block of a shorter length that contains this one. */
  public Block widenedTo(int shorter) {
    int varying = family.bits() - shorter;
    return new Block(family, first.shiftRight(varying).shiftLeft(varying), shorter);
  }

  public boolean contains(Block other) {
    return family == other.family
        && length <= other.length
        && first.xor(other.first).bitLength() <= sizeBits();
  }

  public boolean overlaps(Block other) {
    return contains(other) || other.contains(this);
  }

  /** Its first address, or its port, with no length. */
  public String address() {
    return switch (family) {
      case PORT -> first.toString();
      // Each grant is written out several times, and this call makes a tenth of the garbage.
      case IPV4 -> NetUtil.intToIpAddress(first.intValue());
      case IPV6 -> address(family, first).toCanonicalString();
    };
  }

  /** A subnet's network address plus one. A block of one or two addresses has none. */
  public Optional<Block> gateway() {
    return sizeBits() < 2
        ? Optional.empty()
        : Optional.of(single(family, first.add(BigInteger.ONE)));
  }

  /** A subnet's network, gateway and IPv4 broadcast address, as far as it has them. */
  public List<Block> reserved() {
    Stream<Block> broadcast =
        family == Family.IPV4 ? Stream.of(single(family, last())) : Stream.of();
    return gateway()
        .map(
            gateway -> Stream.concat(Stream.of(single(family, first), gateway), broadcast).toList())
        .orElse(List.of());
  }

  /** Orders by position, a block before those inside it. */
  @Override
  public int compareTo(Block other) {
    int order =
        family == other.family ? first.compareTo(other.first) : family.compareTo(other.family);
    return order != 0 ? order : Integer.compare(length, other.length);
  }

  /** The canonical form of a subnet, or a port's number. */
  @Override
  public String toString() {
    return family == Family.PORT && sizeBits() == 0 ? address() : address() + "/" + length;
  }

  private static IPAddress address(Family family, BigInteger number) {
    return family == Family.IPV6 ? new IPv6Address(number) : new IPv4Address(number.intValue());
  }
}
