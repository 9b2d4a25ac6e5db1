package kube;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads, at kcp's base address, the Workspaces on a path that no watch shows. It walks each path
 * when it is first asked for, and all again in slow rounds. Confined to {@link Kube}'s context.
 */
final class KcpProbe {
  private static final int IN_FLIGHT = 8;
  private static final int MAX_SOUGHT = 50_000;

  /** What the probe works for. */
  interface Host {
    /** Whether the watches have yet to show what they can. */
    boolean loading();

    /** Whether a watch shows every child of this cluster. */
    boolean covers(String cluster);

    void found(String parent, String name, KcpTree.@Nullable Child child);

    /** All that can be read of the path that this cluster claims has been read. */
    void walked(String cluster, String hint);

    void idle();
  }

  /** A path to walk, for the cluster that claims it; with no cluster, for a controller. */
  private record Walk(String path, String cluster) {}

  private final Kube kube;
  private final KcpTree tree;
  private final KcpPaths paths;
  private final Host host;
  private final Backoff retry;
  private final Set<Walk> queue = new LinkedHashSet<>();
  private final Set<Walk> failed = new LinkedHashSet<>();
  private final Set<String> sought = new LinkedHashSet<>();

  /** Parents that refused in this round: one refusal stands for all their children. */
  private final Set<String> refusing = new HashSet<>();

  /** Workspaces that were read in this round, and those last read in the one before. */
  private Set<Key> fresh = new HashSet<>();

  private Set<Key> aging = new HashSet<>();
  private long roundTimer = -1;
  private long retryTimer = -1;
  private int failures;
  private int running;
  private boolean pumping;

  KcpProbe(Kube kube, KcpTree tree, KcpPaths paths, Host host, Duration recheck) {
    this.kube = kube;
    this.tree = tree;
    this.paths = paths;
    this.host = host;
    retry = new Backoff(Duration.ofMillis(100), recheck);
  }

  void start() {
    roundTimer = kube.vertx().setPeriodic(retry.max().toMillis(), id -> round());
  }

  void close() {
    kube.vertx().cancelTimer(roundTimer);
    kube.vertx().cancelTimer(retryTimer);
  }

  /** Tries to prove the path that a cluster claims. */
  void verify(String cluster) {
    String hint = paths.unproven(cluster);
    if (!hint.isEmpty()) {
      queue.add(new Walk(hint, cluster));
    }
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
    return take(new Walk(path, ""));
  }

  /** Starts as many queued walks as may run. */
  void pump() {
    if (pumping || kube.closed() || host.loading()) {
      return;
    }
    pumping = true;
    while (running < IN_FLIGHT && !queue.isEmpty()) {
      Walk walk = queue.iterator().next();
      queue.remove(walk);
      if (walk.cluster().isEmpty() || paths.unproven(walk.cluster()).equals(walk.path())) {
        running++;
        take(walk).subscribe().with(found -> ended(walk, null), failure -> ended(walk, failure));
      }
    }
    pumping = false;
    if (running == 0) {
      host.idle();
    }
  }

  private void round() {
    if (running > 0 || !queue.isEmpty()) {
      return;
    }
    // An error hides nothing: what was read stays until a round passes without one.
    if (failed.isEmpty()) {
      aging.removeAll(fresh);
      aging.forEach(key -> report(key, null));
      aging = fresh;
      fresh = new HashSet<>();
    }
    refusing.clear();
    paths.clusters().forEach(this::verify);
    sought.forEach(path -> queue.add(new Walk(path, "")));
    pump();
  }

  private Uni<Boolean> take(Walk walk) {
    List<String> names = List.of(walk.path().split(":", -1));
    return names.get(0).equals(Kcp.ROOT)
        ? descend(walk, Kcp.ROOT, names, 1)
        : Uni.createFrom().item(false);
  }

  private Uni<Boolean> descend(Walk walk, String parent, List<String> names, int depth) {
    if (depth == names.size() || parent.isEmpty()) {
      return Uni.createFrom().item(depth == names.size());
    }
    Key key = Key.of(parent, names.get(depth));
    // A binding may arrive before its Workspace does, so for a cluster the watch is not the end.
    boolean trusted = isWatched(key) || (walk.cluster().isEmpty() && host.covers(parent));
    return (trusted || refusing.contains(parent) ? done() : read(key))
        .chain(
            () -> {
              KcpTree.Child child = tree.child(parent, key.name());
              return child == null
                  ? Uni.createFrom().item(false)
                  : descend(walk, child.cluster(), names, depth + 1);
            });
  }

  private Uni<Void> read(Key key) {
    String workspaces = Kcp.at(kube.api().server(), key.workspace()) + Kcp.WORKSPACE.path("");
    return kube.api()
        .get(workspaces, key.name(), Kcp.KEYING)
        .invoke(
            found -> {
              fresh.add(key);
              report(key, found.map(object -> KcpTree.Child.of(object, false)).orElse(null));
            })
        .replaceWithVoid()
        .onFailure(e -> ApiException.hasCode(e, 403) || ApiException.hasCode(e, 404))
        .recoverWithUni(
            () -> {
              refusing.add(key.workspace());
              return done();
            });
  }

  private void report(Key key, KcpTree.@Nullable Child child) {
    if (!isWatched(key)) {
      host.found(key.workspace(), key.name(), child);
    }
  }

  private boolean isWatched(Key key) {
    KcpTree.Child child = tree.child(key.workspace(), key.name());
    return child != null && child.watched();
  }

  /** An error decides nothing: calling a path unverified would stop what runs under it. */
  private void ended(Walk walk, @Nullable Throwable failure) {
    running--;
    if (failure != null && !kube.closed()) {
      if (failed.isEmpty()) {
        retryTimer = kube.vertx().setTimer(retry.delay(++failures).toMillis(), id -> retryFailed());
      }
      failed.add(walk);
      if (failures > 2) {
        kube.report("cannot verify workspace paths: " + ApiException.advice(failure));
      }
    } else if (!walk.cluster().isEmpty()) {
      host.walked(walk.cluster(), walk.path());
    }
    if (running == 0 && queue.isEmpty() && failed.isEmpty()) {
      failures = 0;
    }
    pump();
  }

  private void retryFailed() {
    queue.addAll(failed);
    failed.clear();
    pump();
  }

  private static Uni<Void> done() {
    return Uni.createFrom().voidItem();
  }
}
