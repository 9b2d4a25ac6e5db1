package alloc;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Squares the ledger with a {@link Census}: take over, then sweep, then admit claims. */
final class Recovery {
  private record Lease(LeaseKey key, String name) {}

  private final LeaseKind kind;
  private final Inventory inventory;
  private final Book book;
  private final Chooser chooser;
  private final Claims claims;

  /** By heir, the records whose take-over is not stored yet. */
  private final Map<String, Entry> predecessors = new HashMap<>();

  Recovery(LeaseKind kind, Inventory inventory, Book book, Chooser chooser, Claims claims) {
    this.kind = kind;
    this.inventory = inventory;
    this.book = book;
    this.chooser = chooser;
    this.claims = claims;
  }

  /** After a restore from backup, objects have new uids. Each takes its predecessor's record. */
  void takeOver(Census census) {
    Map<Lease, Entry> orphans = new HashMap<>();
    for (String uid : census.absent()) {
      inventory.heldBy(uid).stream()
          .filter(entry -> !book.isDoomed(entry))
          .forEach(entry -> orphans.put(new Lease(entry.key(), entry.name()), entry));
    }
    for (Ask ask : orphans.isEmpty() ? List.<Ask>of() : census.ours()) {
      Entry orphan = orphans.get(new Lease(ask.key(), ask.name()));
      if (orphan != null
          && inventory.heldBy(ask.holderId()).isEmpty()
          && mayInherit(requireNonNull(ask.holder()), requireNonNull(orphan.holder()))
          && meets(ask, orphan.value(), orphan.pool())) {
        predecessors.put(ask.holderId(), orphan);
        book.put(orphan.heldAs(ask));
      }
    }
  }

  /** Drafts a take-over again that another replica's write of the page has undone. */
  void resumeTakeOver(Ask ask) {
    Entry orphan = predecessors.get(ask.holderId());
    if (orphan != null
        && inventory.heldBy(orphan.holderId()).contains(orphan)
        && !book.isDoomed(orphan)) {
      book.put(orphan.heldAs(ask));
    }
  }

  /** Forgets a take-over that has been stored or whose heir is gone, and returns the former uid. */
  Optional<String> endTakeOver(String heir) {
    return Optional.ofNullable(predecessors.remove(heir)).map(Entry::holderId);
  }

  /**
   * Judges each shown value that has no record like a request, oldest first. Cool-down does not
   * count against it: the sweep has only just freed what an outdated ledger had under it.
   *
   * @param ledgerLost whether no page exists, in which case the host's use is the claimant's own
   */
  void admitClaims(Census census, boolean ledgerLost) {
    Set<Ask> ours = new HashSet<>(showing(census.ours()));
    Stream.concat(ours.stream(), showing(census.others()).stream())
        .sorted(Ask.OLDEST_FIRST)
        .forEach(
            ask -> {
              Claims.Claim known = claims.of(ask.holderId());
              if (known != null) {
                claims.put(new Claims.Claim(ask, known.pool(), known.value(), ours.contains(ask)));
                return;
              }
              Block value = Block.read(kind, ask.shown()).orElse(null);
              Pool pool = value == null ? null : chooser.poolAllowing(ask, value);
              if (value != null
                  && pool != null
                  && (ledgerLost || !chooser.isUsedByHost(pool, value))) {
                claims.admit(new Claims.Claim(ask, pool, value, ours.contains(ask)));
              }
            });
  }

  /** A mirror claims nothing, but if its lease is lost and its value free, that value cools. */
  void cool(Ask mirror, long id, Instant now) {
    Block value = Block.read(kind, mirror.shown()).orElse(null);
    Pool pool = value == null ? null : chooser.poolAllowing(mirror, value);
    if (value != null
        && pool != null
        && Want.of(kind, mirror).refusal() == null
        && inventory.heldBy(mirror.holderId()).isEmpty()
        && inventory.space().lowest(value, value.length(), false) != null) {
      book.put(new Entry(id, value, pool.name(), mirror.key(), now, null, Entry.UNSEALED, now));
    }
  }

  /** Those that show a value and have no record, or only one from before a move. */
  private List<Ask> showing(List<Ask> asks) {
    return asks.stream()
        .filter(ask -> !ask.shown().isEmpty())
        .filter(
            ask ->
                inventory.heldBy(ask.holderId()).stream()
                    .noneMatch(
                        entry ->
                            meets(ask, entry.value(), entry.pool())
                                || entry.value().toString().equals(ask.shown())))
        .filter(
            ask ->
                inventory.heldBy(ask.holderId()).isEmpty()
                    || Block.read(kind, ask.shown())
                        .filter(value -> meets(ask, value, ""))
                        .isPresent())
        .toList();
  }

  private boolean meets(Ask ask, Block value, String pool) {
    return Want.of(kind, ask).isMetBy(value, pool, inventory.poolOf(value));
  }

  private static boolean mayInherit(Holder heir, Holder former) {
    return heir.workspace().equals(former.workspace()) || heir.verified();
  }
}
