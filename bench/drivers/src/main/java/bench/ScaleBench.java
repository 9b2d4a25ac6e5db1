package bench;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The cold start at ten times the leases, in eighty times the workspaces. */
final class ScaleBench {
  private ScaleBench() {}

  public static void main(String[] arguments) throws IOException {
    int leases = Report.option("leases", 50_000);
    List<Contender> contenders =
        Contender.chosen(Contender.TENURE, Contender.GO_PLAIN, Contender.GO_FINALIZER);
    Map<Contender, ColdStartBench.Figures> large =
        ColdStartBench.measure(contenders, leases, Report.option("workspaces", 10_000));
    Map<Contender, ColdStartBench.Figures> small =
        ColdStartBench.measure(contenders, leases / 10, 125);
    Function<Contender, Samples> marginal =
        contender ->
            large
                .get(contender)
                .cpu()
                .minus(small.get(contender).cpu())
                .over(Samples.of(leases * 0.9 / 1e6));
    Report.table("One more lease, between the two sizes", "", "CPU µs");
    contenders.forEach(contender -> Report.row(contender, marginal.apply(contender)));
    if (!Contender.someLeftOut()) {
      ColdStartBench.Figures tenure = large.get(Contender.TENURE);
      Targets.atMost(
          "Time for ten times the leases",
          10,
          tenure.wall().over(small.get(Contender.TENURE).wall()));
      Map.of(Contender.GO_PLAIN, 0.5, Contender.GO_FINALIZER, 0.25)
          .forEach(
              (peer, target) ->
                  Targets.atMost(
                      "CPU for one more lease, over " + peer,
                      target,
                      marginal.apply(Contender.TENURE).over(marginal.apply(peer))));
      Targets.atMost(
          "Peak RSS at that size, over " + Contender.GO_PLAIN,
          1.25,
          tenure.rss().over(large.get(Contender.GO_PLAIN).rss()));
    }
  }
}
