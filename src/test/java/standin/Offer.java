package standin;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** An APIExport, and who binds it. */
final class Offer {
  /** An APIBinding. */
  static final class Binding {
    final Logical cluster;
    final String name;
    final Offer export;

    /** The claims that it accepts, as {@code plural.group}. */
    volatile Set<String> accepted = Set.of();

    /** The labels that a Workspace must have for the claim to show it. */
    volatile JsonNode selector = Backing.object();

    /** The schemas that it is stuck on; null while it follows its export. */
    volatile Map<Served, String> pinned;

    volatile boolean deleting;

    boolean serves(Served kind) {
      return export.kinds.containsKey(kind) && !cluster.crds.containsKey(kind.resource());
    }

    boolean clashes() {
      return !export.kinds.keySet().stream().allMatch(this::serves);
    }

    boolean shows(Served kind, JsonNode object) {
      return accepted.contains(kind.resource())
          && selector.path("matchLabels").properties().stream()
              .allMatch(
                  label ->
                      object.at("/metadata/labels").path(label.getKey()).equals(label.getValue()));
    }

    Binding(Logical cluster, String name, Offer export) {
      this.cluster = cluster;
      this.name = name;
      this.export = export;
    }
  }

  final String id = Logical.randomName();
  final Logical provider;
  final String name;
  final Set<Binding> bindings = ConcurrentHashMap.newKeySet();

  /** Shards whose URL is kept out of the slice, and those whose URL has not been called yet. */
  final Set<Integer> hidden = ConcurrentHashMap.newKeySet();

  final Set<Integer> cold = ConcurrentHashMap.newKeySet();

  /** Each kind with the name of its schema. */
  volatile Map<Served, String> kinds = Map.of();

  volatile JsonNode claims = Backing.JSON.createArrayNode();
  volatile List<String> published = List.of();

  /** Whether the provider's roles bound what anyone may do to its kinds. */
  volatile boolean policy;

  Offer(Logical provider, String name) {
    this.provider = provider;
    this.name = name;
  }

  static String resourceOf(JsonNode claim) {
    return claim.path("resource").asString() + "." + claim.path("group").asString("");
  }

  boolean claims(Served kind) {
    return claims.valueStream().anyMatch(claim -> resourceOf(claim).equals(kind.resource()));
  }

  /** What a virtual workspace serves. */
  Stream<Served> served() {
    return Stream.concat(
        kinds.keySet().stream(),
        Served.BUILT_IN.stream().filter(kind -> kind.equals(Served.BINDING) || claims(kind)));
  }

  /** Whether a list across a shard's clusters finds the kind, which needs a binding that has it. */
  boolean isServedAt(int shard, Served kind) {
    return !kinds.containsKey(kind)
        || bindings.stream().anyMatch(one -> one.cluster.shard == shard && one.serves(kind));
  }

  /** The value of {@link Storage#VIEW} on objects that its URL at a shard shows. */
  String view(int shard) {
    return id + "-" + shard;
  }

  /** The label on the Workspaces and Shards that its claim shows. The value is the shard. */
  String claimLabel() {
    return "claimed.internal.apis.kcp.io/" + id;
  }
}
