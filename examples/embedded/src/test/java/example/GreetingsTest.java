package example;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.ConfigMap;
import java.nio.file.Path;
import testkit.TenureTest;
import testkit.World;
import verticles.Tenure;

class GreetingsTest {
  @TenureTest(kcp = true)
  void aLabelledConfigMapIsGreeted(World world) {
    world.install(Path.of("kcp/provider.yaml"));
    Tenure tenure = world.tenure("controllers: []").kubeconfig(world.adminKubeconfig());
    Greetings.register(tenure);
    world.start(tenure);

    world.create(
        "acme", ConfigMap.class, "web", "{metadata: {labels: {greet: ''}}, data: {name: web}}");

    eventually(
        () ->
            assertThat(world.get("acme", ConfigMap.class, "web-greeting").getData())
                .containsEntry("text", "Hello, web in " + world.path("acme")));
  }
}
