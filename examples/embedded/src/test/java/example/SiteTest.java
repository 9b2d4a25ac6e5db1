package example;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Exported;
import api.Resource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import runtime.Outcome;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

/** A controller for a kind of the application's own. */
@ExtendWith(TenureExtension.class)
class SiteTest {
  @Group("example.com")
  @Version("v1")
  @Exported("sites")
  record Site(ObjectMeta metadata, Spec spec, Status status) implements Resource {
    record Spec(String host) {}

    record Status(String url) {}
  }

  @Test
  void aSiteShowsItsUrl(World world) {
    world.install(Path.of("src/test/resources/sites.yaml"));
    Tenure tenure = world.tenure("controllers: []").kubeconfig(world.adminKubeconfig());
    tenure
        .controller("sites", Site.class)
        .reconcile(
            (site, request) ->
                request
                    .applyStatus(new Site.Status("https://" + site.spec().host()))
                    .replaceWith(Outcome.DONE));
    world.start(tenure);

    world.create("acme", Site.class, "shop", "spec: {host: shop.example.com}");

    eventually(
        () ->
            assertThat(world.get("acme", Site.class, "shop").status())
                .isEqualTo(new Site.Status("https://shop.example.com")));
  }
}
