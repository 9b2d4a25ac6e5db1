package ledger;

import static java.util.Objects.requireNonNull;

import alloc.Answer;
import alloc.Ask;
import alloc.Entry;
import alloc.Holder;
import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.LedgerException;
import alloc.PoolReport;
import alloc.Reason;
import bus.Bus;
import bus.Grant;
import bus.HostRequest;
import bus.ObjectLeases;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.eventbus.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import kube.Holding;
import kube.Kube;
import kube.Share;
import metrics.AllocatorMeters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.Settings;

/**
 * Takes the requests for one kind of lease. It holds them back until the ledger is loaded and their
 * workspace's census has been taken, and starts over when an unreadable ledger may have been
 * mended.
 */
public final class Desk {
  private static final Logger LOG = LoggerFactory.getLogger(Desk.class);
  private static final String STOPPED =
      "the allocator has stopped because its ledger cannot be read";

  /** How long a lease's reconcile is kept waiting before it is told to come back when woken. */
  private static final Duration OBJECT_PATIENCE = Duration.ofSeconds(2);

  private static final Duration MEND_CHECK = Duration.ofSeconds(5);

  /**
   * What a desk works with.
   *
   * @param share the workspaces whose leases this replica serves; for ports, all or none
   * @param servesObjects whether the kind's controller runs
   */
  public record Setup(
      LeaseKind kind, Settings settings, Kube kube, Bus bus, Share share, boolean servesObjects) {
    /** Any replica grants subnets, but ports belong to one host. */
    boolean mayGrant() {
      return kind == LeaseKind.SUBNET || share.now().holds("");
    }
  }

  /** A request that cannot be served yet: {@code serve} says whether it now has been. */
  private record Parked(BooleanSupplier serve, Runnable giveUp, Instant deadline) {}

  private final Setup setup;
  private final Context context;
  private final AllocatorMeters meters;
  private final Bus bus;
  private final Announcer announcer;
  private final List<Parked> parked = new ArrayList<>();

  /** Leases that were sent away without an answer, and are woken once they can have one. */
  private final Map<String, Holder> sentAway = new HashMap<>();

  private Session session;

  private Set<Entry> grantsWhenBroken = Set.of();
  private @Nullable Instant brokenSince;
  private boolean stopped;
  private boolean firstCommitDone;
  private Instant hostCheckedAt = Instant.now();
  private boolean ready;
  private volatile boolean serving;

  /** Call on the allocator verticle's context. */
  public Desk(Setup setup, Context context, AllocatorMeters meters) {
    this.setup = setup;
    this.context = context;
    this.meters = meters;
    bus = setup.bus();
    announcer = new Announcer(setup.kind(), bus, context);
    session = newSession();
  }

  /**
   * Whether the ledger is loaded, covers the pools and has had its census. Safe from any thread.
   */
  public boolean serving() {
    return serving;
  }

  public void serve(Message<?> request, ObjectLeases.Serve serve) {
    Ask ask = serve.ask();
    Holder holder = requireNonNull(ask.holder());
    Instant deadline = Instant.now().plus(OBJECT_PATIENCE);
    park(
        () -> {
          // The first census grants in bulk; asking before that is stored would only mean asking
          // twice.
          firstCommitDone |= ready && Instant.now().isAfter(deadline);
          if (!isOpen(holder.workspace()) || !firstCommitDone) {
            return false;
          }
          Answer answer = session.serve(ask, serve.confirmed());
          bus.reply(
              request,
              new ObjectLeases.Served(answer, !session.allocator.turnedAway(holder, answer)));
          return true;
        },
        () -> {
          sentAway.put(holder.uid(), holder);
          // A value in status may be a claim or a grant, so it is left as it is.
          boolean tell = stopped && ask.shown().isEmpty();
          bus.reply(
              request,
              new ObjectLeases.Served(
                  tell ? new Answer.Refused(Reason.ALLOCATE_FAILED, STOPPED) : Answer.COMMITTING,
                  true));
        },
        stopped ? Instant.MIN : deadline);
  }

  /** Before the ledger is loaded there is nothing to free; the census will find the record. */
  public void gone(String uid) {
    sentAway.remove(uid);
    if (!stopped && session.store.loaded()) {
      session.release(uid);
    }
  }

  public void serveHost(Message<HostRequest> request) {
    park(
        () -> tryHost(request),
        () ->
            HostCounter.refuse(
                bus, request, stopped ? STOPPED : "the ledger and the leases cannot be read yet"),
        stopped ? Instant.MIN : Instant.now().plus(setup.settings().timeouts().call()));
  }

  public List<PoolReport> reports() {
    return session.allocator.reports();
  }

  /** Call every second. */
  public void tick() {
    Instant now = Instant.now();
    if (brokenSince != null && brokenSince.plus(MEND_CHECK).isBefore(now)) {
      brokenSince = null;
      session = newSession();
    }
    if (ready) {
      if (!hostCheckedAt
          .plus(setup.settings().timeouts().hostRecheck())
          .isAfter(now.plusSeconds(1))) {
        hostCheckedAt = now;
        session.recheckHost();
      }
      session.allocator.tick(now);
      session.commit();
      session
          .allocator
          .usage()
          .forEach(
              use ->
                  meters.pool(
                      use.pool(), use.capacity(), use.held(), use.cooling(), use.waiting()));
    }
    progress();
  }

  /** Writes what has been decided, and completes once that is done or has had a moment to be. */
  public Future<Void> close() {
    return quietBy(Instant.now().plusMillis(500))
        .andThen(
            done -> {
              ready = false;
              session.close();
              session.hosts.refuseAll("Tenure is stopping");
              parked.forEach(request -> request.giveUp().run());
              parked.clear();
            });
  }

  private Future<Void> quietBy(Instant deadline) {
    boolean quiet = !ready || !setup.mayGrant() || session.allocator.book().idle();
    return quiet || Instant.now().isAfter(deadline)
        ? Future.succeededFuture()
        : context.owner().timer(10).compose(elapsed -> quietBy(deadline));
  }

  private boolean tryHost(Message<HostRequest> request) {
    if (!ready) {
      return false;
    } else if (request.body() instanceof HostRequest.ListAll list) {
      List<Grant> grants =
          session.allocator.book().grants().stream()
              .filter(entry -> entry.holder() == null || !list.hostSideOnly())
              .sorted(Comparator.comparing(Entry::value))
              .map(entry -> Grant.of(setup.kind(), entry))
              .toList();
      bus.reply(request, new HostRequest.Reply(grants, null));
    } else if (!setup.mayGrant()) {
      HostCounter.refuse(
          bus, request, "ports are served only by the replica that holds the state directory");
    } else if (setup.kind() == LeaseKind.PORT && !isOpen("")) {
      return false;
    } else {
      LeaseKey key =
          request.body() instanceof HostRequest.Acquire acquire
              ? acquire.key()
              : ((HostRequest.Release) request.body()).key();
      session.hosts.take(key, request);
      session.commit();
    }
    return true;
  }

  private boolean isOpen(String workspace) {
    Holding settled = session.sweeper.settled();
    return ready
        && settled != null
        && settled.holds(workspace)
        && settled.term(workspace) == setup.share().now().term(workspace);
  }

  private void park(BooleanSupplier serve, Runnable giveUp, Instant deadline) {
    Parked request = new Parked(serve, giveUp, deadline);
    if (!settle(request)) {
      parked.add(request);
    }
  }

  private static boolean settle(Parked request) {
    if (request.serve().getAsBoolean()) {
      return true;
    } else if (request.deadline().isBefore(Instant.now())) {
      request.giveUp().run();
      return true;
    }
    return false;
  }

  private void progress() {
    if (!ready && brokenSince == null && session.sweeper.settled() != null) {
      ready = true;
      if (stopped) {
        mended();
      }
    }
    serving = ready && (session.allocator.book().covered() || !setup.mayGrant());
    firstCommitDone |= ready && session.allocator.book().idle();
    parked.removeIf(Desk::settle);
    if (ready && !sentAway.isEmpty()) {
      Holding holding = setup.share().now();
      List<Holder> due =
          sentAway.values().stream()
              .filter(holder -> isOpen(holder.workspace()) || !holding.holds(holder.workspace()))
              .toList();
      due.forEach(holder -> announcer.wake(requireNonNull(sentAway.remove(holder.uid()))));
    }
  }

  private Session newSession() {
    return new Session(setup, context, meters, announcer, this::progress, this::broken);
  }

  private void broken(LedgerException cause) {
    String page =
        setup.settings().homeNamespace()
            + "/"
            + new PageFormat(setup.kind()).objectName(cause.page());
    if (!stopped) {
      LOG.error(
          "No {} is granted or freed until the ledger page {} is mended or deleted: {}",
          setup.kind().noun(),
          page,
          cause.getMessage());
      grantsWhenBroken = ready ? Set.copyOf(session.allocator.book().grants()) : Set.of();
    }
    ready = false;
    serving = false;
    stopped = true;
    brokenSince = Instant.now();
    session.close();
    session.hosts.refuseAll(STOPPED);
  }

  /** Tells those who follow the ledger what the mending changed. */
  private void mended() {
    LOG.info("The ledger of {}s can be read again", setup.kind().noun());
    stopped = false;
    Set<Entry> grants = Set.copyOf(session.allocator.book().grants());
    grantsWhenBroken.stream()
        .filter(old -> !grants.contains(old))
        .forEach(old -> announcer.changed(old, true));
    grants.stream()
        .filter(grant -> !grantsWhenBroken.contains(grant))
        .forEach(grant -> announcer.changed(grant, false));
    grantsWhenBroken = Set.of();
  }
}
