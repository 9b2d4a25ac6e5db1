package api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import settings.PoolRules;
import settings.PortRange;
import settings.text.Default;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Gives a pool object's spec the keys of the config's record, which alone checks their values. */
final class PoolSchema {
  private PoolSchema() {}

  static void describe(ObjectNode spec, Class<? extends Record> rules) {
    spec.remove("x-kubernetes-preserve-unknown-fields");
    ObjectNode keys = spec.put("type", "object").putObject("properties");
    for (RecordComponent key : rules.getRecordComponents()) {
      if (!key.getName().equals("name")) {
        Default usual = key.getAnnotation(Default.class);
        String about = descriptionOf(key);
        keys.set(
            key.getName(),
            schemaOf(key.getGenericType())
                .put(
                    "description",
                    usual == null || about.contains("Default")
                        ? about
                        : about + " Default: " + usual.value()[0] + "."));
      }
    }
  }

  private static String descriptionOf(RecordComponent key) {
    return Stream.concat(Stream.of(key.getAccessor()), Stream.of(PoolRules.class.getMethods()))
        .filter(method -> method.getName().equals(key.getName()))
        .map(method -> method.getAnnotation(JsonPropertyDescription.class))
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow(() -> new AssertionError(key + " has no description"))
        .value();
  }

  private static ObjectNode schemaOf(Type type) {
    ObjectNode schema = Json.object();
    if (type instanceof ParameterizedType generic) {
      Type[] parameters = generic.getActualTypeArguments();
      return generic.getRawType() == List.class
          ? schema.put("type", "array").set("items", schemaOf(parameters[0]))
          : schema.put("type", "object").set("additionalProperties", schemaOf(parameters[1]));
    } else if (type == PortRange.class) {
      return schema.put("x-kubernetes-int-or-string", true);
    }
    boolean whole = type == int.class || type == Integer.class;
    return schema.put("type", whole ? "integer" : type == boolean.class ? "boolean" : "string");
  }
}
