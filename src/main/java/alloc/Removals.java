package alloc;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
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
  private record Doom(Entry entry, @Nullable Entry cooling, long fence, Cause cause) {}

  private final Sheets sheets;
  private final Records records;
  private final Consumer<Entry> put;
  private final Map<Long, Doom> doomed = new HashMap<>();

  /** {@code put} drafts the cooling record that takes a removed one's place. */
  Removals(Sheets sheets, Records records, Consumer<Entry> put) {
    this.sheets = sheets;
    this.records = records;
    this.put = put;
  }

  boolean has(Long id) {
    return doomed.containsKey(id);
  }

  /** Starts a removal. With {@code foreign}, another replica may be about to seal the record. */
  void begin(Entry entry, @Nullable Entry cooling, boolean foreign, Cause cause) {
    Doom doom = new Doom(entry, cooling, foreign ? sheets.sealing(entry).sends + 1 : 0, cause);
    if (!retire(doom)) {
      doomed.put(entry.id(), doom);
      sheetsOf(entry).forEach(sheet -> sheet.doomed.add(entry.id()));
    }
  }

  /** Takes the removals that wait for a page their next step, now that there is news of it. */
  void continueAt(Sheet sheet) {
    sheet.doomed.removeIf(
        id -> doomed.computeIfPresent(id, (same, doom) -> retire(doom) ? null : doom) == null);
  }

  /** Gives up freeing such records, and returns the pages whose drafts may have begun to. */
  List<Sheet> withdraw(Predicate<Entry> which) {
    List<Sheet> affected = new ArrayList<>();
    for (Doom doom : List.copyOf(doomed.values())) {
      if (doom.cause() == Cause.FREED && which.test(doom.entry())) {
        doomed.remove(doom.entry().id());
        affected.addAll(sheetsOf(doom.entry()));
      }
    }
    return affected;
  }

  private List<Sheet> sheetsOf(Entry entry) {
    List<Sheet> all = new ArrayList<>(sheets.of(entry.value()));
    if (entry.sealed()) {
      all.add(sheets.sealing(entry));
    }
    return all;
  }

  /** Takes a doomed record as far out as is safe, and says whether it can never come back. */
  private boolean retire(Doom doom) {
    Entry entry = doom.entry();
    if (entry.sealed()) {
      Sheet seals = sheets.sealing(entry);
      String key = entry.sealKey();
      if (doom.cause() == Cause.UNSEALED && entry.id().equals(seals.stored.seals().get(key))) {
        return true;
      } else if (seals.seals.remove(key, entry.id())
          || (seals.confirmed < doom.fence() && seals.sent == null)) {
        sheets.touch(seals);
      }
      if (seals.maySeal(key, entry.id()) || seals.confirmed < doom.fence()) {
        return false;
      }
    }
    List<Sheet> pages = sheets.of(entry.value());
    boolean wasHome = pages.get(0).entries.containsKey(entry.id());
    pages.forEach(sheet -> sheets.edit(sheet, entry.id(), null));
    records.review(entry);
    if (wasHome && doom.cooling() != null) {
      put.accept(doom.cooling());
    }
    return pages.stream().noneMatch(sheet -> sheet.mayHold(entry));
  }
}
