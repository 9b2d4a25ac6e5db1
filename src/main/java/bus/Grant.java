package bus;

import alloc.Entry;
import alloc.Holder;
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

  public static Grant of(LeaseKind kind, Entry entry) {
    Holder holder = entry.holder();
    Owner owner =
        holder == null ? null : new Owner(holder.workspace(), holder.name(), holder.uid());
    return new Grant(
        kind, entry.key(), entry.value().toString(), entry.pool(), entry.time(), owner);
  }

  public boolean hostSide() {
    return owner == null;
  }

  /** A port lease's value as a number. */
  public int port() {
    return Integer.parseInt(value);
  }
}
