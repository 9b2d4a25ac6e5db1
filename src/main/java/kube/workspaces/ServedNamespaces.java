package kube.workspaces;

import io.smallrye.mutiny.Multi;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.watch.Endpoints;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;
import settings.Settings;
import settings.text.Names;
import tools.jackson.databind.JsonNode;
import util.Broadcast;
import util.Selector;

/**
 * Which namespaces Tenure serves on Kubernetes, and so where it lists. Those that are named one by
 * one or chosen by label are each listed by themselves, which needs no ClusterRole and reads nobody
 * else's objects. Changed on {@link Kube}'s context, and read from any.
 */
final class ServedNamespaces {
  private final Kube kube;
  private final String home;
  private final boolean servesHome;
  private final @Nullable List<PathPattern> scope;
  private final @Nullable Selector selector;

  /** The namespaces that {@code workspaces} names; null if it has a wildcard, or is unset. */
  private final @Nullable List<String> named;

  /** With a selector, whether it chooses each namespace that exists. */
  private final Map<String, Boolean> chosen = new ConcurrentHashMap<>();

  private final Broadcast<Endpoints> subscribers;
  private volatile boolean listed;
  private boolean changed = true;

  ServedNamespaces(Kube kube, Settings settings) {
    this.kube = kube;
    home = settings.homeNamespace();
    scope = settings.workspaces();
    String labels = settings.namespaceSelector();
    selector = labels == null ? null : Selector.ofLabels(labels);
    servesHome = scope != null && scope.contains(new PathPattern(Names.pathOf(home), false));
    named = PathPattern.namespacesOf(scope).orElse(null);
    subscribers = new Broadcast<>(kube.context(), () -> listed ? List.of(present()) : List.of());
  }

  /** The namespaces, if the settings alone say which they are. */
  Optional<List<String>> fixed() {
    return Optional.ofNullable(isByLabel() ? null : named);
  }

  boolean isByLabel() {
    return selector != null;
  }

  boolean areKnown() {
    return listed || !isByLabel();
  }

  boolean areListedApart() {
    return named != null || isByLabel();
  }

  /**
   * Whether the home namespace and the selector allow a namespace. One that does not exist passes,
   * so that what was kept for its objects is still cleaned up.
   */
  boolean allows(String namespace) {
    return (servesHome || !namespace.equals(home))
        && (selector == null || chosen.getOrDefault(namespace, listed));
  }

  /** The roots of the namespaces that are listed apart, and each change of them. */
  Multi<Endpoints> endpoints() {
    return fixed()
        .map(all -> Multi.createFrom().item(endpointsOf(all.stream())))
        .orElseGet(subscribers::stream);
  }

  boolean selects(JsonNode namespace) {
    return selector == null || selector.matchesLabels(namespace);
  }

  /** Takes whether the selector chooses a namespace, or null if that has been deleted. */
  void saw(String namespace, @Nullable Boolean selected) {
    if (isByLabel() && !Objects.equals(selected, chosen.get(namespace))) {
      changed |= Boolean.TRUE.equals(selected) || chosen.getOrDefault(namespace, false);
      chosen.compute(namespace, (same, before) -> selected);
      kube.rescoped(namespace);
    }
  }

  /** Tells the watches of what {@link #saw} took. Call once all namespaces have been seen. */
  void publish() {
    listed = true;
    if (changed && isByLabel()) {
      changed = false;
      subscribers.send(present());
    }
  }

  private Endpoints present() {
    return endpointsOf(
        chosen.keySet().stream()
            .filter(this::allows)
            .filter(one -> scope == null || PathPattern.anyMatches(scope, Names.pathOf(one))));
  }

  private Endpoints endpointsOf(Stream<String> namespaces) {
    String server = kube.api().server();
    return Endpoints.of(
        namespaces
            .map(one -> Endpoints.ofNamespace(server, one))
            .collect(Collectors.toUnmodifiableSet()),
        Set.of());
  }
}
