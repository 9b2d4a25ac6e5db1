package runtime.engine.patch;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * Turns the edits of a typed copy into a merge patch. Only what differs from the copy as it was
 * read is changed, so fields that the type lacks stay, inside the elements of lists too.
 */
public final class TypedEdit {
  private static final List<String> METADATA =
      List.of("labels", "annotations", "ownerReferences", "finalizers");

  private TypedEdit() {}

  /**
   * The patch of all edits, with those of the status.
   *
   * @param stored the object as the server holds it
   * @param read what the type made of that
   * @param edited the same after the edits; without a status, it leaves the status alone
   */
  public static ObjectNode patch(JsonNode stored, JsonNode read, JsonNode edited) {
    ObjectNode before = editable(read);
    ObjectNode after = editable(edited);
    if (!after.has("status")) {
      before.remove("status");
    }
    return MergePatch.between(stored, carry(stored, before, after, ""));
  }

  /** Leaves out the metadata that only the server writes. */
  static ObjectNode editable(JsonNode object) {
    ObjectNode copy = object.asObject().deepCopy().without(List.of("apiVersion", "kind"));
    copy.withObjectProperty("metadata").retain(METADATA);
    return copy;
  }

  /** The stored value, with what changed between the other two. */
  private static JsonNode carry(JsonNode stored, JsonNode read, JsonNode edited, String path) {
    if (stored.isObject() && read.isObject() && edited.isObject()) {
      ObjectNode result = stored.asObject().deepCopy();
      read.propertyNames().stream().filter(name -> !edited.has(name)).forEach(result::remove);
      edited.forEachEntry(
          (name, value) -> {
            if (!value.equals(MergePatch.SAME_VALUE, read.path(name))) {
              result.set(name, carry(stored.path(name), read.path(name), value, path + "." + name));
            }
          });
      return result;
    }
    boolean objects = read.isArray() && edited.isArray() && read.path(0).isObject();
    return objects && stored.size() == read.size() ? carryList(stored, read, edited, path) : edited;
  }

  /** A merge patch replaces a list whole, so each element must be traced to the one that it was. */
  private static JsonNode carryList(JsonNode stored, JsonNode read, JsonNode edited, String path) {
    Map<Integer, Integer> origins = new HashMap<>();
    Set<Integer> untraced = new LinkedHashSet<>(IntStream.range(0, read.size()).boxed().toList());
    List<BiPredicate<Integer, Integer>> likenesses =
        List.of(
            (now, was) -> edited.get(now).equals(MergePatch.SAME_VALUE, read.get(was)),
            (now, was) ->
                edited.get(now).has("name") && isNamedAlike(edited.get(now), read.get(was)),
            (now, was) ->
                now.equals(was)
                    && edited.size() == read.size()
                    && isNamedAlike(edited.get(now), read.get(was)));
    for (BiPredicate<Integer, Integer> alike : likenesses) {
      for (int index = 0; index < edited.size(); index++) {
        int now = index;
        origins.computeIfAbsent(
            now,
            key -> untraced.stream().filter(was -> alike.test(now, was)).findFirst().orElse(null));
        untraced.remove(origins.get(now));
      }
    }
    ArrayNode result = Json.MAPPER.createArrayNode();
    for (int now = 0; now < edited.size(); now++) {
      Integer was = origins.get(now);
      if (was != null) {
        result.add(carry(sourceOf(stored, read, was), read.get(was), edited.get(now), path));
        continue;
      }
      for (int other : untraced) {
        JsonNode old = read.get(other);
        if (!old.has("name")
            && !edited.get(now).has("name")
            && hasMore(sourceOf(stored, read, other), old)) {
          throw new IllegalArgumentException(
              "the edit of %s could lose fields that the Java type lacks; change the list's elements and its length in separate writes"
                  .formatted(path.substring(1)));
        }
      }
      result.add(edited.get(now));
    }
    return result;
  }

  private static boolean isNamedAlike(JsonNode one, JsonNode other) {
    return one.path("name").equals(other.path("name"));
  }

  /** The stored element that one was decoded from: the one in its place, unless a Set moved it. */
  private static JsonNode sourceOf(JsonNode stored, JsonNode read, int index) {
    return Stream.concat(Stream.of(stored.get(index)), stored.valueStream())
        .filter(element -> agree(element, read.get(index)))
        .findFirst()
        .orElse(stored.get(index));
  }

  private static boolean agree(JsonNode stored, JsonNode read) {
    return read.isObject()
        ? read.propertyStream()
            .filter(field -> stored.has(field.getKey()))
            .allMatch(field -> agree(stored.get(field.getKey()), field.getValue()))
        : read.isArray() || read.equals(MergePatch.SAME_VALUE, stored);
  }

  private static boolean hasMore(JsonNode stored, JsonNode read) {
    return stored.isArray()
        ? IntStream.range(0, stored.size()).anyMatch(n -> hasMore(stored.get(n), read.path(n)))
        : stored
            .propertyStream()
            .anyMatch(
                field ->
                    !read.has(field.getKey())
                        || hasMore(field.getValue(), read.get(field.getKey())));
  }
}
