package bench;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import bus.Leases;
import bus.transport.Bus;
import java.util.ArrayList;
import java.util.List;
import testkit.KubernetesWorld;
import testkit.World;

/**
 * Times one host-side grant after another, beside few others and beside a hundred times as many.
 * Then counts the ledger writes for wide blocks. Options: {@code many}, {@code runs}.
 */
final class LoneGrantBench {
  private static final int GRANTS = 100;

  private LoneGrantBench() {}

  public static void main(String[] arguments) throws Exception {
    int many = Report.option("many", 100_000);
    List<Samples> sizes = new ArrayList<>();
    Report.table("One host-side grant alone", "Beside", "Milliseconds");
    try (World world = new KubernetesWorld()) {
      Leases leases =
          world
              .start(
                  "controllers: [subnetlease]\nsubnets: {pools: [{cidr: 10.0.0.0/8, prefixLength: 26}]}")
              .leases();
      for (int others : List.of(many / 100, many)) {
        Burst.each(others, Bus.MAX_IN_FLIGHT / 2, n -> leases.subnet("", "web", "p" + n));
        Samples millis = new Samples();
        for (int run = -2; run < Report.runs(); run++) {
          long began = System.nanoTime();
          for (int n = 0; n < GRANTS; n++) {
            leases.subnet("", "lone", others + "-" + run + "-" + n).await().indefinitely();
          }
          if (run >= 0) {
            millis.add(Report.secondsSince(began) * 1e3 / GRANTS);
          }
        }
        sizes.add(millis);
        Report.row(others, millis);
      }
    }
    Targets.atMost(
        "A lone host-side grant, beside 100 times the others",
        1.5,
        sizes.get(1).over(sizes.get(0)));
    wideBlocks();
    System.exit(0);
  }

  private static void wideBlocks() throws Exception {
    Report.table("One block from a /32 of /64s", "Prefix length", "Ledger writes");
    Samples writes = new Samples();
    try (Stage stage = Stage.empty();
        World world = new KubernetesWorld(stage.plane, stage.admin)) {
      Leases leases =
          world
              .start(
                  "controllers: [subnetlease]\nsubnets: {pools: [{cidr: 'fd77::/32', minPrefixLength: 34, quota: 2000000000}]}")
              .leases();
      leases.subnet("", "first", "p").await().indefinitely();
      for (int length : List.of(64, 58, 56, 52, 48, 40, 34)) {
        double before = stage.writes();
        leases
            .acquire(
                LeaseKind.SUBNET, new LeaseKey("", "wide", "p" + length), Wish.ANY.ofLength(length))
            .await()
            .indefinitely();
        stage.awaitCalm();
        writes.add(stage.writes() - before);
        Report.row(length, writes.last());
      }
    }
    Targets.atMost("Ledger writes for a block of any width", 8, Samples.of(writes.percentile(100)));
  }
}
