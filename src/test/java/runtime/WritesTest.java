package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Cluster;
import api.Condition;
import api.PortLease;
import api.SubnetLease;
import bus.Caller;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Namespace;
import io.vertx.core.eventbus.EventBus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import runtime.engine.patch.MergePatch;
import support.ApiProxy;
import support.OnEachProvider;
import testkit.TenureExtension;
import testkit.TestClock;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;
import verticles.Tenure;

/** What a run's writes may and may not do. */
class WritesTest {
  @Test
  @ExtendWith(TenureExtension.class)
  void foreignStatusSurvivesAndASettledObjectIsNeverWritten(World world) {
    world.create("acme", PortLease.class, "a", "");
    world.patchStatus("acme", PortLease.class, "a", "{phase: theirs, pool: stale}");
    Probe probe = new Probe(world);
    ApiProxy proxy = probe.proxied();
    probe.builder.foreignStatus("phase");
    probe.start(
        (lease, request) ->
            request
                .applyStatus(
                    Map.of(
                        "conditions",
                        Condition.of("Ready", false, "Refused", "no", 1)
                            .setIn(lease.status().conditions(), request.now())))
                .replaceWith(new Outcome.After(Duration.ofSeconds(7))));
    IntStream.range(0, 10).forEach(n -> world.clock().skip(Duration.ofSeconds(7)));
    eventually(() -> assertThat(probe.runs).hasSize(11));
    assertThat(proxy.seen(seen -> seen.has("/a/status")))
        .singleElement()
        .matches(seen -> seen.has("fieldManager=socialweb.computer%2Fprobe"));
    PortLease.Status status = world.get("acme", PortLease.class, "a").status();
    assertThat(status.phase()).isEqualTo("theirs");
    assertThat(status.pool()).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{a: 1, b: {c: 2, d: 3}} | {a: 1} | | b.d | {b: {c: null}}",
        "{a: 1, b: {d: 3}} | {a: 1} | | b.d | {}",
        "{phase: Ready, front: {message: x}} | {front: {ready: true}} | front | | {front: {ready: true, message: null}}"
      })
  void aStatusPatchTouchesOnlyWhatIsOwned(
      String current, String desired, String owned, String foreign, String patch) {
    Function<String, Set<String>> set = field -> field == null ? Set.of() : Set.of(field);
    assertThat(
            (Object)
                MergePatch.status(
                    yaml(current), yaml(desired), set.apply(owned), set.apply(foreign)))
        .isEqualTo(yaml(patch));
  }

  @OnEachProvider
  void aRecreatedObjectIsUntouchedByItsPredecessorsRun(World world) {
    String old = world.create("acme", PortLease.class, "a", "").uid();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    Probe probe = new Probe(world).reportingGone();
    probe.start(
        (lease, request) ->
            !lease.uid().equals(old)
                ? Probe.DONE
                : Probe.after(gate)
                    .call(() -> request.applyStatus(Map.of("pool", "old")))
                    .call(() -> request.delete(lease))
                    .invoke(() -> probe.runs.add("succeeded")));
    probe.awaitRuns("a");
    world.delete("acme", PortLease.class, "a");
    world.create("acme", PortLease.class, "a", "");
    gate.complete(null);
    probe.awaitRuns("a", "succeeded", "gone " + old, "a");
    assertThat(world.get("acme", PortLease.class, "a").status()).isNull();
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void applyWritesOnceAndLeavesAnotherOwnersObjectAlone(World world) {
    String other = world.create("acme", SubnetLease.class, "other", "").uid();
    world.create(
        "acme",
        ConfigMap.class,
        "theirs",
        "metadata: {ownerReferences: [{apiVersion: socialweb.computer/v1alpha1, kind: SubnetLease, name: other, controller: true, uid: "
            + other
            + "}]}");
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Throwable> refusal = new CompletableFuture<>();
    Probe probe = new Probe(world);
    ApiProxy proxy = probe.proxied();
    probe.start(
        (lease, request) ->
            request
                .own(map("ours"))
                .call(() -> request.own(map("ours")))
                .call(() -> request.own(map("theirs")))
                .onFailure()
                .invoke(refusal::complete)
                .replaceWith(Outcome.DONE));
    assertThat(World.resultOf(refusal)).hasMessageContaining("another controller owner");
    assertThat(proxy.seen(seen -> seen.isWrite() && seen.has("configmaps"))).hasSize(1);
  }

  @OnEachProvider
  void anEditedCopyDoesNotUndoALaterWrite(World world) {
    world.create("acme", SubnetLease.class, "shared", "spec: {purpose: first}");
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Void> read = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    new Probe(world)
        .start(
            (lease, request) ->
                request
                    .get(SubnetLease.class, "shared")
                    .map(Optional::orElseThrow)
                    .invoke(copy -> copy.metadata().setLabels(Map.of("seen", "yes")))
                    .invoke(() -> read.complete(null))
                    .call(() -> Probe.after(gate))
                    .call(request::apply)
                    .replaceWith(Outcome.DONE));
    World.resultOf(read);
    world.patch("acme", SubnetLease.class, "shared", "spec: {purpose: second}");
    gate.complete(null);
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "shared").metadata().getLabels())
                .containsKey("seen"));
    assertThat(world.get("acme", SubnetLease.class, "shared").spec().purpose()).isEqualTo("second");
  }

  @Test
  void theTransitionTimeMovesOnlyWithTheStatus() {
    Instant start = TestClock.START;
    List<Condition> first = Condition.of("Ready", false, "A", "", 1).setIn(null, start);
    List<Condition> second =
        Condition.of("Ready", false, "B", "", 2).setIn(first, start.plusSeconds(1));
    List<Condition> third =
        Condition.of("Ready", true, "C", "", 2).setIn(second, start.plusMillis(2500));
    assertThat(
            Stream.of(first, second, third)
                .flatMap(List::stream)
                .map(Condition::lastTransitionTime))
        .containsExactly("2030-01-01T00:00:00Z", "2030-01-01T00:00:00Z", "2030-01-01T00:00:02Z");
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aChildThatTheRunHasDeletedIsMadeAgain(World world) {
    ConfigMap old = world.create("acme", ConfigMap.class, "child", "data: {a: b}");
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<ConfigMap> applied = new CompletableFuture<>();
    Probe probe = new Probe(world);
    ApiProxy proxy = probe.proxied();
    proxy.when(seen -> seen.isWatch() && seen.has("/configmaps"), neverAnswered -> {});
    probe.builder.watches(Watch.of(ConfigMap.class).wakeNothing());
    probe.start(
        (lease, request) ->
            request
                .delete(old)
                .chain(() -> request.apply(map("child")))
                .invoke(applied::complete)
                .replaceWith(Outcome.DONE));

    eventually(() -> assertThat(applied).isCompleted());
    assertThat(world.get("acme", ConfigMap.class, "child").getMetadata().getUid())
        .isEqualTo(applied.join().getMetadata().getUid())
        .isNotEqualTo(old.getMetadata().getUid());
  }

  @OnEachProvider
  void aKindOfTenuresIsReachedThroughItsOwnExport(World world) {
    world.create("acme", Cluster.class, "web", "");
    world.create("acme", PortLease.class, "a", "");
    Probe probe = new Probe(world);
    probe.builder.owns(Cluster.class);
    probe.start(
        (lease, request) ->
            request
                .list(Cluster.class)
                .invoke(all -> all.forEach(cluster -> probe.runs.add(cluster.name())))
                .replaceWith(Outcome.DONE));
    probe.awaitRuns("a", "web");
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void onlyARunsOwnOptionsCarryItsLabels(World world) {
    world.create("acme", PortLease.class, "a", "");
    List<String> heard = new CopyOnWriteArrayList<>();
    EventBus bus = world.vertx().eventBus();
    bus.localConsumer("who", message -> heard.add(Caller.of(message).getClass().getSimpleName()));

    new Probe(world)
        .start(
            (lease, request) -> {
              bus.send("who", "", request.deliveryOptions());
              bus.send("who", "");
              return Probe.DONE;
            });

    eventually(() -> assertThat(heard).containsExactly("Reconcile", "Host"));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void onKubernetesAClusterScopedKindRunsInTheRootWorkspace(World world) {
    String acme = world.workspace("acme");
    Map<String, String> paths = new ConcurrentHashMap<>();
    Tenure tenure =
        new Tenure(
                world.vertx(),
                world.settings("controllers: []").with("workspaces", List.of("root")))
            .kubeconfig(world.adminKubeconfig());
    tenure
        .controller("namespaces", Namespace.class)
        .export("any")
        .reconcile(
            (namespace, request) -> {
              paths.put(request.key().name(), request.workspace().path());
              return Probe.DONE;
            });
    world.start(tenure);
    eventually(() -> assertThat(paths).containsEntry(acme, "root"));
  }

  private static ConfigMap map(String name) {
    return new ConfigMapBuilder()
        .withNewMetadata()
        .withName(name)
        .endMetadata()
        .addToData("a", "b")
        .build();
  }

  private static ObjectNode yaml(String text) {
    return Admin.manifests(text).get(0);
  }
}
