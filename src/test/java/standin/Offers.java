package standin;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** kcp's controllers of exports, their endpoint slices and their bindings. */
final class Offers {
  private final Backing backing;
  private final BackingCrds crds;
  private final Tenancy tenancy;
  private final Watches watches;
  private final IntFunction<String> shardUrl;
  private final Set<Offer.Binding> held = ConcurrentHashMap.newKeySet();
  private volatile boolean holding;

  Offers(
      Backing backing,
      BackingCrds crds,
      Tenancy tenancy,
      Watches watches,
      IntFunction<String> shardUrl) {
    this.backing = backing;
    this.crds = crds;
    this.tenancy = tenancy;
    this.watches = watches;
    this.shardUrl = shardUrl;
  }

  /** While set, bindings work but do not become Ready. */
  void holdReady(boolean hold) {
    holding = hold;
    tenancy.later(() -> List.copyOf(held).stream().filter(held::remove).forEach(this::reconcile));
  }

  void exported(Logical provider, String name, JsonNode manifest) {
    Map<Served, String> kinds = new HashMap<>();
    for (JsonNode resource : manifest.at("/spec/resources")) {
      String schema = resource.path("schema").asString();
      kinds.put(Served.of(provider.schemas.get(schema)), schema);
    }
    crds.serve(kinds.values().stream().map(provider.schemas::get).toList());
    boolean fresh = !provider.exports.containsKey(name);
    Offer export = provider.exports.computeIfAbsent(name, any -> new Offer(provider, name));
    JsonNode claims = manifest.at("/spec/permissionClaims");
    boolean changed = !kinds.equals(export.kinds) || !claims.equals(export.claims);
    export.kinds = kinds;
    export.claims = claims;
    if (fresh) {
      tenancy.later(() -> announce(export));
    } else if (changed) {
      watches.each(watch -> watch.call.export() == export, Watches.Relay::end);
      tenancy.later(() -> export.bindings.forEach(this::reconcile));
    }
  }

  void bound(Logical cluster, String name, Offer export, JsonNode manifest) {
    Offer.Binding binding = register(cluster, name, export);
    Set<String> accepted = acceptedBy(manifest, export);
    tenancy.later(
        () -> {
          publish(export);
          accept(binding, accepted);
          reconcile(binding);
        });
  }

  /** Makes a ready binding in one write. The caller publishes the export afterwards. */
  void seed(Logical cluster, Offer export) {
    register(cluster, export.name, export);
    ObjectNode binding = Served.BINDING.named(export.name);
    binding.withObject("/metadata/annotations").put(Admission.PATH, cluster.stamp);
    binding.withObject("/metadata/labels").put(Storage.VIEW, export.view(cluster.shard));
    binding
        .withObject("/spec/reference/export")
        .put("path", export.provider.path)
        .put("name", export.name);
    binding.set("status", statusOf(export, Set.of(), true));
    backing.send("POST", Served.BINDING.backingPath(cluster.name), binding);
  }

  /** Deletes the objects of a binding's kinds, waits for their finalizers, and lets it go. */
  void unbind(Offer.Binding binding) {
    Logical cluster = binding.cluster;
    binding.deleting = true;
    for (Served kind : binding.export.kinds.keySet()) {
      if (cluster.used.contains(kind)) {
        backing.send("DELETE", kind.backingPath(cluster.name), null);
      }
    }
    for (Served kind : binding.export.kinds.keySet()) {
      String objects = kind.backingPath(cluster.name);
      Backing.until(
          () ->
              !cluster.used.contains(kind)
                  || backing.send("DELETE", objects, null).path("items").isEmpty());
    }
    tenancy.later(
        () -> {
          if (binding.export.bindings.remove(binding)) {
            accept(binding, Set.of());
            cluster.bindings.remove(binding.name);
            backing.patch(Served.BINDING, cluster.name, binding.name, Tenancy.withoutFinalizers());
            publish(binding.export);
          }
        });
  }

  /** Lists in the slice each shard that holds a binding. For the controllers' thread. */
  void publish(Offer export) {
    List<Integer> shards =
        export.bindings.stream()
            .map(binding -> binding.cluster.shard)
            .distinct()
            .filter(shard -> !export.hidden.contains(shard))
            .sorted()
            .toList();
    if (shards.equals(export.published)) {
      return;
    }
    shards.stream().filter(shard -> !export.published.contains(shard)).forEach(export.cold::add);
    export.published = shards;
    ObjectNode patch = Backing.object();
    ArrayNode endpoints = patch.withArray("/status/endpoints");
    String path = "/services/apiexport/" + export.provider.name + "/" + export.name;
    shards.forEach(shard -> endpoints.addObject().put("url", shardUrl.apply(shard) + path));
    backing.patch(Served.SLICE, export.provider.name, export.name, patch);
  }

  static ObjectNode statusOf(Offer export, Set<String> accepted, boolean ready) {
    ObjectNode status =
        Backing.object().put("phase", "Bound").put("apiExportClusterName", export.provider.name);
    status
        .putArray("conditions")
        .addObject()
        .put("type", "Ready")
        .put("status", ready ? "True" : "False")
        .put("lastTransitionTime", Instant.EPOCH.toString());
    ArrayNode resources = status.putArray("boundResources");
    export.kinds.forEach(
        (kind, schema) ->
            resources
                .addObject()
                .put("group", kind.group())
                .put("resource", kind.plural())
                .putObject("schema")
                .put("name", schema)
                .put("UID", export.provider.schemas.get(schema).at("/metadata/uid").asString())
                .put("identityHash", export.id));
    ArrayNode applied = status.putArray("appliedPermissionClaims");
    for (JsonNode claim : export.claims) {
      if (accepted.contains(Offer.resourceOf(claim))) {
        applied.addObject().setAll((ObjectNode) claim).putObject("selector").put("matchAll", true);
      }
    }
    return status;
  }

  private static Offer.Binding register(Logical cluster, String name, Offer export) {
    Offer.Binding binding =
        cluster.bindings.computeIfAbsent(name, any -> new Offer.Binding(cluster, name, export));
    export.bindings.add(binding);
    return binding;
  }

  private static Set<String> acceptedBy(JsonNode binding, Offer export) {
    Function<JsonNode, String> identify =
        claim -> Offer.resourceOf(claim) + " " + claim.path("identityHash").asString("");
    Set<String> offered = export.claims.valueStream().map(identify).collect(Collectors.toSet());
    return binding
        .at("/spec/permissionClaims")
        .valueStream()
        .filter(claim -> claim.path("state").asString("").equals("Accepted"))
        .filter(claim -> offered.contains(identify.apply(claim)))
        .map(Offer::resourceOf)
        .collect(Collectors.toSet());
  }

  private void announce(Offer export) {
    ObjectNode patch = Backing.object();
    patch.putObject("status").put("identityHash", export.id);
    backing.patch(Served.EXPORT, export.provider.name, export.name, patch);
    ObjectNode slice = Served.SLICE.named(export.name);
    slice.withObject("/spec/export").put("name", export.name);
    backing.send("POST", Served.SLICE.backingPath(export.provider.name), slice);
  }

  /** A claim shows the Workspaces that carry its label, so the labels follow the answer. */
  private void accept(Offer.Binding binding, Set<String> accepted) {
    boolean shows = accepted.contains(Served.WORKSPACE.resource());
    boolean showed = binding.accepted.contains(Served.WORKSPACE.resource());
    binding.accepted = accepted;
    if (shows != showed) {
      Logical parent = binding.cluster;
      ObjectNode patch = Backing.object();
      patch
          .withObject("/metadata/labels")
          .put(binding.export.claimLabel(), shows ? "" + parent.shard : null);
      parent
          .children
          .keySet()
          .forEach(name -> backing.patch(Served.WORKSPACE, parent.name, name, patch));
    }
  }

  private void reconcile(Offer.Binding binding) {
    if (holding) {
      held.add(binding);
    } else {
      ObjectNode status = statusOf(binding.export, binding.accepted, true);
      backing.patch(
          Served.BINDING,
          binding.cluster.name,
          binding.name,
          Backing.object().set("status", status));
    }
  }
}
