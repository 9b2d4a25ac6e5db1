package bench;

import api.PoolObject;
import api.SubnetLease;
import java.io.IOException;
import java.util.Map;
import kube.Kind;
import plane.Server;

/**
 * Grants single addresses at a cold start, from a pool object and out of parents. Options: {@code
 * many}, of which a tenth is run too.
 */
final class AddressesBench {
  private static final int PER_WORKSPACE = 200;
  private static final Kind<SubnetLease> LEASES = Kind.of(SubnetLease.class);
  private static final Kind<PoolObject.SubnetPool> POOLS = Kind.of(PoolObject.SubnetPool.class);

  private AddressesBench() {}

  public static void main(String[] arguments) throws IOException {
    int many = Report.option("many", 50_000);
    Report.table(
        "Addresses, half of them out of a parent; one run",
        "Addresses",
        "Seconds",
        "CPU s",
        "Writes per lease",
        "Live heap MB");
    run(many / 10);
    run(many);
    System.exit(0);
  }

  private static void run(int addresses) throws IOException {
    int workspaces = Math.max(1, addresses / PER_WORKSPACE);
    try (Stage stage = Stage.empty()) {
      Map<String, Object> pool =
          Map.of("cidr", "10.0.0.0/12", "prefixLength", 32, "minPrefixLength", 24, "quota", 1000);
      stage.post(1, n -> POOLS.path("tenure-system"), n -> object(POOLS, "default", pool));
      stage.createLeases("w", 0, addresses / 2, workspaces);
      stage.post(
          workspaces,
          n -> LEASES.path("w" + n),
          n -> object(LEASES, "parent" + n, Map.of("prefixLength", 24)));
      stage.post(
          addresses / 2,
          n -> LEASES.path("w" + n % workspaces),
          n -> object(LEASES, "child" + n, Map.of("parent", "parent" + n % workspaces)));
      int leases = addresses / 2 * 2 + workspaces;
      Grants grants = stage.watchLeases();
      double writes = stage.writes();
      long began = System.nanoTime();
      Server tenure = Contender.TENURE.start(stage);
      grants.await(leases);
      Report.row(
          addresses,
          Report.secondsSince(began),
          Report.cpuSeconds(tenure.handle()),
          (stage.writes() - writes) / leases,
          Stage.liveHeap(tenure));
    }
  }

  private static Object object(Kind<?> kind, String name, Map<String, Object> spec) {
    return Map.of(
        "apiVersion",
        kind.apiVersion(),
        "kind",
        kind.name(),
        "metadata",
        Map.of("name", name),
        "spec",
        spec);
  }
}
