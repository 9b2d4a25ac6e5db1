package alloc.recovery;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.pages.ValueOwner;
import alloc.policy.Inventory;
import alloc.policy.LeaseRequest;
import alloc.policy.Recorder;
import alloc.policy.Unanswered;
import alloc.policy.ValidWish;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The records whose lease is gone or may be, and the heirs that wait for them. A lease that is made
 * again under its name is an heir: its predecessor's value is freed, and it alone can have that at
 * once. It never takes the record itself over, so no late removal of that can hit it. The exception
 * is a record that is retained for nested values, which must stay in the ledger.
 */
public final class Orphans {
  private final LeaseKind kind;
  private final Inventory inventory;
  private final PageSet pageSet;
  private final Recorder recorder;
  private final Unanswered unanswered;
  private final RecoveryEvents events;

  /** The uids of records that the last scan found no lease for. Only a complete list proves it. */
  private final Set<String> suspects = new HashSet<>();

  /** The uids of records that have turned up unasked since that scan. */
  private final Set<String> unexplained = new HashSet<>();

  /** The records of suspects, and those of released holders that have yet to leave the drafts. */
  private final Map<ValueOwner.Lease, Set<LeaseRecord>> byLease = new HashMap<>();

  /** By predecessor, the heir that waits. */
  private final Map<String, String> heirs = new HashMap<>();

  /** Since the last sweep: all who have been suspects, and the most holders that there were. */
  private final Set<String> missed = new HashSet<>();

  private int holders;

  /** Whether the whole ledger has more than one record without a lease. One is no restore. */
  private boolean several;

  public Orphans(
      LeaseKind kind,
      Inventory inventory,
      PageSet pageSet,
      Recorder recorder,
      Unanswered unanswered,
      RecoveryEvents events) {
    this.kind = kind;
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.recorder = recorder;
    this.unanswered = unanswered;
    this.events = events;
  }

  public Set<String> suspects() {
    return Set.copyOf(suspects);
  }

  public boolean isSuspect(String uid) {
    return suspects.contains(uid);
  }

  public boolean wantsScan() {
    return !unexplained.isEmpty();
  }

  /** Takes a record that no lease asked for: a late write, or part of a ledger being restored. */
  public void turnedUp(LeaseRecord entry) {
    unexplained.add(entry.holderId());
    expect(entry);
  }

  /** Suspects each record, stored, drafted or only withheld, whose lease a scan lacks. */
  public void settle(LiveLeases scanned, List<LeaseRecord> withheld, Predicate<LeaseRecord> ours) {
    Set<String> cleared = new HashSet<>(suspects);
    cleared.addAll(unexplained);
    unexplained.clear();
    Set<String> all = new HashSet<>();
    long unseen = inventory.cooling().all().stream().filter(LeaseRecord::kept).count();
    for (LeaseRecord entry : pageSet.drafted()) {
      if (entry.holder() == null || !scanned.inScope().test(entry)) {
        continue;
      }
      boolean seen = scanned.uids().contains(entry.holderId());
      unseen += seen || inventory.nesting().childrenOf(entry) > 0 ? 0 : 1;
      if (ours.test(entry) && !recorder.isLeaving(entry)) {
        all.add(entry.holderId());
        if (!seen) {
          cleared.remove(entry.holderId());
          suspects.add(entry.holderId());
          expect(entry);
        }
      }
    }
    for (LeaseRecord entry : withheld) {
      if (!scanned.uids().contains(entry.holderId())) {
        cleared.remove(entry.holderId());
        suspects.add(entry.holderId());
      }
    }
    several = unseen > 1 || (several && !missed.isEmpty());
    cleared.forEach(this::clear);
    missed.addAll(suspects);
    holders = suspects.isEmpty() ? 0 : Math.max(holders, all.size());
    if (suspects.isEmpty()) {
      missed.clear();
    }
  }

  /**
   * Frees the records that a complete list has proven orphaned. If most are, the leases are likely
   * being restored after the ledger, so their values are kept for them.
   *
   * @param asked the suspects from before the list was sent
   */
  public void sweep(Set<String> asked, Set<String> live, Predicate<LeaseRecord> ours) {
    long absent = missed.stream().filter(uid -> !live.contains(uid)).count();
    boolean most = several && 2 * absent > holders;
    int kept = 0;
    for (String uid : asked) {
      if (!suspects.contains(uid) || live.contains(uid)) {
        clear(uid);
        continue;
      }
      suspects.remove(uid);
      for (LeaseRecord entry :
          inventory.heldBy(uid).stream()
              .filter(ours.and(own -> !recorder.isLeaving(own)))
              .toList()) {
        if (heirs.containsKey(uid)) {
          bequeath(entry);
        } else if (most) {
          events.note("Keeping " + entry.describe() + " for an heir: the lease is gone, like most");
          recorder.keep(entry);
          kept++;
        } else {
          events.note("Freeing " + entry.describe() + ": a complete list lacks the lease");
          recorder.free(entry);
        }
      }
    }
    if (kept > 0) {
      events.warn(
          ("%d of %d %s leases in the ledger are gone, as in a restore, so %d values are kept a day"
                  + " for leases of the same names. If none will come, run `tenure free-kept`")
              .formatted(absent, holders, kind.noun(), kept));
    }
    missed.retainAll(suspects);
    holders = suspects.isEmpty() ? 0 : holders;
  }

  /** Has an heir of this record wait until its value has been freed. */
  public void expect(LeaseRecord entry) {
    byLease.computeIfAbsent(entry.lease(), lease -> new LinkedHashSet<>(2)).add(entry);
  }

  /** A record has left the drafts. */
  public void left(LeaseRecord entry) {
    if (!byLease.isEmpty()) {
      byLease.computeIfPresent(
          entry.lease(), (lease, all) -> all.remove(entry) && all.isEmpty() ? null : all);
      String heir = heirs.get(entry.holderId());
      if (heir != null && inventory.heldBy(entry.holderId()).isEmpty()) {
        unanswered.makeDue(heir);
        heirs.remove(entry.holderId());
      }
    }
  }

  /**
   * The records that a lease without any must wait for. It is decided again once they have gone.
   */
  public List<LeaseRecord> predecessorsOf(LeaseRequest request, ValidWish wanted) {
    Set<LeaseRecord> named = byLease.isEmpty() ? null : byLease.get(request.lease());
    if (named == null) {
      return List.of();
    }
    List<LeaseRecord> found =
        named.stream()
            .filter(entry -> request.succeeds(entry, wanted))
            .filter(entry -> recorder.isLeaving(entry) || isSuspect(entry, request))
            .toList();
    found.forEach(entry -> heirs.put(entry.holderId(), request.holderId()));
    return found;
  }

  /** Whether the server's word that this lease exists would prove a predecessor gone. */
  public boolean excludes(LeaseRequest request, LeaseRecord predecessor) {
    Holder heir = request.holder();
    Holder former = predecessor.holder();
    return heir != null
        && former != null
        && heir.workspace().equals(former.workspace())
        && !recorder.isLeaving(predecessor);
  }

  public void bequeath(LeaseRecord entry) {
    events.note("Handing " + entry.describe() + " to its heir: the lease was made again");
    if (pageSet.recorded(entry) != null) {
      recorder.keep(entry);
    } else {
      // Its removal was cut short, so its place in a quota may have gone to another.
      recorder.free(entry);
    }
    String heir = heirs.get(entry.holderId());
    if (heir != null) {
      unanswered.makeDue(heir);
    }
  }

  private boolean isSuspect(LeaseRecord entry, LeaseRequest request) {
    String uid = entry.holderId();
    return (suspects.contains(uid) || unexplained.contains(uid)) && !uid.equals(request.holderId());
  }

  private void clear(String uid) {
    suspects.remove(uid);
    for (LeaseRecord entry : inventory.heldBy(uid)) {
      if (!recorder.isLeaving(entry)) {
        left(entry);
        inventory.stirChildren(entry);
      }
    }
    String heir = heirs.get(uid);
    if (heir != null) {
      unanswered.makeDue(heir);
      heirs.remove(uid);
    }
  }
}
