package kube;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * One version of an object as the server sent it, less its managed fields. It is immutable and
 * compact, so all caches share it; each reader decodes a copy of its own.
 */
public final class Stored {
  private static final byte[] NOTHING = {};

  private final Key key;
  private final String uid;
  private final String version;
  private final long generation;
  private final boolean deleting;
  private final byte[] json;
  private final @Nullable String withheld;

  Stored(Key key, String uid, String version, long generation, boolean deleting, byte[] json) {
    this(key, uid, version, generation, deleting, json, null);
  }

  private Stored(
      Key key,
      String uid,
      String version,
      long generation,
      boolean deleting,
      byte[] json,
      @Nullable String withheld) {
    this.key = key;
    this.uid = uid;
    this.version = version;
    this.generation = generation;
    this.deleting = deleting;
    this.json = json;
    this.withheld = withheld;
  }

  public Key key() {
    return key;
  }

  public String uid() {
    return uid;
  }

  /** The resourceVersion. It is opaque: only equality means anything. */
  public String version() {
    return version;
  }

  public long generation() {
    return generation;
  }

  public boolean deleting() {
    return deleting;
  }

  /**
   * Decodes a fresh copy.
   *
   * @throws UndecodableException naming the object and the field, or the limit that it is past
   */
  public <T> T as(Class<T> type) {
    if (withheld != null) {
      throw new UndecodableException(key, withheld);
    }
    try {
      return Json.MAPPER.readValue(json, type);
    } catch (JacksonException e) {
      throw new UndecodableException(key, type, e);
    }
  }

  /** The object as a JSON tree, which holds whatever the schema let through; empty past a limit. */
  public JsonNode tree() {
    return withheld == null ? Json.MAPPER.readTree(json) : Json.object();
  }

  boolean isWithheld() {
    return withheld != null;
  }

  int size() {
    return json.length;
  }

  /** The same version without its content. */
  Stored withheld(String why) {
    return new Stored(key, uid, version, generation, deleting, NOTHING, why);
  }

  /** Shares an earlier version's key, which indexes already refer to. */
  Stored following(Stored earlier) {
    return new Stored(earlier.key, uid, version, generation, deleting, json, withheld);
  }

  @Override
  public String toString() {
    return key + "@" + version;
  }
}
