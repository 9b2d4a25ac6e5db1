package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Repeated measurements of one figure. */
final class Samples {
  private final List<Double> values = Collections.synchronizedList(new ArrayList<>());

  void add(double value) {
    values.add(value);
  }

  double median() {
    return percentile(50);
  }

  double percentile(double percent) {
    List<Double> sorted = List.copyOf(values).stream().sorted().toList();
    return sorted.get((int) Math.max(0, Math.ceil(percent / 100 * sorted.size()) - 1));
  }

  /** The median, with the lowest and highest. */
  @Override
  public String toString() {
    return "%s (%s-%s)"
        .formatted(
            Report.number(median()), Report.number(percentile(0)), Report.number(percentile(100)));
  }
}
