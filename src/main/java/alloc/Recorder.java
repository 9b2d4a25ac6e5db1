package alloc;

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
  private final Book book;
  private final LongSupplier ids;

  Recorder(Inventory inventory, Book book, LongSupplier ids) {
    this.inventory = inventory;
    this.book = book;
    this.ids = ids;
  }

  /**
   * Drafts a grant.
   *
   * @param sharedBy the owner of a quota that other replicas grant under too, if there is one
   */
  Result record(Entry grant, @Nullable String sharedBy) {
    if (!book.cover(grant.value())) {
      return book.isFailing(Book.ROOT) ? Result.FAILING : Result.LATER;
    }
    int seal = Entry.UNSEALED;
    if (grant.holder() == null) {
      seal = Geometry.sealPageFor(grant.holderId());
      if (book.isSealed(seal, Entry.sealKeyOf(grant.key()))) {
        return Result.LATER;
      }
    } else if (sharedBy != null) {
      seal = Geometry.sealPageFor(sharedBy);
      if (book.lagsBehind(seal)) {
        return Result.LATER;
      }
    } else if (book.isWide(grant.value())) {
      seal = Geometry.sealPageFor(grant.holderId());
    }
    if (seal != Entry.UNSEALED && !book.hasRoomForSeal(seal)) {
      return Result.FULL;
    }
    // A reservation may be aborted, so the values that it covers go on cooling until it counts.
    List<Entry> replaced = seal == Entry.UNSEALED ? coolingWithin(grant.value()) : List.of();
    int room = replaced.stream().mapToInt(Entry::weight).sum();
    if (grant.weight() > room && book.fullAround(grant.value(), grant.weight() - room) != null) {
      return Result.FULL;
    }
    replaced.forEach(book::replace);
    // A seal page tells a reservation from an earlier one by its id alone.
    boolean reusesId =
        grant.id() != 0 && seal == Entry.UNSEALED && !grant.sealed() && !book.isDoomed(grant);
    Entry entry = grant.filedAs(reusesId ? grant.id() : ids.getAsLong(), seal);
    book.put(entry);
    return Result.DRAFTED;
  }

  /** Frees a record, whose value then cools. */
  void free(Entry entry) {
    if (!book.isDoomed(entry)) {
      book.free(entry, coolingOf(entry));
    }
  }

  /** Frees a record, whose value is then kept for its holder's heir. */
  void keep(Entry entry) {
    if (!book.isDoomed(entry)) {
      book.free(entry, keptOf(entry));
    }
  }

  /** Frees a record whose value was never its holder's to use. */
  void revoke(Entry entry) {
    if (!book.isDoomed(entry)) {
      book.free(entry, null);
    }
  }

  /** Null where nothing cools. */
  @Nullable Entry coolingOf(Entry entry) {
    return Cooling.timeIn(inventory.poolOf(entry.value())).isZero()
        ? null
        : entry.freed(ids.getAsLong(), inventory.now().truncatedTo(ChronoUnit.MILLIS), null);
  }

  Entry keptOf(Entry entry) {
    Instant now = inventory.now().truncatedTo(ChronoUnit.MILLIS);
    return entry.freed(ids.getAsLong(), now, now.plus(KEEP).truncatedTo(ChronoUnit.SECONDS));
  }

  /** The cooling records that a grant of this value makes pointless. */
  List<Entry> coolingWithin(Block value) {
    List<Entry> all = inventory.cooling().overlapping(value);
    all.removeIf(cooling -> !value.contains(cooling.value()));
    return all;
  }
}
