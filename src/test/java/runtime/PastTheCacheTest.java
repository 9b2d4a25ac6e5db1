package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import kube.Key;
import kube.Kind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

/** What does not fit the cache budget is never absent, empty or deleted, and is still served. */
@ExtendWith(TenureExtension.class)
class PastTheCacheTest {
  private static final String SMALL_CACHE = "controllers: []\ncacheMiB: 1";
  private static final String BALLAST = "x".repeat(50_000);
  private static final int COUNT = 40;

  private final Map<String, Object> seen = new ConcurrentHashMap<>();

  @Test
  void everyWayOfReadingSeesEveryObject(World world) {
    fill(world, "");
    Tenure tenure = tenure(world);
    tenure
        .controller("reader", PortLease.class)
        .watches(
            Watch.of(ConfigMap.class)
                .index("all", map -> List.of(map.getData().get("tag")))
                .wakeNothing())
        .reconcile(
            (lease, request) ->
                request
                    .get(ConfigMap.class, "z")
                    .invoke(last -> seen.put("get", last.orElseThrow().getData().get("ballast")))
                    .invoke(
                        () ->
                            seen.put(
                                "index",
                                request.cache().byIndex(ConfigMap.class, "all", "t").size()))
                    .invoke(() -> seen.put("view", request.cache().list(ConfigMap.class).size()))
                    .chain(() -> request.list(ConfigMap.class))
                    .invoke(all -> seen.put("list", all.size()))
                    .replaceWith(Outcome.DONE));
    world.create("acme", PortLease.class, "a", "");

    world.start(tenure);

    eventually(
        () ->
            assertThat(seen)
                .isEqualTo(Map.of("get", BALLAST, "index", COUNT, "view", COUNT, "list", COUNT)));
  }

  @Test
  void changesAndDeletionsStillWakeTheirKeys(World world) {
    fill(world, "");
    world.create("acme", PortLease.class, "a", "");
    Tenure tenure = tenure(world);
    tenure
        .controller("follower", PortLease.class)
        .watches(
            ConfigMap.class,
            (map, workspace) ->
                map.getData().get("tag").equals("t") ? List.of() : List.of(Key.named("a")))
        .reconcile(
            (lease, request) ->
                request
                    .get(ConfigMap.class, "z")
                    .invoke(
                        z -> seen.put("z", z.map(map -> map.getData().get("tag")).orElse("gone")))
                    .replaceWith(Outcome.DONE));
    world.start(tenure);
    eventually(() -> assertThat(seen).containsEntry("z", "t"));

    world.patch("acme", ConfigMap.class, "z", "data: {tag: new}");
    eventually(() -> assertThat(seen).containsEntry("z", "new"));
    world.delete("acme", ConfigMap.class, "z");
    eventually(() -> assertThat(seen).containsEntry("z", "gone"));
  }

  @Test
  void anotherControllersObjectIsNotTakenOver(World world) {
    String other = world.create("acme", SubnetLease.class, "other", "").uid();
    fill(
        world,
        "metadata: {ownerReferences: [{apiVersion: socialweb.computer/v1alpha1, kind: SubnetLease, name: other, controller: true, uid: "
            + other
            + "}]}");
    world.create("acme", PortLease.class, "a", "");
    Tenure tenure = tenure(world);
    tenure
        .controller("owner", PortLease.class)
        .owns(ConfigMap.class)
        .reconcile(
            (lease, request) ->
                request
                    .own(
                        new ConfigMapBuilder()
                            .withNewMetadata()
                            .withName("z")
                            .endMetadata()
                            .build())
                    .onFailure()
                    .invoke(failure -> seen.put("failure", failure.getMessage()))
                    .replaceWith(Outcome.DONE));

    world.start(tenure);

    eventually(() -> assertThat(seen.get("failure").toString()).contains("another controller"));
    assertThat(world.get("acme", ConfigMap.class, "z").getData()).containsKey("ballast");
  }

  @Test
  void aControllersOwnObjectsAreAllReconciledWhole(World world) {
    fill(world, "");
    Tenure tenure = tenure(world);
    tenure
        .controller("maps", ConfigMap.class)
        .export("maps")
        .reconcile(
            (map, request) -> {
              seen.put(request.key().name(), map.getData().get("tag"));
              return Uni.createFrom().item(Outcome.DONE);
            });

    world.start(tenure);

    eventually(() -> assertThat(seen).hasSize(COUNT));
    world.patch("acme", ConfigMap.class, "z", "data: {tag: new}");
    eventually(() -> assertThat(seen).containsEntry("z", "new"));
  }

  /** JSON takes six bytes for each of these characters, so a few such objects fill any page. */
  @Test
  void objectsThatSwellAsJsonAreListed(World world) {
    world.workspace("acme");
    for (int n = 0; n < 9; n++) {
      Map<String, ?> map =
          Map.of("metadata", Map.of("name", "m" + n), "data", Map.of("a", "<".repeat(1_000_000)));
      world.admin().send(HttpMethod.POST, world.collection("acme", Kind.of(ConfigMap.class)), map);
    }
    Tenure tenure = tenure(world);
    tenure
        .controller("maps", ConfigMap.class)
        .export("maps")
        .reconcile(
            (map, request) ->
                Uni.createFrom()
                    .item(Outcome.DONE)
                    .invoke(() -> seen.put(request.key().name(), "")));

    world.start(tenure);

    eventually(() -> assertThat(seen).hasSize(9));
  }

  /** Other tests share the server, and would list all of this. */
  @AfterEach
  void removeBallast(World world) {
    world.deleteWorkspace("acme");
  }

  private static Tenure tenure(World world) {
    return world.tenure(SMALL_CACHE).kubeconfig(world.adminKubeconfig());
  }

  /** The object {@code z} is listed last, so it does not fit. */
  private static void fill(World world, String more) {
    for (int n = 1; n <= COUNT; n++) {
      world.create(
          "acme",
          ConfigMap.class,
          n == COUNT ? "z" : "m" + n,
          "data: {tag: t, ballast: " + BALLAST + "}\n" + more);
    }
  }
}
