package controllers.childapplication;

import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads objects whose schema may be someone else's. A mistyped value counts as a missing one. */
final class Fields {
  private static final int LONGEST_NAME = 253;

  private Fields() {}

  static String text(JsonNode object, String field) {
    return object.path(field).stringValueOpt().orElse("");
  }

  static boolean isTrue(JsonNode object, String field) {
    return object.path(field).booleanValue(false);
  }

  static Stream<JsonNode> items(JsonNode object, String field) {
    JsonNode list = object.path(field);
    return list.isArray() ? list.valueStream() : Stream.empty();
  }

  /** Cuts a name that no object could have, so that a status always fits in a write. */
  static String shortened(String name) {
    return name.codePointCount(0, name.length()) <= LONGEST_NAME
        ? name
        : name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME));
  }
}
