package bench;

import faults.Fleet;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import plane.Server;
import settings.Settings;

/** How replicas share a burst of leases, and how soon one takes over from another. */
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
  }

  public static void main(String[] arguments) throws IOException {
    int leases = Report.option("leases", 2000);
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
    Fleet.awaitSharing(
        stage.admin, stage.admin.api().server() + Fleet.LEASES.path("tenure-system"), size);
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
    stage.createLeases("w", created, created + leases, WORKSPACES);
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
