package manifests;

import io.fabric8.crdv2.generator.CRDGenerator;
import io.fabric8.crdv2.generator.CustomResourceInfo;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.Scope;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.file.Path;
import kube.Kind;
import kube.kcp.Kcp;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.Digests;
import util.Json;

/**
 * Generates the definition of a kind from its Java type, which is a record or a {@code
 * CustomResource}. It needs {@code io.fabric8:crd-generator-api-v2}, whose annotations it honours.
 */
public final class Definitions {
  private Definitions() {}

  /** The CustomResourceDefinition. A type with a status gets the status subresource. */
  public static ObjectNode crd(Class<? extends HasMetadata> type) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new CRDGenerator()
        .customResources(describe(Kind.of(type)))
        .withOutput(
            new CRDGenerator.AbstractCRDOutput<ByteArrayOutputStream>() {
              @Override
              protected ByteArrayOutputStream createStreamFor(String name) {
                return out;
              }

              @Override
              public URI crdURI(String name) {
                return Path.of(name).toUri();
              }
            })
        .generate();
    ObjectNode crd = YAMLMapper.shared().readTree(out.toByteArray()).asObject();
    ObjectNode version = crd.withObject("/spec/versions/0");
    if (version.at("/schema/openAPIV3Schema/properties").has("status")) {
      version.withObject("/subresources/status");
    }
    return crd;
  }

  /** kcp's APIResourceSchema. One cannot be changed, so its name holds a digest of its content. */
  public static ObjectNode kcpSchema(Class<? extends HasMetadata> type) {
    return kcpSchema(type, crd(type));
  }

  /** The same from the type's CRD as you have amended it. */
  public static ObjectNode kcpSchema(Class<? extends HasMetadata> type, ObjectNode crd) {
    ObjectNode spec = crd.withObjectProperty("spec").deepCopy();
    spec.withObjectProperty("names")
        .putIfAbsent("listKind", Json.tree(Kind.of(type).name() + "List"));
    spec.put("scope", Kcp.isClusterScoped(Kind.of(type)) ? "Cluster" : "Namespaced");
    spec.path("versions")
        .forEach(
            version -> version.asObject().set("schema", version.at("/schema/openAPIV3Schema")));
    ObjectNode schema =
        Json.object().put("apiVersion", "apis.kcp.io/v1alpha1").put("kind", "APIResourceSchema");
    ObjectNode metadata =
        schema
            .putObject("metadata")
            .put("name", "h" + Digests.shortSha256(spec.toString()) + "." + Kind.of(type));
    crd.path("metadata")
        .optional("annotations")
        .ifPresent(found -> metadata.set("annotations", found));
    return schema.set("spec", spec);
  }

  /** The generator would make an instance to ask, which a record does not allow. */
  private static CustomResourceInfo describe(Kind<?> kind) {
    String[] none = {};
    return new CustomResourceInfo(
        kind.group(),
        kind.version(),
        kind.name(),
        HasMetadata.getSingular(kind.type()),
        kind.plural(),
        CustomResource.getShortNames(kind.type()),
        CustomResource.getCategories(kind.type()),
        true,
        true,
        false,
        null,
        kind.namespaced() ? Scope.NAMESPACED : Scope.CLUSTER,
        kind.type(),
        kind.type().getName(),
        null,
        null,
        none,
        none);
  }
}
