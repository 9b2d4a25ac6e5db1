package bus.transport;

import alloc.LeaseKind;
import alloc.policy.PoolReport;
import io.smallrye.mutiny.Uni;
import java.util.List;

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

  private final Bus bus;

  public Pools(Bus bus) {
    this.bus = bus;
  }

  public Uni<Reply> of(LeaseKind kind) {
    return bus.request(REQUESTS, kind, Reply.class);
  }
}
