package alloc.pages;

import alloc.LeaseKey;
import org.jspecify.annotations.Nullable;

/**
 * A workspace as far as freed values go back to it. A workspace's identity will not do: a later
 * workspace, another tenant's, can have the same.
 *
 * @param name a verified path, else an incarnation, else empty, which is nobody
 */
public record ValueOwner(boolean verified, String name) {
  /** One lease name or host key of an owner, whichever uid it has at present. */
  public record Lease(ValueOwner owner, String name) {
    public static Lease of(@Nullable Holder holder, LeaseKey key) {
      // Object names have no slash, and keys have two.
      return new Lease(ValueOwner.of(holder, key), holder == null ? key.toString() : holder.name());
    }
  }

  public static ValueOwner of(@Nullable Holder holder, LeaseKey key) {
    return holder == null || holder.verified()
        ? new ValueOwner(true, key.workspace())
        : new ValueOwner(false, holder.incarnation());
  }

  public boolean isKnown() {
    return verified || !name.isEmpty();
  }
}
