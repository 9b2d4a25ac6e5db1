package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static testkit.World.eventually;

import api.Exported;
import api.Resource;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import plane.Admin;
import runtime.Outcome;
import support.KcpWorld;
import support.OnEachKcp;
import tools.jackson.databind.node.ObjectNode;

/** The example's manifests for kcp are enough for a kind of one's own and for a built-in one. */
class OwnKindsOnKcpTest {
  private static final Path MANIFESTS = Path.of("examples/embedded/kcp");

  @Group("example.com")
  @Version("v1")
  @Exported("sites")
  record Site(ObjectMeta metadata, Map<String, String> spec, Map<String, String> status)
      implements Resource {}

  @OnEachKcp
  void bothAreServedAfterAnotherInstall(KcpWorld world) throws IOException {
    world.workspace("acme");
    apply(world, "provider.yaml", world.root(world.provider()));
    apply(world, "tenant.yaml", world.rootOf("acme"));
    world.installer().install();
    Tenure tenure = world.tenure("controllers: []").kubeconfig(world.accountKubeconfig());
    world.bindRoot();
    tenure
        .controller("sites", Site.class)
        .reconcile(
            (site, request) ->
                request
                    .applyStatus(Map.of("url", site.spec().get("host")))
                    .replaceWith(Outcome.DONE));
    ConfigMap child =
        new ConfigMapBuilder().withNewMetadata().withName("child").endMetadata().build();
    tenure
        .controller("greetings", ConfigMap.class)
        .export("greetings")
        .only(map -> map.getMetadata().getName().equals("a"))
        .reconcile((map, request) -> request.own(child).replaceWith(Outcome.DONE));
    world.start(tenure);

    world
        .admin()
        .create(
            world.rootOf("acme"),
            world.yaml(
                "{apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {host: h}}"));
    world.create("acme", ConfigMap.class, "a", "");

    eventually(
        () -> assertThat(world.get("acme", Site.class, "a").status()).containsEntry("url", "h"));
    eventually(() -> world.get("acme", ConfigMap.class, "child"));
  }

  private static void apply(KcpWorld world, String file, String root) throws IOException {
    String yaml =
        Files.readString(MANIFESTS.resolve(file))
            .replace("root:socialweb-provider", world.provider())
            .replace("tenure-system", world.name());
    for (ObjectNode manifest : Admin.manifests(yaml)) {
      // A binding is refused until kcp has heard of its export.
      eventually(
          () -> assertThat(catchThrowable(() -> world.admin().create(root, manifest))).isNull());
    }
  }
}
