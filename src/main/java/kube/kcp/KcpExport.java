package kube.kcp;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Multi;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.Availability;
import kube.Key;
import kube.Workspace;
import kube.watch.Endpoints;
import kube.watch.Reflector;
import kube.watch.Retention;
import kube.watch.ShardedReflector;
import kube.watch.Update;
import kube.watch.WatchSpec;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import util.Broadcast;

/**
 * One export and its bindings. An endpoint's kinds are read only while its bindings are current, so
 * that no object is ever judged by the bindings of an earlier cluster of its name. {@link #rootAt}
 * and the streams may be used from any context; the rest is confined to {@link Kube}'s.
 */
final class KcpExport implements Reflector.Sink {
  /** Told what the bindings say. */
  interface Listener {
    void bound(String cluster, KcpBinding binding);

    void unbound(String cluster, KcpBinding binding, boolean taken);

    /** A batch of the above has ended; with {@code states}, an endpoint's state has changed. */
    void changed(boolean states);
  }

  private final Kube kube;
  private final String name;
  private final Listener listener;
  private final ShardedReflector bindings;
  private final KcpRole role;
  private final Map<String, KcpSchemas> schemas = new HashMap<>();
  private final Map<Map<String, String>, Map<String, String>> sharedSchemas = new HashMap<>();

  private final Map<String, Map<Key, KcpBinding>> last = new HashMap<>();
  private final Broadcast<Endpoints> endpointChanges;
  private final Broadcast<List<Workspace>> engagements;
  private volatile Map<String, String> rootsByShard = Map.of();
  private @Nullable Endpoints endpoints;
  private volatile @Nullable Endpoints published;

  KcpExport(
      Kube kube,
      String name,
      Supplier<String> installedName,
      Listener listener,
      Supplier<List<Workspace>> engaged) {
    this.kube = kube;
    this.name = name;
    this.listener = listener;
    Retention digests =
        Retention.digest(
            (root, object) ->
                KcpBinding.of(
                    name, root, object, kinds -> sharedSchemas.computeIfAbsent(kinds, k -> k)));
    WatchSpec spec = WatchSpec.of(Kcp.BINDING, Kcp.KEYING, digests).strictly();
    // Every export serves its bindings, so a 404 is from a shard that is starting.
    bindings =
        new ShardedReflector(
            kube.watches(), spec.withAbsence(any -> Optional.of(Availability.LOADING)), this);
    role = new KcpRole(kube, installedName, () -> listener.changed(true));
    endpointChanges = new Broadcast<>(kube.context(), () -> Stream.ofNullable(published).toList());
    engagements = new Broadcast<>(kube.context(), () -> List.of(engaged.get()));
  }

  Multi<Endpoints> endpoints() {
    return endpointChanges.stream();
  }

  Multi<Workspace> engagements() {
    return engagements.stream().onItem().transformToIterable(workspaces -> workspaces);
  }

  @Nullable String rootAt(String shard) {
    return rootsByShard.get(shard);
  }

  /** Whether a shard's bindings, or with null any shard's, may be otherwise than they are known. */
  boolean isUnknown(@Nullable String shard) {
    Endpoints now = published;
    return now == null
        || now.waiting().entrySet().stream()
            .filter(root -> root.getValue().availability() != Availability.FORBIDDEN)
            .anyMatch(
                root ->
                    shard == null
                        ? now.current().contains(root.getKey())
                        : shard.equals(Endpoints.shardOf(root.getKey())));
  }

  ShardedReflector bindings() {
    return bindings;
  }

  boolean isCurrent(String shard) {
    return endpoints != null && endpoints.current().contains(rootsByShard.getOrDefault(shard, ""));
  }

  Set<String> withdrawn() {
    return endpoints == null || endpoints.current().isEmpty() ? Set.of() : endpoints.withdrawn();
  }

  KcpSchemas schemasAt(String root) {
    return schemas.computeIfAbsent(root, any -> new KcpSchemas(kube, name, root));
  }

  void follow(Endpoints now) {
    endpoints = now;
    rootsByShard =
        Map.copyOf(
            now.all().stream()
                .collect(Collectors.toMap(Endpoints::shardOf, root -> root, (a, b) -> a)));
    if (now.current().isEmpty() && now.obstacle() == null) {
      role.check();
    }
    bindings.follow(now);
    schemas.keySet().retainAll(now.all());
    last.keySet().retainAll(now.all());
  }

  /** Where the export's kinds may be read now; null before the first bindings are in. */
  @Nullable Endpoints readable() {
    if (endpoints == null || bindings.loading()) {
      return null;
    }
    Map<String, Update.State> waiting = new HashMap<>();
    bindings
        .byRoot()
        .forEach(
            (root, reflector) -> {
              if (!reflector.current()) {
                waiting.put(root, reflector.state());
              }
            });
    Update.State obstacle = endpoints.obstacle() == null ? role.obstacle() : endpoints.obstacle();
    return new Endpoints(endpoints.current(), endpoints.withdrawn(), Map.copyOf(waiting), obstacle);
  }

  boolean isReachable() {
    return bindings.byRoot().values().stream().anyMatch(Reflector::current);
  }

  /**
   * Tells those who read the export's kinds. While {@code some} shard is reachable, an export whose
   * own shards are all down has merely nothing to do, which must not make the replica unready.
   */
  void publish(boolean some) {
    Endpoints next = readable();
    if (next != null
        && some
        && next.obstacle() == null
        && next.waiting().keySet().containsAll(next.current())
        && bindings.state().availability() != Availability.FORBIDDEN) {
      next = new Endpoints(next.current(), next.withdrawn(), next.waiting(), Update.State.LISTED);
    }
    if (next != null && !next.equals(published)) {
      published = next;
      endpointChanges.send(next);
    }
  }

  void reportSchemas() {
    schemas.values().forEach(KcpSchemas::reportDifferences);
  }

  void announce(List<Workspace> workspaces) {
    engagements.send(workspaces);
  }

  void close() {
    role.close();
  }

  @Override
  public void changed(String root, List<Update> updates) {
    Map<Key, KcpBinding> known = last.computeIfAbsent(root, any -> new HashMap<>());
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        Key key = put.object().key();
        KcpBinding binding = put.object().attachment(KcpBinding.class);
        KcpBinding old = known.put(key, binding);
        if (old != null && !old.uid().equals(binding.uid())) {
          listener.unbound(key.workspace(), old, false);
        }
        schemasAt(root).replace(old, binding);
        listener.bound(key.workspace(), binding);
      } else if (update instanceof Update.Removed removed) {
        Key key = removed.object().key();
        KcpBinding old = requireNonNull(known.remove(key));
        schemasAt(root).replace(old, null);
        // kcp's finalizer makes every deletion show, so a binding without one has been moved.
        listener.unbound(key.workspace(), old, !removed.listed() && !removed.object().deleting());
      }
    }
    listener.changed(false);
    schemasAt(root).settle();
  }

  @Override
  public void stateChanged() {
    for (Reflector reflector : bindings.byRoot().values()) {
      if (reflector.state().problem().contains("403")) {
        role.check();
      }
      if (reflector.state().availability() == Availability.FORBIDDEN) {
        kube.problems().report(reflector.state().problem());
      }
    }
    listener.changed(true);
  }
}
