package ledger;

import alloc.engine.Allocator;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.LedgerException;
import alloc.pages.Page;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.Pool;
import bus.Grant;
import bus.transport.BusLeases;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/**
 * One life of a kind's allocator: from reading the ledger until a page turns out to be lost or
 * unreadable. It decides when drafts are written, and publishes what they changed.
 */
final class LedgerSession implements Allocator.Events, PageStore.Listener, Sweeper.Listener {
  /** In a burst a write waits this long for company; a lone lease never waits. */
  private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(40);

  private static final long BURST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** Told how the session fares. */
  interface Listener {
    void progress();

    void lost(String why);

    void rewound();

    void broken(LedgerException cause);
  }

  /**
   * What a session leaves to the next.
   *
   * @param published the grants that those who follow the ledger know of
   * @param records all that is to be written back if the ledger has lost it
   */
  record Memory(
      List<LeaseRecord> published, List<LeaseRecord> records, Map<Integer, Page.Range> ranges) {}

  final Allocator allocator;
  final PageStore store;
  final Sweeper sweeper;
  final HostRequests hosts;

  private final Surroundings around;
  private final ChangePublisher publisher;
  private final Chronicle chronicle;
  private final Listener listener;

  /** An earlier session's, until the first scan has been applied. */
  private @Nullable Memory inherited;

  private boolean settling;
  private boolean ready;
  private boolean closed;
  private long burstUntil;
  private long flushedAt;
  private boolean flushSoon;
  private boolean flushLater;

  /**
   * With {@code relisting}, the leases are being listed again, and the first scan waits for that.
   */
  LedgerSession(
      Surroundings around,
      ChangePublisher publisher,
      @Nullable Memory inherited,
      boolean relisting,
      Listener listener) {
    this.around = around;
    this.publisher = publisher;
    this.inherited = inherited;
    this.listener = listener;
    burstUntil = around.timers().nanos();
    flushedAt = burstUntil;
    allocator =
        new Allocator(around.kind(), around.host(), around.ids(), this, around.markersPerPage());
    if (inherited != null) {
      allocator.pageSet().recall(inherited.ranges());
    }
    store = new PageStore(around, allocator.pageSet(), this);
    hosts = new HostRequests(around, allocator, store, this::commit);
    chronicle = new Chronicle(around, allocator, hosts);
    sweeper = new Sweeper(around, store, allocator, inherited != null, relisting, this);
  }

  /** Whether the ledger is loaded and has had a scan. */
  boolean ready() {
    return ready && !closed;
  }

  LeaseDecision serve(LeaseRequest request, boolean confirmed) {
    boolean writing = !allocator.pageSet().idle();
    LeaseDecision answer =
        confirmed
            ? allocator.decideConfirmed(request, around.now())
            : allocator.decide(request, around.now());
    if (writing && answer instanceof LeaseDecision.Committing) {
      burstUntil = around.timers().nanos() + BURST_NANOS;
    }
    commit();
    return answer;
  }

  /** Before the workspace's scan there is nothing to free; the scan will find the record. */
  void release(String uid) {
    if (ready()) {
      if (!allocator.pageSet().idle()) {
        burstUntil = around.timers().nanos() + BURST_NANOS;
      }
      sweeper.checkOwnership();
      allocator.release(uid, around.now());
      commit();
    }
  }

  /** Call every second. */
  void tick() {
    if (ready()) {
      sweeper.checkOwnership();
      allocator.tick(around.now());
      commit();
    }
    store.tick();
    sweeper.tick();
  }

  void usePools(List<Pool> pools) {
    if (closed) {
      return;
    }
    allocator.usePools(pools);
    sweeper.poolsKnown();
    if (ready) {
      sweeper.checkOwnership();
      allocator.serveWaiters(around.now());
      commit();
    }
  }

  void recheckHost() {
    around.host().forget();
    allocator.recheckHost(around.now());
  }

  /** Writes the drafts once the messages that are already queued have been decided too. */
  void commit() {
    long now = around.timers().nanos();
    long linger = now - burstUntil < 0 && hosts.isIdle() ? LINGER_NANOS - (now - flushedAt) : 0;
    if (linger > 0 && !flushLater) {
      flushLater = true;
      around
          .timers()
          .after(
              Duration.ofNanos(linger),
              () -> {
                flushLater = false;
                flush();
              });
    } else if (linger <= 0 && !flushSoon) {
      flushSoon = true;
      around
          .timers()
          .after(
              Duration.ZERO,
              () -> {
                flushSoon = false;
                flush();
              });
    }
  }

  /** Ends the session, and returns what the next one must know. */
  Memory close() {
    closed = true;
    store.close();
    sweeper.close();
    return inherited != null
        ? inherited
        : ready
            ? new Memory(allocator.grants(), allocator.memory(), allocator.pageSet().ranges())
            : new Memory(List.of(), List.of(), Map.of());
  }

  /**
   * The ownership is checked after each page's version is known, so a new owner's write fences
   * ours.
   */
  private void flush() {
    if (!ready()) {
      return;
    }
    sweeper.checkOwnership();
    hosts.deliver();
    if (around.mayGrant() && store.flush()) {
      flushedAt = around.timers().nanos();
    }
  }

  @Override
  public void changed(@Nullable LeaseRecord before, @Nullable LeaseRecord after) {
    if (ready) {
      chronicle.changed(before, after);
    }
    if (ready && before != null) {
      publisher.changed(before, true);
    }
    if (ready && after != null) {
      publisher.changed(after, false);
    }
  }

  @Override
  public void answered(LeaseRequest request, LeaseDecision answer) {
    if (request.holder() == null) {
      hosts.answered(request.holderId(), answer);
    } else {
      publisher.answered(request, answer);
    }
  }

  @Override
  public void wake(Holder holder) {
    publisher.wake(holder);
  }

  @Override
  public void note(String message) {
    around.outlet().log(around.mayGrant() ? Level.INFO : Level.DEBUG, message);
  }

  @Override
  public void warn(String message) {
    around.outlet().log(around.mayGrant() ? Level.WARN : Level.DEBUG, message);
  }

  @Override
  public void settling(Predicate<String> gained) {
    chronicle.gained(gained);
    settling = true;
    if (inherited != null) {
      allocator.remember(inherited.records());
    }
  }

  @Override
  public void changed() {
    if (closed) {
      return;
    } else if (settling && !ready) {
      ready = true;
      publishDifferences();
    }
    pagesChanged();
  }

  /** Tells those who follow the ledger what has changed since the last session told them. */
  private void publishDifferences() {
    if (inherited != null) {
      Map<Grant, LeaseRecord> before = asGrants(inherited.published());
      Map<Grant, LeaseRecord> now = asGrants(allocator.grants());
      inherited = null;
      before.forEach((grant, entry) -> changed(now.containsKey(grant) ? null : entry, null));
      now.forEach((grant, entry) -> changed(null, before.containsKey(grant) ? null : entry));
    }
  }

  private Map<Grant, LeaseRecord> asGrants(List<LeaseRecord> entries) {
    Map<Grant, LeaseRecord> grants = new LinkedHashMap<>();
    entries.forEach(entry -> grants.put(BusLeases.grantOf(around.kind(), entry), entry));
    return grants;
  }

  @Override
  public void pagesChanging() {
    sweeper.checkOwnership();
  }

  @Override
  public void pagesChanged() {
    if (ready()) {
      allocator.pagesChanged(around.now());
      commit();
    }
    listener.progress();
  }

  @Override
  public void writeFailed() {
    allocator.writeFailed(around.now());
    commit();
  }

  @Override
  public void rewound() {
    listener.rewound();
  }

  @Override
  public void lost(String why) {
    listener.lost(why);
  }

  @Override
  public void broken(LedgerException cause) {
    listener.broken(cause);
  }
}
