package alloc.pages;

import static java.util.Objects.requireNonNull;

import alloc.values.BlockIndex;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a block in the wide page and the records in the pages that it covers apart, although no
 * write touches both. Each side prepares its record, then reads the other's pages, and commits only
 * if they hold no rival. Of two that overlap, the later to be prepared thus sees the earlier.
 */
public final class CrossChecks {
  /**
   * Prepared records, and what must be read afresh before they are judged.
   *
   * @param everyPage false if the wide page is enough
   */
  public record Check(List<LeaseRecord> prepared, boolean everyPage) {}

  private final Drafts drafts;
  private final RecordIndex records;
  private final Set<Long> due = new LinkedHashSet<>();

  CrossChecks(Drafts drafts, RecordIndex records) {
    this.drafts = drafts;
    this.records = records;
  }

  public boolean anyDue() {
    return !due.isEmpty();
  }

  /** The check that is due, if one is. Give it to {@link PageSet#checked} after the read. */
  public @Nullable Check due() {
    due.retainAll(records.committing.keySet());
    List<LeaseRecord> prepared =
        due.stream().map(id -> requireNonNull(records.committing.get(id))).toList();
    return prepared.isEmpty()
        ? null
        : new Check(prepared, prepared.stream().anyMatch(CrossChecks::isWide));
  }

  /** Takes a prepared record that is stored in all its pages. */
  void schedule(LeaseRecord prepared) {
    due.add(prepared.id());
  }

  /** Those of a check's records that are still waiting for it. */
  List<LeaseRecord> take(Check check) {
    return check.prepared().stream()
        .filter(entry -> due.remove(entry.id()) && records.committing.containsKey(entry.id()))
        .toList();
  }

  /**
   * The ids of those records that have a rival: another holder's record, even one whose removal is
   * not stored yet, or another workspace's cooling value that the decision did not know of.
   */
  Set<Long> rivalled(List<LeaseRecord> prepared) {
    return overlapped(
        prepared,
        (own, other) ->
            !other.cooling()
                || (!other.owner().equals(own.owner()) && records.isLater(other, own)));
  }

  /** The ids of the grants in the wide page that overlap other grants, as only a loss can cause. */
  Set<Long> contradicted() {
    return overlapped(
        records.counting().stream().filter(CrossChecks::isWide).toList(),
        (own, other) -> records.recorded(other) != null);
  }

  private Set<Long> overlapped(
      List<LeaseRecord> entries, BiPredicate<LeaseRecord, LeaseRecord> isRival) {
    BlockIndex<LeaseRecord> index = new BlockIndex<>();
    entries.forEach(entry -> index.add(entry.value(), entry));
    Set<Long> found = new HashSet<>(0);
    Consumer<LeaseRecord> compare =
        other -> {
          for (LeaseRecord own : index.overlapping(other.value())) {
            if (!other.nested()
                && !other.holderId().equals(own.holderId())
                && isRival.test(own, other)) {
              found.add(own.id());
            }
          }
        };
    for (PageDraft draft :
        entries.stream().anyMatch(CrossChecks::isWide)
            ? drafts.all()
            : List.of(drafts.named(PageLayout.WIDE))) {
      draft.stored.entries().values().forEach(compare);
    }
    return found;
  }

  private static boolean isWide(LeaseRecord entry) {
    return entry.page().equals(PageLayout.WIDE);
  }
}
