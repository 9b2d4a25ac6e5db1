package alloc.policy;

import alloc.pages.LeaseRecord;
import alloc.pages.PageLayout;
import alloc.pages.PageSet;
import alloc.values.Block;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns decisions into drafts: files a grant under the commit marker that it needs, and cools a
 * freed one.
 */
public final class Recorder {
  /** How long a record is kept for an heir. */
  static final Duration KEEP = Duration.ofDays(1);

  /** What became of a grant. */
  public enum Result {
    DRAFTED,
    /** Some page must be read or written first. */
    LATER,
    /** The same, and that page cannot be written at present. */
    FAILING,
    FULL
  }

  private final Inventory inventory;
  private final PageSet pageSet;
  private final LongSupplier ids;

  public Recorder(Inventory inventory, PageSet pageSet, LongSupplier ids) {
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.ids = ids;
  }

  /**
   * Drafts a grant.
   *
   * @param sharedBy the owner of a quota that other replicas grant under too, if there is one
   */
  public Result record(LeaseRecord grant, @Nullable String sharedBy) {
    if (!pageSet.cover(grant.value())) {
      return pageSet.isFailing(PageSet.ROOT) ? Result.FAILING : Result.LATER;
    }
    int marker = LeaseRecord.NO_MARKER;
    if (grant.holder() == null) {
      marker = PageLayout.markerPageFor(grant.holderId());
      if (pageSet.isMarked(marker, LeaseRecord.markerKeyOf(grant.key()))) {
        return Result.LATER;
      }
    } else if (sharedBy != null) {
      marker = PageLayout.markerPageFor(sharedBy);
      if (pageSet.lagsBehind(marker)) {
        return Result.LATER;
      }
    } else if (pageSet.isWide(grant.value())) {
      marker = PageLayout.markerPageFor(grant.holderId());
    }
    if (marker != LeaseRecord.NO_MARKER && !pageSet.hasRoomForMarker(marker)) {
      return Result.FULL;
    }
    // A prepared record may be aborted, so the values that it covers go on cooling until it counts.
    List<LeaseRecord> replaced =
        marker == LeaseRecord.NO_MARKER ? coolingWithin(grant.value()) : List.of();
    int room = replaced.stream().mapToInt(LeaseRecord::weight).sum();
    if (grant.weight() > room && pageSet.fullAround(grant.value(), grant.weight() - room) != null) {
      return Result.FULL;
    }
    replaced.forEach(pageSet::replace);
    // A marker page tells a prepared record from an earlier one by its id alone.
    boolean reusesId =
        grant.id() != 0
            && marker == LeaseRecord.NO_MARKER
            && !grant.needsMarker()
            && !pageSet.isBeingRemoved(grant);
    LeaseRecord entry = grant.filedAs(reusesId ? grant.id() : ids.getAsLong(), marker);
    pageSet.put(entry);
    return Result.DRAFTED;
  }

  /** Frees a record, whose value then cools. */
  public void free(LeaseRecord entry) {
    if (!pageSet.isBeingRemoved(entry)) {
      pageSet.free(entry, coolingOfRecord(entry));
    }
  }

  /** Frees a record, whose value is then kept for its holder's heir. */
  public void keep(LeaseRecord entry) {
    if (!pageSet.isBeingRemoved(entry)) {
      pageSet.free(entry, keptOf(entry));
    }
  }

  /** Frees a record whose value was never its holder's to use. */
  public void revoke(LeaseRecord entry) {
    if (!pageSet.isBeingRemoved(entry)) {
      pageSet.free(entry, null);
    }
  }

  /**
   * A record that may never have counted is dated now, so that no heir is owed its place in a
   * quota.
   */
  public @Nullable LeaseRecord coolingOfRecord(LeaseRecord entry) {
    return coolingOf(
        pageSet.recorded(entry) != null
            ? entry
            : LeaseRecord.proposed(
                entry.value(), entry.pool(), entry.key(), inventory.now(), entry.holder()));
  }

  /** Null where nothing cools. */
  public @Nullable LeaseRecord coolingOf(LeaseRecord entry) {
    return Cooling.timeIn(inventory.poolOf(entry.value())).isZero()
        ? null
        : entry.freed(ids.getAsLong(), inventory.now().truncatedTo(ChronoUnit.MILLIS), null);
  }

  public LeaseRecord keptOf(LeaseRecord entry) {
    Instant now = inventory.now().truncatedTo(ChronoUnit.MILLIS);
    return entry.freed(ids.getAsLong(), now, now.plus(KEEP).truncatedTo(ChronoUnit.SECONDS));
  }

  /** The cooling records that a grant of this value makes pointless. */
  public List<LeaseRecord> coolingWithin(Block value) {
    List<LeaseRecord> all = inventory.cooling().overlapping(value);
    all.removeIf(cooling -> !value.contains(cooling.value()));
    return all;
  }
}
