package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import cli.sandbox.Server;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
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
  void anOversizedLeaseFailsAloneAndKeepsItsGrant(World world) {
    Logs logs = world.closing(new Logs());
    Tenure first = world.start(CONFIG);
    world.create("acme", SubnetLease.class, "big", "");
    String held = Fleet.awaitGrant(world, "acme", "big");

    String ballast = "x".repeat(262_000);
    world.patch("acme", SubnetLease.class, "big", "metadata: {annotations: {a: " + ballast + "}}");
    eventually(() -> assertThat(logs.warnings()).anyMatch(line -> line.contains("than 256 KiB")));
    world.stop(first);
    world.start(CONFIG);
    world.create("acme", SubnetLease.class, "rival", "spec: {prefix: " + held + "}");
    world.create("acme", SubnetLease.class, "small", "");

    assertThat(Fleet.awaitGrant(world, "acme", "small")).isNotEqualTo(held);
    world.patch(
        "acme", SubnetLease.class, "big", "metadata: {annotations: null}\nspec: {purpose: p}");
    eventually(
        () -> {
          assertThat(world.get("acme", SubnetLease.class, "big").status().holderRef())
              .endsWith("/p");
          assertThat(world.get("acme", SubnetLease.class, "rival").status().phase())
              .isEqualTo("Pending");
        });
    assertThat(Fleet.awaitGrant(world, "acme", "big")).isEqualTo(held);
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
    for (int n = 0; n < 100_000; n++) {
      model.withObject("/metadata").put("name", "n" + n).put("uid", "uid" + n);
      list.withArray("/items")
          .addRawValue(new tools.jackson.databind.util.RawValue(model.toString()));
    }
    String body = list.toString();
    String noisy = "/" + world.workspace("noisy") + "/";
    proxy.once(seen -> seen.isList() && seen.has("/subnetleases"), each -> each.answer(200, body));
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
