package metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Admin;
import plane.Programs;
import plane.Server;
import support.OperatorProcess;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;
import util.Urls;
import web.Site;

/** The files in {@code config/} against a real Prometheus, which must be on PATH. */
@ExtendWith(TenureExtension.class)
class PrometheusTest {
  private static final Path RULES = Path.of("config/prometheus-rules.yaml");
  private static final Path RULE_TESTS = Path.of("src/test/resources/metrics/rules-test.yaml");

  @Test
  void everyQueryOfTheDashboardFindsDataInAScrapeOfTheCommand(World world) throws IOException {
    Site operator = new Site(Server.freePort());
    Site prometheus = new Site(Server.freePort());
    String yaml = "controllers: [subnetlease]\nhttp: {listen: '127.0.0.1:%d'}";
    OperatorProcess.run(
        world, world.settings(yaml.formatted(operator.port())), world.operatorKubeconfig());
    Path config =
        Files.writeString(
            world.directory().resolve("prometheus.yaml"),
            """
            global: {scrape_interval: 1s}
            scrape_configs: [{job_name: tenure, static_configs: [{targets: ["127.0.0.1:%d"]}]}]
            """
                .formatted(operator.port()));
    world.closing(
        Server.start(
            List.of(
                Programs.find("prometheus", line -> {}).toString(),
                "--config.file=" + config,
                "--storage.tsdb.path=" + world.directory().resolve("series"),
                "--web.listen-address=127.0.0.1:" + prometheus.port()),
            world.directory().resolve("prometheus.log")));
    eventually(() -> operator.text("/readyz"));

    JsonNode dashboard = Json.MAPPER.readTree(Path.of("config/grafana-dashboard.json"));
    List<String> queries = dashboard.findValuesAsString("expr");
    assertThat(queries).hasSizeGreaterThan(15);
    AtomicInteger leases = new AtomicInteger();
    for (String query : queries) {
      String filled =
          query
              .replace("$job", "tenure")
              .replace("$controller", ".*")
              .replace("$__rate_interval", "5m");
      eventually(
          () -> {
            // Rates need work between two scrapes.
            int number = leases.incrementAndGet();
            world.create("w" + number / 8, SubnetLease.class, "l" + number, "");
            JsonNode answer = prometheus.json("/api/v1/query?query=" + Urls.escape(filled));
            assertThat(answer.at("/data/result/0/value/1").asString("NaN"))
                .as(query)
                .isNotEqualTo("NaN");
          });
    }
    assertThat(operator.metric("vertx_eventbus_published_total", "tenure.subnets.changes"))
        .isPositive();
    assertThat(operator.metric("jvm_memory_used_bytes")).isPositive();
  }

  @Test
  void everyAlertIsTestedAndDocumented() throws IOException {
    List<String> alerts = Admin.manifests(RULES).get(0).findValuesAsString("alert");

    assertThat(Files.readString(RULE_TESTS)).contains(alerts);
    assertThat(Files.readString(Path.of("docs/observability.md"))).contains(alerts);
  }
}
