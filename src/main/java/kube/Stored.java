package kube;

import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * One version of an object as the server sent it, less its managed fields. It is immutable and
 * compact, so all caches share it; each reader decodes a copy of its own.
 */
public final class Stored {
  private final Key key;
  private final String uid;
  private final String version;
  private final long generation;
  private final boolean deleting;
  private final byte[] json;

  Stored(Key key, String uid, String version, long generation, boolean deleting, byte[] json) {
    this.key = key;
    this.uid = uid;
    this.version = version;
    this.generation = generation;
    this.deleting = deleting;
    this.json = json;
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
   * @throws UndecodableException naming the object and the field
   */
  public <T> T as(Class<T> type) {
    try {
      return Json.MAPPER.readValue(json, type);
    } catch (JacksonException e) {
      throw new UndecodableException(key, type, e);
    }
  }

  /** The object as a JSON tree, which holds whatever the schema let through. */
  public JsonNode tree() {
    return Json.MAPPER.readTree(json);
  }

  /** Shares an earlier version's key and uid, which indexes and the ledger already refer to. */
  Stored following(Stored earlier) {
    String sameUid = uid.equals(earlier.uid) ? earlier.uid : uid;
    return new Stored(earlier.key, sameUid, version, generation, deleting, json);
  }

  @Override
  public String toString() {
    return key + "@" + version;
  }
}
