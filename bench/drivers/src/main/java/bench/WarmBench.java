package bench;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import plane.Programs;
import plane.Server;

/**
 * CPU and writes per lease once a process is warm, beside Go's node-ipam controller unless {@code
 * nodeipam=0}.
 */
final class WarmBench {
  /** One contender's figures per grant, a sample for each burst. */
  private record Figures(Samples cpu, Samples writes) {}

  private WarmBench() {}

  public static void main(String[] arguments) throws IOException {
    int batch = Report.option("leases", 4000);
    Report.table(
        "Warm, in bursts of " + batch + " creates", "", "CPU µs per grant", "Writes per grant");
    Figures tenure = null;
    for (Contender contender : Contender.chosen(Contender.TENURE, Contender.SDK_PLAIN)) {
      contender.train();
      try (Stage stage = Stage.empty()) {
        Server process = contender.start(stage);
        Figures figures =
            measure(
                contender.toString(),
                stage,
                process,
                stage.watchLeases(),
                batch,
                from -> stage.createLeases("w", from, from + batch, 125));
        if (contender == Contender.TENURE) {
          tenure = figures;
          Targets.atMost("Writes per lease in a burst", 1.1, figures.writes);
          restart(stage, process);
        }
      }
    }
    if (tenure != null && Report.option("nodeipam", 1) > 0) {
      besideNodeIpam(tenure, batch);
    }
  }

  private static void besideNodeIpam(Figures tenure, int batch) throws IOException {
    try (Stage stage = Stage.empty()) {
      List<String> command =
          List.of(
              Programs.find("kube-controller-manager", line -> {}).toString(),
              "--kubeconfig=" + stage.kubeconfig(),
              "--leader-elect=false",
              "--secure-port=0",
              "--controllers=node-ipam-controller",
              "--allocate-node-cidrs",
              "--cluster-cidr=10.0.0.0/8",
              "--node-cidr-mask-size=24",
              "--kube-api-qps=100000",
              "--kube-api-burst=100000");
      Figures go =
          measure(
              "Go node-ipam",
              stage,
              stage.keep(Server.start(command, stage.log())),
              stage.watch("/api/v1/nodes", "/spec/podCIDR"),
              batch,
              from ->
                  stage.post(
                      batch,
                      n -> "/api/v1/nodes",
                      n -> Map.of("metadata", Map.of("name", "n" + (from + n)))));
      Targets.atMost("Warm CPU per lease, over Go's", 1, tenure.cpu.over(go.cpu));
    }
  }

  /** The first bursts only warm it up. */
  private static Figures measure(
      String label, Stage stage, Server process, Grants grants, int batch, IntConsumer create) {
    Samples cpu = new Samples();
    Samples writes = new Samples();
    int warmUps = Report.option("warmups", 1);
    for (int run = 0; run < warmUps + Report.runs(); run++) {
      double cpuBefore = Report.cpuSeconds(process.handle());
      double writesBefore = stage.writes();
      create.accept(run * batch);
      grants.await((run + 1) * batch);
      if (run >= warmUps) {
        cpu.add((Report.cpuSeconds(process.handle()) - cpuBefore) * 1e6 / batch);
        writes.add((stage.writes() - writesBefore) / batch - 1);
      }
    }
    Report.row(label, cpu, writes.median() < 0 ? "not counted" : writes);
    return new Figures(cpu, writes);
  }

  private static void restart(Stage stage, Server process) throws IOException {
    process.close();
    double before = stage.writes();
    long began = System.nanoTime();
    Contender.TENURE.start(stage);
    stage.admin.waitUntil("the restart", () -> Probe.passes(stage.page() + "/readyz"));
    double ready = Report.secondsSince(began);
    stage.vertx.timer(5000).await();
    double writes = stage.writes() - before;
    Targets.atMost(
        "Writes on a restart and then when idle, Lease renewals aside", 0, Samples.of(writes));
    Report.row(
        "Tenure restarted, ready in " + Report.number(ready) + " s, then idle for 5 s", "", writes);
  }
}
