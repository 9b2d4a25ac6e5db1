package bench;

import cli.sandbox.Programs;
import cli.sandbox.Server;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** CPU and writes per lease once a process is warm, beside Go's node-ipam controller. */
final class WarmBench {
  private WarmBench() {}

  public static void main(String[] arguments) throws IOException {
    int batch = Report.option("leases", 4000);
    Report.table(
        "Warm, in bursts of " + batch + " creates", "", "CPU µs per grant", "Writes per grant");
    for (Contender contender : Contender.chosen(Contender.TENURE, Contender.SDK_PLAIN)) {
      contender.train();
      try (Stage stage = Stage.empty()) {
        Server process = contender.start(stage);
        measure(
            contender.toString(),
            stage,
            process,
            stage.watchLeases(),
            batch,
            from -> stage.createLeases("w", from, from + batch, 125));
        if (contender == Contender.TENURE) {
          restart(stage, process);
        }
      }
    }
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
    }
  }

  /** The first burst only warms it up. */
  private static void measure(
      String label,
      Stage stage,
      Server process,
      Grants grants,
      int batch,
      java.util.function.IntConsumer create) {
    Samples cpu = new Samples();
    Samples writes = new Samples();
    for (int run = 0; run <= Report.runs(); run++) {
      double cpuBefore = Report.cpuSeconds(process.handle());
      double writesBefore = stage.writes();
      create.accept(run * batch);
      grants.await((run + 1) * batch);
      if (run > 0) {
        cpu.add((Report.cpuSeconds(process.handle()) - cpuBefore) * 1e6 / batch);
        writes.add((stage.writes() - writesBefore) / batch - 1);
      }
    }
    Report.row(label, cpu, writes.median() < 0 ? "not counted" : writes);
  }

  private static void restart(Stage stage, Server process) throws IOException {
    process.close();
    double before = stage.writes();
    long began = System.nanoTime();
    Contender.TENURE.start(stage);
    stage.admin.waitUntil("the restart", () -> Probe.passes(stage.page() + "/readyz"));
    double ready = Report.secondsSince(began);
    stage.vertx.timer(5000).await();
    Report.row(
        "Tenure restarted, ready in " + Report.number(ready) + " s, then idle for 5 s",
        "",
        stage.writes() - before);
  }
}
