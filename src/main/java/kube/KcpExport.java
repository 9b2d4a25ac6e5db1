package kube;

import io.smallrye.mutiny.Multi;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One export, and the workspaces that bind it. {@link #rootOf} and the streams may be used from any
 * context; the rest is confined to {@link Kube}'s.
 */
final class KcpExport implements Reflectors.Sink {
  /** Told what the bindings say. */
  interface Listener {
    /** A binding in this cluster is ready. Its path is only a hint, and may be empty. */
    void bound(String cluster, String hint);

    void unbound(String cluster);

    /** A kind, as {@code plural.group}, is served where it may not have been before. */
    void serves(String kind);

    void loaded();
  }

  private record Binding(String root, String name, boolean showsChildren) {}

  private final Kube kube;
  private final Listener listener;
  private final Reflectors reflectors;
  private final Map<String, List<Binding>> bindings = new ConcurrentHashMap<>();
  private final Map<String, Set<String>> kindsByRoot = new HashMap<>();
  private final Broadcast<Endpoints> endpointChanges;
  private final Broadcast<List<Workspace>> engagements;
  private final Function<String, @Nullable Workspace> resolve;
  private Endpoints endpoints = Endpoints.NONE;
  private boolean open;

  KcpExport(Kube kube, Listener listener, Function<String, @Nullable Workspace> resolve) {
    this.kube = kube;
    this.listener = listener;
    this.resolve = resolve;
    reflectors =
        new Reflectors(
            kube,
            Kcp.BINDING.toString(),
            Kcp.KEYING,
            root -> root + Kcp.BINDING.path(""),
            this,
            false);
    endpointChanges = new Broadcast<>(kube.context(), () -> open ? List.of(endpoints) : List.of());
    engagements = new Broadcast<>(kube.context(), () -> List.of(resolved(bindings.keySet())));
  }

  Multi<Endpoints> endpoints() {
    return endpointChanges.stream();
  }

  Multi<Workspace> engagements() {
    return engagements.stream().onItem().transformToIterable(workspaces -> workspaces);
  }

  /** The endpoint that showed the cluster's binding; null if it has none. */
  @Nullable String rootOf(String cluster) {
    List<Binding> found = bindings.get(cluster);
    return found == null ? null : found.get(found.size() - 1).root();
  }

  /** Whether the cluster has accepted the claim on its Workspaces. */
  boolean showsChildren(String cluster) {
    return bindings.getOrDefault(cluster, List.of()).stream().anyMatch(Binding::showsChildren);
  }

  void follow(Endpoints now) {
    endpoints = now;
    kindsByRoot.keySet().retainAll(now.all());
    if (open) {
      endpointChanges.send(now);
    }
    reflectors.follow(now);
  }

  /**
   * Lets the export's kinds be listed, unless the bindings are still to come. Until then a
   * controller would take workspaces that are merely not loaded for missing ones.
   */
  void openIfLoaded() {
    if (!open && !reflectors.loading()) {
      open = true;
      endpointChanges.send(endpoints);
    }
  }

  /** Announces those of the clusters that bind this export and have a path. */
  void announce(Collection<String> clusters) {
    List<Workspace> workspaces = resolved(clusters);
    if (!workspaces.isEmpty()) {
      engagements.send(workspaces);
    }
  }

  void close() {
    reflectors.stop();
  }

  @Override
  public void changed(String root, List<Update> updates) {
    List<String> engaged = new ArrayList<>();
    for (Update update : updates) {
      if (update instanceof Update.Put put && take(root, put.object())) {
        engaged.add(put.object().key().workspace());
      } else if (update instanceof Update.Removed removed) {
        Key key = removed.object().key();
        List<Binding> rest = others(root, key);
        if (!rest.isEmpty()) {
          bindings.put(key.workspace(), rest);
        } else if (bindings.remove(key.workspace()) != null) {
          listener.unbound(key.workspace());
        }
      }
    }
    announce(engaged);
  }

  @Override
  public void stateChanged() {
    if (reflectors.state().availability() == Availability.FORBIDDEN) {
      kube.report(reflectors.state().problem());
    }
    listener.loaded();
  }

  /** A binding counts from when it is first ready until it is gone. Says whether it is new. */
  private boolean take(String root, Stored object) {
    Key key = object.key();
    JsonNode binding = object.tree();
    List<Binding> all = new ArrayList<>(others(root, key));
    boolean counted = all.size() < bindings.getOrDefault(key.workspace(), List.of()).size();
    if (!counted && binding.at("/status/conditions").valueStream().noneMatch(KcpExport::isReady)) {
      return false;
    }
    boolean showsChildren =
        binding
            .at("/spec/permissionClaims")
            .valueStream()
            .filter(Kcp::isWorkspaceClaim)
            .anyMatch(claim -> claim.path("state").asString("").equals("Accepted"));
    all.add(new Binding(root, key.name(), showsChildren));
    bindings.put(key.workspace(), List.copyOf(all));
    noteKinds(root, binding.path("status"));
    String hint = binding.at("/metadata/annotations").path("kcp.io/path").asString("");
    listener.bound(key.workspace(), Kcp.isPath(hint) ? hint : "");
    return !counted;
  }

  private void noteKinds(String root, JsonNode status) {
    Set<String> known = kindsByRoot.computeIfAbsent(root, any -> new HashSet<>());
    for (String list : List.of("boundResources", "appliedPermissionClaims")) {
      for (JsonNode entry : status.path(list)) {
        String group = entry.path("group").asString("");
        String kind = entry.path("resource").asString("") + (group.isEmpty() ? "" : "." + group);
        if (known.add(kind)) {
          listener.serves(kind);
        }
      }
    }
  }

  private List<Binding> others(String root, Key key) {
    return bindings.getOrDefault(key.workspace(), List.of()).stream()
        .filter(binding -> !(binding.root().equals(root) && binding.name().equals(key.name())))
        .toList();
  }

  private List<Workspace> resolved(Collection<String> clusters) {
    return clusters.stream()
        .filter(bindings::containsKey)
        .flatMap(cluster -> Stream.ofNullable(resolve.apply(cluster)))
        .toList();
  }

  private static boolean isReady(JsonNode condition) {
    return condition.path("type").asString("").equals("Ready")
        && condition.path("status").asString("").equals("True");
  }
}
