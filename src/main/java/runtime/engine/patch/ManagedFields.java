package runtime.engine.patch;

import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * Hands the fields that a manager created or patched over to its applies. The server records the
 * two apart, and an apply removes a dropped field only if nothing else is recorded for it.
 */
public final class ManagedFields {
  private ManagedFields() {}

  /**
   * The patch that does so, which is empty if there is nothing to hand over.
   *
   * @param finalizer the controller's own, which no apply states and none may remove
   */
  public static ObjectNode handOver(JsonNode object, String manager, String finalizer) {
    ArrayNode entries = Json.MAPPER.createArrayNode();
    ObjectNode fields = Json.object();
    boolean updated = false;
    for (JsonNode entry : object.at("/metadata/managedFields")) {
      if (entry.path("manager").asString("").equals(manager) && !entry.has("subresource")) {
        updated |= entry.path("operation").asString("").equals("Update");
        add(fields, entry.path("fieldsV1"));
      } else {
        entries.add(entry);
      }
    }
    if (fields.at("/f:metadata/f:finalizers") instanceof ObjectNode finalizers) {
      finalizers.remove(List.of(".", "v:\"" + finalizer + "\""));
      fields.withObjectProperty("f:metadata").remove(finalizers.isEmpty() ? "f:finalizers" : "");
    }
    entries
        .addObject()
        .put("manager", manager)
        .put("operation", "Apply")
        .put("apiVersion", object.path("apiVersion").asString())
        .put("fieldsType", "FieldsV1")
        .set("fieldsV1", fields);
    ObjectNode patch = Json.object();
    if (updated) {
      patch.putObject("metadata").set("managedFields", entries);
    }
    return patch;
  }

  private static void add(ObjectNode fields, JsonNode more) {
    more.forEachEntry((name, inner) -> add(fields.withObjectProperty(name), inner));
  }
}
