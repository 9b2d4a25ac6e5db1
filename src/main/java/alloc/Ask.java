package alloc;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A lease as it stands, put to the allocator.
 *
 * @param holder null for a host-side lease
 * @param fault what the asker already found wrong with the spec, or empty
 * @param created its creationTimestamp, which is UTC to the second and so sorts as text
 * @param shown the value in the object's status, or empty. A tenant can write it.
 * @param deleting whether it is on its way out, and so gains nothing
 */
public record Ask(
    LeaseKey key,
    @Nullable Holder holder,
    Wish wish,
    String fault,
    String created,
    String shown,
    boolean deleting) {
  static final Comparator<Ask> OLDEST_FIRST =
      Comparator.comparing(Ask::created)
          .thenComparing(ask -> ask.key.workspace())
          .thenComparing(Ask::name)
          .thenComparing(Ask::holderId);

  public static Ask byHost(LeaseKey key, Wish wish) {
    return new Ask(key, null, wish, "", "", "", false);
  }

  Ask under(LeaseKey other) {
    return new Ask(other, holder, wish, fault, created, shown, deleting);
  }

  /** The uid, or the host's key. */
  public String holderId() {
    return holder == null ? key.toString() : holder.uid();
  }

  String name() {
    return holder == null ? "" : holder.name();
  }

  boolean verified() {
    return holder == null || holder.verified();
  }
}
