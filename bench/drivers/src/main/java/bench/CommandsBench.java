package bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import plane.Server;
import util.PrivateFiles;
import web.Site;

/**
 * Times each command, through the launcher, and each route. Those that ask an operator are timed
 * with few leases and with many. Options: {@code few}, {@code many}, {@code runs}.
 */
final class CommandsBench {
  private static final int LEASES_PER_WORKSPACE = 40;
  private static final int REQUESTS_PER_RUN = 5;

  private CommandsBench() {}

  public static void main(String[] arguments) throws Exception {
    // An operator that has run leaves the class archive which the commands use too.
    Contender.TENURE.train();
    try (Stage stage = Stage.empty()) {
      withoutOperator(stage);
      withOperator(stage, Report.option("few", 500), Report.option("many", 20_000));
    }
    System.exit(0);
  }

  private static void withoutOperator(Stage stage) throws Exception {
    Path directory = Files.createTempDirectory("tenure-bench");
    String socket = "--socket=" + directory.resolve("front.sock");
    String[] front = {"front", socket, "--state=" + directory.resolve("front.json")};
    String[] install = {"install", "--kubeconfig=" + stage.kubeconfig()};
    Report.table("Commands", "Command", "Milliseconds");
    Report.row("`--version`", repeat(() -> untilExit("tenure ", "--version")));
    Report.row("`--help`", repeat(() -> untilExit("Commands:", "--help")));
    Report.row(
        "`check`",
        repeat(() -> untilExit("10.100.0.0/16", "check", "--config=config/tenure.yaml")));
    Report.row("`install`, over an installation", repeat(() -> untilExit("unchanged", install)));
    Report.row("`front`, until it listens", repeat(() -> untilLine("The front listens", front)));
    // One that was stopped the moment it listened may have left its socket behind.
    Files.deleteIfExists(directory.resolve("front.sock"));
    try (Server running = Server.start(launcher(front), directory.resolve("front.log"))) {
      running.awaitReady(() -> Files.exists(directory.resolve("front.sock")));
      Report.row("`front status`", repeat(() -> untilExit("Backend", "front", "status", socket)));
    }
    String[] sandbox = {"sandbox", "--dir=" + directory.resolve("sandbox")};
    Report.row("`sandbox`, until its results; one run", untilLine("Try next", sandbox));
    Report.row("`sandbox` again, on its state; one run", untilLine("Try next", sandbox));
    PrivateFiles.delete(directory);
  }

  private static void withOperator(Stage stage, int few, int many) throws Exception {
    Grants grants = stage.watchLeases();
    Contender.TENURE.start(stage);
    List<Map<String, Samples>> sizes = new ArrayList<>();
    for (int leases : List.of(few, many)) {
      stage.createLeases("w", grants.count(), leases, leases / LEASES_PER_WORKSPACE);
      grants.await(leases);
      stage.awaitCalm();
      sizes.add(ask(stage.page(), leases));
    }
    Report.table(
        "Asking an operator, in milliseconds",
        "Command or route",
        "%,d leases".formatted(few),
        "%,d leases".formatted(many),
        "Growth, for %dx the leases".formatted(many / few));
    for (String name : sizes.get(0).keySet()) {
      Samples small = sizes.get(0).get(name);
      Samples large = sizes.get(1).get(name);
      Report.row(
          "`" + name + "`", small, large, "%.1fx".formatted(large.median() / small.median()));
    }
  }

  private static Map<String, Samples> ask(String url, int leases) throws Exception {
    String name = "w-" + (leases - 1);
    String workspace = "root:w" + (leases - 1) % (leases / LEASES_PER_WORKSPACE);
    Map<String, Samples> times = new LinkedHashMap<>();
    times.put("pools", repeat(() -> untilExit(name, "pools", "--url", url)));
    times.put("pools -o json", repeat(() -> untilExit(name, "pools", "--url", url, "-o", "json")));
    times.put(
        "explain",
        repeat(
            () ->
                untilExit("is settled", "explain", "subnetlease", workspace, name, "--url", url)));
    Site site = new Site(URI.create(url).getPort());
    String query = "?kind=subnetlease&workspace=" + workspace + "&name=" + name;
    for (List<String> route :
        List.of(
            List.of("/healthz", "", "ok"),
            List.of("/readyz", "", "ok"),
            List.of("/metrics", "", "tenure_pool_held"),
            List.of("/", "", "page.js"),
            List.of("/api/overview", "", "subnetlease"),
            List.of("/api/explain", query, name),
            List.of("/api/maps", "", "\"held\":" + leases + ".0"),
            List.of("/api/pools", "", name))) {
      Samples millis = new Samples();
      for (int run = 0; run < REQUESTS_PER_RUN * Report.runs(); run++) {
        long began = System.nanoTime();
        String answer = site.text(route.get(0) + route.get(1));
        millis.add(Report.secondsSince(began) * 1e3);
        assertThat(answer).contains(route.get(2));
      }
      times.put(route.get(0), millis);
    }
    return times;
  }

  static Samples repeat(Callable<Double> millis) throws Exception {
    Samples samples = new Samples();
    for (int run = 0; run < Report.runs(); run++) {
      samples.add(millis.call());
    }
    return samples;
  }

  /** Milliseconds until a command has succeeded. It must have printed the text. */
  static double untilExit(String text, String... arguments) throws Exception {
    long began = System.nanoTime();
    Process process = start(arguments);
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    int code = process.waitFor();
    double millis = Report.secondsSince(began) * 1e3;
    assertThat(code).as(output).isZero();
    assertThat(output).contains(text);
    return millis;
  }

  /** Milliseconds until a command that keeps running has printed the text. It is then stopped. */
  private static double untilLine(String text, String... arguments) throws Exception {
    long began = System.nanoTime();
    Process process = start(arguments);
    try {
      List<String> lines = new ArrayList<>();
      boolean printed =
          process.inputReader().lines().peek(lines::add).anyMatch(line -> line.contains(text));
      double millis = Report.secondsSince(began) * 1e3;
      assertThat(printed).as("%s in %s", text, lines).isTrue();
      assertThat(lines).noneMatch(line -> line.contains("not ready; see"));
      return millis;
    } finally {
      // The handle leaves the pipe open, so that the command can log as it stops.
      process.toHandle().destroy();
      process.waitFor();
    }
  }

  private static Process start(String... arguments) throws IOException {
    return new ProcessBuilder(launcher(arguments)).redirectErrorStream(true).start();
  }

  private static List<String> launcher(String... arguments) {
    return Stream.concat(Stream.of("./tenure"), Stream.of(arguments)).toList();
  }
}
