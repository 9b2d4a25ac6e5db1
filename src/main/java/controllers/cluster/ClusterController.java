package controllers.cluster;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import api.Cluster;
import api.Resource;
import bus.Change;
import bus.Grant;
import bus.Leases;
import controllers.Wiring;
import host.front.FrontClient;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kube.Key;
import kube.Workspace;
import runtime.Loop;
import runtime.Outcome;
import runtime.Request;
import settings.FrontSettings;
import util.Contexts;
import util.Unis;

/** Writes a Cluster's {@code status.front}, from memory: a run itself asks nobody anything. */
public final class ClusterController {
  private final FrontSettings settings;
  private final Leases leases;

  /** Whether the front serves each Cluster that has run. Only these need waking on a change. */
  private final Map<Key, Boolean> served = new HashMap<>();

  private PortGrants grants = new PortGrants();
  private FrontReading reading = FrontReading.NOT_SERVED;

  private ClusterController(FrontSettings settings, Leases leases) {
    this.settings = settings;
    this.leases = leases;
  }

  public static void install(Wiring wiring) {
    ClusterController clusters = new ClusterController(wiring.settings().front(), wiring.leases());
    wiring
        .controller("cluster", Cluster.class)
        .hostBound()
        .fieldManager(Resource.GROUP + "/cluster-front")
        .sharedStatus("front")
        .onAnyChange()
        .only(cluster -> !cluster.deleting())
        // Runs wait for both, so a restart rewrites no status from half of the facts.
        .onStart(clusters::followFront)
        .onStart(clusters::followGrants)
        .gone((uid, request) -> Unis.done().invoke(() -> clusters.served.remove(request.key())))
        .reconcile(clusters::reconcile);
  }

  private Uni<Outcome> reconcile(Cluster cluster, Request request) {
    Cluster.FrontStatus shown = cluster.status() == null ? null : cluster.status().front();
    if (!request.workspace().verified() && shown != null && shown.address() != null) {
      // An unverified path is unknown, not refused, so a Cluster that was served keeps its status.
      return Uni.createFrom().item(Outcome.DONE);
    }
    boolean isServed = request.workspace().matches(settings.workspaces());
    served.put(request.key(), isServed);
    Cluster.FrontStatus front =
        (isServed ? reading : FrontReading.NOT_SERVED)
            .statusOf(cluster.name(), grants.of(request.workspace(), cluster.name()));
    if (isServed && reading.problem() != null) {
      request.note("FrontNotReady", reading.problem());
    }
    return request.applyStatus(new Cluster.Status(front)).replaceWith(Outcome.DONE);
  }

  private Uni<?> followFront(Loop loop) {
    if (settings.workspaces().isEmpty()) {
      return Unis.done();
    }
    FrontClient client =
        new FrontClient(loop.vertx(), requireNonNull(settings.socket()), settings.timeout());
    FrontPoller poller = new FrontPoller(client, next -> frontChanged(next, loop));
    return Contexts.uni(() -> poller.start(loop.vertx(), settings.poll()));
  }

  private void frontChanged(FrontReading next, Loop loop) {
    reading = next;
    List<Key> concerned =
        served.entrySet().stream().filter(Map.Entry::getValue).map(Map.Entry::getKey).toList();
    concerned.forEach(key -> loop.enqueue(key, "front reading"));
  }

  private Uni<?> followGrants(Loop loop) {
    grants = new PortGrants();
    return leases.follow(LeaseKind.PORT, change -> grantChanged(change, loop));
  }

  private void grantChanged(Change change, Loop loop) {
    grants.apply(change);
    Grant grant = change.grant();
    Optional.ofNullable(grant.owner())
        .map(Grant.Owner::workspace)
        .or(() -> loop.workspaceAt(grant.key().workspace()).map(Workspace::id))
        .map(workspace -> Key.of(workspace, grant.key().cluster()))
        .filter(served::containsKey)
        .ifPresent(key -> loop.enqueue(key, "port grant"));
  }
}
