package alloc.pages;

import static java.util.Objects.requireNonNull;

import alloc.pages.Page.Range;
import alloc.pages.Removals.Cause;
import alloc.values.Block;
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
 * <p>Most grants lie in one page and count once that is stored. One that must meet others elsewhere
 * too (a block of several pages, a host key, a shared quota, a nested value) takes two phases: it
 * is prepared in its pages, and counts once a marker page names it. Removal goes the other way. Any
 * foreign write of the marker page aborts the attempt, so whoever finds an abandoned record can
 * fence it off by writing that page. {@code docs/architecture.md} has a diagram.
 */
public final class PageSet {
  /** Told of changes as they happen. It must not call back into the page set. */
  public interface Listener {
    /** A record entered, left or changed in the drafts. */
    void drafted(@Nullable LeaseRecord before, @Nullable LeaseRecord after);

    /** A grant began or ceased to count, or changed. */
    void recorded(@Nullable LeaseRecord before, @Nullable LeaseRecord after);

    /** A prepared record of ours will not be committed. */
    void aborted(LeaseRecord entry);

    /** A page has a new version. */
    void stored(String page);
  }

  /** A page with the version that it was read at, or that a write of it is conditional on. */
  public record Versioned(Page page, @Nullable String version) {}

  /** A page to write, and how many edits that commits. */
  public record Write(Page page, @Nullable String version, int edits) {}

  private final List<Range> wanted = new ArrayList<>();
  private final Listener listener;
  private final Drafts drafts = new Drafts();
  private final PageLayout layout = drafts.layout;
  private final RecordIndex records;
  private final Removals removals;
  private final MarkerPages markers;
  private final Filing filing;
  private final CrossChecks crossChecks;

  /** Pages that do not exist, and that the server has refused to create. */
  private final Set<PageDraft> refused = new HashSet<>();

  /** Two-phase records that the first read found in only some of their pages, or contradicted. */
  private final List<LeaseRecord> torn = new ArrayList<>();

  private Map<Integer, Range> recalled = Map.of();
  private boolean damaged;
  private int writesOut;
  private boolean loaded;
  private boolean covered;

  public PageSet(Listener listener, int markersPerPage) {
    this.listener = listener;
    records = new RecordIndex(drafts, listener);
    removals = new Removals(drafts, records);
    markers = new MarkerPages(drafts, records, removals, markersPerPage);
    filing = new Filing(drafts, records);
    crossChecks = new CrossChecks(drafts, records);
  }

  public MarkerPages markers() {
    return markers;
  }

  public Filing filing() {
    return filing;
  }

  public CrossChecks crossChecks() {
    return crossChecks;
  }

  /** Says which ranges the pools need. Those that no known one contains are added to the root. */
  public void want(List<Range> ranges) {
    wanted.clear();
    wanted.addAll(ranges);
    if (loaded) {
      coverPools();
    }
  }

  // What the store reports.

  public Map<Integer, Range> ranges() {
    return layout.ranges();
  }

  /** Has lost ranges get their old numbers again, which a late write of a page may still bear. */
  public void recall(Map<Integer, Range> ranges) {
    recalled = ranges;
  }

  /** Takes the first, consistent read of all pages. */
  public void load(List<Versioned> pages) {
    pages.forEach(read -> layout.learn(read.page()));
    layout.recall(recalled);
    pages.forEach(read -> adopt(read.page(), read.version()));
    dropMarkers(id -> true);
    Set<Long> contradicted = crossChecks.contradicted();
    for (LeaseRecord entry : records.drafted()) {
      if (entry.needsMarker()
          && markers.isDrafted(entry)
          && (!isStoredEverywhere(entry) || contradicted.contains(entry.id()))) {
        // A grant in one of its other pages would not meet it, so it must be recorded afresh.
        torn.add(entry);
        damaged = true;
        removals.begin(entry, null, false, Cause.TORN);
      }
    }
    Overlaps.check(
        grants().stream().filter(entry -> !entry.nested() && !isBeingRemoved(entry)).toList(),
        filing::homeOf);
    loaded = true;
    coverPools();
  }

  /** The page as it was last read or written; its serial is 0 if it has never been seen. */
  public Page stored(String name) {
    return drafts.named(name).stored;
  }

  /** Takes a version of a page that is not being written. An older one is ignored. */
  public void read(Page page, String version) {
    PageDraft draft = drafts.named(page.name());
    if (page.serial() >= draft.stored.serial() && !version.equals(draft.version)) {
      layout.learn(page);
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
    for (Iterator<PageDraft> each = drafts.dirty.iterator();
        each.hasNext() && writes.size() < most; ) {
      PageDraft draft = each.next();
      if (draft.sent == null && mayWrite.test(draft.name)) {
        each.remove();
        markers.fillIfDue(draft);
        Map<Integer, Range> ranges =
            draft.name.equals(PageLayout.ROOT)
                ? layout.extendedBy(wanted)
                : layout.rangeOf(draft.name);
        draft.sent =
            new Page(
                draft.name,
                Math.max(draft.stored.serial() + 1, time.toEpochMilli()),
                ranges,
                Map.copyOf(draft.entries),
                new HashMap<>(draft.markers),
                draft.full,
                draft.crossChecked);
        draft.sends++;
        writesOut++;
        writes.add(new Write(draft.sent, draft.version, draft.edits));
        draft.edits = 0;
      }
    }
    return writes;
  }

  /** The write landed. */
  public void written(String name, String version) {
    PageDraft draft = drafts.named(name);
    Page page = returned(draft);
    draft.confirmed = draft.sends;
    layout.learn(page);
    refused.remove(draft);
    draft.restoring.removeIf(
        entry -> page.entries().containsKey(entry.id()) || !draft.entries.containsKey(entry.id()));
    records.store(draft, page, version);
    revertIfWithdrawn(draft);
    if (name.equals(PageLayout.ROOT)) {
      coverPools();
    }
    advance(page);
  }

  /** The write met another version, which is this one; or null if there is no such page. */
  public void conflicted(String name, @Nullable Versioned actual) {
    PageDraft draft = drafts.named(name);
    returned(draft);
    drafts.dirty.add(draft);
    if (actual != null) {
      read(actual.page(), requireNonNull(actual.version()));
    }
    revertIfWithdrawn(draft);
    removals.continueAt(draft);
  }

  /**
   * The write may or may not land. Its grants stay withheld, and the page is written again on the
   * same version: that either fences the first write off or meets it.
   */
  public void failed(String name) {
    PageDraft draft = drafts.named(name);
    Page page = returned(draft);
    draft.doubted.addAll(page.entries().keySet());
    draft.doubted.addAll(page.markers().values());
    draft.failing = true;
    drafts.dirty.add(draft);
    revertIfWithdrawn(draft);
  }

  /** The same for a write that is forbidden. If it was to create a page, grants go elsewhere. */
  public void forbidden(String name) {
    PageDraft draft = drafts.named(name);
    if (draft.version == null && !layout.rangeOf(name).isEmpty()) {
      refused.add(draft);
      draft.withdrawn = true;
    }
    failed(name);
  }

  /** The pages of a check have been read, after it was handed out. */
  public void checked(CrossChecks.Check check) {
    List<LeaseRecord> prepared = crossChecks.take(check);
    Set<Long> rivalled = crossChecks.rivalled(prepared);
    for (LeaseRecord entry : prepared) {
      if (rivalled.contains(entry.id())) {
        abort(entry);
      } else {
        markers.draft(entry);
      }
    }
  }

  /** The grants that count. */
  public List<LeaseRecord> grants() {
    return records.counting();
  }

  /** Whether there is nothing to write and no write is out. */
  public boolean idle() {
    return drafts.dirty.isEmpty() && records.committing.isEmpty() && writesOut == 0;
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
  public boolean cover(Block value) {
    boolean has = false;
    for (Range range : drafts.named(PageLayout.ROOT).stored.ranges().values()) {
      has |= range.block().contains(value);
    }
    if (!has && wanted.stream().noneMatch(range -> range.block().contains(value))) {
      wanted.add(PageLayout.rangeAround(value));
      coverPools();
    }
    return has;
  }

  /** Whether the first read found that pages were missing or of different ages. */
  public boolean wasDamaged() {
    return damaged;
  }

  /** The records that lost some of their copies, once. They are being removed. */
  public List<LeaseRecord> takeTorn() {
    List<LeaseRecord> all = List.copyOf(torn);
    torn.clear();
    return all;
  }

  /** The grants and prepared records in the drafts. */
  public List<LeaseRecord> drafted() {
    return records.drafted();
  }

  /** The parts of a block whose pages exist, while the server refuses to create more; else none. */
  public List<Block> partsWithPages(Block block) {
    List<Block> parts = new ArrayList<>(0);
    BigInteger at = block.first();
    for (int i = 0; !refused.isEmpty() && i < PageLayout.PAGES_PER_RANGE; i++) {
      Block first = Block.single(block.family(), at);
      if (!block.contains(first) || !cover(block)) {
        break;
      }
      Block stripe = layout.stripeOf(first);
      if (drafts.of(first).get(0).version != null) {
        parts.add(stripe.contains(block) ? block : stripe);
      }
      at = stripe.last().add(BigInteger.ONE);
    }
    return parts;
  }

  public boolean hasRecordPages() {
    return drafts.all().stream()
        .anyMatch(draft -> draft.version != null && !draft.name.equals(PageLayout.ROOT));
  }

  /** Says that this replica has gained workspaces, whose former owner may have writes out. */
  public void gained() {
    drafts.all().forEach(draft -> draft.sendsBeforeGain = draft.sends);
  }

  /**
   * Whether no former owner's write can still remove a record. If one can, the page that makes the
   * record count is written again, which either fences that write off or meets it.
   */
  public boolean fence(LeaseRecord entry) {
    PageDraft draft = entry.needsMarker() ? drafts.markerPageOf(entry) : drafts.of(entry).get(0);
    boolean fenced = draft.confirmed > draft.sendsBeforeGain;
    if (!fenced && draft.sent == null) {
      drafts.dirty.add(draft);
    }
    return fenced;
  }

  /**
   * Drops what was decided, and is not stored yet, about records that another replica now answers
   * for. Later decisions may rest on it, so each draft that has any is thrown away whole.
   */
  public void withdraw(Predicate<LeaseRecord> lost) {
    Set<PageDraft> affected = new LinkedHashSet<>(removals.withdraw(lost));
    records.committing.values().stream()
        .filter(lost)
        .map(drafts::markerPageOf)
        .forEach(affected::add);
    drafts.all().stream()
        .filter(draft -> (draft.sent != null || drafts.dirty.contains(draft)) && draft.edits(lost))
        .forEach(affected::add);
    for (PageDraft draft : affected) {
      draft.withdrawn = true;
      revertIfWithdrawn(draft);
    }
  }

  /** The version of this record that counts, if one does. */
  public @Nullable LeaseRecord recorded(LeaseRecord entry) {
    return records.recorded(entry);
  }

  public boolean isBeingRemoved(LeaseRecord entry) {
    return removals.has(entry.id());
  }

  /** Whether a page could not be written at the last try. */
  public boolean isFailing(String page) {
    return drafts.named(page).failing;
  }

  /** Whether a page that this record needs could not be written at the last try. */
  public boolean isFailing(LeaseRecord entry) {
    return (entry.needsMarker() && drafts.markerPageOf(entry).failing)
        || drafts.of(entry).stream().anyMatch(draft -> draft.failing);
  }

  /**
   * Removes those of these commit markers whose record is still unknown after a consistent read of
   * all pages. Records are written before their commit marker and removed after it, so those were
   * lost.
   */
  public void dropMarkers(Predicate<Long> ids) {
    damaged |= markers.drop(ids);
  }

  /** Adds a record, or changes one that has this id. */
  public void put(LeaseRecord entry) {
    if (entry.needsMarker() && !records.knows(entry.id())) {
      records.committing.put(entry.id(), entry);
    }
    List<PageDraft> pages = drafts.of(entry);
    for (PageDraft draft : entry.cooling() ? pages.subList(0, 1) : pages) {
      drafts.edit(draft, entry.id(), entry);
    }
    records.review(entry);
  }

  /** Removes a grant for good, leaving a cooling record in its place if one is given. */
  public void free(LeaseRecord entry, @Nullable LeaseRecord cooling) {
    boolean foreign = records.committing.remove(entry.id()) == null && records.isPrepared(entry);
    removals.begin(entry, cooling, foreign, Cause.FREED);
  }

  /** Puts back a cooling record that the ledger has lost, unless its value is taken by then. */
  public void restore(LeaseRecord cooling) {
    drafts.of(cooling).get(0).restoring.add(cooling);
    put(cooling);
  }

  /** Removes a cooling record in the same write as the grant that takes its place. */
  public void replace(LeaseRecord cooling) {
    drafts.edit(drafts.of(cooling).get(0), cooling.id(), null);
    records.review(cooling);
  }

  /** Ends a cooling record, which leaves its page when that is next written. */
  public void expire(LeaseRecord cooling) {
    PageDraft draft = drafts.of(cooling).get(0);
    draft.draft(cooling.id(), null);
    draft.expired.add(cooling.id());
    draft.restoring.remove(cooling);
    records.review(cooling);
  }

  /** The prepared records of other replicas, or of a crashed one, that do not count yet. */
  public List<LeaseRecord> foreignPrepared() {
    return records.foreignPrepared().filter(entry -> !isBeingRemoved(entry)).toList();
  }

  /**
   * Removes such a prepared record, unless its commit marker lands before our next write of that
   * page.
   */
  public void abandon(LeaseRecord prepared, @Nullable LeaseRecord cooling) {
    removals.begin(prepared, cooling, true, Cause.ABANDONED);
  }

  private boolean isStoredEverywhere(LeaseRecord entry) {
    return drafts.of(entry).stream()
        .allMatch(draft -> draft.stored.entries().containsKey(entry.id()));
  }

  private Page returned(PageDraft draft) {
    Page page = requireNonNull(draft.sent);
    draft.sent = null;
    writesOut--;
    return page;
  }

  /** Takes each grant that needs several writes its next step, now that this page is stored. */
  private void advance(Page stored) {
    for (LeaseRecord entry : stored.entries().values()) {
      if (!records.committing.containsKey(entry.id())
          || markers.isDrafted(entry)
          || !isStoredEverywhere(entry)) {
        continue;
      }
      if (filing.isCrossChecked(entry)) {
        crossChecks.schedule(entry);
      } else {
        markers.draft(entry);
      }
    }
    removals.continueAt(drafts.named(stored.name()));
  }

  /** Replaces a draft by what someone stored. */
  private void adopt(Page page, @Nullable String version) {
    PageDraft draft = drafts.named(page.name());
    drafts.checkFiling(page);
    records.checkIds(page);
    refused.remove(draft);
    redraft(draft, page);
    records.store(draft, page, version);
    resume(draft);
  }

  private void revertIfWithdrawn(PageDraft draft) {
    if (draft.withdrawn && draft.sent == null) {
      redraft(draft, draft.stored);
      if (draft.failing) {
        // Only another version of the page fences off a write whose outcome is unknown.
        drafts.dirty.add(draft);
      }
      resume(draft);
    }
  }

  /** Makes a draft equal to a page. What the draft had added is lost, and says so. */
  private void redraft(PageDraft draft, Page page) {
    List<LeaseRecord> touched = new ArrayList<>(page.entries().values());
    for (LeaseRecord drafted : List.copyOf(draft.entries.values())) {
      if (!page.entries().containsKey(drafted.id())) {
        draft.draft(drafted.id(), null);
        touched.add(drafted);
      }
    }
    page.entries()
        .forEach((id, entry) -> draft.draft(id, draft.expired.contains(id) ? null : entry));
    // A range that was added since may have given a record that is being removed one more page.
    page.entries().keySet().stream().filter(removals::has).forEach(draft.removing::add);
    draft.markers.clear();
    draft.markers.putAll(page.markers());
    draft.full = page.full();
    draft.crossChecked = page.crossChecked();
    draft.unseen.clear();
    page.markers().values().stream().filter(id -> !records.knows(id)).forEach(draft.unseen::add);
    draft.edits = 0;
    draft.withdrawn = false;
    drafts.dirty.remove(draft);
    touched.forEach(records::review);
  }

  /**
   * After a draft was replaced: aborts the prepared records that it carried, and goes on with the
   * rest.
   */
  private void resume(PageDraft draft) {
    for (LeaseRecord entry : List.copyOf(records.committing.values())) {
      boolean lostCopy = drafts.of(entry).contains(draft) && !draft.entries.containsKey(entry.id());
      if (lostCopy || drafts.markerPageOf(entry).equals(draft)) {
        abort(entry);
      }
    }
    advance(draft.stored);
    draft.restoring.removeIf(cooling -> draft.overlaps(cooling.value()));
    draft.restoring.forEach(this::put);
  }

  private void abort(LeaseRecord prepared) {
    records.committing.remove(prepared.id());
    removals.begin(prepared, null, false, Cause.ABANDONED);
    listener.aborted(prepared);
  }

  private void coverPools() {
    PageDraft root = drafts.named(PageLayout.ROOT);
    Map<Integer, Range> needed = layout.extendedBy(wanted);
    covered |= !wanted.isEmpty() && needed.equals(root.stored.ranges());
    if (root.sent == null && !needed.equals(root.stored.ranges())) {
      drafts.dirty.add(root);
    }
  }
}
