package operators;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import java.nio.file.Path;
import operators.Projects.Project;
import org.junit.jupiter.api.BeforeEach;
import testkit.TenureTest;
import testkit.World;
import verticles.Tenure;

class ProjectsTest {
  private static final Path MANIFESTS = Path.of("k8s/project.yaml");

  @BeforeEach
  void startTwoReplicas(World world) {
    world.install(MANIFESTS);
    for (int replica = 0; replica < 2; replica++) {
      Tenure tenure =
          world
              .tenure("controllers: []\nworkspaces: [root, '$root:*']")
              .kubeconfig(world.account(MANIFESTS));
      Projects.register(tenure);
      world.start(tenure);
    }
  }

  @TenureTest
  void aProjectMakesRepairsAndRemovesItsNamespace(World world) {
    // This is the namespace of the world's workspace "shop".
    String name = world.name() + "--shop";

    world.create("", Project.class, name, "spec: {owner: ada, pods: 1000}");

    eventually(() -> assertThat(world.get("", Project.class, name).status()).isNotNull());
    assertThat(world.get("shop", RoleBinding.class, "project").getSubjects().get(0).getName())
        .isEqualTo("ada");
    assertThat(world.writes()).hasSize(4);

    world.delete("shop", ResourceQuota.class, "project");
    eventually(() -> world.get("shop", ResourceQuota.class, "project"));
    assertThat(world.writes()).containsExactly("apply resourcequotas/project");

    world.delete("", Project.class, name);
    eventually(() -> assertThat(world.find("", Namespace.class, name)).isEmpty());
  }

  @TenureTest
  void anExistingNamespaceIsNotTakenOver(World world) {
    world.create("", Project.class, world.workspace("theirs"), "spec: {owner: mallory}");

    assertThat(world.writes()).isEmpty();
    assertThat(world.find("theirs", RoleBinding.class, "project")).isEmpty();
  }
}
