package alloc.pages;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The records on their way out. A sealed one loses its seal first and its copies after. Each is
 * removed again from whatever page brings it back, until no write can, or it is withdrawn.
 */
final class Removals {
  /** Why a record is removed. */
  enum Cause {
    /** Its holder is gone or has left it, which only the workspace's replica may decide. */
    FREED,
    /** It is a reservation that nobody will seal, and stays if its seal lands after all. */
    UNSEALED,
    /** Some of its copies are lost. */
    TORN
  }

  /** With a fence, that send of the record's seal page must land before its copies may go. */
  private record Doom(LeaseRecord entry, @Nullable LeaseRecord cooling, long fence, Cause cause) {}

  private final Drafts drafts;
  private final RecordIndex records;

  private final Map<Long, Doom> doomed = new HashMap<>();

  Removals(Drafts drafts, RecordIndex records) {
    this.drafts = drafts;
    this.records = records;
  }

  boolean has(Long id) {
    return doomed.containsKey(id);
  }

  /** Starts a removal. With {@code foreign}, another replica may be about to seal the record. */
  void begin(LeaseRecord entry, @Nullable LeaseRecord cooling, boolean foreign, Cause cause) {
    Doom doom = new Doom(entry, cooling, foreign ? drafts.sealing(entry).sends + 1 : 0, cause);
    if (!retire(doom)) {
      doomed.put(entry.id(), doom);
      sheetsOf(entry).forEach(draft -> draft.doomed.add(entry.id()));
    }
  }

  /** Takes the removals that wait for a page their next step, now that there is news of it. */
  void continueAt(PageDraft draft) {
    draft.doomed.removeIf(
        id -> doomed.computeIfPresent(id, (same, doom) -> retire(doom) ? null : doom) == null);
  }

  /** Gives up freeing such records, and returns the pages whose drafts may have begun to. */
  List<PageDraft> withdraw(Predicate<LeaseRecord> which) {
    List<PageDraft> affected = new ArrayList<>();
    for (Doom doom : List.copyOf(doomed.values())) {
      if (doom.cause() == Cause.FREED && which.test(doom.entry())) {
        doomed.remove(doom.entry().id());
        affected.addAll(sheetsOf(doom.entry()));
      }
    }
    return affected;
  }

  private List<PageDraft> sheetsOf(LeaseRecord entry) {
    List<PageDraft> all = new ArrayList<>(drafts.of(entry.value()));
    if (entry.sealed()) {
      all.add(drafts.sealing(entry));
    }
    return all;
  }

  /** Takes a doomed record as far out as is safe, and says whether it can never come back. */
  private boolean retire(Doom doom) {
    LeaseRecord entry = doom.entry();
    if (entry.sealed()) {
      PageDraft seals = drafts.sealing(entry);
      String key = entry.sealKey();
      if (doom.cause() == Cause.UNSEALED && entry.id().equals(seals.stored.seals().get(key))) {
        return true;
      } else if (seals.seals.remove(key, entry.id())
          || (seals.confirmed < doom.fence() && seals.sent == null)) {
        drafts.touch(seals);
      }
      if (seals.maySeal(key, entry.id()) || seals.confirmed < doom.fence()) {
        return false;
      }
    }
    List<PageDraft> pages = drafts.of(entry.value());
    boolean wasHome = pages.get(0).entries.containsKey(entry.id());
    boolean wasDrafted = pages.stream().anyMatch(draft -> draft.entries.containsKey(entry.id()));
    pages.forEach(draft -> drafts.edit(draft, entry.id(), null));
    records.review(entry);
    LeaseRecord cooling = doom.cooling();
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
