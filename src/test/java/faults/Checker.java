package faults;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kube.Json;
import tools.jackson.databind.JsonNode;

/** Judges every version of every SubnetLease, in order. It uses none of the operator's logic. */
final class Checker {
  /**
   * A live lease.
   *
   * @param wish its spec, less what only describes the grant
   * @param askedAt the generation at which the wish last changed
   * @param grantedAt the generation for which its value was first shown
   */
  private record Live(JsonNode object, JsonNode wish, long askedAt, String value, long grantedAt) {}

  private final Map<String, Live> live = new HashMap<>();
  private final List<String> violations = new ArrayList<>();
  private int grants;

  synchronized void put(String key, JsonNode object, long revision) {
    Live before = live.remove(key);
    JsonNode wish = object.deepCopy().withObject("/spec").without("purpose");
    long askedAt =
        before != null && before.wish().equals(wish)
            ? before.askedAt()
            : object.at("/metadata/generation").asLong();
    boolean allocated = object.at("/status/phase").asString("").equals("Allocated");
    String value = allocated ? object.at("/status/prefix").asString() : "";
    String old = before == null ? "" : before.value();
    long grantedAt = before == null ? 0 : before.grantedAt();
    if (!value.equals(old)) {
      // A grant can first be shown under a later edit that it does not meet, which then moves it.
      boolean asked = askedAt > grantedAt || !old.endsWith(wish.path("prefixLength").asString(""));
      if (!old.isEmpty() && (value.isEmpty() || !asked)) {
        violations.add("changed at %d: %s from %s to '%s'".formatted(revision, key, old, value));
      }
      live.forEach(
          (other, lease) -> {
            if (overlap(value, lease.value())) {
              violations.add(
                  "overlap at %d: %s %s, %s %s"
                      .formatted(revision, key, value, other, lease.value()));
            }
          });
      grantedAt = object.at("/status/observedGeneration").asLong(0);
      grants++;
    }
    live.put(key, new Live(object, wish, askedAt, value, grantedAt));
  }

  synchronized void delete(String key) {
    live.remove(key);
  }

  synchronized List<String> violations() {
    return List.copyOf(violations);
  }

  synchronized int grants() {
    return grants;
  }

  /** The leases that do not show a grant for their present spec. */
  synchronized List<String> unserved() {
    return live.values().stream()
        .map(Live::object)
        .filter(
            lease ->
                !lease.at("/status/conditions/0/status").asString("").equals("True")
                    || lease.at("/status/observedGeneration").asLong(0)
                        != lease.at("/metadata/generation").asLong())
        .map(lease -> lease.at("/metadata/name") + " " + lease.path("status"))
        .toList();
  }

  /** What the live leases show, as {@code uid value}. */
  synchronized List<String> shown() {
    return live.values().stream()
        .map(lease -> lease.object().at("/metadata/uid").asString() + " " + lease.value())
        .toList();
  }

  /** What a list of the ledger's ConfigMaps records as held, in the same form. */
  static List<String> recorded(JsonNode pages) {
    return pages
        .path("items")
        .valueStream()
        .flatMap(page -> page.at("/data/records").asString("").lines())
        .map(Json.MAPPER::readTree)
        .filter(entry -> !entry.has("freedAt"))
        .map(entry -> entry.path("uid").asString() + " " + entry.path("value").asString())
        .toList();
  }

  private static boolean overlap(String one, String other) {
    return !one.isEmpty() && !other.isEmpty() && block(one).overlaps(block(other));
  }

  private static IPAddress block(String text) {
    return new IPAddressString(text).getAddress().toPrefixBlock();
  }
}
