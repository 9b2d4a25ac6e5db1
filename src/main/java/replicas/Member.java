package replicas;

import java.util.BitSet;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import util.Buckets;

/**
 * A replica, as its Lease describes it.
 *
 * @param place its machine's or pod's name
 * @param shares for each controller that shards, the fraction of the workspaces that it serves
 * @param host whether it runs the host-bound controllers
 */
public record Member(String name, String place, SortedMap<String, Double> shares, boolean host) {
  static Member of(String name, String place, Map<String, BitSet> buckets) {
    SortedMap<String, Double> shares = new TreeMap<>();
    buckets.forEach(
        (controller, held) -> shares.put(controller, held.cardinality() / (double) Buckets.COUNT));
    Double host = shares.remove(Membership.HOST);
    return new Member(name, place, shares, host != null && host > 0);
  }
}
