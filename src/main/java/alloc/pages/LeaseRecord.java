package alloc.pages;

import alloc.LeaseKey;
import alloc.values.Block;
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
 * @param marker the number of the marker page that must name this record for it to count, or {@link
 *     #NO_MARKER} if being in its one page is enough
 * @param keptUntil set on a cooling record that nobody but its holder's heir may have until then
 */
public record LeaseRecord(
    Long id,
    Block value,
    String pool,
    LeaseKey key,
    Instant time,
    @Nullable Holder holder,
    int marker,
    @Nullable Instant freedAt,
    @Nullable Instant keptUntil) {
  public static final int NO_MARKER = -1;

  /** A grant that has no id of its own yet. */
  public static LeaseRecord proposed(
      Block value, String pool, LeaseKey key, Instant time, @Nullable Holder holder) {
    return new LeaseRecord(
        0L, value, pool, key, time.truncatedTo(ChronoUnit.SECONDS), holder, NO_MARKER, null, null);
  }

  /** The uid, or the host's key. */
  public String holderId() {
    return holder == null ? key.toString() : holder.uid();
  }

  public boolean cooling() {
    return freedAt != null;
  }

  public boolean kept() {
    return keptUntil != null;
  }

  public ValueOwner owner() {
    return ValueOwner.of(holder, key);
  }

  public ValueOwner.Lease lease() {
    return ValueOwner.Lease.of(holder, key);
  }

  /** The value and its holder, for a log. */
  public String describe() {
    return holder == null
        ? value + " of the host-side lease " + key
        : value + " of the lease " + holder.name() + " in " + key.workspace();
  }

  public boolean needsMarker() {
    return marker != NO_MARKER;
  }

  public String name() {
    return holder == null ? "" : holder.name();
  }

  /** A marker page has one record per marker key, which is how a host key gets only one value. */
  String markerKey() {
    return holder == null ? markerKeyOf(key) : Long.toHexString(id);
  }

  public static String markerKeyOf(LeaseKey hostKey) {
    return Digests.shortSha256(hostKey.toString());
  }

  public LeaseRecord heldAs(LeaseKey newKey, @Nullable Holder newHolder) {
    return new LeaseRecord(id, value, pool, newKey, time, newHolder, marker, null, null);
  }

  public LeaseRecord filedAs(long newId, int newMarker) {
    return new LeaseRecord(newId, value, pool, key, time, holder, newMarker, null, null);
  }

  /** The cooling record that takes this one's place. */
  public LeaseRecord freed(long newId, Instant now, @Nullable Instant until) {
    return new LeaseRecord(newId, value, pool, key, time, holder, NO_MARKER, now, until);
  }

  /** An upper bound on the bytes that it takes in a page. */
  public int weight() {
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
