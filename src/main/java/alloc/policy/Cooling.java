package alloc.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.pages.LeaseRecord;
import alloc.pages.ValueOwner;
import alloc.values.Block;
import alloc.values.BlockIndex;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The values that were freed lately, and who may have them back early. */
public final class Cooling {
  /** A cooling record, when this replica first saw it, and when it lets others have its value. */
  private record Term(LeaseRecord entry, @Nullable Pool pool, Instant seen, Instant end) {}

  /** How long a replica may take to hear of a pool in which another has freed a value. */
  private static final Duration POOL_DELAY = Duration.ofMinutes(1);

  private static final Comparator<Term> SOONEST_FIRST =
      Comparator.comparing(Term::end)
          .thenComparing(term -> term.entry().value())
          .thenComparing(term -> term.entry().id());

  /** The values of a pool that are not kept: one owner's, or with null everyone's. */
  private record Group(Pool pool, @Nullable ValueOwner owner) {}

  private final Map<Long, Term> byId = new HashMap<>();
  private final NavigableSet<Term> byEnd = new TreeSet<>(SOONEST_FIRST);
  private final Map<Group, NavigableSet<Term>> groups = new HashMap<>();
  private final Map<ValueOwner.Lease, List<LeaseRecord>> byLease = new HashMap<>();
  private final BlockIndex<LeaseRecord> byValue = new BlockIndex<>();

  /** When a record's time is up, by the clock of the replica that freed it. */
  public static Instant endOf(LeaseRecord entry, @Nullable Pool pool) {
    return requireNonNullElse(
        entry.keptUntil(), requireNonNull(entry.freedAt()).plus(timeIn(pool)));
  }

  /** Nothing cools outside the pools, where nobody could be granted it. */
  static Duration timeIn(@Nullable Pool pool) {
    return pool == null ? Duration.ZERO : pool.rules().coolDown();
  }

  /** A value cools in full from when it is seen here too, so clocks that differ shorten nothing. */
  void add(LeaseRecord entry, @Nullable Pool pool, Instant seen) {
    Instant own = entry.kept() ? seen : seen.plus(pool == null ? POOL_DELAY : timeIn(pool));
    add(new Term(entry, pool, seen, Collections.max(List.of(own, endOf(entry, pool)))));
  }

  /** Dates each value's end by its pool as it is now. Removing a pool cuts no cool-down short. */
  void usePools(Function<Block, @Nullable Pool> poolOf) {
    for (Term term : List.copyOf(byEnd)) {
      remove(term.entry());
      Pool pool = poolOf.apply(term.entry().value());
      if (pool == null) {
        add(new Term(term.entry(), null, term.seen(), term.end()));
      } else {
        add(term.entry(), pool, term.seen());
      }
    }
  }

  private void add(Term term) {
    LeaseRecord entry = term.entry();
    byId.put(entry.id(), term);
    byEnd.add(term);
    byValue.add(entry.value(), entry);
    byLease.computeIfAbsent(entry.lease(), lease -> new ArrayList<>(1)).add(entry);
    for (Group group : groupsOf(term)) {
      groups.computeIfAbsent(group, same -> new TreeSet<>(SOONEST_FIRST)).add(term);
    }
  }

  void remove(LeaseRecord entry) {
    Term term = requireNonNull(byId.remove(entry.id()));
    byEnd.remove(term);
    byValue.remove(entry.value(), entry);
    byLease.computeIfPresent(
        entry.lease(), (lease, own) -> own.remove(entry) && own.isEmpty() ? null : own);
    for (Group group : groupsOf(term)) {
      groups.computeIfPresent(group, (same, all) -> all.remove(term) && all.isEmpty() ? null : all);
    }
  }

  /** A record whose time is up, if there is one. */
  public @Nullable LeaseRecord expired(Instant now) {
    return byEnd.isEmpty() || byEnd.first().end().isAfter(now) ? null : byEnd.first().entry();
  }

  /** What earlier leases of this workspace, name and key had, latest first. */
  List<LeaseRecord> formerly(LeaseRequest request, ValidWish wanted) {
    List<LeaseRecord> named = byLease.isEmpty() ? null : byLease.get(request.lease());
    return named == null
        ? List.of()
        : named.stream()
            .filter(entry -> request.succeeds(entry, wanted))
            .sorted(
                Comparator.comparing((LeaseRecord entry) -> requireNonNull(entry.freedAt()))
                    .thenComparing(LeaseRecord::time)
                    .reversed())
            .toList();
  }

  /**
   * Whether all that cools in a block was freed by the requester's workspace, and is kept for no
   * other.
   */
  public boolean yields(Block block, @Nullable Block within, LeaseRequest request) {
    return overlapping(block, within).stream().allMatch(entry -> yields(entry, request));
  }

  /** The same for an heir, whose predecessor had the value in spite of what was freed before. */
  boolean yieldsToHeir(LeaseRecord former, LeaseRequest request) {
    Instant freed = requireNonNull(former.freedAt());
    return overlapping(former.value(), former.within()).stream()
        .allMatch(
            entry -> yields(entry, request) || !requireNonNull(entry.freedAt()).isAfter(freed));
  }

  private static boolean yields(LeaseRecord entry, LeaseRequest request) {
    return request.owner().isKnown()
        && (entry.kept()
            ? entry.lease().equals(request.lease())
            : entry.owner().equals(request.owner()));
  }

  /** What cools in a block at one level: inside a parent's block, or with null at the top. */
  public List<LeaseRecord> overlapping(Block block, @Nullable Block within) {
    List<LeaseRecord> all = byValue.overlapping(block);
    all.removeIf(entry -> !Objects.equals(entry.within(), within));
    return all;
  }

  /** A pool's values that are not kept, soonest first: one owner's, or with null everyone's. */
  Iterable<LeaseRecord> in(Pool pool, @Nullable ValueOwner owner) {
    Set<Term> terms = groups.getOrDefault(new Group(pool, owner), Collections.emptyNavigableSet());
    return () -> terms.stream().map(Term::entry).iterator();
  }

  int countIn(Pool pool, ValueOwner owner) {
    return groups.getOrDefault(new Group(pool, owner), Collections.emptyNavigableSet()).size();
  }

  public List<LeaseRecord> all() {
    return byEnd.stream().map(Term::entry).toList();
  }

  private static List<Group> groupsOf(Term term) {
    Pool pool = term.pool();
    return pool == null || term.entry().kept() || term.entry().nested()
        ? List.of()
        : List.of(new Group(pool, null), new Group(pool, term.entry().owner()));
  }
}
