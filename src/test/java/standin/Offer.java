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

    volatile boolean deleting;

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
  volatile List<Integer> published = List.of();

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

  /** The value of {@link Storage#VIEW} on objects that its URL at a shard shows. */
  String view(int shard) {
    return id + "-" + shard;
  }

  /** The label on the Workspaces that its claim shows. The value is the shard. */
  String claimLabel() {
    return "claimed.internal.apis.kcp.io/" + id;
  }
}
