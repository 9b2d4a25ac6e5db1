package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import kube.kcp.Kcp;
import support.KcpWorld;
import support.OnEachKcp;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.PrivateFiles;
import verticles.Tenure;

/** The first release named a workspace's home by its logical cluster. */
class CarryOverTest {
  @OnEachKcp
  void aHomeOfTheFirstReleaseGoesToItsOwnerOnlyOnEvidence(KcpWorld world) throws IOException {
    BaoWorld bao = new BaoWorld(world);
    Path state = world.settings("").stateDirectory();
    Path old =
        PrivateFiles.directory(state.resolve("openbaoservers").resolve(world.workspace("acme")));
    String workspace = world.root("root:" + world.name()) + Kcp.WORKSPACE.path("") + "/acme";
    Path link =
        old.resolveSibling(
            world.admin().find(workspace).orElseThrow().at("/metadata/uid").asString());

    // Through a link, a server gets the paths and files that the first release gave it.
    Files.createSymbolicLink(link, old.getFileName());
    Tenure first = world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus running = bao.ready("acme");
    bao.admin(running).putSecret("secret/data/x", "kept");
    world.stop(first);
    Files.delete(link);
    edit(
        PrivateFiles.list(state.resolve("hostprocess-grants")).get(0),
        permit -> permit.remove("incarnation"));
    edit(old.resolve("main/state.json"), journal -> journal.remove("unsealedAt"));

    // The server's object is the evidence.
    world.patch("acme", OpenBaoServer.class, "main", "spec: {tidy: {interval: 1h}}");
    world.start(bao.config(""));
    OpenBaoStatus carried = bao.ready("acme");
    assertThat(List.of(carried.runtime(), carried.address(), carried.refs()))
        .isEqualTo(List.of(running.runtime(), running.address(), running.refs()));
    assertThat(Files.readSymbolicLink(link)).isEqualTo(old.getFileName());

    // With the object gone, a server that was last unsealed before the binding is nobody's.
    world.delete("acme", OpenBaoServer.class, "main");
    eventually(
        () -> assertThat(old.resolve("main/state.json")).content().doesNotContain("\"claim\""));
    Files.delete(link);
    edit(
        old.resolve("main/state.json"),
        journal -> journal.put("unsealedAt", "2020-01-01T00:00:00Z"));
    world.create("acme", OpenBaoServer.class, "main", "");
    bao.failed("acme", "main", "OwnerUnknown");
    assertThat(bao.processes()).isEmpty();
    assertThat(PrivateFiles.list(old.getParent())).containsExactly(old);

    edit(
        old.resolve("main/state.json"), journal -> journal.put("unsealedAt", running.unsealedAt()));
    assertThat(bao.admin(bao.ready("acme")).secret("secret/data/x")).isEqualTo("kept");
  }

  private static void edit(Path file, Consumer<ObjectNode> change) throws IOException {
    ObjectNode json = Json.MAPPER.readTree(file).asObject();
    change.accept(json);
    PrivateFiles.write(file, Json.bytes(json));
  }
}
