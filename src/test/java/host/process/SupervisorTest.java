package host.process;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.HostProcess;
import bus.transport.Bus;
import host.cgroup.Cgroups;
import host.cgroup.Confinement;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kube.Workspace;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import settings.Settings;
import testkit.LoopGuard;
import testkit.World;
import util.Json;
import util.PrivateFiles;

/** The supervisor with real processes and no API server. An object's uid is its name and tag. */
class SupervisorTest {
  private static final Path STORED = Path.of("src/test/resources/stored/v1/supervisor");

  private final Vertx vertx = LoopGuard.newVertx();
  private final Bus bus = new Bus(vertx, "test", World.PATIENCE);
  private final Supervisor supervisor = new Supervisor(bus);
  private final Path state;
  private final Script script;
  private SupervisorVerticle verticle;

  SupervisorTest(@TempDir Path directory) throws IOException {
    state = directory.resolve("state");
    script = new Script(directory);
    bus.open();
  }

  @AfterEach
  void stopEverything() throws IOException {
    vertx.close().await();
    RecordedProcesses.stopAll(state, Duration.ZERO);
    LoopGuard.check();
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT", "QUIT", "TERM"})
  void theChosenSignalArrives(String signal) throws IOException {
    deploy("Linux");
    run("a", "trap", "stop: {signal: SIG" + signal + ", graceSeconds: 300}");
    long pid = script.awaitStart("a", 1);

    supervisor.remove("a").await().indefinitely();

    Script.awaitEnd(pid);
    assertThat(script.file("a.signal")).hasContent(signal);
  }

  @Test
  void theRestOfAGroupEndsWithItsLeaderAndAlwaysRestartsASuccess() throws IOException {
    deploy("Linux");
    run("a", "orphan", "restartPolicy: Always");

    script.awaitStart("a", 2);
    for (long helper : script.pids("a.helpers")) {
      Script.awaitEnd(helper);
    }
  }

  @Test
  void aDeletedObjectKeepsItsPlaceWhileItsProcessLives() throws IOException {
    deploy("Linux");
    run("a", "stubborn", "stop: {graceSeconds: 300}");
    long pid = script.awaitStart("a", 1);

    assertThat(supervisor.remove("a").await().indefinitely().phase()).isEqualTo("Stopping");
    assertThat(run("b", "idle", "").reason()).isEqualTo("NotAllowed");

    ProcessHandle.of(pid).orElseThrow().destroyForcibly();
    eventually(() -> assertThat(run("b", "idle", "").phase()).isEqualTo("Running"));
  }

  @Test
  void onlyAVerifiedPathAdmitsAndOnlyAVerifiedPathStops() throws IOException {
    String deployment = deploy("Linux");
    Workspace unverified = new Workspace("acme", "root:acme", false);
    assertThat(run("a", "idle", "", unverified, "other").reason()).isEqualTo("NotAllowed");
    ProcessState running = run("a", "idle", "");
    long pid = script.awaitStart("a", 1);
    vertx.undeploy(deployment).await();
    deploy("Linux");

    assertThat(run("a", "idle", "", unverified, "other")).isEqualTo(running);

    run("a", "idle", "", new Workspace("acme", "user:acme", true), "first");
    Script.awaitEnd(pid);
  }

  @Test
  void aPermitStartsNothingInALaterWorkspaceOfTheSameId() throws IOException {
    deploy("Linux");
    HostProcess.Spec spec = SpecsTest.spec("exec: " + script.path() + ", argv: [idle, permitted]");
    ProcessName name = new ProcessName("acme", "a");
    supervisor.give(new ProcessPermit(name, "owner", spec, "first", null)).await().indefinitely();
    Workspace unverified = new Workspace("acme", "root:acme", false);

    assertThat(run("a", "idle", "", unverified, "second").reason()).isEqualTo("NotAllowed");
    ProcessState running = run("a", "idle", "", unverified, "first");
    script.awaitStart("permitted", 1);
    assertThat(run("a", "idle", "", unverified, "second")).isEqualTo(running);

    // A path that only a permit ran under was never verified, so no rule may go by it.
    supervisor.stop(name).await().indefinitely();
    assertThat(run("a", "idle", "", unverified, "first").reason()).isEqualTo("NotAllowed");
  }

  /** The cgroup is a plain folder here, which shows what is written but limits nothing. */
  @Test
  void aConfinedProcessGetsItsLimitsAndAReplacedProgramIsNotStarted() throws IOException {
    PrivateFiles.write(script.file("cgroup/cgroup.procs"), new byte[0]);
    deploy("Linux");
    HostProcess.Spec spec =
        SpecsTest.spec(
            "exec: "
                + script.path()
                + ", argv: [idle, a], restartPolicy: Always, limits: {memoryMax: '99000000'}");
    ProcessName name = new ProcessName("acme", "a");
    Confinement bounds = new Confinement(150, 4096, Confinement.stampOf(script.path()));
    supervisor.give(new ProcessPermit(name, "owner", spec, "first", bounds)).await().indefinitely();
    assertThat(run("a", "idle", "").runtime().backend()).isEqualTo("cgroup");
    long pid = script.awaitStart("a", 1);
    Path group = script.file("cgroup/process-a");
    assertThat(group.resolve("cgroup.procs")).hasContent("" + pid);
    assertThat(group.resolve("memory.max")).hasContent("99000000");
    assertThat(group.resolve("cpu.max")).hasContent("150000 100000");
    assertThat(Proc.of(pid).resolve("limits")).content().containsPattern("file size +4096");

    Files.writeString(script.path(), "# another version\n", StandardOpenOption.APPEND);
    supervisor.hangUp(name).await().indefinitely();
    eventually(() -> assertThat(run("a", "idle", "").message()).contains("has been replaced"));
    assertThat(script.starts("a")).hasSize(1);
  }

  @Test
  void aStartThatFailedIsTriedAgain() throws IOException {
    deploy("Linux");
    Path away = Files.move(script.path(), script.file("away"));

    ProcessState failed = run("a", "idle", "");

    assertThat(failed.reason() + ": " + failed.message())
        .isEqualTo("StartFailed: spec.exec is not an executable file");
    Files.move(away, script.path());
    script.awaitStart("a", 1);
  }

  @Test
  void theEnvironmentArrivesWholeAndIsOnNoCommandLine() throws Exception {
    String odd = "s3cret ${HOME} \\n \\c #'\"\n\tend ";
    Map<String, Object> spec =
        Map.of(
            "exec", "/usr/bin/env",
            "argv", List.of("-0"),
            "env",
                List.of(
                    Map.of("name", "ODD", "value", odd),
                    Map.of("name", "EMPTY"),
                    Map.of("name", "PATH", "value", "/nowhere")));
    Program program = Specs.check(Json.MAPPER.convertValue(spec, HostProcess.Spec.class), false);
    Launcher.Recorder look =
        held ->
            eventually(
                () ->
                    assertThat(Proc.of(held.pid()).resolve("cmdline"))
                        .content()
                        .contains("ODD")
                        .doesNotContain("s3cret"));

    assertThat(Launcher.start(program, state, new Cgroups(state), look).waitFor()).isZero();

    assertThat(Files.readString(state.resolve("log/stdout.log")).split("\0"))
        .contains("ODD=" + odd, "EMPTY=", "PATH=/nowhere")
        .noneMatch(variable -> variable.startsWith("TENURE_"));
  }

  @Test
  void aProgramThatCouldNotBeRecordedNeverRuns() throws Exception {
    Program program =
        Specs.check(SpecsTest.spec("exec: " + script.path() + ", argv: [orphan, a]"), false);
    List<Long> held = new ArrayList<>();

    assertThatThrownBy(
            () ->
                Launcher.start(
                    program,
                    script.file("home"),
                    new Cgroups(state),
                    instance -> {
                      held.add(instance.pid());
                      throw new IOException("disk full");
                    }))
        .hasMessage("disk full");

    Script.awaitEnd(held.get(0));
    assertThat(script.starts("a")).isEmpty();
  }

  @Test
  void stoppingAllEndsWholeGroupsAndTheNextSupervisorStartsThemAgain() throws IOException {
    String deployment = deploy("Linux");
    run("a", "stubborn", "");
    long pid = script.awaitStart("a", 1);
    vertx.undeploy(deployment).await();
    assertThat(Script.alive(pid)).isTrue();

    RecordedProcesses.stopAll(state, Duration.ofMillis(50));

    assertThat(Script.alive(pid)).isFalse();
    Script.awaitEnd(script.pids("a.helpers").get(0));
    deploy("Linux");
    assertThat(run("a", "idle", "").phase()).isEqualTo("Running");
  }

  @Test
  void anotherSystemRunsNothingAndSaysWhy() {
    deploy("Mac OS X");

    ProcessState refused = run("a", "idle", "");

    assertThat(refused.reason()).isEqualTo("Unsupported");
    assertThat(refused.message()).contains("need Linux", "Mac OS X");
    assertThat(state).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"version\": 1", "{\"version\": 1}", "{\"version\": 2}"})
  void aRecordThatCannotBeReadIsKeptAndBlocksOnlyItsOwnObject(String content) throws IOException {
    Path record =
        Files.writeString(
            PrivateFiles.directory(state.resolve("hostprocess/a")).resolve("record.json"), content);
    deploy("Linux");

    assertThat(run("a", "idle", "").message()).contains("record cannot be read");
    assertThat(run("b", "idle", "").phase()).isEqualTo("Running");
    assertThat(record).hasContent(content);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"hostprocess/.snapshot/x", "hostprocess/notes", "hostprocess-grants/x.json/y"})
  void aStrayEntryIsKeptAndStopsNothing(String stray) throws IOException {
    PrivateFiles.write(state.resolve(stray), new byte[0]);
    deploy("Linux");

    assertThat(run("a", "idle", "").phase()).isEqualTo("Running");
    assertThat(state.resolve(stray)).exists();
    assertThat(verticle.problem()).isEmpty();
  }

  @Test
  void aStateDirectoryThatCannotBeListedIsNamedAndReadAgain() throws IOException {
    Path obstacle = state.resolve("hostprocess");
    PrivateFiles.write(obstacle, new byte[0]);
    deploy("Linux");

    assertThat(verticle.problem()).contains("cannot read the state directory", obstacle.toString());
    assertThatThrownBy(() -> run("a", "idle", "")).hasMessage(verticle.problem());

    Files.delete(obstacle);
    eventually(() -> assertThat(verticle.problem()).isEmpty());
    assertThat(run("a", "idle", "").phase()).isEqualTo("Running");
  }

  @Test
  void aStateDirectoryOfVersionOneIsUnderstood() throws IOException {
    try (Stream<Path> files = Files.walk(STORED)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        PrivateFiles.write(state.resolve(STORED.relativize(file)), Files.readAllBytes(file));
      }
    }
    deploy("Linux");

    ProcessPermit permit = new Supervisor(bus).permits().await().indefinitely().get(0);
    assertThat(permit.process()).isEqualTo(new ProcessName("acme", "granted"));
    assertThat(permit.spec().argv()).containsExactly("600");
    assertThat(run("granted", "idle", "").lostReason()).isEqualTo("HostRebooted");
    ProcessState finished = run("finished", "idle", "");
    assertThat(finished.lostReason()).isEqualTo("UnitFailed");
    assertThat(requireNonNull(finished.lastResult()).exitCode()).isEqualTo(1);
    assertThat(script.starts("finished")).isEmpty();
  }

  @Test
  void aCommandsNameCannotForgeItsStat() {
    String rest = " S 1 7 7 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 1 0 4242 2990080 226";

    assertThat(Proc.Stat.parse("7 (a) Z 1 (b)" + rest)).isEqualTo(new Proc.Stat(false, 4242));
    assertThat(Proc.Stat.parse("7 (a)" + rest.replace('S', 'Z')).zombie()).isTrue();
  }

  @Test
  void aMinuteOfRunningForgivesEarlierFailures() {
    assertThat(Supervised.failuresAfter(5, Duration.ofSeconds(59))).isEqualTo(5);
    assertThat(Supervised.failuresAfter(5, Duration.ofSeconds(60))).isZero();
  }

  private String deploy(String system) {
    Settings settings =
        Settings.parse(
            "hostProcess: {allow: [{workspaces: 'root:*', exec: %s, argv: [.+, .+], maxProcesses: 1}]}"
                .formatted(script.path()));
    DeploymentOptions oneThread =
        new DeploymentOptions()
            .setThreadingModel(ThreadingModel.WORKER)
            .setWorkerPoolName("supervisor")
            .setWorkerPoolSize(1);
    verticle =
        new SupervisorVerticle(
            bus, new Rules(settings), state, new Cgroups(script.file("cgroup")), system);
    return vertx.deployVerticle(verticle, oneThread).await();
  }

  private ProcessState run(String name, String mode, String more) {
    return run(name, mode, more, new Workspace("acme", "root:acme", true), "first");
  }

  private ProcessState run(
      String name, String mode, String more, Workspace workspace, String incarnation) {
    return supervisor
        .run(
            new Supervisor.Sighting(
                new ProcessObject(name, new ProcessName("acme", name), "2026-01-01T00:00:00Z"),
                workspace,
                incarnation,
                SpecsTest.spec(
                    "exec: %s, argv: [%s, %s], %s".formatted(script.path(), mode, name, more)),
                List.of()))
        .await()
        .indefinitely();
  }
}
