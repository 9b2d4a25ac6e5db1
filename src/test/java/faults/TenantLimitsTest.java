package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import cli.sandbox.Server;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.ApiProxy;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;

@ExtendWith(TenureExtension.class)
class TenantLimitsTest {
  private static final String CONFIG = "controllers: [subnetlease]";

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
