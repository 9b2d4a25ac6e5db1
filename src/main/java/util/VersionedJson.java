package util;

import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A stored format: one JSON object with a {@code version} and the components of a record. Each
 * component is required unless it is {@code @Nullable}, a primitive or filled in by the record.
 *
 * @param unmarked the version of a document that names none, or 0 if it must name one
 */
public record VersionedJson<T extends Record>(Class<T> type, int version, int unmarked) {
  /** Says what is wrong as a predicate, such as "is not valid JSON". It quotes no stored value. */
  public static final class FormatException extends IOException {
    private static final long serialVersionUID = 1;

    FormatException(String problem) {
      super(problem);
    }
  }

  public VersionedJson(Class<T> type, int version) {
    this(type, version, 0);
  }

  /** Empty only if the file does not exist. */
  public Optional<T> read(Path file) throws IOException {
    return Files.notExists(file) ? Optional.empty() : Optional.of(parse(Files.readAllBytes(file)));
  }

  /** Replaces the file as {@link PrivateFiles#write} does. */
  public void write(Path file, T content) throws IOException {
    PrivateFiles.write(file, bytes(content));
  }

  public T parse(byte[] document) throws FormatException {
    JsonNode json;
    try {
      json = Json.MAPPER.readTree(document);
    } catch (JacksonException quotesTheDocument) {
      throw new FormatException("is not valid JSON");
    }
    int found = json.hasNonNull("version") ? json.get("version").asInt(0) : unmarked;
    if (!json.isObject() || found != version) {
      throw new FormatException("is not of version " + version + ", which this Tenure reads");
    }
    try {
      T content = Json.MAPPER.treeToValue(json, type);
      requireComponents(content);
      return content;
    } catch (JacksonException | ReflectiveOperationException quotesTheDocument) {
      throw new FormatException("has a field of the wrong form");
    }
  }

  public byte[] bytes(T content) {
    ObjectNode fields = Json.MAPPER.valueToTree(content);
    return Json.MAPPER.writeValueAsBytes(
        Json.MAPPER.createObjectNode().put("version", version).setAll(fields));
  }

  private static void requireComponents(Record content)
      throws FormatException, ReflectiveOperationException {
    for (RecordComponent component : content.getClass().getRecordComponents()) {
      component.getAccessor().setAccessible(true);
      Object value = component.getAccessor().invoke(content);
      if (value instanceof Record inner) {
        requireComponents(inner);
      } else if (value == null
          && !component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
        throw new FormatException("lacks the field " + component.getName());
      }
    }
  }
}
