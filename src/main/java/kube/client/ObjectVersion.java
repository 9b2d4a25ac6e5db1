package kube.client;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.Predicate;
import kube.Key;
import kube.RawObject;
import kube.UndecodableException;
import metrics.history.Health;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * A {@link RawObject} as compact JSON, which all caches share; each reader decodes its own copy.
 *
 * <p>An object that did not fit the cache budget is kept as a summary, and is read from the server
 * when it is wanted. A controller is only ever given whole ones.
 */
public final class ObjectVersion implements RawObject {
  private enum Content {
    WHOLE,
    SUMMARY,
    STUB
  }

  private static final byte[] NOTHING = {};

  private final Key key;
  private final String uid;
  private final String version;
  private final long generation;
  private final boolean deleting;
  private final byte[] json;
  private final int size;
  private final Content content;

  /** What the watch that keeps this version has attached: a budget's account, or a digest. */
  private final @Nullable Object attachment;

  public ObjectVersion(
      Key key, String uid, String version, long generation, boolean deleting, byte[] json) {
    this.key = key;
    this.uid = uid;
    this.version = version;
    this.generation = generation;
    this.deleting = deleting;
    this.json = json;
    size = json.length;
    content = Content.WHOLE;
    attachment = null;
  }

  private ObjectVersion(
      ObjectVersion of, Key key, byte[] json, Content content, @Nullable Object attachment) {
    this.key = key;
    this.json = json;
    this.content = content;
    this.attachment = attachment;
    uid = of.uid;
    version = of.version;
    generation = of.generation;
    deleting = of.deleting;
    size = of.size;
  }

  @Override
  public Key key() {
    return key;
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public String version() {
    return version;
  }

  @Override
  public long generation() {
    return generation;
  }

  @Override
  public boolean deleting() {
    return deleting;
  }

  @Override
  public <T> T as(Class<T> type) {
    requireWhole();
    return summary(type);
  }

  private void requireWhole() {
    if (!isWhole()) {
      throw new IllegalStateException(key + " is not in the cache; read it from the server");
    }
  }

  /** Whether the content is here, and not only a summary. */
  public boolean isWhole() {
    return content == Content.WHOLE;
  }

  public boolean isStub() {
    return content == Content.STUB;
  }

  /** Whether both are one version of one object, however much of it each keeps. */
  public boolean isSameAs(ObjectVersion other) {
    return version.equals(other.version) && uid.equals(other.uid);
  }

  /**
   * Decodes what is here. A summary has no spec: it has the name, namespace, uid, generation,
   * version and timestamps, and the short scalar fields of the status.
   */
  public <T> T summary(Class<T> type) {
    return decode(null, type);
  }

  /** Decodes a part of the JSON or, without one, all of it. */
  private <T> T decode(byte @Nullable [] part, Class<T> type) {
    try {
      return Json.read(part == null ? decodable() : part, type);
    } catch (JacksonException e) {
      throw new UndecodableException(key, type, e);
    }
  }

  /** The status alone, without decoding the rest; a missing node if there is none. */
  public JsonNode status() {
    requireWhole();
    JsonCursor cursor = new JsonCursor(json);
    if (!cursor.enterAt("status")) {
      return MissingNode.getInstance();
    }
    int from = cursor.start();
    cursor.skip();
    return decode(Arrays.copyOfRange(json, from, cursor.end()), JsonNode.class);
  }

  /** What the status says of how the object fares. A summary has no conditions. */
  public Health health() {
    StatusSigns signs = StatusSigns.in(json);
    return Health.of(signs.phase(), signs.conditions());
  }

  /** The size of the whole object, in bytes of JSON. */
  public int size() {
    return size;
  }

  /** The same version with a summary for content. */
  public ObjectVersion summarised() {
    return isWhole()
        ? new ObjectVersion(this, key, ObjectScanner.summary(json), Content.SUMMARY, null)
        : this;
  }

  /**
   * The least summary, for an object that is another replica's work. Beside its identity it has
   * only these scalar fields of its metadata and status.
   */
  public ObjectVersion stub(Predicate<String> fields) {
    return new ObjectVersion(this, key, ObjectScanner.stub(json, fields), Content.STUB, null);
  }

  /** A summary that decodes like a whole object, for telling of the object's deletion. */
  public ObjectVersion asLastKnown() {
    return new ObjectVersion(this, key, decodable(), Content.WHOLE, null);
  }

  private byte[] decodable() {
    if (!isStub()) {
      return json;
    }
    ObjectNode tree = Json.read(json, ObjectNode.class);
    tree.withObjectProperty("metadata")
        .put("name", key.name())
        .put("uid", uid)
        .put("resourceVersion", version)
        .put("generation", generation);
    return Json.bytes(tree);
  }

  /** Whether one resourceVersion is above another. False unless both are numbers, as etcd's are. */
  public static boolean isNewer(String one, String other) {
    boolean greater =
        one.length() == other.length() ? one.compareTo(other) > 0 : one.length() > other.length();
    return greater && !other.isEmpty() && (one + other).chars().allMatch(Character::isDigit);
  }

  public int bytesHeld() {
    return json.length;
  }

  public ObjectVersion chargedTo(Object account) {
    return new ObjectVersion(this, key, json, content, account);
  }

  /** The same version with a digest in place of its content. */
  public ObjectVersion digested(Object digest) {
    return new ObjectVersion(this, key, NOTHING, Content.SUMMARY, digest);
  }

  public <A> A attachment(Class<A> type) {
    return type.cast(requireNonNull(attachment));
  }

  /** Shares an earlier version's key, which indexes already refer to. */
  public ObjectVersion following(ObjectVersion earlier) {
    return new ObjectVersion(this, earlier.key, json, content, attachment);
  }

  @Override
  public String toString() {
    return key + "@" + version;
  }
}
