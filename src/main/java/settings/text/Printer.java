package settings.text;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.nio.file.Path;
import java.time.Duration;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.representer.StandardRepresenter;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.ser.std.ToStringSerializer;
import tools.jackson.databind.ser.std.ToStringSerializerBase;

/** Turns settings into the YAML that {@link Binder} reads. */
public final class Printer {
  private static final ToStringSerializerBase DURATIONS =
      new ToStringSerializerBase(Duration.class) {
        @Override
        public String valueToString(Object duration) {
          return Durations.format((Duration) duration);
        }
      };

  private static final DumpSettings STYLE =
      DumpSettings.builder()
          .setSchema(new CoreSchema())
          .setDefaultFlowStyle(FlowStyle.BLOCK)
          .build();

  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
          .changeDefaultPropertyInclusion(
              all -> all.withValueInclusion(JsonInclude.Include.NON_NULL))
          .addModule(
              new SimpleModule()
                  .addSerializer(Path.class, ToStringSerializer.instance)
                  .addSerializer(Duration.class, DURATIONS))
          .build();

  private Printer() {}

  public static String yaml(Record settings) {
    return new Dump(STYLE).dumpToString(JSON.convertValue(settings, Object.class));
  }

  /** The JSON that {@link Binder} reads back to an equal value. */
  public static ObjectNode json(Record settings) {
    return JSON.valueToTree(settings);
  }

  static Node node(JsonNode json) {
    return new StandardRepresenter(STYLE).represent(JSON.treeToValue(json, Object.class));
  }

  /** The node of the settings with another value at a path of keys. */
  static Node edited(Record settings, String[] keys, Object value) {
    ObjectNode tree = json(settings);
    ObjectNode section = tree;
    for (int i = 0; i < keys.length - 1; i++) {
      section =
          section.get(keys[i]) instanceof ObjectNode inner ? inner : section.putObject(keys[i]);
    }
    section.set(keys[keys.length - 1], JSON.valueToTree(value));
    return node(tree);
  }
}
