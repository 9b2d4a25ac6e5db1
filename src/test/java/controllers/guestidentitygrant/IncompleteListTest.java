package controllers.guestidentitygrant;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import controllers.openbaoserver.BaoWorld;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.KcpWorld;
import support.OnTwoShards;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import verticles.Tenure;

/** No guest is revoked because its grant is merely not in the operator's memory. */
class IncompleteListTest {
  @OnTwoShards
  void aShardThatIsDownHoldsUpNoGrantOnAnother(KcpWorld world) {
    BaoWorld bao = new BaoWorld(world);
    world.workspaceOn(0, "near");
    world.workspaceOn(1, "far");
    Tenure first = world.start(bao.config(""));
    for (String workspace : List.of("near", "far")) {
      world.create(workspace, OpenBaoServer.class, "main", BaoWorld.SIGNING);
      bao.grant(workspace, "a", "a", "");
    }
    Path revoked = BaoWorld.file(bao.granted("near", "a", "Applied").clientKey());
    GuestIdentityGrant.Status far = bao.granted("far", "a", "Applied");
    String key = BaoWorld.read(far.clientKey());
    OpenBaoStatus server = bao.ready("far");
    world.stop(first);
    world.shards().stopShard(1);
    world.delete("near", GuestIdentityGrant.class, "a");
    bao.grant("near", "b", "b", "");

    world.deploy(world.tenure(bao.config("")));

    bao.granted("near", "b", "Applied");
    eventually(() -> assertThat(revoked).doesNotExist());
    world.shards().startShard(1);
    String grants = world.collection("far", Kind.of(GuestIdentityGrant.class));
    world.admin().waitUntil("the shard", () -> world.admin().answers(grants));
    bao.grant("far", "b", "b", "");
    bao.granted("far", "b", "Applied");
    assertThat(bao.granted("far", "a", "Applied")).isEqualTo(far);
    assertThat(BaoWorld.read(far.clientKey())).isEqualTo(key);
    assertThat(bao.ready("far").runtime()).isEqualTo(server.runtime());
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void grantsThatDoNotFitTheCacheAreAppliedAndKept(KubernetesWorld world) {
    BaoWorld bao = new BaoWorld(world);
    String config = bao.config("") + "cacheMiB: 1";
    Tenure first = world.start(config);
    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    Map<String, String> keys = new HashMap<>();
    for (String name : List.of("a", "b", "c", "d", "e", "f")) {
      bao.grant("acme", name, name, "");
      world.patch(
          "acme",
          GuestIdentityGrant.class,
          name,
          "metadata: {annotations: {a: " + "x".repeat(250_000) + "}}");
      String file = bao.granted("acme", name, "Applied").clientKey();
      keys.put(file, BaoWorld.read(file));
    }
    world.stop(first);
    world.patch("acme", GuestIdentityGrant.class, "f", "spec: {actx: other}");

    world.start(config);

    assertThat(bao.granted("acme", "f", "Applied").audience()).endsWith("other");
    keys.forEach((file, key) -> assertThat(BaoWorld.read(file)).isEqualTo(key));
  }
}
