package api;

import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ValueDeserializer;

/** Reads a text field that stored objects may have in another type, which must not hide them. */
final class AnyAsText extends ValueDeserializer<String> {
  @Override
  public String deserialize(JsonParser parser, DeserializationContext context) {
    JsonNode value = context.readTree(parser);
    return value.isString() ? value.stringValue() : value.toString();
  }
}
