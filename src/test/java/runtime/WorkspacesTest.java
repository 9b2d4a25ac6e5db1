package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static testkit.World.eventually;

import api.Cluster;
import api.Exported;
import api.PortLease;
import api.SubnetLease;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import kube.Key;
import standin.StandIn;
import support.KcpWorld;
import support.OnEachKcp;
import support.OnEachProvider;
import testkit.World;

/** Workspaces that come, go, or have no path yet. */
class WorkspacesTest {
  @OnEachKcp
  void aWatchedChangeWaitsForItsWorkspacesPath(KcpWorld world) {
    assumeTrue(world.isStandIn(), "only the stand-in can hold a binding back");
    List<String> woken = new CopyOnWriteArrayList<>();
    Probe probe = new Probe(world);
    probe
        .builder
        .watches(SubnetLease.class, (link, workspace) -> List.of(Key.named(link.spec().purpose())))
        .gone(
            (uid, request) ->
                Probe.DONE.invoke(
                    () -> woken.add(request.workspace().path() + "/" + request.key().name())));
    probe.start();
    probe.settle();
    world.unboundWorkspace("late");
    StandIn.get().holdReady(true);
    world.bind("late", Exported.APPLICATIONS, "applications");
    world.create("late", SubnetLease.class, "link", "spec: {purpose: target}");
    world.clock().skip(Duration.ofMillis(500));
    world.clock().skip(Duration.ofSeconds(1));
    assertThat(woken).isEmpty();
    StandIn.get().holdReady(false);
    eventually(() -> assertThat(woken).contains(world.path("late") + "/target"));
  }

  @OnEachProvider
  void aDeletedWorkspacesObjectsAreGoneUnderItsLastPath(World world) {
    String uid = world.create("beta", PortLease.class, "a", "").uid();
    Set<String> gone = ConcurrentHashMap.newKeySet();
    Probe probe = new Probe(world);
    probe.builder.gone(
        (old, request) ->
            Probe.DONE.invoke(() -> gone.add(old.orElse("") + request.workspace().path())));
    probe.start();
    probe.awaitRuns("a");
    world.deleteWorkspace("beta");
    eventually(() -> assertThat(gone).contains(uid + world.path("beta")));
  }

  @OnEachProvider
  void aWatchMayComeFromAnotherExport(World world) {
    world.create("acme", PortLease.class, "a", "");
    Probe probe = new Probe(world);
    probe.builder.watches(
        Watch.of(Cluster.class)
            .in(Exported.CLUSTERS)
            .map((cluster, workspace) -> List.of(Key.named(cluster.name()))));
    probe.start();
    probe.awaitRuns("a");
    world.create("acme", Cluster.class, "a", "");
    probe.awaitRuns("a", "a");
  }
}
