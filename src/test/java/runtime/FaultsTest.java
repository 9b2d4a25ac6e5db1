package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import api.Resource;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kube.Availability;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import support.ApiProxy;
import support.Logs;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;
import verticles.Tenure;

/** Watches that break or lag, and objects that cannot be read. */
@ExtendWith(TenureExtension.class)
class FaultsTest {
  private static final Predicate<ApiProxy.Seen> WATCH =
      seen -> seen.isWatch() && seen.has("portleases");
  private static final Predicate<ApiProxy.Seen> LIST =
      seen -> seen.isList() && seen.has("portleases");

  /** A ConfigMap under a stricter type than the server's schema. */
  @Group("")
  @Version("v1")
  @io.fabric8.kubernetes.model.annotation.Kind("ConfigMap")
  record Counter(ObjectMeta metadata, Map<String, Integer> data) implements Resource {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"410 | {}", "200 | {\"type\":\"ERROR\",\"object\":{\"code\":410}}"})
  void anExpiredWatchIsListedAgainAndAFailedListDeletesNothing(int code, String body, World world) {
    world.create("acme", PortLease.class, "changed", "");
    String removed = world.create("acme", PortLease.class, "removed", "").uid();
    Probe probe = new Probe(world).reportingGone();
    ApiProxy proxy = probe.proxied();
    probe.start();
    probe.settle();
    probe.runs.clear();
    Runnable mendLists = proxy.when(LIST, passage -> passage.answer(500, "{}"));
    proxy.once(WATCH, passage -> passage.answer(code, body + "\n"));
    proxy.cutWatches("portleases");
    world.create("acme", PortLease.class, "added", "");
    world.patch("acme", PortLease.class, "changed", "spec: {purpose: db}");
    world.delete("acme", PortLease.class, "removed");
    int lists = proxy.seen(LIST).size();
    eventually(() -> assertThat(proxy.seen(LIST)).hasSizeGreaterThan(lists + 1));
    assertThat(probe.runs).isEmpty();
    mendLists.run();
    eventually(() -> assertThat(probe.runs).hasSize(3));
    probe.settle();
    assertThat(probe.runs).containsExactlyInAnyOrder("added", "changed", "gone " + removed);
  }

  @Test
  void anUndecodableObjectFailsAloneUntilItIsCorrected(World world) {
    Logs logs = world.closing(new Logs());
    world.create("acme", ConfigMap.class, "listed", "data: {count: many}");
    world.create("acme", ConfigMap.class, "good", "data: {count: '1'}");
    Map<String, Integer> counts = new ConcurrentHashMap<>();
    Tenure tenure =
        world.tenure("controllers: []").kubeconfig(world.adminKubeconfig()).clock(world.clock());
    tenure
        .controller("count", Counter.class)
        .export("counters")
        .reconcile(
            (counter, request) ->
                Probe.DONE.invoke(() -> counts.put(counter.name(), counter.data().get("count"))));
    world.start(tenure);
    world.create("acme", ConfigMap.class, "watched", "data: {count: few}");
    world.patch("acme", ConfigMap.class, "good", "data: {count: '2'}");
    eventually(() -> assertThat(counts).isEqualTo(Map.of("good", 2)));
    eventually(
        () ->
            assertThat(logs.warnings())
                .anyMatch(line -> line.contains("/listed cannot"))
                .anyMatch(line -> line.contains("/watched cannot")));
    world.patch("acme", ConfigMap.class, "listed", "data: {count: '3'}");
    eventually(() -> assertThat(counts).containsEntry("listed", 3));
  }

  @Test
  void aRunSeesItsOwnWriteWhileTheWatchIsSilent(World world) {
    world.create("acme", PortLease.class, "a", "");
    Probe probe = new Probe(world);
    ApiProxy proxy = probe.proxied();
    proxy.when(WATCH, passage -> {});
    probe.start(
        (lease, request) ->
            request
                .applyStatus(Map.of("port", lease.status() == null ? 1 : lease.status().port() + 1))
                .replaceWith(new Outcome.After(Duration.ofSeconds(1))));
    IntStream.range(0, 2).forEach(n -> world.clock().skip(Duration.ofSeconds(1)));
    eventually(
        () -> assertThat(world.get("acme", PortLease.class, "a").status().port()).isEqualTo(3));
    assertThat(proxy.seen(seen -> seen.has("/a/status"))).hasSize(3);
  }

  @Test
  void aListOlderThanAWriteDoesNotHideIt(World world) {
    world.create("acme", PortLease.class, "a", "");
    Probe probe = new Probe(world);
    ApiProxy proxy = probe.proxied();
    CompletableFuture<ApiProxy.Passage> watch = new CompletableFuture<>();
    proxy.when(WATCH, watch::complete);
    CompletableFuture<Void> gate = new CompletableFuture<>();
    List<Boolean> sawStatus = new CopyOnWriteArrayList<>();
    probe.start(
        (lease, request) ->
            Probe.after(gate)
                .call(() -> request.applyStatus(Map.of("pool", "p")))
                .invoke(() -> sawStatus.add(lease.status() != null)));
    probe.awaitRuns("a");
    JsonNode edited = world.patch("acme", PortLease.class, "a", "spec: {purpose: db}");
    gate.complete(null);
    eventually(() -> assertThat(sawStatus).containsExactly(false));
    String list = "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":[" + edited + "]}";
    proxy.once(LIST, passage -> passage.answer(200, list));
    World.resultOf(watch).answer(410, "{}");
    eventually(() -> assertThat(sawStatus).containsExactly(false, true));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDeletionAroundOurWriteIsCleanedUp(boolean before, World world) {
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Void> deleted = new CompletableFuture<>();
    CompletableFuture<Void> waiting = new CompletableFuture<>();
    Uni<Outcome> deletion =
        Probe.after(deleted).onSubscription().invoke(() -> waiting.complete(null));
    Probe probe = new Probe(world);
    probe.builder.finalizer("x.io/ours");
    probe.start(
        (lease, request) ->
            lease.deleting()
                ? Probe.DONE.invoke(() -> probe.runs.add("cleaned"))
                : (before ? deletion : Probe.DONE)
                    .call(() -> request.applyStatus(Map.of("pool", "p")))
                    .chain(() -> deletion));
    World.resultOf(waiting);
    world.delete("acme", PortLease.class, "a");
    deleted.complete(null);
    eventually(() -> assertThat(world.find("acme", PortLease.class, "a")).isEmpty());
    assertThat(probe.runs).contains("cleaned");
  }

  @Test
  void aChildThatAListLacksIsGoneOnlyOnceAReadSaysSo(World world) {
    world.create("acme", PortLease.class, "a", "");
    Probe probe = new Probe(world).reportingGone();
    ApiProxy proxy = probe.proxied();
    BlockingQueue<ApiProxy.Passage> watches = new LinkedBlockingQueue<>();
    proxy.when(WATCH, watches::add);
    CompletableFuture<String> child = new CompletableFuture<>();
    ObjectMeta named = new ObjectMetaBuilder().withName("child").build();
    probe.start(
        (lease, request) ->
            request
                .apply(new PortLease(named, null, null))
                .invoke(made -> child.complete(made.uid()))
                .replaceWith(Outcome.DONE));
    String uid = World.resultOf(child);
    JsonNode owner = Json.tree(world.get("acme", PortLease.class, "a"));
    String before =
        Long.toString(
            world
                    .get("acme", PortLease.class, "child")
                    .metadata()
                    .getResourceVersion()
                    .transform(Long::parseLong)
                - 1);
    String list =
        "{\"metadata\":{\"resourceVersion\":\"" + before + "\"},\"items\":[" + owner + "]}";
    proxy.once(LIST, passage -> passage.answer(200, list));
    Predicate<ApiProxy.Seen> read = seen -> !seen.isWrite() && seen.has("/portleases/child");
    proxy.once(read, passage -> passage.answer(500, "{}"));
    eventually(() -> watches.poll().answer(410, "{}"));
    world.clock().skip(Duration.ofSeconds(5));
    eventually(() -> assertThat(proxy.seen(read)).hasSize(2));
    assertThat(probe.runs).containsExactly("a");

    world.delete("acme", PortLease.class, "child");
    eventually(() -> watches.poll().answer(410, "{}"));
    probe.awaitRuns("a", "gone " + uid);
  }

  @Test
  void aMapperThatThrowsLeavesTheOneSharedWatchRunning(World world) {
    Probe probe = new Probe(world);
    ApiProxy proxy = probe.proxied();
    probe.tenure.controller("second", PortLease.class).reconcile((lease, request) -> Probe.DONE);
    probe.builder.watches(
        PortLease.class,
        (lease, workspace) -> {
          throw new AssertionError("a bug");
        });
    probe.start();
    List.of("a", "b").forEach(name -> world.create("acme", PortLease.class, name, ""));
    probe.awaitRuns("a", "b");
    assertThat(proxy.openWatches("portleases")).isOne();
  }

  @Test
  void aStatusThatCannotBeWrittenIsAFailure(World world) {
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    Probe probe = new Probe(world);
    probe.proxied().when(seen -> seen.has("/a/status"), passage -> passage.answer(405, "{}"));
    probe.start(
        (lease, request) ->
            request
                .applyStatus(Map.of("pool", "p"))
                .onFailure()
                .invoke(failure::complete)
                .replaceWith(Outcome.DONE));
    assertThat(World.resultOf(failure)).hasMessageContaining("405");
  }

  @Test
  void anOptionalKindThatIsAbsentDelaysNothing(World world) {
    world.create("acme", PortLease.class, "a", "");
    List<Availability> told = new CopyOnWriteArrayList<>();
    Probe probe = new Probe(world);
    probe.proxied();
    probe.builder.watches(
        Watch.raw(Kind.generic("example.com", "v1", "Nothing", "nothings", true))
            .optional((state, loop) -> told.add(state))
            .wakeNothing());
    probe.start();
    probe.awaitRuns("a");
    assertThat(told).containsExactly(Availability.ABSENT);
  }
}
