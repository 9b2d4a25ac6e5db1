package metrics.history;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * How many durations fell into each of some buckets, four to a doubling. Unlike percentiles, these
 * add up across slices and replicas.
 */
public record Latencies(SortedMap<Integer, Long> counts) {
  private static final double PER_E_FOLD = 4 / Math.log(2);

  public Latencies() {
    this(new TreeMap<>());
  }

  public void add(long nanos) {
    counts.merge(
        (int) Math.round(Math.log((double) Math.max(1, nanos)) * PER_E_FOLD), 1L, Long::sum);
  }

  public Latencies plus(Latencies other) {
    SortedMap<Integer, Long> sum = new TreeMap<>(counts);
    other.counts.forEach((bucket, count) -> sum.merge(bucket, count, Long::sum));
    return new Latencies(sum);
  }

  /** The median, the 90th and the 99th percentile in seconds, each within a tenth; or nothing. */
  @JsonProperty(access = JsonProperty.Access.READ_ONLY)
  public List<Double> percentiles() {
    return counts.isEmpty() ? List.of() : Stream.of(.5, .9, .99).map(this::percentile).toList();
  }

  private double percentile(double fraction) {
    double below = fraction * counts.values().stream().mapToLong(Long::longValue).sum();
    Iterator<Map.Entry<Integer, Long>> buckets = counts.entrySet().iterator();
    Map.Entry<Integer, Long> bucket;
    do {
      bucket = buckets.next();
      below -= bucket.getValue();
    } while (below > 0);
    return Math.exp(bucket.getKey() / PER_E_FOLD) / 1e9;
  }
}
