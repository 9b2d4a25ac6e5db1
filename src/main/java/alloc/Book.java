package alloc;

import static java.util.Objects.requireNonNull;

import alloc.Page.Range;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The ledger's pages in memory. Changes go into drafts, and {@link #flush} hands out each changed
 * page for one compare-and-swap. A page that someone else has written replaces its draft whole.
 *
 * <p>Most grants lie in one page and count once that is stored. One that must meet others in
 * further pages (a wide block, a host key, a shared quota) is first stored in every page that it
 * covers, where it only reserves, and counts once a seal page names it. Freeing goes the other way.
 * Any foreign write of the seal page aborts the attempt, so whoever finds an abandoned reservation
 * can fence it off by writing that page.
 */
public final class Book {
  /** Told of changes as they happen. It must not call back into the book. */
  interface Listener {
    /** A record entered, left or changed in the drafts. */
    void drafted(@Nullable Entry before, @Nullable Entry after);

    /** A grant began or ceased to count, or changed. */
    void recorded(@Nullable Entry before, @Nullable Entry after);

    /** A reservation of ours will not be sealed. */
    void aborted(Entry entry);
  }

  /** A page with the version that it was read at, or that a write of it is conditional on. */
  public record Versioned(Page page, @Nullable String version) {}

  /** A page to write, and how many edits that commits. */
  public record Write(Page page, @Nullable String version, int edits) {}

  /**
   * A record on its way out, which is removed again from whatever page brings it back.
   *
   * @param fence for another replica's reservation: the send of its seal page that must land first
   */
  private record Doom(Entry entry, @Nullable Entry cooling, long fence, boolean unlessSealed) {}

  private final List<Range> wanted;
  private final Listener listener;
  private final Sheets sheets = new Sheets();
  private final Geometry geometry = sheets.geometry;
  private final Records records;
  private final Map<Long, Doom> doomed = new HashMap<>();
  private int writesOut;
  private boolean covered;

  Book(List<Range> wanted, Listener listener) {
    this.wanted = wanted;
    this.listener = listener;
    records = new Records(sheets, listener);
  }

  // What the store reports.

  /** Takes the first, consistent read of all pages. */
  public void load(List<Versioned> pages) {
    pages.forEach(read -> geometry.learn(read.page()));
    pages.forEach(read -> adopt(read.page(), read.version()));
    Overlaps.check(grants(), entry -> geometry.pagesOf(entry.value()).get(0));
    for (Sheet sheet : List.copyOf(sheets.all())) {
      // Records are written before their seal and removed after it, so these were lost.
      if (sheet.seals.values().removeIf(id -> !records.knows(id))) {
        sheets.dirty.add(sheet);
      }
    }
    coverPools();
  }

  /** Takes a version of a page that is not being written. An older one is ignored. */
  public void read(Page page, String version) {
    Sheet sheet = sheets.named(page.name());
    if (page.serial() >= sheet.stored.serial() && !version.equals(sheet.version)) {
      geometry.learn(page);
      adopt(page, version);
      coverPools();
    }
  }

  /** The page was deleted, so it will be written again from memory. */
  public void deleted(String name) {
    Sheet sheet = sheets.named(name);
    sheet.version = null;
    sheets.dirty.add(sheet);
  }

  /** Returns the changed pages that are not being written and that the test lets through. */
  public List<Write> flush(int most, Predicate<String> mayWrite) {
    List<Write> writes = new ArrayList<>();
    for (Iterator<Sheet> each = sheets.dirty.iterator(); each.hasNext() && writes.size() < most; ) {
      Sheet sheet = each.next();
      if (sheet.sent == null && mayWrite.test(sheet.name)) {
        each.remove();
        Map<Integer, Range> ranges =
            sheet.name.equals(Geometry.ROOT)
                ? geometry.extendedBy(wanted)
                : geometry.rangeOf(sheet.name);
        sheet.sent =
            new Page(
                sheet.name,
                sheet.stored.serial() + 1,
                ranges,
                Map.copyOf(sheet.entries),
                new HashMap<>(sheet.seals));
        sheet.sends++;
        writesOut++;
        writes.add(new Write(sheet.sent, sheet.version, sheet.edits));
        sheet.edits = 0;
      }
    }
    return writes;
  }

  /** The write landed. */
  public void written(String name, String version) {
    Sheet sheet = sheets.named(name);
    Page page = returned(sheet);
    sheet.confirmed = sheet.sends;
    geometry.learn(page);
    records.store(sheet, page, version);
    if (name.equals(Geometry.ROOT)) {
      coverPools();
    }
    advance(page);
  }

  /** The write met another version, which is this one; or null if there is no such page. */
  public void conflicted(String name, @Nullable Versioned actual) {
    Sheet sheet = sheets.named(name);
    returned(sheet);
    sheets.dirty.add(sheet);
    if (actual == null || actual.page().serial() < sheet.stored.serial()) {
      // Deleted, or replaced by an old copy: memory is the better record.
      sheet.version = actual == null ? null : actual.version();
    } else {
      read(actual.page(), requireNonNull(actual.version()));
    }
    retireAt(sheet);
  }

  /**
   * The write may or may not land. Its grants stay withheld, and the page is written again on the
   * same version: that either fences the first write off or meets it.
   */
  public void failed(String name) {
    Sheet sheet = sheets.named(name);
    Page page = returned(sheet);
    sheet.doubted.addAll(page.entries().keySet());
    sheet.doubted.addAll(page.seals().values());
    sheet.failing = true;
    sheets.dirty.add(sheet);
  }

  /** The grants that count. */
  public List<Entry> grants() {
    return records.counting();
  }

  /** Whether there is nothing to write and no write is out. */
  public boolean idle() {
    return sheets.dirty.isEmpty() && records.sealing.isEmpty() && writesOut == 0;
  }

  // What the allocator asks and does.

  /** Whether the stored ranges cover every pool, so that grants have a page. */
  public boolean covered() {
    return covered;
  }

  boolean rootFailing() {
    return sheets.named(Geometry.ROOT).failing;
  }

  boolean hasRecordPages() {
    return sheets.all().stream()
        .anyMatch(sheet -> sheet.version != null && !sheet.name.equals(Geometry.ROOT));
  }

  boolean isWide(Block value) {
    return geometry.pagesOf(value).size() > 1;
  }

  /** The version of this record that counts, if one does. */
  @Nullable Entry recorded(Entry entry) {
    return records.recorded(entry);
  }

  boolean isDoomed(Entry entry) {
    return doomed.containsKey(entry.id());
  }

  /** Whether a page that this record needs could not be written at the last try. */
  public boolean isFailing(Entry entry) {
    return (entry.sealed() && sheets.sealing(entry).failing)
        || sheets.of(entry.value()).stream().anyMatch(sheet -> sheet.failing);
  }

  /**
   * Whether the seal page names records that have not been seen yet, so that a decision must wait.
   */
  boolean lagsBehind(int sealPage) {
    Sheet sheet = sheets.named(Geometry.sealPage(sealPage));
    sheet.unseen.removeIf(id -> records.knows(id) || !sheet.seals.containsValue(id));
    return !sheet.unseen.isEmpty();
  }

  /** The page that says whether a host key has a grant. */
  public static String sealPageOf(String hostKey) {
    return Geometry.sealPage(Geometry.sealPageFor(hostKey));
  }

  /** Whether that page names records that have not been seen yet. */
  public boolean lagsBehind(String hostKey) {
    return lagsBehind(Geometry.sealPageFor(hostKey));
  }

  /** Whether some record that is not on its way out has this host key's seal. */
  boolean isSealed(int sealPage, String sealKey) {
    Long id = sheets.named(Geometry.sealPage(sealPage)).seals.get(sealKey);
    return id != null && !doomed.containsKey(id);
  }

  /** Null if the value's pages can take this many more bytes; else the blocks that they cover. */
  @Nullable Block fullAround(Block value, int bytes) {
    return sheets.of(value).stream().allMatch(sheet -> sheet.hasRoomFor(bytes))
        ? null
        : geometry.stripeOf(value);
  }

  boolean hasRoomForSeal(int sealPage) {
    return sheets.named(Geometry.sealPage(sealPage)).hasRoomFor(100_000);
  }

  /** Adds a record, or changes one that has this id. */
  void put(Entry entry) {
    if (entry.sealed() && !records.knows(entry.id())) {
      records.sealing.put(entry.id(), entry);
    }
    List<Sheet> pages = sheets.of(entry.value());
    for (Sheet sheet : entry.cooling() ? pages.subList(0, 1) : pages) {
      sheets.edit(sheet, entry.id(), entry);
    }
    records.review(entry);
  }

  /** Removes a grant for good, leaving a cooling record in its place if one is given. */
  void free(Entry entry, @Nullable Entry cooling) {
    boolean foreign = records.sealing.remove(entry.id()) == null && records.isReservation(entry);
    doom(new Doom(entry, cooling, foreign ? sheets.sealing(entry).sends + 1 : 0, false));
  }

  /** Removes a cooling record; unless {@code now}, only when its page is next written. */
  void drop(Entry cooling, boolean now) {
    Sheet sheet = sheets.of(cooling.value()).get(0);
    if (sheet.draft(cooling.id(), null) && now) {
      sheets.dirty.add(sheet);
    }
    records.review(cooling);
  }

  /** The reservations of other replicas, or of a crashed one, that do not count yet. */
  List<Entry> foreignReservations() {
    return records.foreignReservations().filter(entry -> !isDoomed(entry)).toList();
  }

  /** Removes such a reservation, unless its seal lands before our next write of that page. */
  void abandon(Entry reservation) {
    doom(new Doom(reservation, null, sheets.sealing(reservation).sends + 1, true));
  }

  private Page returned(Sheet sheet) {
    Page page = requireNonNull(sheet.sent);
    sheet.sent = null;
    writesOut--;
    return page;
  }

  private void doom(Doom doom) {
    if (!retire(doom)) {
      Entry entry = doom.entry();
      doomed.put(entry.id(), doom);
      sheets.of(entry.value()).forEach(sheet -> sheet.doomed.add(entry.id()));
      if (entry.sealed()) {
        sheets.sealing(entry).doomed.add(entry.id());
      }
    }
  }

  /** Takes each grant that needs several writes its next step, now that this page is stored. */
  private void advance(Page stored) {
    for (Entry entry : stored.entries().values()) {
      if (!records.sealing.containsKey(entry.id())) {
        continue;
      }
      Sheet seals = sheets.sealing(entry);
      if (!entry.id().equals(seals.seals.get(entry.sealKey()))
          && sheets.of(entry.value()).stream()
              .allMatch(sheet -> sheet.stored.entries().containsKey(entry.id()))) {
        seals.seals.put(entry.sealKey(), entry.id());
        sheets.touch(seals);
      }
    }
    retireAt(sheets.named(stored.name()));
  }

  /** Only news of one of its own pages lets a doomed record go further. */
  private void retireAt(Sheet sheet) {
    sheet.doomed.removeIf(
        id -> doomed.computeIfPresent(id, (same, doom) -> retire(doom) ? null : doom) == null);
  }

  /** Takes a doomed record as far out as is safe, and says whether it can never come back. */
  private boolean retire(Doom doom) {
    Entry entry = doom.entry();
    if (entry.sealed()) {
      Sheet seals = sheets.sealing(entry);
      String key = entry.sealKey();
      if (doom.unlessSealed() && entry.id().equals(seals.stored.seals().get(key))) {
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
      put(doom.cooling());
    }
    return pages.stream().noneMatch(sheet -> sheet.mayHold(entry));
  }

  /** Replaces a draft by what someone stored. What the draft had added is lost, and says so. */
  private void adopt(Page page, @Nullable String version) {
    Sheet sheet = sheets.named(page.name());
    sheets.checkFiling(page);
    List<Entry> touched = new ArrayList<>(page.entries().values());
    for (Entry drafted : List.copyOf(sheet.entries.values())) {
      if (!page.entries().containsKey(drafted.id())) {
        sheet.draft(drafted.id(), null);
        touched.add(drafted);
      }
    }
    page.entries().forEach(sheet::draft);
    // A range that was added since may have given a doomed record one more page.
    page.entries().keySet().stream().filter(doomed::containsKey).forEach(sheet.doomed::add);
    sheet.seals.clear();
    sheet.seals.putAll(page.seals());
    sheet.unseen.clear();
    page.seals().values().stream().filter(id -> !records.knows(id)).forEach(sheet.unseen::add);
    sheet.edits = 0;
    sheets.dirty.remove(sheet);
    touched.forEach(records::review);
    records.store(sheet, page, version);
    for (Entry entry : List.copyOf(records.sealing.values())) {
      boolean lostCopy =
          sheets.of(entry.value()).contains(sheet) && !sheet.entries.containsKey(entry.id());
      if (lostCopy || sheets.sealing(entry).equals(sheet)) {
        free(entry, null);
        listener.aborted(entry);
      }
    }
    advance(page);
  }

  private void coverPools() {
    Sheet root = sheets.named(Geometry.ROOT);
    Map<Integer, Range> needed = geometry.extendedBy(wanted);
    covered = needed.size() == geometry.ranges().size();
    if (root.sent == null && !needed.equals(root.stored.ranges())) {
      sheets.dirty.add(root);
    }
  }
}
