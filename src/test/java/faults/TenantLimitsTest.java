package faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.Event;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Server;
import support.ApiProxy;
import support.Logs;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

@ExtendWith(TenureExtension.class)
class TenantLimitsTest {
  private static final String CONFIG = "controllers: [subnetlease]";

  @Test
  void aLeaseWithDeeplyNestedManagedFieldsIsServedLikeAnyOther(World world) {
    Tenure first = world.start(CONFIG);
    world.workspace("noisy");
    String lease =
        """
        {"apiVersion": "socialweb.computer/v1alpha1", "kind": "SubnetLease", "metadata": {
         "name": "deep", "managedFields": [{"manager": "m", "operation": "Update", "fieldsV1": %s,
         "apiVersion": "socialweb.computer/v1alpha1", "fieldsType": "FieldsV1"}]}}"""
            .formatted("{\"f:a\":".repeat(600) + "{}" + "}".repeat(600));
    String url = world.collection("noisy", Kind.of(SubnetLease.class));
    byte[] stored =
        world
            .admin()
            .api()
            .send(HttpMethod.POST, url, lease.getBytes(UTF_8))
            .await()
            .indefinitely();
    assertThat(new String(stored, UTF_8)).contains("{\"f:a\":".repeat(599));

    world.create("acme", SubnetLease.class, "a", "");
    Fleet.awaitGrant(world, "acme", "a");
    world.stop(first);
    Tenure second = world.start(CONFIG);

    eventually(
        () -> assertThat(second.leases().list(LeaseKind.SUBNET).await().indefinitely()).hasSize(2));
    world.admin().api().send(HttpMethod.DELETE, url, null).await().indefinitely();
  }

  @Test
  void aHugeLeaseGetsItsStatusAndItsEvent(World world) {
    world.start(CONFIG + "\ncacheMiB: 1");

    createHuge(world, "noisy", "big", 1_000_000, "spec: {pool: none}");

    String events = world.collection("noisy", Kind.of(Event.class));
    eventually(
        () ->
            assertThat(world.admin().find(events).orElseThrow().toString())
                .contains("InvalidSpec"));
    world.patch("noisy", SubnetLease.class, "big", "spec: {pool: null}");
    Fleet.awaitGrant(world, "noisy", "big");
    world.delete("noisy", SubnetLease.class, "big");
  }

  /** Both the cache and the sweep's list would hold them all. */
  @Test
  void leasesThatOutweighTheHeapAreServedAndSwept(KubernetesWorld world) throws IOException {
    Tenure first = world.start(CONFIG);
    world.create("acme", SubnetLease.class, "gone", "");
    String block = Fleet.awaitGrant(world, "acme", "gone");
    world.stop(first);
    world.delete("acme", SubnetLease.class, "gone");
    IntStream.range(0, 100)
        .forEach(n -> createHuge(world, "noisy" + n % 4, "l" + n, 1_000_000, ""));
    world.create("acme", SubnetLease.class, "heir", "spec: {prefix: " + block + "}");

    try {
      Server operator =
          OperatorProcess.run(world, world.settings(CONFIG), world.operatorKubeconfig(), "-Xmx96m");

      assertThat(Fleet.awaitGrant(world, "acme", "heir")).isEqualTo(block);
      IntStream.range(0, 100)
          .forEach(
              n ->
                  eventually(
                      () ->
                          assertThat(
                                  world.get("noisy" + n % 4, SubnetLease.class, "l" + n).status())
                              .isNotNull()));
      assertThat(operator.log()).content().doesNotContain("OutOfMemoryError");
    } finally {
      IntStream.range(0, 100)
          .forEach(n -> world.delete("noisy" + n % 4, SubnetLease.class, "l" + n));
    }
  }

  @Test
  void statusWritesThatStallHoldUpNeitherOthersNorTheReplicasLease(KubernetesWorld world) {
    Logs logs = world.closing(new Logs());
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Predicate<ApiProxy.Seen> stalled = seen -> seen.has("--noisy") && seen.has("/status");
    proxy.when(stalled, never -> {});
    IntStream.range(0, 80)
        .forEach(n -> world.create("noisy" + n % 4, SubnetLease.class, "l" + n, ""));
    String patient = "\ntimeouts: {call: 10m, run: 10m, shutdown: 1ms}";
    world.start(world.tenure(CONFIG + patient).kubeconfig(proxy.kubeconfig("operator")));
    eventually(() -> assertThat(proxy.seen(stalled)).hasSize(32));

    Fleet.createEverywhere(world, 3, "a", "");

    assertThat(Fleet.awaitEverywhere(world, 3, "a")).doesNotHaveDuplicates();
    assertThat(logs.warnings()).isEmpty();
  }

  /** An owner's name has no limit of its own, unlike annotations. */
  private static void createHuge(
      World world, String workspace, String name, int bytes, String more) {
    String owner = "{apiVersion: example.com/v1, kind: Thing, name: t, uid: u}";
    ObjectNode lease =
        world.yaml("apiVersion: socialweb.computer/v1alpha1\nkind: SubnetLease\n" + more);
    ObjectNode metadata = lease.putObject("metadata").put("name", name);
    metadata.putArray("ownerReferences").add(world.yaml(owner).put("name", "x".repeat(bytes)));
    world.workspace(workspace);
    world
        .admin()
        .send(HttpMethod.POST, world.collection(workspace, Kind.of(SubnetLease.class)), lease);
  }

  @Test
  void aLeaseEditedInALoopHoldsUpNobody(World world) {
    world.start(CONFIG);
    world.create("noisy", SubnetLease.class, "a", "");
    String held = Fleet.awaitGrant(world, "noisy", "a");
    AtomicInteger edits = new AtomicInteger();
    CompletableFuture<List<String>> quiet = new CompletableFuture<>();
    CompletableFuture<Void> loop =
        CompletableFuture.runAsync(
            () -> {
              while (!quiet.isDone() || edits.get() < 200) {
                String spec = "spec: {purpose: p" + edits.incrementAndGet() + "}";
                world.patch("noisy", SubnetLease.class, "a", spec);
              }
            });

    try {
      Fleet.createEverywhere(world, 5, "a", "");
      assertThat(Fleet.awaitEverywhere(world, 5, "a")).doesNotContain(held);
    } finally {
      quiet.complete(List.of());
      loop.join();
    }

    eventually(
        () ->
            assertThat(world.get("noisy", SubnetLease.class, "a").status().holderRef())
                .endsWith("/p" + edits.get()));
    assertThat(Fleet.awaitGrant(world, "noisy", "a")).isEqualTo(held);
  }

  /** Storing so many would take minutes, so the proxy lists them and fails their status writes. */
  @Test
  void aHundredThousandRefusedLeasesStarveNobodyInASmallHeap(KubernetesWorld world)
      throws IOException {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    ObjectNode model =
        (ObjectNode)
            world.create("noisy", Kind.of(SubnetLease.class), "n", "spec: {prefix: 10.9.0.0/24}");
    world.delete("noisy", SubnetLease.class, "n");
    String all = world.admin().api().server() + Kind.of(SubnetLease.class).path("");
    ObjectNode list = (ObjectNode) world.admin().find(all).orElseThrow();
    model.withObject("/metadata").remove("managedFields");
    IntFunction<String> page =
        number -> {
          ObjectNode some = list.deepCopy();
          some.withObject("/metadata").put("continue", number == 199 ? "" : "p" + (number + 1));
          some.putArray("items");
          for (int n = 500 * number; n < 500 * (number + 1); n++) {
            model.withObject("/metadata").put("name", "n" + n).put("uid", "uid" + n);
            some.withArray("/items").add(model.deepCopy());
          }
          return some.toString();
        };
    AtomicInteger pages = new AtomicInteger();
    String noisy = "/" + world.workspace("noisy") + "/";
    proxy.when(
        seen -> seen.isList() && seen.has("/subnetleases") && pages.get() < 200,
        each -> each.answer(200, page.apply(pages.getAndIncrement())));
    proxy.when(seen -> seen.has(noisy), each -> each.answer(500, "busy"));

    Server operator =
        OperatorProcess.run(world, world.settings(CONFIG), proxy.kubeconfig("operator"));
    operator.awaitReady(() -> !proxy.seen(seen -> seen.has(noisy + "subnetleases/")).isEmpty());
    Fleet.createEverywhere(world, 3, "a", "");

    assertThat(Fleet.awaitEverywhere(world, 3, "a")).doesNotHaveDuplicates();
    assertThat(proxy.seen(seen -> seen.has(noisy + "subnetleases/")).size())
        .as("the others did not wait for the backlog")
        .isLessThan(50_000);
    assertThat(operator.log()).content().doesNotContain("OutOfMemoryError");
  }
}
