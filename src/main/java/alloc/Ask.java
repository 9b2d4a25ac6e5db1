package alloc;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A lease as it stands, put to the allocator.
 *
 * @param holder null for a host-side lease
 * @param fault what the asker already found wrong with the spec, or empty
 * @param created its creationTimestamp, which is UTC to the second and so sorts as text
 * @param deleting whether it is on its way out, and so gains nothing
 */
public record Ask(
    LeaseKey key,
    @Nullable Holder holder,
    Wish wish,
    String fault,
    String created,
    Shown shown,
    boolean deleting) {
  static final Comparator<Ask> OLDEST_FIRST =
      Comparator.comparing(Ask::created)
          .thenComparing(ask -> ask.key.workspace())
          .thenComparing(Ask::name)
          .thenComparing(Ask::holderId);

  public static Ask byHost(LeaseKey key, Wish wish) {
    return new Ask(key, null, wish, "", "", Shown.NOTHING, false);
  }

  /** The uid, or the host's key. */
  public String holderId() {
    return holder == null ? key.toString() : holder.uid();
  }

  String name() {
    return holder == null ? "" : holder.name();
  }

  Owner owner() {
    return Owner.of(holder, key);
  }

  Owner.Lease lease() {
    return Owner.Lease.of(holder, key);
  }

  /**
   * Whether it has the name and key of a record's holder. An invalid spec says nothing of a key.
   */
  boolean succeeds(Entry entry, Want want) {
    return owner().isKnown()
        && lease().equals(entry.lease())
        && (want.refusal() != null
            || (key.cluster().equals(entry.key().cluster())
                && key.purpose().equals(entry.key().purpose())));
  }

  boolean verified() {
    return holder == null || holder.verified();
  }
}
