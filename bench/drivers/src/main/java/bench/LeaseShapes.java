package bench;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKind;
import alloc.values.Block;
import api.PortLease;
import api.SubnetLease;
import bench.Trial.Cost;
import bus.Grant;
import bus.Leases;
import bus.transport.Bus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The lease work of {@link ShapesBench}. Each time includes the tenants' own calls. */
final class LeaseShapes {
  /** No host has an interface in this reserved range, so every block of it is free. */
  private static final String IPV4 = "cidr: 240.0.0.0/8";

  private static final int BUS_IN_FLIGHT = Bus.MAX_IN_FLIGHT / 2;

  private LeaseShapes() {}

  /** Grants, a restart that may write nothing, and the deletion of the workspaces. */
  static List<Cost> life(Trial trial) {
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    trial.start(subnetConfig(IPV4));
    Cost grants = grant(trial, statuses, n -> Map.of());

    trial.stop();
    int changes = statuses.changes();
    List<Leases> restarted = new ArrayList<>();
    // A workspace's queue is in order, so a new lease is served after those that were there.
    Cost restart =
        trial.time(
            () -> {
              restarted.add(trial.start(subnetConfig(IPV4)).leases());
              Burst.each(
                  Trial.WORKSPACES,
                  Trial.IN_FLIGHT,
                  n -> trial.post(Trial.workspace(n), SubnetLease.class, "last", Map.of()));
              statuses.await(trial.size + Trial.WORKSPACES);
            });
    assertThat(statuses.changes() - changes).as("writes").isEqualTo(2 * Trial.WORKSPACES);
    requireDisjoint(prefixes(statuses.await(trial.size + Trial.WORKSPACES)));

    Leases leases = restarted.get(0);
    trial.deleteWorkspaces();
    // Kubernetes waits five seconds before it empties a namespace.
    statuses.awaitFewerThan(trial.size + Trial.WORKSPACES);
    Cost deletion =
        trial.time(
            () -> {
              statuses.await(0);
              trial.world.admin().waitUntil("an empty ledger", () -> ledger(leases).isEmpty());
            });
    return List.of(grants, restart, deletion);
  }

  static List<Cost> ports(Trial trial) {
    Sightings statuses = trial.watch(PortLease.class, LeaseShapes::allocated);
    trial.start("controllers: [portlease]\nports: {pools: [{quota: 10000}]}");
    Cost cost = trial.settle(PortLease.class, statuses, n -> Map.of());
    assertThat(statuses.await(trial.size).stream().map(status -> status.path("port").asInt()))
        .doesNotHaveDuplicates()
        .allMatch(port -> port >= 20_000 && port < 30_000);
    return List.of(cost);
  }

  static List<Cost> ipv6(Trial trial) {
    return subnets(trial, "cidr: 'fd77::/32'", n -> Map.of(), n -> "/64");
  }

  static List<Cost> mixedLengths(Trial trial) {
    IntFunction<Integer> length = n -> 20 + n * 7 % 11;
    return subnets(
        trial,
        IPV4 + ", minPrefixLength: 20",
        n -> Map.of("prefixLength", length.apply(n)),
        n -> "/" + length.apply(n));
  }

  /** The values are scattered, so that few share a ledger page. */
  static List<Cost> requested(Trial trial) {
    IntFunction<String> scattered =
        n -> {
          int block = (int) (n * 40_503L % 65_536);
          return "240.%d.%d.0/24".formatted(block / 256, block % 256);
        };
    return subnets(trial, IPV4, n -> Map.of("prefix", scattered.apply(n)), scattered);
  }

  /**
   * The host holds all of a pool but scattered blocks, which are still cooling. Tenants take half
   * of those; the other half of the leases wait until the host frees more.
   */
  static List<Cost> fullPool(Trial trial) {
    int bits = 32 - Integer.numberOfLeadingZeros(8 * trial.size);
    int capacity = 1 << bits;
    int half = trial.size / 2;
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    Sightings answered = trial.watch(SubnetLease.class, status -> status.has("phase"));
    Leases leases = trial.start(subnetConfig("cidr: 'fd77::/" + (64 - bits) + "'")).leases();
    List<Grant> held = acquire(leases, capacity, n -> "");
    IntFunction<Grant> scattered = n -> held.get((int) (n * 40_503L % capacity));
    release(leases, IntStream.range(0, half).mapToObj(scattered).toList());
    Cost cost =
        trial.time(
            () -> {
              trial.create(SubnetLease.class, n -> Map.of());
              answered.await(trial.size);
              statuses.await(half);
              release(leases, IntStream.range(half, trial.size).mapToObj(scattered).toList());
              statuses.await(trial.size);
            });
    assertThat(prefixes(statuses.await(trial.size)).sorted())
        .isEqualTo(
            IntStream.range(0, trial.size).mapToObj(scattered).map(Grant::value).sorted().toList());
    return List.of(cost);
  }

  static List<Cost> mirrors(Trial trial) {
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    Leases leases = trial.start(subnetConfig(IPV4)).leases();
    Cost cost =
        trial.time(
            () -> {
              acquire(leases, trial.size, n -> trial.world.path(Trial.workspace(n)));
              statuses.await(trial.size);
            });
    assertThat(prefixes(statuses.await(trial.size)).sorted())
        .isEqualTo(ledger(leases).stream().map(Grant::value).sorted().toList());
    return List.of(cost);
  }

  /** Acquires, lists and releases host-side leases that have no workspace, and so no mirror. */
  static List<Cost> eventBus(Trial trial) {
    Leases leases = trial.start(subnetConfig(IPV4 + ", prefixLength: 28")).leases();
    List<Grant> listed = new ArrayList<>();
    Cost acquiring =
        trial.time(
            () -> {
              acquire(leases, trial.size, n -> "");
              listed.addAll(ledger(leases));
            });
    assertThat(listed).hasSize(trial.size);
    Cost singly =
        trial.time(() -> listed.addAll(Burst.each(100, 1, n -> leases.subnet("", "db", "p" + n))));
    requireDisjoint(listed.stream().map(Grant::value));
    Cost releasing = trial.time(() -> release(leases, listed));
    assertThat(ledger(leases)).isEmpty();
    return List.of(acquiring, singly, releasing);
  }

  /** {@code ending} is how each lease's prefix must end. */
  private static List<Cost> subnets(
      Trial trial, String pool, IntFunction<Map<String, ?>> spec, IntFunction<String> ending) {
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    trial.start(subnetConfig(pool));
    Cost cost = grant(trial, statuses, spec);
    for (JsonNode status : statuses.await(trial.size)) {
      String holder = status.path("holderRef").asString();
      int number = Integer.parseInt(holder.substring(holder.lastIndexOf("/o") + 2));
      assertThat(status.path("prefix").asString()).endsWith(ending.apply(number));
    }
    return List.of(cost);
  }

  private static Cost grant(Trial trial, Sightings statuses, IntFunction<Map<String, ?>> spec) {
    Cost cost = trial.settle(SubnetLease.class, statuses, spec);
    requireDisjoint(prefixes(statuses.await(trial.size)));
    return cost;
  }

  private static String subnetConfig(String pool) {
    return "controllers: [subnetlease]\nsubnets: {pools: [{quota: 100000, " + pool + "}]}";
  }

  private static List<Grant> acquire(Leases leases, int count, IntFunction<String> workspace) {
    return Burst.each(count, BUS_IN_FLIGHT, n -> leases.subnet(workspace.apply(n), "web", "p" + n));
  }

  private static void release(Leases leases, List<Grant> grants) {
    Burst.each(
        grants.size(), BUS_IN_FLIGHT, n -> leases.release(LeaseKind.SUBNET, grants.get(n).key()));
  }

  private static List<Grant> ledger(Leases leases) {
    return leases.list(LeaseKind.SUBNET).await().indefinitely();
  }

  private static boolean allocated(JsonNode status) {
    return status.path("phase").asString("").equals("Allocated");
  }

  private static Stream<String> prefixes(List<JsonNode> statuses) {
    return statuses.stream().map(status -> status.path("prefix").asString());
  }

  private static void requireDisjoint(Stream<String> prefixes) {
    List<Block> blocks =
        prefixes.map(text -> Block.read(LeaseKind.SUBNET, text).orElseThrow()).sorted().toList();
    for (int n = 1; n < blocks.size(); n++) {
      assertThat(blocks.get(n).first()).isGreaterThan(blocks.get(n - 1).last());
    }
  }
}
