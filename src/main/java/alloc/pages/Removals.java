package alloc.pages;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The records on their way out. A two-phase one loses its commit marker first and its copies after.
 * Each is removed again from whatever page brings it back, until no write can, or it is withdrawn.
 */
final class Removals {
  /** Why a record is removed. */
  enum Cause {
    /** Its holder is gone or has left it, which only the workspace's replica may decide. */
    FREED,
    /**
     * It is a prepared record that nobody will commit, and stays if its commit marker lands after
     * all.
     */
    ABANDONED,
    /** Some of its copies are lost. */
    TORN
  }

  /** With a fence, that send of the record's marker page must land before its copies may go. */
  private record Removal(
      LeaseRecord entry, @Nullable LeaseRecord cooling, long fence, Cause cause) {}

  private final Drafts drafts;
  private final RecordIndex records;

  private final Map<Long, Removal> removing = new HashMap<>();

  Removals(Drafts drafts, RecordIndex records) {
    this.drafts = drafts;
    this.records = records;
  }

  boolean has(Long id) {
    return removing.containsKey(id);
  }

  /** Starts a removal. With {@code foreign}, another replica may be about to commit the record. */
  void begin(LeaseRecord entry, @Nullable LeaseRecord cooling, boolean foreign, Cause cause) {
    Removal removal =
        new Removal(entry, cooling, foreign ? drafts.markerPageOf(entry).sends + 1 : 0, cause);
    if (!continueRemoval(removal)) {
      removing.put(entry.id(), removal);
      pagesOf(entry).forEach(draft -> draft.removing.add(entry.id()));
    }
  }

  /** Takes the removals that wait for a page their next step, now that there is news of it. */
  void continueAt(PageDraft draft) {
    draft.removing.removeIf(
        id ->
            removing.computeIfPresent(
                    id, (same, removal) -> continueRemoval(removal) ? null : removal)
                == null);
  }

  /** Gives up freeing such records, and returns the pages whose drafts may have begun to. */
  List<PageDraft> withdraw(Predicate<LeaseRecord> which) {
    List<PageDraft> affected = new ArrayList<>();
    for (Removal removal : List.copyOf(removing.values())) {
      if (removal.cause() == Cause.FREED && which.test(removal.entry())) {
        removing.remove(removal.entry().id());
        affected.addAll(pagesOf(removal.entry()));
      }
    }
    return affected;
  }

  private List<PageDraft> pagesOf(LeaseRecord entry) {
    List<PageDraft> all = new ArrayList<>(drafts.of(entry));
    if (entry.needsMarker()) {
      all.add(drafts.markerPageOf(entry));
    }
    return all;
  }

  /**
   * Takes a record that is being removed as far out as is safe, and says whether it can never come
   * back.
   */
  private boolean continueRemoval(Removal removal) {
    LeaseRecord entry = removal.entry();
    if (entry.needsMarker()) {
      PageDraft markers = drafts.markerPageOf(entry);
      String key = entry.markerKey();
      if (removal.cause() == Cause.ABANDONED
          && entry.id().equals(markers.stored.markers().get(key))) {
        return true;
      } else if (markers.markers.remove(key, entry.id())
          || (markers.confirmed < removal.fence() && markers.sent == null)) {
        drafts.touch(markers);
      }
      if (markers.mayMark(key, entry.id()) || markers.confirmed < removal.fence()) {
        return false;
      }
    }
    List<PageDraft> pages = drafts.of(entry);
    boolean wasHome = pages.get(0).entries.containsKey(entry.id());
    boolean wasDrafted = pages.stream().anyMatch(draft -> draft.entries.containsKey(entry.id()));
    pages.forEach(draft -> drafts.edit(draft, entry.id(), null));
    records.review(entry);
    LeaseRecord cooling = removal.cooling();
    // If only the home copy is missing, it has been lost, or else replaced already.
    if (cooling != null && (wasHome || (wasDrafted && !pages.get(0).overlaps(entry.value())))) {
      if (!wasHome) {
        pages.get(0).restoring.add(cooling);
      }
      drafts.edit(pages.get(0), cooling.id(), cooling);
      records.review(cooling);
    }
    return pages.stream().noneMatch(draft -> draft.mayHold(entry));
  }
}
