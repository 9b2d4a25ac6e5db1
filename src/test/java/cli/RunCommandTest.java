package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static testkit.World.eventually;

import api.SubnetLease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import plane.Server;
import settings.Settings;
import support.ApiProxy;
import support.Logs;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;

/** What someone who starts the operator wrongly is told. */
@ExtendWith(TenureExtension.class)
class RunCommandTest {
  private static final String SUBNETS = "controllers: [subnetlease]";

  @Test
  void aWrongConfigOrKubeconfigIsOneLineAndExitCodeTwo(@TempDir Path folder) throws IOException {
    Path config = Files.writeString(folder.resolve("tenure.yaml"), "\nsubnet: {}");
    Path garbled =
        Files.writeString(folder.resolve("kubeconfig"), "users: [{user: {token: s3cret}");

    assertThat(failure(folder, "check", "--config", config.toString()))
        .containsExactly(
            "tenure: "
                + config
                + ": line 2: subnet: unknown key; the nearest valid one is subnets");
    assertThat(failure(folder, "run", "--kubeconfig", garbled.toString()))
        .singleElement()
        .asString()
        .contains("is not valid YAML in line 1")
        .doesNotContain("s3cret");
  }

  @Test
  void anUnreachableServerIsOneLine(KubernetesWorld world) {
    Path nowhere =
        world
            .plane()
            .kubeconfig(world.name(), "operator", "https://127.0.0.1:" + Server.freePort());
    assertOneWarning(
        world, world.tenure(SUBNETS).kubeconfig(nowhere), "cannot reach the API server");
  }

  @Test
  void refusedCredentialsAreOneLineAndHeal(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Runnable heal = proxy.when(seen -> true, passage -> passage.answer(401, "Unauthorized"));
    Tenure tenure = world.tenure(SUBNETS).kubeconfig(proxy.kubeconfig("operator"));
    assertOneWarning(world, tenure, "refused the credentials");

    heal.run();
    eventually(() -> assertThat(tenure.ready()).isTrue());
  }

  @Test
  void missingKindsAreOneLine(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    proxy.when(
        seen -> seen.has("/apis/socialweb.computer/"),
        passage -> passage.answer(404, "404 page not found"));
    assertOneWarning(
        world,
        world
            .tenure("controllers: [subnetlease, portlease]")
            .kubeconfig(proxy.kubeconfig("operator")),
        "run `tenure install`");
  }

  @Test
  void aMissingHomeNamespaceIsOneLine(KubernetesWorld world) {
    Settings settings = world.settings(SUBNETS).with("homeNamespace", "nowhere");
    assertOneWarning(
        world,
        new Tenure(world.vertx(), settings).kubeconfig(world.adminKubeconfig()),
        "home namespace");
  }

  @Test
  void sigtermStopsTheOperatorCleanly(KubernetesWorld world) throws IOException {
    world.create("acme", SubnetLease.class, "a", "");
    Server operator = OperatorProcess.run(world, world.settings(""), world.operatorKubeconfig());
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "a").status().prefix())
                .isEqualTo("10.100.0.0/24"));

    operator.handle().destroy();
    assertThat(operator.endsWithin(World.PATIENCE)).isTrue();
    assertThat(operator.exitCode()).isZero();
    assertThat(Files.readAllLines(operator.log()))
        .noneMatch(line -> line.contains("WARN") || line.contains("ERROR"));
  }

  private static void assertOneWarning(World world, Tenure tenure, String part) {
    Logs logs = world.closing(new Logs());
    world.deploy(tenure);
    eventually(() -> assertThat(logs.warnings()).isNotEmpty());
    // Every part meets the same fault several times in this while.
    await()
        .during(Duration.ofMillis(1200))
        .untilAsserted(() -> assertThat(logs.warnings()).singleElement().asString().contains(part));
    assertThat(tenure.ready()).isFalse();
  }

  private static List<String> failure(Path folder, String... arguments) throws IOException {
    try (Server command =
        Server.start(OperatorProcess.command(arguments), folder.resolve("output"))) {
      assertThat(command.endsWithin(World.PATIENCE)).isTrue();
      assertThat(command.exitCode()).isEqualTo(2);
      return Files.readAllLines(command.log());
    }
  }
}
