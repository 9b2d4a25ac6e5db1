package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Repeated measurements of one figure. */
final class Samples {
  private final List<Double> values = Collections.synchronizedList(new ArrayList<>());

  static Samples of(double value) {
    Samples one = new Samples();
    one.add(value);
    return one;
  }

  void add(double value) {
    values.add(value);
  }

  /** Each run's figure divided by the other's from the same run. A lone figure is every run's. */
  Samples over(Samples other) {
    return byRun(other, (own, theirs) -> own / theirs);
  }

  Samples minus(Samples other) {
    return byRun(other, (own, theirs) -> own - theirs);
  }

  private Samples byRun(Samples other, java.util.function.DoubleBinaryOperator combine) {
    Samples results = new Samples();
    for (int run = 0; run < Math.max(values.size(), other.values.size()); run++) {
      results.add(combine.applyAsDouble(ofRun(run), other.ofRun(run)));
    }
    return results;
  }

  private double ofRun(int run) {
    return values.get(values.size() == 1 ? 0 : run);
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
