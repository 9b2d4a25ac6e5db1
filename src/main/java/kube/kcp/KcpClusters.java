package kube.kcp;

import static java.util.Objects.requireNonNull;

import api.Exported;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * Decides what each logical cluster is: which shard it is on, and whether its path is verified.
 *
 * <p>A path is proven when two sides agree: the Workspace at that path names the cluster, and the
 * cluster's own binding names the path. So nobody can pull another's cluster under a path of their
 * own, or give their cluster another's path. A proof then lasts, over restarts too, until its
 * bindings are gone or another Workspace has the path; that a Workspace cannot be seen ends none.
 *
 * <p>No I/O. The lookups are safe from any thread, and all else is confined to one.
 */
final class KcpClusters {
  /** What the decisions depend on, and who is told of them. */
  interface Context {
    /** Whether all of an export's bindings at a shard are known here. */
    boolean knowsBindings(String export, String shard);

    /** Whether the export's slice names the shard. */
    boolean isCurrent(String export, String shard);

    /** Whether a shard of this name may have this address. */
    boolean mayBeAt(String shardName, String address);

    /** A path needs to be looked for, after which {@link #doubt} is called. */
    void verify(String cluster, String hint);

    void identityChanged(String cluster, @Nullable KcpIdentity before, @Nullable KcpIdentity after);

    /** The cluster is now a workspace of these exports, or another one than before. */
    void engaged(String cluster, Set<String> exports);

    void nodeChanged(String path, KcpTree.@Nullable Child child);

    void duplicate(String cluster, String ignoredShard);
  }

  /** One cluster at one moment. Immutable. */
  record View(KcpIdentity identity, List<KcpBinding> bindings, Map<String, Workspace> byExport) {
    Stream<KcpBinding> of(String export) {
      return bindings.stream().filter(binding -> binding.export().equals(export));
    }
  }

  private record Doubt(String hint, String why) {}

  private final Context context;
  private final KcpTree tree = new KcpTree(this::nodeChanged);

  /** The bindings under each name, on whichever shard. */
  private final Map<String, List<KcpBinding>> seen = new HashMap<>();

  private final Map<String, View> views = new ConcurrentHashMap<>();
  private final Map<String, String> byPath = new ConcurrentHashMap<>();
  private final Map<String, Doubt> doubts = new HashMap<>();

  /** Clusters whose bindings were taken off their shard without being deleted. */
  private final Set<String> inTransit = ConcurrentHashMap.newKeySet();

  private final Set<String> due = new LinkedHashSet<>();
  private boolean open;

  KcpClusters(Context context) {
    this.context = context;
  }

  KcpTree tree() {
    return tree;
  }

  @Nullable View of(String cluster) {
    return views.get(cluster);
  }

  /** The cluster that has proven this path, or null. */
  @Nullable String at(String path) {
    return byPath.get(path);
  }

  List<Workspace> engaged(String export) {
    return views.values().stream()
        .flatMap(view -> Stream.ofNullable(view.byExport().get(export)))
        .toList();
  }

  boolean isInTransit(String cluster) {
    return inTransit.contains(cluster);
  }

  boolean isAnyAt(String shard) {
    return views.values().stream().anyMatch(view -> view.identity().shard().equals(shard));
  }

  /** Takes what an earlier run established. Call before {@link #open}. */
  void recall(String cluster, KcpIdentity identity) {
    publish(cluster, new View(identity, List.of(), Map.of()));
  }

  /** Starts deciding, now that the first lists are in, so that the oldest binding wins a name. */
  void open() {
    open = true;
    reviewAll();
  }

  void bound(String cluster, KcpBinding binding) {
    List<KcpBinding> all = new ArrayList<>(seen.getOrDefault(cluster, List.of()));
    KcpBinding next = binding;
    for (Iterator<KcpBinding> each = all.iterator(); each.hasNext(); ) {
      KcpBinding old = each.next();
      if (isSame(old, binding)) {
        next = binding.after(old);
        each.remove();
      }
    }
    all.add(next);
    seen.put(cluster, List.copyOf(all));
    due.add(cluster);
  }

  /** With {@code taken}, the binding vanished without being deleted, as in a migration. */
  void unbound(String cluster, KcpBinding binding, boolean taken) {
    List<KcpBinding> rest =
        seen.getOrDefault(cluster, List.of()).stream().filter(b -> !isSame(b, binding)).toList();
    seen.compute(cluster, (same, old) -> rest.isEmpty() ? null : rest);
    View view = views.get(cluster);
    if (taken && view != null && view.identity().shard().equals(binding.shard())) {
      inTransit.add(cluster);
    }
    due.add(cluster);
  }

  /** Gives up on a cluster's bindings showing on another shard. */
  void endTransit(String cluster) {
    if (inTransit.remove(cluster)) {
      due.add(cluster);
    }
  }

  /** Lets a cluster go by a hint that cannot be proven. */
  void doubt(String cluster, String hint, String why) {
    doubts.put(cluster, new Doubt(hint, why));
    due.add(cluster);
  }

  /** Calls back with each cluster that has a binding whose path is not verified. */
  void forEachUnproven(BiConsumer<String, String> action) {
    views.forEach(
        (cluster, view) ->
            hintOf(view.identity(), view.bindings())
                .ifPresent(hint -> action.accept(cluster, hint)));
  }

  /** Call when the endpoints, their states or the shards have changed. */
  void reviewAll() {
    due.addAll(seen.keySet());
    due.addAll(views.keySet());
  }

  /** Decides again for each cluster that something has happened to. */
  void settle() {
    while (open && !due.isEmpty()) {
      String cluster = due.iterator().next();
      due.remove(cluster);
      review(cluster);
    }
  }

  private void nodeChanged(String path, KcpTree.@Nullable Child child) {
    context.nodeChanged(path, child);
    if (child != null) {
      Stream.of(child.cluster(), byPath.getOrDefault(path, ""))
          .filter(cluster -> seen.containsKey(cluster) || views.containsKey(cluster))
          .forEach(due::add);
    }
  }

  private void review(String cluster) {
    View before = views.get(cluster);
    KcpIdentity old = before == null ? null : before.identity();
    List<KcpBinding> all = seen.getOrDefault(cluster, List.of());
    Map<String, String> anchors = anchors(cluster, old, all);
    String shard = shardOf(old, anchors, all);
    if (shard == null) {
      doubts.remove(cluster);
      publish(cluster, null);
      context.identityChanged(cluster, old, null);
      return;
    } else if (old == null || !shard.equals(old.shard())) {
      inTransit.remove(cluster);
    }
    List<KcpBinding> local = all.stream().filter(each -> each.shard().equals(shard)).toList();
    all.stream()
        .filter(each -> !each.shard().equals(shard) && !anchors.containsKey(each.uid()))
        .forEach(other -> context.duplicate(cluster, other.shard()));
    KcpIdentity identity = prove(cluster, shard, anchors.isEmpty() ? null : old, anchors, local);
    Map<String, Workspace> byExport = workspaces(cluster, identity, local);
    publish(cluster, new View(identity, local.size() == all.size() ? all : local, byExport));
    context.identityChanged(cluster, old, identity);
    Set<String> engaged = new HashSet<>(byExport.keySet());
    engaged.removeIf(
        e -> before != null && Objects.equals(byExport.get(e), before.byExport().get(e)));
    context.engaged(cluster, engaged);
  }

  /** The identity's bindings, less those that are known to be gone. */
  private Map<String, String> anchors(
      String cluster, @Nullable KcpIdentity identity, List<KcpBinding> all) {
    Map<String, String> anchors = new HashMap<>(identity == null ? Map.of() : identity.bindings());
    if (identity != null && !inTransit.contains(cluster)) {
      anchors
          .entrySet()
          .removeIf(
              anchor ->
                  all.stream().noneMatch(binding -> binding.uid().equals(anchor.getKey()))
                      && context.knowsBindings(anchor.getValue(), identity.shard()));
    }
    return anchors;
  }

  /** A cluster stays where it is, unless its own bindings are to be had only somewhere else. */
  private @Nullable String shardOf(
      @Nullable KcpIdentity old, Map<String, String> anchors, List<KcpBinding> all) {
    String was = old == null ? "" : old.shard();
    return all.stream()
        .filter(binding -> anchors.isEmpty() || anchors.containsKey(binding.uid()))
        .filter(
            binding -> binding.shard().equals(was) || canLeave(was, binding.shard(), anchors, all))
        .min(
            Comparator.comparing(
                    (KcpBinding each) -> !context.isCurrent(each.export(), each.shard()))
                .thenComparing(each -> !each.shard().equals(was))
                .thenComparing(KcpBinding::created))
        .map(KcpBinding::shard)
        .orElse(anchors.isEmpty() ? null : was);
  }

  /**
   * Exports learn a shard's new address one by one. A cluster that went with the first would seem
   * to have unbound the others, and all its objects of their kinds would seem deleted.
   */
  private boolean canLeave(
      String was, String to, Map<String, String> anchors, List<KcpBinding> all) {
    return all.stream()
        .filter(left -> left.shard().equals(was) && anchors.containsKey(left.uid()))
        .filter(
            left -> all.stream().noneMatch(b -> b.uid().equals(left.uid()) && b.shard().equals(to)))
        .noneMatch(
            left ->
                context.isCurrent(left.export(), was) || !context.knowsBindings(left.export(), to));
  }

  private KcpIdentity prove(
      String cluster,
      String shard,
      @Nullable KcpIdentity old,
      Map<String, String> anchors,
      List<KcpBinding> local) {
    boolean lasts = old != null && old.isProven() && !isSuperseded(cluster, old);
    String path = lasts ? requireNonNull(old).path() : "";
    String workspace = lasts ? requireNonNull(old).workspace() : "";
    boolean fixed = lasts && local.stream().anyMatch(each -> anchors.containsKey(each.uid()));
    for (KcpBinding binding : local) {
      String prover = proverOf(cluster, shard, binding.hint());
      if (prover != null && !fixed && !prover.equals(workspace)) {
        path = binding.hint();
        workspace = prover;
        anchors.clear();
      }
      if (workspace.equals(prover)) {
        anchors.put(binding.uid(), binding.export());
        fixed = true;
      }
    }
    if (path.isEmpty()) {
      local.forEach(binding -> anchors.put(binding.uid(), binding.export()));
    }
    KcpIdentity identity = new KcpIdentity(shard, path, workspace, anchors);
    return identity.equals(old) ? requireNonNull(old) : identity;
  }

  private boolean isSuperseded(String cluster, KcpIdentity identity) {
    KcpTree.Child child = tree.at(identity.path());
    return !cluster.equals(byPath.get(identity.path()))
        || (child != null && !child.uid().equals(identity.workspace()));
  }

  /**
   * The uid of the Workspace that proves a path. One that is being deleted may outlive its name.
   */
  private @Nullable String proverOf(String cluster, String shard, String path) {
    if (path.equals(Kcp.ROOT)) {
      return cluster.equals(Kcp.ROOT) && context.mayBeAt("", shard) ? Kcp.ROOT : null;
    }
    KcpTree.Child child = tree.at(path);
    return child != null
            && child.cluster().equals(cluster)
            && !child.deleting()
            && context.mayBeAt(child.shard().isEmpty() ? "?" : child.shard(), shard)
        ? child.uid()
        : null;
  }

  private Map<String, Workspace> workspaces(
      String cluster, KcpIdentity identity, List<KcpBinding> local) {
    Map<String, Workspace> byExport = new HashMap<>();
    Workspace verified = new Workspace(cluster, identity.path(), true);
    Doubt doubt = doubts.get(cluster);
    for (KcpBinding binding : local.stream().filter(KcpBinding::ready).toList()) {
      if (covers(identity, binding)) {
        byExport.put(binding.export(), verified);
      } else if (doubt != null) {
        byExport.putIfAbsent(
            binding.export(), new Workspace(cluster, doubt.hint(), false, doubt.why()));
      }
    }
    Optional<String> hint = hintOf(identity, local);
    if (hint.isEmpty()) {
      doubts.remove(cluster);
    } else if (doubt == null || !doubt.hint().equals(hint.get())) {
      context.verify(cluster, hint.get());
    }
    return Map.copyOf(byExport);
  }

  private void publish(String cluster, @Nullable View view) {
    View before = view == null ? views.remove(cluster) : views.put(cluster, view);
    KcpIdentity old = before == null ? null : before.identity();
    KcpIdentity now = view == null ? null : view.identity();
    if (old != null && (now == null || !now.path().equals(old.path()))) {
      byPath.remove(old.path(), cluster);
    }
    if (old != null && (now == null || !now.shard().equals(old.shard()))) {
      tree.place(new KcpTree.Parent(old.shard(), cluster), "");
    }
    if (now != null) {
      String rival = now.isProven() ? byPath.put(now.path(), cluster) : null;
      if (rival != null && !rival.equals(cluster)) {
        due.add(rival);
      }
      // Children come through this export, so its own binding must be one that the proof is for.
      boolean shows =
          requireNonNull(view).of(Exported.APPLICATIONS).anyMatch(each -> covers(now, each));
      tree.place(new KcpTree.Parent(now.shard(), cluster), shows ? now.path() : "");
    }
  }

  /** The path that is left to verify. Bindings may differ, and the choice must not flap. */
  private static Optional<String> hintOf(KcpIdentity identity, List<KcpBinding> bindings) {
    return bindings.stream()
        .filter(binding -> binding.ready() && !covers(identity, binding))
        .min(KcpBinding.OLDEST_FIRST)
        .map(KcpBinding::hint);
  }

  private static boolean covers(KcpIdentity identity, KcpBinding binding) {
    return identity.isProven() && identity.bindings().containsKey(binding.uid());
  }

  private static boolean isSame(KcpBinding one, KcpBinding other) {
    return one.uid().equals(other.uid()) && one.shard().equals(other.shard());
  }
}
