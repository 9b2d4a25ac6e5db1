package settings;

import static settings.SettingsException.check;

import inet.ipaddr.IPAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** A run of addresses, written as a CIDR block, as one address, or as {@code first-last}. */
@JsonSerialize(using = ToStringSerializer.class)
public record AddressRange(IPAddress first, IPAddress last) {

  public static AddressRange parse(String text) {
    String[] ends = text.split("\\s*[-–]\\s*", -1);
    Optional<Cidr> low = Cidr.readBlockOrAddress(ends[0]);
    Optional<Cidr> high = Cidr.readBlockOrAddress(ends[ends.length - 1]);
    check(
        low.isPresent()
            && high.isPresent()
            && (ends.length == 1 || (ends.length == 2 && !text.contains("/"))),
        "",
        "\"%s\" is not an IPv4 or IPv6 CIDR block, address or range, such as 10.100.0.0/16 or 10.0.0.5-10.0.0.9"
            .formatted(text));
    IPAddress first = low.orElseThrow().block().getLower().withoutPrefixLength();
    IPAddress last = high.orElseThrow().block().getUpper().withoutPrefixLength();
    check(
        first.isIPv4() == last.isIPv4() && first.compareTo(last) <= 0,
        "",
        text + " is not an ascending range of one address family");
    return new AddressRange(first, last);
  }

  /** The fewest blocks that make it up, lowest first. */
  public List<Cidr> blocks() {
    return Stream.of(first.spanWithPrefixBlocks(last)).map(Cidr::new).toList();
  }

  boolean overlaps(AddressRange other) {
    return first.isIPv4() == other.first.isIPv4()
        && first.compareTo(other.last) <= 0
        && other.first.compareTo(last) <= 0;
  }

  @Override
  public String toString() {
    List<Cidr> blocks = blocks();
    return blocks.size() == 1
        ? blocks.get(0).toString()
        : first.toCanonicalString() + "-" + last.toCanonicalString();
  }
}
