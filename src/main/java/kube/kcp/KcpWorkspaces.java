package kube.kcp;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import kube.Availability;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Reflector;
import kube.watch.Retention;
import kube.watch.ShardedReflector;
import kube.watch.Update;
import kube.watch.WatchSpec;
import kube.workspaces.Kube;
import util.Contexts;

/**
 * The watches that feed the {@link KcpTree}: root's Workspaces and Shards, and the Workspaces that
 * the claim of the export {@code applications} shows. Confined to {@link Kube}'s context.
 *
 * <p>Root is read through {@link Kcp#ROOT_EXPORT} where root binds that, and else at the base
 * address, which kcp allows to users but not to another workspace's service account.
 */
final class KcpWorkspaces {
  private final Kube kube;
  private final KcpTree tree;
  private final Runnable onChange;
  private final Runnable onStateChange;
  private final String base;
  private final ShardedReflector inRoot;
  private final ShardedReflector shards;
  private final ShardedReflector claimed;
  private final Map<String, String> shardAddresses = new HashMap<>();
  private Set<String> rootShards = Set.of();

  KcpWorkspaces(
      Kube kube,
      KcpTree tree,
      Function<String, Optional<Availability>> claimAbsence,
      Runnable onChange,
      Runnable onStateChange) {
    this.kube = kube;
    this.tree = tree;
    this.onChange = onChange;
    this.onStateChange = onStateChange;
    base = Kcp.at(kube.api().server(), Kcp.ROOT);
    Function<String, Optional<Availability>> passing = root -> Optional.of(Availability.LOADING);
    WatchSpec workspaces =
        WatchSpec.of(
            Kcp.WORKSPACE, Kcp.KEYING, Retention.digest((root, it) -> KcpTree.Child.of(it, true)));
    Retention addresses =
        Retention.digest((root, it) -> it.tree().at("/spec/virtualWorkspaceURL").asString(""));
    inRoot =
        new ShardedReflector(
            kube.watches(), workspaces.withAbsence(passing), new Tap(this::takeInRoot));
    claimed =
        new ShardedReflector(
            kube.watches(), workspaces.withAbsence(claimAbsence), new Tap(this::takeClaimed));
    shards =
        new ShardedReflector(
            kube.watches(),
            WatchSpec.of(Kcp.SHARD, Kcp.KEYING, addresses).withAbsence(passing),
            new Tap(this::takeShard));
  }

  /** Takes the endpoints of {@link Kcp#ROOT_EXPORT}. The base is kept once it has listed root. */
  void followRoot(Endpoints export) {
    rootShards = export.current().stream().map(Endpoints::shardOf).collect(Collectors.toSet());
    Set<String> roots = new HashSet<>(export.current());
    if (roots.isEmpty() || inRoot.watches(base)) {
      roots.add(base);
    }
    inRoot.follow(Endpoints.of(roots, Set.of()));
    shards.follow(Endpoints.of(export.current(), Set.of()));
  }

  void followClaimed(Endpoints applications) {
    claimed.follow(applications);
  }

  /** Whether the watches have yet to show what they can. */
  boolean loading() {
    return inRoot.loading() || shards.loading() || claimed.loading();
  }

  /** Why root's Workspaces cannot be read, once that has lasted; else empty. */
  String rootProblem() {
    Update.State state = inRoot.state();
    return state.availability() == Availability.FORBIDDEN
        ? "no new workspace's path can be verified, as the operator may not read the Workspaces in"
            + " root; run `tenure install` as root's administrator"
        : "";
  }

  KcpProbe.Cover coverOfRoot() {
    return switch (inRoot.state().availability()) {
      case LISTED -> KcpProbe.Cover.ALL;
      case LOADING -> KcpProbe.Cover.UNKNOWN;
      default -> KcpProbe.Cover.NONE;
    };
  }

  /** For a cluster that has accepted the claim. */
  KcpProbe.Cover coverAt(String shard) {
    if (claimed.awaits(shard)) {
      return KcpProbe.Cover.UNKNOWN;
    }
    return claimed.watches(claimed.rootAt(shard)) ? KcpProbe.Cover.ALL : KcpProbe.Cover.NONE;
  }

  /** Whether the shards' addresses are known, or known not to be had. */
  boolean knowsShards() {
    return !shards.awaits(null);
  }

  /** Whether a shard may have this address. Root's own shard, named by "", must be known to. */
  boolean mayBeAt(String shardName, String address) {
    return shardName.isEmpty()
        ? rootShards.contains(address) || base.startsWith(address + "/")
        : knowsShards() && shardAddresses.getOrDefault(shardName, address).equals(address);
  }

  private void takeInRoot(String root, ObjectVersion object, boolean exists) {
    if (object.key().workspace().equals(Kcp.ROOT)) {
      take(KcpTree.Parent.ROOT, object, exists);
    }
  }

  private void takeClaimed(String root, ObjectVersion object, boolean exists) {
    // Root's children come from its own watch while that works.
    if (!object.key().workspace().equals(Kcp.ROOT) || coverOfRoot() != KcpProbe.Cover.ALL) {
      take(new KcpTree.Parent(Endpoints.shardOf(root), object.key().workspace()), object, exists);
    }
  }

  private void take(KcpTree.Parent parent, ObjectVersion object, boolean exists) {
    tree.watched(
        parent, object.key().name(), exists ? object.attachment(KcpTree.Child.class) : null);
  }

  private void takeShard(String root, ObjectVersion shard, boolean exists) {
    if (shard.key().workspace().equals(Kcp.ROOT)) {
      String address = shard.attachment(String.class).replaceAll("/+$", "");
      shardAddresses.compute(shard.key().name(), (name, old) -> exists ? address : null);
      Contexts.later(kube.context(), onStateChange);
    }
  }

  @FunctionalInterface
  private interface Taker {
    void take(String root, ObjectVersion object, boolean exists);
  }

  private final class Tap implements Reflector.Sink {
    private final Taker taker;

    Tap(Taker taker) {
      this.taker = taker;
    }

    @Override
    public void changed(String root, List<Update> updates) {
      for (Update update : updates) {
        if (update instanceof Update.Put put) {
          taker.take(root, put.object(), true);
        } else if (update instanceof Update.Removed removed) {
          taker.take(root, removed.object(), false);
        }
      }
      onChange.run();
    }

    @Override
    public void stateChanged() {
      onStateChange.run();
    }
  }
}
