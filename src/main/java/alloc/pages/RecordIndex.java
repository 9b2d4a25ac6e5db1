package alloc.pages;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.values.BlockIndex;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the pages amount to for each record: whether it is drafted, and whether it counts. */
final class RecordIndex {
  /** All that is known of one id. */
  private static final class Line {
    @Nullable LeaseRecord drafted;
    @Nullable LeaseRecord recorded;

    /** Grows with each id that this replica learns of. */
    final long order;

    Line(long order) {
      this.order = order;
    }
  }

  /** The nested grants and prepared records in the drafts, which no page finds by value. */
  final BlockIndex<LeaseRecord> nested = new BlockIndex<>();

  /** Our own prepared records, which are on their way to being committed. */
  final Map<Long, LeaseRecord> committing = new LinkedHashMap<>();

  private final Drafts drafts;
  private final PageSet.Listener listener;
  private final Map<Long, Line> lines = new HashMap<>();
  private final Set<Long> prepared = new HashSet<>();

  private long learned;

  RecordIndex(Drafts drafts, PageSet.Listener listener) {
    this.drafts = drafts;
    this.listener = listener;
  }

  boolean knows(Long id) {
    return lines.containsKey(id);
  }

  /** Whether this replica learned of one record after another, and still knows both. */
  boolean isLater(LeaseRecord entry, LeaseRecord than) {
    Line first = lines.get(than.id());
    Line second = lines.get(entry.id());
    return first != null && second != null && second.order > first.order;
  }

  /** Throws {@link LedgerException} for a page that uses the id of another value's record. */
  void checkIds(Page page) {
    for (LeaseRecord entry : page.entries().values()) {
      Line line = lines.get(entry.id());
      LeaseRecord known = line == null ? entry : requireNonNullElse(line.drafted, line.recorded);
      if (!known.value().equals(entry.value())
          || known.marker() != entry.marker()
          || !known.page().equals(entry.page())) {
        throw new LedgerException(
            page.name(), "its record of " + entry.value() + " has the id of another record");
      }
    }
  }

  /** The grants and prepared records in the drafts. */
  List<LeaseRecord> drafted() {
    return lines.values().stream()
        .map(line -> line.drafted)
        .filter(entry -> entry != null && !entry.cooling())
        .toList();
  }

  List<LeaseRecord> counting() {
    return lines.values().stream().map(line -> line.recorded).filter(Objects::nonNull).toList();
  }

  /** The version of this record that counts, if one does. */
  @Nullable LeaseRecord recorded(LeaseRecord entry) {
    Line line = lines.get(entry.id());
    return line == null ? null : line.recorded;
  }

  /** Whether the record is in its pages and lacks its commit marker. */
  boolean isPrepared(LeaseRecord entry) {
    return prepared.contains(entry.id());
  }

  Stream<LeaseRecord> foreignPrepared() {
    return prepared.stream()
        .filter(id -> !committing.containsKey(id))
        .map(id -> requireNonNull(requireNonNull(lines.get(id)).drafted));
  }

  /** Takes a page as stored, and reviews what differs from the version before. */
  void store(PageDraft draft, Page page, @Nullable String version) {
    Page before = draft.stored;
    draft.stored = page;
    draft.version = version;
    draft.failing = false;
    draft.doubted.clear();
    draft.expired.retainAll(page.entries().keySet());
    listener.stored(page.name());
    forDifferences(before.entries(), page.entries(), this::review);
    forDifferences(
        before.markers(),
        page.markers(),
        id -> {
          Line line = lines.get(id);
          if (line != null) {
            review(requireNonNull(line.drafted == null ? line.recorded : line.drafted));
          }
        });
  }

  /** Works out again what is drafted and what counts under one id, and tells the listener. */
  void review(LeaseRecord any) {
    Long id = any.id();
    List<PageDraft> pages = drafts.of(any);
    LeaseRecord drafted = null;
    for (int i = 0; i < pages.size() && drafted == null; i++) {
      drafted = pages.get(i).entries.get(id);
    }
    LeaseRecord stored = pages.get(0).stored.entries().get(id);
    boolean counts =
        stored != null
            && !stored.cooling()
            && (!stored.needsMarker()
                || id.equals(drafts.markerPageOf(stored).stored.markers().get(stored.markerKey())));
    Line line = lines.computeIfAbsent(id, unused -> new Line(learned++));
    LeaseRecord wasDrafted = line.drafted;
    LeaseRecord wasRecorded = line.recorded;
    line.drafted = drafted;
    line.recorded = counts ? stored : null;
    if (drafted == null && !counts) {
      lines.remove(id);
    }
    if (drafted != null && drafted.needsMarker() && !counts) {
      prepared.add(id);
    } else if (any.needsMarker()) {
      prepared.remove(id);
    }
    if (counts) {
      committing.remove(id);
    }
    if (!Objects.equals(wasDrafted, drafted)) {
      if (wasDrafted != null && wasDrafted.nested()) {
        nested.remove(wasDrafted.value(), wasDrafted);
      }
      if (drafted != null && drafted.nested() && !drafted.cooling()) {
        nested.add(drafted.value(), drafted);
      }
      listener.drafted(wasDrafted, drafted);
    }
    if (!Objects.equals(wasRecorded, line.recorded)) {
      listener.recorded(wasRecorded, line.recorded);
    }
  }

  /** Visits the values that are in only one of two maps, those that left first. */
  private static <K, V> void forDifferences(Map<K, V> before, Map<K, V> after, Consumer<V> action) {
    before.forEach(
        (key, value) -> {
          if (!value.equals(after.get(key))) {
            action.accept(value);
          }
        });
    after.forEach(
        (key, value) -> {
          if (!value.equals(before.get(key))) {
            action.accept(value);
          }
        });
  }
}
