package ledger.history;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKey;
import alloc.pages.Holding;
import alloc.values.Block;
import api.SubnetLease;
import bus.transport.Bus;
import bus.transport.Holdings;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import settings.HistorySettings;
import support.Logs;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

class HistoryStoreTest {
  private static final Instant NOW = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private static final Block ALL = Block.parse("10.0.0.0/8").orElseThrow();

  @Test
  @ExtendWith(TenureExtension.class)
  void churnPushesOutOnlyItsOwnTenantsPastAndAgeEndsTheRest(KubernetesWorld world) {
    HistoryStore store =
        new HistoryStore(
            world.admin().api(),
            world.home(Kind.of(ConfigMap.class)),
            new HistorySettings(Duration.ofDays(30), 500));
    Holding quiet = holding("root:quiet", 0);
    List<Holding> churn =
        IntStream.range(1, 2001).mapToObj(n -> holding("root:busy:w", n)).toList();

    append(store, List.of(quiet), List.of());
    append(store, churn, List.of());
    // What a replica that has just started hands over is stored once.
    append(store, List.of(), churn);
    append(store, List.of(), List.of(quiet));

    assertThat(store.overlapping(ALL, NOW).await().indefinitely())
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(Stream.of(quiet), churn.stream().skip(1250)).toList());
    assertThat(store.overlapping(quiet.value(), NOW).await().indefinitely()).containsExactly(quiet);
    store.prune(NOW.plus(Duration.ofDays(29))).await().indefinitely();
    assertThat(store.overlapping(ALL, NOW).await().indefinitely()).hasSize(751);
    assertThat(store.overlapping(ALL, NOW.plus(Duration.ofDays(31))).await().indefinitely())
        .isEmpty();
    store.prune(NOW.plus(Duration.ofDays(31))).await().indefinitely();
    assertThat(store.overlapping(ALL, NOW).await().indefinitely()).isEmpty();
  }

  @OnEachProvider
  void anyReplicaTellsWhoHoldsAndHeldAValueAfterARestart(World world) {
    String config = "controllers: [subnetlease]\nsubnets: {pools: [{coolDown: 0s}]}";
    Logs logs = world.closing(new Logs());
    Tenure first = world.start(config);
    world.create("acme", SubnetLease.class, "old", "");
    awaitPrefix(world, "acme", "old", "10.100.0.0/24");
    world.patch("acme", SubnetLease.class, "old", "spec: {prefix: 10.100.9.0/24}");
    awaitPrefix(world, "acme", "old", "10.100.9.0/24");
    world.create("other", SubnetLease.class, "new", "spec: {prefix: 10.100.0.0/24}");
    awaitPrefix(world, "other", "new", "10.100.0.0/24");
    world.stop(first);

    world.deploy(
        new Tenure(world.vertx(), world.settings(config), "asked")
            .kubeconfig(world.operatorKubeconfig()));
    Bus bus = new Bus(world.vertx(), "asked", World.PATIENCE);
    eventually(
        () ->
            assertThat(
                    new Holdings(bus)
                        .of(Block.parse("10.100.0.7").orElseThrow())
                        .onFailure()
                        .recoverWithItem(List.of())
                        .await()
                        .indefinitely())
                .map(each -> each.lease() + " " + (each.until() == null))
                .containsExactly("new true", "old false"));
    assertThat(logs.all().stream().filter(line -> line.contains(" in root:" + world.name())))
        .map(line -> line.replace("root:" + world.name() + ":", "").strip())
        .containsSubsequence(
            "Granted 10.100.0.0/24 of the lease old in acme",
            "Moved 10.100.0.0/24 to 10.100.9.0/24 of the lease old in acme",
            "Released 10.100.0.0/24 of the lease old in acme",
            "Granted 10.100.0.0/24 of the lease new in other")
        .doesNotHaveDuplicates();
  }

  private static void awaitPrefix(World world, String workspace, String name, String prefix) {
    eventually(
        () ->
            assertThat(world.get(workspace, SubnetLease.class, name).status().prefix())
                .isEqualTo(prefix));
  }

  private static void append(HistoryStore store, List<Holding> sure, List<Holding> perhaps) {
    HistoryStore.Shelf shelf = HistoryStore.Shelf.of((sure.isEmpty() ? perhaps : sure).get(0));
    store.append(shelf, new ArrayList<>(sure), new ArrayList<>(perhaps)).await().indefinitely();
  }

  private static Holding holding(String path, int n) {
    Block value = Block.parse("10.0.%d.%d".formatted(n / 256, n % 256)).orElseThrow();
    LeaseKey key = new LeaseKey(path, "web", "a \"b\"\nc");
    return new Holding(value, "p", key, "l" + n, "u" + n, true, NOW.minusSeconds(9), NOW);
  }
}
