package bench;

import faults.Fleet;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import plane.Server;
import settings.Settings;

/**
 * How replicas share the heap for many leases and the work of a burst, and how soon one takes over
 * from another. Options: {@code leases} and {@code workspaces} for the heap, and {@code burst}; 0
 * leaves that part out.
 */
final class ReplicasBench {
  private static final int WORKSPACES = 200;
  private static final String CONFIG =
      "controllers: [subnetlease]\nsubnets: {pools: [{cidr: 10.0.0.0/8, quota: 100000}]}";

  private record Replica(Server process, int port) {
    double cpu() {
      return Report.cpuSeconds(process.handle());
    }

    double conflicts() throws IOException {
      try (InputStream page =
          URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
        return new String(page.readAllBytes(), StandardCharsets.UTF_8)
            .lines()
            .filter(line -> line.startsWith("tenure_ledger_conflicts"))
            .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
            .reduce(Double::sum)
            .orElseThrow();
      }
    }
  }

  private final Stage stage;
  private final Grants grants;
  private final List<Replica> replicas = new ArrayList<>();
  private int created;

  private ReplicasBench(Stage stage) {
    this.stage = stage;
    grants = stage.watchLeases();
    created = grants.count();
  }

  public static void main(String[] arguments) throws IOException {
    int leases = Report.option("leases", 50_000);
    int burst = Report.option("burst", 2000);
    if (leases > 0) {
      shareHeap(leases, Report.option("workspaces", 10_000));
    }
    if (burst > 0) {
      shareWork(burst);
    }
  }

  /** Three join one that holds everything, so the first must also let go of what it has lost. */
  private static void shareHeap(int leases, int workspaces) throws IOException {
    Contender.TENURE.train();
    Samples alone = new Samples();
    Samples busiest = new Samples();
    Report.table(
        "Live heap, with " + leases + " leases in " + workspaces + " workspaces",
        "One replica, MB",
        "Each of four, oldest first");
    try (Stage stage = Stage.from(Stage.granted(leases, workspaces))) {
      ReplicasBench bench = new ReplicasBench(stage);
      for (int run = 0; run < Report.runs(); run++) {
        bench.stopAll();
        alone.add(bench.heaps(1).get(0));
        List<Double> four = bench.heaps(4);
        busiest.add(Collections.max(four));
        Report.row(
            alone.last(), four.stream().map(Report::number).collect(Collectors.joining(", ")));
      }
    }
    Targets.atMost(
        "Live heap of the busiest of four replicas, over one's", 1 / 3.0, busiest.over(alone));
  }

  private List<Double> heaps(int size) throws IOException {
    growTo(size);
    replicas.forEach(replica -> Stage.awaitCalm(stage.vertx, replica.process().handle()));
    List<Double> heaps = new ArrayList<>();
    for (Replica replica : replicas) {
      heaps.add(Stage.liveHeap(replica.process()));
    }
    return heaps;
  }

  /** Their Leases go too, so that the next replica need not wait for them to expire. */
  private void stopAll() {
    replicas.forEach(replica -> replica.process().kill());
    replicas.clear();
    stage.admin.send(HttpMethod.DELETE, replicaLeases(), null);
  }

  private String replicaLeases() {
    return stage.admin.api().server() + Fleet.LEASES.path("tenure-system");
  }

  private static void shareWork(int leases) throws IOException {
    try (Stage stage = Stage.empty()) {
      ReplicasBench bench = new ReplicasBench(stage);
      Report.table(
          leases + " leases in " + WORKSPACES + " workspaces",
          "Replicas",
          "Wall s",
          "CPU s of each",
          "Largest share",
          "Ledger conflicts per grant");
      for (int size : List.of(1, 2, 4)) {
        bench.growTo(size);
        bench.burst(leases);
      }
      Report.table(
          "Handover, until a new lease in every workspace is granted",
          "Replica ended by",
          "Seconds");
      Report.row("nothing", bench.serveAll(System.nanoTime()));
      Report.row("SIGTERM", bench.handOver(false));
      Report.row("SIGKILL", bench.handOver(true));
    }
  }

  private void growTo(int size) throws IOException {
    while (replicas.size() < size) {
      int port = Server.freePort();
      Path config = stage.log().resolveSibling("replica-" + port + ".yaml");
      Files.writeString(
          config, Settings.parse(CONFIG).with("http.listen", "127.0.0.1:" + port).toYaml());
      List<String> command =
          List.of("./tenure", "run", "--config=" + config, "--kubeconfig=" + stage.kubeconfig());
      replicas.add(new Replica(stage.keep(Server.start(command, Path.of(config + ".log"))), port));
    }
    Fleet.awaitSharing(stage.admin, replicaLeases(), size);
    // A newcomer's first grants load its classes.
    serveAll(System.nanoTime());
  }

  private void burst(int leases) throws IOException {
    List<Double> before = replicas.stream().map(Replica::cpu).toList();
    double conflicts = conflicts();
    long began = System.nanoTime();
    double wall = (grant(leases) - began) / 1e9;
    double[] cpu =
        IntStream.range(0, replicas.size())
            .mapToDouble(n -> replicas.get(n).cpu() - before.get(n))
            .toArray();
    var spent = java.util.Arrays.stream(cpu).summaryStatistics();
    Report.row(
        replicas.size(),
        wall,
        java.util.Arrays.stream(cpu).mapToObj(Report::number).collect(Collectors.joining(", ")),
        spent.getMax() / spent.getSum(),
        (conflicts() - conflicts) / leases);
  }

  private double handOver(boolean kill) {
    ProcessHandle leaving = replicas.remove(replicas.size() - 1).process().handle();
    long began = System.nanoTime();
    if (!(kill ? leaving.destroyForcibly() : leaving.destroy())) {
      throw new IllegalStateException("the replica had already ended");
    }
    return serveAll(began);
  }

  private double serveAll(long since) {
    return (grant(WORKSPACES) - since) / 1e9;
  }

  private long grant(int leases) {
    stage.createLeases("new", created, created + leases, WORKSPACES);
    created += leases;
    return grants.await(created);
  }

  private double conflicts() throws IOException {
    double sum = 0;
    for (Replica replica : replicas) {
      sum += replica.conflicts();
    }
    return sum;
  }
}
