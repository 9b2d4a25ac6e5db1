package alloc.recovery;

import alloc.pages.LeaseRecord;
import alloc.values.Block;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;

/**
 * Evidence of a grant that the ledger lacks: a status shows it, or this replica remembers it. It
 * holds its space and quota until it is recorded or dropped.
 */
public final class UnrecordedGrant {
  /** The record that it is to become. */
  public final LeaseRecord entry;

  /** Whether the ledger is known to have had it. Any replica may then write it back. */
  public final boolean remembered;

  /** Whether no tenant can have forged it. */
  final boolean trusted;

  /** False while its workspace's path or scope is unknown, when it only withholds. */
  final boolean placed;

  /** The records in its way that no live lease shows. */
  final Set<Long> outranked = new HashSet<>(0);

  /** The holders that show an overlapping value too. */
  final Set<String> opponents = new HashSet<>(0);

  /** Whether it is known to hold still. A cache cannot prove that; a {@link StatusCheck} can. */
  boolean proven;

  Instant nextCheck = Instant.MIN;

  UnrecordedGrant(LeaseRecord entry, boolean remembered, boolean trusted, boolean placed) {
    this.placed = placed;
    this.entry = entry;
    this.remembered = remembered;
    this.trusted = trusted;
  }

  public Block value() {
    return entry.value();
  }

  String holderId() {
    return entry.holderId();
  }

  public boolean isContested() {
    return !opponents.isEmpty();
  }
}
