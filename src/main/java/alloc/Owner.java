package alloc;

import org.jspecify.annotations.Nullable;

/**
 * A workspace as far as freed values go back to it. A workspace's identity will not do: a later
 * workspace, another tenant's, can have the same.
 *
 * @param name a verified path, else an incarnation, else empty, which is nobody
 */
record Owner(boolean verified, String name) {
  /** One lease name or host key of an owner, whichever uid it has at present. */
  record Lease(Owner owner, String name) {
    static Lease of(@Nullable Holder holder, LeaseKey key) {
      // Object names have no slash, and keys have two.
      return new Lease(Owner.of(holder, key), holder == null ? key.toString() : holder.name());
    }
  }

  static Owner of(@Nullable Holder holder, LeaseKey key) {
    return holder == null || holder.verified()
        ? new Owner(true, key.workspace())
        : new Owner(false, holder.incarnation());
  }

  boolean isKnown() {
    return verified || !name.isEmpty();
  }
}
