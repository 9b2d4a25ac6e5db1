package bench;

import static org.assertj.core.api.Assertions.assertThat;

import api.PortLease;
import bench.Trial.Cost;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import kube.Key;
import kube.Kind;
import runtime.Outcome;
import runtime.Watch;
import verticles.Tenure;

/** The work of an embedder's own controllers in {@link ShapesBench}. */
final class RuntimeShapes {
  private RuntimeShapes() {}

  /** One owner in each workspace has all its children, so that a cost for each pair would show. */
  static List<Cost> children(Trial trial) {
    Map<Key, String> finished = new ConcurrentHashMap<>();
    Tenure tenure = trial.world.tenure("controllers: []");
    tenure
        .controller("owner", PortLease.class)
        .owns(ConfigMap.class)
        .reconcile(
            (owner, request) -> {
              String step = owner.spec().purpose();
              int count = step.equals("prune") ? 0 : trial.size / Trial.WORKSPACES;
              return request
                  .ownAll(IntStream.range(0, count).mapToObj(n -> map(n, "a")).toList())
                  .invoke(() -> finished.put(request.key(), step))
                  .replaceWith(Outcome.DONE);
            });
    List<String> owners =
        Burst.each(
            Trial.WORKSPACES,
            Trial.IN_FLIGHT,
            n -> trial.post(Trial.workspace(n), PortLease.class, "o", Map.of("purpose", "apply")));
    List<Cost> costs = new ArrayList<>();
    for (String step : List.of("apply", "again", "prune")) {
      Object patch = Map.of("spec", Map.of("purpose", step));
      costs.add(
          trial.time(
              () -> {
                if (step.equals("apply")) {
                  trial.start(tenure);
                }
                Burst.each(
                    owners.size(), 4, n -> trial.send(HttpMethod.PATCH, owners.get(n), patch));
                trial.until(
                    step, () -> Collections.frequency(finished.values(), step) == owners.size());
              }));
      assertThat(trial.world.list(Trial.workspace(0), ConfigMap.class))
          .filteredOn(map -> !map.getMetadata().getOwnerReferences().isEmpty())
          .hasSize(step.equals("prune") ? 0 : trial.size / Trial.WORKSPACES);
    }
    return costs;
  }

  /** A start at which the selector chooses one in ten, and then the labelling of the others. */
  static List<Cost> selectors(Trial trial) {
    Set<Key> seen = ConcurrentHashMap.newKeySet();
    Tenure tenure = trial.world.tenure("controllers: []");
    tenure
        .controller("chooser", PortLease.class)
        .labels("chosen=yes")
        .reconcile(
            (lease, request) -> {
              seen.add(request.key());
              return Uni.createFrom().item(Outcome.DONE);
            });
    List<String> urls = trial.create(PortLease.class, n -> Map.of());
    int few = trial.size / 10;
    label(trial, urls.subList(0, few));
    Cost start =
        trial.time(
            () -> {
              trial.start(tenure);
              trial.until("the chosen", () -> seen.size() == few);
            });
    Cost others =
        trial.time(
            () -> {
              label(trial, urls.subList(few, trial.size));
              trial.until("the others", () -> seen.size() == trial.size);
            });
    return List.of(start, others);
  }

  /** From the start until each run has read a ConfigMap of its own, of which few fit the cache. */
  static List<Cost> pastTheCache(Trial trial) {
    String ballast = "x".repeat(30_000);
    Set<Key> read = ConcurrentHashMap.newKeySet();
    Tenure tenure = trial.world.tenure("controllers: []\ncacheMiB: 1");
    tenure
        .controller("reader", PortLease.class)
        .watches(Watch.of(ConfigMap.class).wakeNothing())
        .reconcile(
            (lease, request) ->
                request
                    .get(ConfigMap.class, lease.name())
                    .invoke(map -> assertThat(map.orElseThrow().getData()).containsValue(ballast))
                    .invoke(() -> read.add(request.key()))
                    .replaceWith(Outcome.DONE));
    trial.create(PortLease.class, n -> Map.of());
    Kind<ConfigMap> maps = Kind.of(ConfigMap.class);
    Burst.each(
        trial.size,
        Trial.IN_FLIGHT,
        n ->
            trial.send(
                HttpMethod.POST,
                trial.world.collection(Trial.workspace(n), maps),
                map(n, ballast)));
    return List.of(
        trial.time(
            () -> {
              trial.start(tenure);
              trial.until("every read", () -> read.size() == trial.size);
            }));
  }

  private static void label(Trial trial, List<String> urls) {
    Object patch = Map.of("metadata", Map.of("labels", Map.of("chosen", "yes")));
    Burst.each(urls.size(), Trial.IN_FLIGHT, n -> trial.send(HttpMethod.PATCH, urls.get(n), patch));
  }

  private static ConfigMap map(int number, String value) {
    return new ConfigMapBuilder()
        .withNewMetadata()
        .withName("o" + number)
        .endMetadata()
        .addToData("value", value)
        .build();
  }
}
