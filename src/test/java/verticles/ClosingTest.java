package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import bus.Grant;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.concurrent.CompletableFuture;
import runtime.Outcome;
import support.Logs;
import testkit.LoopGuard;
import testkit.TenureTest;
import testkit.World;

/** Tenure under a Vert.x that its application closes. */
class ClosingTest {
  @TenureTest
  void closingVertxLogsNoErrorAndARunningReconcileStillGetsItsSubnet(World world) {
    world.create("acme", PortLease.class, "a", "");
    Logs logs = world.closing(new Logs());
    Vertx vertx = LoopGuard.newVertx();
    Tenure tenure = new Tenure(vertx, world.settings("")).kubeconfig(world.operatorKubeconfig());
    CompletableFuture<Void> running = new CompletableFuture<>();
    CompletableFuture<Void> closing = new CompletableFuture<>();
    CompletableFuture<Grant> granted = new CompletableFuture<>();
    tenure
        .controller("late", PortLease.class)
        .reconcile(
            (lease, request) -> {
              running.complete(null);
              return Uni.createFrom()
                  .completionStage(closing)
                  .emitOn(request.executor())
                  .chain(() -> tenure.leases().subnet(world.path("acme"), "web", "nodes"))
                  .invoke(granted::complete)
                  .replaceWith(Outcome.DONE);
            });
    vertx.deployVerticle(tenure).await();
    eventually(() -> assertThat(tenure.ready()).isTrue());
    World.resultOf(running);

    Future<Void> closed = vertx.close();
    eventually(() -> assertThat(tenure.ready()).isFalse());
    closing.complete(null);
    closed.await();

    assertThat(granted).isCompleted();
    assertThat(logs.warnings()).filteredOn(line -> !line.contains("already registered")).isEmpty();
  }
}
