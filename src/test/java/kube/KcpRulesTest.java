package kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import api.SubnetLease;
import cli.install.Admin;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import standin.StandIn;
import support.KcpWorld;
import support.OnEachKcp;
import testkit.World;
import tools.jackson.databind.JsonNode;

/** The rules of kcp that the provider relies on, and that the stand-in must therefore keep. */
class KcpRulesTest {
  private static final String LEASES = Kind.of(SubnetLease.class).path("");

  @OnEachKcp
  void aVirtualWorkspaceRefusesStaleWritesPathsAndOtherExportsKinds(KcpWorld world) {
    world.create("acme", SubnetLease.class, "a", "");
    Admin operator = world.closing(new Admin(world.operatorKubeconfig()));
    String slice = world.root(world.provider()) + Kcp.SLICE.path("") + "/applications";
    AtomicReference<String> endpoint = new AtomicReference<>();
    String cluster = "/clusters/" + world.workspace("acme");
    World.eventually(
        () -> {
          operator
              .send(HttpMethod.GET, slice, null)
              .path("status")
              .findValuesAsString("url")
              .stream()
              .filter(url -> operator.answers(url + cluster + LEASES + "/a"))
              .forEach(endpoint::set);
          assertThat(endpoint.get()).isNotNull();
        });
    String url = endpoint.get() + cluster + LEASES + "/a";
    JsonNode stale = operator.send(HttpMethod.GET, url, null);
    Map<String, JsonNode> version =
        Map.of("resourceVersion", stale.at("/metadata/resourceVersion"));
    world.patch("acme", SubnetLease.class, "a", "metadata: {labels: {a: b}}");

    assertThat(stale.at("/metadata/annotations/kcp.io~1cluster").asString())
        .isEqualTo(world.workspace("acme"));
    assertThat(stale.path("metadata").has("namespace")).isFalse();
    refused(409, operator, HttpMethod.PATCH, url, Map.of("metadata", version));
    refused(409, operator, HttpMethod.PUT, url, stale);
    refused(409, operator, HttpMethod.DELETE, url, Map.of("preconditions", version));
    refused(
        403,
        operator,
        HttpMethod.GET,
        url.replace(cluster, "/clusters/" + world.path("acme")),
        null);
    refused(403, operator, HttpMethod.GET, url.replace("subnetleases", "hostprocesses"), null);
    refused(403, operator, HttpMethod.GET, world.root("*") + LEASES, null);
    refused(403, operator, HttpMethod.GET, world.root(world.path("acme")) + LEASES, null);
    String binding = Kcp.BINDING.path("") + "/applications";
    refused(403, operator, HttpMethod.DELETE, endpoint.get() + cluster + binding, null);
    refused(
        403,
        world.admin(),
        HttpMethod.PATCH,
        world.root(world.path("acme")) + binding,
        world.yaml("metadata: {finalizers: null}"));
  }

  @Test
  void theStandInFlagsAWriteWithoutAPrecondition() {
    KcpWorld world = KcpWorld.onStandIn();
    world.create("acme", SubnetLease.class, "a", "");
    String provider =
        world
            .admin()
            .send(
                HttpMethod.GET,
                world.root(world.provider()) + Kcp.SLICE.path("") + "/applications",
                null)
            .at("/metadata/annotations/kcp.io~1cluster")
            .asString();
    String url =
        StandIn.get().shardUrl(1)
            + "/services/apiexport/"
            + provider
            + "/applications/clusters/"
            + world.workspace("acme")
            + LEASES
            + "/a";
    World.eventually(() -> assertThat(world.admin().answers(url)).isTrue());

    world.admin().send(HttpMethod.PATCH, url, world.yaml("metadata: {labels: {a: b}}"));

    assertThatThrownBy(world::close).hasMessageContaining("without a precondition");
  }

  private static void refused(int code, Admin who, HttpMethod method, String url, Object body) {
    assertThatThrownBy(() -> who.send(method, url, body))
        .as(method + " " + url)
        .matches(failure -> ApiException.hasCode(failure, code), "code " + code);
  }
}
