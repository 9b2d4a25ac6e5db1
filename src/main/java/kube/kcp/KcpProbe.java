package kube.kcp;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import kube.ApiException;
import kube.NotKnownException;
import kube.client.Failures;
import kube.workspaces.Kube;
import util.ExponentialBackoff;

/**
 * Reads, at kcp's base address, the Workspaces on a path that no watch shows. It walks each path
 * when it is first asked for, and all again in slow rounds. Confined to {@link Kube}'s context.
 */
final class KcpProbe {
  private static final int IN_FLIGHT = 8;
  private static final int MAX_SOUGHT = 50_000;

  /** How much of a cluster's children the watches show. */
  enum Cover {
    ALL,
    NONE,
    /** A watch that may show them has yet to give a lasting answer. */
    UNKNOWN
  }

  /** What the probe works for. */
  interface Listener {
    Cover coverOf(String cluster);

    /** Whether all else that a proof needs is known. */
    boolean canProve();

    /** The tree or the clusters have been told something. */
    void changed();
  }

  /**
   * A path to walk, for the cluster that gives it as its own; with no cluster, for a controller.
   */
  private record Walk(String path, String cluster) {}

  /** Where a walk ended: at a Workspace, or at the parent that showed no next one. */
  private record End(boolean found, String parent, boolean refused) {}

  private final Kube kube;
  private final KcpClusters clusters;
  private final Listener listener;
  private final ExponentialBackoff retry;
  private final Set<Walk> queue = new LinkedHashSet<>();
  private final Set<Walk> failed = new LinkedHashSet<>();
  private final Set<String> sought = new LinkedHashSet<>();

  /** Parents that refused in this round: one refusal stands for all their children. */
  private final Set<String> refusing = new HashSet<>();

  /** The paths that were read in this round, and those last read in the one before. */
  private Set<String> fresh = new HashSet<>();

  private Set<String> aging = new HashSet<>();
  private long retryTimer = -1;
  private int failures;
  private int running;
  private boolean pumping;

  KcpProbe(Kube kube, KcpClusters clusters, Listener listener, Duration recheck) {
    this.kube = kube;
    this.clusters = clusters;
    this.listener = listener;
    retry = new ExponentialBackoff(Duration.ofMillis(100), recheck);
  }

  void close() {
    kube.vertx().cancelTimer(retryTimer);
  }

  boolean idle() {
    return running == 0 && queue.isEmpty();
  }

  /** Tries to prove the path that a cluster gives. */
  void verify(String cluster, String hint) {
    queue.add(new Walk(hint, cluster));
  }

  /** Keeps a path fresh. Past the limit, the one that was asked for longest ago is dropped. */
  void seek(String path) {
    if (!sought.remove(path)) {
      queue.add(new Walk(path, ""));
    }
    sought.add(path);
    if (sought.size() > MAX_SOUGHT) {
      String oldest = sought.iterator().next();
      sought.remove(oldest);
      queue.remove(new Walk(oldest, ""));
    }
  }

  /** Walks a path now, ahead of the queue, and says whether a Workspace is at its end. */
  Uni<Boolean> exists(String path) {
    return walk(new Walk(path, "")).map(End::found).invoke(listener::changed);
  }

  /** Starts as many queued walks as may run. */
  void pump() {
    if (pumping || kube.watches().closed()) {
      return;
    }
    pumping = true;
    while (running < IN_FLIGHT && !queue.isEmpty()) {
      Walk walk = queue.iterator().next();
      queue.remove(walk);
      running++;
      walk(walk).subscribe().with(end -> ended(walk, end), failure -> failed(walk, failure));
    }
    pumping = false;
  }

  /** Call every {@code kcp.recheck}. */
  void round() {
    if (!idle()) {
      return;
    }
    // An error hides nothing: what was read stays until a round passes without one.
    if (failed.isEmpty()) {
      aging.removeAll(fresh);
      aging.forEach(path -> clusters.tree().read(path, null));
      aging = fresh;
      fresh = new HashSet<>();
    }
    refusing.clear();
    clusters.forEachUnproven(this::verify);
    sought.forEach(path -> queue.add(new Walk(path, "")));
  }

  /** Tries again at once what a watch that was not ready, or an error, has held up. */
  void retryFailed() {
    kube.vertx().cancelTimer(retryTimer);
    queue.addAll(failed);
    failed.clear();
  }

  private Uni<End> walk(Walk walk) {
    String path = walk.path();
    if (!Kcp.isPath(path) || !path.startsWith(Kcp.ROOT + ":")) {
      return Uni.createFrom().item(new End(false, "", false));
    }
    // A proof stands for all that is above it, whether or not that can be seen at present.
    String start = parentOf(path);
    while (!start.equals(Kcp.ROOT) && clusters.at(start) == null) {
      start = parentOf(start);
    }
    return descend(
        walk, start, start.equals(Kcp.ROOT) ? start : requireNonNull(clusters.at(start)));
  }

  private Uni<End> descend(Walk walk, String parent, String cluster) {
    int end = (walk.path() + ":").indexOf(':', parent.length() + 1);
    String path = walk.path().substring(0, end);
    KcpTree.Child known = clusters.tree().at(path);
    Cover cover = listener.coverOf(cluster);
    // A binding may arrive before its Workspace does, so for a cluster the watch is not the end.
    boolean trusted =
        (known != null && known.watched()) || (walk.cluster().isEmpty() && cover == Cover.ALL);
    return (trusted || refusing.contains(cluster)
            ? Uni.createFrom().voidItem()
            : read(cluster, path))
        .chain(
            () -> {
              KcpTree.Child child = clusters.tree().at(path);
              if (child == null
                  ? listener.coverOf(cluster) == Cover.UNKNOWN
                  : !listener.canProve()) {
                throw new NotKnownException("the Workspaces in " + parent + " cannot be read yet");
              } else if (child == null || path.equals(walk.path()) || !leadsOn(child, path)) {
                boolean refused = child == null && refusing.contains(cluster) && cover != Cover.ALL;
                return Uni.createFrom()
                    .item(new End(child != null && path.equals(walk.path()), parent, refused));
              }
              return descend(walk, path, child.cluster());
            });
  }

  /** A Workspace that names a cluster with another verified path is no way into that cluster. */
  private boolean leadsOn(KcpTree.Child child, String path) {
    KcpClusters.View view = clusters.of(child.cluster());
    return !child.cluster().isEmpty()
        && !child.cluster().equals(Kcp.ROOT)
        && (view == null || !view.identity().isProven() || view.identity().path().equals(path));
  }

  private Uni<Void> read(String cluster, String path) {
    String workspaces = Kcp.at(kube.api().server(), cluster) + Kcp.WORKSPACE.path("");
    return kube.api()
        .get(workspaces, path.substring(path.lastIndexOf(':') + 1), Kcp.KEYING)
        .invoke(
            found -> {
              fresh.add(path);
              clusters.tree().read(path, found.map(it -> KcpTree.Child.of(it, false)).orElse(null));
            })
        .replaceWithVoid()
        .onFailure(e -> ApiException.hasCode(e, 403) || ApiException.hasCode(e, 404))
        .recoverWithUni(
            () -> {
              refusing.add(cluster);
              return Uni.createFrom().voidItem();
            });
  }

  private void ended(Walk walk, End end) {
    running--;
    if (!walk.cluster().isEmpty()) {
      clusters.doubt(
          walk.cluster(), walk.path(), "this workspace's path is not verified: " + why(end));
    }
    if (idle() && failed.isEmpty()) {
      failures = 0;
    }
    listener.changed();
  }

  private static String why(End end) {
    if (end.parent().isEmpty()) {
      return "it is not below root";
    } else if (!end.refused()) {
      return "no Workspace in " + end.parent() + " leads to this cluster on this shard";
    }
    return end.parent().equals(Kcp.ROOT)
        ? "the operator may not read the Workspaces in root; its administrator must run"
            + " `tenure install`"
        : end.parent()
            + " does not show its Workspaces; there, accept the claim on Workspaces or let the"
            + " operator read them";
  }

  /** An error decides nothing: the cluster waits, and is not called unverified. */
  private void failed(Walk walk, Throwable failure) {
    running--;
    if (failed.isEmpty() && !kube.watches().closed()) {
      retryTimer =
          kube.vertx()
              .setTimer(
                  retry.delay(++failures).toMillis(),
                  id -> {
                    retryFailed();
                    listener.changed();
                  });
    }
    failed.add(walk);
    if (failures > 4 && !(failure instanceof NotKnownException)) {
      kube.problems().report("cannot verify workspace paths: " + Failures.advice(failure));
    }
    listener.changed();
  }

  private static String parentOf(String path) {
    return path.substring(0, path.lastIndexOf(':'));
  }
}
