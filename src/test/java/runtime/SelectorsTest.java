package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static runtime.Driver.map;
import static testkit.World.eventually;

import api.PortLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import runtime.engine.RegistrationBuilder;
import support.OnEachProvider;
import testkit.TenureTest;
import testkit.World;

/** Watches that show only some objects, or only their metadata. */
class SelectorsTest {
  private final List<String> told = new CopyOnWriteArrayList<>();

  @OnEachProvider
  void whatIsNotSelectedIsNeitherCachedNorAbsentNorDeleted(World world) {
    Driver driver = new Driver(world);
    for (String name : List.of("leaves", "dies", "excepted")) {
      world.create("acme", ConfigMap.class, name, "metadata: {labels: {app: mine}}");
    }
    world.create("acme", ConfigMap.class, "foreign", "");
    world.create("acme", Secret.class, "login", "stringData: {password: one}");
    driver
        .builder
        .owns(
            Watch.of(ConfigMap.class)
                .in("maps")
                .labels("app in (mine, ours)")
                .fields("metadata.name != excepted")
                .observe(
                    (map, workspace, gone) ->
                        told.add(
                            map.getMetadata().getName()
                                + (gone
                                    ? " gone"
                                    : map.getMetadata().getLabels().containsKey("app")
                                        ? ""
                                        : " left"))))
        .watches(Watch.of(Secret.class).in("maps").metadataOnly().wakeNothing());
    driver.start();

    assertThat(driver.list(ConfigMap.class))
        .extracting(map -> map.getMetadata().getName())
        .containsExactly("dies", "leaves");
    assertThat(driver.get(ConfigMap.class, "foreign")).isPresent();
    assertThat(
            driver.<Optional<ConfigMap>>run(
                request -> Uni.createFrom().item(request.cache().get(ConfigMap.class, "excepted"))))
        .isPresent();
    assertThat(driver.get(ConfigMap.class, "none")).isEmpty();
    assertThat(driver.get(Secret.class, "login").orElseThrow().getData())
        .containsEntry("password", "b25l");
    assertThatThrownBy(() -> driver.run(request -> request.own(map("unlabelled"))))
        .hasMessageContaining("lacks the labels");
    driver.run(request -> request.apply(map("unlabelled")));

    world.patch("acme", ConfigMap.class, "leaves", "metadata: {labels: {app: null}}");
    world.delete("acme", ConfigMap.class, "dies");

    eventually(() -> assertThat(told).contains("leaves left", "dies gone"));
    assertThat(told).doesNotContain("leaves gone", "foreign", "excepted");
    assertThat(driver.list(ConfigMap.class)).isEmpty();
  }

  @OnEachProvider
  void anObjectThatLeavesItsControllersSelectorIsNotGone(World world) {
    world.create("acme", PortLease.class, "leaves", "metadata: {labels: {serve: 'yes'}}");
    String dies =
        world.create("acme", PortLease.class, "dies", "metadata: {labels: {serve: 'yes'}}").uid();
    world.create("acme", PortLease.class, "foreign", "");
    Probe probe = new Probe(world).reportingGone();
    probe.builder.labels("serve=yes");
    probe.start();
    probe.settle();

    world.patch("acme", PortLease.class, "leaves", "metadata: {labels: {serve: 'no'}}");
    world.delete("acme", PortLease.class, "dies");

    eventually(() -> assertThat(probe.runs).contains("gone " + dies));
    probe.settle();
    assertThat(probe.runs).containsExactlyInAnyOrder("leaves", "dies", "gone " + dies);
  }

  @TenureTest
  void aSecretWakesOnlyWhatRefersToItAndOnlyItsMetadataIsWatched(World world) {
    world.create("acme", PortLease.class, "a", "spec: {purpose: login}");
    world.create("acme", PortLease.class, "b", "");
    world.create("beta", PortLease.class, "c", "spec: {purpose: login}");
    Probe probe = new Probe(world);
    probe.tenure.kubeconfig(world.adminKubeconfig());
    probe.builder.refersTo(
        Watch.of(Secret.class)
            .metadataOnly()
            .observe((secret, workspace, gone) -> told.add("" + secret.getData())),
        lease -> lease.spec() == null ? null : lease.spec().purpose());
    probe.start();
    eventually(() -> assertThat(probe.runs).hasSize(3));
    probe.runs.clear();

    world.create("acme", Secret.class, "login", "stringData: {password: one}");
    probe.awaitRuns("a");
    world.patch("acme", Secret.class, "login", "stringData: {password: two}");
    probe.awaitRuns("a", "a");

    assertThat(told).containsExactly("{}", "{}");
  }

  @Test
  void aWrongWatchIsRefusedAsItIsRegistered() {
    Map<String, Consumer<ControllerBuilder<ConfigMap>>> wrong =
        Map.of(
            "\"a b\" is no label selector", builder -> builder.labels("a b"),
            "\"type\" is no field selector",
                builder -> builder.owns(Watch.of(Secret.class).fields("type")),
            "same selectors", builder -> builder.labels("a").owns(ConfigMap.class),
            "no index named x",
                builder -> builder.watches(Watch.of(Secret.class).mapByIndex("x", Secret::getType)),
            "secrets are not cluster-scoped", builder -> builder.readsClusterScoped(Secret.class));
    wrong.forEach(
        (message, mistake) -> {
          ControllerBuilder<ConfigMap> builder =
              new RegistrationBuilder<>("c", ConfigMap.class, registered -> {});
          mistake.accept(builder);
          assertThatThrownBy(() -> builder.reconcile((map, request) -> Probe.DONE))
              .hasMessageContaining(message);
        });
  }
}
