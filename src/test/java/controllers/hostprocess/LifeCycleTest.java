package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static testkit.World.eventually;

import api.Condition;
import api.HostProcess;
import api.HostProcess.Status;
import host.process.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import support.OnEachProvider;
import testkit.World;

class LifeCycleTest {
  @OnEachProvider
  void aProcessGetsItsLimitsItsOwnGroupAndNothingOfTheOperators(World world) throws IOException {
    Stage stage = new Stage(world);
    world.start(
        stage
            .allowing(1)
            .replace(stage.script.path().toString(), "/bin/sleep")
            .replace("\"[a-z]+\", ", ""));
    String greeting = "$(touch pwned); `x` \"-i\" a=b";
    HostProcess object =
        world.create(
            "acme",
            HostProcess.class,
            "a",
            "spec: {exec: /bin/sleep, argv: ['600'], unit: a.service, env: [{name: GREETING, value: '%s'}]}"
                .formatted(greeting));

    Status status = stage.await("a", "Running");
    Path proc = Path.of("/proc/" + status.runtime().pid());
    Path directory = stage.directory(object);
    List<String> expected =
        new ArrayList<>(
            List.of(
                "HOME=" + directory.resolve("work"),
                "INVOCATION_ID=" + status.runtime().invocationID(),
                "GREETING=" + greeting));
    Stream.of("PATH", "LANG", "TZ")
        .filter(System.getenv()::containsKey)
        .forEach(name -> expected.add(name + "=" + System.getenv(name)));
    eventually(() -> assertThat(proc.resolve("cmdline")).hasContent("/bin/sleep\u0000600\u0000"));
    assertThat(Files.readString(proc.resolve("environ")).split("\u0000"))
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(proc.resolve("limits"))
        .content()
        .containsPattern("Max data size +2147483648 +2147483648")
        .containsPattern("Max core file size +0 +0");
    assertThat(proc.resolve("status"))
        .content()
        .containsPattern("NSsid:\\s+" + status.runtime().pid())
        .containsPattern("SigBlk:\\s+0{16}");
    assertThat(proc.resolve("cwd").toRealPath())
        .isEqualTo(directory.resolve("work").toRealPath())
        .isEmptyDirectory();
    for (String file : List.of("record.json", "log/stdout.log", "log/stderr.log")) {
      assertThat(
              PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.resolve(file))))
          .isEqualTo("rw-------");
    }
    assertThat(status.runtime().unit()).isEqualTo("a.service");
    assertThat(status.conditions())
        .extracting(Condition::type, Condition::status, Condition::reason)
        .containsExactly(
            tuple("Ready", "True", "Running"), tuple("LimitsEnforced", "True", "proc"));
  }

  @OnEachProvider
  void aFailingProcessIsRestartedEverMoreSlowlyUntilItSucceeds(World world) throws IOException {
    Stage stage = new Stage(world);
    stage.script.code("a", 1);
    world.start(stage.allowing(1));
    Instant before = Instant.now();
    stage.create("a", "exit", "restartPolicy: OnFailure");

    eventually(
        () ->
            assertThat(stage.status("a").message())
                .matches("exited with code 1; restarting after (4|8|16)s"));
    assertThat(Duration.between(before, Instant.now())).isGreaterThan(Duration.ofSeconds(1 + 2));
    stage.await("a", "Starting/BackOff");

    stage.script.code("a", 0);
    stage.edit("a", "spec: {restartKey: now}");
    assertThat(stage.await("a", "Stopped").lastResult().result()).isEqualTo("success");
  }

  @OnEachProvider
  void onlyANewRestartKeyRestarts(World world) throws IOException {
    Stage stage = new Stage(world);
    world.start(stage.allowing(1));
    stage.create("a", "idle", "restartKey: one");
    long first = stage.script.awaitStart("a", 1);

    assertThat(stage.edit("a", "spec: {argv: [alone, a]}").runtime().pid()).isEqualTo(first);
    stage.edit("a", "spec: {restartKey: two}");

    long second = stage.script.awaitStart("a", 2);
    eventually(() -> assertThat(stage.status("a").runtime().pid()).isEqualTo(second));
    assertThat(stage.status("a").restartKey()).isEqualTo("two");
    assertThat(stage.status("a").lastResult().signal()).isEqualTo("15");
    assertThat(stage.script.pids("a.overlaps")).isEmpty();

    stage.edit("a", "spec: {restartKey: three, argv: [idle, b]}");
    stage.script.awaitStart("b", 1);
  }

  @OnEachProvider
  void deletionKillsAStubbornGroupAfterItsGraceAndASuccessorWaits(World world) throws IOException {
    Stage stage = new Stage(world);
    world.start(stage.allowing(1));
    HostProcess object = stage.create("a", "stubborn", "stop: {graceSeconds: 1}");
    long pid = stage.script.awaitStart("a", 1);
    Files.createSymbolicLink(stage.directory(object).resolve("work/link"), world.directory());

    Instant before = Instant.now();
    stage.delete("a");
    stage.create("a", "alone", "");

    Script.awaitEnd(pid);
    assertThat(Duration.between(before, Instant.now())).isGreaterThan(Duration.ofMillis(990));
    Script.awaitEnd(stage.script.pids("a.helpers").get(0));
    eventually(() -> assertThat(stage.directory(object)).doesNotExist());
    assertThat(stage.script.path()).exists();
    stage.script.awaitStart("a", 2);
    assertThat(stage.script.pids("a.overlaps")).isEmpty();
  }

  @OnEachProvider
  void anotherPartysFinalizerDoesNotKeepTheProcess(World world) throws IOException {
    Stage stage = new Stage(world);
    world.start(stage.allowing(1));
    HostProcess object = stage.create("a", "idle", "restartPolicy: Always");
    stage.edit("a", "metadata: {finalizers: [example.com/hold]}");
    long pid = stage.script.awaitStart("a", 1);

    stage.delete("a");

    assertThat(stage.await("a", "Stopped").message()).isEqualTo("stopped for deletion");
    assertThat(Script.alive(pid)).isFalse();
    assertThat(stage.directory(object)).doesNotExist();
  }

  @OnEachProvider
  void probesReportAndNeverRestart(World world) throws IOException {
    Stage stage = new Stage(world);
    stage.script.code("a", 503);
    world.start(stage.allowing(3));
    String env =
        "env: [{name: JAVA, value: '%s/bin/java'}, {name: CLASSES, value: '%s'}], "
            .formatted(
                System.getProperty("java.home"), Path.of("target/test-classes").toAbsolutePath());
    stage.create("a", "serve", env + "readiness: {tcp: true, httpPath: /healthz}");
    stage.create("tcp", "serve", env + "readiness: {tcp: true}");
    stage.create("deaf", "idle", "readiness: {tcp: true}");

    eventually(() -> assertThat(stage.script.pids("a.codes")).contains(503L));
    long pid = stage.await("a", "Starting").runtime().pid();
    stage.script.code("a", 200);
    assertThat(stage.await("a", "Running").listeners())
        .singleElement()
        .satisfies(
            listener -> {
              assertThat(listener.name()).isEqualTo("tcp");
              assertThat(listener.address()).matches("127\\.0\\.0\\.1:\\d+");
            });
    stage.script.code("a", 503);

    assertThat(stage.await("a", "Running/ProbeFailed").runtime().pid()).isEqualTo(pid);
    stage.await("tcp", "Running");
    assertThat(stage.await("deaf", "Starting").listeners()).isNull();
  }

  @OnEachProvider
  void outputPastItsCapIsRotated(World world) throws IOException {
    Stage stage = new Stage(world);
    world.start(stage.allowing(1));
    Path logs =
        stage
            .directory(
                stage.create("a", "spill", "output: {stdout: all, stderr: all, capBytes: 4096}"))
            .resolve("log");
    stage.script.awaitStart("a", 1);
    String text = Files.readString(stage.script.file("a.text"));

    assertThat(text).hasSize(10_000);
    eventually(() -> assertThat(logs.resolve("all.1")).hasContent(text.substring(10_000 - 4096)));
    eventually(() -> assertThat(logs.resolve("all")).isEmptyFile());

    stage.edit("a", "spec: {output: {stdout: new, stderr: new}, restartKey: x, argv: [idle, a]}");
    stage.script.awaitStart("a", 2);
    assertThat(logs.toFile().list()).containsExactly("new");
  }
}
