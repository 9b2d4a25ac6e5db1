package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import host.process.RecordedProcesses;
import host.process.Script;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import kube.Kind;
import kube.kcp.Kcp;
import support.KcpWorld;
import support.OnEachKcp;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

class UnverifiedPathTest {
  @OnEachKcp
  void whatWasAdmittedGoesOnUntilItIsDeleted(KcpWorld world) throws IOException {
    BaoWorld bao = new BaoWorld(world);
    Script script = new Script(world.directory());
    world.closing(
        () -> RecordedProcesses.stopAll(world.settings("").stateDirectory(), Duration.ZERO));
    String config =
        bao.config("")
            + "hostProcess: {allow: [{workspaces: ['$root:*'], exec: %s, argv: [.+, .+]}]}"
                .formatted(script.path());
    String workspace = "org:acme";
    Tenure first = world.start(config);
    world.create(workspace, OpenBaoServer.class, "main", "");
    for (String name : List.of("a", "b")) {
      world.create(
          workspace,
          HostProcess.class,
          name,
          "spec: {exec: %s, argv: [idle, %s]}".formatted(script.path(), name));
    }
    List<Long> pids = List.of(script.awaitStart("a", 1), script.awaitStart("b", 1));
    OpenBaoStatus running = bao.ready(workspace);
    world.stop(first);
    forgetProofs(world);
    Files.delete(BaoWorld.directory(running).resolve("state.json"));
    Tenure unscoped = world.start(world.unscoped(config));
    world.create(workspace, OpenBaoServer.class, "late", "");
    assertThat(bao.failed(workspace, "late", "NotAllowed").message()).contains("not verified");
    world.patch(workspace, OpenBaoServer.class, "main", "spec: {tidy: {interval: 1h}}");
    OpenBaoStatus after = bao.ready(workspace);
    assertThat(List.of(after.runtime(), after.address()))
        .isEqualTo(List.of(running.runtime(), running.address()));
    world.delete(workspace, HostProcess.class, "a");
    Script.awaitEnd(pids.get(0));
    world.stop(unscoped);

    // With `workspaces` in the config, no run reaches this workspace at all.
    Tenure scoped = world.start(config);
    assertThat(Script.alive(pids.get(1))).isTrue();
    assertThat(bao.processes()).hasSize(1);
    world.delete(workspace, HostProcess.class, "b");
    world.delete(workspace, OpenBaoServer.class, "main");
    Script.awaitEnd(pids.get(1));
    eventually(
        () -> assertThat(scoped.leases().list(LeaseKind.PORT).await().indefinitely()).isEmpty());
    assertThat(bao.processes()).isEmpty();
  }

  /** Leaves the operator as one of the first release, upgraded while it cannot see the parent. */
  private static void forgetProofs(KcpWorld world) {
    world
        .admin()
        .send(HttpMethod.DELETE, world.collection("org", Kcp.BINDING) + "/applications", null);
    eventually(
        () ->
            assertThat(world.admin().find(world.collection("org", Kcp.BINDING) + "/applications"))
                .isEmpty());
    String home = world.home(Kind.of(ConfigMap.class));
    for (JsonNode record : world.admin().send(HttpMethod.GET, home, null).path("items")) {
      String name = record.at("/metadata/name").asString();
      if (name.startsWith("tenure-identities")) {
        world.admin().send(HttpMethod.DELETE, home + "/" + name, null);
      }
    }
  }
}
