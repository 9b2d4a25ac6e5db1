package cli;

import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.stream.Stream;

/** The command's registry. The JVM's own meters load JMX, so they wait for the first scrape. */
final class ProcessRegistry extends PrometheusMeterRegistry {
  private boolean scraped;

  ProcessRegistry() {
    super(PrometheusConfig.DEFAULT);
  }

  @Override
  public synchronized String scrape() {
    if (!scraped) {
      scraped = true;
      Stream.of(
              new JvmMemoryMetrics(),
              new JvmThreadMetrics(),
              new ProcessorMetrics(),
              new UptimeMetrics())
          .forEach(binder -> binder.bindTo(this));
    }
    return super.scrape();
  }
}
