package util;

import java.time.Duration;

/** Delays that double from a base up to a ceiling. */
public record ExponentialBackoff(Duration base, Duration max) {
  public static final ExponentialBackoff DEFAULT =
      new ExponentialBackoff(Duration.ofMillis(500), Duration.ofMinutes(5));

  /** A base that is not positive means 500 ms; a ceiling below the base means the base. */
  public ExponentialBackoff {
    base = base.isNegative() || base.isZero() ? Duration.ofMillis(500) : base;
    max = max.compareTo(base) < 0 ? base : max;
  }

  /** The delay after the nth failure in a row, counting from 1. */
  public Duration delay(int failures) {
    double millis = Math.scalb((double) base.toMillis(), failures - 1);
    return millis >= (double) max.toMillis() ? max : Duration.ofMillis((long) millis);
  }
}
