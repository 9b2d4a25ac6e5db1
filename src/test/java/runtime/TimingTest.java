package runtime;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.PortLease;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import support.Logs;
import testkit.TenureExtension;
import testkit.TestClock;
import testkit.World;

/** When keys run again, on a clock that the test moves. */
@ExtendWith(TenureExtension.class)
class TimingTest {
  private World world;
  private TestClock clock;
  private Probe probe;
  private Logs logs;

  @BeforeEach
  void createObject(World given) {
    world = given;
    clock = world.clock();
    probe = new Probe(world);
    logs = world.closing(new Logs());
    world.create("acme", PortLease.class, "a", "");
  }

  @Test
  void failuresBackOffToFiveMinutesAndSuccessStartsOver() {
    probe.start((lease, request) -> probe.runs.size() == 12 ? Probe.DONE : Probe.failure());
    skipDoubling(10);
    clock.skip(Duration.ofMinutes(5));
    eventually(() -> assertThat(probe.runs).hasSize(12));
    assertThat(failures())
        .hasSize(11)
        .last()
        .asString()
        .contains("failure 11", "5m", world.path("acme"));
    world.patch("acme", PortLease.class, "a", "spec: {purpose: db}");
    eventually(() -> assertThat(clock.timers()).containsExactly(ofMillis(500)));
  }

  @Test
  void aBackoffResultStaysAtItsCapAndWarnsOfNothing() {
    probe.start((lease, request) -> Uni.createFrom().item(new Outcome.Backoff(ofMillis(3000))));
    List.of(500, 1000, 2000, 3000, 3000).forEach(millis -> clock.skip(ofMillis(millis)));
    eventually(() -> assertThat(probe.runs).hasSize(6));
    assertThat(failures()).isEmpty();
  }

  @Test
  void aRefusedKeyIsCheckedElevenTimesAndThenDropped() {
    AtomicInteger checks = new AtomicInteger();
    probe.builder.inWorkspaces(workspace -> checks.incrementAndGet() > 11);
    probe.start();
    skipDoubling(10);
    eventually(() -> assertThat(checks).hasValue(11));
    probe.settle();
    assertThat(clock.now()).isEqualTo(TestClock.START.plusMillis(511_500));
    eventually(() -> assertThat(clock.timers()).isEmpty());
    assertThat(probe.runs).isEmpty();
  }

  @Test
  void aKeyRunsOnceTheScopeAcceptsIt() {
    AtomicInteger checks = new AtomicInteger();
    probe.builder.inWorkspaces(workspace -> checks.incrementAndGet() >= 4);
    probe.start();
    skipDoubling(3);
    probe.awaitRuns("a");
    assertThat(clock.now()).isEqualTo(TestClock.START.plusMillis(3500));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void waitingKeepsTheFinalizerAndSuccessRemovesOnlyOurs(boolean passesOnly) {
    world.patch("acme", PortLease.class, "a", "metadata: {finalizers: [x.io/other, x.io/ours]}");
    world.delete("acme", PortLease.class, "a");
    probe.builder.finalizer("x.io/ours").only(lease -> passesOnly);
    probe.start(
        (lease, request) ->
            probe.runs.size() == 1 ? Uni.createFrom().item(new Outcome.Waiting()) : Probe.DONE);
    clock.skip(ofMillis(500));
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "a").getFinalizers())
                .containsExactly("x.io/other"));
    probe.awaitRuns("a", "a");
  }

  @Test
  void aFailedReportOfAGoneObjectIsRepeated() {
    List<String> uids = new CopyOnWriteArrayList<>();
    probe.builder.gone(
        (uid, request) ->
            uids.add(uid.orElseThrow()) && uids.size() == 1 ? Probe.failure() : Probe.DONE);
    probe.start();
    probe.awaitRuns("a");
    String uid = world.get("acme", PortLease.class, "a").uid();
    world.delete("acme", PortLease.class, "a");
    clock.skip(ofMillis(500));
    eventually(() -> assertThat(uids).containsExactly(uid, uid));
  }

  @Test
  void aRunThatNeverEndsTimesOutAndMayWriteNoMore() {
    CompletableFuture<Request> first = new CompletableFuture<>();
    probe.start(
        (lease, request) ->
            first.complete(request) ? Uni.createFrom().<Outcome>nothing() : Probe.DONE);
    clock.skip(Duration.ofMinutes(2));
    clock.skip(ofMillis(500));
    probe.awaitRuns("a", "a");
    assertThatThrownBy(
            () -> World.resultOf(first).applyStatus(Map.of("pool", "late")).await().indefinitely())
        .isInstanceOf(CancellationException.class);
    assertThat(world.get("acme", PortLease.class, "a").status()).isNull();
  }

  @Test
  void aFailureDuringAStopIsNeitherWarnedOfNorRetried() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    probe.start((lease, request) -> Probe.after(gate));
    probe.awaitRuns("a");
    Future<Void> stopped = world.stopping(probe.tenure);
    eventually(() -> assertThat(clock.timers()).contains(Duration.ofSeconds(10)));
    assertThat(stopped.isComplete()).isFalse();
    gate.completeExceptionally(new IOException("too late"));
    stopped.await();
    assertThat(failures()).isEmpty();
    assertThat(clock.timers()).isEmpty();
  }

  @Test
  void aThrowingReconcilerFailsOnlyItsKeyAndARejectedOneWaitsForAnEvent() {
    world.create("acme", PortLease.class, "b", "");
    probe.start(
        (lease, request) -> {
          if (lease.name().equals("a")) {
            throw new StackOverflowError();
          }
          return Uni.createFrom().item(new Outcome.Rejected("No", "never"));
        });
    probe.settle();
    eventually(() -> assertThat(clock.timers()).containsExactly(ofMillis(500)));
    assertThat(probe.runs).containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void theFifthConflictInARowIsAFailure() {
    probe.proxied().when(seen -> seen.has("/a/status"), passage -> passage.answer(409, "{}"));
    probe.start(
        (lease, request) -> request.applyStatus(Map.of("pool", "p")).replaceWith(Outcome.DONE));
    eventually(() -> assertThat(clock.timers()).containsExactly(ofMillis(500)));
    assertThat(probe.runs).hasSize(5);
    assertThat(failures()).hasSize(1);
  }

  private void skipDoubling(int times) {
    IntStream.range(0, times).forEach(n -> clock.skip(ofMillis(500L << n)));
  }

  private List<String> failures() {
    return logs.warnings().stream().filter(line -> line.contains("Reconcile failed")).toList();
  }

  @Test
  void aWorkspaceAtItsLimitOfWorkersLeavesTheRestToOthers() {
    List.of("a2", "a3").forEach(name -> world.create("acme", PortLease.class, name, ""));
    CompletableFuture<Void> gate = new CompletableFuture<>();
    probe.builder.workers(3).workersPerWorkspace(2);
    probe.start((lease, request) -> Probe.after(gate));
    eventually(() -> assertThat(probe.runs).hasSize(2));

    world.create("other", PortLease.class, "b", "");
    eventually(() -> assertThat(probe.runs).hasSize(3).endsWith("b"));
    gate.complete(null);
    eventually(() -> assertThat(probe.runs).containsExactlyInAnyOrder("a", "a2", "a3", "b"));
  }
}
