package alloc;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import util.Digests;

/**
 * One record of the ledger: a grant, or with {@code freedAt} a value that is cooling.
 *
 * @param id random, so that a record is never mistaken for an earlier one like it
 * @param holder null for a host-side lease
 * @param seal the number of the seal page that must name this record for it to count, or {@link
 *     #UNSEALED} if being in its one page is enough
 */
public record Entry(
    Long id,
    Block value,
    String pool,
    LeaseKey key,
    Instant time,
    @Nullable Holder holder,
    int seal,
    @Nullable Instant freedAt) {

  public static final int UNSEALED = -1;

  /** The uid, or the host's key. */
  public String holderId() {
    return holder == null ? key.toString() : holder.uid();
  }

  boolean cooling() {
    return freedAt != null;
  }

  boolean sealed() {
    return seal != UNSEALED;
  }

  String name() {
    return holder == null ? "" : holder.name();
  }

  /** A seal page has one record per seal key, which is how a host key gets only one value. */
  String sealKey() {
    return holder == null ? sealKeyOf(key) : Long.toHexString(id);
  }

  static String sealKeyOf(LeaseKey hostKey) {
    return Digests.shortSha256(hostKey.toString());
  }

  Entry heldAs(Ask ask) {
    return new Entry(id, value, pool, ask.key(), time, ask.holder(), seal, null);
  }

  Entry freed(long newId, Instant now) {
    return new Entry(newId, value, pool, key, time, holder, UNSEALED, now);
  }

  /** An upper bound on the bytes that it takes in a page. */
  int weight() {
    int bytes = 300 + pool.length() + key.workspace().length() + name().length();
    for (String text : List.of(key.cluster(), key.purpose())) {
      for (int i = 0; i < text.length(); i++) {
        char c = text.charAt(i);
        bytes += c >= ' ' && c < 127 && c != '"' && c != '\\' ? 1 : 6;
      }
    }
    return bytes;
  }
}
