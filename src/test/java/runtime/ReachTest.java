package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static runtime.Driver.map;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.rbac.ClusterRole;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import kube.NotKnownException;
import support.ApiProxy;
import support.Logs;
import support.OnEachProvider;
import testkit.TenureTest;
import testkit.World;
import util.Unis;
import verticles.Tenure;

/** Which workspaces Tenure lists and caches, what rights that takes, and what a run may reach. */
class ReachTest {
  private static final String ROLE =
      """
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: maps}
      rules:
        - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, patch]}
      """;

  private final List<String> runs = new CopyOnWriteArrayList<>();

  @TenureTest
  void namedNamespacesNeedOnlyRolesAndOneThatIsForbiddenIsNamedAndHoldsUpNoOther(World world) {
    Logs logs = world.closing(new Logs());
    for (String workspace : List.of("", "a", "forbidden", "other")) {
      world.create(
          workspace, ConfigMap.class, "in-" + (workspace.isEmpty() ? "home" : workspace), "");
    }
    Tenure tenure =
        world
            .tenure("controllers: []\nworkspaces: [$root, '$root:a', '$root:forbidden']")
            .kubeconfig(world.account(Driver.file(world, ROLE), "", "a"));
    tenure
        .controller("maps", ConfigMap.class)
        .watches(Watch.of(Secret.class).optional().wakeNothing())
        .reconcile(
            (map, request) ->
                told(request.own(map("child")))
                    .chain(() -> told(request.get(Secret.class, "any")))
                    .invoke(() -> runs.add(request.key().name()))
                    .replaceWith(Outcome.DONE));

    world.start(tenure);

    eventually(
        () ->
            assertThat(runs)
                .filteredOn(run -> run.startsWith("in-"))
                .containsOnly("in-home", "in-a"));
    assertThat(runs)
        .anyMatch(run -> run.matches(".*cannot create.*configmaps.*"))
        .anyMatch(run -> run.contains("cannot list resource \"secrets\""));
    eventually(
        () ->
            assertThat(logs.warnings())
                .anyMatch(
                    line ->
                        line.contains("cannot list resource \"configmaps\"")
                            && line.contains(world.workspace("forbidden"))));
    assertThat(logs.warnings()).noneMatch(line -> line.contains("cluster scope"));
  }

  @TenureTest
  void namespacesChosenByLabelComeAndGoAndLeavingIsNoDeletion(World world) {
    world.labelWorkspace("acme", "serve", "yes");
    String kept = world.create("beta", PortLease.class, "b", "").uid();
    Probe probe = new Probe(world, "namespaceSelector: serve=yes").reportingGone();
    ApiProxy proxy = probe.proxied();
    probe.start();
    probe.settle();
    assertThat(probe.runs).isEmpty();

    world.labelWorkspace("beta", "serve", "yes");
    probe.awaitRuns("b");
    world.labelWorkspace("beta", "serve", null);
    eventually(() -> assertThat(proxy.openWatches(world.workspace("beta"))).isZero());
    world.create("beta", PortLease.class, "c", "");
    probe.settle();
    assertThat(probe.runs).containsExactly("b");

    world.labelWorkspace("beta", "serve", "yes");
    eventually(() -> assertThat(probe.runs).containsExactlyInAnyOrder("b", "b", "c"));
    world.deleteWorkspace("beta");
    eventually(() -> assertThat(probe.runs).contains("gone " + kept));
    assertThat(proxy.seen(seen -> seen.has("v1alpha1/portleases"))).isEmpty();
  }

  /** One HTTP/2 connection to the API server carries a hundred watches. */
  @TenureTest
  void moreNamespacesThanOneConnectionHasStreamsAreAllWatched(World world) {
    List<String> many = IntStream.range(0, 260).mapToObj(n -> "n" + n).toList();
    Probe probe =
        new Probe(
            world, "workspaces: " + many.stream().map(name -> "'$root:" + name + "'").toList());
    probe.start();

    for (String workspace : List.of("n0", "n64", "n128", "n192", "n259")) {
      world.create(workspace, PortLease.class, workspace, "");
    }

    eventually(() -> assertThat(probe.runs).hasSize(5));
  }

  @OnEachProvider
  void anUnservedWorkspaceIsCachedOnlyForAControllerThatDeclaresIt(World world) {
    world.create("acme:shop", SubnetLease.class, "below", "");
    Function<Request, Uni<List<SubnetLease>>> below =
        request ->
            Uni.createFrom()
                .item(request.elsewhere(world.path("acme:shop")).list(SubnetLease.class));

    Driver plain = new Driver(world, "workspaces: ['$root:acme', '$root:unused:*']");
    plain.builder.watches(
        Watch.of(SubnetLease.class)
            .observe((lease, workspace, gone) -> runs.add(lease.name()))
            .wakeNothing());
    plain.start();

    eventually(
        () -> assertThatThrownBy(() -> plain.run(below)).hasMessageContaining("is not served"));
    world.create("acme:shop", SubnetLease.class, "later", "");
    world.create("acme", SubnetLease.class, "served", "");
    eventually(() -> assertThat(runs).contains("served"));
    assertThat(runs).doesNotContain("later");

    world.stop(plain.tenure);
    Driver declared = new Driver(world, "workspaces: ['$root:acme']");
    declared
        .builder
        .readsUnder(own -> List.of())
        .watches(Watch.of(SubnetLease.class).wakeNothing());
    declared.start();
    eventually(() -> assertThat(declared.run(below)).hasSize(2));
  }

  @TenureTest
  void aClusterScopedKindIsReadOnlyIfDeclaredAndNeverWritten(World world) {
    String shared = world.name() + "-shared";
    world.create("", ClusterRole.class, shared, "");
    Driver driver = new Driver(world);
    driver
        .builder
        .readsClusterScoped(ClusterRole.class)
        .refersTo(Watch.of(ClusterRole.class), lease -> shared)
        .watches(Watch.of(Namespace.class).wakeNothing())
        .readsUnder(own -> List.of("root"));
    driver.start();
    String acme = world.workspace("acme");

    ClusterRole role = driver.get(ClusterRole.class, shared).orElseThrow();
    assertThat(driver.list(ClusterRole.class)).contains(role);
    assertThat(
            driver.<Optional<Namespace>>run(
                request ->
                    Uni.createFrom().item(request.elsewhere("root").get(Namespace.class, acme))))
        .isPresent();
    assertThat(driver.<String>run(request -> Uni.createFrom().item(request.namespace())))
        .isEqualTo(acme);
    for (Function<Request, Uni<Object>> undeclared :
        List.<Function<Request, Uni<Object>>>of(
            request -> request.get(Namespace.class, acme).map(any -> any),
            request -> request.list(Namespace.class).map(any -> any),
            request -> Uni.createFrom().item(request.cache().list(Namespace.class)))) {
      assertThatThrownBy(() -> driver.run(undeclared))
          .hasMessageContaining("readsClusterScoped(Namespace.class)");
    }
    assertThatThrownBy(() -> driver.run(request -> request.delete(role)))
        .hasMessageContaining("may write");
    assertThatThrownBy(() -> driver.run(request -> request.get(ConfigMap.class, "default", "x")))
        .hasMessageContaining("outside");

    world.writes();
    int before = driver.runs.get();
    world.patch("", ClusterRole.class, shared, "metadata: {labels: {changed: x}}");
    eventually(() -> assertThat(driver.runs.get()).isGreaterThan(before));
  }

  @TenureTest
  void aClusterScopedOwnerReachesOnlyServedNamespaces(World world) {
    String name = world.name() + "-owner";
    List<String> namespaces = List.of(world.workspace("acme"), "default", world.name());
    world.create("", ClusterRole.class, name, "");
    Tenure tenure =
        world
            .tenure("controllers: []\nworkspaces: [root, '$root:*']")
            .kubeconfig(world.adminKubeconfig());
    tenure
        .controller("roles", ClusterRole.class)
        .fields("metadata.name=" + name)
        .owns(ConfigMap.class)
        .reconcile(
            (role, request) ->
                Unis.each(
                        namespaces,
                        namespace ->
                            told(
                                request.own(
                                    map("child")
                                        .edit()
                                        .editMetadata()
                                        .withNamespace(namespace)
                                        .endMetadata()
                                        .build())))
                    .chain(() -> request.children(ConfigMap.class))
                    .invoke(children -> runs.add("children: " + children.size()))
                    .replaceWith(Outcome.DONE));
    world.start(tenure);

    eventually(() -> assertThat(runs).contains("children: 1"));
    assertThat(runs)
        .contains(
            "the namespace default is not one that Tenure serves",
            "the namespace " + world.name() + " is not one that Tenure serves");
    world.delete("acme", ConfigMap.class, "child");
    eventually(() -> world.get("acme", ConfigMap.class, "child"));
  }

  private Uni<?> told(Uni<?> call) {
    return call.onFailure(failure -> !(failure instanceof NotKnownException))
        .invoke(failure -> runs.add(failure.getMessage()))
        .onFailure(failure -> !(failure instanceof NotKnownException))
        .recoverWithNull();
  }
}
