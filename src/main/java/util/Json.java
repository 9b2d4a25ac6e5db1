package util;

import com.fasterxml.jackson.annotation.JsonInclude;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Tenure's own JSON mapper, so that the host's shared one is left alone. */
public final class Json {
  /** How deep a decoded object may nest. Comparing and printing trees recurses. */
  public static final int MAX_DEPTH = 500;

  public static final JsonMapper MAPPER = mapper(true);

  /** Objects up to this size are decoded by the faster mapper. */
  private static final int SMALL = 4096;

  private Json() {}

  /** A mapper remembers thousands of field names, so names of a tenant's making could fill it. */
  private static final class Forgetful {
    static final JsonMapper MAPPER = mapper(false);
  }

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static byte[] bytes(Object value) {
    return MAPPER.writeValueAsBytes(value);
  }

  public static JsonNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }

  /** Decodes what a tenant may have written. */
  public static <T> T read(byte[] json, Class<T> type) {
    return (json.length <= SMALL ? MAPPER : Forgetful.MAPPER).readValue(json, type);
  }

  private static JsonMapper mapper(boolean remembersNames) {
    JsonFactory factory =
        JsonFactory.builder()
            .configure(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES, remembersNames)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .streamReadConstraints(
                StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();
    return JsonMapper.builder(factory)
        .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
        .changeDefaultPropertyInclusion(
            usual -> usual.withValueInclusion(JsonInclude.Include.NON_NULL))
        .build();
  }
}
