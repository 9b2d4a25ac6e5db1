package kube.watch;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kube.Availability;
import org.jspecify.annotations.Nullable;

/** One collection at each of some endpoints. Confined to the context of {@link Watches}. */
public final class ShardedReflector {
  private final Watches watches;
  private final WatchSpec spec;
  private final Reflector.Sink sink;
  private final Map<String, Reflector> byRoot = new HashMap<>();
  private @Nullable Endpoints endpoints;
  private boolean opened;

  /** Follows nothing yet. */
  public ShardedReflector(Watches watches, WatchSpec spec, Reflector.Sink sink) {
    this.watches = watches;
    this.spec = spec;
    this.sink = sink;
    watches.register(this);
  }

  String kind() {
    return spec.kind();
  }

  public Map<String, Reflector> byRoot() {
    return byRoot;
  }

  /** The root at a shard, or null if no endpoint is there. */
  public @Nullable String rootAt(@Nullable String shard) {
    if (byRoot.containsKey(shard)) {
      return shard;
    }
    for (String root : byRoot.keySet()) {
      if (Endpoints.shardOf(root).equals(shard)) {
        return root;
      }
    }
    return null;
  }

  /** A withdrawn endpoint proves no deletion, so it is mirrored until it is forgotten. */
  public void follow(Endpoints now) {
    endpoints = now;
    Set<String> all = new LinkedHashSet<>(now.all());
    for (String root : watches.closed() ? Set.<String>of() : all) {
      Reflector reflector =
          byRoot.computeIfAbsent(root, at -> new Reflector(watches, spec, at, sink));
      Update.State awaited = now.waiting().get(root);
      if (awaited == null) {
        reflector.resume();
      } else {
        reflector.hold(awaited);
      }
    }
    for (String root : List.copyOf(byRoot.keySet())) {
      if (!all.contains(root)) {
        requireNonNull(byRoot.get(root)).clear();
        byRoot.remove(root);
      }
    }
    sink.stateChanged();
  }

  /** The best state among the current endpoints: one shard is never everyone's problem. */
  public Update.State state() {
    if (endpoints == null || loading()) {
      return Update.State.LOADING;
    }
    Update.State best =
        current()
            .map(Reflector::state)
            .min(Comparator.comparing(ShardedReflector::rank))
            .orElse(Update.State.LISTED);
    Update.State obstacle = endpoints.obstacle();
    if (obstacle != null && (endpoints.current().isEmpty() || rank(best) > 0)) {
      best = obstacle;
    }
    Set<String> unlisted = new HashSet<>();
    byRoot.forEach(
        (root, reflector) -> {
          if (!reflector.known()) {
            unlisted.add(Endpoints.shardOf(root));
          }
        });
    return new Update.State(
        best.availability(), best.problem(), Set.copyOf(unlisted), endpoints.current());
  }

  /** Whether some endpoint that was current at the start has neither answered nor failed yet. */
  public boolean loading() {
    opened = opened || (endpoints != null && current().allMatch(Reflector::tried));
    return !opened;
  }

  /** Whether the objects at a shard are all known, which they are if no endpoint is there. */
  public boolean knows(String shard) {
    Reflector reflector = byRoot.get(rootAt(shard));
    return endpoints != null && (reflector == null || reflector.known());
  }

  /** Whether a shard, or with null any shard, has yet to give a first or a lasting answer. */
  public boolean awaits(@Nullable String shard) {
    return endpoints == null
        || endpoints.current().stream()
            .filter(root -> shard == null || Endpoints.shardOf(root).equals(shard))
            .map(root -> requireNonNull(byRoot.get(root)))
            .anyMatch(reflector -> reflector.state().availability() == Availability.LOADING);
  }

  /** Whether the kind is listed and watched at an endpoint. */
  public boolean watches(@Nullable String root) {
    Reflector reflector = byRoot.get(root);
    return reflector != null && reflector.state().availability() == Availability.LISTED;
  }

  public void forEach(Consumer<Reflector> action) {
    List.copyOf(byRoot.values()).forEach(action);
  }

  private Stream<Reflector> current() {
    return requireNonNull(endpoints).current().stream().map(byRoot::get).filter(Objects::nonNull);
  }

  private static int rank(Update.State state) {
    return switch (state.availability()) {
      case LISTED -> state.problem().isEmpty() ? 0 : 1;
      case LOADING -> 2;
      case FORBIDDEN -> 3;
      case ABSENT -> 4;
    };
  }
}
