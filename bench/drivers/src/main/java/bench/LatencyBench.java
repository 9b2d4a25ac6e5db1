package bench;

import host.PrivateFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * From creating one lease to seeing its status: on an idle system, and beside another's backlog.
 */
final class LatencyBench {
  private LatencyBench() {}

  public static void main(String[] arguments) throws IOException {
    int backlog = Report.option("leases", 5000);
    Path template = Stage.template(backlog, 1);
    Report.table(
        "One lease, from create to status",
        "",
        "Idle p50 ms",
        "Beside " + backlog + " queued, p99 ms");
    for (Contender contender : Contender.chosen(Contender.TENURE, Contender.SDK_PLAIN)) {
      contender.train();
      Samples idle = new Samples();
      Samples busy = new Samples();
      for (int run = 0; run < Report.runs(); run++) {
        try (Stage stage = Stage.from(template)) {
          Grants grants = stage.watchLeases();
          stage.createLeases("quiet", 0, 0, 1);
          stage.awaitCalm();
          contender.start(stage);
          grants.await(1);
          List<Long> sent = new ArrayList<>();
          while (grants.count() < backlog * 0.9) {
            sent.add(create(stage, sent.size()));
            stage.vertx.timer(10).await();
          }
          Samples beside = new Samples();
          IntStream.range(0, sent.size())
              .forEach(n -> beside.add((grants.await("quiet-" + n) - sent.get(n)) / 1e6));
          busy.add(beside.percentile(99));
          grants.await(backlog + sent.size());
          stage.awaitCalm();
          idle.add(alone(stage, grants, sent.size()).median());
        }
      }
      Report.row(contender, idle, busy);
    }
    PrivateFiles.delete(template);
  }

  private static Samples alone(Stage stage, Grants grants, int first) {
    Samples samples = new Samples();
    for (int n = first; n < first + 150; n++) {
      long sent = create(stage, n);
      samples.add((grants.await("quiet-" + n) - sent) / 1e6);
      stage.vertx.timer(10).await();
    }
    return samples;
  }

  private static long create(Stage stage, int n) {
    long sent = System.nanoTime();
    stage.createLeases("quiet", n, n + 1, 1);
    return sent;
  }
}
