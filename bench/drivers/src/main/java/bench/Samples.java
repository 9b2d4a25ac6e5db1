package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Repeated measurements of one figure. Whatever is worked out from none has none either. */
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
    int runs = isEmpty() || other.isEmpty() ? 0 : Math.max(values.size(), other.values.size());
    for (int run = 0; run < runs; run++) {
      results.add(combine.applyAsDouble(ofRun(run), other.ofRun(run)));
    }
    return results;
  }

  private double ofRun(int run) {
    return values.get(values.size() == 1 ? 0 : run);
  }

  boolean isEmpty() {
    return values.isEmpty();
  }

  double last() {
    return values.get(values.size() - 1);
  }

  double median() {
    return percentile(50);
  }

  double percentile(double percent) {
    List<Double> sorted = List.copyOf(values).stream().sorted().toList();
    return sorted.isEmpty()
        ? Double.NaN
        : sorted.get((int) Math.max(0, Math.ceil(percent / 100 * sorted.size()) - 1));
  }

  /** The median, with the lowest and highest. */
  @Override
  public String toString() {
    return values.size() < 2
        ? Report.number(median())
        : "%s (%s-%s)"
            .formatted(
                Report.number(median()),
                Report.number(percentile(0)),
                Report.number(percentile(100)));
  }
}
