package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static testkit.World.eventually;

import api.SubnetLease;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.Kind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import plane.Admin;
import plane.KcpServer;
import plane.Server;
import support.Commands;
import support.GuideBlock;
import support.KcpWorld;
import support.OnEachKcp;
import support.OwnCluster;

/** Runs the shell blocks of the guides in their order, as a reader would. */
class GuideCommandsTest {
  /** The guides whose blocks are all run here. Those of the others are {@link GuideBlock}s. */
  private static final List<String> WHOLE = List.of("start", "tasks");

  private final Deque<Server> running = new ArrayDeque<>();
  private final StringBuilder output = new StringBuilder();

  @TempDir private Path directory;

  @AfterEach
  void stop() {
    running.forEach(Server::close);
  }

  @Test
  void everyBlockOfTheOtherGuidesIsUsedByATest() throws IOException {
    String row =
        Files.readString(Path.of("README.md")).replaceFirst("(?s).*\n\\| Guides (.*?)\n.*", "$1");
    assertThat(
            Pattern.compile("docs/([-\\w]+)\\.md")
                .matcher(row)
                .results()
                .map(link -> link.group(1))
                .filter(guide -> !WHOLE.contains(guide))
                .flatMap(guide -> GuideBlock.allOf(guide).stream()))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(GuideBlock.values()).map(GuideBlock::script).toList());

    Set<GuideBlock> unused = EnumSet.allOf(GuideBlock.class);
    try (Stream<Path> tree = Files.walk(Path.of("src/test/java"))) {
      String tests =
          tree.filter(Files::isRegularFile)
              .map(file -> contentOf(file.toFile(), "UTF-8"))
              .collect(Collectors.joining());
      unused.removeIf(block -> tests.contains("GuideBlock." + block));
    }
    assertThat(unused).map(GuideBlock::name).containsExactly("IMAGE");
  }

  @Test
  void startingAndTheEverydayTasks() throws IOException {
    try (OwnCluster cluster = new OwnCluster(directory)) {
      for (String guide : WHOLE) {
        for (String block : GuideBlock.allOf(guide)) {
          follow(cluster.kubeconfig(), block);
        }
      }
      stop();
    }

    assertThat(output).contains("10.100.0.0/24").containsPattern("10.20.7.0/24 .*root:acme:shop");
    assertThat(directory.resolve("objects.yaml")).content().contains("acme--shop");
  }

  @Test
  void deployingSwitchingAndUninstalling() throws IOException {
    Files.createSymbolicLink(directory.resolve("k8s"), Path.of("k8s").toAbsolutePath());
    Files.writeString(directory.resolve("tenure.yaml"), "controllers: [subnetlease, portlease]");
    String entry = "{\"%s\": [{\"cluster\": \"root:acme/web/api\", %s}]}";
    Files.writeString(
        directory.resolve("networks.json"),
        entry.formatted("leases", "\"block\": \"10.100.40.0/24\""));
    Files.writeString(directory.resolve("ports.json"), entry.formatted("ports", "\"port\": 20443"));
    try (OwnCluster cluster = new OwnCluster(directory)) {
      String deployments = "kubectl get deployments --all-namespaces -o name";
      follow(cluster.kubeconfig(), GuideBlock.KUSTOMIZE.script());
      assertThat(cluster.sh(deployments)).contains("deployment.apps/tenure");

      cluster.sh("kubectl create namespace acme");
      follow(cluster.kubeconfig(), GuideBlock.SWITCH.script());
      assertThat(
              cluster.sh(
                  "kubectl -n tenure-system get configmaps -l socialweb.computer/ledger -o yaml"))
          .contains("10.100.40.0/24", "20443");

      follow(cluster.kubeconfig(), GuideBlock.UNINSTALL.script() + " <<<yes");
      assertThat(cluster.sh(deployments)).isEmpty();
    }
  }

  @OnEachKcp
  void runningOnKcp(KcpWorld world) throws IOException {
    Path kubeconfig = Files.copy(world.adminKubeconfig(), directory.resolve("admin.kubeconfig"));
    Files.copy(world.operatorKubeconfig(), directory.resolve("operator.kubeconfig"));
    world.unbindRootAtTheEnd("root:socialweb-provider");
    follow(
        kubeconfig,
        GuideBlock.KCP_INSTALL
            .script()
            .replace("--kubeconfig admin", "--user " + KcpServer.USER + " --kubeconfig admin"));
    follow(kubeconfig, GuideBlock.KCP_TENANT.script());

    String leases = world.root("root:acme:shop") + Kind.of(SubnetLease.class).path("");
    String lease =
        "{apiVersion: socialweb.computer/v1alpha1, kind: SubnetLease, metadata: {name: a}}";
    world.admin().send(HttpMethod.POST, leases, Admin.manifests(lease).get(0));
    eventually(
        () ->
            assertThat(
                    world
                        .admin()
                        .find(leases + "/a")
                        .orElseThrow()
                        .at("/status/prefix")
                        .asString(""))
                .isEqualTo("10.100.0.0/24"));
  }

  /** Runs a block in the directory. If it ends by starting the operator, that is left running. */
  private void follow(Path kubeconfig, String block) throws IOException {
    String[] parts = block.split("(?m)^tenure (?=run )", 2);
    String enter = "cd '" + directory + "'\n";
    output.append(Commands.sh(directory, kubeconfig, enter + parts[0]));
    if (parts.length > 1) {
      // The usual port may be taken on this machine.
      String listen = "\nhttp: {listen: '127.0.0.1:" + Server.freePort() + "'}";
      Files.writeString(directory.resolve("tenure.yaml"), listen, StandardOpenOption.APPEND);
      List<String> run =
          Commands.shell(directory, kubeconfig, enter + "exec \"${tenure[@]}\" " + parts[1]);
      running.push(Server.start(run, directory.resolve("run.log")));
    }
  }
}
