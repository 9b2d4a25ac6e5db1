package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import plane.Admin;
import plane.Programs;
import settings.Settings;
import support.Commands;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The shipped manifests, on a real API server. No kubelet runs them. */
@ExtendWith(TenureExtension.class)
class DeploymentTest {
  private static final Path FOLDER = Path.of("k8s/kubernetes");

  @Test
  void theKustomizationHasEveryManifestAndTheServerAcceptsThem(KubernetesWorld world)
      throws IOException {
    List<ObjectNode> built = Admin.manifests(kubectl(world, "kustomize", FOLDER.toString()));
    assertThat(built.stream().map(DeploymentTest::id))
        .containsAll(
            Stream.of(
                    "crds",
                    "rbac",
                    "deployment/deployment.yaml",
                    "deployment/rbac.yaml",
                    "deployment/service.yaml")
                .flatMap(part -> Admin.manifests(FOLDER.resolve(part)).stream())
                .map(DeploymentTest::id)
                .toList());

    String applied =
        kubectl(world, "apply", "-k", FOLDER.toString(), "--dry-run=server", "--validate=strict");

    assertThat(applied).contains("deployment.apps/tenure created", "poddisruptionbudget");
  }

  @Test
  void theServiceAndThePodMonitorFindThePodsPort() {
    JsonNode pod =
        Admin.manifests(FOLDER.resolve("deployment/deployment.yaml")).get(0).at("/spec/template");
    JsonNode service =
        Admin.manifests(FOLDER.resolve("deployment/service.yaml")).get(0).path("spec");
    JsonNode monitor = Admin.manifests(FOLDER.resolve("monitoring")).get(0).path("spec");
    JsonNode labels = pod.at("/metadata/labels");

    assertThat(List.of(service.path("selector"), monitor.at("/selector/matchLabels")))
        .containsOnly(labels);
    assertThat(
            List.of(service.at("/ports/0/targetPort"), monitor.at("/podMetricsEndpoints/0/port")))
        .containsOnly(pod.at("/spec/containers/0/ports/0/name"));
    assertThat(labels.path(monitor.path("jobLabel").asString()).asString())
        .as("the job that the alerts expect")
        .isEqualTo("tenure");
  }

  @Test
  void thePodMeetsTheRestrictedSecurityLevel(KubernetesWorld world) {
    world.labelWorkspace("strict", "pod-security.kubernetes.io/enforce", "restricted");
    ObjectNode pod =
        Admin.manifests(FOLDER.resolve("deployment/deployment.yaml"))
            .get(0)
            .withObject("/spec/template");
    pod.withObject("/metadata").put("name", "tenure");
    String pods =
        world.collection("strict", Kind.generic("", "v1", "Pod", "pods", true)) + "?dryRun=All";
    ObjectNode lax = pod.deepCopy();
    lax.withObject("/spec").remove("securityContext");

    World.eventually(
        () ->
            assertThatThrownBy(() -> world.admin().send(HttpMethod.POST, pods, lax))
                .hasMessageContaining("violates PodSecurity"));
    assertThat(world.admin().send(HttpMethod.POST, pods, pod).path("kind").asString())
        .isEqualTo("Pod");
  }

  @Test
  void theTwoConfigsRunEachControllerWhereItBelongs() {
    List<Settings.BuiltIn> pods =
        Settings.load(FOLDER.resolve("deployment/tenure.yaml")).controllers();
    List<Settings.BuiltIn> host = Settings.load(FOLDER.resolve("host/tenure.yaml")).controllers();

    assertThat(Stream.of(Settings.BuiltIn.values()))
        .allMatch(each -> host.contains(each) == each.hostBound())
        .allMatch(each -> pods.contains(each) != each.hostBound());
  }

  @Test
  void thePodsRolesGrantNothingThatTheFullRoleLacks() {
    assertThat(rights("rbac/10-operator.yaml")).containsAll(rights("deployment/rbac.yaml"));
  }

  @Test
  void theChartHasTheVersionOfTheBuild() {
    JsonNode chart = Admin.manifests(FOLDER.resolve("Chart.yaml")).get(0);

    assertThat(Stream.of("version", "appVersion").map(key -> chart.path(key).asString()))
        .containsOnly(System.getProperty("tenure.version"));
  }

  private static List<String> rights(String file) {
    List<String> rights = new ArrayList<>();
    for (JsonNode role : Admin.manifests(FOLDER.resolve(file))) {
      for (JsonNode rule : role.path("rules")) {
        for (JsonNode resource : rule.path("resources")) {
          rule.path("verbs")
              .forEach(verb -> rights.add(verb + " " + resource + rule.path("apiGroups")));
        }
      }
    }
    return rights;
  }

  @Test
  void aTenantWritesItsOwnLeasesButNoStatus(KubernetesWorld world) {
    bind(world, "tenure-tenant");
    Admin tenant = world.closing(new Admin(world.plane().kubeconfig("tenant")));
    Kind<SubnetLease> kind = Kind.of(SubnetLease.class);
    String own = world.collection("acme", kind);
    world.create("acme", kind, "a", "");

    World.eventually(() -> assertThat(tenant.answers(own)).isTrue());
    tenant.send(HttpMethod.PATCH, own + "/a", world.yaml("spec: {purpose: db}"));
    assertThatThrownBy(
            () -> tenant.send(HttpMethod.PATCH, own + "/a/status", world.yaml("status: {}")))
        .hasMessageContaining("403");
    assertThat(List.of(world.collection("other", kind), world.home(Kind.of(ConfigMap.class))))
        .noneMatch(tenant::answers);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tenure-tenant", "tenure-viewer"})
  void kubectlShowsATenantWhyItsLeaseWaits(String role, KubernetesWorld world) {
    bind(world, role);
    world.start("controllers: [subnetlease]");
    world.create("acme", SubnetLease.class, "a", "spec: {pool: nonsense}");
    String[] get = {"get", "tenure,events", "--as=tenant", "-n", world.workspace("acme")};

    World.eventually(
        () ->
            assertThat(kubectl(world, get))
                .containsPattern("subnetlease.socialweb.computer/a +Pending +InvalidSpec")
                .containsPattern("Warning +InvalidSpec"));
  }

  private static void bind(KubernetesWorld world, String role) {
    world.create(
        "acme",
        Kind.generic("rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings", true),
        "tenant",
        "roleRef: {kind: ClusterRole, name: %s}\nsubjects: [{kind: User, name: tenant}]"
            .formatted(role));
  }

  private static String id(JsonNode manifest) {
    return manifest.path("kind").asString() + "/" + manifest.at("/metadata/name").asString();
  }

  private static String kubectl(KubernetesWorld world, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Programs.find("kubectl", line -> {}).toString(),
                "--kubeconfig=" + world.adminKubeconfig(),
                "--cache-dir=" + world.directory().resolve("kubectl")));
    command.addAll(List.of(arguments));
    return Commands.run(world.directory(), command.toArray());
  }
}
