package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.HostProcess;
import host.process.Script;
import java.io.IOException;
import java.util.List;
import support.Lenient;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

class AdmissionTest {
  @OnEachProvider
  void nothingRunsByDefault(World world) throws IOException {
    Stage stage = new Stage(world);
    HostProcess object = stage.create("a", "idle", "");
    world.start(Stage.NO_RULES);

    assertThat(stage.await("a", "Failed/NotAllowed").message()).contains("hostProcess.allow");
    assertThat(stage.script.starts("a")).isEmpty();
    assertThat(stage.directory(object)).doesNotExist();
  }

  @OnEachProvider
  void onlyWhatARuleMatchesInFullRuns(World world) throws IOException {
    Lenient.schema(world, "acme", HostProcess.class);

    Stage stage = new Stage(world);
    world.create("other", HostProcess.class, "a", stage.spec("idle", "refused", ""));
    world.create("acme", HostProcess.class, "extra", stage.spec("idle", "refused, more", ""));
    world.create(
        "acme",
        HostProcess.class,
        "env",
        stage.spec("idle", "refused", "env: [{name: LD_PRELOAD, value: x}]"));
    world.create("acme", HostProcess.class, "slice", stage.spec("idle", "refused", "slice: x"));
    world.create(
        "acme", HostProcess.class, "log", stage.spec("idle", "refused", "output: {stdout: ../x}"));
    stage.create("good", "idle", "");
    world.start(stage.allowing(1));

    stage.await("other", "a", "Failed/NotAllowed");
    assertThat(stage.await("extra", "Failed/NotAllowed").message()).contains("spec.argv");
    assertThat(stage.await("env", "Failed/NotAllowed").message()).contains("spec.env");
    assertThat(stage.await("slice", "Failed/Unsupported").message()).contains("spec.slice");
    assertThat(stage.await("log", "Failed/InvalidSpec").message()).contains("spec.output.stdout");
    long pid = stage.await("good", "Running").runtime().pid();
    assertThat(stage.script.starts("refused")).isEmpty();

    stage.edit("good", "spec: {stop: {signal: HUP}}");
    stage.await("good", "Failed/InvalidSpec");
    assertThat(Script.alive(pid)).isFalse();
    stage.edit("good", "spec: {stop: null}");
    assertThat(stage.await("good", "Running").runtime().pid()).isNotEqualTo(pid);
  }

  @OnEachProvider
  void placesGoToThoseWithARecordAndThenToTheOldest(World world) throws IOException {
    Stage stage = new Stage(world);
    stage.create("a", "idle", "workDir: /x");
    List.of("b", "c", "d").forEach(name -> stage.create(name, "idle", ""));
    Tenure tenure = world.start(stage.allowing(2));
    stage.await("b", "Running");
    long third = stage.await("c", "Running").runtime().pid();
    assertThat(stage.await("d", "Failed/NotAllowed").message()).contains("maxProcesses of 2");

    stage.edit("a", "spec: {workDir: null}");
    stage.await("a", "Failed/NotAllowed");
    stage.delete("b");
    stage.await("a", "Running");
    assertThat(stage.status("c").runtime().pid()).isEqualTo(third);

    world.stop(tenure);
    world.start(stage.allowing(1));
    stage.await("c", "Failed/NotAllowed");
    assertThat(Script.alive(third)).isFalse();
    eventually(() -> assertThat(stage.script.starts("a")).hasSize(1));
    assertThat(stage.script.starts("d")).isEmpty();
  }
}
