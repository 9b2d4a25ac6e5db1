package example;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.ConfigMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

@ExtendWith(TenureExtension.class)
class GreetingsTest {
  @Test
  void aLabelledConfigMapIsGreeted(World world) {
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
