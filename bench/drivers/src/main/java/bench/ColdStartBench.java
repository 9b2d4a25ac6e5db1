package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalTime;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import plane.Server;

/** From starting a process until every lease that was waiting shows its block. */
final class ColdStartBench {
  /** One contender's figures over all runs. */
  record Figures(
      Samples wall, Samples cpu, Samples server, Samples rss, Samples heap, Samples writes) {
    Figures() {
      this(
          new Samples(), new Samples(), new Samples(), new Samples(), new Samples(), new Samples());
    }

    /** Notes what a process has used so far. */
    void addUse(Contender contender, Server process) throws IOException {
      cpu.add(Report.cpuSeconds(process.handle()));
      rss.add(Stage.status(process, "VmHWM") / 1000);
      heap.add(contender.isGo() ? Double.NaN : Stage.liveHeap(process));
      // A long benchmark that is cut short still leaves its runs.
      System.err.printf(
          "%tT %s: %.2f s, %.2f CPU s, %.0f MB RSS, %.1f MB live%n",
          LocalTime.now(), contender, wall.last(), cpu.last(), rss.last(), heap.last());
    }
  }

  private ColdStartBench() {}

  public static void main(String[] arguments) throws IOException {
    compare(
        Contender.chosen(Contender.values()),
        Report.option("leases", 5000),
        Report.option("workspaces", 125));
  }

  /** Measures, draws the chart and notes the targets. */
  static Map<Contender, Figures> compare(List<Contender> contenders, int leases, int workspaces)
      throws IOException {
    Map<Contender, Figures> figures = measure(contenders, List.of(), leases, workspaces);
    Chart.draw(Path.of("target/cold-start.svg"), leases, measured(figures));
    Figures tenure = figures.get(Contender.TENURE);
    BiConsumer<Contender, Double> speed =
        (peer, target) ->
            Targets.atLeast(
                "Cold start speed, over " + peer, target, figures.get(peer).wall.over(tenure.wall));
    BiConsumer<Contender, Double> cpu =
        (peer, target) ->
            Targets.atMost(
                "Cold start CPU, over " + peer, target, tenure.cpu.over(figures.get(peer).cpu));
    speed.accept(Contender.GO_FINALIZER, 2.0);
    speed.accept(Contender.SDK_FINALIZER, 2.0);
    speed.accept(Contender.GO_PLAIN, 1.0);
    speed.accept(Contender.BARE_LOOP, 0.95);
    cpu.accept(Contender.GO_FINALIZER, 0.5);
    cpu.accept(Contender.SDK_PLAIN, 1 / 3.0);
    Targets.atMost(
        "Peak RSS, over " + Contender.GO_PLAIN,
        2.5,
        tenure.rss.over(figures.get(Contender.GO_PLAIN).rss));
    Targets.atMost("Writes per lease at a cold start", 1.1, tenure.writes);
    return figures;
  }

  /** Those in {@code once} take part in the first run only. */
  static Map<Contender, Figures> measure(
      List<Contender> contenders, List<Contender> once, int leases, int workspaces)
      throws IOException {
    Map<Contender, Figures> figures = Contender.each(Figures::new);
    for (Contender contender : contenders) {
      contender.train();
    }
    Path template = Stage.template(leases, workspaces);
    for (int run = 0; run < Report.runs(); run++) {
      for (Contender contender : contenders) {
        if (run == 0 || !once.contains(contender)) {
          try (Stage stage = Stage.from(template)) {
            runOnce(contender, stage, leases, figures.get(contender));
          }
        }
      }
    }
    print("Cold start, " + leases + " leases in " + workspaces + " workspaces", figures);
    return figures;
  }

  private static Map<Contender, Figures> measured(Map<Contender, Figures> figures) {
    Map<Contender, Figures> some = new EnumMap<>(figures);
    some.values().removeIf(own -> own.wall.isEmpty());
    return some;
  }

  static void print(String title, Map<Contender, Figures> figures) {
    Report.table(
        title,
        "",
        "Wall s",
        "CPU s",
        "Server CPU s",
        "Peak RSS MB",
        "Live heap MB",
        "Writes per lease");
    measured(figures)
        .forEach(
            (contender, own) ->
                Report.row(
                    contender,
                    own.wall,
                    own.cpu,
                    own.server.median(),
                    own.rss,
                    own.heap.median(),
                    own.writes.median()));
  }

  private static void runOnce(Contender contender, Stage stage, int leases, Figures figures)
      throws IOException {
    Grants grants = stage.watchLeases();
    stage.awaitCalm();
    double writes = stage.writes();
    double serverCpu = Report.cpuSeconds(stage.plane.apiServer().handle());
    long began = System.nanoTime();
    Server process = contender.start(stage);
    figures.wall.add((grants.from(process).await(leases) - began) / 1e9);

    figures.server.add(Report.cpuSeconds(stage.plane.apiServer().handle()) - serverCpu);
    figures.addUse(contender, process);
    figures.writes.add((stage.writes() - writes) / leases);
  }
}
