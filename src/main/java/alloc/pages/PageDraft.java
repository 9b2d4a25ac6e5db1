package alloc.pages;

import alloc.values.Block;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One page as this replica has it: as last stored, and as drafted for the next write. */
final class PageDraft {
  /** A ConfigMap holds 1 MiB. */
  private static final int MAX_BYTES = 1_000_000;

  private static final int MARKER_BYTES = 40;

  final String name;
  final Map<Long, LeaseRecord> entries = new HashMap<>();
  final Map<String, Long> markers = new HashMap<>();

  /** Ids in writes of unknown outcome, which may land until the page has another version. */
  final Set<Long> doubted = new HashSet<>();

  /** Ids that its commit markers name, but whose pages of records had not been read when it was. */
  final Set<Long> unseen = new HashSet<>();

  /** Ids on their way out that it holds or marks. Some may have gone since it was last stored. */
  final Set<Long> removing = new HashSet<>();

  /** Cooling records that it still stores but whose time is up, which no re-read brings back. */
  final Set<Long> expired = new HashSet<>();

  /** Cooling records that the ledger had lost, which are drafted again until they are stored. */
  final List<LeaseRecord> restoring = new ArrayList<>(0);

  Page stored;

  /** The version that the next write is conditional on; null if the page does not exist. */
  @Nullable String version;

  @Nullable Page sent;

  /** Its {@link Page#full} and {@link Page#crossChecked}, as they are to be written. */
  boolean full;

  boolean crossChecked;
  boolean failing;
  int edits;
  long sends;

  /** The number of the latest send that is known to have landed. */
  long confirmed;

  /** The number of the last send before this replica last gained workspaces. */
  long sendsBeforeGain;

  /** Whether the draft is to be thrown away once the write that is out has ended. */
  boolean withdrawn;

  private int bytes;

  PageDraft(String name) {
    this.name = name;
    stored = Page.blank(name);
  }

  /** Puts or, given null, removes a record in the draft, and says whether that changed it. */
  boolean draft(Long id, @Nullable LeaseRecord entry) {
    LeaseRecord old = entry == null ? entries.remove(id) : entries.put(id, entry);
    bytes += (entry == null ? 0 : entry.weight()) - (old == null ? 0 : old.weight());
    return !Objects.equals(old, entry);
  }

  /** Whether the draft adds, changes or removes such a record. */
  boolean edits(Predicate<LeaseRecord> which) {
    Map<Long, LeaseRecord> base = stored.entries();
    return Stream.concat(base.values().stream(), entries.values().stream())
        .anyMatch(
            entry ->
                which.test(entry)
                    && !entry.cooling()
                    && !Objects.equals(base.get(entry.id()), entries.get(entry.id())));
  }

  /** Whether any record in the draft, cooling or not, overlaps a value. */
  boolean overlaps(Block value) {
    return entries.values().stream().anyMatch(entry -> entry.value().overlaps(value));
  }

  boolean hasRoomFor(int more) {
    return bytes + MARKER_BYTES * markers.size() + more <= MAX_BYTES;
  }

  /** Whether the stored page has this record, or may yet come to have it. */
  boolean mayHold(LeaseRecord entry) {
    return stored.entries().containsKey(entry.id())
        || (sent != null && sent.entries().containsKey(entry.id()))
        || doubted.contains(entry.id());
  }

  /** The same for a commit marker. */
  boolean mayMark(String key, Long id) {
    return id.equals(stored.markers().get(key))
        || (sent != null && id.equals(sent.markers().get(key)))
        || doubted.contains(id);
  }
}
