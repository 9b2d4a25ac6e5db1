package metrics;

import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleSupplier;

/**
 * Registers one Tenure's meters and removes them again. Counters and gauges are read from their
 * owners when the registry asks, so that counting costs an addition. Safe from any thread.
 */
final class Registrar {
  /** Bounds in seconds for what should take milliseconds. */
  static final double[] QUICK = {.0001, .0005, .001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10};

  private final MeterRegistry registry;
  private final Tags common;
  private final List<Meter> meters = new ArrayList<>();

  /** The registry refers to these only weakly. */
  private final List<DoubleSupplier> sources = new ArrayList<>();

  private boolean closed;

  Registrar(MeterRegistry registry, Tags common) {
    this.registry = registry;
    this.common = common;
  }

  synchronized void counter(String name, String help, Tags tags, DoubleSupplier count) {
    sources.add(count);
    keep(
        FunctionCounter.builder(name, count, DoubleSupplier::getAsDouble)
            .description(help)
            .tags(common.and(tags))
            .register(registry));
  }

  synchronized void gauge(String name, String help, Tags tags, DoubleSupplier value) {
    sources.add(value);
    keep(
        Gauge.builder(name, value, DoubleSupplier::getAsDouble)
            .description(help)
            .tags(common.and(tags))
            .register(registry));
  }

  /** A histogram of durations, with bounds in seconds. Prometheus appends {@code _seconds}. */
  Timer timer(String name, String help, Tags tags, double[] bounds) {
    Duration[] durations = new Duration[bounds.length];
    Arrays.setAll(durations, i -> Duration.ofNanos(Math.round(bounds[i] * 1e9)));
    return keep(
        Timer.builder(name)
            .description(help)
            .tags(common.and(tags))
            .serviceLevelObjectives(durations)
            .register(registry));
  }

  DistributionSummary sizes(String name, String help, Tags tags, double... bounds) {
    return keep(
        DistributionSummary.builder(name)
            .description(help)
            .tags(common.and(tags))
            .serviceLevelObjectives(bounds)
            .register(registry));
  }

  /** Removes the meters that have all of these tags. */
  synchronized void remove(Tags tags) {
    List<Meter> found =
        meters.stream()
            .filter(meter -> meter.getId().getTags().containsAll(tags.stream().toList()))
            .toList();
    found.forEach(registry::remove);
    meters.removeAll(found);
  }

  synchronized void close() {
    closed = true;
    meters.forEach(registry::remove);
    meters.clear();
    sources.clear();
  }

  /** An answer may arrive after Tenure has stopped, and must leave no meter behind. */
  private synchronized <M extends Meter> M keep(M meter) {
    if (closed) {
      registry.remove(meter);
    } else {
      meters.add(meter);
    }
    return meter;
  }
}
