package bench;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The cold start at ten times the leases, in eighty times the workspaces. */
final class ScaleBench {
  private ScaleBench() {}

  public static void main(String[] arguments) throws IOException {
    int leases = Report.option("leases", 50_000);
    Map<Contender, ColdStartBench.Figures> large =
        ColdStartBench.measure(
            Contender.chosen(Contender.TENURE, Contender.SDK_PLAIN),
            leases,
            Report.option("workspaces", 10_000));
    if (!Contender.someLeftOut()) {
      ColdStartBench.Figures tenure = large.get(Contender.TENURE);
      ColdStartBench.Figures small =
          ColdStartBench.measure(List.of(Contender.TENURE), leases / 10, 125).get(Contender.TENURE);
      Targets.atMost("Time for ten times the leases", 11, tenure.wall().over(small.wall()));
      Targets.atMost(
          "Live heap at that size, over the plain SDK's",
          0.5,
          tenure.heap().over(large.get(Contender.SDK_PLAIN).heap()));
    }
  }
}
