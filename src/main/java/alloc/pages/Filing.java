package alloc.pages;

import alloc.values.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the page of a new record, and finds the records that a value conflicts with. */
public final class Filing {
  /** A page of nested values is left for the next once it has this many, until all have. */
  private static final int NESTED_PER_PAGE = 128;

  private final Drafts drafts;
  private final RecordIndex records;
  private int nestedPage;
  private int nestedLimit = NESTED_PER_PAGE;

  Filing(Drafts drafts, RecordIndex records) {
    this.drafts = drafts;
    this.records = records;
  }

  /** Has this replica fill other pages of nested values than the others do. */
  public void preferLane(int rank, int replicas) {
    nestedPage = rank * PageLayout.PAGES_PER_RANGE / replicas;
  }

  /** What {@link LeaseRecord#page} is to be for a new grant. */
  public String pageFor(LeaseRecord grant) {
    if (grant.nested()) {
      return nestedPageFor(grant);
    }
    return fitsWidePage(grant.value(), grant.weight()) ? PageLayout.WIDE : LeaseRecord.BY_VALUE;
  }

  /**
   * Has each page that a block covers written as cross-checked, which a grant in the wide page
   * rests on. It returns those that are not stored so yet, which only the first such grant finds.
   */
  public List<String> crossCheck(Block value) {
    List<String> left = new ArrayList<>(0);
    for (String name : drafts.layout.pagesOf(value)) {
      if (!drafts.layout.isCrossChecked(name) && !drafts.named(name).stored.crossChecked()) {
        PageDraft draft = drafts.named(name);
        if (!draft.crossChecked) {
          draft.crossChecked = true;
          drafts.dirty.add(draft);
        }
        left.add(name);
      }
    }
    return left;
  }

  /** Whether a write of the record's own page would not meet every grant that it overlaps. */
  public boolean needsTwoPhases(LeaseRecord entry) {
    return drafts.of(entry).size() > 1 || entry.nested() || isCrossChecked(entry);
  }

  public String homeOf(LeaseRecord entry) {
    return drafts.of(entry).get(0).name;
  }

  public boolean hasRoom(LeaseRecord entry, int bytes) {
    return drafts.of(entry).stream().allMatch(draft -> draft.hasRoomFor(bytes));
  }

  /** Null if a grant of the value has this many bytes of room; else the blocks that lack it too. */
  public @Nullable Block fullAround(Block value, int bytes) {
    return drafts.of(value).stream().allMatch(draft -> draft.hasRoomFor(bytes))
            || fitsWidePage(value, bytes)
        ? null
        : drafts.layout.stripeOf(value);
  }

  /** The grants and prepared records in the drafts that conflict with this one, whoever's. */
  public List<LeaseRecord> conflicting(LeaseRecord entry) {
    Stream<PageDraft> pages =
        Stream.concat(drafts.of(entry.value()).stream(), Stream.of(drafts.named(PageLayout.WIDE)));
    return Stream.concat(
            pages.flatMap(draft -> draft.entries.values().stream()),
            records.nested.overlapping(entry.value()).stream())
        .filter(other -> !other.cooling() && other.conflictsWith(entry))
        .distinct()
        .toList();
  }

  boolean isCrossChecked(LeaseRecord entry) {
    for (PageDraft draft : drafts.of(entry)) {
      if (draft.crossChecked
          || draft.name.equals(PageLayout.WIDE)
          || drafts.layout.isCrossChecked(draft.name)) {
        return true;
      }
    }
    return false;
  }

  private boolean fitsWidePage(Block value, int bytes) {
    return drafts.layout.pagesOf(value).size() > PageLayout.MOST_COPIES
        && drafts.named(PageLayout.WIDE).hasRoomFor(bytes);
  }

  /** Siblings meet in a marker page, so any page will do, and a burst shares one. */
  private String nestedPageFor(LeaseRecord grant) {
    for (int tried = 0; tried < PageLayout.PAGES_PER_RANGE; tried++) {
      PageDraft draft = drafts.named(PageLayout.NESTED + nestedPage);
      if (draft.entries.size() < nestedLimit && draft.hasRoomFor(grant.weight())) {
        return draft.name;
      }
      nestedPage = (nestedPage + 1) % PageLayout.PAGES_PER_RANGE;
    }
    nestedLimit += NESTED_PER_PAGE;
    return PageLayout.NESTED + nestedPage;
  }
}
