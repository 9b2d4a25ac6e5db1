package standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Carries out routed calls on the backing server, translating objects and versions both ways. */
final class Storage {
  /** A hidden label that names the export and shard whose URL shows an object. */
  static final String VIEW = "standin.test/view";

  /** Each shard counts its resourceVersions from a different multiple of this. */
  private static final long SHARD_SPAN = 1_000_000_000_000L;

  private static final String CLUSTER = "kcp.io/cluster";
  private static final int PATCH_TRIES = 5;

  private final Backing backing;
  private final Tenancy tenancy;
  private final Admission admission;
  private final Consumer<String> flag;
  private final Collector collector;
  volatile int pageSize;

  Storage(Backing backing, Tenancy tenancy, Admission admission, Consumer<String> flag) {
    this.backing = backing;
    this.tenancy = tenancy;
    this.admission = admission;
    this.flag = flag;
    collector = new Collector(backing);
  }

  ObjectNode handle(Routed call, String contentType, ObjectNode body) {
    return switch (call.verb()) {
      case "get" -> outward(call, get(call));
      case "list" -> list(call);
      case "create" -> write(call, null, body);
      case "update" -> {
        requireGuard(call, body.at("/metadata/resourceVersion"));
        yield write(call, outward(call, get(call)), body);
      }
      case "patch" -> patch(call, contentType, body);
      case "delete" -> delete(call, body);
      default -> throw Refused.status(405, call.verb() + " is not supported");
    };
  }

  /** The backing URI of a list or watch, narrowed to what the caller may see. */
  String listUri(Routed call, Map<String, String> query) {
    query.computeIfPresent("resourceVersion", (key, version) -> inward(call, version));
    Offer export = call.export();
    if (export != null && (call.kind().isLabelled() || !export.claims(call.kind()))) {
      String selector =
          call.kind().isLabelled()
              ? export.claimLabel() + "=" + call.shard()
              : VIEW + "=" + export.view(call.shard());
      query.merge("labelSelector", selector, (given, ours) -> given + "," + ours);
    }
    boolean across =
        call.cluster() == null || (call.kind().namespaced() && call.namespace().isEmpty());
    return call.kind().backingPath(across ? "" : namespace(call)) + encode(query);
  }

  /** Whether an object that {@link #listUri} let through belongs to the caller's view. */
  boolean shows(Routed call, JsonNode object) {
    String[] place = place(call, object);
    if (place.length != (call.kind().namespaced() || call.is(Served.NAMESPACE) ? 2 : 1)) {
      return false;
    } else if (call.cluster() != null) {
      return call.cluster().id.equals(place[0]);
    } else if (call.kind().isLabelled() || !call.export().claims(call.kind())) {
      return true;
    }
    Logical cluster = tenancy.backedBy(place[0]);
    Offer.Binding binding = cluster == null ? null : cluster.bindingOf(call.export());
    return binding != null
        && cluster.shard == call.shard()
        && binding.accepted.contains(call.kind().resource());
  }

  /** Turns a backing object into what kcp would send. */
  ObjectNode outward(Routed call, ObjectNode object) {
    String[] place = place(call, object);
    ObjectNode metadata = object.withObjectProperty("metadata");
    metadata.remove("namespace");
    if (place.length > 1) {
      metadata.put(call.is(Served.NAMESPACE) ? "name" : "namespace", place[1]);
    }
    metadata.withObjectProperty("annotations").put(CLUSTER, tenancy.nameOf(place[0]));
    Collector.outward(object);
    if (call.cluster() == null && object.path("spec").isObject()) {
      prune(call, object.withObjectProperty("spec"));
    }
    if (metadata.withObjectProperty("labels").without(VIEW).isEmpty()) {
      metadata.remove("labels");
    }
    if (object.has("kind")) {
      object.put("kind", call.kind().kind());
    }
    return withShardVersion(call, object);
  }

  /** A read across clusters goes by the schema of any one binding; here, always the oldest. */
  private static void prune(Routed call, ObjectNode spec) {
    for (Offer.Binding binding : call.export().bindings) {
      Map<Served, String> pinned = binding.pinned;
      if (pinned != null
          && binding.cluster.shard == call.shard()
          && pinned.containsKey(call.kind())) {
        JsonNode schema = call.export().provider.schemas.get(pinned.get(call.kind()));
        spec.retain(
            schema.at("/spec/versions/0/schema/properties/spec/properties").propertyNames());
      }
    }
  }

  static ObjectNode withShardVersion(Routed call, ObjectNode object) {
    ObjectNode metadata = object.withObjectProperty("metadata");
    if (metadata.has("resourceVersion")) {
      long version = Long.parseLong(metadata.path("resourceVersion").asString());
      metadata.put("resourceVersion", Long.toString(version + SHARD_SPAN * (call.shard() + 1)));
    }
    return object;
  }

  private ObjectNode get(Routed call) {
    return backing.send("GET", objectPath(call), null);
  }

  /** Pages are short, and the second is empty: only an empty {@code continue} ends a list. */
  private ObjectNode list(Routed call) {
    Map<String, String> query = new HashMap<>(call.query());
    query.computeIfPresent("limit", (key, asked) -> "" + Math.min(Long.parseLong(asked), pageSize));
    String[] token = query.getOrDefault("continue", "").split(" ", 3);
    if (token.length == 3) {
      inward(call, token[1]);
      query.put("continue", token[2]);
      if (token[0].equals("pause")) {
        ObjectNode empty = Backing.object();
        empty.putArray("items");
        empty
            .putObject("metadata")
            .put("resourceVersion", token[1])
            .put("continue", "go " + token[1] + " " + token[2]);
        return empty;
      }
    }
    ObjectNode page = withShardVersion(call, backing.send("GET", listUri(call, query), null));
    page.withArrayProperty("items")
        .removeIf(item -> !shows(call, item))
        .forEach(item -> outward(call, (ObjectNode) item));
    ObjectNode metadata = page.withObjectProperty("metadata").without("remainingItemCount");
    String next = metadata.path("continue").asString("");
    if (!next.isEmpty()) {
      String version = metadata.path("resourceVersion").asString();
      metadata.put("continue", (token.length == 3 ? "go " : "pause ") + version + " " + next);
    }
    return page;
  }

  private ObjectNode patch(Routed call, String contentType, ObjectNode patch) {
    boolean apply = contentType.equals(Backing.APPLY);
    Refused.unless(apply || contentType.equals(Backing.MERGE), 415, "unsupported patch");
    JsonNode guard = patch.at("/metadata/resourceVersion");
    requireGuard(call, apply && !guard.isString() ? patch.at("/metadata/uid") : guard);
    // The base patches in place, so there a busy object never runs out of tries.
    int tries = guard.isString() ? 1 : call.export() == null ? 100 : PATCH_TRIES;
    for (int attempt = 1; ; attempt++) {
      try {
        if (apply) {
          return apply(call, patch.deepCopy());
        }
        ObjectNode current = outward(call, get(call));
        return write(call, current, (ObjectNode) merge(current.deepCopy(), patch));
      } catch (Refused refused) {
        if (refused.code != 409 || attempt == tries) {
          throw refused;
        }
      }
    }
  }

  /**
   * A virtual workspace works out an apply's result itself, and sends that on as a create or an
   * update. So the fields that changed are recorded for the manager's updates, not for its applies.
   */
  private ObjectNode apply(Routed call, ObjectNode stated) {
    if (call.export() == null) {
      flag.accept("server-side apply of " + call.name() + " outside a virtual workspace");
    }
    ObjectNode current;
    try {
      current = outward(call, get(call));
    } catch (Refused absent) {
      Refused.unless(absent.code == 404, absent.code, absent.body);
      current = null;
    }
    translateVersion(call, stated.withObjectProperty("metadata").without("namespace"));
    Map<String, String> query = new HashMap<>(call.query());
    query.put("dryRun", "All");
    collector.inward(call, stated.put("kind", call.kind().backingKind()), objectPath(call));
    ObjectNode result =
        backing.send("PATCH", objectPath(call) + encode(query), Backing.APPLY, stated);
    return write(call, current, outward(call, result));
  }

  private ObjectNode write(Routed call, ObjectNode old, ObjectNode object) {
    admission.admit(call, old, object);
    ObjectNode metadata = object.withObjectProperty("metadata");
    String name = metadata.path("name").asString("");
    metadata.withObjectProperty("annotations").remove(CLUSTER);
    metadata.remove("namespace");
    translateVersion(call, metadata);
    object.put("kind", call.kind().backingKind()).put("apiVersion", call.kind().apiVersion());
    Offer.Binding binding = call.cluster().bindingOf(call.kind());
    if (binding != null) {
      Refused.unless(old != null || !binding.deleting, 403, "the binding is being deleted");
      metadata.withObjectProperty("labels").put(VIEW, binding.export.view(call.shard()));
      call.cluster().used.add(call.kind());
    } else if (call.is(Served.NAMESPACE)) {
      metadata.put("name", call.cluster().backingNamespace(name));
    }
    if (call.namespace().equals("default")) {
      tenancy.ensureDefaultNamespace(call.cluster());
    }
    Map<String, String> query = new HashMap<>(call.query());
    query.remove("force");
    if (call.kind().isKcps()) {
      query.put("fieldValidation", "Strict");
    }
    String path = old == null ? call.kind().backingPath(namespace(call)) : objectPath(call);
    collector.inward(call, object, call.kind().backingPath(namespace(call)) + "/" + name);
    ObjectNode written =
        outward(call, backing.send(old == null ? "POST" : "PUT", path + encode(query), object));
    if (!call.dryRun()) {
      admission.written(call, written.deepCopy());
      collector.answered(written, false);
    }
    return written;
  }

  private ObjectNode delete(Routed call, ObjectNode options) {
    ObjectNode guards = options.withObjectProperty("preconditions");
    requireGuard(call, guards.has("uid") ? guards.path("uid") : guards.path("resourceVersion"));
    translateVersion(call, guards);
    ObjectNode answer = backing.send("DELETE", objectPath(call) + encode(call.query()), options);
    if (!call.dryRun()) {
      admission.deleted(call);
      collector.answered(answer, true);
    }
    return answer.path("kind").asString().equals("Status") ? answer : outward(call, answer);
  }

  private void requireGuard(Routed call, JsonNode precondition) {
    if (call.export() != null && precondition.asString("").isEmpty()) {
      flag.accept(call.verb() + " of " + call.name() + " without a precondition");
    }
  }

  private void translateVersion(Routed call, ObjectNode holder) {
    if (holder.hasNonNull("resourceVersion")) {
      holder.put("resourceVersion", inward(call, holder.path("resourceVersion").asString()));
    }
  }

  private String inward(Routed call, String version) {
    if (version.isEmpty() || version.equals("0")) {
      return version;
    } else if (Long.parseLong(version) / SHARD_SPAN != call.shard() + 1) {
      flag.accept("another shard's resourceVersion for " + call.kind().resource());
      throw Refused.status(400, "not a resourceVersion of this shard");
    }
    return Long.toString(Long.parseLong(version) % SHARD_SPAN);
  }

  /** An object's cluster, and then its inner namespace if it has one. */
  private static String[] place(Routed call, JsonNode object) {
    String field = call.is(Served.NAMESPACE) ? "name" : "namespace";
    return object.path("metadata").path(field).asString("").split("--", 2);
  }

  private static String namespace(Routed call) {
    return call.cluster().backingNamespace(call.namespace());
  }

  private static String objectPath(Routed call) {
    String name =
        call.is(Served.NAMESPACE) ? call.cluster().backingNamespace(call.name()) : call.name();
    return call.kind().backingPath(namespace(call))
        + "/"
        + name
        + (call.subresource().isEmpty() ? "" : "/" + call.subresource());
  }

  private static String encode(Map<String, String> query) {
    return query.entrySet().stream()
        .map(entry -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), UTF_8))
        .collect(Collectors.joining("&", "?", ""));
  }

  /** RFC 7386. */
  private static JsonNode merge(JsonNode target, JsonNode patch) {
    if (!patch.isObject()) {
      return patch;
    }
    ObjectNode merged = target.isObject() ? (ObjectNode) target : Backing.object();
    patch.forEachEntry(
        (name, value) -> {
          if (value.isNull()) {
            merged.remove(name);
          } else {
            merged.set(name, merge(merged.path(name), value));
          }
        });
    return merged;
  }
}
