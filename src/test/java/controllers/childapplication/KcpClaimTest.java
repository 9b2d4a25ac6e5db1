package controllers.childapplication;

import io.vertx.core.http.HttpMethod;
import java.util.Map;
import kube.kcp.Kcp;
import plane.Admin;
import support.KcpWorld;
import support.OnEachKcp;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

/** A child workspace counts only if the operator can see its Workspace object. */
class KcpClaimTest {
  @OnEachKcp
  void theChildFollowsTheAnswerToTheClaim(KcpWorld world) {
    Shop shop = Shop.complete(world, "acme");
    world.start(Shop.CONFIG);
    shop.expect("Ready");

    answer(world, "Rejected");
    shop.expect("WaitingForWorkspace");
    answer(world, "Accepted");
    shop.expect("Ready");
  }

  @OnEachKcp
  void withoutAClaimWorkspacesAreReadWhereRolesAllow(KcpWorld outer) {
    KcpWorld world = outer.withoutClaim();
    Shop shop = Shop.alone(world, "acme");
    allowReading(world, "root:" + world.name());
    world.workspace("acme:shop");
    world.start(Shop.CONFIG);
    shop.expect("WaitingForWorkspace");

    allowReading(world, world.path("acme"));
    shop.expect("Ready");

    world.deleteWorkspace("acme:shop");
    shop.expect("WaitingForWorkspace");
  }

  @OnEachKcp
  void withoutAClaimARestartDoesNotTakeTheChildForMissing(KcpWorld outer) {
    KcpWorld world = outer.withoutClaim();
    Shop shop = Shop.alone(world, "acme");
    allowReading(world, "root:" + world.name());
    allowReading(world, world.path("acme"));
    // A child with a binding would be found through that.
    world.unboundWorkspace("acme:shop");
    Tenure first = world.start(Shop.CONFIG);
    shop.expect("Ready");
    world.stop(first);
    shop.setApps("");
    shop.delete();

    world.start(Shop.CONFIG);

    shop.expect("WorkspaceKept");
    world.deleteWorkspace("acme:shop");
    shop.expectGone();
  }

  private static void answer(KcpWorld world, String state) {
    String url = world.collection("acme", Kcp.BINDING) + "/applications";
    JsonNode spec = world.admin().send(HttpMethod.GET, url, null).path("spec");
    spec.path("permissionClaims")
        .valueStream()
        .filter(Kcp::isWorkspaceClaim)
        .forEach(claim -> claim.asObject().put("state", state));
    world.admin().send(HttpMethod.PATCH, url, Map.of("spec", spec));
  }

  private static void allowReading(KcpWorld world, String path) {
    String binding =
        """
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: %s}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "%s"}
        subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: user}]
        """;
    String role =
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: reader}
        rules: [{apiGroups: [tenancy.kcp.io], resources: [workspaces], verbs: [get]}]
        """;
    Admin.manifests(
            role
                + binding.formatted("reader", "reader")
                + binding.formatted("access", "system:kcp:workspace:access"))
        .forEach(manifest -> world.admin().create(world.root(path), manifest));
  }
}
