package alloc;

import alloc.Answer.Refused;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps who holds which value of one kind, and has the {@link Decider} answer each lease whenever
 * that may come out differently. Decisions go into the {@link #book}'s drafts and are answered only
 * once they are stored. After telling the book anything, call {@link #catchUp}.
 */
public final class Allocator {
  /** What the allocator has to say unasked. Neither method may call back. */
  public interface Events {
    /** A grant began or ceased to count, or changed its key or holder. */
    void changed(@Nullable Entry before, @Nullable Entry after);

    /** A lease that was waiting or committing has a new answer. */
    void answered(Ask ask, Answer answer);
  }

  /** A pool's use, in blocks of its usual size. */
  public record Usage(String pool, double capacity, double held, double cooling, int waiting) {}

  /** How long another replica's reservation may go unsealed before it counts as abandoned. */
  private static final Duration RESERVATION_TIME = Duration.ofSeconds(10);

  private final LeaseKind kind;
  private final Events events;
  private final LongSupplier ids;
  private final Book book;
  private final Unanswered unanswered = new Unanswered();
  private final WaitingList waiting = unanswered.waiting;
  private final Inventory inventory;
  private final Chooser chooser;
  private final Claims claims;
  private final Recovery recovery;
  private final Decider decider;

  /** Mirrors whose values are to cool, as soon as there are pages to say so in. */
  private final List<Ask> strayMirrors = new ArrayList<>();

  private Map<Long, Instant> reservationsSince = Map.of();

  /** {@code ids} gives random numbers, which must differ between replicas and restarts. */
  public Allocator(
      LeaseKind kind, List<Pool> pools, HostUse hostUse, LongSupplier ids, Events events) {
    this.kind = kind;
    this.events = events;
    this.ids = ids;
    inventory = new Inventory(pools, waiting);
    book = new Book(pools.stream().map(Pool::range).toList(), new BookListener());
    chooser = new Chooser(kind, inventory, book, hostUse);
    claims = new Claims(inventory);
    recovery = new Recovery(kind, inventory, book, chooser, claims);
    decider = new Decider(kind, inventory, book, chooser, claims, recovery, unanswered, ids);
  }

  public Book book() {
    return book;
  }

  /** Answers a lease, granting or moving it if it can. An object that cannot be granted waits. */
  public Answer ask(Ask ask, Instant time) {
    // Whoever has waited goes first.
    catchUp(time);
    Answer answer = decider.decide(ask);
    catchUp(time);
    return answer;
  }

  /**
   * The same for a lease that was just read from the server. Only such an ask moves a lease or
   * frees what it has moved from: a cache may be behind another replica's move.
   */
  public Answer askConfirmed(Ask ask, Instant time) {
    catchUp(time);
    decider.confirm(ask);
    Answer answer = decider.decide(ask);
    catchUp(time);
    return answer;
  }

  /**
   * Frees all that an object's uid or a host key holds, claims or waits for, and returns its
   * records.
   */
  public List<Entry> release(String holderId, Instant time) {
    decider.at(time);
    decider.dropClaim(holderId);
    recovery.endTakeOver(holderId).ifPresent(decider::freeAll);
    List<Entry> freed = decider.freeAll(holderId);
    catchUp(time);
    return freed;
  }

  /** Whether a holder still has a grant that counts, or a record on the way to or from counting. */
  public boolean holds(String holderId) {
    return !inventory.heldBy(holderId).isEmpty();
  }

  /** Whether a record that was freed has left the ledger. */
  public boolean isGone(Entry entry) {
    return !inventory.heldBy(entry.holderId()).contains(entry);
  }

  /**
   * Whether an object with this answer will not be woken, because its page or the waiting list is
   * full.
   */
  public boolean turnedAway(Holder holder, Answer answer) {
    return answer instanceof Refused refused
        && (refused.refusal().equals(Decider.LEDGER_FULL)
            || (waiting.get(holder.uid()) == null && waiting.isFull(holder.workspace())));
  }

  public boolean hasClaims() {
    return !claims.isEmpty();
  }

  /** Whether a claim of this uid is withheld for another replica. */
  public boolean withholds(String uid) {
    Claims.Claim claim = claims.of(uid);
    return claim != null && !claim.ours();
  }

  /** Drops such a claim, because its object has gone or shows something else. */
  public void unclaim(String uid, Instant time) {
    decider.dropClaim(uid);
    catchUp(time);
  }

  /** Takes over, sweeps and settles claims, then decides every lease of ours, oldest first. */
  public void settle(Census census, Instant time) {
    catchUp(time);
    boolean ledgerLost = !book.hasRecordPages();
    recovery.takeOver(census);
    census.absent().forEach(decider::freeAll);
    recovery.admitClaims(census, ledgerLost);
    strayMirrors.addAll(census.mirrors());
    catchUp(time);
    Comparator<Ask> claimantsFirst = Comparator.comparing(ask -> claims.of(ask.holderId()) == null);
    census.ours().stream()
        .sorted(claimantsFirst.thenComparing(Ask.OLDEST_FIRST))
        .forEach(decider::decide);
    catchUp(time);
  }

  /**
   * Stops answering for the workspaces that are no longer held, and moves to this replica's lane.
   */
  public void share(Predicate<String> holds, int rank, int replicas) {
    chooser.preferLane(rank, Math.max(1, replicas));
    unanswered.keepOnly(holds);
    decider.share(holds, replicas);
    claims.disown(holds);
  }

  /** Tries again what the host was using, or a full page kept from being granted. */
  public void recheckHost(Instant time) {
    inventory.clearObstacles();
    catchUp(time);
  }

  /** Call every second or so: cool-downs end, and abandoned reservations are removed. */
  public void tick(Instant time) {
    Map<Long, Instant> seen = new HashMap<>();
    for (Entry reservation : book.foreignReservations()) {
      Instant since = reservationsSince.getOrDefault(reservation.id(), time);
      seen.put(reservation.id(), since);
      if (!since.plus(RESERVATION_TIME).isAfter(time)) {
        book.abandon(reservation);
      }
    }
    reservationsSince = seen;
    pagesChanged(time);
  }

  /** Like {@link #catchUp}, after a page was read or written. */
  public void pagesChanged(Instant time) {
    unanswered.pagesChanged();
    catchUp(time);
  }

  /** Like {@link #catchUp}, after a write failed: whoever hangs on it is told. */
  public void writeFailed(Instant time) {
    unanswered.writeFailed();
    catchUp(time);
  }

  /** Ends cool-downs, decides again what the ledger has overtaken, and serves who waits. */
  public void catchUp(Instant time) {
    decider.at(time);
    if (book.covered() && !strayMirrors.isEmpty()) {
      strayMirrors.forEach(mirror -> recovery.cool(mirror, ids.getAsLong(), time));
      strayMirrors.clear();
    }
    do {
      for (Entry spent = inventory.expired(time); spent != null; spent = inventory.expired(time)) {
        book.drop(spent, false);
      }
      for (Entry spent = inventory.surplus(); spent != null; spent = inventory.surplus()) {
        book.drop(spent, false);
      }
      unanswered.forEachDue(this::decideAgain);
    } while (waiting.serve(waiter -> announce(waiter.ask(), waiter.refusal())));
  }

  public List<Usage> usage() {
    return inventory.pools().stream()
        .map(
            pool ->
                new Usage(
                    pool.name(),
                    pool.capacity(),
                    inventory.amount(pool, false),
                    inventory.amount(pool, true),
                    waiting.waitingFor(pool)))
        .toList();
  }

  public List<PoolReport> reports() {
    List<Entry> grants = book.grants();
    return inventory.pools().stream()
        .map(
            pool ->
                PoolReport.of(
                    kind, pool, waiting.waitingFor(pool), grants, inventory.cooling(pool).all()))
        .toList();
  }

  private void decideAgain(String holderId) {
    Claims.Claim claim = claims.of(holderId);
    Ask open = unanswered.openOf(holderId);
    Ask ask = open == null && claim != null && claim.ours() ? claim.ask() : open;
    if (ask != null) {
      announce(ask, null);
    }
  }

  private void announce(Ask ask, @Nullable Refusal told) {
    Answer answer = decider.decide(ask);
    boolean news =
        answer instanceof Refused refused
            ? !refused.refusal().equals(told)
            : !(answer instanceof Answer.Committing);
    if (news) {
      events.answered(ask, answer);
    }
  }

  private final class BookListener implements Book.Listener {
    @Override
    public void drafted(@Nullable Entry before, @Nullable Entry after) {
      if (before != null) {
        inventory.count(before, -1);
        unanswered.recordChanged(before);
      }
      if (after != null) {
        inventory.count(after, 1);
      }
    }

    @Override
    public void recorded(@Nullable Entry before, @Nullable Entry after) {
      events.changed(before, after);
      if (after != null) {
        unanswered.recordChanged(after);
        recovery.endTakeOver(after.holderId());
        if (withholds(after.holderId())) {
          decider.dropClaim(after.holderId());
        }
      }
    }

    @Override
    public void aborted(Entry entry) {
      unanswered.recordChanged(entry);
    }
  }
}
