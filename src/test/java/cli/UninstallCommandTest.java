package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.ChildApplication;
import api.OpenBaoServer;
import api.SubnetLease;
import controllers.openbaoserver.BaoWorld;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import plane.Admin;
import settings.Settings;
import support.Commands;
import support.KcpWorld;
import support.OnEachKcp;
import support.OwnCluster;
import testkit.KubernetesWorld;
import testkit.World;
import verticles.Tenure;

class UninstallCommandTest {
  private static final String APPLICATION = "spec: {networkRef: {name: market}, app: shop}";

  @Test
  void itStopsAllKeepsTheDataForAnotherInstallAndDeletesItOnlyWhenTold(@TempDir Path directory)
      throws Exception {
    try (OwnCluster cluster = new OwnCluster(directory)) {
      cluster.sh(
          "kubectl apply -k k8s/kubernetes; kubectl wait crd --all --for condition=Established");
      try (KubernetesWorld world = cluster.newWorld()) {
        BaoWorld bao = new BaoWorld(world);
        Settings own =
            world.settings(
                bao.config("")
                    .replace("[portlease,", "[subnetlease, childapplication, portlease,"));
        Settings settings =
            own.with("homeNamespace", "tenure-system").with("replicas.renewInterval", "300ms");
        Tenure tenure =
            world.start(new Tenure(world.vertx(), settings).kubeconfig(world.operatorKubeconfig()));
        world.create("acme", SubnetLease.class, "first", "");
        eventually(() -> assertThat(prefix(world, "first")).isNotNull());
        world.create("acme", SubnetLease.class, "another", "");
        world.create("acme", OpenBaoServer.class, "main", "");
        bao.admin(bao.ready("acme")).putSecret("secret/data/x", "kept");
        awaitFinalizer(world);
        cluster.sh(
            "kubectl -n "
                + world.workspace("acme")
                + " create rolebinding alice --clusterrole=tenure-tenant --user=alice");
        Path saved = directory.resolve("saved.yaml");

        assertThat(uninstall(world, own, "--yes"))
            .startsWith("1 ")
            .contains("installed with the home namespace tenure-system");
        assertThat(uninstall(world, settings, "--yes")).startsWith("1 ").contains("stop it first");
        world.stop(tenure);
        assertThat(uninstall(world, settings, "--dry-run"))
            .startsWith("0 ")
            .contains(
                "2 SubnetLease", "1 RoleBinding", "It keeps the ledger", "Nothing was changed");
        assertThat(cluster.sh("tenure uninstall <<<no || echo declined"))
            .contains("Type yes", "Nothing was changed", "declined");
        assertThat(bao.processes()).hasSize(1);

        assertThat(uninstall(world, settings, "--yes", "--save-to=" + saved)).startsWith("0 ");

        assertThat(bao.processes()).isEmpty();
        assertThat(
                cluster.sh(
                    "kubectl get -A -o name crds,clusterroles,clusterrolebindings,rolebindings,deployments"))
            .contains("marketnetworks")
            .doesNotContain(
                "subnetleases",
                "childapplications",
                "tenure-tenant",
                "alice",
                "deployment.apps",
                "clusterrole.rbac.authorization.k8s.io/tenure");

        cluster.sh("tenure install; kubectl create -f '" + saved + "'");
        tenure =
            world.start(new Tenure(world.vertx(), settings).kubeconfig(world.operatorKubeconfig()));
        assertThat(bao.admin(bao.ready("acme")).secret("secret/data/x")).isEqualTo("kept");
        eventually(() -> assertThat(prefix(world, "another")).isEqualTo("10.100.1.0/24"));
        world.stop(tenure);

        Settings otherHost =
            settings.with("stateDir", Files.createDirectory(directory.resolve("other")));
        assertThat(uninstall(world, otherHost, "--yes", "--delete-data"))
            .startsWith("0 ")
            .contains("Repeat this there", "It keeps the ledger");
        assertThat(directory.resolve("other")).isEmptyDirectory();
        assertThat(uninstall(world, settings, "--yes", "--delete-data"))
            .startsWith("0 ")
            .contains("Namespace tenure-system: deleted");
        assertThat(bao.processes()).isEmpty();
        assertThat(settings.stateDirectory()).doesNotExist();
      }
    }
  }

  @OnEachKcp
  void onKcpItRefusesWhileAReplicaRunsAndThenEmptiesEveryWorkspace(KcpWorld world)
      throws IOException {
    String yaml = "controllers: [subnetlease, childapplication]\nreplicas: {renewInterval: 500ms}";
    Tenure tenure = world.start(yaml);
    world.create("acme", SubnetLease.class, "a", "");
    world.create("globex", SubnetLease.class, "b", "");
    awaitFinalizer(world);
    String save = "--save-to=" + world.directory().resolve("saved.yaml");

    assertThat(uninstall(world, world.settings(yaml), "--yes", save))
        .startsWith("1 ")
        .contains("Tenure still runs on");
    assertThat(world.find("acme", SubnetLease.class, "a")).isPresent();
    world.stop(tenure);
    assertThat(uninstall(world, world.settings(yaml), "--yes", save))
        .startsWith("0 ")
        .contains("2 SubnetLease", "ClusterRole tenure: deleted");

    assertThat(world.find("acme", ChildApplication.class, "shop")).isEmpty();
    assertThat(world.find("globex", SubnetLease.class, "b")).isEmpty();
    assertThat(Admin.manifests(world.directory().resolve("saved.yaml"))).hasSize(3);
  }

  private static void awaitFinalizer(World world) {
    world.create("acme", ChildApplication.class, "shop", APPLICATION);
    eventually(
        () ->
            assertThat(world.get("acme", ChildApplication.class, "shop").metadata().getFinalizers())
                .isNotEmpty());
  }

  private static String prefix(World world, String name) {
    return world.get("acme", SubnetLease.class, name).status().prefix();
  }

  private static String uninstall(World world, Settings settings, String... more)
      throws IOException {
    Path config = Files.writeString(world.directory().resolve("uninstall.yaml"), settings.toYaml());
    Stream<String> usual =
        Stream.of("uninstall", "--config=" + config, "--kubeconfig=" + world.adminKubeconfig());
    return Commands.tenure(Stream.concat(usual, Stream.of(more)).toArray());
  }
}
