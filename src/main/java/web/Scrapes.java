package web;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.buffer.Buffer;
import java.util.Optional;

/** The only class of the library that needs the optional Prometheus registry. */
final class Scrapes {
  private Scrapes() {}

  /** Gives a registry that would discard everything a Prometheus one to report into. */
  static void backUp(CompositeMeterRegistry empty) {
    empty.add(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));
  }

  /** The text of the Prometheus registry that this is or contains. It blocks. */
  static Optional<Answer> of(MeterRegistry registry) {
    if (registry instanceof CompositeMeterRegistry composite) {
      return composite.getRegistries().stream().flatMap(part -> of(part).stream()).findFirst();
    }
    return registry instanceof PrometheusMeterRegistry prometheus
        ? Optional.of(
            new Answer(200, "text/plain; version=0.0.4", Buffer.buffer(prometheus.scrape())))
        : Optional.empty();
  }
}
