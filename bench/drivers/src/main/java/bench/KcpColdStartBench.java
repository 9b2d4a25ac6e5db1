package bench;

import api.Exported;
import bench.ColdStartBench.Figures;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import kube.ApiException;
import kube.workspaces.Kube;
import plane.Server;

/**
 * The cold start on the real kcp from {@code PATH}, in few workspaces and in many, and what {@link
 * KcpBench} measures on the stand-in. Options: {@code leases}, {@code few}, {@code workspaces},
 * {@code bindings}.
 */
final class KcpColdStartBench {
  private final int leases = Report.option("leases", 2000);
  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));

  /** Tenure is last, since its last run adds workspaces. */
  private final List<Contender> contenders =
      Contender.chosen(
          Contender.GO_PLAIN, Contender.GO_FINALIZER, Contender.BARE_LOOP, Contender.TENURE);

  public static void main(String[] arguments) throws IOException {
    KcpColdStartBench bench = new KcpColdStartBench();
    int few = Report.option("few", 25);
    Figures small = bench.measure(few).get(Contender.TENURE);
    Map<Contender, Figures> many = bench.measure(Report.option("workspaces", 1000));
    Figures tenure = many.get(Contender.TENURE);
    Targets.atLeast(
        "Speed on kcp in many workspaces, over " + Contender.BARE_LOOP,
        0.95,
        many.get(Contender.BARE_LOOP).wall().over(tenure.wall()));
    Targets.atMost("CPU there, over that in " + few, 1.1, tenure.cpu().over(small.cpu()));
    Targets.atMost("Live heap there, over that in " + few, 1.1, tenure.heap().over(small.heap()));
    System.exit(0);
  }

  private Map<Contender, Figures> measure(int workspaces) throws IOException {
    Map<Contender, Figures> figures = Contender.each(Figures::new);
    for (Contender contender : contenders) {
      contender.train();
    }
    try (KcpStage stage = KcpStage.from(KcpStage.template(leases, workspaces))) {
      // After a start, kcp goes through every workspace once.
      Stage.awaitCalm(vertx, stage.process, 180);
      for (int run = 0; run < Report.runs(); run++) {
        for (Contender contender : contenders) {
          if (run == 0 || !Contender.once().contains(contender)) {
            stage.reset();
            runOnce(stage, contender, figures.get(contender), run == Report.runs() - 1);
          }
        }
      }
    }
    ColdStartBench.print(
        "Cold start on kcp, " + leases + " leases in " + workspaces + " workspaces", figures);
    return figures;
  }

  private void runOnce(KcpStage stage, Contender contender, Figures figures, boolean last)
      throws IOException {
    Kube outside = Stage.connect(vertx, stage.kubeconfig);
    Grants grants = new Grants(outside.watchUrl(stage.allLeases()), "/status/prefix");
    List<String> command = command(stage, contender);
    Stage.awaitCalm(vertx, stage.process, 15);
    double serverCpu = Report.cpuSeconds(stage.process);
    long began = System.nanoTime();
    try (Server process = Server.start(command, stage.directory.resolve("contender.log"))) {
      figures.wall().add((grants.from(process).await(leases) - began) / 1e9);
      figures.server().add(Report.cpuSeconds(stage.process) - serverCpu);
      figures.addUse(contender, process);
      if (last && contender == Contender.TENURE) {
        newcomers(stage, grants, process);
      }
    }
    outside.close().await();
  }

  private static void newcomers(KcpStage stage, Grants grants, Server tenure) throws IOException {
    long sockets = Stage.sockets(tenure);
    double threads = Stage.status(tenure, "Threads");
    Samples millis = new Samples();
    for (int n = 0; n < Report.option("bindings", 5); n++) {
      String name = "new" + n;
      stage.await(stage.makeWorkspace(name), "Ready", 100);
      long began = System.nanoTime();
      stage.await(stage.bind(name), "Bound", 10);
      // kcp may say Bound a moment before it serves the kind.
      stage
          .createLease(name, name)
          .onFailure(failure -> ApiException.hasCode(failure, 404))
          .retry()
          .atMost(1000)
          .await()
          .indefinitely();
      millis.add((grants.await(name) - began) / 1e6);
      stage.deleteLease(name, name);
    }
    Report.table("Tenure on that kcp", "Sockets", "Threads", "New binding to first grant, ms");
    Report.row(sockets, threads, millis);
  }

  private static List<String> command(KcpStage stage, Contender contender) throws IOException {
    return switch (contender) {
      case GO_PLAIN, GO_FINALIZER ->
          Contender.go(
              "kcp",
              stage.kubeconfig,
              contender == Contender.GO_PLAIN ? "plain" : "finalizer",
              stage.provider(),
              Exported.APPLICATIONS);
      case BARE_LOOP ->
          Contender.driver(BareLoop.class, stage.kubeconfig.toString(), stage.export());
      case TENURE ->
          List.of(
              "./tenure",
              "run",
              "--config="
                  + Files.writeString(
                      stage.directory.resolve("tenure.yaml"), stage.settings.toYaml()),
              "--kubeconfig=" + stage.kubeconfig);
      case SDK_PLAIN, SDK_FINALIZER -> throw new IllegalArgumentException("the SDK has no kcp");
    };
  }
}
