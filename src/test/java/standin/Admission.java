package standin;

import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What kcp checks and adds when its own kinds are written, and whom it tells afterwards. */
final class Admission {
  static final String PATH = "kcp.io/path";
  static final String BINDING_FINALIZER = "apis.kcp.io/apibinding-finalizer";
  static final String WORKSPACE_FINALIZER = "core.kcp.io/logicalcluster";

  private final Tenancy tenancy;
  private final Offers offers;
  private final Watches watches;

  Admission(Tenancy tenancy, Offers offers, Watches watches) {
    this.watches = watches;
    this.tenancy = tenancy;
    this.offers = offers;
  }

  /** Checks a write, and may change the object. {@code old} is null for a creation. */
  void admit(Routed call, ObjectNode old, ObjectNode object) {
    if (!call.kind().isKcps()) {
      return;
    }
    object.remove("status");
    if (old != null && old.has("status")) {
      object.set("status", old.path("status"));
    }
    if (call.is(Served.WORKSPACE)) {
      JsonNode cluster = (old == null ? Backing.object() : old).at("/spec/cluster");
      Refused.unless(
          cluster.equals(object.at("/spec/cluster"))
              || (old != null && old.path("spec").has("mount")),
          cluster.isMissingNode() ? 403 : 422,
          "only kcp sets spec.cluster");
      Tenancy.label(call.cluster(), Served.WORKSPACE, object);
      keepFinalizer(old, object, WORKSPACE_FINALIZER);
    } else if (call.is(Served.SCHEMA)) {
      admitSchema(old, object);
    } else if (call.is(Served.EXPORT)) {
      admitExport(object);
    } else if (call.is(Served.BINDING)) {
      admitBinding(call, old, object);
    }
  }

  void written(Routed call, ObjectNode object) {
    Logical cluster = call.cluster();
    String name = object.at("/metadata/name").asString();
    if (call.kind().isRbac()) {
      cluster.rbac.note(call.kind().kind(), call.namespace(), name, object);
    } else if (call.is(Served.NAMESPACE)) {
      cluster.namespaces.add(name);
    } else if (call.is(Served.LOGICAL_CLUSTER)) {
      cluster.stamp = object.at("/metadata/annotations").path(PATH).asString("");
      cluster.inactive = object.at("/metadata/annotations").has("core.kcp.io/inactive");
      watches.each(Watches.Relay::isCancelled, Watches.Relay::end);
    } else if (call.is(Served.WORKSPACE) && call.verb().equals("create")) {
      if (!object.path("spec").has("mount")) {
        tenancy.schedule(cluster, object);
      }
    } else if (call.is(Served.SCHEMA)) {
      cluster.schemas.put(name, object);
    } else if (call.is(Served.EXPORT)) {
      offers.exported(cluster, name, object);
    } else if (call.is(Served.BINDING)) {
      offers.bound(cluster, name, exportOf(object), object);
    }
  }

  void deleted(Routed call) {
    if (call.kind().isRbac()) {
      call.cluster().rbac.note(call.kind().kind(), call.namespace(), call.name(), null);
    } else if (call.is(Served.WORKSPACE)) {
      tenancy.delete(call.cluster(), call.name(), offers::unbind);
    } else if (call.is(Served.BINDING)) {
      Offer.Binding binding = call.cluster().bindings.get(call.name());
      tenancy.inBackground(() -> offers.unbind(binding));
    }
  }

  private static void admitSchema(ObjectNode old, ObjectNode schema) {
    JsonNode spec = schema.path("spec");
    forbidUnless(old == null || old.path("spec").equals(spec), "spec is immutable");
    for (String name : List.of("kind", "listKind", "plural", "singular")) {
      forbidUnless(spec.path("names").has(name), "spec.names." + name + " is required");
    }
    String suffix = Pattern.quote("." + Served.of(schema).resource());
    forbidUnless(
        schema.at("/metadata/name").asString().matches("[a-z]([-a-z0-9]*[a-z0-9])?" + suffix),
        "the name must be <prefix>.<plural>.<group>");
    for (JsonNode version : spec.path("versions")) {
      forbidUnless(version.at("/schema/type").isString(), "a schema needs a type at its root");
    }
  }

  private static void admitExport(ObjectNode export) {
    for (JsonNode resource : export.at("/spec/resources")) {
      String schema = resource.path("schema").asString("");
      String suffix =
          "." + resource.path("name").asString() + "." + resource.path("group").asString();
      forbidUnless(schema.endsWith(suffix), "the schema " + schema + " is of another resource");
    }
    for (JsonNode claim : export.at("/spec/permissionClaims")) {
      boolean needsHash = claim.path("group").asString("").endsWith(".kcp.io");
      forbidUnless(!needsHash || claim.has("identityHash"), "the claim's identityHash is missing");
    }
  }

  private void admitBinding(Routed call, ObjectNode old, ObjectNode binding) {
    Offer export = exportOf(binding);
    if (old == null) {
      forbidUnless(
          Routes.allows(
              export.provider, call.user(), "bind", "apis.kcp.io", "apiexports", "", export.name),
          "no permission to bind to the export " + export.name);
      binding.putObject("status").put("phase", "Binding");
    } else {
      forbidUnless(
          old.at("/spec/reference").equals(binding.at("/spec/reference")),
          "reference is immutable");
    }
    keepFinalizer(old, binding, BINDING_FINALIZER);
    binding.withObject("/metadata/annotations").put(PATH, call.cluster().stamp);
    binding.withObject("/metadata/labels").put(Storage.VIEW, export.view(call.shard()));
  }

  private Offer exportOf(JsonNode binding) {
    JsonNode reference = binding.at("/spec/reference/export");
    String path = reference.path("path").asString("");
    Logical provider = tenancy.at(path);
    forbidUnless(
        tenancy
            .all()
            .filter(one -> one.stamp.equals(path) && one != provider)
            .allMatch(one -> !one.exports.containsKey(reference.path("name").asString())),
        "two exports have this path");
    Offer export =
        provider == null ? null : provider.exports.get(reference.path("name").asString());
    forbidUnless(export != null, "no permission to bind to the export " + reference);
    return export;
  }

  private static void keepFinalizer(ObjectNode old, ObjectNode object, String finalizer) {
    ArrayNode finalizers = object.withArray("/metadata/finalizers");
    if (finalizers.valueStream().noneMatch(one -> one.asString().equals(finalizer))) {
      forbidUnless(
          old == null || !old.path("metadata").has("deletionTimestamp"),
          "removing the finalizer " + finalizer + " is forbidden");
      finalizers.add(finalizer);
    }
  }

  private static void forbidUnless(boolean allowed, String message) {
    Refused.unless(allowed, 403, message);
  }
}
