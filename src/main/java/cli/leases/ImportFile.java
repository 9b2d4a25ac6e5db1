package cli.leases;

import static java.util.Objects.requireNonNullElse;

import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import util.Json;

/**
 * What a file of allocations says.
 *
 * @param ignored the headings of the columns that mean nothing to Tenure
 */
public record ImportFile(List<Row> rows, List<String> ignored) {
  private static final int MAX_BYTES = 64 << 20;
  private static final int MAX_ROWS = 200_000;

  /** Reads a CSV, or a {@code networks.json} or {@code ports.json} of the reference. */
  public static ImportFile read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new IllegalArgumentException("it is larger than 64 MiB; split it");
      }
      ImportFile read =
          file.toString().endsWith(".json") || isJson(bytes)
              ? ofReference(Json.MAPPER.readTree(bytes))
              : LeaseCsv.read(bytes);
      if (read.rows.size() > MAX_ROWS) {
        throw new IllegalArgumentException("it has more than 200,000 rows; split it");
      }
      return read;
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException(file + ": no such file", e);
    } catch (JacksonException e) {
      String where = e.getLocation() == null ? "" : "line " + e.getLocation().getLineNr() + ": ";
      String why =
          e.getCause() instanceof CharConversionException
              ? "it is not UTF-8 text; save it as CSV UTF-8"
              : where + e.getOriginalMessage();
      throw new IllegalArgumentException(file + ": " + why, e);
    } catch (IOException | IllegalArgumentException e) {
      throw new IllegalArgumentException(file + ": " + e.getMessage(), e);
    }
  }

  private static boolean isJson(byte[] bytes) {
    try (JsonParser parser = Json.MAPPER.createParser(bytes)) {
      return parser.nextToken() == JsonToken.START_OBJECT;
    } catch (JacksonException other) {
      return false;
    }
  }

  private static ImportFile ofReference(JsonNode file) {
    String list = file.has("ports") ? "ports" : "leases";
    if (!file.has(list) || !(file.get(list).isArray() || file.get(list).isNull())) {
      throw new IllegalArgumentException("it has no list of leases or of ports");
    } else if (file.path("version").asDouble(0) > 1) {
      throw new IllegalArgumentException("it is of version " + file.path("version") + ", not 1");
    }
    List<Row> rows = new ArrayList<>();
    for (JsonNode lease : file.path(list)) {
      rows.add(ofReference(list + "[" + rows.size() + "]", lease));
    }
    return new ImportFile(rows, List.of());
  }

  /** A key is workspace, cluster and purpose with slashes between, less those that are empty. */
  private static Row ofReference(String place, JsonNode lease) {
    String key =
        Stream.of("name", "cluster", "purpose")
            .map(field -> lease.path(field).asString("").strip())
            .filter(part -> !part.isEmpty())
            .collect(Collectors.joining("/"));
    Deque<String> parts = new ArrayDeque<>(List.of(key.split("/", -1)));
    String workspace = (parts.element() + ":").startsWith("root:") ? parts.remove() : "root";
    String cluster = requireNonNullElse(parts.poll(), "");
    String value = lease.path(lease.has("block") ? "block" : "port").asString("").strip();
    return new Row(
        place,
        workspace,
        "",
        value,
        "",
        cluster,
        String.join(".", parts),
        "",
        key,
        timeOf(lease.path("allocatedAt").asString("")),
        key.isEmpty() ? "it names no holder" : "");
  }

  /** Go writes the year 1 for a time that was never set. */
  private static @Nullable Instant timeOf(String text) {
    try {
      Instant time = OffsetDateTime.parse(text).toInstant();
      return time.isAfter(Instant.EPOCH) && time.isBefore(Instant.now()) ? time : null;
    } catch (DateTimeParseException unknown) {
      return null;
    }
  }
}
