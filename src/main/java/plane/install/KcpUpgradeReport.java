package plane.install;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import kube.ApiException;
import kube.client.Keying;
import kube.client.ObjectVersion;
import kube.kcp.Kcp;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Finds the bindings that have not followed an export to its new schemas. */
final class KcpUpgradeReport {
  private static final Duration PATIENCE = Duration.ofSeconds(15);
  private static final int MOST = 20;

  private final Admin admin;
  private final String slice;
  private final Set<String> schemas;

  KcpUpgradeReport(Admin admin, String providerRoot, JsonNode export) {
    this.admin = admin;
    slice = providerRoot + Kcp.SLICE.path("") + "/" + Applier.name(export);
    schemas = Set.copyOf(export.at("/spec/resources").findValuesAsString("schema"));
  }

  /** Waits a little for the bindings, and returns a line for each that is still behind. */
  List<String> lines() {
    Instant end = Instant.now().plus(PATIENCE);
    List<String> lines = new ArrayList<>();
    try {
      admin.waitUntil(
          "the bindings",
          () -> {
            lines.clear();
            for (JsonNode endpoint :
                admin.find(slice).orElse(Json.object()).at("/status/endpoints")) {
              String url = endpoint.path("url").asString() + "/clusters/*" + Kcp.BINDING.path("");
              admin
                  .api()
                  .list(url, Keying.VERBATIM, false, each -> look(each, lines))
                  .await()
                  .indefinitely();
            }
            return lines.isEmpty() || Instant.now().isAfter(end);
          });
    } catch (ApiException e) {
      return List.of("its bindings could not be checked: " + e.getMessage());
    }
    return lines;
  }

  private void look(ObjectVersion binding, List<String> lines) {
    JsonNode bound = binding.tree().at("/status/boundResources");
    if (lines.size() < MOST && !schemas.containsAll(bound.findValuesAsString("name"))) {
      lines.add(
          "the binding %s in the cluster %s still has an old schema; its conditions say why"
              .formatted(binding.key().name(), binding.key().workspace()));
    }
  }
}
