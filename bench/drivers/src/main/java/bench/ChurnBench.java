package bench;

import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.File;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.stream.IntStream;
import kube.Kind;
import plane.Server;

/** Creates, edits and deletes leases at a steady rate, and shows whether anything grows. */
final class ChurnBench {
  private static final int LIVE = 2000;
  private static final int WORKSPACES = 125;
  private static final int PER_STEP = 10;

  private ChurnBench() {}

  public static void main(String[] arguments) throws IOException {
    int minutes = Report.option("minutes", 30);
    try (Stage stage = Stage.empty()) {
      stage.createLeases("w", 0, LIVE, WORKSPACES);
      Server tenure = Contender.TENURE.start(stage);
      Report.table(
          "Churn over " + LIVE + " live leases",
          "Minute",
          "Leases so far",
          "Live heap MB",
          "RSS MB",
          "Threads",
          "Descriptors",
          "Ledger kB",
          "CPU s");
      Instant began = Instant.now();
      int next = LIVE;
      for (int sample = 1; sample <= 6; sample++) {
        Instant until = began.plusSeconds(minutes * 10L * sample);
        for (; Instant.now().isBefore(until); next += PER_STEP) {
          stage.createLeases("w", next, next + PER_STEP, WORKSPACES);
          stage.admin.send(
              HttpMethod.PATCH,
              url(stage, next - LIVE / 2),
              Map.of("spec", Map.of("purpose", "edited")));
          IntStream.range(next - LIVE, next - LIVE + PER_STEP)
              .forEach(n -> stage.admin.send(HttpMethod.DELETE, url(stage, n), null));
          stage.vertx.timer(250).await();
        }
        String newest = url(stage, next - 1);
        stage.admin.waitUntil(
            "the newest grant",
            () -> stage.admin.find(newest).orElseThrow().path("status").has("prefix"));
        String pages = stage.admin.api().server() + Kind.of(ConfigMap.class).path("tenure-system");
        double ledger = stage.admin.send(HttpMethod.GET, pages, null).toString().length() / 1e3;
        int descriptors = new File("/proc/" + tenure.handle().pid() + "/fd").list().length;
        Report.row(
            minutes * sample / 6.0,
            next,
            Stage.liveHeap(tenure),
            Stage.status(tenure, "VmRSS") / 1000,
            (int) Stage.status(tenure, "Threads"),
            descriptors,
            ledger,
            Report.cpuSeconds(tenure.handle()));
      }
    }
  }

  private static String url(Stage stage, int n) {
    return stage.admin.api().server()
        + Kind.of(SubnetLease.class).path("w" + n % WORKSPACES)
        + "/w-"
        + n;
  }
}
