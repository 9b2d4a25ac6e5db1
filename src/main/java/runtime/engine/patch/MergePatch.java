package runtime.engine.patch;

import io.vertx.core.json.JsonObject;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import kube.UndecodableException;
import kube.client.ObjectVersion;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Works out the smallest JSON merge patch from one object to another. Pure. */
public final class MergePatch {
  private static final Set<String> NOT_CONTENT = Set.of("apiVersion", "kind", "metadata", "status");

  /** A small long that was written comes back as an int. */
  static final Comparator<JsonNode> SAME_VALUE =
      (a, b) ->
          a.isNumber() && b.isNumber()
              ? a.decimalValue().compareTo(b.decimalValue())
              : a.equals(b) ? 0 : 1;

  private MergePatch() {}

  /**
   * The patch of a status.
   *
   * @param owned the top-level fields to consider; all if empty
   * @param foreign dotted paths that are never set or removed
   */
  public static ObjectNode status(
      JsonNode current, JsonNode desired, Set<String> owned, Set<String> foreign) {
    ObjectNode patch = diff(current, desired, "", foreign);
    return owned.isEmpty() ? patch : patch.retain(owned);
  }

  /** The patch that turns one object into another. */
  static ObjectNode between(JsonNode current, JsonNode desired) {
    return diff(current, desired, "", Set.of());
  }

  /** Reads a patch that is given as JSON text, a Vert.x object, a map or a record. */
  public static ObjectNode of(Object patch) {
    boolean text = patch instanceof CharSequence || patch instanceof JsonObject;
    if ((text ? Json.MAPPER.readTree(patch.toString()) : Json.tree(patch))
        instanceof ObjectNode object) {
      return object.deepCopy();
    }
    throw new IllegalArgumentException("a merge patch is a JSON object");
  }

  /** Whether two versions differ only in metadata and status; false if that cannot be told. */
  public static boolean hasSameContent(ObjectVersion one, ObjectVersion other) {
    try {
      return one.isWhole() && other.isWhole() && contentOf(one).equals(contentOf(other));
    } catch (UndecodableException tooDeep) {
      return false;
    }
  }

  private static JsonNode contentOf(ObjectVersion object) {
    return ((ObjectNode) object.tree()).without(NOT_CONTENT);
  }

  private static ObjectNode diff(
      JsonNode current, JsonNode desired, String prefix, Set<String> foreign) {
    ObjectNode patch = Json.object();
    Set<String> fields = new LinkedHashSet<>(desired.propertyNames());
    fields.addAll(current.propertyNames());
    for (String field : fields) {
      String path = prefix + field;
      if (foreign.contains(path)) {
        continue;
      }
      JsonNode from = current.path(field);
      JsonNode to = desired.path(field);
      boolean omitted = to.isMissingNode() || to.isNull();
      if (to.isObject() || (omitted && from.isObject() && shields(foreign, path))) {
        ObjectNode inner = diff(from, to, path + ".", foreign);
        if (!inner.isEmpty() || !from.isObject()) {
          patch.set(field, inner);
        }
      } else if (omitted && !from.isMissingNode()) {
        patch.putNull(field);
      } else if (!omitted && !to.equals(SAME_VALUE, from)) {
        patch.set(field, to);
      }
    }
    return patch;
  }

  private static boolean shields(Set<String> foreign, String path) {
    return foreign.stream().anyMatch(other -> other.startsWith(path + "."));
  }
}
