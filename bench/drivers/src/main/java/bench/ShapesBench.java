package bench;

import alloc.LeaseKind;
import api.PortLease;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import kube.Json;
import kube.Kind;
import support.KcpWorld;
import testkit.KubernetesWorld;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

/**
 * Other shapes of the lease job, at two sizes and on both providers, in a warm operator. What
 * matters is that the time per lease does not grow with the size.
 */
final class ShapesBench {
  private static final int WORKSPACES = 4;
  private static final String SUBNETS =
      "controllers: [subnetlease]\nsubnets: {pools: [{quota: 100000, coolDown: 1m, %s}]}";

  /** Returns the seconds that so many leases took. */
  private interface Shape {
    double run(World world, int leases);
  }

  private ShapesBench() {}

  public static void main(String[] arguments) throws Exception {
    int large = Report.option("leases", 1000);
    Map<String, Shape> shapes = new LinkedHashMap<>();
    shapes.put(
        "Ports",
        (world, n) ->
            grant(
                world,
                PortLease.class,
                "controllers: [portlease]\nports: {pools: [{quota: 100000}]}",
                n,
                i -> ""));
    shapes.put("IPv6", (world, n) -> subnets(world, "cidr: 'fd77::/32'", n, i -> ""));
    shapes.put(
        "Mixed lengths",
        (world, n) ->
            subnets(
                world,
                "cidr: 10.0.0.0/8, minPrefixLength: 20",
                n,
                i -> "prefixLength: " + (20 + i * 7 % 11)));
    shapes.put(
        "Requested, scattered",
        (world, n) ->
            subnets(
                world,
                "cidr: 10.0.0.0/8",
                n,
                i -> "prefix: 10.%d.%d.0/24".formatted(i * 37 % 256, i / 256)));
    shapes.put(
        "A pool filled to its last port",
        (world, n) ->
            grant(
                world,
                PortLease.class,
                "controllers: [portlease]\nports: {pools: [{quota: 100000, last: "
                    + (19_999 + n)
                    + "}]}",
                n,
                i -> ""));
    shapes.put("Mirrors", ShapesBench::mirrors);
    shapes.put("Deleting the workspaces' leases", ShapesBench::deletion);
    Report.table(
        "Milliseconds per lease",
        "",
        "Kubernetes, " + large / 10,
        "Kubernetes, " + large,
        "kcp stand-in, " + large / 10,
        "kcp stand-in, " + large);
    for (Map.Entry<String, Shape> shape : shapes.entrySet()) {
      List<Object> cells = new ArrayList<>(List.of(shape.getKey()));
      for (Supplier<World> worlds :
          List.<Supplier<World>>of(KubernetesWorld::new, KcpWorld::onStandIn)) {
        for (int leases : List.of(large / 10, large)) {
          try (World world = worlds.get()) {
            IntStream.range(0, WORKSPACES).forEach(n -> world.workspace("w" + n));
            cells.add(shape.getValue().run(world, leases) * 1000 / leases);
          }
        }
      }
      Report.row(cells.toArray());
    }
    System.exit(0);
  }

  private static double subnets(World world, String pool, int leases, IntFunction<String> spec) {
    return grant(world, SubnetLease.class, SUBNETS.formatted(pool), leases, spec);
  }

  /** Includes creating the objects, as a tenant would see it. */
  private static double grant(
      World world,
      Class<? extends HasMetadata> type,
      String config,
      int leases,
      IntFunction<String> spec) {
    world.start(config);
    long began = System.nanoTime();
    create(world, type, leases, spec);
    awaitAllocated(world, type, leases);
    double seconds = Report.secondsSince(began);
    deleteAll(world, type);
    return seconds;
  }

  private static double mirrors(World world, int leases) {
    Tenure tenure = world.start(SUBNETS.formatted("cidr: 10.0.0.0/8"));
    long began = System.nanoTime();
    Uni.join()
        .all(
            IntStream.range(0, leases)
                .mapToObj(
                    n -> tenure.leases().subnet(world.path("w" + n % WORKSPACES), "web", "p" + n))
                .toList())
        .andFailFast()
        .await()
        .indefinitely();
    awaitAllocated(world, SubnetLease.class, leases);
    double seconds = Report.secondsSince(began);
    world.stop(tenure);
    deleteAll(world, SubnetLease.class);
    return seconds;
  }

  private static double deletion(World world, int leases) {
    Tenure tenure = world.start(SUBNETS.formatted("cidr: 10.0.0.0/8"));
    create(world, SubnetLease.class, leases, n -> "");
    awaitAllocated(world, SubnetLease.class, leases);
    long began = System.nanoTime();
    deleteAll(world, SubnetLease.class);
    world
        .admin()
        .waitUntil(
            "an empty ledger",
            () -> tenure.leases().list(LeaseKind.SUBNET).await().indefinitely().isEmpty());
    return Report.secondsSince(began);
  }

  private static void create(
      World world, Class<? extends HasMetadata> type, int leases, IntFunction<String> spec) {
    Kind<?> kind = Kind.of(type);
    each(
        leases,
        n -> {
          ObjectNode lease =
              world
                  .yaml("{metadata: {name: l" + n + "}, spec: {" + spec.apply(n) + "}}")
                  .put("apiVersion", kind.apiVersion())
                  .put("kind", kind.name());
          return world
              .admin()
              .api()
              .send(
                  HttpMethod.POST, world.collection("w" + n % WORKSPACES, kind), Json.bytes(lease));
        });
  }

  private static void awaitAllocated(World world, Class<? extends HasMetadata> type, int leases) {
    world
        .admin()
        .waitUntil(
            "every grant",
            () ->
                list(world, type).values().stream()
                        .map(lease -> lease.path("status"))
                        .filter(status -> status.path("phase").asString("").equals("Allocated"))
                        .map(status -> status.path("prefix").asString("") + status.path("port"))
                        .distinct()
                        .count()
                    == leases);
  }

  private static void deleteAll(World world, Class<? extends HasMetadata> type) {
    List<String> urls = List.copyOf(list(world, type).keySet());
    each(urls.size(), n -> world.admin().api().send(HttpMethod.DELETE, urls.get(n), null));
  }

  private static Map<String, JsonNode> list(World world, Class<? extends HasMetadata> type) {
    Map<String, JsonNode> byUrl = new HashMap<>();
    for (int n = 0; n < WORKSPACES; n++) {
      String collection = world.collection("w" + n, Kind.of(type));
      world
          .admin()
          .send(HttpMethod.GET, collection, null)
          .path("items")
          .forEach(
              item -> byUrl.put(collection + "/" + item.at("/metadata/name").asString(), item));
    }
    return byUrl;
  }

  private static void each(int count, Function<Integer, Uni<? extends byte[]>> call) {
    Multi.createFrom()
        .range(0, count)
        .onItem()
        .transformToUni(call)
        .merge(16)
        .collect()
        .last()
        .await()
        .indefinitely();
  }
}
