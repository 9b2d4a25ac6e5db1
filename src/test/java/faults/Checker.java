package faults;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Judges every version of every lease, in order. It uses none of the operator's logic. */
final class Checker {
  /** The limit on the leases that name the pool {@code shared}, all in one subtree. */
  static final int SHARED_QUOTA = 3;

  /** How many blocks the pool {@code tight} has, and how long they cool. */
  static final int TIGHT_BLOCKS = 4;

  static final Duration TIGHT_COOL_DOWN = Duration.ofSeconds(3);

  /** A live lease, or with no object a host-side one. Its key ends in {@code workspace/name}. */
  private record Live(String key, JsonNode object, String value) {
    String workspace() {
      String[] parts = key.split("/");
      return parts[parts.length - 2];
    }

    String text(String pointer) {
      return object.at(pointer).asString("");
    }

    /** Whether the other may overlap what this shows, or the block that it is taken out of. */
    boolean isNestedBeside(Live other) {
      String within = text("/status/parentPrefix");
      return !within.isEmpty()
          && !other.object.isEmpty()
          && workspace().equals(other.workspace())
          && (within.equals(other.value)
              || (within.equals(other.text("/status/parentPrefix"))
                  && !overlap(value, other.value)));
    }

    /** What no stranger may have a part of. */
    String withheld() {
      return value.isEmpty() ? "" : object.at("/status/parentPrefix").asString(value);
    }

    boolean isIn(String pool) {
      return text("/spec/pool").equals(pool) && !value.isEmpty();
    }
  }

  private record Freed(String workspace, String value, Instant notBefore) {}

  private final Map<String, Live> live = new HashMap<>();
  private final Set<String> mirrors = new HashSet<>();
  private final Map<String, Instant> deletions = new HashMap<>();
  private final Map<String, Freed> cooling = new HashMap<>();
  private final List<String> violations = new ArrayList<>();
  private int grants;

  synchronized void put(String key, JsonNode object, long revision) {
    if (object.at("/metadata/labels").has("socialweb.computer/mirror")) {
      mirrors.add(key);
      return;
    }
    JsonNode status = object.path("status");
    boolean allocated = status.path("phase").asString("").equals("Allocated");
    Live now =
        new Live(
            key,
            object,
            allocated ? status.path("prefix").asString(status.path("port").asString("")) : "");
    Live before = live.remove(key);
    String old = before == null ? "" : before.value();
    if (!now.value().equals(old)) {
      // A status is written on the version that it answers, so this spec is the one that was
      // judged.
      if (!old.isEmpty() && (!allocated || meets(object.path("spec"), old))) {
        report("changed", revision, key + " from " + old + " to '" + now.value() + "'");
      }
      granted(now, revision);
    } else if (allocated
        && now.text("/status/allocatedAt").compareTo(before.text("/status/allocatedAt")) > 0) {
      report("changed", revision, key + " lost " + old + " and was granted it again");
    }
    live.put(key, now);
  }

  synchronized void putHost(String key, String value, long revision) {
    live.remove(key);
    Live now = new Live(key, Json.object(), value);
    granted(now, revision);
    live.put(key, now);
  }

  /** Call just before a lease is deleted, for its value's cool-down to be checked. */
  synchronized void deleting(String workspace, String name) {
    deletions.put(workspace + "/" + name, Instant.now());
  }

  synchronized void delete(String key) {
    mirrors.remove(key);
    Live gone = live.remove(key);
    Instant asked =
        gone == null
            ? null
            : deletions.remove(gone.workspace() + "/" + gone.text("/metadata/name"));
    if (asked != null && gone.isIn("tight")) {
      cooling.put(
          gone.value(), new Freed(gone.workspace(), gone.value(), asked.plus(TIGHT_COOL_DOWN)));
    }
  }

  /** Forgets what cools, as a ledger that is lost with no replica running does. */
  synchronized void forgetCooling() {
    deletions.clear();
    cooling.clear();
  }

  synchronized void clear() {
    live.clear();
    mirrors.clear();
    forgetCooling();
  }

  synchronized void report(String kind, long revision, String what) {
    violations.add(kind + " at " + revision + ": " + what);
  }

  synchronized List<String> violations() {
    return List.copyOf(violations);
  }

  synchronized int grants() {
    return grants;
  }

  synchronized int size() {
    return live.size() + mirrors.size();
  }

  /** The leases that neither show a grant for their present spec nor have a true reason to wait. */
  synchronized List<String> unserved() {
    return objects()
        .filter(
            lease ->
                !lease.text("/status/observedGeneration").equals(lease.text("/metadata/generation"))
                    || !isServed(lease))
        .map(
            lease ->
                lease.key()
                    + " "
                    + lease.object().path("spec")
                    + " "
                    + lease.object().path("status"))
        .toList();
  }

  /** What the live leases show, as {@code uid value}. */
  synchronized List<String> shown() {
    return objects()
        .filter(lease -> !lease.value().isEmpty())
        .map(lease -> lease.text("/metadata/uid") + " " + lease.value())
        .toList();
  }

  /** By key, the blocks that leases are taken out of, and that their parents show no more. */
  synchronized Map<String, String> orphaned() {
    return objects()
        .filter(lease -> !lease.withheld().equals(lease.value()))
        .filter(
            lease ->
                parentOf(lease).filter(parent -> parent.value().equals(lease.withheld())).isEmpty())
        .collect(Collectors.toMap(Live::key, Live::withheld));
  }

  /** The values of all live leases, by key. */
  synchronized Map<String, String> values() {
    return objects()
        .filter(lease -> !lease.value().isEmpty())
        .collect(Collectors.toMap(Live::key, Live::value));
  }

  /**
   * What a list of the ledger's ConfigMaps records as held by leases, in the form of {@link
   * #shown}.
   */
  static List<String> recorded(JsonNode pages) {
    return records(pages)
        .filter(entry -> entry.has("uid"))
        .map(entry -> entry.path("uid").asString() + " " + entry.path("value").asString())
        .toList();
  }

  /** The records that are not cooling, once each. */
  static Stream<JsonNode> records(JsonNode pages) {
    return pages
        .path("items")
        .valueStream()
        .flatMap(page -> page.at("/data/records").asString("").lines())
        .distinct()
        .map(Json.MAPPER::readTree)
        .filter(entry -> !entry.has("freedAt"));
  }

  private Stream<Live> objects() {
    return live.values().stream().filter(lease -> !lease.object().isEmpty());
  }

  private void granted(Live lease, long revision) {
    if (lease.value().isEmpty()) {
      return;
    }
    grants++;
    for (Live other : live.values()) {
      if (overlap(lease.withheld(), other.withheld())
          && !lease.isNestedBeside(other)
          && !other.isNestedBeside(lease)) {
        report(
            "overlap",
            revision,
            "%s %s, %s %s".formatted(lease.key(), lease.value(), other.key(), other.value()));
      }
    }
    if (lease.isIn("shared") && count("shared") >= SHARED_QUOTA) {
      report("past the quota", revision, lease.key());
    }
    Freed freed = cooling.remove(lease.value());
    // Grants are dated to the second.
    if (freed != null
        && !freed.workspace().equals(lease.workspace())
        && Instant.parse(lease.text("/status/allocatedAt"))
            .plusSeconds(1)
            .isBefore(freed.notBefore())) {
      report("cut short", revision, lease.key() + " has " + freed);
    }
  }

  private boolean isServed(Live lease) {
    return switch (lease.text("/status/conditions/0/reason")) {
      case "Allocated" -> meets(lease.object().path("spec"), lease.value());
      case "QuotaExceeded" ->
          lease.text("/spec/pool").equals("shared") && count("shared") >= SHARED_QUOTA;
      case "AllocateFailed" ->
          lease.text("/spec/parent").isEmpty()
              ? lease.text("/spec/pool").equals("tight") && count("tight") == TIGHT_BLOCKS
              : parentOf(lease).isEmpty();
      case "RequestedPrefixUnavailable" ->
          live.values().stream()
              .anyMatch(
                  other ->
                      !other.equals(lease) && overlap(lease.text("/spec/prefix"), other.value()));
      default -> false;
    };
  }

  private Optional<Live> parentOf(Live child) {
    return objects()
        .filter(other -> other.workspace().equals(child.workspace()) && !other.value().isEmpty())
        .filter(other -> other.text("/metadata/name").equals(child.text("/spec/parent")))
        .findAny();
  }

  private long count(String pool) {
    return live.values().stream().filter(lease -> lease.isIn(pool)).count();
  }

  private static boolean meets(JsonNode spec, String value) {
    String requested = spec.path("prefix").asString(spec.path("port").asString(""));
    return requested.isEmpty()
        ? !spec.has("prefixLength") || value.endsWith("/" + spec.path("prefixLength").asInt())
        : requested.equals(value);
  }

  private static boolean overlap(String one, String other) {
    return one.contains("/") && other.contains("/")
        ? block(one).overlaps(block(other))
        : !one.isEmpty() && one.equals(other);
  }

  private static IPAddress block(String text) {
    return new IPAddressString(text).getAddress().toPrefixBlock();
  }
}
