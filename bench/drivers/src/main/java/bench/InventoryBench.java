package bench;

import alloc.LeaseKey;
import alloc.pages.Holding;
import alloc.values.Block;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import ledger.history.HistoryStore;
import settings.HistorySettings;
import settings.Settings;

/**
 * Times {@code import}, {@code pools -o csv} and {@code who} through the launcher, beside a running
 * operator. Options: {@code rows} and {@code tenants}, of which a tenth is run too; {@code runs}.
 */
final class InventoryBench {
  private static final int ROWS_PER_WORKSPACE = 40;

  private InventoryBench() {}

  public static void main(String[] arguments) throws Exception {
    int rows = Report.option("rows", 10_000);
    int tenants = Report.option("tenants", 20);
    Report.table(
        "Inventory commands, in milliseconds",
        "Rows",
        "`import`, one run",
        "Until all are Ready",
        "`import` again",
        "`pools -o csv`",
        "History entries",
        "`who`");
    run(rows / 10, Math.max(1, tenants / 10));
    run(rows, tenants);
    System.exit(0);
  }

  private static void run(int rows, int tenants) throws Exception {
    int workspaces = Math.max(1, rows / ROWS_PER_WORKSPACE);
    Path file = Path.of("target/import-bench.csv");
    Files.write(
        file,
        Stream.concat(
                Stream.of("workspace,name,value"),
                IntStream.range(0, rows)
                    .mapToObj(n -> "root:w%d,l%d,%s".formatted(n % workspaces, n, block(n))))
            .toList());
    try (Stage stage = Stage.empty()) {
      stage.createLeases("w", 0, 0, workspaces);
      Grants grants = stage.watchLeases();
      Contender.TENURE.start(stage);
      stage.admin.waitUntil(
          "the ledger", () -> stage.admin.answers(configMaps(stage) + "/subnets-root"));
      String where = "--kubeconfig=" + stage.kubeconfig();
      String[] command = {"import", file.toString(), where};
      long began = System.nanoTime();
      double first = CommandsBench.untilExit("Imported " + rows + ".", command);
      grants.await(rows);
      double ready = Report.secondsSince(began) * 1e3;
      Samples again =
          CommandsBench.repeat(() -> CommandsBench.untilExit(rows + " already there", command));
      Samples listed =
          CommandsBench.repeat(
              () -> CommandsBench.untilExit(block(rows - 1), "pools", "-o", "csv", where));
      int entries = fillHistory(stage, tenants);
      Samples who =
          CommandsBench.repeat(() -> CommandsBench.untilExit("root:t0", "who", "10.0.7.9", where));
      Report.row(rows, first, ready, again, listed, entries, who);
    }
  }

  /** Gives each tenant as many past holdings as are kept by default, and returns their number. */
  private static int fillHistory(Stage stage, int tenants) {
    HistorySettings limits = Settings.defaults().history();
    HistoryStore store = new HistoryStore(stage.admin.api(), configMaps(stage), limits);
    Instant start = Instant.now().minus(Duration.ofDays(1)).truncatedTo(ChronoUnit.SECONDS);
    for (int tenant = 0; tenant < tenants; tenant++) {
      List<Holding> past = new ArrayList<>();
      for (int n = 0; n < limits.maxEntries(); n++) {
        past.add(
            new Holding(
                Block.parse(block(n)).orElseThrow(),
                "default",
                new LeaseKey("root:t" + tenant, "web", "nodes"),
                "l" + n,
                UUID.randomUUID().toString(),
                true,
                start.plusSeconds(tenant),
                start.plusSeconds(tenant + 1L)));
      }
      store
          .append(HistoryStore.Shelf.of(past.get(0)), past, new ArrayList<>())
          .await()
          .indefinitely();
    }
    return tenants * limits.maxEntries();
  }

  private static String configMaps(Stage stage) {
    return stage.admin.api().server() + Kind.of(ConfigMap.class).path("tenure-system");
  }

  private static String block(int n) {
    return "10.%d.%d.0/24".formatted(n / 256, n % 256);
  }
}
