package alloc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.Answer.Granted;
import alloc.Answer.Refused;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides who holds which value of one kind. Decisions go into the {@link #book}'s drafts and are
 * answered only once they are stored. After telling the book anything, call {@link #catchUp}.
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

  private static final Refusal UNREACHABLE =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger cannot be written; this is retried");
  private static final Refusal LEDGER_FULL =
      new Refusal(Reason.ALLOCATE_FAILED, "the ledger's page for this lease is full");

  private final LeaseKind kind;
  private final Events events;
  private final LongSupplier ids;
  private final Book book;
  private final WaitingList waiting = new WaitingList();
  private final Inventory inventory;
  private final Chooser chooser;
  private final Claims claims;
  private final Recovery recovery;

  /** Asks whose answer hangs on the ledger, in the order they came. */
  private final Map<String, Ask> open = new LinkedHashMap<>();

  /** Those of them that something has happened to. */
  private final Set<String> due = new LinkedHashSet<>();

  /** Those of them that wait for pages to be read, and have no record of their own to wake them. */
  private final Set<String> deferred = new LinkedHashSet<>();

  /** Mirrors whose values are to cool, as soon as there are pages to say so in. */
  private final List<Ask> strayMirrors = new ArrayList<>();

  /** The latest confirmed ask of each lease that is moving. */
  private final Map<String, Ask> confirmed = new HashMap<>();

  private Map<Long, Instant> reservationsSince = Map.of();
  private Instant now = Instant.EPOCH;
  private boolean alone = true;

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
  }

  public Book book() {
    return book;
  }

  /** Answers a lease, granting or moving it if it can. An object that cannot be granted waits. */
  public Answer ask(Ask ask, Instant time) {
    // Whoever has waited goes first.
    catchUp(time);
    Answer answer = decide(ask);
    catchUp(time);
    return answer;
  }

  /**
   * The same for a lease that was just read from the server. Only such an ask moves a lease or
   * frees what it has moved from: a cache may be behind another replica's move.
   */
  public Answer askConfirmed(Ask ask, Instant time) {
    catchUp(time);
    List<Entry> held = heldBy(ask);
    Entry kept = keeper(held, ask, Want.of(kind, ask));
    for (Entry entry : held) {
      if (entry.equals(book.recorded(entry))
          && !entry.equals(kept)
          && !entry.value().toString().equals(ask.shown())) {
        free(entry);
      }
    }
    confirmed.put(ask.holderId(), ask);
    Answer answer = decide(ask);
    catchUp(time);
    return answer;
  }

  /**
   * Frees all that an object's uid or a host key holds, claims or waits for, and returns its
   * records.
   */
  public List<Entry> release(String holderId, Instant time) {
    now = time;
    forget(holderId);
    confirmed.remove(holderId);
    dropClaim(holderId);
    recovery
        .endTakeOver(holderId)
        .ifPresent(former -> inventory.heldBy(former).forEach(this::free));
    List<Entry> freed = inventory.heldBy(holderId);
    freed.forEach(this::free);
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
        && (refused.refusal().equals(LEDGER_FULL)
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
    dropClaim(uid);
    catchUp(time);
  }

  /** Takes over, sweeps and settles claims, then decides every lease of ours, oldest first. */
  public void settle(Census census, Instant time) {
    catchUp(time);
    boolean ledgerLost = !book.hasRecordPages();
    recovery.takeOver(census);
    for (String uid : census.absent()) {
      forget(uid);
      confirmed.remove(uid);
      inventory.heldBy(uid).forEach(this::free);
    }
    recovery.admitClaims(census, ledgerLost);
    strayMirrors.addAll(census.mirrors());
    catchUp(time);
    Comparator<Ask> claimantsFirst = Comparator.comparing(ask -> claims.of(ask.holderId()) == null);
    census.ours().stream()
        .sorted(claimantsFirst.thenComparing(Ask.OLDEST_FIRST))
        .forEach(this::decide);
    catchUp(time);
  }

  /**
   * Stops answering for the workspaces that are no longer held, and moves to this replica's lane.
   */
  public void share(Predicate<String> holds, int rank, int replicas) {
    alone = replicas <= 1;
    chooser.preferLane(rank, Math.max(1, replicas));
    for (Ask ask : Stream.concat(waiting.all().stream(), open.values().stream()).toList()) {
      if (ask.holder() != null && !holds.test(ask.holder().workspace())) {
        forget(ask.holderId());
      }
    }
    confirmed.values().removeIf(ask -> !holds.test(requireNonNull(ask.holder()).workspace()));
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
    due.addAll(deferred);
    catchUp(time);
  }

  /** Like {@link #catchUp}, after a write failed: whoever hangs on it is told. */
  public void writeFailed(Instant time) {
    due.addAll(open.keySet());
    catchUp(time);
  }

  /** Ends cool-downs, decides again what the ledger has overtaken, and serves who waits. */
  public void catchUp(Instant time) {
    now = time;
    if (book.covered() && !strayMirrors.isEmpty()) {
      strayMirrors.forEach(mirror -> recovery.cool(mirror, ids.getAsLong(), time));
      strayMirrors.clear();
    }
    do {
      for (Entry spent = inventory.expired(now); spent != null; spent = inventory.expired(now)) {
        book.drop(spent, false);
      }
      for (Entry spent = inventory.surplus(); spent != null; spent = inventory.surplus()) {
        book.drop(spent, false);
      }
      while (!due.isEmpty()) {
        List<String> batch = List.copyOf(due);
        due.clear();
        batch.forEach(this::decideAgain);
      }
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
    Ask ask = open.getOrDefault(holderId, claim != null && claim.ours() ? claim.ask() : null);
    if (ask != null) {
      announce(ask, null);
    }
  }

  private void announce(Ask ask, @Nullable Refusal told) {
    Answer answer = decide(ask);
    boolean news =
        answer instanceof Refused refused
            ? !refused.refusal().equals(told)
            : !(answer instanceof Answer.Committing);
    if (news) {
      events.answered(ask, answer);
    }
  }

  private Answer decide(Ask ask) {
    String id = ask.holderId();
    forget(id);
    Want want = Want.of(kind, ask);
    recovery.resumeTakeOver(ask);
    List<Entry> held = heldBy(ask);
    Entry kept = keeper(held, ask, want);
    for (Entry entry : held) {
      if (!entry.equals(book.recorded(entry))) {
        return hangOn(ask, book.isFailing(entry), kept);
      }
    }
    if (ask.holder() == null && kept != null) {
      return new Granted(kept, false);
    }
    if (held.size() > 1 && !ask.equals(confirmed.get(id))) {
      return Answer.UNCONFIRMED;
    }
    Claims.Claim claim = claims.of(id);
    if (claim != null) {
      Answer answer = decideClaim(ask, want, claim, held);
      if (answer != null) {
        return answer;
      }
    }
    if (want.refusal() != null) {
      return new Refused(want.refusal(), kept, null);
    } else if (kept != null
        && (!kept.key().equals(ask.key()) || !Objects.equals(kept.holder(), ask.holder()))) {
      return rename(ask, kept);
    } else if (kept != null && meets(want, kept)) {
      confirmed.remove(id);
      return new Granted(kept, held.size() > 1);
    } else if (ask.deleting()) {
      return new Refused(
          new Refusal(Reason.ALLOCATE_FAILED, "the lease is being deleted"), kept, null);
    } else if (kept != null && !ask.equals(confirmed.get(id))) {
      return Answer.UNCONFIRMED;
    }
    Chooser.Choice choice = chooser.choose(ask, want, held);
    if (choice instanceof Chooser.Chosen chosen) {
      return grant(ask, chosen.pool(), chosen.value(), kept);
    }
    Chooser.Denied denied = (Chooser.Denied) choice;
    if (ask.holder() != null && denied.line() != null) {
      waiting.add(new WaitingList.Waiter(ask, denied.line(), denied.refusal()));
    }
    return new Refused(denied.refusal(), kept, null);
  }

  /**
   * Of a holder's records that count: one that meets the spec, else the one shown, else the oldest.
   */
  private @Nullable Entry keeper(List<Entry> held, Ask ask, Want want) {
    if (held.size() <= 1) {
      return held.isEmpty() ? null : book.recorded(held.get(0));
    }
    return held.stream()
        .map(book::recorded)
        .filter(Objects::nonNull)
        .min(
            Comparator.comparing((Entry entry) -> !meets(want, entry))
                .thenComparing(entry -> !entry.value().toString().equals(ask.shown()))
                .thenComparing(Entry::time)
                .thenComparing(Entry::id))
        .orElse(null);
  }

  /** Returns null once the claim is over, one way or the other, and the lease is like any other. */
  private @Nullable Answer decideClaim(Ask ask, Want want, Claims.Claim claim, List<Entry> held) {
    boolean contested = claims.isContested(claim);
    boolean givenUp =
        contested && want.refusal() == null && !want.isMetBy(claim.value(), "", claim.pool());
    if (givenUp
        || held.stream().anyMatch(entry -> entry.value().equals(claim.value()))
        || !claims.isFree(claim)) {
      dropClaim(ask.holderId());
      return null;
    } else if (contested) {
      Refusal conflict =
          new Refusal(
              Reason.CLAIM_CONFLICT,
              "the ledger has no record of "
                  + claim.value()
                  + " and another lease shows it too; it goes to the one that remains");
      return new Refused(requireNonNullElse(want.refusal(), conflict), null, claim.value());
    }
    // An invalid edit keeps its old grant, under a key that is known to be valid.
    Ask valid =
        want.refusal() == null
            ? ask
            : ask.under(new LeaseKey(ask.key().workspace(), "", ask.name()));
    Answer answer = grant(valid, claim.pool(), claim.value(), null);
    open.computeIfPresent(ask.holderId(), (id, same) -> ask);
    return answer instanceof Refused refused
        ? new Refused(refused.refusal(), null, claim.value())
        : answer;
  }

  private List<Entry> heldBy(Ask ask) {
    return inventory.heldBy(ask.holderId()).stream()
        .filter(entry -> !book.isDoomed(entry))
        .toList();
  }

  private Answer rename(Ask ask, Entry kept) {
    Entry renamed = kept.heldAs(ask);
    if (book.fullAround(kept.value(), renamed.weight() - kept.weight()) != null) {
      return new Refused(LEDGER_FULL, kept, null);
    }
    book.put(renamed);
    return hangOn(ask, false, kept);
  }

  private Answer grant(Ask ask, Pool pool, Block value, @Nullable Entry kept) {
    if (!book.covered()) {
      return defer(ask, book.rootFailing(), kept);
    }
    long id = ids.getAsLong();
    Quotas.Account outermost =
        Quotas.accounts(pool, ask.holder(), ask.key()).stream()
            .filter(Quotas.Account::subtree)
            .findFirst()
            .orElse(null);
    int seal = Entry.UNSEALED;
    if (ask.holder() == null) {
      seal = Geometry.sealPageFor(ask.holderId());
      if (book.isSealed(seal, Entry.sealKeyOf(ask.key()))) {
        return defer(ask, false, kept);
      }
    } else if (outermost != null && !alone) {
      // A subtree's workspaces are spread over replicas, whose grants must meet to share a quota.
      seal = Geometry.sealPageFor(outermost.owner());
      if (book.lagsBehind(seal)) {
        return defer(ask, false, kept);
      }
    } else if (book.isWide(value)) {
      seal = Geometry.sealPageFor(ask.holderId());
    }
    if (seal != Entry.UNSEALED && !book.hasRoomForSeal(seal)) {
      return new Refused(LEDGER_FULL, kept, null);
    }
    inventory.cooling(pool).overlapping(value).forEach(cooling -> book.drop(cooling, true));
    Entry entry =
        new Entry(
            id,
            value,
            pool.name(),
            ask.key(),
            now.truncatedTo(ChronoUnit.SECONDS),
            ask.holder(),
            seal,
            null);
    book.put(entry);
    return hangOn(ask, book.isFailing(entry), kept);
  }

  private Answer defer(Ask ask, boolean failing, @Nullable Entry kept) {
    Answer answer = hangOn(ask, failing, kept);
    if (open.containsKey(ask.holderId())) {
      deferred.add(ask.holderId());
    }
    return answer;
  }

  private Answer hangOn(Ask ask, boolean failing, @Nullable Entry kept) {
    if (!failing || ask.holder() != null) {
      open.put(ask.holderId(), ask);
    }
    Claims.Claim claim = claims.of(ask.holderId());
    return failing
        ? new Refused(UNREACHABLE, kept, claim == null ? null : claim.value())
        : Answer.COMMITTING;
  }

  private void forget(String holderId) {
    waiting.remove(holderId);
    open.remove(holderId);
    deferred.remove(holderId);
  }

  private void dropClaim(String uid) {
    claims.drop(uid).forEach(rival -> due.add(rival.ask().holderId()));
  }

  private void free(Entry entry) {
    if (!book.isDoomed(entry)) {
      Pool pool = inventory.poolOf(entry.value());
      // A value that was never shown to anyone has no need to cool.
      boolean cools =
          pool != null && !pool.rules().coolDown().isZero() && book.recorded(entry) != null;
      book.free(entry, cools ? entry.freed(ids.getAsLong(), now) : null);
    }
  }

  private boolean meets(Want want, Entry entry) {
    return want.isMetBy(
        entry.value(),
        entry.pool(),
        want.pool().isEmpty() ? null : inventory.poolOf(entry.value()));
  }

  private final class BookListener implements Book.Listener {
    @Override
    public void drafted(@Nullable Entry before, @Nullable Entry after) {
      if (before != null) {
        inventory.count(before, -1);
        wake(before);
      }
      if (after != null) {
        inventory.count(after, 1);
      }
    }

    @Override
    public void recorded(@Nullable Entry before, @Nullable Entry after) {
      events.changed(before, after);
      if (after != null) {
        wake(after);
        recovery.endTakeOver(after.holderId());
        if (withholds(after.holderId())) {
          dropClaim(after.holderId());
        }
      }
    }

    @Override
    public void aborted(Entry entry) {
      wake(entry);
    }

    private void wake(Entry entry) {
      if (!entry.cooling() && open.containsKey(entry.holderId())) {
        due.add(entry.holderId());
      }
    }
  }
}
