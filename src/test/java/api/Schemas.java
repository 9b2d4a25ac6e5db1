package api;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKind;
import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import ledger.pools.PoolCatalog;
import manifests.Definitions;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

/** Generates the CRD of every {@link Exported} record. */
public final class Schemas {
  private static final YAMLMapper YAML =
      YAMLMapper.builder()
          .disable(YAMLWriteFeature.WRITE_DOC_START_MARKER, YAMLWriteFeature.SPLIT_LINES)
          .build();

  static final List<Class<? extends HasMetadata>> POOLS =
      List.of(PoolObject.SubnetPool.class, PoolObject.PortPool.class);

  private Schemas() {}

  /** Every kind in this package, by name. */
  public static List<Class<? extends HasMetadata>> kinds() {
    return new ClassFileImporter()
        .importPackages("api").stream()
            .filter(type -> type.isAnnotatedWith(Exported.class))
            .<Class<? extends HasMetadata>>map(type -> type.reflect().asSubclass(HasMetadata.class))
            .sorted(Comparator.comparing(Class::getName))
            .toList();
  }

  /** The kinds that have a CRD: those, and the pools, which are in the home namespace. */
  public static List<Class<? extends HasMetadata>> withPools() {
    return Stream.concat(kinds().stream(), POOLS.stream()).toList();
  }

  public static ObjectNode crd(Class<? extends HasMetadata> type) {
    ObjectNode crd = Definitions.crd(type);
    ObjectNode spec = crd.withObjectProperty("spec");
    ObjectNode names =
        spec.withObjectProperty("names").put("listKind", type.getSimpleName() + "List");
    boolean component = Component.class.isAssignableFrom(type);
    boolean pool = POOLS.contains(type);
    // `kubectl get tenure` must list only what the tenant roles may read.
    if (!component && !pool && type != MarketNetwork.class) {
      names.putArray("categories").add("tenure");
    }
    ObjectNode version = (ObjectNode) spec.path("versions").path(0);
    version.putObject("subresources").putObject("status");
    // The generator sorts columns by path; people want them as they were declared.
    ArrayNode columns = version.putArray("additionalPrinterColumns");
    for (AdditionalPrinterColumn column :
        (component ? Component.class : pool ? PoolObject.class : type)
            .getAnnotationsByType(AdditionalPrinterColumn.class)) {
      ObjectNode added =
          columns
              .addObject()
              .put("name", column.name())
              .put("type", column.type().getValue())
              .put("jsonPath", column.jsonPath());
      if (column.priority() > 0) {
        added.put("priority", column.priority());
      }
    }
    columns
        .addObject()
        .put("name", "Age")
        .put("type", "date")
        .put("jsonPath", ".metadata.creationTimestamp");
    ObjectNode schema = version.withObject("/schema/openAPIV3Schema");
    schema.put("description", type.getAnnotation(JsonClassDescription.class).value());
    if (pool) {
      LeaseKind kind = type == PoolObject.PortPool.class ? LeaseKind.PORT : LeaseKind.SUBNET;
      PoolSchema.describe(schema.withObject("/properties/spec"), PoolCatalog.rulesOf(kind));
    } else if (type.getAnnotation(Exported.class).shared()) {
      crd.withObject("/metadata/annotations").put(Exported.SHARED_ANNOTATION, "true");
      keepUnknownFields(schema);
    } else {
      schema.withObject("/properties/status").put("x-kubernetes-map-type", "atomic");
      if (schema.path("properties").has("spec")) {
        SpecRules.complete(schema, type == OpenBaoServer.class ? 1024 : 4096);
      }
    }
    return crd;
  }

  /** Fails if a generated file is stale; with {@code -Dregenerate}, rewrites it first. */
  public static void assertFresh(Path file, JsonNode manifest) throws IOException {
    String text =
        "# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate\n"
            + YAML.writeValueAsString(manifest);
    if (System.getProperty("regenerate") != null) {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text);
    }
    assertThat(file).as("stale; run with -Dregenerate").hasContent(text);
  }

  private static void keepUnknownFields(JsonNode schema) {
    if (schema.path("type").asString("").equals("object") && !schema.has("additionalProperties")) {
      ((ObjectNode) schema).put("x-kubernetes-preserve-unknown-fields", true);
    }
    schema.path("properties").forEach(Schemas::keepUnknownFields);
    schema.optional("items").ifPresent(Schemas::keepUnknownFields);
  }
}
