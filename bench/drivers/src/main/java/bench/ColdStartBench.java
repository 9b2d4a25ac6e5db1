package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import plane.Server;
import util.PrivateFiles;

/** From starting a process until every lease that was waiting shows its block. */
final class ColdStartBench {
  /** One contender's figures over all runs. */
  record Figures(
      Samples wall, Samples cpu, Samples server, Samples rss, Samples heap, Samples writes) {
    Figures() {
      this(
          new Samples(), new Samples(), new Samples(), new Samples(), new Samples(), new Samples());
    }
  }

  private ColdStartBench() {}

  public static void main(String[] arguments) throws IOException {
    int leases = Report.option("leases", 5000);
    Map<Contender, Figures> figures =
        measure(Contender.chosen(Contender.values()), leases, Report.option("workspaces", 125));
    Chart.draw(Path.of("target/cold-start.svg"), leases, figures);
    if (!Contender.someLeftOut()) {
      Figures tenure = figures.get(Contender.TENURE);
      Figures plain = figures.get(Contender.SDK_PLAIN);
      Targets.atLeast(
          "Cold start speed, over the SDK's with finalizer",
          2,
          figures.get(Contender.SDK_FINALIZER).wall.over(tenure.wall));
      Targets.atLeast("Cold start speed, over the plain SDK's", 1.25, plain.wall.over(tenure.wall));
      Targets.atLeast(
          "Cold start speed, over the bare loop's",
          0.9,
          figures.get(Contender.BARE_LOOP).wall.over(tenure.wall));
      Targets.atMost("Cold start CPU, over the plain SDK's", 0.5, tenure.cpu.over(plain.cpu));
    }
  }

  static Map<Contender, Figures> measure(List<Contender> contenders, int leases, int workspaces)
      throws IOException {
    Map<Contender, Figures> figures = new EnumMap<>(Contender.class);
    for (Contender contender : contenders) {
      contender.train();
      figures.put(contender, new Figures());
    }
    Path template = Stage.template(leases, workspaces);
    for (int run = 0; run < Report.runs(); run++) {
      for (Contender contender : contenders) {
        try (Stage stage = Stage.from(template)) {
          runOnce(contender, stage, leases, figures.get(contender));
        }
      }
    }
    PrivateFiles.delete(template);
    Report.table(
        "Cold start, " + leases + " leases in " + workspaces + " workspaces",
        "",
        "Wall s",
        "CPU s",
        "Server CPU s",
        "Peak RSS MB",
        "Live heap MB",
        "Writes per lease");
    figures.forEach(
        (contender, own) ->
            Report.row(
                contender,
                own.wall,
                own.cpu,
                own.server.median(),
                own.rss.median(),
                own.heap.median(),
                own.writes.median()));
    return figures;
  }

  private static void runOnce(Contender contender, Stage stage, int leases, Figures figures)
      throws IOException {
    Grants grants = stage.watchLeases();
    stage.awaitCalm();
    double writes = stage.writes();
    double serverCpu = Report.cpuSeconds(stage.plane.apiServer().handle());
    long began = System.nanoTime();
    Server process = contender.start(stage);
    figures.wall.add((grants.await(leases) - began) / 1e9);
    figures.cpu.add(Report.cpuSeconds(process.handle()));
    figures.server.add(Report.cpuSeconds(stage.plane.apiServer().handle()) - serverCpu);
    figures.rss.add(Stage.status(process, "VmHWM") / 1000);
    figures.writes.add((stage.writes() - writes) / leases);
    figures.heap.add(Stage.liveHeap(process));
  }
}
