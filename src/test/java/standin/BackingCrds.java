package standin;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The backing server's CRDs: kcp's own kinds, and one for each exported kind. */
final class BackingCrds {
  private static final String CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

  private final Backing backing;
  private final Map<String, JsonNode> installed = new HashMap<>();

  /** Installs kcp's kinds: from the folder that {@code kcp.crds} names, or with open schemas. */
  BackingCrds(Backing backing) {
    this.backing = backing;
    String folder = System.getProperty("kcp.crds", "");
    List<Served> kinds = Served.BUILT_IN.stream().filter(Served::isKcps).toList();
    for (Served kind : kinds) {
      install(
          kind,
          folder.isEmpty() || kind.equals(Served.SHARD) ? open(kind) : real(kind, Path.of(folder)));
    }
    for (Served kind : Served.POOLS) {
      Path shipped = Path.of("k8s/kcp/provider", "05-" + kind.resource() + ".yaml");
      install(kind, YAMLMapper.shared().readTree(shipped).path("spec").asObject());
    }
    Stream.concat(kinds.stream(), Served.POOLS.stream()).forEach(this::awaitServed);
  }

  /** Makes the backing server store and validate kinds as these APIResourceSchemas say. */
  synchronized void serve(List<JsonNode> schemas) {
    List<Served> changed = new ArrayList<>();
    for (JsonNode schema : schemas) {
      ObjectNode spec = (ObjectNode) schema.path("spec").deepCopy();
      spec.remove("nameValidation");
      for (JsonNode version : spec.path("versions")) {
        JsonNode bare = version.path("schema");
        version.asObject().putObject("schema").set("openAPIV3Schema", bare);
      }
      if (install(Served.of(schema), spec)) {
        changed.add(Served.of(schema));
      }
    }
    changed.forEach(this::awaitServed);
  }

  private boolean install(Served kind, ObjectNode spec) {
    spec.put("scope", "Namespaced");
    JsonNode before = installed.get(kind.resource());
    if (spec.equals(before)) {
      return false;
    }
    ObjectNode crd = Backing.object().set("spec", spec);
    crd.putObject("metadata").put("name", kind.resource());
    if (before == null) {
      backing.send("POST", CRDS, crd);
    } else {
      backing.send("PATCH", CRDS + "/" + kind.resource(), crd);
    }
    installed.put(kind.resource(), spec);
    return true;
  }

  private void awaitServed(Served kind) {
    Backing.until(
        () -> {
          try {
            return backing.send("GET", kind.backingPath("") + "?resourceVersion=0", null) != null;
          } catch (Refused notYet) {
            return false;
          }
        });
  }

  private static ObjectNode open(Served kind) {
    ObjectNode spec = Backing.object().put("group", kind.group());
    spec.putObject("names").put("kind", kind.kind()).put("plural", kind.plural());
    spec.putArray("versions")
        .addObject()
        .put("name", kind.version())
        .put("served", true)
        .put("storage", true)
        .withObject("/schema/openAPIV3Schema")
        .put("type", "object")
        .put("x-kubernetes-preserve-unknown-fields", true);
    return spec;
  }

  /** Nothing converts here, so one version stays. The stand-in guards the status itself. */
  private static ObjectNode real(Served kind, Path folder) {
    Path file = folder.resolve(kind.group() + "_" + kind.plural() + ".yaml");
    ObjectNode spec = (ObjectNode) YAMLMapper.shared().readTree(file).path("spec");
    spec.remove("conversion");
    ArrayNode versions = spec.withArrayProperty("versions");
    versions.removeIf(version -> !version.path("name").asString().equals(kind.version()));
    versions.get(0).asObject().put("storage", true).remove("subresources");
    return spec;
  }
}
