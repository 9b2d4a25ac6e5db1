package replicas;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import kube.client.ObjectVersion;
import tools.jackson.databind.JsonNode;
import util.Buckets;

/** The other replicas, as the last list of Leases showed them. Confined to one context. */
final class Peers {
  /** Expiry goes by when this process first saw the version, so no two clocks are compared. */
  private record Peer(ObjectVersion lease, Optional<ReplicaRecord> claims, long expires) {}

  private final Duration usualDuration;
  private final String scope;
  private Map<String, Peer> byName = new HashMap<>();

  Peers(Duration usualDuration, String scope) {
    this.scope = scope;
    this.usualDuration = usualDuration;
  }

  void listed(List<ObjectVersion> leases, long now) {
    Map<String, Peer> before = byName;
    byName = new HashMap<>();
    for (ObjectVersion lease : leases) {
      Peer peer = before.get(lease.key().name());
      if (peer == null || !peer.lease().version().equals(lease.version())) {
        JsonNode json = lease.tree();
        int seconds = json.at("/spec/leaseDurationSeconds").asInt((int) usualDuration.toSeconds());
        peer = new Peer(lease, ReplicaRecord.in(json), now + Duration.ofSeconds(seconds).toNanos());
      }
      byName.put(lease.key().name(), peer);
    }
  }

  /** The Leases that have run out, and those of earlier holders of a seat, if one is given. */
  List<ObjectVersion> dead(long now, Optional<String> seat) {
    return byName.values().stream()
        .filter(
            peer ->
                now - peer.expires() >= 0
                    || (seat.isPresent() && seat.equals(peer.claims().map(ReplicaRecord::seat))))
        .map(Peer::lease)
        .toList();
  }

  void forget(String name) {
    byName.remove(name);
  }

  /** Whether a version of a Lease says more than that its replica is still alive. */
  boolean isNews(ObjectVersion lease) {
    Peer known = byName.get(lease.key().name());
    return known == null || !known.claims().equals(ReplicaRecord.in(lease.tree()));
  }

  List<Member> members() {
    return byName.values().stream()
        .map(
            peer ->
                Member.of(
                    peer.lease().key().name(),
                    peer.lease()
                        .tree()
                        .at("/metadata/annotations")
                        .path(ReplicaLeases.PLACE)
                        .asString(""),
                    peer.claims().map(ReplicaRecord::buckets).orElse(Map.of())))
        .toList();
  }

  List<String> unreadable() {
    return byName.values().stream()
        .filter(peer -> peer.claims().isEmpty())
        .map(peer -> peer.lease().key().name())
        .toList();
  }

  /** The claims of those that run a controller, by replica. */
  Map<String, ReplicaRecord> running(String controller) {
    Map<String, ReplicaRecord> running = new HashMap<>();
    byName.forEach(
        (name, peer) ->
            peer.claims()
                .filter(claims -> claims.buckets().containsKey(controller))
                .ifPresent(claims -> running.put(name, claims)));
    return running;
  }

  /** Those of them that share buckets with this replica. */
  Set<String> sharing(String controller) {
    Map<String, ReplicaRecord> running = running(controller);
    running.values().removeIf(claims -> order(claims) != 0);
    return running.keySet();
  }

  /** The scopes whose workspaces this replica must leave to the others that run a controller. */
  Set<String> scopesAhead(String controller) {
    return running(controller).values().stream()
        .filter(claims -> order(claims) < 0)
        .map(ReplicaRecord::scope)
        .collect(Collectors.toSet());
  }

  /**
   * The buckets in which another replica may be working on one of our workspaces. An unreadable one
   * may be in any. With {@code anyScope}, scopes do not keep replicas apart.
   */
  BitSet taken(String controller, boolean anyScope) {
    BitSet taken = unreadable().isEmpty() ? new BitSet() : Buckets.all();
    for (ReplicaRecord claims : running(controller).values()) {
      boolean yields = claims.yields().getOrDefault(controller, Set.of()).contains(scope);
      if (anyScope || order(claims) == 0 || (order(claims) > 0 && !yields)) {
        taken.or(requireNonNull(claims.buckets().get(controller)));
      }
    }
    return taken;
  }

  private int order(ReplicaRecord other) {
    return other.scope().isEmpty() ? 0 : other.scope().compareTo(scope);
  }
}
