package ledger;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.MarkerPages;
import alloc.policy.Pool;
import alloc.policy.PoolUsage;
import alloc.values.Block;
import api.PoolView;
import bus.Grant;
import bus.transport.Bus;
import bus.transport.BusLeases;
import bus.transport.Holdings;
import bus.transport.HostRequest;
import bus.transport.ObjectLeases;
import bus.transport.Pools;
import io.vertx.core.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;
import kube.Workspace;
import kube.workspaces.Kube;
import ledger.HostRequests.Call;
import ledger.store.ConfigMapPages;
import metrics.AllocatorMeters;
import replicas.OwnedWorkspaces;
import replicas.Ownership;
import settings.Settings;

/**
 * The way in to one kind's allocator: requests of objects and of the host, and reports. A request
 * is held back until the ledger is loaded and the leases have been scanned.
 */
public final class LeaseService {

  /**
   * What the service works with.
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
      boolean servesObjects) {

    /** Call before the kind's controller starts its watch, which the service shares. */
    public void declareInterest() {
      WatchedLeases.declareInterest(kind, kube, ownership);
    }
  }

  private final Surroundings around;
  private final Sessions sessions;
  private final ObjectRequests objects;
  private final ParkedRequests parkedCalls;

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
            new SplittableRandom(UUID.randomUUID().getLeastSignificantBits())::nextLong,
            MarkerPages.FULL_AT));
  }

  LeaseService(Surroundings around) {
    this.around = around;
    ChangePublisher publisher = new ChangePublisher(around);
    parkedCalls = new ParkedRequests(around.timers());
    sessions = new Sessions(around, publisher, this::retryParked, this::serveHost);
    objects = new ObjectRequests(around, sessions, publisher);
  }

  /** Why this kind cannot be granted, in one line; empty if it can. Safe from any thread. */
  public String problem() {
    return sessions.problem();
  }

  public void serve(ObjectLeases.Serve serve, Consumer<ObjectLeases.Served> reply) {
    objects.serve(serve, reply);
  }

  public void gone(String uid) {
    objects.gone(uid);
  }

  public void serveHost(HostRequest request, Consumer<HostRequest.Reply> reply) {
    serveHost(new Call(request, reply));
  }

  /** Nothing is decided before the first call. */
  public void usePools(List<Pool> pools) {
    sessions.usePools(pools);
  }

  /** Whether the ledger is loaded, so that reports are true. */
  public boolean isReady() {
    return sessions.current().ready();
  }

  /** The pools as a workspace may see them; nothing while the ledger is not loaded. */
  public Optional<List<PoolView.Entry>> seenFrom(Workspace workspace) {
    Holder holder = new Holder(workspace.id(), "", "", workspace.verified());
    LeaseKey key = new LeaseKey(workspace.path(), "", "");
    return isReady()
        ? Optional.of(sessions.current().allocator.reports().seenBy(holder, key))
        : Optional.empty();
  }

  public Pools.Reply reports() {
    LedgerSession session = sessions.current();
    return session.ready()
        ? new Pools.Reply(session.allocator.reports().pools(around.leases()::doubt), "")
        : new Pools.Reply(List.of(), problem());
  }

  /** The grants and cooling values that overlap a value. */
  public Holdings.Reply holdings(Block value) {
    LedgerSession session = sessions.current();
    return session.ready()
        ? new Holdings.Reply(session.allocator.holdings(value), "")
        : new Holdings.Reply(List.of(), problem());
  }

  /** Each pool's use; nothing while the ledger is not loaded. */
  public List<PoolUsage> usage() {
    LedgerSession session = sessions.current();
    return session.ready() ? session.allocator.reports().usage() : List.of();
  }

  /** Call every second. */
  public void tick() {
    sessions.tick();
  }

  /** Writes what has been decided, and says so once that is done or has had a moment to be. */
  public void close(Runnable closed) {
    closeBy(around.now().plusMillis(500), closed);
  }

  private void closeBy(Instant deadline, Runnable closed) {
    LedgerSession session = sessions.current();
    if (session.ready()
        && around.mayGrant()
        && !session.allocator.pageSet().idle()
        && around.now().isBefore(deadline)) {
      around.timers().after(Duration.ofMillis(10), () -> closeBy(deadline, closed));
      return;
    }
    sessions.close();
    objects.close();
    parkedCalls.giveUpAll();
    closed.run();
  }

  private void retryParked() {
    objects.retry();
    parkedCalls.retry();
  }

  private void serveHost(Call call) {
    Duration patience = around.settings().timeouts().call();
    parkedCalls.add(
        () -> tryHost(call),
        () ->
            call.refuse(
                sessions.isStopped()
                    ? Sessions.STOPPED
                    : "the ledger and the leases cannot be read yet"),
        sessions.isStopped() ? Instant.MIN : around.now().plus(patience));
  }

  private boolean tryHost(Call call) {
    LedgerSession session = sessions.current();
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
    } else if (around.kind() == LeaseKind.PORT
        ? !sessions.isOpen(OwnedWorkspaces.HOST)
        : !session.sweeper.isSettled()) {
      return false;
    } else {
      session.hosts.take(call);
      session.commit();
    }
    return true;
  }
}
