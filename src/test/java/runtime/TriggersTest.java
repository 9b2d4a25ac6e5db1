package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import bus.Caller;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.eventbus.EventBus;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Key;
import support.OnEachProvider;
import testkit.World;
import util.Contexts;
import verticles.Tenure;

/** Which changes run which keys. */
class TriggersTest {
  @OnEachProvider
  void namesakesInTwoWorkspacesNeverMeet(World world) {
    world.create("acme", PortLease.class, "a", "metadata: {labels: {team: red}}");
    world.create("acme", PortLease.class, "b", "");
    world.create("beta", PortLease.class, "a", "");
    Set<String> seen = ConcurrentHashMap.newKeySet();
    EventBus events = world.vertx().eventBus();
    events.consumer(
        "who",
        message ->
            message.reply(
                Caller.of(message) instanceof Caller.Reconcile run
                    ? run.workspace() + "/" + run.name() + run.labels()
                    : "host"));
    Probe probe = new Probe(world).reportingGone();
    probe.builder.workers(8);
    probe.start(
        (lease, request) ->
            Contexts.delay(world.vertx(), Duration.ofMillis(1))
                .chain(
                    () -> Contexts.uni(() -> events.request("who", "", request.deliveryOptions())))
                .chain(
                    who ->
                        request
                            .list(PortLease.class)
                            .invoke(all -> seen.add(who.body() + " sees " + all.size())))
                .replaceWith(Outcome.DONE));
    eventually(
        () ->
            assertThat(seen)
                .containsOnly(
                    world.path("acme") + "/a{team=red} sees 2",
                    world.path("acme") + "/b{} sees 2",
                    world.path("beta") + "/a{} sees 1"));
    assertThat(events.request("who", "").await().body()).isEqualTo("host");

    probe.runs.clear();
    String uid = world.get("acme", PortLease.class, "a").uid();
    world.patch("acme", PortLease.class, "a", "spec: {purpose: db}");
    probe.awaitRuns("a");
    world.delete("acme", PortLease.class, "a");
    probe.settle();
    probe.awaitRuns("a", "gone " + uid);
  }

  @OnEachProvider
  void aHundredEditsDuringARunCauseOneMore(World world) {
    world.create("acme", PortLease.class, "a", "");
    CompletableFuture<Void> gate = new CompletableFuture<>();
    AtomicLong watched = new AtomicLong();
    List<Long> generations = new CopyOnWriteArrayList<>();
    Probe probe = new Probe(world);
    probe
        .builder
        .workers(4)
        .watches(
            Watch.of(PortLease.class)
                .observe((lease, workspace, gone) -> watched.set(lease.generation()))
                .wakeNothing());
    probe.start(
        (lease, request) -> Probe.after(gate).invoke(() -> generations.add(lease.generation())));
    probe.awaitRuns("a");
    IntStream.range(0, 100)
        .forEach(n -> world.patch("acme", PortLease.class, "a", "spec: {purpose: p" + n + "}"));
    eventually(() -> assertThat(watched).hasValue(101));
    gate.complete(null);
    probe.settle();
    eventually(() -> assertThat(generations).containsExactly(1L, 101L));
  }

  @OnEachProvider
  void labelsAndStatusTriggerNothingUnlessOnlyTurnsTrue(World world) {
    world.create("acme", PortLease.class, "a", "metadata: {labels: {serve: 'yes'}}");
    world.create("acme", PortLease.class, "b", "");
    Probe probe = new Probe(world);
    probe.builder.only(lease -> lease.metadata().getLabels().containsKey("serve"));
    probe.start();
    probe.settle();
    world.patch("acme", PortLease.class, "a", "metadata: {labels: {other: x}}");
    world.patchStatus("acme", PortLease.class, "a", "pool: x");
    world.patch("acme", PortLease.class, "b", "metadata: {labels: {serve: 'yes'}}");
    probe.settle();
    probe.awaitRuns("a", "b");
  }

  @OnEachProvider
  void aControllerCannotWidenTheRuntimesScope(World world) {
    world.create("beta", PortLease.class, "outside", "");
    List<String> runs = new CopyOnWriteArrayList<>();
    Tenure tenure = world.tenure("controllers: []\nworkspaces: ['$root:acme']");
    tenure
        .controller("wide", PortLease.class)
        .workers(1)
        .inWorkspaces(any -> true)
        .reconcile((lease, request) -> Probe.DONE.invoke(() -> runs.add(lease.name())));
    world.start(tenure);
    world.create("acme", PortLease.class, "inside", "");
    eventually(() -> assertThat(runs).containsExactly("inside"));
  }

  @OnEachProvider
  void theOldUidIsGoneBeforeItsSuccessorRuns(World world) {
    world.create("acme", PortLease.class, "busy", "");
    CompletableFuture<Void> gate = new CompletableFuture<>();
    Set<String> watched = ConcurrentHashMap.newKeySet();
    Probe probe = new Probe(world).reportingGone();
    probe.builder.watches(
        Watch.of(PortLease.class)
            .observe((lease, workspace, gone) -> watched.add(lease.uid()))
            .wakeNothing());
    probe.start((lease, request) -> Probe.after(gate));
    probe.awaitRuns("busy");
    String old = world.create("acme", PortLease.class, "a", "").uid();
    world.delete("acme", PortLease.class, "a");
    String successor = world.create("acme", PortLease.class, "a", "").uid();
    eventually(() -> assertThat(watched).contains(successor));
    gate.complete(null);
    probe.awaitRuns("busy", "gone " + old, "a");
  }

  @OnEachProvider
  void anUpdateWakesItsOldAndNewTargetUnlessFiltered(World world) {
    List.of("x", "y").forEach(name -> world.create("acme", PortLease.class, name, ""));
    List<String> observed = new CopyOnWriteArrayList<>();
    Probe probe = new Probe(world);
    probe.builder.watches(
        Watch.of(SubnetLease.class)
            .observe(
                (link, workspace, gone) -> {
                  if (workspace.path().equals(world.path("acme"))) {
                    observed.add(link.spec().purpose());
                  }
                })
            .changed((before, after) -> after.spec().pool() == null)
            .map(
                (link, workspace) ->
                    link.spec() == null || link.spec().purpose() == null
                        ? List.of()
                        : List.of(Key.named(link.spec().purpose()))));
    probe.start();
    probe.settle();
    probe.runs.clear();
    world.create("acme", SubnetLease.class, "link", "spec: {purpose: x}");
    probe.awaitRuns("x");
    world.patch("acme", SubnetLease.class, "link", "spec: {purpose: 'y'}");
    probe.awaitRuns("x", "x", "y");
    world.patch("acme", SubnetLease.class, "link", "spec: {purpose: x, pool: quiet}");
    eventually(() -> assertThat(observed).containsExactly("x", "y", "x"));
    probe.settle();
    probe.awaitRuns("x", "x", "y");
  }

  @OnEachProvider
  void aDeletedChildWakesOnlyItsOwnOwner(World world) {
    String uid = world.create("acme", PortLease.class, "a", "").uid();
    world.create("beta", PortLease.class, "a", "");
    world.create(
        "acme",
        SubnetLease.class,
        "child",
        "metadata: {ownerReferences: [{apiVersion: socialweb.computer/v1alpha1, kind: PortLease, name: a, controller: true, uid: "
            + uid
            + "}]}");
    List<String> paths = new CopyOnWriteArrayList<>();
    Probe probe = new Probe(world);
    probe.builder.owns(SubnetLease.class);
    probe.start((lease, request) -> Probe.DONE.invoke(() -> paths.add(request.workspace().path())));
    eventually(() -> assertThat(paths).hasSize(2));
    paths.clear();
    world.delete("acme", SubnetLease.class, "child");
    eventually(() -> assertThat(paths).isNotEmpty());
    probe.settle();
    assertThat(paths).containsExactly(world.path("acme"));
  }

  @OnEachProvider
  void signalsSentBeforeTheStartAreMergedAndNotLost(World world) {
    String id = world.workspace("acme");
    Probe probe = new Probe(world);
    probe
        .builder
        .forward(
            "signal",
            Multi.createFrom().item("a a b"),
            text -> Stream.of(text.split(" ")).map(name -> Key.of(id, name)).toList())
        .gone((uid, request) -> Probe.DONE.invoke(() -> probe.runs.add(request.key().name())));
    probe.start();
    probe.settle();
    probe.awaitRuns("a", "b");
  }

  @OnEachProvider
  void aWorkspaceWithAThousandKeysDelaysAnotherByOne(World world) {
    String busy = world.workspace("acme");
    String quiet = world.workspace("beta");
    List<String> order = new CopyOnWriteArrayList<>();
    Tenure tenure = world.tenure("controllers: []");
    Controller<PortLease> controller =
        tenure
            .controller("fair", PortLease.class)
            .workers(1)
            .gone((uid, request) -> Probe.DONE.invoke(() -> order.add(request.key().workspace())))
            .reconcile((lease, request) -> Probe.DONE);
    IntStream.range(0, 1000).forEach(n -> controller.enqueue(Key.of(busy, "k" + n)));
    controller.enqueue(Key.of(quiet, "k"));
    world.start(tenure);
    eventually(() -> assertThat(order).hasSize(1001));
    assertThat(order.indexOf(quiet)).isBetween(0, 1);
  }

  @OnEachProvider
  void anIndexFollowsEditsAndOnlyDescendantsMayBeRead(World world) {
    world.create("acme:shop", SubnetLease.class, "one", "spec: {purpose: db}");
    world.create("acme:shop", SubnetLease.class, "two", "spec: {purpose: web}");
    world.create("acme", PortLease.class, "a", "");
    String parent = world.workspace("acme");
    AtomicReference<List<String>> found = new AtomicReference<>();
    Probe probe = new Probe(world);
    probe.builder.watches(
        Watch.of(SubnetLease.class)
            .index(
                "purpose",
                link -> Stream.ofNullable(link.spec()).map(SubnetLease.Spec::purpose).toList())
            .map((link, workspace) -> List.of(Key.of(parent, "a"))));
    probe.start(
        (lease, request) -> {
          assertThatThrownBy(() -> request.elsewhere(world.path("acme2")))
              .hasMessageContaining("not below");
          found.set(
              request
                  .elsewhere(world.path("acme:shop"))
                  .byIndex(SubnetLease.class, "purpose", "db")
                  .stream()
                  .map(SubnetLease::name)
                  .toList());
          return Uni.createFrom().item(new Outcome.After(Duration.ofSeconds(1)));
        });
    world.clock().advanceUntil(() -> List.of("one").equals(found.get()));
    world.patch("acme:shop", SubnetLease.class, "two", "spec: {purpose: db}");
    eventually(() -> assertThat(found).hasValue(List.of("one", "two")));
  }
}
