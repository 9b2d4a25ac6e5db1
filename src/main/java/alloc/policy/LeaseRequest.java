package alloc.policy;

import alloc.LeaseKey;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.ValueOwner;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A lease as it stands, put to the allocator.
 *
 * @param holder null for a host-side lease
 * @param fault what the requester already found wrong with the spec, or empty
 * @param created its creationTimestamp, which is UTC to the second and so sorts as text
 * @param deleting whether it is on its way out, and so gains nothing
 */
public record LeaseRequest(
    LeaseKey key,
    @Nullable Holder holder,
    Wish wish,
    String fault,
    String created,
    ShownGrant shown,
    boolean deleting) {
  public static final Comparator<LeaseRequest> OLDEST_FIRST =
      Comparator.comparing(LeaseRequest::created)
          .thenComparing(request -> request.key.workspace())
          .thenComparing(LeaseRequest::name)
          .thenComparing(LeaseRequest::holderId);

  public static LeaseRequest byHost(LeaseKey key, Wish wish) {
    return new LeaseRequest(key, null, wish, "", "", ShownGrant.NOTHING, false);
  }

  /** The uid, or the host's key. */
  public String holderId() {
    return holder == null ? key.toString() : holder.uid();
  }

  public String name() {
    return holder == null ? "" : holder.name();
  }

  ValueOwner owner() {
    return ValueOwner.of(holder, key);
  }

  public ValueOwner.Lease lease() {
    return ValueOwner.Lease.of(holder, key);
  }

  /**
   * Whether it has the name and key of a record's holder. An invalid spec says nothing of a key.
   */
  public boolean succeeds(LeaseRecord entry, ValidWish wanted) {
    return owner().isKnown()
        && lease().equals(entry.lease())
        && (wanted.refusal() != null
            || (key.cluster().equals(entry.key().cluster())
                && key.purpose().equals(entry.key().purpose())));
  }

  public boolean verified() {
    return holder == null || holder.verified();
  }
}
