package kube.kcp;

import static java.util.Objects.requireNonNull;

import api.Exported;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import kube.Workspace;
import kube.watch.Endpoints;
import kube.watch.Reflector;
import kube.workspaces.Kube;
import kube.workspaces.TreeUpdate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.KcpSettings;
import util.Broadcast;
import util.Contexts;
import util.Retrying;

/**
 * Joins all that is watched of kcp itself into one account of its workspaces: endpoints, bindings,
 * Workspaces and what earlier runs recorded. Its state changes on {@link Kube}'s context.
 */
final class KcpDirectory implements KcpClusters.Context, KcpExport.Listener, KcpProbe.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(KcpDirectory.class);

  /** How long a cluster that has left its shard may take to show on another. */
  private static final Duration TRANSIT = Duration.ofMinutes(10);

  final KcpClusters clusters = new KcpClusters(this);
  final KcpProbe probe;
  final KcpPolicies policies;

  private final Kube kube;
  private final KcpSettings settings;
  private final Map<String, KcpExport> exports = new ConcurrentHashMap<>();
  private final KcpEndpoints endpoints;
  private final KcpWorkspaces workspaces;
  private final IdentityStore store;
  private final Retrying recall;
  private final Broadcast<List<TreeUpdate>> treeChanges;
  private final List<TreeUpdate> unsentNodes = new ArrayList<>();
  private final Map<String, List<Workspace>> unsentEngagements = new HashMap<>();
  private final Map<String, Instant> transitEnds = new HashMap<>();
  private final Map<String, Boolean> unreachable = new HashMap<>();

  /** Addresses that a cluster has left with its bindings. */
  private final Set<String> vacated = new HashSet<>();

  private @Nullable Endpoints claimedAt;
  private long roundTimer = -1;
  private volatile String problem = "";
  private boolean recalled;
  private boolean deciding;
  private boolean listed;
  private boolean statesChanged;
  private boolean again;
  private boolean settling;

  KcpDirectory(Kube kube, KcpSettings settings) {
    this.kube = kube;
    this.settings = settings;
    endpoints = new KcpEndpoints(kube, settings);
    probe = new KcpProbe(kube, clusters, this, settings.recheck());
    store = new IdentityStore(kube);
    policies = new KcpPolicies(kube, this::changed);
    recall = kube.problems().retrying("cannot read the workspaces' identities", this::load);
    treeChanges = new Broadcast<>(kube.context(), this::replayTree);
    workspaces =
        new KcpWorkspaces(
            kube,
            clusters.tree(),
            root ->
                Optional.of(export(Exported.APPLICATIONS).schemasAt(root).absence(Kcp.WORKSPACE)),
            this::changed,
            () -> changed(true));
  }

  /** An export is followed from its first use. Safe from any thread. */
  KcpExport export(String name) {
    KcpExport known = exports.get(name);
    return known != null ? known : exports.computeIfAbsent(name, this::newExport);
  }

  /** The export that is followed in place of this one. Safe from any thread. */
  String servedBy(String export) {
    boolean missing = export.equals(Exported.POLICY) && !endpoints.hadPolicyExport();
    return missing ? Exported.APPLICATIONS : export;
  }

  Multi<List<TreeUpdate>> tree() {
    export(Exported.APPLICATIONS);
    return treeChanges.stream();
  }

  /** What keeps new workspaces from being served as they should be. Safe from any thread. */
  String problem() {
    return problem;
  }

  Future<?> close() {
    kube.vertx().cancelTimer(roundTimer);
    recall.cancel();
    policies.close();
    endpoints.close();
    probe.close();
    exports.values().forEach(KcpExport::close);
    return store.close();
  }

  private KcpExport newExport(String name) {
    KcpExport export =
        new KcpExport(kube, name, () -> endpoints.nameOf(name), this, () -> clusters.engaged(name));
    Contexts.later(kube.context(), () -> follow(name, export));
    return export;
  }

  private void follow(String name, KcpExport export) {
    if (kube.watches().closed()) {
      return;
    } else if (roundTimer < 0) {
      roundTimer = kube.vertx().setPeriodic(settings.recheck().toMillis(), id -> round());
      export(Exported.APPLICATIONS);
      endpoints.follow(Kcp.ROOT_EXPORT, workspaces::followRoot);
      recall.request();
      policies.start();
    }
    endpoints.follow(name, export::follow);
  }

  private Uni<?> load() {
    return store
        .load()
        .invoke(
            identities -> {
              identities.forEach(clusters::recall);
              recalled = true;
              changed();
            });
  }

  private void round() {
    Instant now = Instant.now();
    transitEnds.forEach(
        (cluster, end) -> {
          if (end.isBefore(now)) {
            clusters.endTransit(cluster);
          }
        });
    transitEnds.keySet().removeIf(cluster -> !clusters.isInTransit(cluster));
    exports.values().forEach(KcpExport::reportSchemas);
    unreachable.replaceAll((shard, was) -> false);
    for (KcpExport export : exports.values()) {
      export
          .bindings()
          .byRoot()
          .forEach(
              (root, at) ->
                  unreachable.merge(Endpoints.shardOf(root), !at.current(), Boolean::logicalOr));
    }
    unreachable.forEach(kube.meters()::shardUnreachable);
    probe.round();
    changed();
  }

  @Override
  public void changed() {
    changed(false);
  }

  /** Brings everything up to date with what has been told. What that causes is folded in. */
  @Override
  public void changed(boolean states) {
    statesChanged |= states;
    again = true;
    if (!settling && !kube.watches().closed()) {
      settling = true;
      try {
        while (again) {
          again = false;
          settle();
        }
      } finally {
        settling = false;
      }
    }
  }

  private void settle() {
    KcpExport applications = export(Exported.APPLICATIONS);
    Endpoints readable = applications.readable();
    if (readable != null && !readable.equals(claimedAt)) {
      claimedAt = readable;
      workspaces.followClaimed(readable);
    }
    problem = endpoints.problem().isEmpty() ? workspaces.rootProblem() : endpoints.problem();
    kube.problems().report(problem);
    if (!deciding && recalled && policies.tried() && !workspaces.loading()) {
      deciding = true;
      clusters.open();
    } else if (!deciding) {
      return;
    }
    if (statesChanged) {
      statesChanged = false;
      clusters.reviewAll();
      probe.retryFailed();
    }
    clusters.settle();
    probe.pump();
    send();
    // Until the first paths are decided, a controller would take them for missing.
    if (listed || (probe.idle() && !again)) {
      if (!listed) {
        listed = true;
        treeChanges.send(List.of(new TreeUpdate.Listed()));
      }
      exports.values().forEach(this::forgetUnused);
      boolean reachable = exports.values().stream().anyMatch(KcpExport::isReachable);
      exports.values().forEach(export -> export.publish(reachable));
    }
  }

  private void send() {
    if (!unsentNodes.isEmpty()) {
      treeChanges.send(List.copyOf(unsentNodes));
      unsentNodes.clear();
    }
    unsentEngagements.forEach((export, engaged) -> export(export).announce(engaged));
    unsentEngagements.clear();
  }

  /** A withdrawn endpoint is needed while a cluster is there, or may be for all that is known. */
  private void forgetUnused(KcpExport export) {
    for (String root : export.withdrawn()) {
      String shard = Endpoints.shardOf(root);
      Reflector bindings = export.bindings().byRoot().get(root);
      if (bindings == null || !bindings.tried()) {
        continue;
      }
      if (bindings.current()
          ? bindings.workspaces().stream().noneMatch(cluster -> isAt(cluster, shard))
          : vacated.contains(shard) && !clusters.isAnyAt(shard)) {
        endpoints.forget(root);
      } else if (!bindings.current()) {
        kube.problems()
            .report(
                ("the withdrawn endpoint at %s does not answer, so nothing is swept; if its shard is"
                        + " gone for good, name it in kcp.retiredShards")
                    .formatted(shard));
      }
    }
  }

  private boolean isAt(String cluster, String shard) {
    KcpClusters.View view = clusters.of(cluster);
    return view != null && view.identity().shard().equals(shard);
  }

  private List<List<TreeUpdate>> replayTree() {
    List<TreeUpdate> known = new ArrayList<>();
    clusters.tree().forEach((path, child) -> known.add(updateOf(path, child)));
    if (listed) {
      known.add(new TreeUpdate.Listed());
    }
    return List.of(known);
  }

  private static TreeUpdate updateOf(String path, KcpTree.@Nullable Child child) {
    return child == null
        ? new TreeUpdate.Removed(path)
        : new TreeUpdate.Node(
            path, child.cluster(), child.ready(), child.deleting(), child.labels());
  }

  @Override
  public void bound(String cluster, KcpBinding binding) {
    clusters.bound(cluster, binding);
  }

  @Override
  public void unbound(String cluster, KcpBinding binding, boolean taken) {
    clusters.unbound(cluster, binding, taken);
    if (taken) {
      transitEnds.put(cluster, Instant.now().plus(TRANSIT));
    }
  }

  @Override
  public KcpProbe.Cover coverOf(String cluster) {
    KcpExport applications = export(Exported.APPLICATIONS);
    KcpClusters.View view = clusters.of(cluster);
    KcpProbe.Cover ofRoot =
        cluster.equals(Kcp.ROOT) ? workspaces.coverOfRoot() : KcpProbe.Cover.NONE;
    if (ofRoot != KcpProbe.Cover.NONE) {
      return ofRoot;
    } else if (view != null && view.of(Exported.APPLICATIONS).anyMatch(KcpBinding::showsChildren)) {
      return workspaces.coverAt(view.identity().shard());
    }
    return applications.bindings().awaits(view == null ? null : view.identity().shard())
        ? KcpProbe.Cover.UNKNOWN
        : KcpProbe.Cover.NONE;
  }

  @Override
  public boolean canProve() {
    return workspaces.knowsShards();
  }

  @Override
  public boolean knowsBindings(String export, String shard) {
    KcpExport followed = exports.get(export);
    return followed != null && followed.bindings().knows(shard);
  }

  @Override
  public boolean isCurrent(String export, String shard) {
    return export(export).isCurrent(shard);
  }

  @Override
  public boolean mayBeAt(String shardName, String address) {
    return workspaces.mayBeAt(shardName, address);
  }

  @Override
  public void verify(String cluster, String hint) {
    probe.verify(cluster, hint);
  }

  @Override
  public void identityChanged(
      String cluster, @Nullable KcpIdentity before, @Nullable KcpIdentity after) {
    if (Objects.equals(before, after)) {
      return;
    }
    store.changed(cluster, before, after);
    if (after != null && (before == null || !before.shard().equals(after.shard()))) {
      if (before != null) {
        LOG.info("The cluster {} is now at {}", cluster, after.shard());
        vacated.add(before.shard());
      }
      kube.placed(cluster);
    }
    kube.rescoped(cluster);
  }

  @Override
  public void engaged(String cluster, Set<String> changed) {
    for (String export : changed) {
      Workspace workspace = requireNonNull(clusters.of(cluster)).byExport().get(export);
      unsentEngagements.computeIfAbsent(export, any -> new ArrayList<>()).add(workspace);
      if (!requireNonNull(workspace).verified()
          && workspace.path().equals(settings.providerWorkspace().path())) {
        kube.problems()
            .report(
                "the cluster %s gives the provider's path as its own, which can keep kcp from finding"
                        .formatted(cluster)
                    + " the exports; nothing is freed because of it");
      }
    }
  }

  @Override
  public void nodeChanged(String path, KcpTree.@Nullable Child child) {
    unsentNodes.add(updateOf(path, child));
  }

  @Override
  public void duplicate(String cluster, String ignoredShard) {
    kube.problems()
        .report(
            "a second cluster named %s is at %s, and is not served while the first exists"
                .formatted(cluster, ignoredShard));
  }
}
