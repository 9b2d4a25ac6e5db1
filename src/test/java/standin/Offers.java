package standin;

import static java.util.Objects.requireNonNullElse;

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
      if (provider.schemas.containsKey(schema)) {
        kinds.put(Served.of(provider.schemas.get(schema)), schema);
      }
    }
    crds.serve(kinds.values().stream().map(provider.schemas::get).toList());
    boolean fresh = !provider.exports.containsKey(name);
    Offer export = provider.exports.computeIfAbsent(name, any -> new Offer(provider, name));
    JsonNode claims = manifest.at("/spec/permissionClaims");
    boolean changed = !kinds.equals(export.kinds) || !claims.equals(export.claims);
    export.kinds = kinds;
    export.claims = claims;
    export.policy = manifest.path("spec").has("maximalPermissionPolicy");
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

    manifest
        .at("/spec/permissionClaims")
        .forEach(claim -> binding.selector = claim.path("selector"));
    tenancy.later(
        () -> {
          publish(export);
          accept(binding, accepted);
          reconcile(binding);
        });
  }

  /** Makes a ready binding in one write. The caller publishes the export afterwards. */
  void seed(Logical cluster, Offer export) {
    Offer.Binding registered = register(cluster, export.name, export);
    ObjectNode binding = Served.BINDING.named(export.name);
    binding.withObject("/metadata/annotations").put(Admission.PATH, cluster.stamp);
    binding.withObject("/metadata/labels").put(Storage.VIEW, export.view(cluster.shard));
    binding
        .withObject("/spec/reference/export")
        .put("path", export.provider.path)
        .put("name", export.name);
    binding.set("status", statusOf(registered));
    backing.send("POST", Served.BINDING.backingPath(cluster.id), binding);
  }

  /** Takes a cluster's keys off its shard, as a migration does. Nothing shows them afterwards. */
  void depart(Logical cluster) {
    cluster.migrating = true;
    relabel(cluster, export -> "nowhere");
  }

  /** Lets them show on another shard. */
  void arrive(Logical cluster, int shard) {
    tenancy.move(cluster, shard);
    relabel(cluster, export -> export.view(shard));
    cluster.migrating = false;
    tenancy.later(() -> cluster.bindings.values().forEach(binding -> publish(binding.export)));
  }

  private void relabel(Logical cluster, Function<Offer, String> view) {
    for (Offer.Binding binding : cluster.bindings.values()) {
      ObjectNode patch = Backing.object();
      patch.withObject("/metadata/labels").put(Storage.VIEW, view.apply(binding.export));
      for (Served kind : binding.export.kinds.keySet()) {
        if (cluster.used.contains(kind)) {
          backing
              .send("GET", kind.backingPath(cluster.id), null)
              .path("items")
              .forEach(
                  item ->
                      backing.patch(kind, cluster.id, item.at("/metadata/name").asString(), patch));
        }
      }
      backing.patch(Served.BINDING, cluster.id, binding.name, patch);
    }
  }

  /** Deletes the objects of a binding's kinds, waits for their finalizers, and lets it go. */
  void unbind(Offer.Binding binding) {
    Logical cluster = binding.cluster;
    binding.deleting = true;
    for (Served kind : binding.export.kinds.keySet()) {
      if (cluster.used.contains(kind)) {
        backing.send("DELETE", kind.backingPath(cluster.id), null);
      }
    }
    for (Served kind : binding.export.kinds.keySet()) {
      String objects = kind.backingPath(cluster.id);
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
            backing.patch(Served.BINDING, cluster.id, binding.name, Tenancy.withoutFinalizers());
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
    String path = "/services/apiexport/" + export.provider.name + "/" + export.name;
    List<String> urls = shards.stream().map(shard -> shardUrl.apply(shard) + path).toList();
    if (urls.equals(export.published)) {
      return;
    }
    shards.stream()
        .filter(shard -> !export.published.contains(shardUrl.apply(shard) + path))
        .forEach(export.cold::add);
    export.published = urls;
    ObjectNode patch = Backing.object();
    ArrayNode endpoints = patch.withArray("/status/endpoints");
    urls.forEach(url -> endpoints.addObject().put("url", url));
    backing.patch(Served.SLICE, export.provider.id, export.name, patch);
  }

  private static ObjectNode statusOf(Offer.Binding binding) {
    Offer export = binding.export;
    boolean ready = !binding.clashes();
    ObjectNode status =
        Backing.object()
            .put("phase", ready ? "Bound" : "Binding")
            .put("apiExportClusterName", export.provider.name);
    status
        .putArray("conditions")
        .addObject()
        .put("type", "Ready")
        .put("status", ready ? "True" : "False")
        .put("lastTransitionTime", Instant.EPOCH.toString());
    ArrayNode resources = status.putArray("boundResources");
    Map<Served, String> kinds = new HashMap<>(requireNonNullElse(binding.pinned, export.kinds));
    kinds.keySet().removeIf(kind -> !binding.serves(kind));
    kinds.forEach(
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
      if (binding.accepted.contains(Offer.resourceOf(claim))) {
        applied.addObject().setAll((ObjectNode) claim).set("selector", binding.selector);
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

  private Set<String> acceptedBy(JsonNode binding, Offer export) {
    Function<JsonNode, String> identify =
        claim -> Offer.resourceOf(claim) + " " + claim.path("identityHash").asString("");
    Set<String> offered = export.claims.valueStream().map(identify).collect(Collectors.toSet());
    return binding
        .at("/spec/permissionClaims")
        .valueStream()
        .filter(claim -> claim.path("state").asString("").equals("Accepted"))
        .filter(claim -> offered.contains(identify.apply(claim)))
        .filter(
            claim ->
                List.of("", tenancy.identity).contains(claim.path("identityHash").asString("")))
        .map(Offer::resourceOf)
        .collect(Collectors.toSet());
  }

  private void announce(Offer export) {
    ObjectNode patch = Backing.object();
    patch.putObject("status").put("identityHash", export.id);
    backing.patch(Served.EXPORT, export.provider.id, export.name, patch);
    ObjectNode slice = Served.SLICE.named(export.name);
    slice.withObject("/spec/export").put("name", export.name);
    backing.send("POST", Served.SLICE.backingPath(export.provider.id), slice);
  }

  /** A claim shows the objects that carry its label, so the labels follow the answer. */
  private void accept(Offer.Binding binding, Set<String> accepted) {
    Set<String> before = binding.accepted;
    binding.accepted = accepted;
    Logical parent = binding.cluster;
    String label = binding.export.claimLabel();
    for (Served kind : List.of(Served.WORKSPACE, Served.SHARD)) {
      if (before.contains(kind.resource()) || accepted.contains(kind.resource())) {
        for (JsonNode item : backing.send("GET", kind.backingPath(parent.id), null).path("items")) {
          boolean shows = binding.shows(kind, item);
          if (shows != item.at("/metadata/labels").has(label)) {
            ObjectNode patch = Backing.object();
            patch.withObject("/metadata/labels").put(label, shows ? "" + parent.shard : null);
            backing.patch(kind, parent.id, item.at("/metadata/name").asString(), patch);
          }
        }
      }
    }
  }

  void reconcile(Offer.Binding binding) {
    ObjectNode status = statusOf(binding);
    if (holding) {
      held.add(binding);
      status.withObject("/conditions/0").put("status", "False");
    }
    backing.patch(
        Served.BINDING, binding.cluster.id, binding.name, Backing.object().set("status", status));
  }
}
