package metrics;

import io.vertx.core.Vertx;

/** Where one Tenure reports what it does. Safe from any thread. */
public final class Meters {
  /** Reports into the registry that the Vert.x instance uses, if it has one. */
  public Meters(Vertx vertx) {}

  /** An API call was answered; the code is 0 if no answer came. */
  public void apiAnswered(String method, String host, int code) {}

  public void watchRestarted(String kind, boolean relist) {}

  /** The meters and history of one controller, which reconciles the named kind. */
  public ControllerMeters controller(String name, String kind, int workers) {
    return new ControllerMeters();
  }

  /** The meters of the allocator of subnets or ports. */
  public AllocatorMeters allocator(String kind) {
    return new AllocatorMeters();
  }

  /** How many buckets of workspaces this replica holds for a controller now. */
  public void bucketsHeld(String controller, int buckets) {}

  /** Whether this replica holds the named coordination Lease now. */
  public void leading(String lease, boolean held) {}

  /** How many OpenBao servers are sealed now. */
  public void sealedServers(int count) {}

  /** Removes all that was registered. */
  public void close() {}
}
