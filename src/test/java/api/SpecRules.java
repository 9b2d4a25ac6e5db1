package api;

import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Adds to a generated schema the validation that holds for every field of a spec. */
final class SpecRules {
  private static final String RULES = "x-kubernetes-validations";
  private static final int MAX_ITEMS = 256;

  private SpecRules() {}

  /** Text that has no bound of its own gets {@code maxText}. */
  static void complete(ObjectNode kind, int maxText) {
    spareStoredValues(kind);
    complete(kind.withObject("/properties/spec"), maxText, false);
  }

  private static void complete(ObjectNode field, int maxText, boolean inUnsupported) {
    String type = field.path("type").asString("");
    boolean unsupported =
        inUnsupported || field.path("description").asString("").startsWith("Not supported");
    // A field of any type can have no rule, so only its controller refuses it.
    if (unsupported && !type.equals("object") && !type.isEmpty()) {
      String unset =
          switch (type) {
            case "boolean" -> "!self";
            case "integer" -> "self == 0";
            default -> "size(self) == 0";
          };
      field
          .withArrayProperty(RULES)
          .addObject()
          .put("message", "is not supported")
          .put("rule", unset);
    }
    spareStoredValues(field);
    if (type.equals("string")) {
      field.put("maxLength", field.path("maxLength").asInt(maxText));
      String pattern = field.path("pattern").asString("");
      if (pattern.matches("\\^\\([\\w|]+\\)\\$")) {
        field.remove("pattern");
        List.of(pattern.substring(2, pattern.length() - 2).split("\\|"))
            .forEach(field.putArray("enum")::add);
      }
    } else if (type.equals("array")) {
      field.put("maxItems", field.path("maxItems").asInt(MAX_ITEMS));
      complete(field.withObjectProperty("items"), maxText, false);
    }
    field.path("properties").forEach(inner -> complete(inner.asObject(), maxText, unsupported));
  }

  /**
   * Makes each CEL rule pass a value that the write leaves as it was. A status write runs every
   * rule, and one that a stored value makes too costly would fail it for good.
   */
  private static void spareStoredValues(ObjectNode field) {
    if (field.has(RULES)) {
      // The generator finds a component's annotation twice, on its field and on its accessor.
      List<JsonNode> rules = field.path(RULES).valueStream().distinct().toList();
      field.putArray(RULES).addAll(rules);
    }
    for (JsonNode entry : field.path(RULES)) {
      String rule = entry.path("rule").asString();
      entry
          .asObject()
          .put("optionalOldSelf", true)
          .put(
              "rule",
              rule.contains("oldSelf")
                  ? rule
                  : "oldSelf.hasValue() && oldSelf.value() == self || (" + rule + ")");
    }
  }
}
