package kube;

import tools.jackson.databind.JsonNode;

/**
 * One version of an object as the server sent it, less its managed fields and not yet decoded. It
 * is immutable, and safe from any thread.
 */
public interface RawObject {
  /** Its workspace and name. */
  Key key();

  /** What tells it from an earlier or a later object of the same name. */
  String uid();

  /** The resourceVersion. It is opaque: only equality means anything. */
  String version();

  /** The number that the server raises with each change of the spec. */
  long generation();

  /** Whether it has a deletion timestamp. */
  boolean deleting();

  /**
   * Decodes a fresh copy.
   *
   * @throws UndecodableException naming the object and the field
   */
  <T> T as(Class<T> type);

  /**
   * The object as a JSON tree, which holds whatever the schema let through.
   *
   * @throws UndecodableException if it nests too deeply
   */
  default JsonNode tree() {
    return as(JsonNode.class);
  }
}
