package bus;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Host-side subnets and ports. They count against no quota, survive restarts and end only by
 * release.
 *
 * <p>Call from any thread. Nothing is sent until the {@code Uni} is subscribed to; it then answers
 * on the subscriber's Vert.x context, or on an event loop if there is none. It fails with {@link
 * RefusedException} for a reason, and with {@link BusyException} when too many requests wait.
 */
public final class Leases {
  /** The topic of {@link HostRequest}s. */
  public static final String REQUESTS = "leases.host";

  private static final Logger LOG = LoggerFactory.getLogger(Leases.class);

  private final Bus bus;

  public Leases(Bus bus) {
    this.bus = bus;
  }

  /** The topic on which a kind's {@link Change}s are published. */
  public static String changesOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? "subnets.changes" : "ports.changes";
  }

  /** The subnet for a purpose of a Cluster in the workspace with this path. */
  public Uni<Grant> subnet(String workspace, String cluster, String purpose) {
    return acquire(LeaseKind.SUBNET, new LeaseKey(workspace, cluster, purpose), Wish.ANY);
  }

  /** The port for a purpose. Only the replica that holds the state directory grants ports. */
  public Uni<Grant> port(String workspace, String cluster, String purpose) {
    return acquire(LeaseKind.PORT, new LeaseKey(workspace, cluster, purpose), Wish.ANY);
  }

  /** Returns the key's grant, whatever the wish, or makes one. It is durable when answered. */
  public Uni<Grant> acquire(LeaseKind kind, LeaseKey key, Wish wish) {
    return send(new HostRequest.Acquire(kind, key, wish)).map(grants -> grants.get(0));
  }

  /** Frees the key's value. Releasing what is not held succeeds. */
  public Uni<Void> release(LeaseKind kind, LeaseKey key) {
    return send(new HostRequest.Release(kind, key)).replaceWithVoid();
  }

  /** Every grant in the ledger, host-side or not. It waits until the ledger is loaded. */
  public Uni<List<Grant>> list(LeaseKind kind) {
    return send(new HostRequest.ListAll(kind, false));
  }

  /** Each change from now on. To keep a copy of the ledger, use {@link #follow}. */
  public Multi<Change> changes(LeaseKind kind) {
    return bus.messages(changesOf(kind), Change.class);
  }

  /**
   * Calls back with every grant in the ledger and then with each change, missing none, on the
   * subscriber's context and until its verticle is undeployed. The result completes once the
   * ledger's present grants have been delivered.
   */
  public Uni<Void> follow(LeaseKind kind, Consumer<Change> listener) {
    return follow(new HostRequest.ListAll(kind, false), listener);
  }

  /** The same, but of the grants that exist already it delivers only the host-side ones. */
  public Uni<Void> followFromHostSide(LeaseKind kind, Consumer<Change> listener) {
    return follow(new HostRequest.ListAll(kind, true), listener);
  }

  private Uni<Void> follow(HostRequest.ListAll first, Consumer<Change> listener) {
    return Uni.createFrom()
        .deferred(
            () -> {
              // Changes that precede the list's answer are already part of it.
              AtomicBoolean listed = new AtomicBoolean();
              Cancellable changes =
                  changes(first.kind())
                      .filter(any -> listed.get())
                      .subscribe()
                      .with(change -> tell(listener, change));
              return send(first)
                  .invoke(
                      grants -> grants.forEach(grant -> listener.accept(new Change(grant, false))))
                  .invoke(() -> listed.set(true))
                  .onFailure()
                  .invoke(changes::cancel)
                  .onCancellation()
                  .invoke(changes::cancel)
                  .replaceWithVoid();
            });
  }

  /** A listener that fails on one change must still get the others. */
  private static void tell(Consumer<Change> listener, Change change) {
    try {
      listener.accept(change);
    } catch (RuntimeException e) {
      LOG.warn("A listener failed on the change of {}", change.grant().value(), e);
    }
  }

  private Uni<List<Grant>> send(HostRequest request) {
    return bus.request(REQUESTS, request, HostRequest.Reply.class)
        .map(
            reply -> {
              if (reply.refusal() != null) {
                throw new RefusedException(reply.refusal());
              }
              return reply.grants();
            });
  }
}
