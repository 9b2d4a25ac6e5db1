package operators;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.nio.file.Path;
import operators.WebPages.WebPage;
import testkit.TenureTest;
import testkit.World;
import verticles.Tenure;

class WebPagesTest {
  private static final Path MANIFESTS = Path.of("k8s/webpage.yaml");

  @TenureTest
  void aPageIsServedUnderRolesInTwoNamespaces(World world) {
    world.install(MANIFESTS);
    Tenure tenure =
        world
            .tenure("controllers: []\nworkspaces: [$root:a, $root:b]")
            .kubeconfig(world.account(MANIFESTS, "a", "b"));
    WebPages.register(tenure);
    world.start(tenure);

    world.create("a", WebPage.class, "shop", "spec: {html: Hello}");

    eventually(() -> assertThat(world.get("a", WebPage.class, "shop").status()).isNotNull());
    assertThat(world.writes())
        .containsExactly(
            "apply configmaps/shop",
            "apply deployments/shop",
            "apply services/shop",
            "patch webpages/shop/status");

    world.create("b", WebPage.class, "blog", "spec: {html: Hello, exposed: true}");
    eventually(() -> world.get("b", Ingress.class, "blog"));
    world.patch("b", WebPage.class, "blog", "spec: {exposed: false}");
    eventually(() -> assertThat(world.find("b", Ingress.class, "blog")).isEmpty());
    world.delete("b", WebPage.class, "blog");
    eventually(() -> assertThat(world.find("b", Deployment.class, "blog")).isEmpty());
  }

  @TenureTest
  void besideAnAutoscalerNothingIsWrittenAndEachRepairIsOneWrite(World world) {
    Tenure first = start(world);
    world.create("a", WebPage.class, "shop", "spec: {html: Hello, exposed: true}");
    eventually(() -> assertThat(world.get("a", WebPage.class, "shop").status()).isNotNull());
    world.writes();

    world.patch("a", Deployment.class, "shop", "spec: {replicas: 5}");
    world.patch(
        "a",
        Deployment.class,
        "shop",
        "spec: {template: {metadata: {annotations: {restartedAt: now}}}}");
    world.patchStatus("a", Deployment.class, "shop", "replicas: 5");
    assertThat(world.writes()).isEmpty();

    world.patch("a", ConfigMap.class, "shop", "data: {index.html: Defaced}");
    eventually(
        () -> assertThat(world.get("a", ConfigMap.class, "shop").getData()).containsValue("Hello"));
    assertThat(world.writes()).containsExactly("apply configmaps/shop");

    world.delete("a", Service.class, "shop");
    eventually(() -> world.get("a", Service.class, "shop"));
    assertThat(world.writes()).containsExactly("apply services/shop");

    world.patch(
        "a",
        Deployment.class,
        "shop",
        "spec: {template: {spec: {containers: [{name: nginx, image: other}]}}}");
    eventually(
        () ->
            assertThat(world.get("a", Deployment.class, "shop").toString()).contains("nginx:1.27"));
    assertThat(world.writes()).containsExactly("apply deployments/shop");

    world.stop(first);
    start(world);
    assertThat(world.writes()).isEmpty();
    Deployment nginx = world.get("a", Deployment.class, "shop");
    assertThat(nginx.getSpec().getReplicas()).isEqualTo(5);
    assertThat(nginx.getSpec().getTemplate().getMetadata().getAnnotations())
        .containsKey("restartedAt");
  }

  @TenureTest
  void aUsersConfigMapIsLeftAloneAndTheStatusSaysSoUntilItGoes(World world) {
    start(world);
    world.create("b", ConfigMap.class, "shop", "data: {precious: x}");

    world.create("b", WebPage.class, "shop", "spec: {html: Hello}");

    eventually(
        () ->
            assertThat(world.get("b", WebPage.class, "shop").status().errorMessage())
                .isEqualTo("ConfigMap shop exists and is not this object's child"));
    assertThat(world.get("b", ConfigMap.class, "shop").getData()).containsOnlyKeys("precious");
    world.delete("b", ConfigMap.class, "shop");
    eventually(
        () ->
            assertThat(world.get("b", WebPage.class, "shop").status())
                .isEqualTo(new WebPages.Status("shop", null)));
  }

  private static Tenure start(World world) {
    world.install(MANIFESTS);
    Tenure tenure =
        world
            .tenure("controllers: []\nworkspaces: [$root:a, $root:b]")
            .kubeconfig(world.account(MANIFESTS, "a", "b"));
    WebPages.register(tenure);
    return world.start(tenure);
  }
}
