package settings.text;

import static java.util.Objects.requireNonNull;
import static settings.SettingsException.check;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import settings.SettingsException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.JsonSerialize;
import util.UserDirs;

/**
 * Fills settings records from YAML nodes. It works on nodes, not through a data binder, so that a
 * record's own checks can be reported with the line of the key that they name.
 */
public final class Binder {
  private final Map<String, Integer> lines = new HashMap<>();

  private Binder() {}

  public static <R extends Record> R defaults(Class<R> type) {
    return type.cast(new Binder().section(type, null, ""));
  }

  public static <R extends Record> R read(String yaml, Class<R> type) {
    Node root = YamlText.parse(yaml);
    Binder binder = new Binder();
    try {
      return type.cast(binder.section(type, root, ""));
    } catch (SettingsException e) {
      throw YamlText.faultAt(yaml, binder.lineOf(e.key()), requireNonNull(e.getMessage()));
    }
  }

  /** Reads a section that was JSON, with the same checks. A refusal names its key below a path. */
  public static <R extends Record> R read(JsonNode json, Class<R> type, String path) {
    return type.cast(new Binder().section(type, Printer.node(json), path));
  }

  /** Prints the settings, replaces one key and reads the result, so every check applies. */
  public static <R extends Record> R with(
      Class<R> type, R current, String dottedKey, Object value) {
    String[] keys = dottedKey.split("\\.", -1);
    keys[0] = keyOf(type, keys[0], "");
    return type.cast(new Binder().section(type, Printer.edited(current, keys, value), ""));
  }

  /** A key that was left to its default is reported at the nearest section that was written. */
  private int lineOf(String key) {
    int parent = Math.max(key.lastIndexOf('.'), key.lastIndexOf('['));
    Integer line = lines.get(key);
    return line != null ? line : parent < 0 ? 1 : lineOf(key.substring(0, parent));
  }

  private Object section(Class<?> type, @Nullable Node node, String path) {
    Map<String, Node> given = new HashMap<>();
    for (NodeTuple entry : node == null ? List.<NodeTuple>of() : entries(node, path)) {
      String typed = text(entry.getKeyNode(), path).strip();
      int line = YamlText.line(entry.getKeyNode());
      // An unknown key is reported as it was typed, and a known one by its proper name.
      lines.put(join(path, typed), line);
      String name = keyOf(type, typed, path);
      lines.put(join(path, name), line);
      check(given.put(name, entry.getValueNode()) == null, join(path, name), "is set twice");
    }
    RecordComponent[] components = type.getRecordComponents();
    @Nullable Object[] values = new Object[components.length];
    Class<?>[] types = new Class<?>[components.length];
    for (int i = 0; i < components.length; i++) {
      String name = components[i].getName();
      values[i] = component(components[i], given.get(name), join(path, name));
      types[i] = components[i].getType();
    }
    return invoke(path, () -> type.getDeclaredConstructor(types).newInstance(values));
  }

  private static String keyOf(Class<?> type, String typed, String path) {
    List<String> names =
        Arrays.stream(type.getRecordComponents()).map(RecordComponent::getName).toList();
    return match(typed, names)
        .orElseThrow(
            () ->
                new SettingsException(
                    join(path, typed),
                    "unknown key; the nearest valid one is " + Names.nearest(typed, names)));
  }

  private @Nullable Object component(RecordComponent component, @Nullable Node node, String key) {
    if (node != null && !YamlText.isEmpty(node)) {
      return value(component.getGenericType(), node, key);
    }
    Class<?> type = component.getType();
    Default usual = component.getAnnotation(Default.class);
    if (usual != null) {
      return new Binder().value(component.getGenericType(), YamlText.of(usual.value()), key);
    } else if (component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
      return null;
    } else if (type == List.class) {
      return List.of();
    } else if (type == Map.class) {
      return Map.of();
    }
    check(isSection(type), key, "is required");
    return section(type, null, key);
  }

  private Object value(Type type, Node node, String key) {
    if (type instanceof ParameterizedType generic) {
      Type[] parameters = generic.getActualTypeArguments();
      return generic.getRawType() == List.class
          ? list(parameters[0], node, key)
          : map(parameters[0], parameters[1], node, key);
    }
    Class<?> plain = (Class<?>) type;
    return isSection(plain)
        ? section(plain, node, key)
        : invoke(key, () -> scalar(plain, text(node, "").strip()));
  }

  private List<Object> list(Type itemType, Node node, String key) {
    List<Node> nodes = node instanceof SequenceNode items ? items.getValue() : List.of(node);
    List<Object> values = new ArrayList<>();
    for (Node item : nodes) {
      String itemKey = key + "[" + values.size() + "]";
      lines.put(itemKey, YamlText.line(item));
      if (!YamlText.isEmpty(item)) {
        values.add(value(itemType, item, itemKey));
      }
    }
    return List.copyOf(values);
  }

  private Map<Object, Object> map(Type keyType, Type valueType, Node node, String key) {
    Map<Object, Object> values = new LinkedHashMap<>();
    for (NodeTuple entry : entries(node, key)) {
      String entryKey = join(key, text(entry.getKeyNode(), key));
      lines.put(entryKey, YamlText.line(entry.getKeyNode()));
      Object name = value(keyType, entry.getKeyNode(), entryKey);
      Object value = value(valueType, entry.getValueNode(), entryKey);
      check(values.put(name, value) == null, entryKey, "is set twice");
    }
    return Collections.unmodifiableMap(values);
  }

  private static Object scalar(Class<?> type, String text) throws ReflectiveOperationException {
    if (type == String.class) {
      return text;
    } else if (type == int.class || type == Integer.class) {
      return (int) number(text, Integer.MAX_VALUE);
    } else if (type == long.class || type == Long.class) {
      return number(text, Long.MAX_VALUE);
    } else if (type == boolean.class || type == Boolean.class) {
      return choice(text, List.of("true", "false")) == 0;
    } else if (type == Duration.class) {
      String problem = "\"" + text + "\" is not a duration with a unit, such as 300s or 5m";
      return Durations.parse(text).orElseThrow(() -> new SettingsException("", problem));
    } else if (type == Path.class) {
      return text.startsWith("~/") ? UserDirs.home().resolve(text.substring(2)) : Path.of(text);
    } else if (type.isEnum()) {
      Object[] constants = type.getEnumConstants();
      List<String> names =
          Arrays.stream(constants).map(c -> c.toString().toLowerCase(Locale.ROOT)).toList();
      return constants[choice(text, names)];
    }
    return type.getMethod("parse", String.class).invoke(null, text);
  }

  private static long number(String text, long max) {
    check(text.matches("[-+]?\\d{1,18}"), "", "\"" + text + "\" is not a whole number");
    long number = Long.parseLong(text);
    check(Math.abs(number) <= max, "", text + " is too large");
    return number;
  }

  private static int choice(String text, List<String> names) {
    Optional<String> chosen = match(text, names);
    if (chosen.isEmpty()) {
      String nearest = Names.nearest(text, names);
      throw new SettingsException(
          "", "\"%s\" is not one of %s; the nearest is %s".formatted(text, names, nearest));
    }
    return names.indexOf(chosen.get());
  }

  private static Optional<String> match(String typed, List<String> names) {
    return names.stream().filter(name -> Names.fold(name).equals(Names.fold(typed))).findFirst();
  }

  private static List<NodeTuple> entries(Node node, String key) {
    if (node instanceof MappingNode mapping) {
      return mapping.getValue();
    }
    throw new SettingsException(key, "expected keys with values, written as \"key: value\"");
  }

  private static String text(Node node, String key) {
    if (node instanceof ScalarNode scalar) {
      return scalar.getValue();
    }
    throw new SettingsException(key, "expected one value, not a list or a section; quote it");
  }

  private static boolean isSection(Class<?> type) {
    // A record that prints as one word is read by its static parse(String).
    return type.isRecord() && !type.isAnnotationPresent(JsonSerialize.class);
  }

  private static String join(String path, String key) {
    return path.isEmpty() || key.isEmpty() ? path + key : path + "." + key;
  }

  /** Runs a constructor or parser, and places what it refuses under the key being read. */
  private static Object invoke(String key, Callable<Object> maker) {
    try {
      return maker.call();
    } catch (Exception e) {
      Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
      if (cause instanceof SettingsException refused) {
        throw new SettingsException(join(key, refused.key()), refused.problem());
      } else if (cause instanceof InvalidPathException path) {
        throw new SettingsException(key, "is not a file path: " + path.getReason());
      }
      throw new IllegalStateException("reading " + key, cause);
    }
  }
}
