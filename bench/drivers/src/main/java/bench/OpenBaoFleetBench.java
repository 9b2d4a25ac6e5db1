package bench;

import static org.assertj.core.api.Assertions.assertThat;

import api.OpenBaoServer;
import controllers.openbaoserver.BaoWorld;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import kube.Kind;
import openbao.LocalServer;
import openbao.sync.SyncReport;
import org.awaitility.Awaitility;
import testkit.KubernetesWorld;
import testkit.World;
import tools.jackson.databind.JsonNode;

/**
 * Times one server, and then many at once, from manifest to Ready and in sync, and measures what
 * each takes while it is idle under the default intervals. Options: {@code servers}, {@code idle}
 * (seconds; a multiple of 60 has whole syncs in it).
 */
public final class OpenBaoFleetBench {
  private static final String CONFIG =
      "{probeInterval: 5s, syncInterval: 60s, maxServersPerTenant: %1$d, maxServersPerHost: %1$d}";
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private OpenBaoFleetBench() {}

  public static void main(String[] arguments) throws Exception {
    int many = Report.option("servers", 50);
    try (World world = new KubernetesWorld()) {
      // Each takes two ports, those of the first two servers cool, and some may be in use.
      BaoWorld bao = new BaoWorld(world, 2 * many + 40);
      // A deleted server keeps its place for a moment after its process has ended.
      world.start(bao.config(CONFIG.formatted(many + 2)));
      // The first server loads the operator's classes.
      start(world, List.of("warm"));
      clear(world, bao, "warm");

      String product = LocalServer.executable().getFileName().toString();
      Report.table(
          "Servers created at once (" + product + ")",
          "Servers",
          "Manifest to Ready and in sync, s: median (first-last)");
      Samples one = start(world, List.of("one"));
      Report.row(1, one);
      clear(world, bao, "one");
      List<String> workspaces = IntStream.range(0, many).mapToObj(n -> "w" + n).toList();
      Samples all = start(world, workspaces);
      Report.row(many, all);

      idle(world, bao, many);
      workspaces.forEach(
          workspace -> bao.admin(bao.ready(workspace)).putSecret("secret/data/x", "works"));
    }
    System.exit(0);
  }

  /** Gives each server's seconds from the first manifest, as a list every 100 ms shows them. */
  private static Samples start(World world, List<String> workspaces) {
    Set<String> waiting =
        workspaces.stream().map(world::workspace).collect(Collectors.toCollection(HashSet::new));
    String everywhere = world.admin().api().server() + Kind.of(OpenBaoServer.class).path("");
    Samples seconds = new Samples();
    long start = System.nanoTime();
    workspaces.forEach(
        workspace -> world.create(workspace, OpenBaoServer.class, "main", BaoWorld.SIGNING));
    Awaitility.await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .until(
            () -> {
              for (JsonNode server :
                  world.admin().send(HttpMethod.GET, everywhere, null).path("items")) {
                if (isInSync(server)
                    && waiting.remove(server.at("/metadata/namespace").asString())) {
                  seconds.add(Report.secondsSince(start));
                }
              }
              return waiting.isEmpty();
            });
    return seconds;
  }

  private static boolean isInSync(JsonNode server) {
    return server.at("/status/ready").asBoolean(false)
        && server
            .at("/status/conditions")
            .findValuesAsString("reason")
            .contains(SyncReport.IN_SYNC);
  }

  private static void clear(World world, BaoWorld bao, String workspace) {
    world.delete(workspace, OpenBaoServer.class, "main");
    World.eventually(() -> assertThat(bao.processes()).isEmpty());
  }

  private static void idle(World world, BaoWorld bao, int servers) throws IOException {
    int seconds = Report.option("idle", 60);
    Map<ProcessHandle, Double> before =
        bao.processes().stream().collect(Collectors.toMap(process -> process, Report::cpuSeconds));
    assertThat(before).hasSize(servers);
    double ownBefore = Report.cpuSeconds(ProcessHandle.current());
    world.vertx().timer(seconds, TimeUnit.SECONDS).await();
    double own = Report.cpuSeconds(ProcessHandle.current()) - ownBefore;

    Samples cpu = new Samples();
    Samples resident = new Samples();
    Samples proportional = new Samples();
    for (Map.Entry<ProcessHandle, Double> server : before.entrySet()) {
      cpu.add((Report.cpuSeconds(server.getKey()) - server.getValue()) / seconds * 100);
      resident.add(mebibytes(server.getKey(), "Rss"));
      proportional.add(mebibytes(server.getKey(), "Pss"));
    }
    Report.table(
        "Each of " + servers + " idle servers, over " + seconds + " s",
        "RSS, MiB",
        "PSS, MiB",
        "CPU, % of a core",
        "The operator's CPU for it, % of a core");
    Report.row(resident, proportional, cpu, own / seconds / servers * 100);
  }

  /** PSS divides the pages of the binary among the servers that share them. */
  private static double mebibytes(ProcessHandle process, String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/smaps_rollup")).stream()
        .filter(line -> line.startsWith(field + ":"))
        .mapToDouble(line -> Double.parseDouble(line.split("\\s+", -1)[1]) / 1024)
        .findFirst()
        .orElseThrow();
  }
}
