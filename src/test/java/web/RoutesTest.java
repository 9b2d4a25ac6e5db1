package web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import bus.transport.Bus;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.MessageConsumer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.net.HostAndPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import metrics.AllocatorMeters;
import metrics.ControllerMeters;
import metrics.Meters;
import metrics.Runs;
import metrics.history.RunReport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import testkit.LoopGuard;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Urls;

/** The routes over real HTTP, fed through the hooks that the runtime calls. */
class RoutesTest {
  private final Vertx vertx = LoopGuard.newVertx();
  private final Meters meters = new Meters(vertx);
  private final Bus bus = new Bus(vertx, "tenure", World.PATIENCE);
  private final Checks readiness = new Checks();
  private final Checks liveness = new Checks();
  private Site site;

  @BeforeEach
  void listen() {
    bus.open();
    bus.reportTo(meters);
    site = new Site(deploy(0).port().orElseThrow());
  }

  private WebVerticle deploy(int port) {
    WebVerticle web = LoneReplica.web(vertx, port, meters, bus, readiness, liveness);
    vertx.deployVerticle(web).await();
    return web;
  }

  @AfterEach
  void close() {
    vertx.close().await();
    LoopGuard.check();
  }

  @Test
  void probesAnswerAsKubernetesComponentsDo() {
    Map.of("b", "it is down", "a", "", "c", "it is full")
        .forEach((name, problem) -> readiness.add(name, () -> problem));
    liveness.add("ping", () -> "");

    assertThat(site.answer("/healthz")).isEqualTo("200 ok");
    assertThat(site.answer("/healthz?verbose")).isEqualTo("200 [+]ping ok\nhealthz check passed\n");
    assertThat(site.answer("/readyz"))
        .isEqualTo(
            """
            500 [+]a ok
            [-]b failed: it is down
            [-]c failed: it is full
            healthz check failed
            """);
    assertThat(site.answer("/readyz?exclude=b")).startsWith("500 ");
    assertThat(site.answer("/readyz?exclude=b&exclude=c")).isEqualTo("200 ok");
    assertThat(site.answer("/readyz/a")).isEqualTo("200 ok");
    assertThat(site.answer("/readyz/b")).startsWith("500 ").contains("b failed: it is down");
    assertThat(site.answer("/readyz/d")).startsWith("404 ");
    assertThat(site.answer("/healthz/ping")).isEqualTo("200 ok");
    assertThat(site.answer("/healthz/a")).startsWith("404 ");
  }

  @Test
  void runsAreCountedUnderTheNamesOfControllerRuntime() {
    ControllerMeters controller = meters.controller("greeting", "Greeting", 4);
    String own = "controller=\"greeting\"";
    assertThat(site.metric("controller_runtime_reconcile_total", own)).isZero();
    for (RunReport.Result result : RunReport.Result.values()) {
      controller.queued(1);
      controller.started(result, 0);
      controller.finished(result, Runs.of("acme", "a", result, ""));
    }
    controller.queued(7);
    controller.started(this, 6);

    String scrape = site.text("/metrics");
    Map.of("success", 3, "error", 4, "requeue", 1, "requeue_after", 1)
        .forEach(
            (result, count) ->
                assertThat(
                        Site.sum(
                            scrape, "controller_runtime_reconcile_total", '"' + result + '"', own))
                    .isEqualTo(count.doubleValue()));
    Map.of(
            "reconcile_errors_total", 4,
            "terminal_reconcile_errors_total", 1,
            "reconcile_panics_total", 1,
            "reconcile_timeouts_total", 1,
            "reconcile_time_seconds_count", 9,
            "max_concurrent_reconciles", 4,
            "active_workers", 1)
        .forEach(
            (name, value) ->
                assertThat(Site.sum(scrape, "controller_runtime_" + name, own))
                    .as(name)
                    .isEqualTo(value.doubleValue()));
    String queue = "name=\"greeting\"";
    assertThat(Site.sum(scrape, "workqueue_depth", own, queue, "priority=\"\"")).isEqualTo(6);
    assertThat(Site.sum(scrape, "workqueue_adds_total", own, queue)).isEqualTo(10);
    assertThat(Site.sum(scrape, "workqueue_retries_total", own, queue)).isEqualTo(5);
    assertThat(Site.sum(scrape, "workqueue_unfinished_work_seconds", own)).isPositive();
    assertThat(Site.sum(scrape, "workqueue_longest_running_processor_seconds", own)).isPositive();
    assertThat(Site.sum(scrape, "workqueue_queue_duration_seconds_bucket", "le=\"0.001\""))
        .isZero();
    assertThat(Site.sum(scrape, "workqueue_queue_duration_seconds_bucket", "le=\"0.01\""))
        .isEqualTo(9);
    assertThat(scrape.lines().filter(line -> line.startsWith("workqueue_work_duration_seconds_b")))
        .hasSize(13);
    assertThat(scrape.lines().filter(line -> line.contains("reconcile_time_seconds_bucket")))
        .hasSize(41);
  }

  @Test
  void theOtherHooksShowInTheScrape() {
    meters.apiAnswered("PATCH", "api:6443", 200);
    meters.apiAnswered("PATCH", "api:6443", 200);
    meters.apiAnswered("GET", "api:6443", 0);
    meters.watchRestarted("clusters", true);
    meters.leading("host", true);
    meters.bucketsHeld("cluster", 64);
    meters.bucketsHeld("cluster", 32);
    meters.sealedServers(2);
    AllocatorMeters allocator = meters.allocator("subnet");
    allocator.committed(5, 2_000_000);
    allocator.conflicted();
    allocator.pool("default", 256, 1, 0, 0);
    allocator.pool("default", 256, 9, 3, 4);

    assertThat(site.text("/metrics").lines())
        .contains(
            "rest_client_requests_total{code=\"200\",host=\"api:6443\",method=\"PATCH\"} 2.0",
            "rest_client_requests_total{code=\"<error>\",host=\"api:6443\",method=\"GET\"} 1.0",
            "tenure_watch_restarts_total{kind=\"clusters\",relist=\"true\"} 1.0",
            "leader_election_master_status{name=\"host\"} 1.0",
            "tenure_buckets_held{controller=\"cluster\"} 32.0",
            "tenure_openbao_sealed_servers 2.0",
            "tenure_ledger_batch_size_sum{kind=\"subnet\"} 5.0",
            "tenure_ledger_commit_seconds_sum{kind=\"subnet\"} 0.002",
            "tenure_ledger_conflicts_total{kind=\"subnet\"} 1.0",
            "tenure_pool_capacity{kind=\"subnet\",pool=\"default\"} 256.0",
            "tenure_pool_held{kind=\"subnet\",pool=\"default\"} 9.0",
            "tenure_pool_cooling{kind=\"subnet\",pool=\"default\"} 3.0",
            "tenure_pool_waiting_leases{kind=\"subnet\",pool=\"default\"} 4.0");
    eventually(() -> assertThat(site.metric("tenure_event_loop_lag_seconds_count")).isPositive());
  }

  @Test
  void neitherTheScrapeNorTheOverviewGrowsWithTenants() {
    ControllerMeters controller = meters.controller("greeting", "Greeting", 4);
    long series = site.text("/metrics").lines().count();
    for (int i = 0; i < 3000; i++) {
      controller.finished(this, Runs.of("w" + i % 100, "n" + i, RunReport.Result.SUCCESS, "Full"));
    }
    controller.finished(this, Runs.of("w99", "broken", RunReport.Result.ERROR, "boom"));

    assertThat(site.text("/metrics")).hasLineCount((int) series).doesNotContain("w99");
    JsonNode overview = site.json("/api/overview");
    assertThat(overview.at("/troubles/failing").asInt()).isOne();
    assertThat(overview.at("/troubles/waiting").asInt()).isEqualTo(3000);
    assertThat(overview.at("/troubles/rows")).hasSize(Troubles.PAGE);
    assertThat(overview.at("/troubles/rows/0/name").asString()).isEqualTo("broken");
    assertThat(overview.at("/busiest")).hasSize(8);
    assertThat(overview.at("/busiest/0/workspace").asString()).isEqualTo("root:w99");
    assertThat(overview.at("/busiest/0/runs").asInt()).isEqualTo(31);
  }

  @Test
  void everyTroubleIsOnExactlyOnePageOfThoseThatPassTheFilters() {
    ControllerMeters controller = meters.controller("greeting", "Greeting", 4);
    for (int i = 0; i < 500; i++) {
      String why = i % 2 == 0 ? "Full: no room" : "a: b & c";
      RunReport.Result result = i % 4 == 0 ? RunReport.Result.ERROR : RunReport.Result.SUCCESS;
      controller.finished(this, Runs.of("w" + i % 5, "n" + i, result, why));
    }

    List<String> names = new ArrayList<>();
    String after = "";
    for (int left : List.of(250, 150, 50)) {
      JsonNode page =
          site.json("/api/overview?reason=Full&after=" + Urls.escape(after)).path("troubles");
      assertThat(page.path("left").asInt()).isEqualTo(left);
      names.addAll(page.path("rows").findValuesAsString("name"));
      after = page.path("rows").findValuesAsString("cursor").get(Math.min(left, 100) - 1);
    }
    assertThat(names).hasSize(250).doesNotHaveDuplicates();
    Map.of(
            "state=failing",
            125,
            "workspace=root:w1",
            100,
            "kind=Other",
            0,
            "q=W1+ROOM",
            50,
            "q=%20%20",
            500)
        .forEach(
            (filter, count) ->
                assertThat(site.json("/api/overview?" + filter).at("/troubles/matching").asInt())
                    .as(filter)
                    .isEqualTo(count));
  }

  private final class DeskVerticle extends VerticleBase {
    final Queue<Message<String>> unanswered = new ConcurrentLinkedQueue<>();
    volatile MessageConsumer<String> news;

    @Override
    public Future<?> start() {
      meters.controller("desk", "Desk", 1);
      bus.<String>consume("questions", unanswered::add);
      news = bus.<String>consume("news", message -> {}).pause();
      return Future.succeededFuture();
    }
  }

  @Test
  void theBusShowsWhoTalksToWhomAndWhatWaits() {
    DeskVerticle desk = new DeskVerticle();
    vertx.deployVerticle(desk).await();
    bus.request("questions", "why", String.class).subscribe().with(answer -> {});
    bus.publish("news", "one");
    bus.publish("news", "two");

    JsonNode addresses = site.json("/api/overview").path("addresses");
    assertThat(addresses.findValuesAsString("address"))
        .containsExactly("tenure.news", "tenure.questions");
    assertThat(addresses.findValuesAsString("backlog")).containsExactly("2", "1");
    assertThat(addresses.at("/1/senders/0").asString()).isEqualTo("application");
    assertThat(addresses.at("/1/consumers/0").asString()).isEqualTo("desk");

    eventually(() -> assertThat(desk.unanswered).isNotEmpty());
    bus.reply(desk.unanswered.remove(), "because");
    desk.news.resume();
    eventually(() -> assertThat(site.metric("tenure_eventbus_backlog")).isZero());
    assertThat(site.metric("tenure_eventbus_request_seconds_count", "tenure.questions")).isOne();
  }

  @Test
  void badRequestsAreToldWhatIsWrong() {
    meters.controller("greeting", "Greeting", 4);

    assertThat(site.send("POST", "/api/overview", "").statusCode()).isEqualTo(405);
    assertThat(site.answer("/nothing")).startsWith("404 ");
    assertThat(site.answer("/api/explain?kind=greeting")).startsWith("400 ").contains("workspace");
    assertThat(site.answer("/api/explain?kind=pod&workspace=a&name=b"))
        .startsWith("400 ")
        .contains("[Greeting]");
    assertThat(site.answer("/api/explain?kind=Greetings&workspace=a&name=b")).startsWith("404 ");
    assertThat(site.answer("/api/pools")).startsWith("503 ").contains("allocator did not answer");
    assertThat(site.answer("/api/search")).startsWith("400 ").contains("q is missing");
    assertThat(site.answer("/api/search?q=" + "x".repeat(2000)))
        .startsWith("400 ")
        .contains("1024");
    assertThat(site.answer("/api/overview?after=x")).startsWith("400 ").contains("cursor");
    assertThat(site.answer("/missing.js")).startsWith("404 ");
  }

  @Test
  void onlyProbesAndMetricsAnswerToAnotherHostName() {
    for (String path :
        List.of("/", "/api/overview", "/api/search", "/api/pools", "/api/maps", "/api/explain")) {
      assertThat(statusAs("tenure.example", path)).as(path).isEqualTo(403);
    }
    for (String path : List.of("/healthz", "/readyz", "/metrics")) {
      assertThat(statusAs("tenure.example", path)).as(path).isEqualTo(200);
    }
    assertThat(statusAs("localhost", "/api/overview")).isEqualTo(200);
    assertThat(statusAs("localhost", "/readyz?exclude=%zz")).isEqualTo(400);
  }

  /** Connects to the loopback port, whatever the Host header says. */
  private int statusAs(String host, String path) {
    HttpClientAgent client = vertx.createHttpClient();
    int status =
        client
            .request(HttpMethod.GET, site.port(), "127.0.0.1", path)
            .compose(request -> request.authority(HostAndPort.create(host, site.port())).send())
            .await()
            .statusCode();
    client.close().await();
    return status;
  }

  @ParameterizedTest
  @CsvSource({
    "127.0.0.1, 127.0.0.1:8080, accept, true",
    "127.0.0.1, LocalHost, accept, true",
    "0:0:0:0:0:0:0:1, [::1]:8080, accept, true",
    "192.0.2.7, 127.0.0.1:8080, accept, false",
    "192.0.2.7, localhost, accept, false",
    "127.0.0.1, 192.0.2.7:8080, accept, false",
    "127.0.0.1, 0.0.0.0:8080, accept, false",
    "127.0.0.1, 127.0.0.1.example, accept, false",
    "127.0.0.1, localhost.example, accept, false",
    "127.0.0.1, , accept, false",
    "127.0.0.1, localhost, X-Forwarded-For, false",
    "127.0.0.1, localhost, Forwarded, false"
  })
  void peerAndHostMustBothBeLoopback(String peer, String host, String header, boolean admitted) {
    HostAndPort authority = host == null ? null : HostAndPort.parseAuthority(host, -1);
    MultiMap headers = MultiMap.caseInsensitiveMultiMap().add(header, "any");

    assertThat(Loopback.admits(peer, authority, headers)).isEqualTo(admitted);
  }

  @Test
  void aTakenPortNamesTheSetting() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(() -> deploy(taken.getLocalPort())).hasMessageContaining("http.listen");
    }
  }
}
