package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.HostProcess;
import api.HostProcess.Instance;
import bus.Bus;
import bus.ProcessGrant;
import bus.ProcessName;
import bus.ProcessState;
import bus.Supervisor;
import host.process.Script;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.List;
import org.awaitility.Awaitility;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

/** The test takes the part of a controller that gives grants. No rule allows anything. */
class GrantTest {
  private static final String MARKS =
      """
      metadata:
        labels: {socialweb.computer/openbaoserver: main}
        ownerReferences:
          - {apiVersion: example.com/v1, kind: Owner, name: main, uid: owner-1, controller: true}
      """;

  @OnEachProvider
  void onlyTheGrantSaysWhatRuns(World world) throws IOException {
    Stage stage = new Stage(world);
    Tenure tenure = start(world, "first");
    ProcessGrant grant = grant(world, stage, "idle", "one");
    assertThat(get(supervisor(world, "first").give(grant)).phase()).isEqualTo("Pending");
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
    assertThat(get(supervisor.grants())).containsExactly(grant);
    assertThat(get(supervisor.state(grant.process())).runtime()).isEqualTo(running);
    assertThat(stage.script.file("granted.log")).exists();

    get(supervisor.stop(grant.process()));
    assertThat(Script.alive(running.pid())).isFalse();
    assertThat(get(supervisor.grants())).isEmpty();
    stage.await("child", "Failed/NotAllowed");
    assertThat(stage.script.starts("child")).containsExactly(running.pid());
    assertThat(stage.script.starts("tenant")).isEmpty();
  }

  @OnEachProvider
  void aNewKeyOrANewGrantStartsAgainWhateverThePolicy(World world) throws IOException {
    Stage stage = new Stage(world);
    start(world, "only");
    Supervisor supervisor = supervisor(world, "only");
    stage.script.code("child", 3);
    stage.create("child", "idle", "");
    stage.await("child", "Failed/NotAllowed");
    ProcessGrant grant = grant(world, stage, "exit", "one");

    get(supervisor.give(grant));
    eventually(() -> assertThat(get(supervisor.state(grant.process())).phase()).isEqualTo("Lost"));
    assertThat(get(supervisor.give(grant)).phase()).isEqualTo("Lost");
    get(supervisor.stop(grant.process()));
    get(supervisor.give(grant));
    stage.script.awaitStart("child", 2);

    get(supervisor.give(grant(world, stage, "idle", "two")));
    long pid = stage.script.awaitStart("child", 3);
    ProcessState state = get(supervisor.state(grant.process()));
    assertThat(state.runs("two")).isTrue();
    assertThat(state.runtime().pid()).isEqualTo(pid);

    stage.delete("child");
    Script.awaitEnd(pid);
    eventually(
        () -> assertThat(get(supervisor.state(grant.process())).phase()).isEqualTo("Pending"));
  }

  private static ProcessGrant grant(World world, Stage stage, String mode, String key) {
    String log = stage.script.file("granted.log").toString();
    return new ProcessGrant(
        new ProcessName(world.workspace("acme"), "child"),
        "owner-1",
        HostProcess.Spec.of(
            "child.service",
            stage.script.path().toString(),
            List.of(mode, "child"),
            world.directory().toString(),
            new HostProcess.Output(log, log, null),
            "Never",
            key,
            new HostProcess.Stop("SIGTERM", 15L)));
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
        .until(() -> get(supervisor(world, name).grants()) != null);
    return tenure;
  }

  private static Supervisor supervisor(World world, String name) {
    return new Supervisor(new Bus(world.vertx(), name, World.PATIENCE));
  }

  private static <T> T get(Uni<T> answer) {
    return answer.await().atMost(World.PATIENCE);
  }
}
