package standin;

import java.util.Map;

/**
 * A call that has been routed and authorised.
 *
 * @param export the virtual workspace's; null at the base
 * @param cluster null for {@code *}
 * @param shard the one whose resourceVersions it uses
 */
record Routed(
    String verb,
    String user,
    Offer export,
    Logical cluster,
    int shard,
    Served kind,
    String namespace,
    String name,
    String subresource,
    Map<String, String> query) {

  boolean dryRun() {
    return query.containsKey("dryRun");
  }

  boolean is(Served other) {
    return kind.equals(other);
  }
}
