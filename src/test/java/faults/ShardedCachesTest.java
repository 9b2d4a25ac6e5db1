package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;
import static testkit.World.resultOf;

import api.PortLease;
import api.SubnetLease;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Key;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.NotCachedException;
import runtime.Outcome;
import support.ApiProxy;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

class ShardedCachesTest {
  private static final int WORKSPACES = 16;
  private static final String NO_BUILT_INS = "controllers: []";

  /** A replica with one controller of PortLeases, which notes the purpose that it last read. */
  private static final class Replica {
    final Map<String, String> purposes = new ConcurrentHashMap<>();
    final Tenure tenure;
    volatile Loop loop;
    volatile Context context;

    Replica(World world, Tenure tenure, UnaryOperator<ControllerBuilder<PortLease>> more) {
      this.tenure = tenure;
      more.apply(tenure.controller("notes", PortLease.class))
          .onStart(this::started)
          .reconcile(
              (lease, request) -> {
                purposes.put(request.workspace().id(), lease.spec().purpose());
                return Uni.createFrom().item(Outcome.DONE);
              });
      world.start(tenure);
    }

    private Uni<?> started(Loop started) {
      loop = started;
      context = Vertx.currentContext();
      return Uni.createFrom().voidItem();
    }

    /** Those of the workspaces whose lease it has whole. */
    List<String> caches(List<String> ids) {
      return resultOf(
          CompletableFuture.supplyAsync(
              () -> ids.stream().filter(this::caches).toList(),
              task -> context.runOnContext(any -> task.run())));
    }

    private boolean caches(String id) {
      try {
        return loop.view(id).get(PortLease.class, "a").isPresent();
      } catch (NotCachedException stub) {
        return false;
      }
    }
  }

  @OnEachProvider
  void eachObjectIsWholeOnOneReplicaAndAgainOnTheOneThatTakesOver(World world) {
    Replica first = new Replica(world, world.tenure(NO_BUILT_INS), builder -> builder);
    List<String> ids = fill(world, first);
    Replica second = new Replica(world, world.tenure(NO_BUILT_INS), builder -> builder);
    awaitHalves(first, second, ids);

    workspaces().forEach(name -> world.patch(name, PortLease.class, "a", "spec: {purpose: new}"));
    world.stop(first.tenure);

    eventually(() -> assertThat(second.purposes.values()).hasSize(WORKSPACES).containsOnly("new"));
    eventually(() -> assertThat(second.caches(ids)).isEqualTo(ids));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aTakeOverListsOnceAndReadsOneByOneOnlyWhileListsFail(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure proxied = world.tenure(NO_BUILT_INS).kubeconfig(proxy.kubeconfig("operator"));
    Replica staying = new Replica(world, proxied, builder -> builder);
    List<String> ids = fill(world, staying);

    takeOver(world, staying, ids, proxy::forgetSeen);
    assertThat(proxy.seen(seen -> seen.has("/portleases") && !seen.isWatch()))
        .filteredOn(seen -> !seen.has("continue="))
        .singleElement()
        .matches(ApiProxy.Seen::isList);

    Runnable heal =
        proxy.when(seen -> seen.isList() && seen.has("/portleases"), each -> each.answer(500, ""));
    takeOver(world, staying, ids, () -> {});
    assertThat(proxy.seen(seen -> seen.has("/portleases/a"))).isNotEmpty();
    heal.run();
    eventually(() -> assertThat(staying.caches(ids)).isEqualTo(ids));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aMapperStillSeesAndWakesAcrossReplicas(KubernetesWorld world) {
    List<String> ids = workspaces().map(world::workspace).toList();
    UnaryOperator<ControllerBuilder<PortLease>> wakesAll =
        builder ->
            builder.watches(
                SubnetLease.class,
                (subnet, workspace) ->
                    ids.stream().map(id -> Key.of(id, subnet.spec().purpose())).toList());
    Replica first = new Replica(world, world.tenure(NO_BUILT_INS), wakesAll);
    fill(world, first);
    Replica second = new Replica(world, world.tenure(NO_BUILT_INS), wakesAll);
    awaitHalves(first, second, ids);
    first.purposes.clear();
    second.purposes.clear();

    world.create("w0", SubnetLease.class, "any", "spec: {purpose: a}");

    eventually(
        () -> assertThat(first.purposes.size() + second.purposes.size()).isEqualTo(WORKSPACES));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void whatAnotherReplicasLeaseShowsIsWithheldWhenTheLedgerIsLost(KubernetesWorld world) {
    String config =
        "controllers: [subnetlease]\nsubnets: {pools: [{cidr: 10.100.0.0/20, tenantQuota: 99}]}";
    Tenure before = world.start(config);
    Fleet.createEverywhere(world, WORKSPACES, "a", "");
    Fleet.awaitEverywhere(world, WORKSPACES, "a");
    world.stop(before);
    new Pages(world).delete(page -> true);

    // The first replica cannot record its leases again, so only their status speaks for them.
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    proxy.when(seen -> seen.isWrite() && seen.has("/configmaps"), each -> each.answer(500, ""));
    world.deploy(world.tenure(config).kubeconfig(proxy.kubeconfig("operator")));
    Fleet.awaitSharing(world, 1);
    world.start(config);
    Fleet.awaitSharing(world, 2);
    Fleet.createEverywhere(world, WORKSPACES, "b", "");

    eventually(
        () ->
            assertThat(workspaces())
                .map(name -> world.get(name, SubnetLease.class, "b").status().conditions())
                .allMatch(conditions -> conditions.get(0).message().contains("has no free")));
  }

  /** Has another replica come, take its half and go. */
  private static void takeOver(World world, Replica staying, List<String> ids, Runnable before) {
    Replica leaving = new Replica(world, world.tenure(NO_BUILT_INS), builder -> builder);
    awaitHalves(staying, leaving, ids);
    List<String> lost = leaving.caches(ids);
    staying.purposes.clear();
    before.run();
    world.stop(leaving.tenure);
    eventually(() -> assertThat(staying.purposes).containsOnlyKeys(lost));
  }

  private static void awaitHalves(Replica old, Replica joined, List<String> ids) {
    eventually(
        () -> {
          assertThat(joined.purposes).isNotEmpty().containsOnlyKeys(joined.caches(ids));
          assertThat(Stream.concat(old.caches(ids).stream(), joined.caches(ids).stream()))
              .containsExactlyInAnyOrderElementsOf(ids);
        });
  }

  private static List<String> fill(World world, Replica only) {
    workspaces().forEach(name -> world.create(name, PortLease.class, "a", "spec: {purpose: old}"));
    eventually(() -> assertThat(only.purposes).hasSize(WORKSPACES));
    return List.copyOf(only.purposes.keySet());
  }

  private static Stream<String> workspaces() {
    return IntStream.range(0, WORKSPACES).mapToObj(n -> "w" + n);
  }
}
