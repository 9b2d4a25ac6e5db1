package ledger.store;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.LedgerException;
import alloc.pages.Page;
import alloc.pages.PageLayout;
import alloc.pages.ParentBlock;
import alloc.values.Block;
import alloc.values.Family;
import api.Resource;
import java.io.StringWriter;
import java.math.BigInteger;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Urls;

/**
 * A ledger page as a ConfigMap. A page is written in format version 1 unless it relies on something
 * of version 2, which then stops a replica that would not honour it. {@code docs/ledger.md}
 * describes both.
 */
public final class PageFormat {
  static final String LABEL = Resource.GROUP + "/ledger";

  private static final List<String> VERSIONS = List.of("1", "2");
  private static final Pattern NAME =
      Pattern.compile("root|wide|(seals|nested|\\d{1,6})-(0|[1-9]\\d{0,3})");
  private static final Pattern NAME_IN_VERSION_1 = Pattern.compile("root|seals-[0-7]|\\d+-\\d+");

  private final LeaseKind kind;

  public PageFormat(LeaseKind kind) {
    this.kind = kind;
  }

  /** The label's value, and how the names of this kind's pages start. */
  String family() {
    return kind.noun() + "s";
  }

  /** The query that selects this kind's pages. */
  public String selector() {
    return "?labelSelector=" + Urls.escape(LABEL + "=" + family());
  }

  boolean isPage(String objectName) {
    String name = pageName(objectName);
    return objectName.equals(objectName(name)) && NAME.matcher(name).matches();
  }

  public String objectName(String page) {
    return family() + "-" + page;
  }

  String pageName(String objectName) {
    return objectName.substring(Math.min(objectName.length(), family().length() + 1));
  }

  /**
   * Writes a ConfigMap.
   *
   * @param earlier the metadata of the version that it replaces, whose labels and the like it keeps
   */
  public ObjectNode write(Page page, @Nullable String version, @Nullable JsonNode earlier) {
    ObjectNode configMap = Json.object().put("apiVersion", "v1").put("kind", "ConfigMap");
    ObjectNode metadata = configMap.putObject("metadata").put("name", objectName(page.name()));
    if (earlier instanceof ObjectNode fields) {
      metadata.setAll(
          fields.deepCopy().retain("labels", "annotations", "finalizers", "ownerReferences"));
    }
    metadata.withObjectProperty("labels").put(LABEL, family());
    if (version != null) {
      metadata.put("resourceVersion", version);
    }
    ObjectNode data =
        configMap
            .putObject("data")
            .put("format", fitsVersion1(page) ? "1" : "2")
            .put("serial", Long.toString(page.serial()));
    data.put("ranges", lines(new TreeMap<>(page.ranges()).entrySet(), PageFormat::writeRange));
    data.put(
        "records",
        lines(
            page.entries().values().stream()
                .sorted(Comparator.comparing(LeaseRecord::value))
                .toList(),
            PageFormat::writeRecord));
    StringBuilder markers = new StringBuilder();
    page.markers()
        .forEach(
            (key, id) -> markers.append(key).append(' ').append(Long.toHexString(id)).append('\n'));
    data.put("seals", markers.toString());
    if (page.full()) {
      data.put("full", "true");
    }
    if (page.crossChecked()) {
      data.put("crossChecked", "true");
    }
    return configMap;
  }

  /**
   * Reads a ConfigMap.
   *
   * @throws LedgerException if it is not a page of a known format
   */
  public Page read(JsonNode configMap) {
    String objectName = configMap.path("metadata").path("name").asString();
    String name = pageName(objectName);
    JsonNode data = configMap.path("data");
    String format = data.path("format").asString("");
    if (!VERSIONS.contains(format)) {
      throw new LedgerException(
          name, "its format is \"" + format + "\", and this version of Tenure reads 1 and 2");
    } else if (!isPage(objectName)) {
      throw new LedgerException(
          name, "the ConfigMap " + objectName + " has the ledger's label but is no page");
    }
    try {
      Map<Integer, Page.Range> ranges = new HashMap<>();
      for (JsonNode range : objects(data.required("ranges"))) {
        Block block = readRange(range);
        int pageLength = (int) number(range, "pageLength", block.length(), block.family().bits());
        ranges.put(
            (int) number(range, "number", 0, 999_999),
            new Page.Range(block, pageLength, range.path("crossChecked").asBoolean(false)));
      }
      Map<Long, LeaseRecord> entries = new HashMap<>();
      for (JsonNode json : objects(data.required("records"))) {
        LeaseRecord entry = readRecord(json, name);
        require(
            entries.put(entry.id(), entry) == null, "two records have the id of " + entry.value());
      }
      Map<String, Long> markers = new HashMap<>();
      data.required("seals")
          .stringValue()
          .lines()
          .forEach(
              line ->
                  markers.put(
                      line.substring(0, line.indexOf(' ')),
                      Long.parseUnsignedLong(line.substring(line.indexOf(' ') + 1), 16)));
      long serial = Long.parseLong(data.required("serial").stringValue());
      require(0 < serial && serial < 1L << 62, "its serial " + serial + " is out of range");
      return new Page(
          name,
          serial,
          Map.copyOf(ranges),
          Map.copyOf(entries),
          markers,
          data.has("full"),
          data.has("crossChecked"));
    } catch (JacksonException
        | IllegalArgumentException
        | IndexOutOfBoundsException
        | DateTimeParseException e) {
      throw new LedgerException(
          name,
          "it cannot be read: " + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
  }

  private static boolean fitsVersion1(Page page) {
    return !page.full()
        && !page.crossChecked()
        && NAME_IN_VERSION_1.matcher(page.name()).matches()
        && page.ranges().values().stream().noneMatch(Page.Range::crossChecked)
        && page.entries().values().stream()
            .allMatch(entry -> entry.marker() < PageLayout.FIRST_MARKER_PAGES);
  }

  private static <T> String lines(Collection<T> items, BiConsumer<T, JsonGenerator> writer) {
    StringWriter text = new StringWriter();
    try (JsonGenerator json =
        Json.MAPPER.writer().withRootValueSeparator("\n").createGenerator(text)) {
      for (T item : items) {
        json.writeStartObject();
        writer.accept(item, json);
        json.writeEndObject();
      }
    }
    return text.toString();
  }

  private static List<JsonNode> objects(JsonNode lines) {
    return lines
        .stringValue()
        .lines()
        .filter(line -> !line.isBlank())
        .map(Json.MAPPER::readTree)
        .toList();
  }

  private static void writeRange(Map.Entry<Integer, Page.Range> range, JsonGenerator json) {
    json.writeNumberProperty("number", range.getKey());
    json.writeStringProperty("block", range.getValue().block().toString());
    json.writeNumberProperty("pageLength", range.getValue().pageLength());
    if (range.getValue().crossChecked()) {
      json.writeBooleanProperty("crossChecked", true);
    }
  }

  /** Ports have one range, of all ports. */
  private Block readRange(JsonNode range) {
    return kind == LeaseKind.PORT
        ? new Block(Family.PORT, BigInteger.ZERO, 0)
        : block(range.required("block"));
  }

  private static void writeRecord(LeaseRecord entry, JsonGenerator json) {
    json.writeStringProperty("value", entry.value().toString());
    json.writeStringProperty("pool", entry.pool());
    json.writeStringProperty("key", entry.key().toString());
    json.writeStringProperty("time", entry.time().toString());
    json.writeStringProperty("id", Long.toHexString(entry.id()));
    Holder holder = entry.holder();
    if (holder != null) {
      json.writeStringProperty("workspace", holder.workspace());
      json.writeStringProperty("name", holder.name());
      json.writeStringProperty("uid", holder.uid());
      if (!holder.verified()) {
        json.writeBooleanProperty("verified", false);
      }
      if (!holder.incarnation().isEmpty()) {
        json.writeStringProperty("incarnation", holder.incarnation());
      }
    }
    if (entry.parent() != null) {
      json.writeStringProperty("parent", entry.parent().name());
      json.writeStringProperty("within", entry.parent().value().toString());
    }
    if (entry.needsMarker()) {
      json.writeNumberProperty("seal", entry.marker());
    }
    if (entry.freedAt() != null) {
      json.writeStringProperty("freedAt", entry.freedAt().toString());
    }
    if (entry.keptUntil() != null) {
      json.writeStringProperty("keptUntil", entry.keptUntil().toString());
    }
  }

  private LeaseRecord readRecord(JsonNode json, String page) {
    // Neither cluster nor purpose has a slash, but a forged path may.
    String key = json.required("key").stringValue();
    int purpose = key.lastIndexOf('/');
    int cluster = key.lastIndexOf('/', purpose - 1);
    Holder holder =
        json.has("uid")
            ? new Holder(
                json.required("workspace").stringValue().intern(),
                json.required("name").stringValue().intern(),
                json.required("uid").stringValue().intern(),
                json.path("verified").asBoolean(true),
                json.path("incarnation").asString("").intern())
            : null;
    boolean cooling = json.has("freedAt");
    require(
        cooling ? !json.has("seal") : !json.has("keptUntil"), "a record is both held and freed");
    Block value = block(json.required("value"));
    boolean nested = page.startsWith(PageLayout.NESTED);
    boolean byValue = !nested && !page.equals(PageLayout.WIDE);
    ParentBlock parent =
        nested
            ? new ParentBlock(
                json.required("parent").stringValue().intern(), block(json.required("within")))
            : null;
    require(byValue || cooling || json.has("seal"), "a record of " + value + " lacks its seal");
    require(
        parent == null || (holder != null && parent.value().contains(value)),
        value + " is not inside its parent");
    return new LeaseRecord(
        Long.parseUnsignedLong(json.required("id").stringValue(), 16),
        value,
        json.required("pool").stringValue().intern(),
        new LeaseKey(
            key.substring(0, cluster).intern(),
            key.substring(cluster + 1, purpose).intern(),
            key.substring(purpose + 1).intern()),
        time(json, "time"),
        holder,
        parent,
        byValue ? LeaseRecord.BY_VALUE : page.intern(),
        json.has("seal")
            ? (int) number(json, "seal", 0, PageLayout.MARKER_PAGES - 1)
            : LeaseRecord.NO_MARKER,
        cooling ? time(json, "freedAt") : null,
        json.has("keptUntil") ? time(json, "keptUntil") : null);
  }

  private static long number(JsonNode json, String field, int least, int most) {
    long number = json.required(field).longValue();
    require(least <= number && number <= most, field + " must be " + least + " to " + most);
    return number;
  }

  private static Instant time(JsonNode json, String field) {
    Instant time = Instant.parse(json.required(field).stringValue());
    require(Math.abs(time.getEpochSecond()) < 1L << 38, field + " is out of range");
    return time;
  }

  private static void require(boolean holds, String problem) {
    if (!holds) {
      throw new IllegalArgumentException(problem);
    }
  }

  private Block block(JsonNode text) {
    return Block.read(kind, text.stringValue())
        .orElseThrow(() -> new IllegalArgumentException(text + " is not a " + kind.noun()));
  }
}
