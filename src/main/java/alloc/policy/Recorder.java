package alloc.policy;

import alloc.pages.Filing;
import alloc.pages.LeaseRecord;
import alloc.pages.MarkerPages;
import alloc.pages.PageLayout;
import alloc.pages.PageSet;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns decisions into drafts: files a grant with the commit marker that it needs, and cools a
 * freed one. A record that nested values are taken out of is retained, and ends when the last has
 * gone.
 */
public final class Recorder {
  /** How long a record is kept for an heir. */
  static final Duration KEEP = Duration.ofDays(1);

  /** What became of a grant. */
  public enum State {
    DRAFTED,
    /** Some page must be read or written first. */
    LATER,
    /** The same, and that page cannot be written at present. */
    FAILING,
    FULL
  }

  /** {@code page} is the one page that is awaited, if there is just one. */
  public record Result(State state, @Nullable String page) {
    Result(State state) {
      this(state, null);
    }
  }

  /** A record that is to end, and what makes the cooling record that takes its place. */
  private record Ending(LeaseRecord entry, Function<LeaseRecord, @Nullable LeaseRecord> cooling) {}

  private final Inventory inventory;
  private final PageSet pageSet;
  private final MarkerPages markers;
  private final Filing filing;
  private final LongSupplier ids;
  private final Map<Long, Ending> retained = new LinkedHashMap<>();
  private boolean childLeft;

  public Recorder(Inventory inventory, PageSet pageSet, LongSupplier ids) {
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.ids = ids;
    markers = pageSet.markers();
    filing = pageSet.filing();
  }

  /**
   * Drafts a grant.
   *
   * @param sharedBy the owner of a quota that other replicas grant under too, if there is one
   */
  public Result record(LeaseRecord grant, @Nullable String sharedBy) {
    if (!grant.nested() && !pageSet.cover(grant.value())) {
      return later(List.of(PageLayout.ROOT));
    }
    String page = filing.pageFor(grant);
    List<String> unchecked =
        page.equals(PageLayout.WIDE) ? filing.crossCheck(grant.value()) : List.of();
    if (!unchecked.isEmpty()) {
      return later(unchecked);
    }
    LeaseRecord placed = grant.filedAs(grant.id(), page, LeaseRecord.NO_MARKER);
    // Grants that must meet in one marker page share a text.
    String meeting =
        grant.holder() == null
            ? grant.holderId()
            : grant.nested() ? String.valueOf(grant.within()) : sharedBy;
    if (meeting == null && !filing.needsTwoPhases(placed)) {
      // A marker page tells a prepared record from an earlier one by its id alone.
      boolean reusesId = grant.id() != 0 && !grant.needsMarker() && !pageSet.isBeingRemoved(grant);
      return draft(
          placed.filedAs(reusesId ? grant.id() : ids.getAsLong(), page, LeaseRecord.NO_MARKER),
          coolingWithin(grant));
    } else if (meeting != null
        && (grant.holder() == null ? markers.isMarked(grant.key()) : markers.lagsBehind(meeting))) {
      return new Result(State.LATER);
    }
    int marker = markers.openFor(meeting != null ? meeting : filing.homeOf(placed));
    String fillingUp = markers.fillingUp(marker);
    if (fillingUp != null) {
      return later(List.of(fillingUp));
    }
    // A prepared record may be aborted, so the values that it covers go on cooling until it counts.
    return markers.hasRoom(marker)
        ? draft(placed.filedAs(ids.getAsLong(), page, marker), List.of())
        : new Result(State.FULL);
  }

  /** Frees a record, whose value then cools. */
  public void free(LeaseRecord entry) {
    end(entry, this::coolingOfRecord);
  }

  /** Frees a record, whose value is then kept for its holder's heir. */
  public void keep(LeaseRecord entry) {
    // A retained record ends later, and must not then pass for its lease's latest value.
    Instant gone = inventory.now();
    end(entry, ended -> keptOf(ended, gone));
  }

  /** Frees a record whose value was never its holder's to use. */
  public void revoke(LeaseRecord entry) {
    end(entry, unused -> null);
  }

  /** Whether a record's holder has done with it, and only nested values keep it in the ledger. */
  public boolean isRetained(LeaseRecord entry) {
    return !retained.isEmpty() && retained.containsKey(entry.id());
  }

  /** Whether a record is retained or being removed. */
  public boolean isLeaving(LeaseRecord entry) {
    return pageSet.isBeingRemoved(entry) || isRetained(entry);
  }

  /** Frees a retained record at once, for a grant that takes its place. */
  public void displace(LeaseRecord entry) {
    retained.remove(entry.id());
    pageSet.free(entry, null);
  }

  /** A record has left the drafts, or changed there. */
  public void left(LeaseRecord entry) {
    if (!retained.isEmpty()) {
      retained.remove(entry.id());
      childLeft |= entry.nested();
    }
  }

  /** Forgets the retained records that another replica now answers for. Its sweep finds them. */
  public void retainOnly(Predicate<LeaseRecord> ours) {
    retained.values().removeIf(ending -> !ours.test(ending.entry()));
  }

  /** Ends the retained records whose last child has gone, and says whether there were any. */
  public boolean endChildless() {
    List<Ending> due =
        !childLeft
            ? List.of()
            : retained.values().stream()
                .filter(ending -> inventory.nesting().childrenOf(ending.entry()) == 0)
                .toList();
    childLeft = false;
    for (Ending ending : due) {
      retained.remove(ending.entry().id());
      end(ending.entry(), ending.cooling());
    }
    return !due.isEmpty();
  }

  /**
   * A record that may never have counted is dated now, so that no heir is owed its place in a
   * quota.
   */
  public @Nullable LeaseRecord coolingOfRecord(LeaseRecord entry) {
    return coolingOf(pageSet.recorded(entry) != null ? entry : entry.dated(inventory.now()));
  }

  /** Null where nothing cools. */
  public @Nullable LeaseRecord coolingOf(LeaseRecord entry) {
    return Cooling.timeIn(inventory.poolOf(entry.value())).isZero()
        ? null
        : entry.freed(ids.getAsLong(), inventory.now().truncatedTo(ChronoUnit.MILLIS), null);
  }

  public LeaseRecord keptOf(LeaseRecord entry) {
    return keptOf(entry, inventory.now());
  }

  private LeaseRecord keptOf(LeaseRecord entry, Instant gone) {
    Instant until = inventory.now().plus(KEEP).truncatedTo(ChronoUnit.SECONDS);
    return entry.freed(ids.getAsLong(), gone.truncatedTo(ChronoUnit.MILLIS), until);
  }

  /** The cooling records that a grant makes pointless. */
  public List<LeaseRecord> coolingWithin(LeaseRecord grant) {
    List<LeaseRecord> all = inventory.cooling().overlapping(grant.value(), grant.within());
    all.removeIf(cooling -> !grant.value().contains(cooling.value()));
    return all;
  }

  private Result draft(LeaseRecord entry, List<LeaseRecord> replaced) {
    int more = entry.weight() - replaced.stream().mapToInt(LeaseRecord::weight).sum();
    if (more > 0 && !filing.hasRoom(entry, more)) {
      return new Result(State.FULL);
    }
    replaced.forEach(pageSet::replace);
    pageSet.put(entry);
    return new Result(State.DRAFTED);
  }

  /** Waits for pages that are written in their order, and so for the last. */
  private Result later(List<String> pages) {
    return new Result(
        pages.stream().anyMatch(pageSet::isFailing) ? State.FAILING : State.LATER,
        pages.get(pages.size() - 1));
  }

  private void end(LeaseRecord entry, Function<LeaseRecord, @Nullable LeaseRecord> cooling) {
    if (pageSet.isBeingRemoved(entry)) {
      return;
    } else if (inventory.nesting().childrenOf(entry) == 0) {
      retained.remove(entry.id());
      pageSet.free(entry, cooling.apply(entry));
    } else {
      retained.putIfAbsent(entry.id(), new Ending(entry, cooling));
      inventory.stir(entry);
    }
  }
}
