package bench;

import bus.Leases;
import bus.transport.Bus;
import java.util.ArrayList;
import java.util.List;
import testkit.KubernetesWorld;
import testkit.World;

/**
 * Times one host-side grant after another, beside few others and beside a hundred times as many.
 * Options: {@code many}, {@code runs}.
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
    System.exit(0);
  }
}
