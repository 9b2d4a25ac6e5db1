package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;

import api.Exported;
import api.HostProcess;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.util.List;
import kube.kcp.Kcp;
import settings.Settings;
import support.KcpWorld;
import support.OnEachKcp;
import verticles.Tenure;

/** A tenant can edit the path that kcp reports for its workspace. */
class KcpPathTest {
  @OnEachKcp
  void aForgedPathRunsNothing(KcpWorld world) throws IOException {
    Stage stage = new Stage(world);
    stage.create("good", "idle", "");
    // The parent binds no export, so nothing shows the true path of the workspace in it.
    world.unboundWorkspace("org");
    List<String> forgers = List.of("known", "org:hidden");
    for (String forger : forgers) {
      world.unboundWorkspace(forger);
      String forged = "metadata: {annotations: {kcp.io/path: '$root:acme'}}";
      String self = "/apis/core.kcp.io/v1alpha1/logicalclusters/cluster";
      world
          .admin()
          .send(HttpMethod.PATCH, world.root(world.path(forger)) + self, world.yaml(forged));
      world.bind(forger, Exported.HOST_PROCESSES, "b");
      String binding = world.collection(forger, Kcp.BINDING) + "/b";
      world.admin().send(HttpMethod.PATCH, binding, world.yaml(forged));
      world.create(forger, HostProcess.class, "a", stage.spec("idle", "forged", ""));
    }

    String yaml = world.settings(stage.allowing(5)).toYaml();
    Settings unscoped = Settings.parse(yaml.replaceFirst("(?m)^workspaces:.*(\n[ -].*)*", ""));
    world.start(new Tenure(world.vertx(), unscoped).kubeconfig(world.operatorKubeconfig()));

    stage.await("good", "Running");
    forgers.forEach(forger -> stage.await(forger, "a", "Failed/NotAllowed"));
    assertThat(stage.script.starts("forged")).isEmpty();
  }
}
