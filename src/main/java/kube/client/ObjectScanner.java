package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import kube.Key;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Cuts objects out of a response in one pass, reading only what caches need. */
public final class ObjectScanner {
  /** One page of a list. */
  record ListPage(int count, String version, String next) {}

  /** One line of a watch. */
  public record WatchEvent(String type, ObjectVersion object) {}

  private static final Set<String> IDENTITY =
      Set.of(
          "name",
          "namespace",
          "uid",
          "resourceVersion",
          "generation",
          "creationTimestamp",
          "deletionTimestamp");
  private static final int SUMMARY_FIELDS = 12;
  private static final int SUMMARY_TEXT = 64;

  /** The longest name of an object. */
  private static final int STUB_TEXT = 253;

  private static final byte[] EMPTY = {'{', '}'};

  private final byte[] bytes;
  private final JsonCursor json;
  private String cluster = "";
  private String namespace = "";
  private String name = "";
  private String uid = "";
  private String version = "";
  private String next = "";
  private long generation;
  private boolean deleting;
  private int cutFrom;
  private int cutTo;

  private ObjectScanner(byte[] bytes) {
    this.bytes = bytes;
    json = new JsonCursor(bytes);
  }

  static ObjectVersion object(byte[] bytes, Keying keying) {
    return new ObjectScanner(bytes).object(keying);
  }

  public static WatchEvent event(byte[] line, Keying keying) {
    ObjectScanner reader = new ObjectScanner(line);
    JsonCursor json = reader.enter();
    String type = "";
    ObjectVersion object = null;
    while (json.nextField()) {
      if (json.isAt("type")) {
        type = json.text();
      } else if (json.isAt("object")) {
        object = reader.object(keying);
      } else {
        json.skip();
      }
    }
    if (object == null) {
      throw JsonCursor.malformed();
    }
    return new WatchEvent(type, object);
  }

  /** Hands out each object as it is read, so that a list never holds more than its reader keeps. */
  static ListPage page(byte[] bytes, Keying keying, Consumer<ObjectVersion> each) {
    ObjectScanner reader = new ObjectScanner(bytes);
    JsonCursor json = reader.enter();
    int count = -1;
    String version = "";
    String next = "";
    while (json.nextField()) {
      if (json.isAt("metadata")) {
        reader.metadata();
        version = reader.version;
        next = reader.next;
      } else if (json.isAt("items") && json.take('[')) {
        for (count = 0; !json.take(']'); count++) {
          each.accept(reader.object(keying));
        }
      } else {
        json.skip();
      }
    }
    // Nothing without a version may pass for an empty list. Newer kcp means 404 by one.
    if (version.isEmpty()) {
      throw count == 0
          ? Failures.refused(404, "the kind is not served".getBytes(UTF_8), null)
          : JsonCursor.malformed();
    }
    return new ListPage(Math.max(0, count), version, next);
  }

  /** See {@link ObjectVersion#summary}. */
  static byte[] summary(byte[] object) {
    return Json.bytes(
        scalars(object, IDENTITY::contains, name -> name.length() < 32, SUMMARY_TEXT));
  }

  /** See {@link ObjectVersion#stub}. */
  static byte[] stub(byte[] object, Predicate<String> fields) {
    ObjectNode kept = scalars(object, fields, fields, STUB_TEXT);
    return kept.removeIf(JsonNode::isEmpty).isEmpty() ? EMPTY : Json.bytes(kept);
  }

  private static ObjectNode scalars(
      byte[] object, Predicate<String> metadata, Predicate<String> status, int longestStatus) {
    ObjectNode kept = Json.object();
    JsonCursor json = new ObjectScanner(object).enter();
    while (json.nextField()) {
      if (json.isAt("metadata") && json.take('{')) {
        copyScalars(json, kept.putObject("metadata"), metadata, Integer.MAX_VALUE);
      } else if (json.isAt("status") && json.take('{')) {
        copyScalars(json, kept.putObject("status"), status, longestStatus);
      } else {
        json.skip();
      }
    }
    return kept;
  }

  private static void copyScalars(
      JsonCursor json, ObjectNode into, Predicate<String> wanted, int longest) {
    while (json.nextField()) {
      String field = json.name();
      boolean quoted = json.next() == '"';
      String text = json.text();
      boolean kept = wanted.test(field) && into.size() < SUMMARY_FIELDS && text.length() <= longest;
      if (kept && quoted) {
        into.put(field, text);
      } else if (kept && isCount(text)) {
        into.put(field, Long.parseLong(text));
      }
    }
  }

  private JsonCursor enter() {
    if (!json.take('{')) {
      throw JsonCursor.malformed();
    }
    return json;
  }

  private ObjectVersion object(Keying keying) {
    int start = json.start();
    enter();
    clear();
    while (json.nextField()) {
      if (json.isAt("metadata")) {
        metadata();
      } else {
        json.skip();
      }
    }
    int end = json.end();
    int head = (cutTo == 0 ? end : cutFrom) - start;
    int tail = cutTo == 0 ? 0 : end - cutTo;
    byte[] kept = Arrays.copyOfRange(bytes, start, start + head + tail);
    System.arraycopy(bytes, end - tail, kept, head, tail);
    // Interned, so that indexes and the ledger hold no copies.
    Key key = keying.keyOf(cluster.intern(), namespace.intern(), name.intern());
    return new ObjectVersion(key, uid.intern(), version, generation, deleting, kept);
  }

  private void clear() {
    cluster = namespace = name = uid = version = next = "";
    generation = cutFrom = cutTo = 0;
    deleting = false;
  }

  private void metadata() {
    clear();
    enter();
    while (json.nextField()) {
      if (json.isAt("name")) {
        name = json.text();
      } else if (json.isAt("namespace")) {
        namespace = json.text();
      } else if (json.isAt("uid")) {
        uid = json.text();
      } else if (json.isAt("resourceVersion")) {
        version = json.text();
      } else if (json.isAt("continue")) {
        next = json.text();
      } else if (json.isAt("generation")) {
        String text = json.text();
        generation = isCount(text) ? Long.parseLong(text) : 0;
      } else if (json.isAt("deletionTimestamp")) {
        deleting = !json.text().isEmpty();
      } else if (json.isAt("annotations") && json.take('{')) {
        annotations();
      } else if (json.isAt("managedFields") && json.next() == '[') {
        cutFrom = json.start() + 1;
        json.skip();
        cutTo = json.end() - 1;
      } else {
        json.skip();
      }
    }
  }

  private void annotations() {
    while (json.nextField()) {
      if (json.isAt("kcp.io/cluster")) {
        cluster = json.text();
      } else {
        json.skip();
      }
    }
  }

  private static boolean isCount(String text) {
    boolean digits = !text.isEmpty() && text.length() < 19;
    for (int i = 0; digits && i < text.length(); i++) {
      digits = Character.isDigit(text.charAt(i));
    }
    return digits;
  }
}
