package bench;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The cold start, and the same at ten times the leases in eighty times the workspaces. The option
 * {@code large} names the contenders at that size, if they are fewer than {@code only} names.
 */
final class ScaleBench {
  private ScaleBench() {}

  public static void main(String[] arguments) throws IOException {
    int leases = Report.option("leases", 50_000);
    int workspaces = Report.option("workspaces", 10_000);
    List<Contender> all =
        Contender.chosen(Contender.TENURE, Contender.GO_PLAIN, Contender.GO_FINALIZER);
    List<Contender> contenders = Contender.named("large", all);
    Map<Contender, ColdStartBench.Figures> small =
        ColdStartBench.compare(all, leases / 10, Math.max(1, workspaces / 80));
    Map<Contender, ColdStartBench.Figures> large =
        ColdStartBench.measure(contenders, Contender.once(), leases, workspaces);
    Function<Contender, Samples> marginal =
        contender ->
            large
                .get(contender)
                .cpu()
                .minus(small.get(contender).cpu())
                .over(Samples.of(leases * 0.9 / 1e6));
    Report.table("One more lease, between the two sizes", "", "CPU µs");
    contenders.forEach(contender -> Report.row(contender, marginal.apply(contender)));
    ColdStartBench.Figures tenure = large.get(Contender.TENURE);
    Targets.atMost(
        "Time for ten times the leases",
        10,
        tenure.wall().over(small.get(Contender.TENURE).wall()));
    BiConsumer<Contender, Double> oneMore =
        (peer, target) ->
            Targets.atMost(
                "CPU for one more lease, over " + peer,
                target,
                marginal.apply(Contender.TENURE).over(marginal.apply(peer)));
    oneMore.accept(Contender.GO_PLAIN, 0.5);
    oneMore.accept(Contender.GO_FINALIZER, 0.25);
    Targets.atMost(
        "Peak RSS at that size, over " + Contender.GO_PLAIN,
        1.25,
        tenure.rss().over(large.get(Contender.GO_PLAIN).rss()));
  }
}
