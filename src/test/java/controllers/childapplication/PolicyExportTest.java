package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;

import api.Component;
import api.Exported;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import kube.kcp.Kcp;
import support.KcpWorld;
import support.OnEachKcp;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class PolicyExportTest {
  @OnEachKcp
  void policyEnginesAreReadThroughTheReferencesExportWhereThereIsOne(KcpWorld world) {
    String exports = world.root(world.provider()) + Kcp.EXPORT.path("");
    JsonNode kinds = kindsOf(world, exports + "/applications");
    JsonNode engine =
        kinds.valueStream().filter(PolicyExportTest::isEngine).findFirst().orElseThrow();
    kinds.asArray().removeIf(PolicyExportTest::isEngine);
    world
        .admin()
        .send(
            HttpMethod.PATCH,
            exports + "/applications",
            Map.of("spec", Map.of("resources", kinds)));
    ObjectNode policy = world.yaml("{apiVersion: apis.kcp.io/v1alpha2, kind: APIExport}");
    policy.putObject("metadata").put("name", Exported.POLICY);
    policy.withArray("/spec/resources").add(engine);
    world.admin().send(HttpMethod.POST, exports, policy);

    world.installer().install();
    assertThat(kindsOf(world, exports + "/applications")).isEqualTo(kinds);

    Shop shop = Shop.complete(world, "acme");
    world.bind(shop.components(), Exported.POLICY, "policy");
    world.start(Shop.CONFIG);
    shop.createComponent(Component.PolicyEngine.class, "e", "phase: Failed");
    shop.expect("ComponentFailed");
  }

  private static JsonNode kindsOf(KcpWorld world, String export) {
    return world.admin().send(HttpMethod.GET, export, null).at("/spec/resources");
  }

  private static boolean isEngine(JsonNode kind) {
    return kind.path("name").asString().equals("policyengines");
  }
}
