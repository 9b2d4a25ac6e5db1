package kube;

import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The other replicas, as the last list of Leases showed them. Confined to one context. */
final class Peers {
  /** Expiry goes by when this process first saw the version, so no two clocks are compared. */
  private record Peer(Stored lease, Optional<ReplicaClaims> claims, long expires) {}

  private final Duration usualDuration;
  private Map<String, Peer> byName = new HashMap<>();

  Peers(Duration usualDuration) {
    this.usualDuration = usualDuration;
  }

  void listed(List<Stored> leases, long now) {
    Map<String, Peer> before = byName;
    byName = new HashMap<>();
    for (Stored lease : leases) {
      Peer peer = before.get(lease.key().name());
      if (peer == null || !peer.lease().version().equals(lease.version())) {
        JsonNode json = lease.tree();
        int seconds = json.at("/spec/leaseDurationSeconds").asInt((int) usualDuration.toSeconds());
        peer = new Peer(lease, ReplicaClaims.in(json), now + Duration.ofSeconds(seconds).toNanos());
      }
      byName.put(lease.key().name(), peer);
    }
  }

  /** The Leases that have run out, and those of earlier holders of a seat, if one is given. */
  List<Stored> dead(long now, Optional<String> seat) {
    return byName.values().stream()
        .filter(
            peer ->
                now - peer.expires() >= 0
                    || (seat.isPresent() && seat.equals(peer.claims().map(ReplicaClaims::seat))))
        .map(Peer::lease)
        .toList();
  }

  void forget(String name) {
    byName.remove(name);
  }

  /** Whether a version of a Lease says more than that its replica is still alive. */
  boolean isNews(Stored lease) {
    Peer known = byName.get(lease.key().name());
    return known == null || !known.claims().equals(ReplicaClaims.in(lease.tree()));
  }

  List<String> unreadable() {
    return byName.values().stream()
        .filter(peer -> peer.claims().isEmpty())
        .map(peer -> peer.lease().key().name())
        .toList();
  }

  /** The claims of those that run a controller, by replica. */
  Map<String, BitSet> running(String controller) {
    Map<String, BitSet> running = new HashMap<>();
    byName.forEach(
        (name, peer) ->
            peer.claims()
                .map(claims -> claims.buckets().get(controller))
                .ifPresent(buckets -> running.put(name, buckets)));
    return running;
  }

  /** The buckets that another replica may be working on. An unreadable one may be on any. */
  BitSet taken(String controller) {
    BitSet taken = unreadable().isEmpty() ? new BitSet() : Buckets.all();
    running(controller).values().forEach(taken::or);
    return taken;
  }
}
