package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import api.Exported;
import api.HostProcess;
import api.MarketNetwork;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kube.Kind;
import kube.kcp.Kcp;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import plane.install.Installer;
import settings.Settings;
import support.KcpWorld;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

@ExtendWith(TenureExtension.class)
class InstallCommandTest {
  @Test
  void onKubernetesItHonoursTheHomeNamespaceAndKeepsSharedKinds(KubernetesWorld world)
      throws IOException {
    String home = world.name() + "-home";
    Settings settings = world.settings("").with("homeNamespace", home);
    String server = world.admin().api().server();
    String shared =
        server
            + "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"
            + Kind.of(MarketNetwork.class);
    String theirs = "metadata: {annotations: {%s: theirs}}".formatted(Exported.SHARED_ANNOTATION);
    JsonNode before = world.admin().send(HttpMethod.PATCH, shared, world.yaml(theirs));

    assertThat(install(world, settings, "--dry-run"))
        .contains("Namespace " + home + ": would be created");
    assertThat(world.admin().find(server + "/api/v1/namespaces/" + home)).isEmpty();
    assertThat(install(world, settings, "--tenant", world.path("acme")))
        .contains("Role tenure: created", "ClusterRoleBinding tenure: updated")
        .contains("Namespace " + world.name() + "--acme: created");

    assertThat(install(world, settings)).isNotEmpty().allMatch(line -> line.endsWith("unchanged"));
    assertThat(world.admin().find(shared).orElseThrow().path("metadata").path("annotations"))
        .isEqualTo(before.at("/metadata/annotations"));
    String binding = server + "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/tenure";
    assertThat(world.admin().find(binding).orElseThrow().findValuesAsString("namespace"))
        .contains("tenure-system", home);
  }

  @Test
  void aServerThatIsNotKcpIsNamedAsSuch(KubernetesWorld world) {
    Settings settings = Settings.parse("provider: kcp");

    assertThatThrownBy(new Installer(world.admin(), settings, Main.home(), line -> {})::install)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("is not kcp");
  }

  @ParameterizedTest
  @CsvSource({
    "kubernetes, acme, is not one workspace below root",
    "kubernetes, root, is not one workspace below root",
    "kcp, root:acme:*, is not one workspace below root",
    "kubernetes, root:a--b, has no namespace",
    "kubernetes, root:tenure-system, holds Tenure's ledger",
    "kcp, root:socialweb-provider, holds Tenure's ledger"
  })
  void aWrongTenantIsRefusedBeforeTheServerIsAsked(String provider, String tenant, String why) {
    StringWriter error = new StringWriter();
    int code =
        Main.commandLine()
            .setErr(new PrintWriter(error))
            .execute("install", "--kubeconfig=none", "--provider", provider, "--tenant", tenant);

    assertThat(code).isEqualTo(2);
    assertThat(error.toString()).contains(why);
  }

  @Nested
  class OnKcp {
    @Test
    void aDryRunChangesNothingAndASecondInstallNeither() throws Exception {
      try (KcpWorld world = KcpWorld.onStandIn()) {
        String provider = world.provider() + "-2";
        Settings settings = world.settings("").with("kcp.providerWorkspace", provider);
        String[] tenant = {"--tenant", world.path("acme")};

        assertThat(install(world, settings, "--dry-run", tenant[0], tenant[1]))
            .contains("APIExport applications: would be created")
            .allMatch(line -> line.endsWith("would be created"));
        assertThat(world.admin().answers(world.root(provider) + Kcp.EXPORT.path(""))).isFalse();
        assertThat(install(world, settings, tenant)).contains("APIBinding clusterfronts: created");
        assertThat(install(world, settings, tenant)).allMatch(line -> line.endsWith("unchanged"));
      }
    }

    @Test
    void aLiveExportKeepsItsOtherKindsAndTheSchemasOfSharedOnes() throws Exception {
      try (KcpWorld world = KcpWorld.onStandIn()) {
        String root = world.root(world.provider());
        String url = root + Kcp.EXPORT.path("") + "/applications";
        ObjectNode spec = Json.object();
        List<String> theirs = new ArrayList<>();
        // One kind that Tenure shares, and one that belongs to another export of its own.
        for (Kind<?> kind : List.of(Kind.of(MarketNetwork.class), Kind.of(HostProcess.class))) {
          ObjectNode schema =
              Admin.manifests(Path.of("k8s/kcp/provider/10-" + kind + ".yaml")).get(0);
          theirs.add("theirs." + kind);
          schema.putObject("metadata").put("name", "theirs." + kind);
          world.admin().create(root, schema);
          spec.withArrayProperty("resources")
              .addObject()
              .put("group", kind.group())
              .put("name", kind.plural())
              .put("schema", "theirs." + kind)
              .withObject("/storage/crd");
        }
        spec.putNull("permissionClaims");
        world.admin().send(HttpMethod.PATCH, url, Map.of("spec", spec));

        assertThat(install(world, world.settings(""))).contains("APIExport applications: updated");

        JsonNode live = world.admin().send(HttpMethod.GET, url, null).path("spec");
        assertThat(live.findValuesAsString("schema")).containsAll(theirs);
        assertThat(live.findValuesAsString("name"))
            .contains("subnetleases")
            .doesNotHaveDuplicates();
        assertThat(live.path("permissionClaims").findValuesAsString("identityHash"))
            .anyMatch(hash -> !hash.isEmpty());
      }
    }
  }

  private static List<String> install(World world, Settings settings, String... more)
      throws IOException {
    Path config = Files.writeString(world.directory().resolve("install.yaml"), settings.toYaml());
    String[] usual = {"install", "--config=" + config, "--kubeconfig=" + world.adminKubeconfig()};
    StringWriter out = new StringWriter();
    int code =
        Main.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(out))
            .execute(Stream.concat(Stream.of(usual), Stream.of(more)).toArray(String[]::new));
    assertThat(code).as(out.toString()).isZero();
    return out.toString().lines().toList();
  }
}
