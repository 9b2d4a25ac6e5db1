package bus.transport;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.policy.Refusal;
import bus.Grant;
import bus.Leases;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@link Leases} asks the allocator. Each is answered with a {@link Reply}. */
public sealed interface HostRequest {
  LeaseKind kind();

  /** Grant the key a value, or return the one that it has. */
  record Acquire(LeaseKind kind, LeaseKey key, Wish wish) implements HostRequest {}

  /** Free the key's value, if it has one. */
  record Release(LeaseKind kind, LeaseKey key) implements HostRequest {}

  /** Return every grant; answered once the ledger is loaded. */
  record ListAll(LeaseKind kind, boolean hostSideOnly) implements HostRequest {}

  /** The grants concerned, or why not. */
  record Reply(List<Grant> grants, @Nullable Refusal refusal) {}
}
