package alloc.pages;

import alloc.LeaseKey;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pages of commit markers. Grants that must meet, such as those of one host key, go by one
 * text, which has a page at each level and uses the first that is not full. A page becomes full by
 * a write of its own and stays so, so whoever still takes it for open meets that write. A write of
 * a marker thus costs the same however many there are.
 */
public final class MarkerPages {
  /** How many markers make a page full. Only tests use another number. */
  public static final int FULL_AT = 512;

  private final int fullAt;

  private final Drafts drafts;
  private final RecordIndex records;
  private final Removals removals;

  MarkerPages(Drafts drafts, RecordIndex records, Removals removals, int fullAt) {
    this.fullAt = fullAt;
    this.drafts = drafts;
    this.records = records;
    this.removals = removals;
  }

  /** The number of the page that takes a text's new markers. */
  public int openFor(String text) {
    int level = 0;
    while (level < PageLayout.MARKER_LEVELS - 1 && at(text, level).stored.full()) {
      level++;
    }
    return PageLayout.markerPageFor(text, level);
  }

  /**
   * If an open page has enough markers, has it written as full and returns its name, since no
   * record may be prepared for it meanwhile. Otherwise null.
   */
  public @Nullable String fillingUp(int number) {
    PageDraft draft = drafts.named(PageLayout.markerPage(number));
    if (!draft.full && !hasEnough(draft)) {
      return null;
    } else if (draft.sent == null && !draft.full && !isAwaited(draft)) {
      drafts.dirty.add(draft);
    }
    return draft.name;
  }

  /** Only a page of the last level can run out of room. */
  public boolean hasRoom(int number) {
    return drafts.named(PageLayout.markerPage(number)).hasRoomFor(100_000);
  }

  /** The page that says whether a host key has a grant: that of its record, or the open one. */
  public String pageOf(LeaseKey hostKey, List<LeaseRecord> held) {
    String markerKey = LeaseRecord.markerKeyOf(hostKey);
    List<PageDraft> chain = chainOf(hostKey.toString());
    return Stream.concat(held.stream().map(drafts::markerPageOf), chain.stream())
        .filter(draft -> draft.stored.markers().containsKey(markerKey))
        .findFirst()
        .orElse(chain.get(chain.size() - 1))
        .name;
  }

  /** Whether some record that is not being removed has this host key's marker. */
  public boolean isMarked(LeaseKey hostKey) {
    String markerKey = LeaseRecord.markerKeyOf(hostKey);
    return chainOf(hostKey.toString()).stream()
        .map(draft -> draft.markers.get(markerKey))
        .anyMatch(id -> id != null && !removals.has(id));
  }

  /** Whether a text's pages name records that have not been seen, so that a decision must wait. */
  public boolean lagsBehind(String text) {
    return chainOf(text).stream().anyMatch(this::lagsBehind);
  }

  /** The ids that any marker page names, of records that have not been seen yet. */
  public Set<Long> unseen() {
    Set<Long> ids = new HashSet<>(0);
    drafts.markerPages.stream().filter(this::lagsBehind).forEach(page -> ids.addAll(page.unseen));
    return ids;
  }

  /** Removes those of these markers whose record is unknown, and says whether there were any. */
  boolean drop(Predicate<Long> ids) {
    boolean any = false;
    for (PageDraft draft : drafts.markerPages) {
      if (draft.markers.values().removeIf(id -> ids.test(id) && !records.knows(id))) {
        drafts.dirty.add(draft);
        any = true;
      }
    }
    return any;
  }

  /** Call as a page is about to be written. */
  void fillIfDue(PageDraft draft) {
    draft.full |= !draft.full && hasEnough(draft) && !isAwaited(draft);
  }

  boolean isDrafted(LeaseRecord entry) {
    return entry.id().equals(drafts.markerPageOf(entry).markers.get(entry.markerKey()));
  }

  void draft(LeaseRecord entry) {
    PageDraft page = drafts.markerPageOf(entry);
    page.markers.put(entry.markerKey(), entry.id());
    drafts.touch(page);
  }

  private boolean hasEnough(PageDraft draft) {
    return draft.markers.size() >= fullAt
        && numberOf(draft) < PageLayout.firstAt(PageLayout.MARKER_LEVELS - 1);
  }

  /** Whether a record that we have prepared has yet to get its marker in this page. */
  private boolean isAwaited(PageDraft draft) {
    int number = numberOf(draft);
    return records.committing.values().stream()
        .anyMatch(entry -> entry.marker() == number && !isDrafted(entry));
  }

  private static int numberOf(PageDraft draft) {
    return Integer.parseInt(draft.name.substring(PageLayout.MARKERS.length()));
  }

  private boolean lagsBehind(PageDraft draft) {
    draft.unseen.removeIf(id -> records.knows(id) || !draft.markers.containsValue(id));
    return !draft.unseen.isEmpty();
  }

  /** A text's full pages, and then its open one. */
  private List<PageDraft> chainOf(String text) {
    List<PageDraft> chain = new ArrayList<>(1);
    do {
      chain.add(at(text, chain.size()));
    } while (chain.size() < PageLayout.MARKER_LEVELS && chain.get(chain.size() - 1).stored.full());
    return chain;
  }

  private PageDraft at(String text, int level) {
    return drafts.named(PageLayout.markerPage(PageLayout.markerPageFor(text, level)));
  }
}
