package ledger;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.ShownGrant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
          now == null || (!value.isEmpty() && !meets(now.wish(), before.status().shown())),
          "changed: %s from %s",
          now,
          old);
      Holder holder = before.holder();
      long until = simulation.millis() + policy.coolSeconds() * 1000L;
      cooling.add(new Freed(holder.workspace(), holder.name(), outerOf(before), until - 10));
    }
    if (!value.isEmpty()) {
      String due = owed.remove(now.holder().uid());
      check(due == null || due.equals(value), "renumbered: %s, whose predecessor had %s", now, due);
      checkGrant(now.holder().workspace(), value, now);
      if (isNested(now)) {
        Span parent = outerOf(now);
        check(
            parent.contains(Span.of(value)) && !parent.reserves(Span.of(value)),
            "misplaced: %s",
            now);
      } else if (policy.kind() == LeaseKind.SUBNET) {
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
        .filteredOn(entry -> !isRetained(entry))
        .map(entry -> entry.holderId() + " " + entry.value())
        .containsExactlyInAnyOrderElementsOf(
            allocated.stream()
                .map(lease -> lease.holder().uid() + " " + lease.status().shown().value())
                .toList());
    for (Lease lease : server.leases.values()) {
      String value = lease.status().shown().value();
      boolean contested = !value.isEmpty() && !lease.status().allocated();
      List<Lease> rivals = value.isEmpty() ? List.of() : rivalsOf(lease);
      check(
          contested
              ? !rivals.isEmpty()
              : rivals.stream().noneMatch(rival -> rival.status().allocated()),
          "conflict: %s beside %s",
          lease,
          rivals);
      check(!lease.status().reason().isEmpty(), "unserved: %s", lease);
      if (!contested && (value.isEmpty() || !meets(lease.wish(), lease.status().shown()))) {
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
      List<Lease> rivals = whose instanceof Lease lease ? rivalsOf(lease) : showing(span, whose);
      List<Lease> children =
          keeping(span).filter(child -> !child.holder().workspace().equals(workspace)).toList();
      check(children.isEmpty(), "given away: %s %s around %s", whose, value, children);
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
    boolean nested = !wish.parent().isEmpty();
    long usual = nested ? 1 : policy.unit();
    long size =
        requested != null
            ? requested.size()
            : wish.length() == 0 ? usual : 1L << (32 - wish.length());
    Span around = nested ? blockOfParent(lease) : policy.open();
    boolean allowed =
        nested
            ? around != null
                && size < around.size()
                && policy.open().contains(around)
                && showing(policy.open(), lease).stream()
                            .filter(other -> isNested(other) && isBeside(other, lease))
                            .count()
                        + retained()
                            .filter(entry -> entry.nested() && entry.isBeside(lease.holder()))
                            .count()
                    < Policy.NESTED_QUOTA
            : size <= 1L << (32 - policy.shortest())
                && policy.limitsOn(lease.holder().workspace()).entrySet().stream()
                    .allMatch(
                        limit ->
                            used(limit.getKey(), lease)
                                    + retainedBy(limit.getKey())
                                    + policy.cost(new Span(0, size))
                                <= limit.getValue());
    return allowed
        && !hasChildren(lease)
        && around
            .parts(size)
            .filter(span -> requested == null || requested.equals(span))
            .filter(span -> !nested || !around.reserves(span))
            .anyMatch(span -> isFree(span, nested ? around : null, lease));
  }

  /** Whatever contains the parent's block is no obstacle inside it. */
  private boolean isFree(Span span, Span parent, Lease lease) {
    Stream<Span> taken =
        Stream.of(
                showing(span, lease).stream().map(Judge::spanOf),
                keeping(span).filter(child -> !child.equals(lease)).map(Judge::outerOf),
                retained().map(entry -> Span.of(entry.value().toString())))
            .flatMap(spans -> spans);
    return taken.noneMatch(
        other -> other.overlaps(span) && (parent == null || !other.contains(parent)));
  }

  private Span blockOfParent(Lease child) {
    Lease parent = server.leases.get(child.holder().workspace() + "/" + child.wish().parent());
    return parent == null || parent.equals(child) || !parent.status().allocated()
        ? null
        : spanOf(parent);
  }

  boolean hasChildren(Lease lease) {
    return !lease.status().shown().isEmpty()
        && keeping(spanOf(lease))
            .anyMatch(child -> isBeside(child, lease) && spanOf(lease).contains(outerOf(child)));
  }

  /** Whether a record that no lease shows is there for the sake of a nested value. */
  private boolean isRetained(LeaseRecord entry) {
    Span span = Span.of(entry.value().toString());
    return entry.holder() != null
        && showing(span, null).stream()
            .noneMatch(
                lease ->
                    lease.holder().uid().equals(entry.holderId()) && spanOf(lease).equals(span))
        && SimulatedServer.records(server.pages, true).stream()
            .anyMatch(
                child -> entry.value().equals(child.within()) && child.isBeside(entry.holder()));
  }

  private Stream<LeaseRecord> retained() {
    return SimulatedServer.records(server.pages, true).stream().filter(this::isRetained);
  }

  private long retainedBy(String owner) {
    return retained()
        .filter(entry -> !entry.nested() && entry.holder().workspace().startsWith(owner))
        .map(entry -> Span.of(entry.value().toString()))
        .filter(policy.open()::contains)
        .mapToLong(policy::cost)
        .sum();
  }

  private long used(String owner, Lease except) {
    return showing(policy.open(), except).stream()
        .filter(lease -> !isNested(lease) && lease.holder().workspace().startsWith(owner))
        .mapToLong(lease -> policy.cost(spanOf(lease)))
        .sum();
  }

  /** The leases that show an overlapping value, and of which neither is nested in the other. */
  private List<Lease> rivalsOf(Lease lease) {
    return showing(spanOf(lease), lease).stream()
        .filter(other -> !isInside(lease, other) && !isInside(other, lease))
        .toList();
  }

  private static boolean isInside(Lease child, Lease other) {
    return isNested(child) && isBeside(child, other) && spanOf(other).contains(outerOf(child));
  }

  private static boolean isBeside(Lease one, Lease other) {
    return one.holder().workspace().equals(other.holder().workspace());
  }

  static boolean isNested(Lease lease) {
    return !lease.status().shown().within().isEmpty();
  }

  private static Span spanOf(Lease lease) {
    return Span.of(lease.status().shown().value());
  }

  /** What a lease keeps from other workspaces: its value, or all of its parent's. */
  private static Span outerOf(Lease lease) {
    return isNested(lease) ? Span.of(lease.status().shown().within()) : spanOf(lease);
  }

  /** The nested leases whose parent's block overlaps a span. */
  private Stream<Lease> keeping(Span span) {
    return server.leases.values().stream()
        .filter(lease -> isNested(lease) && outerOf(lease).overlaps(span));
  }

  private List<Lease> showing(Span span, Object except) {
    return server.leases.values().stream()
        .filter(lease -> !lease.equals(except) && !lease.status().shown().isEmpty())
        .filter(lease -> Span.of(lease.status().shown().value()).overlaps(span))
        .toList();
  }

  private static boolean meets(Wish wish, ShownGrant shown) {
    return wish.parent().equals(shown.parent())
        && (wish.value().isEmpty()
            ? wish.length() == 0 || shown.value().endsWith("/" + wish.length())
            : Span.of(wish.value()).equals(Span.of(shown.value())));
  }

  private static void check(boolean holds, String format, Object... arguments) {
    if (!holds) {
      throw new AssertionError(format.formatted(arguments));
    }
  }
}
