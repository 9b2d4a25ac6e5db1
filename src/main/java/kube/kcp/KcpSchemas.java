package kube.kcp;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import kube.Availability;
import kube.Kind;
import kube.watch.Endpoints;
import kube.watch.Reflector;
import kube.workspaces.Kube;
import kube.workspaces.Provider;
import org.jspecify.annotations.Nullable;

/**
 * Which kinds the bindings at one endpoint serve, and under which schemas. A shard answers 404 for
 * a kind that none of them serves, and reads a kind across workspaces by the schema of any one of
 * them. Confined to {@link Kube}'s context.
 */
final class KcpSchemas {
  private final Kube kube;
  private final String export;
  private final String root;

  /** How many bindings have each set of schemas. There are only a few such sets. */
  private final Map<Map<String, String>, Integer> counts = new HashMap<>();

  private Map<String, Set<String>> byKind = Map.of();
  private int ready;

  KcpSchemas(Kube kube, String export, String root) {
    this.kube = kube;
    this.export = export;
    this.root = root;
  }

  void replace(@Nullable KcpBinding before, @Nullable KcpBinding after) {
    count(before, -1);
    count(after, 1);
  }

  /** Has the kinds read again that have appeared, or whose bindings agree on a schema again. */
  void settle() {
    Map<String, Set<String>> before = byKind;
    byKind = new HashMap<>();
    counts
        .keySet()
        .forEach(
            schemas ->
                schemas.forEach(
                    (kind, schema) ->
                        byKind.computeIfAbsent(kind, any -> new HashSet<>()).add(schema)));
    byKind.forEach(
        (kind, schemas) -> {
          Set<String> old = before.get(kind);
          if (old == null) {
            kube.watches().served(kind);
          } else if (!old.equals(schemas)) {
            kube.watches().forEachReflector(kind, root, Reflector::startOver);
          }
        });
  }

  /** See {@link Provider#absence}. */
  Availability absence(Kind<?> kind) {
    if (byKind.containsKey(kind.toString())) {
      return Availability.LOADING;
    }
    return ready == 0 ? Availability.LISTED : Availability.ABSENT;
  }

  boolean differ(Kind<?> kind) {
    return byKind.getOrDefault(kind.toString(), Set.of()).size() > 1;
  }

  /** Warns of a difference that has outlasted an upgrade. */
  void reportDifferences() {
    byKind.forEach(
        (kind, schemas) -> {
          if (schemas.size() > 1) {
            kube.problems()
                .report(
                    "some bindings of %s at %s keep an old schema of %s, so each object is read singly;"
                            .formatted(export, Endpoints.shardOf(root), kind)
                        + " look for APIBindings whose BindingUpToDate is false");
          }
        });
  }

  private void count(@Nullable KcpBinding binding, int change) {
    if (binding != null) {
      counts.merge(binding.schemas(), change, (a, b) -> a + b == 0 ? null : a + b);
      ready += binding.ready() ? change : 0;
    }
  }
}
