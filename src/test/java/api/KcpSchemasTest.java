package api;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import kube.Kind;
import kube.kcp.Kcp;
import manifests.Definitions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import plane.install.KcpInstall;
import settings.Settings;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

class KcpSchemasTest {
  private static final Path PROVIDER = Path.of("k8s/kcp/provider");

  static List<Class<? extends HasMetadata>> kinds() {
    return Schemas.kinds();
  }

  static List<String> exports() {
    return List.of(
        Exported.APPLICATIONS, Exported.CLUSTERS, Exported.HOST_PROCESSES, Exported.COMPUTE_VMS);
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void theShippedSchemaMatchesItsRecord(Class<? extends HasMetadata> kind) throws IOException {
    assertThat(exports()).contains(kind.getAnnotation(Exported.class).value());
    Schemas.assertFresh(PROVIDER.resolve("10-" + Kind.of(kind) + ".yaml"), schema(kind));
  }

  @ParameterizedTest
  @MethodSource("exports")
  void theShippedExportHasItsKinds(String name) throws IOException {
    ObjectNode export = manifest(Kcp.EXPORT.apiVersion(), Kcp.EXPORT.name(), name);
    ArrayNode resources = export.withArray("/spec/resources");
    for (Class<? extends HasMetadata> kind : kinds()) {
      if (kind.getAnnotation(Exported.class).value().equals(name)) {
        resources
            .addObject()
            .put("group", Kind.of(kind).group())
            .put("name", Kind.of(kind).plural())
            .put("schema", schema(kind).at("/metadata/name").asString())
            .withObject("/storage/crd");
      }
    }
    if (kinds().stream().anyMatch(kind -> isOurs(kind) && exportOf(kind).equals(name))) {
      export.withObject("/spec/maximalPermissionPolicy/local");
    }
    if (name.equals(Exported.APPLICATIONS)) {
      addConfigMapClaim(export);
    }
    claimSecrets(export, "defaultSelector");
    Schemas.assertFresh(PROVIDER.resolve("20-" + name + ".yaml"), export);
  }

  /** Pools are in the home namespace, so the provider workspace has their CRDs. */
  @Test
  void theShippedCrdsOfThePoolsMatchTheirRecords() throws IOException {
    for (Class<? extends HasMetadata> pool : Schemas.POOLS) {
      Schemas.assertFresh(PROVIDER.resolve("05-" + Kind.of(pool) + ".yaml"), Schemas.crd(pool));
    }
  }

  private static ObjectNode addConfigMapClaim(ObjectNode manifest) {
    ObjectNode claim = manifest.withArray("/spec/permissionClaims").addObject();
    List.of("get", "list", "watch", "create", "update", "patch", "delete")
        .forEach(claim.put("resource", "configmaps").putArray("verbs")::add);
    return claim;
  }

  /** Tenure's own user gets no such role: a workspace's owner could then act as that user. */
  @Test
  void thePolicyLetsTenantsWriteAllButTheStatusThatTenureControls() throws IOException {
    String rbac = "rbac.authorization.k8s.io";
    ObjectNode role = manifest(rbac + "/v1", "ClusterRole", KcpInstall.POLICY);
    for (String group : kinds().stream().map(kind -> Kind.of(kind).group()).distinct().toList()) {
      ObjectNode write = role.withArray("rules").addObject();
      ObjectNode read = Json.object();
      write.putArray("apiGroups").add(group);
      read.putArray("apiGroups").add(group);
      for (Class<? extends HasMetadata> kind : kinds()) {
        if (Kind.of(kind).group().equals(group)) {
          write.withArray("resources").add(Kind.of(kind).plural());
          (isOurs(kind) ? read : write)
              .withArray("resources")
              .add(Kind.of(kind).plural() + "/status");
        }
      }
      write.putArray("verbs").add("*");
      read.putArray("verbs").add("get");
      if (read.has("resources")) {
        role.withArray("rules").add(read);
      }
    }
    ObjectNode binding = manifest(rbac + "/v1", "ClusterRoleBinding", KcpInstall.POLICY);
    binding
        .putObject("roleRef")
        .put("apiGroup", rbac)
        .put("kind", "ClusterRole")
        .put("name", KcpInstall.POLICY);
    binding
        .putArray("subjects")
        .addObject()
        .put("apiGroup", rbac)
        .put("kind", "Group")
        .put("name", "apis.kcp.io:binding:system:authenticated");
    Schemas.assertFresh(PROVIDER.resolve("15-policy-role.yaml"), role);
    Schemas.assertFresh(PROVIDER.resolve("16-policy-binding.yaml"), binding);
  }

  private static boolean isOurs(Class<?> kind) {
    return !kind.getAnnotation(Exported.class).shared();
  }

  private static String exportOf(Class<?> kind) {
    return kind.getAnnotation(Exported.class).value();
  }

  @ParameterizedTest
  @MethodSource("exports")
  void theShippedBindingNamesTheDefaultProvider(String name) throws IOException {
    ObjectNode binding = manifest(Kcp.BINDING.apiVersion(), Kcp.BINDING.name(), name);
    binding
        .withObject("/spec/reference/export")
        .put("path", Settings.defaults().kcp().providerWorkspace().path())
        .put("name", name);
    if (name.equals(Exported.APPLICATIONS)) {
      addConfigMapClaim(binding)
          .put("state", "Accepted")
          .putObject("selector")
          .put("matchAll", true);
    }
    claimSecrets(binding, "selector").ifPresent(claim -> claim.put("state", "Accepted"));
    Schemas.assertFresh(Path.of("k8s/kcp/tenant", name + ".yaml"), binding);
  }

  /** OpenBao servers deliver credentials, and need to see no Secret but those that Tenure made. */
  private static Optional<ObjectNode> claimSecrets(ObjectNode manifest, String selector) {
    if (!manifest.at("/metadata/name").asString().equals(Exported.HOST_PROCESSES)) {
      return Optional.empty();
    }
    ObjectNode claim =
        manifest
            .withArray("/spec/permissionClaims")
            .addObject()
            .put("group", "")
            .put("resource", "secrets");
    claim.putArray("verbs").add("list").add("create").add("patch").add("delete");
    claim
        .putObject(selector)
        .putObject("matchLabels")
        .put("app.kubernetes.io/managed-by", "tenure");
    return Optional.of(claim);
  }

  private static ObjectNode schema(Class<? extends HasMetadata> kind) {
    return Definitions.kcpSchema(kind, Schemas.crd(kind));
  }

  private static ObjectNode manifest(String apiVersion, String kind, String name) {
    ObjectNode manifest = Json.object().put("apiVersion", apiVersion).put("kind", kind);
    manifest.putObject("metadata").put("name", name);
    return manifest;
  }
}
