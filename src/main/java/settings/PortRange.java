package settings;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** One port, or an inclusive range such as {@code 20100-20199}. */
@JsonSerialize(using = ToStringSerializer.class)
public record PortRange(int first, int last) {
  private static final Pattern SHAPE = Pattern.compile("(\\d{1,5})(?:\\s*[-–]\\s*(\\d{1,5}))?");

  public PortRange {
    SettingsException.check(
        1 <= first && first <= last && last <= 65535,
        "",
        first + "-" + last + " is not an ascending range within 1-65535");
  }

  public static PortRange parse(String text) {
    Matcher range = SHAPE.matcher(text);
    SettingsException.check(
        range.matches(), "", "\"" + text + "\" is not a port or a range such as 20100-20199");
    return new PortRange(
        Integer.parseInt(range.group(1)),
        Integer.parseInt(requireNonNullElse(range.group(2), range.group(1))));
  }

  boolean overlaps(PortRange other) {
    return first <= other.last && other.first <= last;
  }

  @Override
  public String toString() {
    return first == last ? Integer.toString(first) : first + "-" + last;
  }
}
