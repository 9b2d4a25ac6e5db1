package bus.transport;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import bus.Change;
import bus.Grant;
import bus.Leases;
import bus.RefusedException;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@link Leases} as requests to the allocator on the event bus. */
public final class BusLeases implements Leases {
  /** The topic of {@link HostRequest}s. */
  public static final String REQUESTS = "leases.host";

  private static final Logger LOG = LoggerFactory.getLogger(BusLeases.class);

  private final Bus bus;

  public BusLeases(Bus bus) {
    this.bus = bus;
  }

  /** A record of the ledger, as applications see it. */
  public static Grant grantOf(LeaseKind kind, LeaseRecord entry) {
    Holder holder = entry.holder();
    Grant.Owner owner =
        holder == null ? null : new Grant.Owner(holder.workspace(), holder.name(), holder.uid());
    return new Grant(
        kind, entry.key(), entry.value().toString(), entry.pool(), entry.time(), owner);
  }

  /** The topic on which a kind's {@link Change}s are published. */
  public static String changesOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? "subnets.changes" : "ports.changes";
  }

  @Override
  public Uni<Grant> subnet(String workspace, String cluster, String purpose) {
    return acquire(LeaseKind.SUBNET, new LeaseKey(workspace, cluster, purpose), Wish.ANY);
  }

  @Override
  public Uni<Grant> port(String workspace, String cluster, String purpose) {
    return acquire(LeaseKind.PORT, new LeaseKey(workspace, cluster, purpose), Wish.ANY);
  }

  @Override
  public Uni<Grant> acquire(LeaseKind kind, LeaseKey key, Wish wish) {
    return send(new HostRequest.Acquire(kind, key, wish)).map(grants -> grants.get(0));
  }

  @Override
  public Uni<Void> release(LeaseKind kind, LeaseKey key) {
    return send(new HostRequest.Release(kind, key)).replaceWithVoid();
  }

  @Override
  public Uni<List<Grant>> list(LeaseKind kind) {
    return send(new HostRequest.ListAll(kind, false));
  }

  @Override
  public Multi<Change> changes(LeaseKind kind) {
    return bus.messages(changesOf(kind), Change.class);
  }

  @Override
  public Uni<Void> follow(LeaseKind kind, Consumer<Change> listener) {
    return follow(new HostRequest.ListAll(kind, false), listener);
  }

  /**
   * Like {@link #follow}, but of the grants that exist already it delivers only the host-side ones.
   */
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
                throw new RefusedException(reply.refusal().reason(), reply.refusal().message());
              }
              return reply.grants();
            });
  }
}
