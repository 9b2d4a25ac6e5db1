package bench;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.values.Block;
import api.Exported;
import api.PoolObject;
import api.PortLease;
import api.SubnetLease;
import bench.Trial.Cost;
import bus.Grant;
import bus.Leases;
import bus.transport.Bus;
import faults.Fleet;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import kube.client.ApiClient;
import kube.client.Keying;
import support.KcpWorld;
import testkit.World;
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

  /** The limit: the tenants' creates, and for each the status that Tenure would write. */
  static List<Cost> bareLoop(Trial trial) {
    World world = trial.world;
    Kind<SubnetLease> kind = Kind.of(SubnetLease.class);
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    ApiClient operator = (world instanceof KcpWorld kcp ? kcp.operator() : world.admin()).api();
    List<String> collections =
        IntStream.range(0, Trial.WORKSPACES)
            .mapToObj(Trial::workspace)
            .map(
                workspace ->
                    world instanceof KcpWorld kcp
                        ? kcp.virtual(workspace, Exported.APPLICATIONS) + kind.path("")
                        : world.collection(workspace, kind))
            .toList();
    IntFunction<Uni<byte[]>> serve =
        n ->
            world
                .admin()
                .api()
                .write(
                    HttpMethod.POST,
                    world.collection(Trial.workspace(n), kind),
                    Stage.lease("o" + n),
                    Keying.VERBATIM)
                .chain(
                    lease ->
                        operator.send(
                            HttpMethod.PATCH,
                            collections.get(n % Trial.WORKSPACES) + "/o" + n + "/status",
                            BareLoop.patch(lease, n)));
    return List.of(
        trial.time(
            () -> {
              Burst.each(trial.size, 2 * Trial.IN_FLIGHT, serve);
              statuses.await(trial.size);
            }));
  }

  /** Each workspace has one parent. Its children come, and then go with it. */
  static List<Cost> nested(Trial trial) {
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    Leases leases =
        trial.start(subnetConfig(IPV4 + ", prefixLength: 16, nestedQuota: 100000")).leases();
    Burst.each(
        Trial.WORKSPACES,
        Trial.IN_FLIGHT,
        n -> trial.post(Trial.workspace(n), SubnetLease.class, "parent", Map.of()));
    statuses.await(Trial.WORKSPACES);
    int all = trial.size + Trial.WORKSPACES;
    Cost grants =
        trial.time(
            () -> {
              trial.create(SubnetLease.class, n -> Map.of("parent", "parent", "prefixLength", 30));
              statuses.await(all);
            });
    requireDisjoint(prefixes(statuses.await(all)).filter(prefix -> prefix.endsWith("/30")));
    Cost deletion =
        trial.time(
            () -> {
              trial.deleteAll(SubnetLease.class);
              trial.world.admin().waitUntil("an empty ledger", () -> ledger(leases).isEmpty());
            });
    return List.of(grants, deletion);
  }

  /**
   * Three replicas serve a pool object that holds so many leases. Each of ten edits adds a range,
   * and lasts until every replica has granted a block of it.
   */
  static List<Cost> poolEdits(Trial trial) {
    String pools = trial.world.home(Kind.of(PoolObject.SubnetPool.class));
    List<String> ranges = new ArrayList<>(List.of("240.0.0.0/8"));
    Object pool =
        trial.world.yaml(
            "{apiVersion: socialweb.computer/v1alpha1, kind: SubnetPool, metadata: {name: default},"
                + " spec: {ranges: [240.0.0.0/8], quota: 100000}}");
    trial.world.admin().send(HttpMethod.POST, pools, pool);
    Sightings statuses = trial.watch(SubnetLease.class, LeaseShapes::allocated);
    List<Leases> replicas =
        Stream.generate(() -> trial.start("controllers: [subnetlease]").leases()).limit(3).toList();
    Fleet.awaitSharing(trial.world.admin(), trial.world.home(Fleet.LEASES), replicas.size());
    grant(trial, statuses, n -> Map.of());
    return List.of(
        trial.time(
            () -> {
              for (int edit = 0; edit < 10; edit++) {
                ranges.add("241." + edit + ".0.0/16");
                Object patch = Map.of("spec", Map.of("ranges", ranges));
                trial.world.admin().send(HttpMethod.PATCH, pools + "/default", patch);
                for (int n = 0; n < replicas.size(); n++) {
                  Uni<Boolean> granted =
                      replicas
                          .get(n)
                          .acquire(
                              LeaseKind.SUBNET,
                              new LeaseKey("", "edit" + edit, "p" + n),
                              Wish.ANY.exactly("241.%d.%d.0/24".formatted(edit, 64 * n)))
                          .onItemOrFailure()
                          .transform((grant, refusal) -> refusal == null);
                  trial.until("the new range", () -> granted.await().indefinitely());
                }
              }
            }));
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
