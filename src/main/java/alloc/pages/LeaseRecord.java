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
 * @param parent null unless the value is nested in another lease's
 * @param page the one page that it is in, or {@link #BY_VALUE}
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
    @Nullable ParentBlock parent,
    String page,
    int marker,
    @Nullable Instant freedAt,
    @Nullable Instant keptUntil) {

  public static final int NO_MARKER = -1;

  /** The page of a record that is in each page that its value covers. */
  public static final String BY_VALUE = "";

  /** A grant that has no id or page of its own yet. */
  public static LeaseRecord proposed(
      Block value,
      String pool,
      LeaseKey key,
      Instant time,
      @Nullable Holder holder,
      @Nullable ParentBlock parent) {
    Instant second = time.truncatedTo(ChronoUnit.SECONDS);
    return new LeaseRecord(
        0L, value, pool, key, second, holder, parent, BY_VALUE, NO_MARKER, null, null);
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

  public boolean nested() {
    return parent != null;
  }

  /** The parent's block; null at the top level. */
  public @Nullable Block within() {
    return parent == null ? null : parent.value();
  }

  public ValueOwner owner() {
    return ValueOwner.of(holder, key);
  }

  public ValueOwner.Lease lease() {
    return ValueOwner.Lease.of(holder, key);
  }

  /** Whether both are leases of one workspace. */
  public boolean isBeside(@Nullable Holder other) {
    return holder != null && other != null && holder.workspace().equals(other.workspace());
  }

  /** Whether the two values overlap, and neither is nested in the other. */
  public boolean conflictsWith(LeaseRecord other) {
    return value.overlaps(other.value) && !isNestedIn(other) && !other.isNestedIn(this);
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
    return new LeaseRecord(
        id, value, pool, newKey, time, newHolder, parent, page, marker, null, null);
  }

  public LeaseRecord filedAs(long newId, String newPage, int newMarker) {
    return new LeaseRecord(
        newId, value, pool, key, time, holder, parent, newPage, newMarker, null, null);
  }

  /** Whether the other is the same grant, wherever it is filed. */
  public boolean isFiledAs(@Nullable LeaseRecord other) {
    return other != null && filedAs(other.id, other.page, other.marker).equals(other);
  }

  public LeaseRecord dated(Instant newTime) {
    return proposed(value, pool, key, newTime, holder, parent).filedAs(id, page, marker);
  }

  /** The cooling record that takes this one's place. */
  public LeaseRecord freed(long newId, Instant now, @Nullable Instant until) {
    return new LeaseRecord(
        newId, value, pool, key, time, holder, parent, page, NO_MARKER, now, until);
  }

  /** An upper bound on the bytes that it takes in a page. */
  public int weight() {
    int bytes = 360 + pool.length() + key.workspace().length() + name().length();
    bytes += holder == null ? 0 : 2 * holder.incarnation().length();
    bytes += parent == null ? 0 : 80 + parent.name().length();
    for (String text : List.of(key.cluster(), key.purpose())) {
      for (int i = 0; i < text.length(); i++) {
        char c = text.charAt(i);
        bytes += c >= ' ' && c < 127 && c != '"' && c != '\\' ? 1 : 6;
      }
    }
    return bytes;
  }

  private boolean isNestedIn(LeaseRecord other) {
    return parent != null && other.value.contains(parent.value()) && isBeside(other.holder);
  }
}
