package ledger;

import alloc.Allocator;
import alloc.Answer;
import alloc.Ask;
import alloc.Entry;
import alloc.Holder;
import alloc.LeaseKind;
import alloc.LedgerException;
import alloc.Pool;
import io.vertx.core.Context;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import kube.Contexts;
import metrics.AllocatorMeters;
import org.jspecify.annotations.Nullable;

/**
 * One life of a kind's allocator: from reading the ledger until a page turns out to be unreadable.
 * It decides when drafts are written, and publishes what they changed.
 */
final class Session implements Allocator.Events, PageStore.Listener {
  /** In a burst a write waits this long for company; a lone lease never waits. */
  private static final long LINGER_MILLIS = 40;

  private static final long BURST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  final Allocator allocator;
  final PageStore store;
  final Sweeper sweeper;
  final HostCounter hosts;

  private final Desk.Setup setup;
  private final Context context;
  private final Announcer announcer;
  private final HostProbe probe = new HostProbe();
  private final Runnable onProgress;
  private final Consumer<LedgerException> onBroken;

  private long burstUntil = System.nanoTime();
  private long flushedAt = System.nanoTime();
  private boolean flushSoon;
  private boolean flushLater;

  Session(
      Desk.Setup setup,
      Context context,
      AllocatorMeters meters,
      Announcer announcer,
      Runnable onProgress,
      Consumer<LedgerException> onBroken) {
    this.setup = setup;
    this.context = context;
    this.announcer = announcer;
    this.onProgress = onProgress;
    this.onBroken = onBroken;
    LeaseKind kind = setup.kind();
    // The generator's default seed is the clock, which two replicas could share.
    SplittableRandom ids = new SplittableRandom(UUID.randomUUID().getLeastSignificantBits());
    allocator = new Allocator(kind, Pool.of(kind, setup.settings()), probe, ids::nextLong, this);
    store = new PageStore(setup.kube(), new PageFormat(kind), allocator.book(), meters, this);
    hosts = new HostCounter(setup, allocator, store, this::commit);
    sweeper =
        new Sweeper(
            kind,
            setup.kube(),
            store,
            allocator,
            setup.share(),
            setup.servesObjects(),
            this::pagesChanged);
  }

  Answer serve(Ask ask, boolean confirmed) {
    sweeper.admitLate(ask);
    boolean writing = !allocator.book().idle();
    Answer answer =
        confirmed ? allocator.askConfirmed(ask, Instant.now()) : allocator.ask(ask, Instant.now());
    if (writing && answer instanceof Answer.Committing) {
      burstUntil = System.nanoTime() + BURST_NANOS;
    }
    commit();
    return answer;
  }

  void release(String uid) {
    if (!allocator.book().idle()) {
      burstUntil = System.nanoTime() + BURST_NANOS;
    }
    allocator.release(uid, Instant.now());
    commit();
  }

  void recheckHost() {
    probe.forget();
    allocator.recheckHost(Instant.now());
  }

  /** Writes the drafts once the messages that are already queued have been decided too. */
  void commit() {
    long now = System.nanoTime();
    long linger =
        now - burstUntil < 0 && hosts.isIdle()
            ? LINGER_MILLIS - TimeUnit.NANOSECONDS.toMillis(now - flushedAt)
            : 0;
    if (linger > 0 && !flushLater) {
      flushLater = true;
      context
          .owner()
          .setTimer(
              linger,
              timer -> {
                flushLater = false;
                flush();
              });
    } else if (linger <= 0 && !flushSoon) {
      flushSoon = true;
      Contexts.later(
          context,
          () -> {
            flushSoon = false;
            flush();
          });
    }
  }

  void close() {
    store.close();
    sweeper.close();
  }

  private void flush() {
    hosts.deliver();
    if (setup.mayGrant() && store.flush()) {
      flushedAt = System.nanoTime();
    }
  }

  @Override
  public void changed(@Nullable Entry before, @Nullable Entry after) {
    if (!store.loaded()) {
      return;
    }
    if (before != null) {
      announcer.changed(before, true);
    }
    if (after != null) {
      announcer.changed(after, false);

      Holder holder = after.holder();
      if (holder != null && store.isAdopting() && setup.share().now().holds(holder.workspace())) {
        // Another replica's late write, for an object whose deletion may have passed already.
        Contexts.later(context, sweeper::request);
      }
    }
  }

  @Override
  public void answered(Ask ask, Answer answer) {
    if (ask.holder() == null) {
      hosts.answered(ask.holderId(), answer);
    } else {
      announcer.answered(ask, answer);
    }
  }

  @Override
  public void pagesChanged() {
    allocator.pagesChanged(Instant.now());

    commit();
    onProgress.run();
  }

  @Override
  public void writeFailed() {
    allocator.writeFailed(Instant.now());
    commit();
  }

  @Override
  public void broken(LedgerException cause) {
    onBroken.accept(cause);
  }
}
