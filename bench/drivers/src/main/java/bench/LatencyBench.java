package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * From creating one lease to seeing its status: on an idle system, and beside another's backlog.
 */
final class LatencyBench {
  private LatencyBench() {}

  /** One contender's milliseconds over all runs. */
  private record Figures(Samples idle, Samples busy) {}

  public static void main(String[] arguments) throws IOException {
    int backlog = Report.option("leases", 5000);
    Map<Contender, Figures> figures =
        Contender.each(() -> new Figures(new Samples(), new Samples()));
    List<Contender> contenders =
        Contender.chosen(
            Contender.TENURE, Contender.GO_PLAIN, Contender.GO_FINALIZER, Contender.SDK_PLAIN);
    for (Contender contender : contenders) {
      contender.train();
    }
    Path template = Stage.template(backlog, 1);
    for (int run = 0; run < Report.runs(); run++) {
      for (Contender contender : contenders) {
        try (Stage stage = Stage.from(template)) {
          runOnce(contender, stage, backlog, figures.get(contender));
        }
      }
    }
    Report.table(
        "One lease, from create to status",
        "",
        "Idle p50 ms",
        "Beside " + backlog + " queued, p99 ms");
    contenders.forEach(one -> Report.row(one, figures.get(one).idle, figures.get(one).busy));
    Figures tenure = figures.get(Contender.TENURE);
    Targets.atMost(
        "A quiet tenant's p99, over " + Contender.GO_PLAIN,
        0.01,
        tenure.busy.over(figures.get(Contender.GO_PLAIN).busy));
    Targets.atMost(
        "One lease's p50, over " + Contender.GO_FINALIZER,
        1,
        tenure.idle.over(figures.get(Contender.GO_FINALIZER).idle));
  }

  private static void runOnce(Contender contender, Stage stage, int backlog, Figures figures)
      throws IOException {
    Grants grants = stage.watchLeases();
    stage.createLeases("quiet", 0, 0, 1);
    stage.awaitCalm();
    grants.from(contender.start(stage)).await(1);
    List<Long> sent = new ArrayList<>();
    while (grants.count() < backlog * 0.9) {
      sent.add(create(stage, sent.size()));
      stage.vertx.timer(10).await();
    }
    Samples beside = new Samples();
    IntStream.range(0, sent.size())
        .forEach(n -> beside.add((grants.await("quiet-" + n) - sent.get(n)) / 1e6));
    figures.busy.add(beside.percentile(99));
    grants.await(backlog + sent.size());
    stage.awaitCalm();
    figures.idle.add(alone(stage, grants, sent.size()).median());
  }

  private static Samples alone(Stage stage, Grants grants, int first) {
    Samples samples = new Samples();
    for (int n = first; n < first + Report.option("samples", 500); n++) {
      long sent = create(stage, n);
      samples.add((grants.await("quiet-" + n) - sent) / 1e6);
      stage.vertx.timer(10).await();
    }
    return samples;
  }

  static long create(Stage stage, int n) {
    long sent = System.nanoTime();
    stage.createLeases("quiet", n, n + 1, 1);
    return sent;
  }
}
