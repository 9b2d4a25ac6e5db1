package settings.text;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as Kubernetes users write them: {@code 500ms}, {@code 1h30m}, {@code 7d}. */
public final class Durations {
  private static final Pattern PART =
      Pattern.compile("\\G\\s*(\\d{1,12}(?:\\.\\d{1,9})?)\\s*(ns|us|µs|ms|s|m|h|d)");
  private static final Map<String, Duration> UNITS =
      Map.of(
          "ns", Duration.ofNanos(1),
          "us", Duration.ofNanos(1000),
          "µs", Duration.ofNanos(1000),
          "ms", Duration.ofMillis(1),
          "s", Duration.ofSeconds(1),
          "m", Duration.ofMinutes(1),
          "h", Duration.ofHours(1),
          "d", Duration.ofDays(1));

  private Durations() {}

  /** Returns empty for text that is no duration, or one of more than 292 years. */
  public static Optional<Duration> parse(String text) {
    String rest = text.strip().toLowerCase(Locale.ROOT);
    if (rest.equals("0")) {
      return Optional.of(Duration.ZERO);
    }
    BigDecimal nanos = BigDecimal.ZERO;
    int end = -1;
    for (Matcher part = PART.matcher(rest); part.find(); end = part.end()) {
      long unit = requireNonNull(UNITS.get(part.group(2))).toNanos();
      nanos = nanos.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
    }
    return end == rest.length() && nanos.toBigInteger().bitLength() < Long.SIZE
        ? Optional.of(Duration.ofNanos(nanos.longValue()))
        : Optional.empty();
  }

  /** The inverse of {@link #parse}, in the largest unit that loses nothing. */
  public static String format(Duration duration) {
    long nanos = duration.toNanos();
    for (String name : List.of("h", "m", "s", "ms")) {
      long unit = requireNonNull(UNITS.get(name)).toNanos();
      if (nanos != 0 && nanos % unit == 0) {
        return nanos / unit + name;
      }
    }
    return nanos == 0 ? "0s" : nanos + "ns";
  }
}
