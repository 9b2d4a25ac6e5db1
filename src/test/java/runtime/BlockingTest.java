package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static testkit.World.eventually;

import api.PortLease;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxTestContext;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import testkit.TenureTest;
import testkit.World;
import verticles.Tenure;

/** Blocking calls, reconcilers that give a Future, and the status of a failure. */
class BlockingTest {
  private static final Duration LIMIT = Duration.ofSeconds(3);

  @TenureTest
  void aBlockingCallHoldsItsKeyAndItsFinalizerPastTheTimeout(World world) {
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Void> database = new CompletableFuture<>();
    List<String> calls = new CopyOnWriteArrayList<>();
    Probe probe = new Probe(world);
    probe
        .builder
        .workers(2)
        .timeout(LIMIT)
        .finalizer("example.com/drop")
        .errorStatus((lease, failure) -> Map.of("pool", failure.getMessage()));
    probe.start(
        (lease, request) ->
            request.blocking(
                () -> {
                  String verb = lease.deleting() ? "drop" : "create";
                  calls.add(verb + " on " + Thread.currentThread().getName().replaceAll("\\d", ""));
                  database.join();
                  calls.add(verb + " returned");
                  return Outcome.DONE;
                }));
    eventually(() -> assertThat(calls).hasSize(1));

    world.clock().skip(LIMIT);
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "a").status().pool())
                .isEqualTo("no result in 3s"));
    world.delete("acme", PortLease.class, "a");
    probe.settle();
    assertThat(probe.runs).containsExactly("a");
    database.complete(null);

    eventually(() -> assertThat(world.find("acme", PortLease.class, "a")).isEmpty());
    assertThat(calls)
        .containsExactly(
            "create on tenure-blocking-probe-",
            "create returned",
            "drop on tenure-blocking-probe-",
            "drop returned");
  }

  @TenureTest
  void aCallThatNeverReturnsIsInterruptedOnceTheGraceOfAStopIsOver(World world) {
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Throwable> interrupted = new CompletableFuture<>();
    CompletableFuture<Outcome> never = new CompletableFuture<>();
    Probe probe = new Probe(world);
    probe.start(
        (lease, request) ->
            request.blocking(
                () -> {
                  probe.runs.add("blocked");
                  interrupted.complete(catchThrowable(never::get));
                  return Outcome.DONE;
                }));
    probe.awaitRuns("a", "blocked");

    Future<Void> stopped = world.stopping(probe.tenure);
    world.clock().skip(Duration.ofSeconds(10));

    stopped.await();
    assertThat(World.resultOf(interrupted)).isInstanceOf(InterruptedException.class);
  }

  @TenureTest(kcp = true)
  void aFailedFutureWritesTheErrorStatusAndIsRetried(
      World world, Vertx vertx, VertxTestContext test) {
    world.create("acme", PortLease.class, "a", "");
    AtomicInteger runs = new AtomicInteger();
    Tenure tenure = world.tenure("controllers: []");
    tenure
        .controller("futures", PortLease.class)
        .errorStatus((lease, failure) -> Map.of("pool", failure.getMessage()))
        .reconcileFuture(
            (lease, request) ->
                switch (runs.incrementAndGet()) {
                  case 1 -> vertx.timer(1).compose(fired -> Future.failedFuture("out of order"));
                  case 2 ->
                      request
                          .future(
                              request.applyStatus(Map.of("pool", "was " + lease.status().pool())))
                          .map(Outcome.AGAIN);
                  default -> {
                    test.verify(
                            () -> assertThat(lease.status().pool()).isEqualTo("was out of order"))
                        .completeNow();
                    yield Future.succeededFuture(Outcome.DONE);
                  }
                });
    world.start(tenure);
    assertThat(vertx).isSameAs(world.vertx());
  }
}
