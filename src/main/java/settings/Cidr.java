package settings;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** An IPv4 or IPv6 block, with its host bits cleared. */
@JsonSerialize(using = ToStringSerializer.class)
public record Cidr(IPAddress block) {
  /** The library also reads wildcards, ranges and octal, which would surprise here. */
  private static final Pattern SHAPE =
      Pattern.compile(
          "((0|[1-9]\\d{0,2})(\\.(0|[1-9]\\d{0,2})){3}|[\\p{XDigit}.]*:[\\p{XDigit}:.]{1,44})/\\d{1,3}");

  private static final IPAddressStringParameters STRICT =
      new IPAddressStringParameters.Builder().allow_inet_aton(false).toParams();

  /** Returns empty for text that is no CIDR block. */
  public static Optional<Cidr> read(String text) {
    return Optional.of(text)
        .filter(SHAPE.asMatchPredicate())
        .map(shaped -> new IPAddressString(shaped, STRICT).getAddress())
        .map(address -> new Cidr(address.toPrefixBlock()));
  }

  /** The same, but one address stands for the block that has only that. */
  public static Optional<Cidr> readBlockOrAddress(String text) {
    return read(text.contains("/") ? text : text + (text.contains(":") ? "/128" : "/32"));
  }

  public static Cidr parse(String text) {
    String problem = "\"" + text + "\" is not an IPv4 or IPv6 CIDR block, such as 10.100.0.0/16";
    return read(text).orElseThrow(() -> new SettingsException("", problem));
  }

  public int length() {
    return block.getPrefixLength();
  }

  @Override
  public String toString() {
    return block.toCanonicalString();
  }
}
