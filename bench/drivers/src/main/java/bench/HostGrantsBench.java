package bench;

import bus.Grant;
import bus.Leases;
import bus.transport.Bus;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.stream.IntStream;
import kube.Kind;
import kube.client.ApiClient;
import kube.client.Keying;
import kube.client.ObjectVersion;
import testkit.KubernetesWorld;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;

/** Durable host-side grants over the event bus, beside one compare-and-swap of a page per grant. */
final class HostGrantsBench {
  private HostGrantsBench() {}

  public static void main(String[] arguments) throws Exception {
    int grants = Report.option("grants", 10_000);
    Samples batched = new Samples();
    Samples single = new Samples();
    Samples lone = new Samples();
    for (int run = -2; run < Report.runs(); run++) {
      try (World world = new KubernetesWorld()) {
        Leases leases =
            world
                .start("controllers: [subnetlease]\nsubnets: {pools: [{cidr: 10.0.0.0/8}]}")
                .leases();
        long began = System.nanoTime();
        IntStream.range(0, 100)
            .forEach(n -> leases.subnet("", "lone", "p" + n).await().indefinitely());
        double loneMillis = Report.secondsSince(began) * 10;
        double swaps = swapsPerSecond(world);
        began = System.nanoTime();
        List<Grant> granted =
            Burst.each(grants, Bus.MAX_IN_FLIGHT / 2, n -> leases.subnet("", "web", "p" + n));
        double seconds = Report.secondsSince(began);
        long values = granted.stream().map(Grant::value).distinct().count();
        if (values != grants) {
          throw new IllegalStateException("only " + values + " different blocks");
        } else if (run >= 0) {
          batched.add(grants / seconds);
          single.add(swaps);
          lone.add(loneMillis);
        }
      }
    }
    Report.table(
        "Host-side grants, " + grants + " at once",
        "Grants per s",
        "Compare-and-swaps per s",
        "One grant alone, ms");
    Report.row(batched, single, lone);
    Targets.atLeast(
        "Host-side grants a second, over a compare-and-swap each", 60, batched.over(single));
    System.exit(0);
  }

  /** Rewrites a copy of a full ledger page, each time on the version before. */
  private static double swapsPerSecond(World world) {
    String pages = world.home(Kind.of(ConfigMap.class));
    ObjectNode page = (ObjectNode) world.admin().send(HttpMethod.GET, pages + "/subnets-0-0", null);
    page.putObject("metadata").put("name", "copy");
    ApiClient api = world.admin().api();
    ObjectVersion stored =
        api.write(HttpMethod.POST, pages, page, Keying.VERBATIM).await().indefinitely();
    int swaps = 300;
    long began = System.nanoTime();
    for (int n = 0; n < swaps; n++) {
      page.withObjectProperty("metadata").put("resourceVersion", stored.version());
      page.withObjectProperty("data").put("serial", "s" + n);
      stored =
          api.write(HttpMethod.PUT, pages + "/copy", page, Keying.VERBATIM).await().indefinitely();
    }
    return swaps / Report.secondsSince(began);
  }
}
