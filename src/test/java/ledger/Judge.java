package ledger;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.Holder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import ledger.Policy.Span;
import ledger.SimulatedServer.Lease;

/**
 * Holds each version of each simulated lease to the promises. It uses none of the allocator's
 * logic.
 */
final class Judge implements SimulatedServer.Watch {
  private record Freed(String workspace, String name, Span span, long until) {}

  /** The host-side keys that are known to hold a value. */
  final Map<LeaseKey, String> hostKeys = new HashMap<>();

  /** By uid, the value that a lease which was made again is to get. */
  final Map<String, String> owed = new HashMap<>();

  Policy policy;

  /** False once the ledger has lost what was on its way to a status, or unseen by some replica. */
  boolean exclusive = true;

  /** False once a loss or a change of pools may have put a workspace past a quota. */
  boolean withinQuota = true;

  /** False once a loss or a change of pools may have cost cooling records. */
  boolean cools = true;

  private final Simulation simulation;
  private final SimulatedServer server;
  private final List<Freed> cooling = new ArrayList<>();

  Judge(Simulation simulation, SimulatedServer server, Policy policy) {
    this.simulation = simulation;
    this.server = server;
    this.policy = policy;
    server.watches.add(this);
  }

  @Override
  public void lease(Lease before, Lease now) {
    String old = before == null ? "" : before.status().shown().value();
    String value = now == null ? "" : now.status().shown().value();
    if (old.equals(value)) {
      if (exclusive && now != null && before != null && before.status().allocated()) {
        // An older ledger can bring back a host-side key, of which nothing says that it has ended.
        boolean besideHost =
            SimulatedServer.records(server.pages, true).stream()
                .anyMatch(
                    entry ->
                        entry.holder() == null
                            && Span.of(entry.value().toString()).overlaps(Span.of(value)));
        check(now.status().allocated() || besideHost, "changed: %s is no longer Allocated", now);
      }
      return;
    } else if (!old.isEmpty()) {
      check(
          now == null || (!value.isEmpty() && !meets(now.wish(), old)),
          "changed: %s from %s",
          now,
          old);
      Holder holder = before.holder();
      long until = simulation.millis() + policy.coolSeconds() * 1000L;
      cooling.add(new Freed(holder.workspace(), holder.name(), Span.of(old), until - 10));
    }
    if (!value.isEmpty()) {
      String due = owed.remove(now.holder().uid());
      check(due == null || due.equals(value), "renumbered: %s, whose predecessor had %s", now, due);
      checkGrant(now.holder().workspace(), value, now);
      if (policy.kind() == LeaseKind.SUBNET) {
        checkQuota(now);
      }
    }
  }

  void acquired(LeaseKey key, String value) {
    String known = hostKeys.get(key);
    check(
        known == null || known.equals(value) || !exclusive,
        "changed: %s from %s to %s",
        key,
        known,
        value);
    if (known == null) {
      checkGrant("c:x", value, key);
      hostKeys.put(key, value);
    }
  }

  /** Once all is calm: the ledger equals the leases, and whatever fits is granted. */
  void checkRest() {
    assertThat(SimulatedServer.records(server.pages, false)).as("reservations").isEmpty();
    List<Lease> allocated =
        server.leases.values().stream().filter(lease -> lease.status().allocated()).toList();
    assertThat(SimulatedServer.records(server.pages, true))
        .as("leaked or missing records")
        .map(entry -> entry.holderId() + " " + entry.value())
        .containsExactlyInAnyOrderElementsOf(
            allocated.stream()
                .map(lease -> lease.holder().uid() + " " + lease.status().shown().value())
                .toList());
    for (Lease lease : server.leases.values()) {
      String value = lease.status().shown().value();
      boolean contested = !value.isEmpty() && !lease.status().allocated();
      List<Lease> rivals = value.isEmpty() ? List.of() : showing(Span.of(value), lease);
      check(
          contested
              ? !rivals.isEmpty()
              : rivals.stream().noneMatch(rival -> rival.status().allocated()),
          "conflict: %s beside %s",
          lease,
          rivals);
      check(!lease.status().reason().isEmpty(), "unserved: %s", lease);
      if (!contested && (value.isEmpty() || !meets(lease.wish(), value))) {
        check(!fits(lease), "unserved: %s fits", lease);
      } else if (!contested) {
        check(lease.status().reason().equals("Allocated"), "unserved: %s is not Ready", lease);
      }
    }
  }

  /** Whether a live lease or the host has a port, and so listens on it. */
  boolean isListenedOn(String port) {
    return hostKeys.containsValue(port) || !showing(Span.of(port), null).isEmpty();
  }

  private void checkGrant(String workspace, String value, Object whose) {
    Span span = Span.of(value);
    if (exclusive) {
      List<Lease> rivals = showing(span, whose);
      check(rivals.isEmpty(), "overlap: %s %s beside %s", whose, value, rivals);
      hostKeys.forEach(
          (key, held) ->
              check(!Span.of(held).overlaps(span), "overlap: %s beside %s %s", whose, key, held));
    }
    cooling.removeIf(freed -> freed.until() < simulation.millis());
    for (Freed freed : cooling) {
      if (freed.span().overlaps(span) && freed.workspace().equals(workspace)) {
        // The workspace has taken it back, so an heir may come too late.
        owed.values().removeIf(due -> Span.of(due).overlaps(span));
      } else if (freed.span().overlaps(span)) {
        check(!cools, "cut short: %s has %s of %s", whose, value, freed);
      }
    }
  }

  private void checkQuota(Lease lease) {
    policy
        .limitsOn(lease.holder().workspace())
        .forEach(
            (owner, limit) ->
                // A workspace's own quota rests on one replica at a time, which late writes get
                // past.
                check(
                    !withinQuota || owner.length() > 1 || used(owner, null) <= limit,
                    "quota: %s is past %d",
                    lease,
                    limit));
  }

  /** Tries every aligned value in turn. */
  private boolean fits(Lease lease) {
    Wish wish = lease.wish();
    Span requested = wish.value().isEmpty() ? null : Span.of(wish.value());
    long size =
        requested != null
            ? requested.size()
            : wish.length() == 0 ? policy.unit() : 1L << (32 - wish.length());
    boolean affordable =
        policy.limitsOn(lease.holder().workspace()).entrySet().stream()
            .allMatch(
                limit -> used(limit.getKey(), lease) + size / policy.unit() <= limit.getValue());
    Span pool = policy.open();
    return affordable
        && LongStream.iterate(
                pool.first(), first -> first < pool.first() + pool.size(), first -> first + size)
            .mapToObj(first -> new Span(first, size))
            .anyMatch(
                span ->
                    (requested == null || requested.equals(span))
                        && showing(span, lease).isEmpty());
  }

  private long used(String owner, Lease except) {
    return showing(policy.open(), except).stream()
        .filter(lease -> lease.holder().workspace().startsWith(owner))
        .mapToLong(lease -> Span.of(lease.status().shown().value()).size() / policy.unit())
        .sum();
  }

  private List<Lease> showing(Span span, Object except) {
    return server.leases.values().stream()
        .filter(lease -> !lease.equals(except) && !lease.status().shown().isEmpty())
        .filter(lease -> Span.of(lease.status().shown().value()).overlaps(span))
        .toList();
  }

  static boolean meets(Wish wish, String value) {
    return wish.value().isEmpty()
        ? wish.length() == 0 || value.endsWith("/" + wish.length())
        : Span.of(wish.value()).equals(Span.of(value));
  }

  private static void check(boolean holds, String format, Object... arguments) {
    if (!holds) {
      throw new AssertionError(format.formatted(arguments));
    }
  }
}
