package bench;

import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * What the schemas' CEL rules cost the API server on a status write: a kind with few rules and the
 * one with most, each beside a copy without them. Option: {@code writes}.
 */
final class SchemaRulesBench {
  private static final String RULES = "x-kubernetes-validations";
  private static final int OBJECTS = 32;

  private SchemaRulesBench() {}

  public static void main(String[] arguments) throws IOException {
    Report.table(
        "The API server's CPU for a status write",
        "Kind",
        "Rules",
        "With them, µs",
        "Without, µs",
        "Ratio");
    try (Stage stage = Stage.empty()) {
      compare(stage, "subnetleases", "{purpose: db, prefix: 10.0.0.0/24, prefixLength: 24}");
      compare(stage, "hostprocesses", "{exec: /bin/sleep, argv: ['600']}");
    }
  }

  private static void compare(Stage stage, String plural, String spec) {
    ObjectNode crd =
        Admin.manifests(Path.of("k8s/kubernetes/crds", plural + ".socialweb.computer.yaml")).get(0);
    int rules = crd.findValues(RULES).stream().mapToInt(JsonNode::size).sum();
    String ruled = install(stage, crd, "ruled.example.com", spec);
    while (crd.findParent(RULES) != null) {
      crd.findParent(RULES).remove(RULES);
    }
    String free = install(stage, crd, "free.example.com", spec);
    List.of(ruled, free).forEach(warmUp -> write(stage, warmUp));
    Samples with = new Samples();
    Samples without = new Samples();
    for (int run = 0; run < Report.runs(); run++) {
      with.add(write(stage, ruled));
      without.add(write(stage, free));
    }
    Report.row(crd.at("/spec/names/kind").asString(), rules, with, without, with.over(without));
  }

  /** Installs the kind under another group, makes some objects, and gives their collection. */
  private static String install(Stage stage, ObjectNode crd, String group, String spec) {
    String server = stage.admin.api().server();
    crd.putObject("metadata").put("name", crd.at("/spec/names/plural").asString() + "." + group);
    crd.withObjectProperty("spec").put("group", group);
    stage.admin.create(server, crd);
    ObjectNode object =
        Admin.manifests(
                "{apiVersion: %s/v1alpha1, kind: %s, spec: %s}"
                    .formatted(group, crd.at("/spec/names/kind").asString(), spec))
            .get(0);
    String collection = stage.admin.collection(server, object);
    Burst.each(
        OBJECTS,
        OBJECTS,
        n -> {
          object.putObject("metadata").put("name", "o" + n);
          return stage.admin.api().send(HttpMethod.POST, collection, Json.bytes(object));
        });
    return collection;
  }

  private static double write(Stage stage, String collection) {
    int writes = Report.option("writes", 1000);
    ProcessHandle server = stage.plane.apiServer().handle();
    stage.awaitCalm();
    double before = Report.cpuSeconds(server);
    Burst.each(
        writes,
        8,
        n ->
            stage
                .admin
                .api()
                .send(
                    HttpMethod.PATCH,
                    collection + "/o" + n % OBJECTS + "/status",
                    Json.bytes(Map.of("status", Map.of("observedGeneration", System.nanoTime())))));
    return (Report.cpuSeconds(server) - before) * 1e6 / writes;
  }
}
