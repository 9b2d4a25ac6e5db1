package support;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Exported;
import api.Resource;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * Takes the validation off one of Tenure's kinds, which leaves its schema as release 0.1.0 had it,
 * so that a test can store an invalid object. The world's end puts the shipped schema back.
 */
public final class Lenient implements AutoCloseable {
  private static final List<String> KEYWORDS =
      List.of(
          "x-kubernetes-validations",
          "required",
          "enum",
          "pattern",
          "minimum",
          "maximum",
          "minLength",
          "maxLength",
          "minItems",
          "maxItems");

  private final World world;
  private final String workspace;
  private final Kind<?> kind;
  private final Runnable restore;
  private boolean restored;

  private Lenient(World world, String workspace, Class<? extends Resource> type) {
    this.world = world;
    this.workspace = workspace;
    kind = Kind.of(type);
    restore =
        world instanceof KcpWorld kcp
            ? relaxExport(kcp.root(kcp.provider()), type.getAnnotation(Exported.class).value())
            : relaxCrd();
    eventually(() -> assertThat(isValidated()).isFalse());
  }

  /**
   * Returns once this workspace takes invalid objects; so do those made later. A change of schema
   * ends the kind's watches, so call it before Tenure starts.
   */
  public static Lenient schema(World world, String workspace, Class<? extends Resource> type) {
    return world.closing(new Lenient(world, workspace, type));
  }

  /** Puts the shipped schema back, as an upgrade does, and waits until it applies. */
  public void upgrade() {
    restored = true;
    restore.run();
    eventually(() -> assertThat(isValidated()).isTrue());
  }

  @Override
  public void close() {
    // On kcp each world has exports of its own.
    if (!restored && !(world instanceof KcpWorld)) {
      upgrade();
    }
  }

  private Runnable relaxCrd() {
    String url =
        world.admin().api().server()
            + "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"
            + kind;
    JsonNode shipped = get(url).at("/spec/versions");
    JsonNode versions = shipped.deepCopy();
    relax(versions.at("/0/schema/openAPIV3Schema"));
    patch(url, "versions", versions);
    return () -> patch(url, "versions", shipped);
  }

  private Runnable relaxExport(String provider, String export) {
    String url = provider + Kcp.EXPORT.path("") + "/" + export;
    String schemas = provider + "/apis/apis.kcp.io/v1alpha1/apiresourceschemas";
    JsonNode shipped = get(url).at("/spec/resources");
    JsonNode resources = shipped.deepCopy();
    for (JsonNode resource : resources) {
      if (resource.path("name").asString().equals(kind.plural())) {
        ObjectNode schema = get(schemas + "/" + resource.path("schema").asString()).asObject();
        schema.putObject("metadata").put("name", "lenient." + kind);
        relax(schema.at("/spec/versions/0/schema"));
        world.admin().send(HttpMethod.POST, schemas, schema);
        resource.asObject().put("schema", "lenient." + kind);
      }
    }
    patch(url, "resources", resources);
    return () -> patch(url, "resources", shipped);
  }

  private static void relax(JsonNode schema) {
    schema.asObject().remove(KEYWORDS);
    schema.path("properties").forEach(Lenient::relax);
    schema.optional("items").ifPresent(Lenient::relax);
  }

  /** Each kind has one of these fields, and bounds its length. */
  private boolean isValidated() {
    String text = "x".repeat(5000);
    ObjectNode probe = Json.object().put("apiVersion", kind.apiVersion()).put("kind", kind.name());
    probe.putObject("metadata").put("name", "probe");
    probe.putObject("spec").put("pool", text).put("app", text).put("api", text).put("exec", text);
    try {
      world.workspace(workspace);
      world.admin().send(HttpMethod.POST, world.collection(workspace, kind) + "?dryRun=All", probe);
      return false;
    } catch (ApiException e) {
      assertThat(e.code()).as(e.getMessage()).isEqualTo(422);
      return true;
    }
  }

  private JsonNode get(String url) {
    return world.admin().send(HttpMethod.GET, url, null);
  }

  private void patch(String url, String field, JsonNode value) {
    world.admin().send(HttpMethod.PATCH, url, Map.of("spec", Map.of(field, value)));
  }
}
