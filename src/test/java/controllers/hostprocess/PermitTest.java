package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.HostProcess;
import api.HostProcess.Instance;
import bus.transport.Bus;
import host.process.ProcessName;
import host.process.ProcessPermit;
import host.process.ProcessState;
import host.process.Script;
import host.process.Supervisor;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;
import verticles.Tenure;

/** The test takes the part of a controller that gives permits. No rule allows anything. */
@ExtendWith(TenureExtension.class)
class PermitTest {
  private static final String MARKS =
      """
      metadata:
        labels: {socialweb.computer/openbaoserver: main}
        ownerReferences:
          - {apiVersion: example.com/v1, kind: Owner, name: main, uid: owner-1, controller: true}
      """;

  @Test
  void onlyThePermitSaysWhatRuns(KubernetesWorld world) throws IOException {
    Stage stage = new Stage(world);
    Tenure tenure = start(world, "first");
    ProcessPermit permit = permit(world, stage, "idle", "one");
    assertThat(get(supervisor(world, "first").give(permit)).phase()).isEqualTo("Pending");
    world.create("acme", HostProcess.class, "child", MARKS + stage.spec("idle", "tenant", ""));
    world.create("acme", HostProcess.class, "copy", MARKS + stage.spec("idle", "child", ""));
    world.create("other", HostProcess.class, "child", MARKS + stage.spec("idle", "child", ""));
    Instance running = stage.await("child", "Running").runtime();
    stage.await("copy", "Failed/NotAllowed");
    stage.await("other", "child", "Failed/NotAllowed");

    world.stop(tenure);
    start(world, "second");
    Supervisor supervisor = supervisor(world, "second");

    String edit =
        "{metadata: {labels: null, ownerReferences: null}, spec: {exec: /bin/false, restartKey: x}}";
    assertThat(stage.edit("child", edit).runtime()).isEqualTo(running);
    assertThat(get(supervisor.permits())).containsExactly(permit);
    assertThat(get(supervisor.state(permit.process())).runtime()).isEqualTo(running);
    assertThat(stage.script.file("permitted.log")).exists();

    get(supervisor.stop(permit.process()));
    assertThat(Script.alive(running.pid())).isFalse();
    assertThat(get(supervisor.permits())).isEmpty();
    stage.await("child", "Failed/NotAllowed");
    assertThat(stage.script.starts("child")).containsExactly(running.pid());
    assertThat(stage.script.starts("tenant")).isEmpty();
  }

  @Test
  void aNewKeyOrANewPermitStartsAgainWhateverThePolicy(KubernetesWorld world) throws IOException {
    Stage stage = new Stage(world);
    start(world, "only");
    Supervisor supervisor = supervisor(world, "only");
    stage.script.code("child", 3);
    stage.create("child", "idle", "");
    stage.await("child", "Failed/NotAllowed");
    ProcessPermit permit = permit(world, stage, "exit", "one");

    get(supervisor.give(permit));
    eventually(() -> assertThat(get(supervisor.state(permit.process())).phase()).isEqualTo("Lost"));
    assertThat(get(supervisor.give(permit)).phase()).isEqualTo("Lost");
    get(supervisor.stop(permit.process()));
    get(supervisor.give(permit));
    stage.script.awaitStart("child", 2);

    get(supervisor.give(permit(world, stage, "idle", "two")));
    long pid = stage.script.awaitStart("child", 3);
    ProcessState state = get(supervisor.state(permit.process()));
    assertThat(state.runs("two")).isTrue();
    assertThat(state.runtime().pid()).isEqualTo(pid);

    stage.delete("child");
    Script.awaitEnd(pid);
    eventually(
        () -> assertThat(get(supervisor.state(permit.process())).phase()).isEqualTo("Pending"));
  }

  private static ProcessPermit permit(World world, Stage stage, String mode, String key) {
    String log = stage.script.file("permitted.log").toString();
    String fields =
        "workDir: %s, output: {stdout: %s, stderr: %s}, restartKey: %s"
            .formatted(world.directory(), log, log, key);
    String namespace =
        world.admin().api().server() + "/api/v1/namespaces/" + world.workspace("acme");
    JsonNode spec = world.yaml(stage.spec(mode, "child", fields)).path("spec");
    return new ProcessPermit(
        new ProcessName(world.workspace("acme"), "child"),
        "owner-1",
        Json.MAPPER.treeToValue(spec, HostProcess.Spec.class),
        world.admin().find(namespace).orElseThrow().at("/metadata/uid").asString(),
        null);
  }

  private static Tenure start(World world, String name) {
    Tenure tenure =
        world.start(
            new Tenure(world.vertx(), world.settings(Stage.NO_RULES), name)
                .kubeconfig(world.operatorKubeconfig()));
    // Host-bound parts start a moment after Tenure is ready.
    Awaitility.await()
        .atMost(World.PATIENCE)
        .ignoreExceptions()
        .until(() -> get(supervisor(world, name).permits()) != null);
    return tenure;
  }

  private static Supervisor supervisor(World world, String name) {
    return new Supervisor(new Bus(world.vertx(), name, World.PATIENCE));
  }

  private static <T> T get(Uni<T> answer) {
    return answer.await().atMost(World.PATIENCE);
  }
}
