package controllers.openbaoserver;

import api.OpenBaoServer;
import api.PoolObject;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import kube.Kind;
import testkit.TenureTest;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;

class FixedPortTest {
  @TenureTest
  void aFixedPortMayLieInNoPoolOfTheConfigAndInNoPoolObject(World world) {
    BaoWorld bao = new BaoWorld(world);
    Kind<PoolObject.PortPool> pools = Kind.of(PoolObject.PortPool.class);
    ObjectNode pool = world.yaml("{metadata: {name: more}, spec: {ranges: [29101-29150]}}");
    pool.put("apiVersion", pools.apiVersion()).put("kind", pools.name());
    world.admin().send(HttpMethod.POST, world.home(pools), pool);
    world.start(bao.config("{executable: /bin/false, trustedWorkspaces: ['$root:acme']}"));

    for (int port : List.of(bao.firstPort, 29150, 29151)) {
      world.create(
          "acme",
          OpenBaoServer.class,
          "at-" + port,
          "spec: {restartPolicy: Never, listen: '127.0.0.1:%d'}".formatted(port));
    }

    String refusal = "NotAllowed: spec.listen names a port of the operator's pools";
    bao.failed("acme", "at-" + bao.firstPort, refusal);
    bao.failed("acme", "at-29150", refusal);
    bao.failed("acme", "at-29151", "ProcessFailed");
  }
}
