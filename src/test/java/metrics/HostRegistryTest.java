package metrics;

import static org.assertj.core.api.Assertions.assertThat;

import bus.transport.Bus;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.micrometer.MicrometerMetricsFactory;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import web.Checks;
import web.LoneReplica;
import web.Site;
import web.WebVerticle;

/** Tenure as a guest of an application that has metrics of its own, or none. */
class HostRegistryTest {
  @Test
  void instancesShareTheHostsRegistryAndLeaveNothingInIt() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    Vertx vertx =
        Vertx.builder()
            .with(
                new VertxOptions()
                    .setMetricsOptions(
                        new MicrometerMetricsOptions().setEnabled(true).setRegistryName("host")))
            .withMetrics(new MicrometerMetricsFactory(registry))
            .build();
    try {
      Meters first = new Meters(vertx);
      Meters second = new Meters(vertx, "second", InstantSource.system());
      first.controller("greeting", "Greeting", 3);
      second.controller("greeting", "Greeting", 5);
      String workers = "controller_runtime_max_concurrent_reconciles";
      assertThat(Site.sum(registry.scrape(), workers)).isEqualTo(8);
      assertThat(Site.sum(registry.scrape(), workers, "operator=\"second\"")).isEqualTo(5);

      first.close();
      assertThat(Site.sum(registry.scrape(), workers)).isEqualTo(5);
      second.close();
      second.apiAnswered("GET", "late", 200);
      assertThat(registry.getMeters())
          .allMatch(meter -> meter.getId().getName().startsWith("vertx."));
    } finally {
      vertx.close().await();
    }
  }

  /** Serves the routes, in whichever class loader it finds itself. */
  public static final class Guest implements Supplier<List<String>> {
    @Override
    public List<String> get() {
      Vertx vertx = Vertx.vertx();
      try {
        WebVerticle web =
            LoneReplica.web(
                vertx,
                0,
                new Meters(vertx),
                new Bus(vertx, "t", Duration.ofMinutes(1)),
                new Checks(),
                new Checks());
        vertx.deployVerticle(web).await();
        Site site = new Site(web.port().orElseThrow());
        return List.of(site.answer("/readyz"), site.answer("/metrics"));
      } finally {
        vertx.close().await();
      }
    }
  }

  @Test
  void withoutThePrometheusLibraryOnlyTheScrapeIsMissing() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (!entry.contains("prometheus")) {
        path.add(Path.of(entry).toUri().toURL());
      }
    }
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    URLClassLoader lean =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(lean);
    try {
      Supplier<?> guest =
          (Supplier<?>) lean.loadClass(Guest.class.getName()).getConstructor().newInstance();
      assertThat(guest.get().toString()).startsWith("[200 ok, 404 no Prometheus registry");
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }
}
