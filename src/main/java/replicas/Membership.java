package replicas;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.net.InetAddress;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import kube.client.ApiClient;
import kube.client.ObjectVersion;
import kube.watch.Update;
import kube.workspaces.Kube;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.ReplicaSettings;
import settings.Settings;
import util.Buckets;
import util.ExponentialBackoff;

/**
 * This process among the replicas. Started and left on {@link Kube}'s context.
 *
 * <p>Each round writes this replica's claims into its own Lease, then lists all Leases. A bucket is
 * gained when that list shows no other claim to it: of two rivals, the one that wrote last sees the
 * other. A bucket is dropped before its claim is. A dead replica's claims end when its Lease is
 * deleted at the version that ran out, which fails if it has renewed after all.
 */
public final class Membership {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

  /** The host role is claimed like a controller's buckets, under a name that none can have. */
  static final String HOST = "(host)";

  /** The time that calls in flight get to land before the next holder may read. */
  private static final Duration DRAIN = Duration.ofMillis(250);

  private static final Duration LEAVE = Duration.ofSeconds(2);

  /** What comes between one round and the next. */
  private enum Pause {
    NONE,
    DRAIN,
    IDLE
  }

  private final Kube kube;
  private final ReplicaSettings timing;
  private final WorkerExecutor worker;
  private final Meters meters;
  private final ReplicaLeases leases;
  private final HostRole hostRole;
  private final Peers peers;
  private final String name = "tenure-replica-" + UUID.randomUUID().toString().substring(24);
  private final LeaseDeadline leaseDeadline = new LeaseDeadline();
  private final Map<String, BucketOwnership> shares = new ConcurrentHashMap<>();
  private final String scope;

  /** The controllers that another replica has been seen to run. */
  private final Set<String> contested = new HashSet<>();

  private volatile String problem = "this replica has not joined the others yet";
  private volatile @Nullable Long hostlessSince;
  private volatile boolean expectsHostRole = true;
  private volatile List<ObjectVersion> otherLeases = List.of();
  private final Map<String, String> annotations = new ConcurrentHashMap<>();
  private String renewedAt = "";
  private String machine = "unknown";
  private Future<?> writing = Future.succeededFuture();
  private @Nullable Cancellable watch;
  private @Nullable ObjectVersion own;
  private long roundTimer = -1;
  private long lapseTimer = -1;
  private int failures;
  private boolean busy = true;
  private boolean news;
  private boolean seatCleared;
  private boolean left;

  /** Prepares to join; shares hold nothing before {@link #join}. */
  public Membership(Kube kube, Settings settings, WorkerExecutor worker, Meters meters) {
    this.kube = kube;
    this.worker = worker;
    this.meters = meters;
    timing = settings.replicas();
    leases = new ReplicaLeases(kube, timing);
    hostRole = new HostRole(settings.stateDirectory(), worker, leases);
    scope = Scopes.name(settings);
    peers = new Peers(timing.leaseDuration(), scope);
  }

  /** The share of a controller that shards. Ask before {@link #join}. */
  public Ownership ownershipOf(String controller) {
    return shares.computeIfAbsent(
        controller,
        key ->
            new BucketOwnership(
                kube.context(),
                leaseDeadline,
                count -> held(controller, count),
                () -> servingChanged(controller)));
  }

  /** All or nothing: all on the replica that holds the state directory. Ask before joining. */
  public Ownership host() {
    return ownershipOf(HOST);
  }

  /**
   * Why this replica cannot keep its Lease; empty if it can, or needs none. Safe from any thread.
   */
  public String problem() {
    return shares.isEmpty() ? "" : problem;
  }

  /** Why the state directory cannot be written; empty if it can. Safe from any thread. */
  public String stateDirectoryProblem() {
    return hostRole.problem();
  }

  /**
   * Whether nobody has run the host-bound controllers for two lease durations, although somebody
   * once did. Call on {@link Kube}'s context.
   */
  public boolean isHostMissing() {
    Long since = hostlessSince;
    return since != null
        && leaseDeadline.holds()
        && System.nanoTime() - since > 2 * timing.leaseDuration().toNanos();
  }

  /** Whether this replica has the host role, or has every right to it. Safe from any thread. */
  public boolean expectsHostRole() {
    return expectsHostRole;
  }

  /** Puts a short text on this replica's Lease from its next renewal on. Safe from any thread. */
  public void annotate(String key, String value) {
    annotations.put(key, value);
  }

  /** The other replicas' Leases, as they were last listed. Safe from any thread. */
  public List<ObjectVersion> otherLeases() {
    return otherLeases;
  }

  /** This replica, with what it holds now. Call on {@link Kube}'s context. */
  Member self() {
    Map<String, BitSet> held = new HashMap<>();
    shares.forEach((controller, share) -> held.put(controller, share.held()));
    return Member.of(name, machine, held);
  }

  /** The other replicas, as their Leases were last listed. Call on {@link Kube}'s context. */
  List<Member> others() {
    return peers.members();
  }

  /** Starts competing for the shares that were asked for, and keeps at it. */
  public void join() {
    if (!shares.isEmpty()) {
      watch = leases.watch().subscribe().with(this::heard);
      worker
          .executeBlocking(() -> InetAddress.getLocalHost().getHostName(), false)
          .onSuccess(hostName -> machine = hostName)
          .onComplete(any -> round());
    }
  }

  /** Hands everything over. Call once the controllers have stopped. */
  public Future<Void> leave() {
    left = true;
    if (watch == null) {
      return Future.succeededFuture();
    }
    watch.cancel();
    kube.vertx().cancelTimer(roundTimer);
    kube.vertx().cancelTimer(lapseTimer);
    dropAll();
    Future<?> deleted =
        writing.transform(
            any -> leases.delete(name, own == null ? Map.of() : Map.of("uid", own.uid())));
    return leases
        .within(LEAVE, deleted)
        .onFailure(e -> LOG.info("The Lease {} is left to run out: {}", name, e.getMessage()))
        .transform(any -> hostRole.unlock())
        .mapEmpty();
  }

  private void round() {
    busy = true;
    news = false;
    if (!left) {
      (shares.containsKey(HOST) ? hostRole.lock() : Future.succeededFuture())
          .compose(any -> left ? Future.succeededFuture(Pause.NONE) : claimAndLook())
          .onComplete(this::roundEnded);
    }
  }

  /** Returns the pause before the next round. */
  private Future<Pause> claimAndLook() {
    Map<String, BitSet> claimed = new HashMap<>();
    Map<String, Set<String>> yields = new HashMap<>();
    shares.forEach(
        (controller, share) -> {
          // A round that failed may have learned of a newcomer without dropping its share.
          BitSet buckets = wanted(controller);
          buckets.or(share.held());
          if (!buckets.isEmpty() || isCandidate(controller)) {
            claimed.put(controller, buckets);
          }
          if (!share.yields().isEmpty()) {
            yields.put(controller, share.yields());
          }
        });
    ReplicaRecord claims =
        new ReplicaRecord(hostRole.seat(machine).orElse(""), claimed, scope, yields);
    long sent = System.nanoTime();
    Future<ObjectVersion> written =
        leases
            .renew(name, machine, claims, annotations, own)
            .onSuccess(lease -> renewed(lease, sent));
    writing = written;
    // After a failed write the list still shows which version to write on.
    return written
        .transform(any -> left ? Future.failedFuture("left") : leases.list())
        .compose(this::listed)
        .compose(any -> written)
        .map(lease -> left || own == null ? Pause.DRAIN : settle(claimed));
  }

  private void renewed(ObjectVersion lease, long sent) {
    own = lease;
    renewedAt = lease.version();
    if (!left) {
      long deadline = sent + timing.renewDeadline().toNanos();
      leaseDeadline.extend(deadline, this::lapse);
      kube.vertx().cancelTimer(lapseTimer);
      long millis = Duration.ofNanos(deadline - System.nanoTime()).toMillis();
      lapseTimer = kube.vertx().setTimer(Math.max(1, millis), id -> lapse());
      meters.leading(name, true);
    }
  }

  private Future<?> listed(ApiClient.Listing listing) {
    if (left) {
      return Future.succeededFuture();
    }
    List<ObjectVersion> all = listing.items();
    own = named(all, name).orElse(null);
    // This Lease is written every few seconds, so any restore undoes one of those writes.
    boolean rewound =
        ObjectVersion.isNewer(renewedAt, own == null ? listing.version() : own.version());
    if (own == null || rewound) {
      lapse();
    }
    if (rewound || (own == null && !renewedAt.isEmpty())) {
      renewedAt = "";
      kube.watches().rewound("this replica's Lease is gone, or older than it was");
    }
    long now = System.nanoTime();
    otherLeases = all.stream().filter(this::isPeer).toList();
    peers.listed(otherLeases, now);
    boolean hostless =
        named(all, ReplicaLeases.HOST).isPresent()
            && !hostRole.entitled()
            && peers.taken(HOST, true).isEmpty();
    hostlessSince = hostless ? requireNonNullElse(hostlessSince, now) : null;
    meters.hostMissing(hostless);
    for (String unreadable : peers.unreadable()) {
      kube.problems()
          .report(
              "the Lease "
                  + unreadable
                  + " is damaged or from a newer Tenure; waiting for it to go");
    }
    // A Lease that names the lock which this process now holds was its dead predecessor's, so it
    // need not run out. That is so only once: a later one is a live clone's, and must stay.
    Optional<String> seat = hostRole.seat(machine).filter(any -> !seatCleared);
    return Future.join(peers.dead(now, seat).stream().map(this::evict).toList())
        .onSuccess(evicted -> seatCleared |= seat.isPresent())
        .transform(any -> hostRole.listed(named(all, ReplicaLeases.HOST), machine));
  }

  private Future<?> evict(ObjectVersion lease) {
    String peer = lease.key().name();
    return leases
        .delete(peer, Map.of("resourceVersion", lease.version()))
        .onSuccess(
            gone -> {
              peers.forget(peer);
              LOG.info("The replica {} is gone; its workspaces are free", peer);
            });
  }

  /** Gains and drops buckets, given claims that the list showed, and returns the next pause. */
  private Pause settle(Map<String, BitSet> claimed) {
    boolean dropped = false;
    boolean outdated = false;
    for (Map.Entry<String, BucketOwnership> entry : shares.entrySet()) {
      String controller = entry.getKey();
      boolean host = controller.equals(HOST);
      BitSet held = entry.getValue().held();
      BitSet wanted = wanted(controller);
      BitSet cached = host ? Buckets.all() : cached(controller, entry.getValue());
      BitSet next = new BitSet();
      Set<String> ahead = host ? Set.of() : peers.scopesAhead(controller);
      if (ahead.stream().anyMatch(other -> Scopes.takesTooMuch(other, scope))) {
        kube.problems()
            .report(
                "controller "
                    + controller
                    + " yields to a replica with another namespaceSelector; if that is another application, give each its own homeNamespace");
      }
      // A change in what is yielded drops all, and is written into the Lease before any gain.
      boolean steady = ahead.equals(entry.getValue().yields());
      if (steady && leaseDeadline.holds() && (!host || hostRole.entitled())) {
        next.or(claimed.getOrDefault(controller, next));
        next.andNot(peers.taken(controller, host));
        next.and(cached);
        next.or(held);
        next.and(wanted);
      }
      Set<String> others = host ? Set.of() : peers.running(controller).keySet();
      int rank = (int) others.stream().filter(this::precedes).count();
      entry.getValue().hold(next, rank, others.size() + 1);
      if (!steady) {
        entry.getValue().yieldTo(ahead, kube.provider()::pathOf);
      }
      held.andNot(next);
      dropped |= !held.isEmpty();
      outdated |=
          !steady
              || !Objects.equals(isCandidate(controller) ? wanted : null, claimed.get(controller));
    }
    expectsHostRole =
        shares.containsKey(HOST) && hostRole.entitled() && peers.taken(HOST, true).isEmpty();
    return dropped ? Pause.DRAIN : outdated ? Pause.NONE : Pause.IDLE;
  }

  /**
   * The buckets whose objects are cached whole. To gain one sooner would be to read its objects one
   * by one, and to serve its waiting leases out of turn. A list that hangs holds up no longer than
   * a dead replica does.
   */
  private BitSet cached(String controller, BucketOwnership share) {
    return share.expect(
        Buckets.wonBy(name, peers.sharing(controller)),
        () -> leases.within(timing.leaseDuration(), kube.reshard()).onComplete(any -> hasten()));
  }

  private BitSet wanted(String controller) {
    if (!controller.equals(HOST)) {
      return isCandidate(controller)
          ? Buckets.wonBy(name, peers.sharing(controller))
          : new BitSet();
    }
    // Only a copy of the state directory makes a rival. The holder stays; else the first name wins.
    boolean yields =
        requireNonNull(shares.get(HOST)).held().isEmpty()
            && peers.running(HOST).entrySet().stream()
                .filter(other -> precedes(other.getKey()))
                .anyMatch(other -> !requireNonNull(other.getValue().buckets().get(HOST)).isEmpty());
    return hostRole.hopeful() && !yields ? Buckets.all() : new BitSet();
  }

  /**
   * Whether this replica competes for a controller's workspaces: only while it can serve them. One
   * that starts alone takes them at once, so that its ledger loads beside its caches.
   */
  private boolean isCandidate(String controller) {
    BucketOwnership share = requireNonNull(shares.get(controller));
    if (!peers.running(controller).isEmpty()) {
      contested.add(controller);
    }
    return controller.equals(HOST)
        || share.serves(timing.leaseDuration())
        || (!share.hasServed() && !contested.contains(controller));
  }

  private void servingChanged(String controller) {
    if (!controller.equals(HOST) && requireNonNull(shares.get(controller)).held().isEmpty()) {
      hasten();
    }
  }

  private void roundEnded(AsyncResult<Pause> result) {
    if (left) {
      return;
    }
    failures = result.succeeded() ? 0 : failures + 1;
    if (failures > 2) {
      problem = "this replica's Lease cannot be renewed: " + kube.adviceAtHome(result.cause());
      kube.reportHome(result.cause());
    } else if (result.succeeded()) {
      problem = "";
    }
    Duration pause =
        result.failed()
            ? new ExponentialBackoff(Duration.ofMillis(50), timing.renewInterval()).delay(failures)
            : switch (result.result()) {
              case NONE -> Duration.ZERO;
              case DRAIN -> DRAIN;
              case IDLE -> news ? Duration.ZERO : timing.renewInterval();
            };
    // News must not cut a drain or a backoff short.
    busy = result.result() != Pause.IDLE;
    roundTimer = kube.vertx().setTimer(Math.max(1, pause.toMillis()), id -> round());
  }

  /** The watch only brings the next round forward, so a silent one costs time and nothing else. */
  private void heard(List<Update> updates) {
    if (updates.stream().anyMatch(this::isNews)) {
      hasten();
    }
  }

  private void hasten() {
    news = true;
    if (!busy && !left) {
      kube.vertx().cancelTimer(roundTimer);
      round();
    }
  }

  private boolean isNews(Update update) {
    return update instanceof Update.Removed
        || (update instanceof Update.Put put && isPeer(put.object()) && peers.isNews(put.object()));
  }

  private void lapse() {
    if (problem.isEmpty() && !leaseDeadline.holds()) {
      problem = "this replica's Lease was not renewed in time";
    }
    if (shares.values().stream().anyMatch(share -> !share.held().isEmpty())) {
      LOG.warn("The Lease {} was not renewed in time; this replica rests until it is", name);
    }
    dropAll();
  }

  private void dropAll() {
    shares.values().forEach(BucketOwnership::dropAll);
    meters.leading(name, false);
  }

  private void held(String controller, int buckets) {
    if (controller.equals(HOST)) {
      meters.leading(ReplicaLeases.HOST, buckets > 0);
    } else {
      meters.bucketsHeld(controller, buckets);
    }
  }

  private boolean precedes(String replica) {
    return replica.compareTo(name) < 0;
  }

  private boolean isPeer(ObjectVersion lease) {
    return !lease.key().name().equals(name) && !lease.key().name().equals(ReplicaLeases.HOST);
  }

  private static Optional<ObjectVersion> named(List<ObjectVersion> all, String lease) {
    return all.stream().filter(each -> each.key().name().equals(lease)).findAny();
  }
}
