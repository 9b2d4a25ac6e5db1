package alloc;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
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
 * @param keptUntil set on a cooling record that nobody but its holder's heir may have until then
 */
public record Entry(
    Long id,
    Block value,
    String pool,
    LeaseKey key,
    Instant time,
    @Nullable Holder holder,
    int seal,
    @Nullable Instant freedAt,
    @Nullable Instant keptUntil) {
  public static final int UNSEALED = -1;

  /** A grant that has no id of its own yet. */
  static Entry proposed(
      Block value, String pool, LeaseKey key, Instant time, @Nullable Holder holder) {
    return new Entry(
        0L, value, pool, key, time.truncatedTo(ChronoUnit.SECONDS), holder, UNSEALED, null, null);
  }

  /** The uid, or the host's key. */
  public String holderId() {
    return holder == null ? key.toString() : holder.uid();
  }

  boolean cooling() {
    return freedAt != null;
  }

  public boolean kept() {
    return keptUntil != null;
  }

  Owner owner() {
    return Owner.of(holder, key);
  }

  Owner.Lease lease() {
    return Owner.Lease.of(holder, key);
  }

  /** The value and its holder, for a log. */
  public String describe() {
    return holder == null
        ? value + " of the host-side lease " + key
        : value + " of the lease " + holder.name() + " in " + key.workspace();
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
    return new Entry(id, value, pool, ask.key(), time, ask.holder(), seal, null, null);
  }

  Entry filedAs(long newId, int newSeal) {
    return new Entry(newId, value, pool, key, time, holder, newSeal, null, null);
  }

  /** The cooling record that takes this one's place. */
  public Entry freed(long newId, Instant now, @Nullable Instant until) {
    return new Entry(newId, value, pool, key, time, holder, UNSEALED, now, until);
  }

  /** An upper bound on the bytes that it takes in a page. */
  int weight() {
    int bytes = 360 + pool.length() + key.workspace().length() + name().length();
    bytes += holder == null ? 0 : 2 * holder.incarnation().length();
    for (String text : List.of(key.cluster(), key.purpose())) {
      for (int i = 0; i < text.length(); i++) {
        char c = text.charAt(i);
        bytes += c >= ' ' && c < 127 && c != '"' && c != '\\' ? 1 : 6;
      }
    }
    return bytes;
  }
}
