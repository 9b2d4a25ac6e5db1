package alloc;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The values of one pool that were freed lately, and who may have them back early. */
final class Cooling {
  private static final Comparator<Entry> OLDEST_FIRST =
      Comparator.comparing((Entry entry) -> requireNonNull(entry.freedAt()))
          .thenComparing(Entry::value)
          .thenComparing(Entry::id);

  private record Lease(LeaseKey key, String name) {}

  private final Pool pool;
  private final NavigableSet<Entry> byAge = new TreeSet<>(OLDEST_FIRST);
  private final Map<String, NavigableSet<Entry>> byWorkspace = new HashMap<>();
  private final Map<Lease, Entry> byLease = new HashMap<>();
  private final BlockIndex<Entry> byValue = new BlockIndex<>();
  private final Set<String> overQuota = new LinkedHashSet<>();

  Cooling(Pool pool) {
    this.pool = pool;
  }

  void add(Entry entry) {
    byAge.add(entry);
    byValue.add(entry.value(), entry);
    byLease.merge(
        new Lease(entry.key(), entry.name()),
        entry,
        (a, b) -> OLDEST_FIRST.compare(a, b) > 0 ? a : b);
    NavigableSet<Entry> own =
        byWorkspace.computeIfAbsent(workspaceOf(entry), id -> new TreeSet<>(OLDEST_FIRST));
    own.add(entry);
    if (own.size() > pool.rules().quota()) {
      overQuota.add(workspaceOf(entry));
    }
  }

  void remove(Entry entry) {
    byAge.remove(entry);
    byValue.remove(entry.value(), entry);
    byLease.remove(new Lease(entry.key(), entry.name()), entry);
    byWorkspace.computeIfPresent(
        workspaceOf(entry), (id, own) -> own.remove(entry) && own.isEmpty() ? null : own);
  }

  /** The oldest record if its time is up. */
  @Nullable Entry expired(Instant now) {
    Entry oldest = byAge.isEmpty() ? null : byAge.first();
    return oldest != null
            && !requireNonNull(oldest.freedAt()).plus(pool.rules().coolDown()).isAfter(now)
        ? oldest
        : null;
  }

  /** The oldest record of a workspace that has more than its quota cooling, if one has. */
  @Nullable Entry surplus() {
    for (Iterator<String> each = overQuota.iterator(); each.hasNext(); each.remove()) {
      NavigableSet<Entry> own = byWorkspace.get(each.next());
      if (own != null && own.size() > pool.rules().quota()) {
        return own.first();
      }
    }
    return null;
  }

  /** The value that an earlier lease of this path, name and key had. */
  @Nullable Entry formerly(Ask ask) {
    Entry entry = byLease.get(new Lease(ask.key(), ask.name()));
    return entry != null && (isOwn(entry, ask) || (ask.verified() && isVerified(entry)))
        ? entry
        : null;
  }

  /** Whether everything that cools in a block was freed by the asker's workspace. */
  boolean yields(Block block, Ask ask) {
    return overlapping(block).stream()
        .allMatch(entry -> isOwn(entry, ask) || entry.equals(formerly(ask)));
  }

  List<Entry> overlapping(Block block) {
    return byValue.overlapping(block);
  }

  /** Longest-cooled first. */
  Collection<Entry> all() {
    return byAge;
  }

  private static boolean isOwn(Entry entry, Ask ask) {
    return (entry.holder() != null && ask.holder() != null)
        ? entry.holder().workspace().equals(ask.holder().workspace())
        : ask.verified()
            && isVerified(entry)
            && entry.key().workspace().equals(ask.key().workspace());
  }

  private static boolean isVerified(Entry entry) {
    return entry.holder() == null || entry.holder().verified();
  }

  /** Paths have colons and identities do not, so the host's values never push a tenant's out. */
  private static String workspaceOf(Entry entry) {
    return entry.holder() == null ? ":" + entry.key().workspace() : entry.holder().workspace();
  }
}
