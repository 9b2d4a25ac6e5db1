package bench;

import static org.assertj.core.api.Assertions.assertThat;

import api.SubnetLease;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kube.Kind;
import plane.Server;
import settings.Settings;
import testkit.World;
import tools.jackson.databind.JsonNode;
import web.Browser;
import web.Site;

/**
 * The live page in headless Firefox, at two sizes, on one replica and on several. A fiftieth more
 * leases are in trouble. Options: {@code leases}, {@code replicas}, {@code runs}.
 */
final class PageBench {
  private static final int LEASES_PER_WORKSPACE = 5;
  private static final int WATCHED_SECONDS = 10;

  /** Does something, and gives the milliseconds until an element shows a text. */
  private static final String UNTIL =
      """
      new Promise(done => {
        const began = %s;
        const look = () => %s ? done(performance.now() - began) : requestAnimationFrame(look);
        look();
      })
      """;

  /** The longest time between two frames, in milliseconds. */
  private static final String LONGEST_FRAME =
      """
      new Promise(done => {
        const end = performance.now() + %d;
        let last = performance.now(), longest = 0;
        const frame = () => {
          const now = performance.now();
          longest = Math.max(longest, now - last);
          last = now;
          now < end ? requestAnimationFrame(frame) : done(longest);
        };
        requestAnimationFrame(frame);
      })
      """;

  private final Stage stage;
  private final Browser browser;
  private final List<Server> replicas = new ArrayList<>();
  private final Site site;

  private PageBench(Stage stage, Browser browser) {
    this.stage = stage;
    this.browser = browser;
    site = new Site(URI.create(stage.page()).getPort());
  }

  public static void main(String[] arguments) throws IOException {
    int most = Report.option("leases", 50_000);
    Contender.TENURE.train();
    try (Stage stage = Stage.empty();
        Browser browser = new Browser(stage.log().getParent())) {
      PageBench bench = new PageBench(stage, browser);
      Grants grants = stage.watchLeases();
      bench.replicas.add(Contender.TENURE.start(stage));
      Report.table(
          "The live page, in milliseconds",
          "Leases",
          "Replicas",
          "Open",
          "Find an address",
          "Find a workspace",
          "Explain",
          "Longest frame",
          "Operators' CPU a second");
      int made = 0;
      for (int leases : List.of(most / 10, most)) {
        stage.createLeases("w", made, leases, leases / LEASES_PER_WORKSPACE);
        bench.createTroubled(made / 50, leases / 50);
        grants.await(leases);
        made = leases;
        for (int count : List.of(1, Report.option("replicas", 3))) {
          bench.resize(count, leases);
          bench.measure(leases);
        }
        bench.resize(1, leases);
      }
    }
    System.exit(0);
  }

  private void createTroubled(int from, int to) {
    Kind<SubnetLease> kind = Kind.of(SubnetLease.class);
    stage.post(
        to - from,
        n -> kind.path("w" + (from + n)),
        n ->
            Map.of(
                "apiVersion", kind.apiVersion(),
                "kind", kind.name(),
                "metadata", Map.of("name", "lost"),
                "spec", Map.of("pool", "nowhere")));
  }

  /** Returns once so many replicas share the workspaces, and have nothing left to run. */
  private void resize(int count, int leases) throws IOException {
    while (replicas.size() > count) {
      replicas.remove(replicas.size() - 1).close();
    }
    while (replicas.size() < count) {
      Settings settings =
          Settings.load(stage.config())
              .with("controllers", List.of("subnetlease"))
              .with("http.listen", "127.0.0.1:0");
      Path config = stage.log().resolveSibling("replica-" + replicas.size() + ".yaml");
      Files.writeString(config, settings.toYaml());
      List<String> command =
          List.of("./tenure", "run", "--config=" + config, "--kubeconfig=" + stage.kubeconfig());
      replicas.add(stage.keep(Server.start(command, Path.of(config + ".log"))));
    }
    World.eventually(
        () -> {
          JsonNode overview = site.json("/api/overview");
          List<JsonNode> shares = overview.path("replicas").findValues("shares");
          assertThat(shares)
              .hasSize(count)
              .allMatch(each -> each.path("subnetlease").asDouble(0) > .6 / count);
          assertThat(overview.path("replicas").findValues("notReady")).allMatch(JsonNode::isEmpty);
          assertThat(overview.path("controllers").valueStream())
              .allMatch(each -> each.path("queued").asInt() == 0);
          assertThat(overview.at("/troubles/matching").asInt()).isEqualTo(leases / 50);
        });
    stage.awaitCalm();
  }

  private void measure(int leases) {
    Samples open = new Samples();
    Samples address = new Samples();
    Samples workspace = new Samples();
    Samples explain = new Samples();
    for (int run = 0; run < Report.runs(); run++) {
      // Answers are shared for a second, and none of these may profit from that.
      browser.open("about:blank");
      stage.vertx.timer(1500).await();
      browser.open(site.url());
      open.add(
          until(
              "0",
              shows("pools", "%,d of 65,536 held".formatted(leases))
                  + " && "
                  + shows("troubles", "%,d in all".formatted(leases / 50))));
      address.add(
          search(
              "10.0.%d.7".formatted(run + 1), shows("found", "10.0.%d.0/24".formatted(run + 1))));
      String path = "root:w" + (leases / 50 - 1 - run);
      workspace.add(search(path, shows("found", path) + " && " + shows("troubles", "that match")));
      explain.add(
          until(
              "(document.querySelector('#troubles a.name').click(), performance.now())",
              shows("explanation", "InvalidSpec")));
    }
    browser.open(site.url());
    until("0", shows("pools", "held"));
    double cpu = cpuSeconds();
    double frame = browser.evaluate(LONGEST_FRAME.formatted(WATCHED_SECONDS * 1000)).asDouble();
    double perSecond = (cpuSeconds() - cpu) * 1e3 / WATCHED_SECONDS;
    browser.open("about:blank");
    Report.row(leases, replicas.size(), open, address, workspace, explain, frame, perSecond);
  }

  private double search(String text, String found) {
    String submit = "(q.value = '%s', q.form.requestSubmit(), performance.now())";
    return until(submit.formatted(text), found);
  }

  private double until(String start, String condition) {
    return browser.evaluate(UNTIL.formatted(start, condition)).asDouble();
  }

  private static String shows(String id, String text) {
    return "document.getElementById('%s').textContent.includes('%s')".formatted(id, text);
  }

  private double cpuSeconds() {
    return replicas.stream().mapToDouble(replica -> Report.cpuSeconds(replica.handle())).sum();
  }
}
