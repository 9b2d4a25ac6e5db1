package alloc;

import static java.util.Objects.requireNonNull;

import alloc.Page.Range;
import alloc.Removals.Cause;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  /** The page that lists the ranges. */
  public static final String ROOT = Geometry.ROOT;

  public static final int SEAL_PAGES = Geometry.SEAL_PAGES;

  /** A page with the version that it was read at, or that a write of it is conditional on. */
  public record Versioned(Page page, @Nullable String version) {}

  /** A page to write, and how many edits that commits. */
  public record Write(Page page, @Nullable String version, int edits) {}

  private final List<Range> wanted;
  private final Listener listener;
  private final Sheets sheets = new Sheets();
  private final Geometry geometry = sheets.geometry;
  private final Records records;
  private final Removals removals;

  /** Pages that do not exist, and that the server has refused to create. */
  private final Set<Sheet> refused = new HashSet<>();

  /** Sealed records that the first read found in only some of their pages. */
  private final List<Entry> torn = new ArrayList<>();

  private Map<Integer, Range> recalled = Map.of();
  private boolean damaged;
  private int writesOut;
  private boolean covered;

  Book(List<Range> wanted, Listener listener) {
    this.wanted = new ArrayList<>(wanted);
    this.listener = listener;
    records = new Records(sheets, listener);
    removals = new Removals(sheets, records, this::put);
  }

  // What the store reports.

  public Map<Integer, Range> ranges() {
    return geometry.ranges();
  }

  /** Has lost ranges get their old numbers again, which a late write of a page may still bear. */
  public void recall(Map<Integer, Range> ranges) {
    recalled = ranges;
  }

  /** Takes the first, consistent read of all pages. */
  public void load(List<Versioned> pages) {
    pages.forEach(read -> geometry.learn(read.page()));
    geometry.recall(recalled);
    pages.forEach(read -> adopt(read.page(), read.version()));
    dropSeals(id -> true);
    for (Entry entry : records.drafted()) {
      if (entry.sealed()
          && entry.id().equals(sheets.sealing(entry).seals.get(entry.sealKey()))
          && !isStoredEverywhere(entry)) {
        // A grant in one of its other pages would not meet it, so it must be recorded afresh.
        torn.add(entry);
        damaged = true;
        removals.begin(entry, null, false, Cause.TORN);
      }
    }
    Overlaps.check(
        grants().stream().filter(entry -> !isDoomed(entry)).toList(),
        entry -> geometry.pagesOf(entry.value()).get(0));
    coverPools();
  }

  /** The page as it was last read or written; its serial is 0 if it has never been seen. */
  public Page stored(String name) {
    return sheets.named(name).stored;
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

  /**
   * Returns the changed pages that are not being written and that the test lets through.
   *
   * @param time the least serial, so that a page which was lost does not count up from where an old
   *     copy of it may yet be found ahead
   */
  public List<Write> flush(int most, Predicate<String> mayWrite, Instant time) {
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
                Math.max(sheet.stored.serial() + 1, time.toEpochMilli()),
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
    refused.remove(sheet);
    sheet.restoring.removeIf(
        entry -> page.entries().containsKey(entry.id()) || !sheet.entries.containsKey(entry.id()));
    records.store(sheet, page, version);
    revertIfWithdrawn(sheet);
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
    if (actual != null) {
      read(actual.page(), requireNonNull(actual.version()));
    }
    revertIfWithdrawn(sheet);
    removals.continueAt(sheet);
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
    revertIfWithdrawn(sheet);
  }

  /** The same for a write that is forbidden. If it was to create a page, grants go elsewhere. */
  public void forbidden(String name) {
    Sheet sheet = sheets.named(name);
    if (sheet.version == null && !geometry.rangeOf(name).isEmpty()) {
      refused.add(sheet);
      sheet.withdrawn = true;
    }
    failed(name);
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

  /**
   * Whether a value has pages. If not, a range for it is added to the root. Only the root tells,
   * since a page names its own range and not the earlier ones that go before it.
   */
  boolean cover(Block value) {
    boolean has = false;
    for (Range range : sheets.named(ROOT).stored.ranges().values()) {
      has |= range.block().contains(value);
    }
    if (!has && wanted.stream().noneMatch(range -> range.block().contains(value))) {
      wanted.add(Geometry.rangeAround(value));
      coverPools();
    }
    return has;
  }

  /** Whether the first read found that pages were missing or of different ages. */
  boolean wasDamaged() {
    return damaged;
  }

  /** The records that lost some of their copies, once. They are being removed. */
  List<Entry> takeTorn() {
    List<Entry> all = List.copyOf(torn);
    torn.clear();
    return all;
  }

  /** The grants and reservations in the drafts. */
  List<Entry> drafted() {
    return records.drafted();
  }

  /** Those of them that overlap a value. */
  List<Entry> overlapping(Block value) {
    return sheets.of(value).stream()
        .flatMap(sheet -> sheet.entries.values().stream())
        .filter(entry -> !entry.cooling() && entry.value().overlaps(value))
        .distinct()
        .toList();
  }

  /** The parts of a block whose pages exist, while the server refuses to create more; else none. */
  List<Block> partsWithPages(Block block) {
    List<Block> parts = new ArrayList<>(0);
    BigInteger at = block.first();
    for (int i = 0; !refused.isEmpty() && i < Geometry.PAGES_PER_RANGE; i++) {
      Block first = new Block(block.family(), at, block.family().bits());
      if (!block.contains(first) || !cover(block)) {
        break;
      }
      Block stripe = geometry.stripeOf(first);
      if (sheets.of(first).get(0).version != null) {
        parts.add(stripe.contains(block) ? block : stripe);
      }
      at = stripe.last().add(BigInteger.ONE);
    }
    return parts;
  }

  boolean hasRecordPages() {
    return sheets.all().stream()
        .anyMatch(sheet -> sheet.version != null && !sheet.name.equals(Geometry.ROOT));
  }

  /** Says that this replica has gained workspaces, whose former owner may have writes out. */
  void gained() {
    sheets.all().forEach(sheet -> sheet.sendsBeforeGain = sheet.sends);
  }

  /**
   * Whether no former owner's write can still remove a record. If one can, the page that makes the
   * record count is written again, which either fences that write off or meets it.
   */
  boolean fence(Entry entry) {
    Sheet sheet = entry.sealed() ? sheets.sealing(entry) : sheets.of(entry.value()).get(0);
    boolean fenced = sheet.confirmed > sheet.sendsBeforeGain;
    if (!fenced && sheet.sent == null) {
      sheets.dirty.add(sheet);
    }
    return fenced;
  }

  /**
   * Drops what was decided, and is not stored yet, about records that another replica now answers
   * for. Later decisions may rest on it, so each draft that has any is thrown away whole.
   */
  void withdraw(Predicate<Entry> lost) {
    Set<Sheet> affected = new LinkedHashSet<>(removals.withdraw(lost));
    records.sealing.values().stream().filter(lost).map(sheets::sealing).forEach(affected::add);
    sheets.all().stream()
        .filter(sheet -> (sheet.sent != null || sheets.dirty.contains(sheet)) && sheet.edits(lost))
        .forEach(affected::add);
    for (Sheet sheet : affected) {
      sheet.withdrawn = true;
      revertIfWithdrawn(sheet);
    }
  }

  boolean isWide(Block value) {
    return geometry.pagesOf(value).size() > 1;
  }

  /** The version of this record that counts, if one does. */
  @Nullable Entry recorded(Entry entry) {
    return records.recorded(entry);
  }

  boolean isDoomed(Entry entry) {
    return removals.has(entry.id());
  }

  /** Whether a page could not be written at the last try. */
  public boolean isFailing(String page) {
    return sheets.named(page).failing;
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

  /** The ids that seal pages name, of records that have not been seen yet. */
  public Set<Long> unseenSeals() {
    Set<Long> ids = new HashSet<>(0);
    for (int page = 0; page < Geometry.SEAL_PAGES; page++) {
      if (lagsBehind(page)) {
        ids.addAll(sheets.named(Geometry.sealPage(page)).unseen);
      }
    }
    return ids;
  }

  /**
   * Removes those of these seals whose record is still unknown after a consistent read of all
   * pages. Records are written before their seal and removed after it, so those were lost.
   */
  public void dropSeals(Predicate<Long> ids) {
    for (int page = 0; page < Geometry.SEAL_PAGES; page++) {
      Sheet sheet = sheets.named(Geometry.sealPage(page));
      if (sheet.seals.values().removeIf(id -> ids.test(id) && !records.knows(id))) {
        sheets.dirty.add(sheet);
        damaged = true;
      }
    }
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
    return id != null && !removals.has(id);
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
    removals.begin(entry, cooling, foreign, Cause.FREED);
  }

  /** Puts back a cooling record that the ledger has lost, unless its value is taken by then. */
  void restore(Entry cooling) {
    sheets.of(cooling.value()).get(0).restoring.add(cooling);
    put(cooling);
  }

  /** Removes a cooling record in the same write as the grant that takes its place. */
  void replace(Entry cooling) {
    sheets.edit(sheets.of(cooling.value()).get(0), cooling.id(), null);
    records.review(cooling);
  }

  /** Ends a cooling record, which leaves its page when that is next written. */
  void expire(Entry cooling) {
    Sheet sheet = sheets.of(cooling.value()).get(0);
    sheet.draft(cooling.id(), null);
    sheet.expired.add(cooling.id());
    sheet.restoring.remove(cooling);
    records.review(cooling);
  }

  /** The reservations of other replicas, or of a crashed one, that do not count yet. */
  List<Entry> foreignReservations() {
    return records.foreignReservations().filter(entry -> !isDoomed(entry)).toList();
  }

  /** Removes such a reservation, unless its seal lands before our next write of that page. */
  void abandon(Entry reservation, @Nullable Entry cooling) {
    removals.begin(reservation, cooling, true, Cause.UNSEALED);
  }

  private boolean isStoredEverywhere(Entry entry) {
    return sheets.of(entry.value()).stream()
        .allMatch(sheet -> sheet.stored.entries().containsKey(entry.id()));
  }

  private Page returned(Sheet sheet) {
    Page page = requireNonNull(sheet.sent);
    sheet.sent = null;
    writesOut--;
    return page;
  }

  /** Takes each grant that needs several writes its next step, now that this page is stored. */
  private void advance(Page stored) {
    for (Entry entry : stored.entries().values()) {
      if (!records.sealing.containsKey(entry.id())) {
        continue;
      }
      Sheet seals = sheets.sealing(entry);
      if (!entry.id().equals(seals.seals.get(entry.sealKey())) && isStoredEverywhere(entry)) {
        seals.seals.put(entry.sealKey(), entry.id());
        sheets.touch(seals);
      }
    }
    removals.continueAt(sheets.named(stored.name()));
  }

  /** Replaces a draft by what someone stored. */
  private void adopt(Page page, @Nullable String version) {
    Sheet sheet = sheets.named(page.name());
    sheets.checkFiling(page);
    records.checkIds(page);
    refused.remove(sheet);
    redraft(sheet, page);
    records.store(sheet, page, version);
    resume(sheet);
  }

  private void revertIfWithdrawn(Sheet sheet) {
    if (sheet.withdrawn && sheet.sent == null) {
      redraft(sheet, sheet.stored);
      if (sheet.failing) {
        // Only another version of the page fences off a write whose outcome is unknown.
        sheets.dirty.add(sheet);
      }
      resume(sheet);
    }
  }

  /** Makes a draft equal to a page. What the draft had added is lost, and says so. */
  private void redraft(Sheet sheet, Page page) {
    List<Entry> touched = new ArrayList<>(page.entries().values());
    for (Entry drafted : List.copyOf(sheet.entries.values())) {
      if (!page.entries().containsKey(drafted.id())) {
        sheet.draft(drafted.id(), null);
        touched.add(drafted);
      }
    }
    page.entries()
        .forEach((id, entry) -> sheet.draft(id, sheet.expired.contains(id) ? null : entry));
    // A range that was added since may have given a doomed record one more page.
    page.entries().keySet().stream().filter(removals::has).forEach(sheet.doomed::add);
    sheet.seals.clear();
    sheet.seals.putAll(page.seals());
    sheet.unseen.clear();
    page.seals().values().stream().filter(id -> !records.knows(id)).forEach(sheet.unseen::add);
    sheet.edits = 0;
    sheet.withdrawn = false;
    sheets.dirty.remove(sheet);
    touched.forEach(records::review);
  }

  /**
   * After a draft was replaced: aborts the reservations that it carried, and goes on with the rest.
   */
  private void resume(Sheet sheet) {
    for (Entry entry : List.copyOf(records.sealing.values())) {
      boolean lostCopy =
          sheets.of(entry.value()).contains(sheet) && !sheet.entries.containsKey(entry.id());
      if (lostCopy || sheets.sealing(entry).equals(sheet)) {
        records.sealing.remove(entry.id());
        removals.begin(entry, null, false, Cause.UNSEALED);
        listener.aborted(entry);
      }
    }
    advance(sheet.stored);
    sheet.restoring.removeIf(
        cooling ->
            sheet.entries.values().stream()
                .anyMatch(each -> each.value().overlaps(cooling.value())));
    sheet.restoring.forEach(this::put);
  }

  private void coverPools() {
    Sheet root = sheets.named(Geometry.ROOT);
    Map<Integer, Range> needed = geometry.extendedBy(wanted);
    covered |= needed.equals(root.stored.ranges());
    if (root.sent == null && !needed.equals(root.stored.ranges())) {
      sheets.dirty.add(root);
    }
  }
}
