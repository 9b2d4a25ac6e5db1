package runtime.engine.patch;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.Resource;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import kube.Kind;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;

/**
 * The fields that a controller states for an object, as the body of a server-side apply.
 *
 * <p>The body carries its own digest in an annotation. So any replica can tell from the live object
 * whether this very body was the last one applied, and a restart costs no write.
 */
public final class Desired {
  private static final ObjectWriter CANONICAL =
      Json.MAPPER.writer().with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);

  private final ObjectNode body;

  /** The body less its type, which the items of a list may lack. */
  private final JsonNode stated;

  private final String annotation;
  private final String mark;

  /** The annotation is named for the field manager, so that two of them never undo each other's. */
  public Desired(Kind<?> kind, String name, JsonNode object, String manager) {
    annotation = Resource.GROUP + "/applied-" + Digests.shortSha256(manager).substring(0, 8);
    body = bodyOf(kind, name, object);
    ObjectNode annotations = body.withObject("/metadata/annotations").without(annotation);
    ObjectNode told = body;
    if (kind.group().isEmpty() && kind.name().equals("Secret")) {
      // The server keeps no stringData, and tools show annotations where they hide a Secret's data.
      body.path("stringData")
          .forEachEntry(
              (key, text) ->
                  body.withObjectProperty("data")
                      .put(
                          key,
                          Base64.getEncoder().encodeToString(text.asString().getBytes(UTF_8))));
      told = body.without("stringData").deepCopy();
      ObjectNode data = told.withObjectProperty("data");
      List.copyOf(data.propertyNames()).forEach(data::putNull);
    }
    mark = digest(told) + Owners.controllerUid(body).map(uid -> " " + uid).orElse("");
    annotations.put(annotation, mark);
    stated = body.deepCopy().without(List.of("apiVersion", "kind"));
  }

  /** An object's content and the metadata that a client sets, without its status. */
  public static ObjectNode bodyOf(Kind<?> kind, String name, JsonNode object) {
    ObjectNode body = TypedEdit.editable(object).without("status");
    body.withObjectProperty("metadata").put("name", name);
    return body.put("apiVersion", kind.apiVersion()).put("kind", kind.name());
  }

  /** A copy of the body, to add a precondition to. */
  public ObjectNode body() {
    return body.deepCopy();
  }

  /** Whether this field manager has ever applied anything to the object. */
  public boolean hasManaged(JsonNode live) {
    return !markOf(live).isEmpty();
  }

  /** Whether it last did so on behalf of this owner, whatever the references now say. */
  public boolean wasOwnedBy(JsonNode live, String uid) {
    return markOf(live).endsWith(" " + uid);
  }

  /** Whether it last applied this very body, a Secret's values aside. */
  public boolean wasAppliedTo(JsonNode live) {
    return markOf(live).equals(mark);
  }

  /** Whether the object has every stated value. What the server has rewritten does not count. */
  public boolean isPartOf(JsonNode live) {
    return isPart(stated, live, "");
  }

  /** A digest of the body and of the object's values in the places that the body states. */
  public String fingerprint(JsonNode live) {
    return digest(Json.MAPPER.createArrayNode().add(body).add(statedIn(live, stated, "")));
  }

  /**
   * The patch that empties those objects of a custom resource which a refusal names. An apply that
   * takes an object's last field leaves a null there, and the schema then refuses that.
   */
  public ObjectNode emptying(JsonNode live, String refusal) {
    JsonNode emptied = live.deepCopy();
    empty(stated, emptied, "", refusal);
    return MergePatch.between(live, emptied);
  }

  private static void empty(JsonNode stated, JsonNode live, String path, String refusal) {
    if (stated.isEmpty()
        && live.isObject()
        && refusal.contains(path + ": Invalid value: \"null\"")) {
      live.asObject().removeAll();
    }
    String dot = path.isEmpty() ? "" : ".";
    stated.forEachEntry((name, value) -> empty(value, live.path(name), path + dot + name, refusal));
    for (int n = 0; stated.isArray() && n < stated.size(); n++) {
      empty(stated.get(n), live.path(n), path + "[" + n + "]", refusal);
    }
  }

  private String markOf(JsonNode live) {
    return live.at("/metadata/annotations").path(annotation).asString("");
  }

  private static boolean isPart(JsonNode stated, JsonNode live, String field) {
    if (isMerged(stated, field)) {
      return live.isObject()
          && stated
              .propertyStream()
              .allMatch(each -> isPart(each.getValue(), live.path(each.getKey()), each.getKey()));
    } else if (stated.isArray()) {
      return stated.size() == live.size()
          && IntStream.range(0, live.size()).allMatch(n -> isPart(stated.get(n), live.path(n), ""));
    }
    return stated.isNull() || stated.equals(MergePatch.SAME_VALUE, live);
  }

  private static JsonNode statedIn(JsonNode live, JsonNode stated, String field) {
    if (!isMerged(stated, field) || !live.isObject()) {
      return live;
    }
    ObjectNode part = Json.object();
    stated.forEachEntry((name, value) -> part.set(name, statedIn(live.path(name), value, name)));
    return part;
  }

  /** Others may add keys to a map, but a selector is applied whole: one more key changes it. */
  private static boolean isMerged(JsonNode stated, String field) {
    return stated.isObject() && !field.equals("selector") && !field.endsWith("Selector");
  }

  private static String digest(JsonNode value) {
    return Digests.shortSha256(CANONICAL.writeValueAsString(value));
  }
}
