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
 * Turns decisions into drafts: files a grant under the seal that it needs, and cools a freed one.
 */
final class Recorder {
  /** How long a record is kept for an heir. */
  static final Duration KEEP = Duration.ofDays(1);

  /** What became of a grant. */
  enum Result {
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

  Recorder(Inventory inventory, PageSet pageSet, LongSupplier ids) {
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.ids = ids;
  }

  /**
   * Drafts a grant.
   *
   * @param sharedBy the owner of a quota that other replicas grant under too, if there is one
   */
  Result record(LeaseRecord grant, @Nullable String sharedBy) {
    if (!pageSet.cover(grant.value())) {
      return pageSet.isFailing(PageSet.ROOT) ? Result.FAILING : Result.LATER;
    }
    int seal = LeaseRecord.UNSEALED;
    if (grant.holder() == null) {
      seal = PageLayout.sealPageFor(grant.holderId());
      if (pageSet.isSealed(seal, LeaseRecord.sealKeyOf(grant.key()))) {
        return Result.LATER;
      }
    } else if (sharedBy != null) {
      seal = PageLayout.sealPageFor(sharedBy);
      if (pageSet.lagsBehind(seal)) {
        return Result.LATER;
      }
    } else if (pageSet.isWide(grant.value())) {
      seal = PageLayout.sealPageFor(grant.holderId());
    }
    if (seal != LeaseRecord.UNSEALED && !pageSet.hasRoomForSeal(seal)) {
      return Result.FULL;
    }
    // A reservation may be aborted, so the values that it covers go on cooling until it counts.
    List<LeaseRecord> replaced =
        seal == LeaseRecord.UNSEALED ? coolingWithin(grant.value()) : List.of();
    int room = replaced.stream().mapToInt(LeaseRecord::weight).sum();
    if (grant.weight() > room && pageSet.fullAround(grant.value(), grant.weight() - room) != null) {
      return Result.FULL;
    }
    replaced.forEach(pageSet::replace);
    // A seal page tells a reservation from an earlier one by its id alone.
    boolean reusesId =
        grant.id() != 0
            && seal == LeaseRecord.UNSEALED
            && !grant.sealed()
            && !pageSet.isDoomed(grant);
    LeaseRecord entry = grant.filedAs(reusesId ? grant.id() : ids.getAsLong(), seal);
    pageSet.put(entry);
    return Result.DRAFTED;
  }

  /** Frees a record, whose value then cools. */
  void free(LeaseRecord entry) {
    if (!pageSet.isDoomed(entry)) {
      pageSet.free(entry, coolingOfRecord(entry));
    }
  }

  /** Frees a record, whose value is then kept for its holder's heir. */
  void keep(LeaseRecord entry) {
    if (!pageSet.isDoomed(entry)) {
      pageSet.free(entry, keptOf(entry));
    }
  }

  /** Frees a record whose value was never its holder's to use. */
  void revoke(LeaseRecord entry) {
    if (!pageSet.isDoomed(entry)) {
      pageSet.free(entry, null);
    }
  }

  /**
   * A record that may never have counted is dated now, so that no heir is owed its place in a
   * quota.
   */
  @Nullable LeaseRecord coolingOfRecord(LeaseRecord entry) {
    return coolingOf(
        pageSet.recorded(entry) != null
            ? entry
            : LeaseRecord.proposed(
                entry.value(), entry.pool(), entry.key(), inventory.now(), entry.holder()));
  }

  /** Null where nothing cools. */
  @Nullable LeaseRecord coolingOf(LeaseRecord entry) {
    return Cooling.timeIn(inventory.poolOf(entry.value())).isZero()
        ? null
        : entry.freed(ids.getAsLong(), inventory.now().truncatedTo(ChronoUnit.MILLIS), null);
  }

  LeaseRecord keptOf(LeaseRecord entry) {
    Instant now = inventory.now().truncatedTo(ChronoUnit.MILLIS);
    return entry.freed(ids.getAsLong(), now, now.plus(KEEP).truncatedTo(ChronoUnit.SECONDS));
  }

  /** The cooling records that a grant of this value makes pointless. */
  List<LeaseRecord> coolingWithin(Block value) {
    List<LeaseRecord> all = inventory.cooling().overlapping(value);
    all.removeIf(cooling -> !value.contains(cooling.value()));
    return all;
  }
}
