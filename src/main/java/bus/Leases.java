package bus;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.Consumer;

/**
 * Host-side subnets and ports. They count against no quota, survive restarts and end only by
 * release.
 *
 * <p>Call from any thread. Nothing is sent until the {@code Uni} is subscribed to; it then answers
 * on the subscriber's Vert.x context, or on an event loop if there is none. It fails with {@link
 * RefusedException} for a reason, and with {@link BusyException} when too many requests wait.
 */
public interface Leases {
  /** The subnet for a purpose of a Cluster in the workspace with this path. */
  Uni<Grant> subnet(String workspace, String cluster, String purpose);

  /** The port for a purpose. Only the replica that holds the state directory grants ports. */
  Uni<Grant> port(String workspace, String cluster, String purpose);

  /** Returns the key's grant, whatever the wish, or makes one. It is durable when answered. */
  Uni<Grant> acquire(LeaseKind kind, LeaseKey key, Wish wish);

  /** Frees the key's value. Releasing what is not held succeeds. */
  Uni<Void> release(LeaseKind kind, LeaseKey key);

  /** Every grant in the ledger, host-side or not. It waits until the ledger is loaded. */
  Uni<List<Grant>> list(LeaseKind kind);

  /** Each change from now on. To keep a copy of the ledger, use {@link #follow}. */
  Multi<Change> changes(LeaseKind kind);

  /**
   * Calls back with every grant in the ledger and then with each change, missing none, on the
   * subscriber's context and until its verticle is undeployed. The result completes once the
   * ledger's present grants have been delivered.
   */
  Uni<Void> follow(LeaseKind kind, Consumer<Change> listener);
}
