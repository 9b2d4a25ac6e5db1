package bus.transport;

import alloc.LeaseKind;
import alloc.policy.PoolReport;
import api.PoolView;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import kube.Workspace;

/** Reads the pools from the allocator, which builds the answer on its own worker thread. */
public final class Pools {
  /** The topic; the request is a {@link LeaseKind} and the answer a {@link Reply}. */
  public static final String REQUESTS = "leases.pools";

  /**
   * The pools of one kind, in the config's order.
   *
   * @param problem why the ledger is not loaded, in which case no pool is given; else empty
   */
  public record Reply(List<PoolReport> pools, String problem) {}

  /** The topic of {@link Viewer}, which is answered with a {@link View}. */
  public static final String VIEWS = "leases.poolviews";

  /** The topic on which a {@link LeaseKind} is published when its pools have changed. */
  public static final String CHANGED = "leases.pools.changes";

  /** What may this workspace know of one kind's pools? */
  public record Viewer(LeaseKind kind, Workspace workspace) {}

  /** Empty while the ledger is not loaded. */
  public record View(Optional<List<PoolView.Entry>> pools) {}

  private final Bus bus;

  public Pools(Bus bus) {
    this.bus = bus;
  }

  public Uni<Optional<List<PoolView.Entry>>> seenFrom(LeaseKind kind, Workspace workspace) {
    return bus.request(VIEWS, new Viewer(kind, workspace), View.class).map(View::pools);
  }

  public Multi<LeaseKind> changes() {
    return bus.messages(CHANGED, LeaseKind.class);
  }

  public Uni<Reply> of(LeaseKind kind) {
    return bus.request(REQUESTS, kind, Reply.class);
  }
}
