package alloc.policy;

import alloc.Reason;

/**
 * Why a lease is not granted as it asks.
 *
 * @param message for the tenant, so it never names another's lease, a host network or a file
 * @param pool the pool that the lease waits for; empty if there is none
 * @param obstacle for an administrator, who or what is in the way; empty if nothing is
 */
public record Refusal(Reason reason, String message, String pool, String obstacle) {
  public Refusal(Reason reason, String message) {
    this(reason, message, "", "");
  }
}
