package ledger;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.pages.Holder;
import alloc.pages.Holding;
import alloc.pages.LeaseRecord;
import alloc.pages.LedgerException;
import alloc.policy.Allocator;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.PoolReport;
import alloc.values.Block;
import bus.Grant;
import bus.transport.Bus;
import bus.transport.BusLeases;
import bus.transport.Holdings;
import bus.transport.HostRequest;
import bus.transport.ObjectLeases;
import io.vertx.core.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import kube.workspaces.Kube;
import ledger.HostRequests.Call;
import metrics.AllocatorMeters;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import replicas.OwnedWorkspaces;
import replicas.Ownership;
import settings.Settings;

/**
 * Takes the requests for one kind of lease. It holds them back until the ledger is loaded and their
 * workspace's census has been taken. When a page is lost, or an unreadable one may have been
 * mended, it starts a new {@link LedgerSession} with what the last one knew.
 */
public final class LeaseService {
  private static final String STOPPED =
      "the allocator has stopped because its ledger cannot be read";

  /** How long a lease's reconcile is kept waiting before it is told to come back when woken. */
  private static final Duration OBJECT_PATIENCE = Duration.ofSeconds(2);

  private static final Duration MEND_CHECK = Duration.ofSeconds(5);

  /**
   * What a desk works with.
   *
   * @param ownership the workspaces whose leases this replica serves; for ports, all or none
   * @param servesObjects whether the kind's controller runs
   */
  public record Setup(
      LeaseKind kind,
      Settings settings,
      Kube kube,
      Bus bus,
      Ownership ownership,
      boolean servesObjects) {}

  /** A request that cannot be served yet: {@code serve} says whether it now has been. */
  private record Parked(BooleanSupplier serve, Runnable giveUp, Instant deadline) {}

  private final Surroundings around;
  private final ChangePublisher publisher;
  private final List<Parked> parked = new ArrayList<>();

  /** Leases that were sent away without an answer, and are woken once they can have one. */
  private final Map<String, Holder> sentAway = new LinkedHashMap<>();

  private LedgerSession session;

  /** When a session that found a page unreadable is to be followed by another. */
  private @Nullable Instant mendCheck;

  /** Why a page cannot be read, until a session has loaded the ledger again; else empty. */
  private String unreadable = "";

  private boolean firstCommitDone;
  private Instant hostCheckedAt;
  private volatile String problem = "the ledger has not been read yet";

  /** Call on the allocator verticle's context. */
  public LeaseService(Setup setup, Context context, AllocatorMeters meters) {
    this(
        new Surroundings(
            setup.kind(),
            setup.settings(),
            setup.ownership(),
            setup.servesObjects(),
            new ConfigMapPages(
                setup.kind(), setup.kube(), setup.settings().homeNamespace(), meters),
            new WatchedLeases(setup.kind(), setup.kube()),
            new HostProbe(),
            Timers.of(context),
            Outlet.of(setup.kind(), setup.bus()),
            // The generator's default seed is the clock, which two replicas could share.
            new SplittableRandom(UUID.randomUUID().getLeastSignificantBits())::nextLong));
  }

  LeaseService(Surroundings around) {
    this.around = around;
    hostCheckedAt = around.now();
    publisher = new ChangePublisher(around);
    session = newSession(null, false);
  }

  /** Why this kind cannot be granted, in one line; empty if it can. Safe from any thread. */
  public String problem() {
    return problem;
  }

  public void serve(ObjectLeases.Serve serve, Consumer<ObjectLeases.Served> reply) {
    LeaseRequest ask = serve.ask();
    Holder holder = requireNonNull(ask.holder());
    long term = around.ownership().now().term(holder.workspace());
    Instant deadline = around.now().plus(OBJECT_PATIENCE);
    if (firstCommitDone && isOpen(holder.workspace())) {
      answer(ask, serve.confirmed(), reply);
      return;
    }
    boolean stopped = !unreadable.isEmpty();
    park(
        () -> {
          // The first census grants in bulk; asking before that is stored would mean asking twice.
          firstCommitDone |= session.ready() && around.now().isAfter(deadline);
          // In a later term the lease may be gone, with nobody left to say so.
          boolean ready =
              firstCommitDone
                  && isOpen(holder.workspace())
                  && around.ownership().now().term(holder.workspace()) == term;
          if (ready) {
            answer(ask, false, reply);
          }
          return ready;
        },
        () -> {
          sentAway.put(holder.uid(), holder);
          // A value in status may be a claim or a grant, so it is left as it is.
          boolean tell = !unreadable.isEmpty() && ask.shown().isEmpty();
          reply.accept(
              new ObjectLeases.Served(
                  tell
                      ? new LeaseDecision.Refused(Reason.ALLOCATE_FAILED, STOPPED)
                      : LeaseDecision.COMMITTING,
                  true));
        },
        stopped ? Instant.MIN : deadline);
  }

  public void gone(String uid) {
    sentAway.remove(uid);
    session.release(uid);
  }

  public void serveHost(HostRequest request, Consumer<HostRequest.Reply> reply) {
    Call call = new Call(request, reply);
    park(
        () -> tryHost(call),
        () ->
            call.refuse(
                unreadable.isEmpty() ? "the ledger and the leases cannot be read yet" : STOPPED),
        unreadable.isEmpty()
            ? around.now().plus(around.settings().timeouts().call())
            : Instant.MIN);
  }

  public List<PoolReport> reports() {
    return session.allocator.reports(around.leases()::doubt);
  }

  /** The grants and cooling values that overlap a value. */
  public Holdings.Reply holdings(Block value) {
    return session.ready()
        ? new Holdings.Reply(
            session.allocator.memory().stream()
                .filter(entry -> entry.value().overlaps(value))
                .map(Holding::of)
                .toList(),
            "")
        : new Holdings.Reply(List.of(), problem);
  }

  /** Each pool's use; nothing while the ledger is not loaded. */
  public List<Allocator.Usage> usage() {
    return session.ready() ? session.allocator.usage() : List.of();
  }

  /** Call every second. */
  public void tick() {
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

  /** Writes what has been decided, and says so once that is done or has had a moment to be. */
  public void close(Runnable closed) {
    closeBy(around.now().plusMillis(500), closed);
  }

  private void closeBy(Instant deadline, Runnable closed) {
    if (session.ready()
        && around.mayGrant()
        && !session.allocator.pageSet().idle()
        && around.now().isBefore(deadline)) {
      around.timers().after(Duration.ofMillis(10), () -> closeBy(deadline, closed));
      return;
    }
    mendCheck = null;
    session.close();
    session.hosts.drain().forEach(call -> call.refuse("Tenure is stopping"));
    parked.forEach(request -> request.giveUp().run());
    parked.clear();
    closed.run();
  }

  private void answer(LeaseRequest ask, boolean confirmed, Consumer<ObjectLeases.Served> reply) {
    LeaseDecision answer = session.serve(ask, confirmed);
    reply.accept(
        new ObjectLeases.Served(
            answer, !session.allocator.turnedAway(requireNonNull(ask.holder()), answer)));
  }

  private boolean tryHost(Call call) {
    if (!session.ready()) {
      return false;
    } else if (call.request() instanceof HostRequest.ListAll list) {
      List<Grant> grants =
          session.allocator.grants().stream()
              .filter(entry -> entry.holder() == null || !list.hostSideOnly())
              .sorted(Comparator.comparing(LeaseRecord::value))
              .map(entry -> BusLeases.grantOf(around.kind(), entry))
              .toList();
      call.reply().accept(new HostRequest.Reply(grants, null));
    } else if (!around.mayGrant()) {
      call.refuse("ports are served only by the replica that holds the state directory");
    } else if (around.kind() == LeaseKind.PORT ? !isOpen("") : !session.sweeper.isSettled()) {
      return false;
    } else {
      LeaseKey key =
          call.request() instanceof HostRequest.Acquire acquire
              ? acquire.key()
              : ((HostRequest.Release) call.request()).key();
      session.hosts.take(key, call);
      session.commit();
    }
    return true;
  }

  private boolean isOpen(String workspace) {
    return session.ready() && session.sweeper.isOpen(workspace);
  }

  private void park(BooleanSupplier serve, Runnable giveUp, Instant deadline) {
    Parked request = new Parked(serve, giveUp, deadline);
    if (!settle(request)) {
      parked.add(request);
    }
  }

  private boolean settle(Parked request) {
    if (request.serve().getAsBoolean()) {
      return true;
    } else if (request.deadline().isBefore(around.now())) {
      request.giveUp().run();
      return true;
    }
    return false;
  }

  private void progress() {
    boolean ready = session.ready();
    if (ready && !unreadable.isEmpty()) {
      around
          .outlet()
          .log(Level.INFO, "The ledger of " + around.kind().noun() + "s can be read again");
      unreadable = "";
    }
    problem = findProblem();
    firstCommitDone |= ready && session.allocator.pageSet().idle();
    parked.removeIf(this::settle);
    if (ready && !sentAway.isEmpty()) {
      OwnedWorkspaces owned = around.ownership().now();
      List<Holder> due =
          sentAway.values().stream()
              .filter(holder -> isOpen(holder.workspace()) || !owned.holds(holder.workspace()))
              .toList();
      due.forEach(holder -> publisher.wake(requireNonNull(sentAway.remove(holder.uid()))));
    }
  }

  private String findProblem() {
    String calls = unreadable.isEmpty() ? session.store.problem(around.mayGrant()) : unreadable;
    if (!calls.isEmpty()) {
      return calls;
    } else if (!session.store.loaded()) {
      return "the ledger has not been read yet";
    } else if (!session.ready()) {
      return "the " + around.kind().noun() + " leases have not been listed yet";
    }
    return session.allocator.pageSet().covered() || !around.mayGrant()
        ? ""
        : "the ledger's root page has not been written yet";
  }

  private LedgerSession newSession(LedgerSession.@Nullable Memory memory, boolean relisting) {
    return new LedgerSession(around, publisher, memory, relisting, new SessionListener());
  }

  private final class SessionListener implements LedgerSession.Listener {
    @Override
    public void progress() {
      LeaseService.this.progress();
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

    private void startOver(boolean relisting) {
      LedgerSession ended = session;
      session = newSession(ended.close(), relisting);
      problem = findProblem();
      ended.hosts.drain().forEach(call -> serveHost(call.request(), call.reply()));
    }

    @Override
    public void broken(LedgerException cause) {
      String page = around.pages().nameOf(cause.page());
      if (unreadable.isEmpty()) {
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
  }
}
