package ledger;

import alloc.LeaseKind;
import alloc.policy.HostUse;
import java.time.Instant;
import java.util.function.LongSupplier;
import ledger.store.PageServer;
import replicas.Ownership;
import settings.Settings;

/**
 * All that a {@link LeaseService} does outside itself, so that a test can take each step by hand.
 *
 * @param ownership the workspaces whose leases this replica serves; for ports, all or none
 * @param servesObjects whether the kind's controller runs
 * @param ids random numbers, which must differ between replicas and restarts
 */
record Surroundings(
    LeaseKind kind,
    Settings settings,
    Ownership ownership,
    boolean servesObjects,
    PageServer pages,
    LeaseServer leases,
    HostUse host,
    Timers timers,
    Outlet outlet,
    LongSupplier ids,
    int markersPerPage) {
  /** Any replica grants subnets, but ports belong to one host. */
  boolean mayGrant() {
    return kind == LeaseKind.SUBNET || ownership.now().includesHost();
  }

  Instant now() {
    return timers.now();
  }
}
