package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.HostProcess;
import api.HostProcess.Instance;
import api.HostProcess.Status;
import api.PortLease;
import host.process.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Server;
import support.ApiProxy;
import support.OnEachProvider;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.TenureTest;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import verticles.Tenure;

class AdoptionTest {
  @TenureTest
  void underRolesAloneANamespaceThatIsNoLongerServedHasLostNoObject(KubernetesWorld world)
      throws IOException {
    Stage stage = new Stage(world);
    Path role =
        Files.writeString(
            world.directory().resolve("role.yaml"),
            """
            apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            metadata: {name: all}
            rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]
            """);
    Path account = world.account(role, "acme", "dropped");
    String config =
        stage.allowing(1).replace("$root:acme", "$root:*").replace("[hostp", "[portlease, hostp");
    Tenure both =
        world.start(
            world
                .tenure(config + "workspaces: ['$root:acme', '$root:dropped']")
                .kubeconfig(account));
    HostProcess deleted = stage.create("deleted", "idle", "");
    HostProcess kept =
        world.create("dropped", HostProcess.class, "kept", stage.spec("idle", "kept", ""));
    stage.await("deleted", "Running");
    stage.await("dropped", "kept", "Running");
    for (String workspace : List.of("acme", "dropped")) {
      world.create(workspace, PortLease.class, "port", "");
      eventually(
          () ->
              assertThat(world.get(workspace, PortLease.class, "port").status().port())
                  .isPositive());
    }
    world.stop(both);
    stage.delete("deleted");
    world.delete("acme", PortLease.class, "port");

    Tenure one =
        world.start(world.tenure(config + "workspaces: ['$root:acme']").kubeconfig(account));

    // These two show that both sweeps have run.
    eventually(() -> assertThat(stage.directory(deleted)).doesNotExist());
    eventually(
        () ->
            assertThat(one.leases().list(LeaseKind.PORT).await().indefinitely())
                .extracting(grant -> grant.key().workspace())
                .containsExactly(world.path("dropped")));
    // The rules apply only in served workspaces, so its process ends. Its files stay.
    Script.awaitEnd(stage.script.awaitStart("kept", 1));
    stage.create("later", "idle", "");
    stage.await("later", "Running");
    assertThat(stage.directory(kept)).isDirectory();
  }

  @OnEachProvider
  void aFinishedProcessIsNotRunAgainByTheNextOperator(World world) throws IOException {
    Stage stage = new Stage(world);
    stage.script.code("good", 0);
    stage.script.code("bad", 3);
    Tenure tenure = world.start(stage.allowing(2));
    stage.create("good", "exit", "");
    stage.create("bad", "exit", "");
    stage.await("good", "Stopped");
    stage.await("bad", "Lost");

    world.stop(tenure);
    world.start(stage.allowing(2));

    assertThat(stage.edit("good", "spec: {description: x}").phase()).isEqualTo("Stopped");
    Status bad = stage.edit("bad", "spec: {description: x}");
    assertThat(bad.lostReason()).isEqualTo("UnitFailed");
    assertThat(bad.lastResult().exitCode()).isEqualTo(3);
    assertThat(stage.script.starts("good")).hasSize(1);
    assertThat(stage.script.starts("bad")).hasSize(1);
  }

  @OnEachProvider
  void processesOutliveAKilledOperatorAndTheNextOneCatchesUp(World world) throws IOException {
    Stage stage = new Stage(world);
    List.of("kept", "dies").forEach(name -> stage.create(name, "idle", ""));
    stage.create("banned", "idle", "env: [{name: GREETING, value: x}]");
    HostProcess deleted = stage.create("deleted", "idle", "");
    stage.create("stopping", "stubborn", "stop: {graceSeconds: 2}");
    Server operator =
        OperatorProcess.run(world, world.settings(stage.allowing(5)), world.operatorKubeconfig());
    Instance kept = stage.await("kept", "Running").runtime();
    long dies = stage.script.awaitStart("dies", 1);
    long banned = stage.script.awaitStart("banned", 1);
    long gone = stage.script.awaitStart("deleted", 1);
    long stopping = stage.script.awaitStart("stopping", 1);
    stage.edit("stopping", "spec: {restartKey: x, argv: [idle, stopping]}");

    operator.kill();
    stage.delete("deleted");
    // The object is within the new rule, but what it started with is not.
    world.patch("acme", HostProcess.class, "banned", "spec: {env: null}");
    world.start(stage.allowing(5).replace("GREETING, ", ""));

    List.of(banned, gone, stopping).forEach(Script::awaitEnd);
    eventually(() -> assertThat(stage.directory(deleted)).doesNotExist());
    stage.script.awaitStart("banned", 2);
    stage.script.awaitStart("stopping", 2);
    assertThat(stage.edit("kept", "spec: {description: x}").runtime()).isEqualTo(kept);

    ProcessHandle.of(dies).orElseThrow().destroyForcibly();
    Status lost = stage.await("dies", "Lost");
    assertThat(lost.lostReason()).isEqualTo("UnitGone");
    assertThat(lost.lastResult().result()).isEqualTo("unknown");
  }

  @OnEachProvider
  void aPidThatIsNotOursIsNeverSignalled(World world) throws IOException {
    Stage stage = new Stage(world);
    Tenure tenure = world.start(stage.allowing(3));
    HostProcess reused = stage.create("reused", "idle", "");
    HostProcess rebooted = stage.create("rebooted", "idle", "");
    HostProcess forged = stage.create("forged", "idle", "");
    List<Long> strangers =
        List.of(stage.script.awaitStart("reused", 1), stage.script.awaitStart("rebooted", 1));
    strangers.forEach(pid -> world.closing(ProcessHandle.of(pid).orElseThrow()::destroyForcibly));
    Instance stranger = stage.await("reused", "Running").runtime();
    Instance own = stage.await("forged", "Running").runtime();

    world.stop(tenure);
    alter(stage.directory(reused), runtime -> runtime.put("startTicks", stranger.startTicks() + 1));
    alter(stage.directory(rebooted), runtime -> runtime.put("hostBootID", "another boot"));
    world.start(stage.allowing(3));

    assertThat(stage.await("reused", "Lost").lostReason()).isEqualTo("IdentityMismatch");
    assertThat(stage.await("rebooted", "Lost").lostReason()).isEqualTo("HostRebooted");
    world.patchStatus("acme", HostProcess.class, "forged", "runtime: " + Json.tree(stranger));
    eventually(() -> assertThat(stage.status("forged").runtime()).isEqualTo(own));
    for (HostProcess object : List.of(reused, rebooted, forged)) {
      stage.delete(object.name());
      eventually(() -> assertThat(stage.directory(object)).doesNotExist());
    }
    assertThat(Script.alive(own.pid())).isFalse();
    for (long pid : strangers) {
      assertThat(Script.alive(pid)).isTrue();
    }
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aListThatFailsProvesNoDeletion(KubernetesWorld world) throws IOException {
    Stage stage = new Stage(world);
    Tenure tenure = world.start(stage.allowing(1));
    stage.create("a", "idle", "");
    long pid = stage.script.awaitStart("a", 1);
    world.stop(tenure);
    stage.delete("a");
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Runnable mend =
        proxy.when(seen -> seen.has("/hostprocesses"), passage -> passage.answer(500, "{}"));

    world.deploy(world.tenure(stage.allowing(1)).kubeconfig(proxy.kubeconfig("admin")));

    eventually(
        () -> assertThat(proxy.seen(seen -> seen.has("/hostprocesses"))).hasSizeGreaterThan(3));
    assertThat(Script.alive(pid)).isTrue();
    mend.run();
    Script.awaitEnd(pid);
  }

  private static void alter(Path directory, Consumer<ObjectNode> change) throws IOException {
    Path file = directory.resolve("record.json");
    ObjectNode record = (ObjectNode) Json.MAPPER.readTree(file);
    change.accept(record.withObjectProperty("runtime"));
    Files.write(file, Json.bytes(record));
  }
}
