package settings;

import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.representer.StandardRepresenter;

/** Writes settings records as the YAML that {@link Binder} reads. */
final class Printer {
  private Printer() {}

  static String yaml(Record settings) {
    return new Dump(DumpSettings.builder().setDefaultFlowStyle(FlowStyle.BLOCK).build())
        .dumpToString(plain(settings));
  }

  /** The node of what a key would hold once the value at {@code keys} below it is replaced. */
  static Node edited(@Nullable Object current, List<String> keys, Object value) {
    Object tree = replace(current == null ? null : plain(current), keys, plain(value));
    return new StandardRepresenter(DumpSettings.builder().build()).represent(tree);
  }

  private static Object replace(@Nullable Object tree, List<String> keys, Object value) {
    if (keys.isEmpty()) {
      return value;
    }
    Map<Object, Object> copy = new LinkedHashMap<>(tree instanceof Map<?, ?> map ? map : Map.of());
    copy.put(keys.get(0), replace(copy.get(keys.get(0)), keys.subList(1, keys.size()), value));
    return copy;
  }

  private static Object plain(Object value) {
    if (value instanceof Number || value instanceof Boolean) {
      return value;
    } else if (value instanceof Duration duration) {
      return Durations.format(duration);
    } else if (value instanceof Enum<?> constant) {
      return constant.name().toLowerCase(Locale.ROOT);
    } else if (value instanceof List<?> list) {
      return list.stream().map(Printer::plain).collect(Collectors.toCollection(ArrayList::new));
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, Object> entries = new LinkedHashMap<>();
      map.forEach((key, item) -> entries.put(plain(key), plain(item)));
      return entries;
    } else if (value instanceof Record section && !(value instanceof Scalar)) {
      return plain(keysOf(section));
    }
    return value.toString();
  }

  /** The keys of a section that are set, with their values. */
  static Map<String, Object> keysOf(Record section) {
    Map<String, Object> keys = new LinkedHashMap<>();
    for (RecordComponent component : section.getClass().getRecordComponents()) {
      try {
        Object value = component.getAccessor().invoke(section);
        if (value != null) {
          keys.put(component.getName(), value);
        }
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("settings records are public", e);
      }
    }
    return keys;
  }
}
