package bench;

import java.io.IOException;

/** The cold start at ten times the leases, in eighty times the workspaces. */
final class ScaleBench {
  private ScaleBench() {}

  public static void main(String[] arguments) throws IOException {
    ColdStartBench.measure(
        Contender.chosen(Contender.TENURE, Contender.SDK_PLAIN),
        Report.option("leases", 50_000),
        Report.option("workspaces", 10_000));
  }
}
