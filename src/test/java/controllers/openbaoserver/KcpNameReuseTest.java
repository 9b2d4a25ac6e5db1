package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;

import api.Exported;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import support.KcpWorld;
import support.OnEachKcp;

/** A cluster's name can come back under another tenant, and must bring nothing with it. */
class KcpNameReuseTest {
  @OnEachKcp
  void aWorkspaceWithADeletedOnesNameGetsAServerOfItsOwn(KcpWorld world) {
    BaoWorld bao = new BaoWorld(world);
    String cluster = world.workspaceOn(0, "acme");
    world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus first = bao.ready("acme");
    world.deleteWorkspace("acme");
    world.awaitDeletion("acme");

    assertThat(world.unboundWorkspace("heir", KcpWorld.on(0) + ", " + KcpWorld.named(cluster)))
        .isEqualTo(cluster);
    world.bind("heir", Exported.HOST_PROCESSES, "servers");
    world.create("heir", OpenBaoServer.class, "main", "");

    OpenBaoStatus second = bao.ready("heir");
    assertThat(second.caBundle()).isNotEqualTo(first.caBundle());
    assertThat(BaoWorld.directory(second)).isNotEqualTo(BaoWorld.directory(first));
  }
}
