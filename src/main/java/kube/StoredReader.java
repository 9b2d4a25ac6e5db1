package kube;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Cuts objects out of a response in one streaming pass, reading only what caches need. */
final class StoredReader {
  /** One page of a list. */
  record ListPage(List<Stored> items, String version, String next) {}

  /** One line of a watch. */
  record WatchEvent(String type, Stored object) {}

  private final byte[] bytes;
  private final int offset;
  private final JsonParser parser;
  private final Keying keying;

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

  private StoredReader(byte[] bytes, int offset, int length, Keying keying) {
    this.bytes = bytes;
    this.offset = offset;
    this.keying = keying;
    parser = Json.MAPPER.createParser(bytes, offset, length);
    parser.nextToken();
  }

  static Stored object(byte[] bytes, Keying keying) {
    StoredReader reader = new StoredReader(bytes, 0, bytes.length, keying);
    try (JsonParser parser = reader.parser) {
      return reader.object(parser);
    }
  }

  static WatchEvent event(byte[] bytes, int offset, int length, Keying keying) {
    StoredReader reader = new StoredReader(bytes, offset, length, keying);
    try (JsonParser parser = reader.parser) {
      String type = "";
      Stored object = null;
      for (String field = nextField(parser); field != null; field = nextField(parser)) {
        switch (field) {
          case "type" -> type = parser.getString();
          case "object" -> object = reader.object(parser);
          default -> parser.skipChildren();
        }
      }
      return new WatchEvent(type, requireNonNull(object, "a watch event without an object"));
    }
  }

  static ListPage page(byte[] bytes, Keying keying) {
    StoredReader reader = new StoredReader(bytes, 0, bytes.length, keying);
    try (JsonParser parser = reader.parser) {
      List<Stored> items = new ArrayList<>();
      String version = "";
      String next = "";
      for (String field = nextField(parser); field != null; field = nextField(parser)) {
        if (field.equals("metadata")) {
          reader.metadata();
          version = reader.version;
          next = reader.next;
        } else if (field.equals("items") && parser.isExpectedStartArrayToken()) {
          while (parser.nextToken() == JsonToken.START_OBJECT) {
            // Trimmed as they come, so that a list never holds more than the cache may.
            Stored item = reader.object(parser);
            items.add(keying instanceof Allowance allowance ? allowance.admit(item) : item);
          }
        } else {
          parser.skipChildren();
        }
      }
      if (version.isEmpty()) {
        // Anything else that answers 200 must not pass for an empty list.
        throw new IllegalStateException("the answer is not a Kubernetes list");
      }
      return new ListPage(items, version, next);
    }
  }

  private Stored object(JsonParser parser) {
    int start = position();
    clear();
    for (String field = nextField(parser); field != null; field = nextField(parser)) {
      if (field.equals("metadata")) {
        metadata();
      } else {
        parser.skipChildren();
      }
    }
    int end = position() + 1;
    int head = (cutTo == 0 ? end : cutFrom) - start;
    int tail = cutTo == 0 ? 0 : end - cutTo;
    byte[] json = Arrays.copyOfRange(bytes, start, start + head + tail);
    System.arraycopy(bytes, end - tail, json, head, tail);
    // Interned, so that indexes and the ledger hold no copies.
    Key key = keying.keyOf(cluster.intern(), namespace.intern(), name.intern());
    return new Stored(key, uid.intern(), version, generation, deleting, json);
  }

  private void clear() {
    cluster = namespace = name = uid = version = next = "";
    generation = cutFrom = cutTo = 0;
    deleting = false;
  }

  private void metadata() {
    clear();
    for (String field = nextField(parser); field != null; field = nextField(parser)) {
      if (parser.hasToken(JsonToken.VALUE_NULL)) {
        continue;
      }
      switch (field) {
        case "name" -> name = parser.getString();
        case "namespace" -> namespace = parser.getString();
        case "uid" -> uid = parser.getString();
        case "resourceVersion" -> version = parser.getString();
        case "continue" -> next = parser.getString();
        case "generation" -> generation = parser.getLongValue();
        case "deletionTimestamp" -> deleting = true;
        case "annotations" -> annotations();
        case "managedFields" -> {
          cutFrom = position() + 1;
          parser.skipChildren();
          cutTo = position();
        }
        default -> parser.skipChildren();
      }
    }
  }

  private void annotations() {
    for (String field = nextField(parser); field != null; field = nextField(parser)) {
      if (field.equals("kcp.io/cluster")) {
        cluster = parser.getString();
      }
    }
  }

  private int position() {
    return offset + (int) parser.currentTokenLocation().getByteOffset();
  }

  /** Moves to the value of the current object's next field; null at the object's end. */
  private static @Nullable String nextField(JsonParser parser) {
    String field = parser.nextName();
    if (field != null) {
      parser.nextToken();
    }
    return field;
  }
}
