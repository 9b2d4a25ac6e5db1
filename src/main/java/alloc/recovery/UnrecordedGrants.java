package alloc.recovery;

import alloc.pages.LeaseRecord;
import alloc.policy.Inventory;
import alloc.policy.LeaseRequest;
import alloc.values.Block;
import alloc.values.BlockIndex;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The unrecorded grants that are neither recorded nor dropped yet, by holder and by value. */
public final class UnrecordedGrants {
  private final Inventory inventory;
  private final Map<String, List<UnrecordedGrant>> byHolder = new LinkedHashMap<>();
  private final BlockIndex<UnrecordedGrant> byValue = new BlockIndex<>();
  private int unremembered;

  public UnrecordedGrants(Inventory inventory) {
    this.inventory = inventory;
  }

  public boolean isEmpty() {
    return byHolder.isEmpty();
  }

  /** Whether some lease shows a value that neither the ledger nor this replica's memory has. */
  boolean anyUnremembered() {
    return unremembered > 0;
  }

  List<UnrecordedGrant> all() {
    return byHolder.values().stream().flatMap(List::stream).toList();
  }

  /** One at most, unless the ledger was lost in the middle of a move. */
  public List<UnrecordedGrant> of(String holderId) {
    return byHolder.getOrDefault(holderId, List.of());
  }

  @Nullable UnrecordedGrant shownBy(LeaseRequest request) {
    for (UnrecordedGrant unrecorded : of(request.holderId())) {
      if (request.shown().is(unrecorded.value())) {
        return unrecorded;
      }
    }
    return null;
  }

  boolean contains(UnrecordedGrant unrecorded) {
    return of(unrecorded.holderId()).contains(unrecorded);
  }

  void add(UnrecordedGrant unrecorded) {
    byHolder.merge(
        unrecorded.holderId(),
        List.of(unrecorded),
        (old, one) -> Stream.concat(old.stream(), one.stream()).toList());
    byValue.add(unrecorded.value(), unrecorded);
    unremembered += unrecorded.remembered ? 0 : 1;
    inventory.occupy(unrecorded.entry, 1);
  }

  void remove(UnrecordedGrant unrecorded) {
    List<UnrecordedGrant> rest =
        of(unrecorded.holderId()).stream().filter(each -> !each.equals(unrecorded)).toList();
    byHolder.compute(unrecorded.holderId(), (id, old) -> rest.isEmpty() ? null : rest);
    byValue.remove(unrecorded.value(), unrecorded);
    unremembered -= unrecorded.remembered ? 0 : 1;
    inventory.occupy(unrecorded.entry, -1);
    inventory.stir(unrecorded.entry);
  }

  public List<UnrecordedGrant> overlapping(Block value) {
    return byValue.overlapping(value);
  }

  /** The unrecorded grants that conflict with a record. */
  public List<LeaseRecord> conflicting(LeaseRecord entry) {
    return overlapping(entry.value()).stream()
        .map(unrecorded -> unrecorded.entry)
        .filter(entry::conflictsWith)
        .toList();
  }

  public List<LeaseRecord> entries() {
    return all().stream().map(unrecorded -> unrecorded.entry).toList();
  }

  /** Those of other holders that conflict with a record. */
  public List<UnrecordedGrant> against(LeaseRecord entry) {
    List<UnrecordedGrant> found = overlapping(entry.value());
    found.removeIf(
        unrecorded ->
            unrecorded.holderId().equals(entry.holderId())
                || !unrecorded.entry.conflictsWith(entry));
    return found;
  }
}
