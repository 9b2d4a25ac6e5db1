package bench;

import api.Exported;
import api.SubnetLease;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import kube.Kind;
import kube.kcp.Kcp;
import plane.Admin;
import plane.Server;
import standin.StandIn;
import support.KcpWorld;
import support.OperatorProcess;
import tools.jackson.databind.node.ObjectNode;

/**
 * What idle workspaces cost on kcp, and how soon a new one is served. It runs on the stand-in, so
 * the times say little about a real kcp. Options: {@code workspaces}, {@code bindings}.
 */
public final class KcpBench {
  private static final int FEW = 10;

  private KcpBench() {}

  public static void main(String[] arguments) throws Exception {
    int many = Report.option("workspaces", 10_000);
    StandIn kcp = StandIn.get();
    Report.table(
        "Idle workspaces on the kcp stand-in, each binding one export",
        "Workspaces",
        "Connections",
        "Watches",
        "Threads",
        "Live heap, MB",
        "New binding to first grant, ms");
    double few = measure(kcp, FEW);
    double perWorkspace = (measure(kcp, many) - few) * 1e6 / (many - FEW);
    System.out.println("\nHeap per idle workspace: " + Report.number(perWorkspace) + " bytes");
    System.exit(0);
  }

  /** Prints a row, and returns the live heap. */
  private static double measure(StandIn kcp, int count) throws Exception {
    try (KcpWorld world = KcpWorld.onStandIn()) {
      world.workspace("org");
      List<String> names = IntStream.range(0, count).mapToObj(n -> "w" + n).toList();
      kcp.populate(world.path("org"), names, world.provider(), Exported.APPLICATIONS);
      Server tenure =
          OperatorProcess.run(
              world, world.settings("controllers: [subnetlease]"), world.operatorKubeconfig());
      // The scope needs a verified path, so these grants show that both shards have been loaded.
      List.of(0, 1, count - 1).forEach(n -> awaitGrant(world, "org:w" + n, tenure));
      int connections = kcp.connections();
      int watches = kcp.watches().size();
      int threads = (int) Stage.status(tenure, "Threads");
      double heap = Stage.liveHeap(tenure);

      Samples millis = new Samples();
      for (int n = 0; n < Report.option("bindings", 15); n++) {
        String name = "new" + n;
        world.unboundWorkspace(name);
        ObjectNode binding = Admin.manifests(Path.of("k8s/kcp/tenant/applications.yaml")).get(0);
        binding.withObject("/spec/reference/export").put("path", world.provider());
        long start = System.nanoTime();
        world.admin().send(HttpMethod.POST, world.collection(name, Kcp.BINDING), binding);
        awaitGrant(world, name, tenure);
        millis.add(Report.secondsSince(start) * 1e3);
      }
      Report.row(count, connections, watches, threads, heap, millis);
      return heap;
    }
  }

  /** Creates a lease, and reads it again and again until it has a subnet. */
  private static void awaitGrant(KcpWorld world, String workspace, Server tenure) {
    String leases = world.collection(workspace, Kind.of(SubnetLease.class));
    world.admin().send(HttpMethod.POST, leases, world.yaml("metadata: {name: a}"));
    Instant deadline = Instant.now().plusSeconds(120);
    while (world
        .admin()
        .send(HttpMethod.GET, leases + "/a", null)
        .at("/status/prefix")
        .isMissingNode()) {
      if (tenure.endsWithin(Duration.ofMillis(2)) || Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("no grant in " + workspace);
      }
    }
  }
}
