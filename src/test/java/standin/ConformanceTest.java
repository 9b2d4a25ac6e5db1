package standin;

import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PATCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import api.Exported;
import api.HostProcess;
import api.SubnetLease;
import io.vertx.core.http.HttpMethod;
import java.util.HashMap;
import java.util.Map;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import org.apache.commons.text.StringSubstitutor;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import plane.Admin;
import support.KcpWorld;
import support.OnEachKcp;
import tools.jackson.databind.JsonNode;

/** One table of requests, which kcp and its stand-in must answer alike. */
class ConformanceTest {
  private static final String LEASES = Kind.of(SubnetLease.class).path("");
  private static final String BINDINGS = Kcp.BINDING.path("");

  /** What is asked, the status, who asks, the method, the URL and the body. Any success is 200. */
  private static final String TABLE =
      """
      a stale patch         | 409 | operator | PATCH  | ${lease} | metadata: ${version}
      a stale update        | 409 | operator | PUT    | ${lease} | ${stale}
      a stale delete        | 409 | operator | DELETE | ${lease} | preconditions: ${version}
      a missing object      | 404 | operator | GET    | ${lease}b |
      a path at an endpoint | 403 | operator | GET    | ${endpoint}${path}${leases} |
      an unknown cluster    | 403 | operator | GET    | ${endpoint}nobody${leases} |
      another export's kind | 403 | operator | GET    | ${endpoint}${cluster}${processes}/a |
      all clusters, at base | 403 | operator | GET    | ${base}*${leases} |
      a tenant's workspace  | 403 | operator | GET    | ${acme}${leases} |
      a binding's deletion  | 403 | operator | DELETE | ${endpoint}${cluster}${bindings}/applications |
      a bound kind          | 200 | operator | GET    | ${endpoint}*${leases} |
      a kind with no binding| 404 | operator | GET    | ${unbound}*${processes} |
      no bindings           | 200 | operator | GET    | ${unbound}*${bindings} |
      root, to a user       | 200 | operator | GET    | ${base}root${workspaces}?limit=1 |
      root, to an account   | 403 | account  | GET    | ${base}root${workspaces} |
      a lease, to an account| 200 | account  | GET    | ${lease} |
      writing status        | 403 | admin    | PATCH  | ${acme}${leases}/a/status | status: {phase: x}
      reading status        | 200 | admin    | GET    | ${acme}${leases}/a/status |
      no finalizer          | 200 | admin    | PATCH  | ${acme}${bindings}/applications | metadata: {finalizers: null}
      a second binding      | 200 | admin    | POST   | ${acme}${bindings} | {${kind}APIBinding, metadata: {name: second}, spec: {reference: {export: {path: '${provider}', name: applications}}}}
      a missing schema      | 200 | admin    | POST   | ${exports} | {${kind}APIExport, metadata: {name: a}, spec: {resources: [{group: example.com, name: things, schema: v1.things.example.com, storage: {crd: {}}}]}}
      a wrong hash          | 200 | admin    | POST   | ${exports} | {${kind}APIExport, metadata: {name: b}, spec: {permissionClaims: [{${claim}, identityHash: x}]}}
      no hash               | 403 | admin    | POST   | ${exports} | {${kind}APIExport, metadata: {name: c}, spec: {permissionClaims: [{${claim}}]}}
      another cluster       | 422 | admin    | PATCH  | ${top}/acme | spec: {cluster: other}
      a mount               | 200 | admin    | POST   | ${top} | {apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, metadata: {name: m}, spec: {mount: {ref: {apiVersion: v1, kind: ConfigMap, name: x}}}}
      a mount's cluster     | 200 | admin    | PATCH  | ${top}/m | spec: {cluster: '${cluster}'}
      """;

  @OnEachKcp
  void bothAnswerAlike(KcpWorld world) {
    world.leaveTopUnbound();
    String cluster = world.unboundWorkspace("acme");
    world.bind("acme", Exported.APPLICATIONS, "applications");
    world.create("acme", SubnetLease.class, "a", "");
    Admin admin = world.admin();
    Admin account = world.closing(new Admin(world.accountKubeconfig()));
    Map<String, Admin> users =
        Map.of("admin", admin, "operator", world.operator(), "account", account);
    String acme = world.rootOf("acme");
    String virtual = world.virtual("acme", Exported.APPLICATIONS);
    String endpoint = virtual.substring(0, virtual.lastIndexOf('/') + 1);
    JsonNode stale = world.operator().send(GET, virtual + LEASES + "/a", null);
    world.patch("acme", SubnetLease.class, "a", "metadata: {labels: {a: b}}");
    Map<String, String> names = new HashMap<>();
    names.put("lease", virtual + LEASES + "/a");
    names.put("stale", stale.toString());
    names.put("version", "{resourceVersion: " + stale.at("/metadata/resourceVersion") + "}");
    names.put("endpoint", endpoint);
    names.put("unbound", endpoint.replace("/applications/", "/hostprocesses/"));
    names.put("base", world.root(""));
    names.put("acme", acme);
    names.put("path", world.path("acme"));
    names.put("cluster", cluster);
    names.put("provider", world.provider());
    names.put("top", world.root("root:" + world.name()) + Kcp.WORKSPACE.path(""));
    names.put("exports", world.root(world.provider()) + Kcp.EXPORT.path(""));
    names.put("leases", LEASES);
    names.put("bindings", BINDINGS);
    names.put("processes", Kind.of(HostProcess.class).path(""));
    names.put("workspaces", Kcp.WORKSPACE.path(""));
    names.put("kind", "apiVersion: apis.kcp.io/v1alpha2, kind: ");
    names.put("claim", "group: tenancy.kcp.io, resource: workspaces, verbs: [get]");

    SoftAssertions softly = new SoftAssertions();
    for (String line : StringSubstitutor.replace(TABLE, names).lines().toList()) {
      String[] row = line.split(" *\\| *", -1);
      Object body = row[5].isEmpty() ? null : world.yaml(row[5]);
      Throwable refusal =
          catchThrowable(() -> users.get(row[2]).send(HttpMethod.valueOf(row[3]), row[4], body));
      softly
          .assertThat(refusal == null ? 200 : ((ApiException) refusal).code())
          .as(row[0] + ": " + refusal)
          .isEqualTo(Integer.parseInt(row[1]));
    }
    softly.assertAll();
    assertThat(stale.at("/metadata/annotations/kcp.io~1cluster").asString()).isEqualTo(cluster);
    assertThat(stale.path("metadata").has("namespace")).isFalse();
    assertThat(admin.send(GET, acme + BINDINGS + "/applications", null).at("/metadata/finalizers"))
        .isNotEmpty();
  }

  @Test
  void theStandInFlagsAWriteWithoutAPrecondition() {
    KcpWorld world = KcpWorld.onStandIn();
    world.create("acme", SubnetLease.class, "a", "");
    String url = world.virtual("acme", Exported.APPLICATIONS) + LEASES + "/a";

    world.admin().send(PATCH, url, world.yaml("metadata: {labels: {a: b}}"));

    assertThatThrownBy(world::close).hasMessageContaining("without a precondition");
  }
}
