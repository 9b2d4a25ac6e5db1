package kube.kcp;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import tools.jackson.databind.JsonNode;

/**
 * What is kept of an APIBinding.
 *
 * @param shard the address of the shard that showed it
 * @param created its creationTimestamp
 * @param hint the path that it gives its workspace, which the workspace's owner can forge
 * @param showsChildren whether it has accepted the claim on all of its Workspaces
 * @param schemas for each kind that it serves, as {@code plural.group}, its schema's name; for one
 *     that it claims, nothing
 */
record KcpBinding(
    String export,
    String shard,
    String uid,
    long created,
    boolean ready,
    boolean deleting,
    String hint,
    boolean showsChildren,
    Map<String, String> schemas) {
  static final Comparator<KcpBinding> OLDEST_FIRST =
      Comparator.comparing(KcpBinding::created).thenComparing(KcpBinding::uid);

  /** A hint describes its workspace in keys and logs. A home workspace's may hold an address. */
  private static final Pattern PRINTABLE = Pattern.compile("[\\w.:@+-]{1," + Kcp.MAX_PATH + "}");

  /** {@code share} returns one instance for equal maps, which thousands of bindings have. */
  static KcpBinding of(
      String export, String root, ObjectVersion object, UnaryOperator<Map<String, String>> share) {
    JsonNode json = object.tree();
    Map<String, String> schemas = new HashMap<>();
    json.at("/status/boundResources")
        .forEach(bound -> schemas.put(kindOf(bound), bound.at("/schema/name").asString("")));
    JsonNode claims = json.at("/status/appliedPermissionClaims");
    claims.forEach(claim -> schemas.putIfAbsent(kindOf(claim), ""));
    String hint = json.at("/metadata/annotations").path("kcp.io/path").asString("");
    return new KcpBinding(
        export,
        Endpoints.shardOf(root),
        object.uid(),
        Instant.parse(json.at("/metadata/creationTimestamp").asString()).getEpochSecond(),
        Kcp.isTrue(json, "Ready"),
        object.deleting(),
        PRINTABLE.matcher(hint).matches() ? hint.intern() : object.key().workspace(),
        claims
            .valueStream()
            .filter(Kcp::isWorkspaceClaim)
            .anyMatch(claim -> claim.at("/selector/matchAll").asBoolean(false)),
        share.apply(Map.copyOf(schemas)));
  }

  /** A binding counts from when it is first ready until it is gone. */
  KcpBinding after(KcpBinding earlier) {
    return ready || !earlier.ready
        ? this
        : new KcpBinding(export, shard, uid, created, true, deleting, hint, showsChildren, schemas);
  }

  private static String kindOf(JsonNode entry) {
    String group = entry.path("group").asString("");
    return entry.path("resource").asString("") + (group.isEmpty() ? "" : "." + group);
  }
}
