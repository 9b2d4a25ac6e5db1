package ledger;

import alloc.pages.LedgerException;
import alloc.policy.Pool;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import ledger.HostRequests.Call;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/**
 * Keeps one {@link LedgerSession} going, and says what is wrong with it. When a page is lost, or an
 * unreadable one may have been mended, it starts a new session with what the last one knew.
 */
final class Sessions implements LedgerSession.Listener {
  static final String STOPPED = "the allocator has stopped because its ledger cannot be read";

  private static final String UNREAD = "the ledger has not been read yet";
  private static final Duration MEND_CHECK = Duration.ofSeconds(5);

  private final Surroundings around;
  private final ChangePublisher publisher;
  private final Runnable onProgress;
  private final Consumer<Call> serveAgain;
  private LedgerSession session;

  /** When a session that found a page unreadable is to be followed by another. */
  private @Nullable Instant mendCheck;

  /** Why a page cannot be read, until a session has loaded the ledger again; else empty. */
  private String unreadable = "";

  /** Empty until the pools are known. */
  private List<Pool> pools = List.of();

  private Instant hostCheckedAt;
  private volatile String problem = UNREAD;

  /** {@code serveAgain} takes the host's calls that an ended session has left unanswered. */
  Sessions(
      Surroundings around,
      ChangePublisher publisher,
      Runnable onProgress,
      Consumer<Call> serveAgain) {
    this.around = around;
    this.publisher = publisher;
    this.onProgress = onProgress;
    this.serveAgain = serveAgain;
    hostCheckedAt = around.now();
    session = newSession(null, false);
  }

  LedgerSession current() {
    return session;
  }

  void usePools(List<Pool> next) {
    pools = next;
    session.usePools(next);
  }

  /** Whether a workspace's requests can be decided now. */
  boolean isOpen(String workspace) {
    return session.ready() && session.sweeper.isOpen(workspace);
  }

  /** Whether a page is unreadable, so that waiting will not help a request. */
  boolean isStopped() {
    return !unreadable.isEmpty();
  }

  /** Safe from any thread. */
  String problem() {
    return problem;
  }

  /** Call every second. */
  void tick() {
    Instant now = around.now();
    if (mendCheck != null && mendCheck.isBefore(now)) {
      mendCheck = null;
      session = newSession(session.close(), false);
    }
    Duration recheck = around.settings().timeouts().hostRecheck();
    if (session.ready() && !hostCheckedAt.plus(recheck).isAfter(now.plusSeconds(1))) {
      hostCheckedAt = now;
      session.recheckHost();
    }
    session.tick();
    progress();
  }

  void close() {
    mendCheck = null;
    session.close();
    session.hosts.drain().forEach(call -> call.refuse("Tenure is stopping"));
  }

  @Override
  public void progress() {
    if (session.ready() && isStopped()) {
      around
          .outlet()
          .log(Level.INFO, "The ledger of " + around.kind().noun() + "s can be read again");
      unreadable = "";
    }
    problem = findProblem();
    onProgress.run();
  }

  @Override
  public void lost(String why) {
    around.leases().distrust(why);
    startOver(true);
  }

  /** Another replica may have written every page already, so that none looks old. */
  @Override
  public void rewound() {
    startOver(session.sweeper.awaitsRelist());
  }

  @Override
  public void broken(LedgerException cause) {
    String page = around.pages().nameOf(cause.page());
    if (!isStopped()) {
      around
          .outlet()
          .log(
              Level.ERROR,
              "No %s is granted or freed until the ledger page %s is mended or deleted: %s"
                  .formatted(around.kind().noun(), page, cause.getMessage()));
    }
    unreadable = "the ledger page " + page + " must be mended or deleted: " + cause.getMessage();
    problem = unreadable;
    mendCheck = around.now().plus(MEND_CHECK);
    session.close();
    session.hosts.drain().forEach(call -> call.refuse(STOPPED));
  }

  private void startOver(boolean relisting) {
    LedgerSession ended = session;
    session = newSession(ended.close(), relisting);
    problem = findProblem();
    ended.hosts.drain().forEach(serveAgain);
  }

  private String findProblem() {
    String calls = isStopped() ? unreadable : session.store.problem(around.mayGrant());
    if (!calls.isEmpty()) {
      return calls;
    } else if (!session.store.loaded()) {
      return UNREAD;
    } else if (pools.isEmpty()) {
      return "the " + around.kind().noun() + " pools have not been listed yet";
    } else if (!session.ready()) {
      return "the " + around.kind().noun() + " leases have not been listed yet";
    }
    return session.allocator.pageSet().covered() || !around.mayGrant()
        ? ""
        : "the ledger's root page has not been written yet";
  }

  private LedgerSession newSession(LedgerSession.@Nullable Memory memory, boolean relisting) {
    LedgerSession next = new LedgerSession(around, publisher, memory, relisting, this);
    if (!pools.isEmpty()) {
      next.usePools(pools);
    }
    return next;
  }
}
