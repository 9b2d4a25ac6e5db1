package alloc;

import static java.util.Objects.requireNonNull;

import alloc.Page.Range;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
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

  /** All that is known of one id. */
  private static final class Line {
    @Nullable Entry drafted;
    @Nullable Entry recorded;
  }

  /**
   * A record on its way out, which is removed again from whatever page brings it back.
   *
   * @param fence for another replica's reservation: the send of its seal page that must land first
   */
  private record Doom(Entry entry, @Nullable Entry cooling, long fence, boolean unlessSealed) {}

  private final List<Range> wanted;
  private final Listener listener;
  private final Geometry geometry = new Geometry();
  private final Map<String, Sheet> sheets = new HashMap<>();
  private final Set<Sheet> dirty = new LinkedHashSet<>();
  private final Map<Long, Line> lines = new HashMap<>();
  private final Map<Long, Entry> sealing = new LinkedHashMap<>();
  private final Map<Long, Doom> doomed = new HashMap<>();
  private final Set<Long> reservations = new HashSet<>();
  private int writesOut;
  private boolean covered;

  Book(List<Range> wanted, Listener listener) {
    this.wanted = wanted;
    this.listener = listener;
  }

  // What the store reports.

  /** Takes the first, consistent read of all pages. */
  public void load(List<Versioned> pages) {
    pages.forEach(read -> geometry.learn(read.page()));
    pages.forEach(read -> adopt(read.page(), read.version()));
    Overlaps.check(grants(), entry -> geometry.pagesOf(entry.value()).get(0));
    for (Sheet sheet : List.copyOf(sheets.values())) {
      // Records are written before their seal and removed after it, so these were lost.
      if (sheet.seals.values().removeIf(id -> !lines.containsKey(id))) {
        dirty.add(sheet);
      }
    }
    coverPools();
  }

  /** Takes a version of a page that is not being written. An older one is ignored. */
  public void read(Page page, String version) {
    Sheet sheet = sheet(page.name());
    if (page.serial() >= sheet.stored.serial() && !version.equals(sheet.version)) {
      geometry.learn(page);
      adopt(page, version);
      coverPools();
    }
  }

  /** The page was deleted, so it will be written again from memory. */
  public void deleted(String name) {
    Sheet sheet = sheet(name);
    sheet.version = null;
    dirty.add(sheet);
  }

  /** Returns the changed pages that are not being written and that the test lets through. */
  public List<Write> flush(int most, Predicate<String> mayWrite) {
    List<Write> writes = new ArrayList<>();
    for (Iterator<Sheet> each = dirty.iterator(); each.hasNext() && writes.size() < most; ) {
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
    Sheet sheet = sheet(name);
    Page page = returned(sheet);
    sheet.confirmed = sheet.sends;
    geometry.learn(page);
    store(sheet, page, version);
    if (name.equals(Geometry.ROOT)) {
      coverPools();
    }
    advance(page);
  }

  /** The write met another version, which is this one; or null if there is no such page. */
  public void conflicted(String name, @Nullable Versioned actual) {
    Sheet sheet = sheet(name);
    returned(sheet);
    dirty.add(sheet);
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
    Sheet sheet = sheet(name);
    Page page = returned(sheet);
    sheet.doubted.addAll(page.entries().keySet());
    sheet.doubted.addAll(page.seals().values());
    sheet.failing = true;
    dirty.add(sheet);
  }

  /** The grants that count. */
  public List<Entry> grants() {
    return lines.values().stream().map(line -> line.recorded).filter(Objects::nonNull).toList();
  }

  /** Whether there is nothing to write and no write is out. */
  public boolean idle() {
    return dirty.isEmpty() && sealing.isEmpty() && writesOut == 0;
  }

  // What the allocator asks and does.

  /** Whether the stored ranges cover every pool, so that grants have a page. */
  public boolean covered() {
    return covered;
  }

  boolean rootFailing() {
    return sheet(Geometry.ROOT).failing;
  }

  boolean hasRecordPages() {
    return sheets.values().stream()
        .anyMatch(sheet -> sheet.version != null && !sheet.name.equals(Geometry.ROOT));
  }

  boolean isWide(Block value) {
    return geometry.pagesOf(value).size() > 1;
  }

  /** The version of this record that counts, if one does. */
  @Nullable Entry recorded(Entry entry) {
    Line line = lines.get(entry.id());
    return line == null ? null : line.recorded;
  }

  boolean isDoomed(Entry entry) {
    return doomed.containsKey(entry.id());
  }

  /** Whether a page that this record needs could not be written at the last try. */
  public boolean isFailing(Entry entry) {
    return (entry.sealed() && sealSheet(entry).failing)
        || sheetsOf(entry.value()).stream().anyMatch(sheet -> sheet.failing);
  }

  /**
   * Whether the seal page names records that have not been seen yet, so that a decision must wait.
   */
  boolean lagsBehind(int sealPage) {
    Sheet sheet = sheet(Geometry.sealPage(sealPage));
    sheet.unseen.removeIf(id -> lines.containsKey(id) || !sheet.seals.containsValue(id));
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
    Long id = sheet(Geometry.sealPage(sealPage)).seals.get(sealKey);
    return id != null && !doomed.containsKey(id);
  }

  /** Null if the value's pages can take this many more bytes; else the blocks that they cover. */
  @Nullable Block fullAround(Block value, int bytes) {
    return sheetsOf(value).stream().allMatch(sheet -> sheet.hasRoomFor(bytes))
        ? null
        : geometry.stripeOf(value);
  }

  boolean hasRoomForSeal(int sealPage) {
    return sheet(Geometry.sealPage(sealPage)).hasRoomFor(100_000);
  }

  /** Adds a record, or changes one that has this id. */
  void put(Entry entry) {
    if (entry.sealed() && !lines.containsKey(entry.id())) {
      sealing.put(entry.id(), entry);
    }
    List<Sheet> pages = sheetsOf(entry.value());
    for (Sheet sheet : entry.cooling() ? pages.subList(0, 1) : pages) {
      edit(sheet, entry.id(), entry);
    }
    review(entry);
  }

  /** Removes a grant for good, leaving a cooling record in its place if one is given. */
  void free(Entry entry, @Nullable Entry cooling) {
    boolean foreign = sealing.remove(entry.id()) == null && reservations.contains(entry.id());
    doom(new Doom(entry, cooling, foreign ? sealSheet(entry).sends + 1 : 0, false));
  }

  /** Removes a cooling record; unless {@code now}, only when its page is next written. */
  void drop(Entry cooling, boolean now) {
    Sheet sheet = sheetsOf(cooling.value()).get(0);
    if (sheet.draft(cooling.id(), null) && now) {
      dirty.add(sheet);
    }
    review(cooling);
  }

  /** The reservations of other replicas, or of a crashed one, that do not count yet. */
  List<Entry> foreignReservations() {
    return reservations.stream()
        .filter(id -> !sealing.containsKey(id) && !doomed.containsKey(id))
        .map(id -> requireNonNull(requireNonNull(lines.get(id)).drafted))
        .toList();
  }

  /** Removes such a reservation, unless its seal lands before our next write of that page. */
  void abandon(Entry reservation) {
    doom(new Doom(reservation, null, sealSheet(reservation).sends + 1, true));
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
      sheetsOf(entry.value()).forEach(sheet -> sheet.doomed.add(entry.id()));
      if (entry.sealed()) {
        sealSheet(entry).doomed.add(entry.id());
      }
    }
  }

  /** Takes each grant that needs several writes its next step, now that this page is stored. */
  private void advance(Page stored) {
    for (Entry entry : stored.entries().values()) {
      if (!sealing.containsKey(entry.id())) {
        continue;
      }
      Sheet seals = sealSheet(entry);
      if (!entry.id().equals(seals.seals.get(entry.sealKey()))
          && sheetsOf(entry.value()).stream()
              .allMatch(sheet -> sheet.stored.entries().containsKey(entry.id()))) {
        seals.seals.put(entry.sealKey(), entry.id());
        touch(seals);
      }
    }
    retireAt(sheet(stored.name()));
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
      Sheet seals = sealSheet(entry);
      String key = entry.sealKey();
      if (doom.unlessSealed() && entry.id().equals(seals.stored.seals().get(key))) {
        return true;
      } else if (seals.seals.remove(key, entry.id())
          || (seals.confirmed < doom.fence() && seals.sent == null)) {
        touch(seals);
      }
      if (seals.maySeal(key, entry.id()) || seals.confirmed < doom.fence()) {
        return false;
      }
    }
    List<Sheet> pages = sheetsOf(entry.value());
    boolean wasHome = pages.get(0).entries.containsKey(entry.id());
    pages.forEach(sheet -> edit(sheet, entry.id(), null));
    review(entry);
    if (wasHome && doom.cooling() != null) {
      put(doom.cooling());
    }
    return pages.stream().noneMatch(sheet -> sheet.mayHold(entry));
  }

  /** Replaces a draft by what someone stored. What the draft had added is lost, and says so. */
  private void adopt(Page page, @Nullable String version) {
    Sheet sheet = sheet(page.name());
    checkFiling(page);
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
    page.seals().values().stream().filter(id -> !lines.containsKey(id)).forEach(sheet.unseen::add);
    sheet.edits = 0;
    dirty.remove(sheet);
    touched.forEach(this::review);
    store(sheet, page, version);
    for (Entry entry : List.copyOf(sealing.values())) {
      boolean lostCopy =
          sheetsOf(entry.value()).contains(sheet) && !sheet.entries.containsKey(entry.id());
      if (lostCopy || sealSheet(entry).equals(sheet)) {
        free(entry, null);
        listener.aborted(entry);
      }
    }
    advance(page);
  }

  private void checkFiling(Page page) {
    for (Entry entry : page.entries().values()) {
      List<String> pages = geometry.pagesOf(entry.value());
      boolean spans = entry.sealed() && !entry.cooling();
      if (!(spans ? pages.contains(page.name()) : pages.indexOf(page.name()) == 0)) {
        throw new LedgerException(
            page.name(), "its record of " + entry.value() + " belongs in another page");
      }
    }
    // A reservation may overlap a grant for a moment; it will never be sealed.
    Overlaps.check(
        page.entries().values().stream()
            .filter(entry -> !entry.sealed() && !entry.cooling())
            .toList(),
        entry -> page.name());
  }

  private void store(Sheet sheet, Page page, @Nullable String version) {
    Page before = sheet.stored;
    sheet.stored = page;
    sheet.version = version;
    sheet.failing = false;
    sheet.doubted.clear();
    forDifferences(before.entries(), page.entries(), this::review);
    forDifferences(
        before.seals(),
        page.seals(),
        id -> {
          Line line = lines.get(id);
          if (line != null) {
            review(requireNonNull(line.drafted == null ? line.recorded : line.drafted));
          }
        });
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

  /** Works out again what is drafted and what counts under one id, and tells the listener. */
  private void review(Entry any) {
    Long id = any.id();
    List<Sheet> pages = sheetsOf(any.value());
    Entry drafted = null;
    for (int i = 0; i < pages.size() && drafted == null; i++) {
      drafted = pages.get(i).entries.get(id);
    }
    Entry stored = pages.get(0).stored.entries().get(id);
    boolean counts =
        stored != null
            && !stored.cooling()
            && (!stored.sealed()
                || id.equals(sealSheet(stored).stored.seals().get(stored.sealKey())));
    Line line = lines.computeIfAbsent(id, unused -> new Line());
    Entry wasDrafted = line.drafted;
    Entry wasRecorded = line.recorded;
    line.drafted = drafted;
    line.recorded = counts ? stored : null;
    if (drafted == null && !counts) {
      lines.remove(id);
    }
    if (drafted != null && drafted.sealed() && !counts) {
      reservations.add(id);
    } else if (any.sealed()) {
      reservations.remove(id);
    }
    if (counts) {
      sealing.remove(id);
    }
    if (!Objects.equals(wasDrafted, drafted)) {
      listener.drafted(wasDrafted, drafted);
    }
    if (!Objects.equals(wasRecorded, line.recorded)) {
      listener.recorded(wasRecorded, line.recorded);
    }
  }

  private void coverPools() {
    Sheet root = sheet(Geometry.ROOT);
    Map<Integer, Range> needed = geometry.extendedBy(wanted);
    covered = needed.size() == geometry.ranges().size();
    if (root.sent == null && !needed.equals(root.stored.ranges())) {
      dirty.add(root);
    }
  }

  private void edit(Sheet sheet, Long id, @Nullable Entry entry) {
    if (sheet.draft(id, entry)) {
      touch(sheet);
    }
  }

  private void touch(Sheet sheet) {
    sheet.edits++;
    dirty.add(sheet);
  }

  private List<Sheet> sheetsOf(Block value) {
    List<String> names = geometry.pagesOf(value);
    return names.size() == 1
        ? List.of(sheet(names.get(0)))
        : names.stream().map(this::sheet).toList();
  }

  private Sheet sealSheet(Entry entry) {
    return sheet(Geometry.sealPage(entry.seal()));
  }

  private Sheet sheet(String name) {
    return sheets.computeIfAbsent(name, Sheet::new);
  }
}
