package bus;

import alloc.LeaseKey;
import alloc.LeaseKind;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A value that the ledger has recorded.
 *
 * @param value a CIDR block in canonical form, or a port number
 * @param owner the lease object that holds it, or null for a host-side lease
 */
public record Grant(
    LeaseKind kind, LeaseKey key, String value, String pool, Instant time, @Nullable Owner owner) {

  /**
   * A SubnetLease or PortLease.
   *
   * @param workspace its workspace's identity
   */
  public record Owner(String workspace, String name, String uid) {}

  /** Whether the application holds it through {@link Leases}, and no lease object does. */
  public boolean hostSide() {
    return owner == null;
  }

  /** A port lease's value as a number. */
  public int port() {
    return Integer.parseInt(value);
  }
}
