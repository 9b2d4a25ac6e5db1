package alloc.policy;

import alloc.pages.LeaseRecord;
import alloc.values.Block;
import alloc.values.BlockIndex;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claims that are neither recorded nor dropped yet, by holder and by value. */
final class UnrecordedGrants {
  private final Inventory inventory;
  private final Map<String, List<UnrecordedGrant>> byHolder = new LinkedHashMap<>();
  private final BlockIndex<UnrecordedGrant> byValue = new BlockIndex<>();
  private int unremembered;

  UnrecordedGrants(Inventory inventory) {
    this.inventory = inventory;
  }

  boolean isEmpty() {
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
  List<UnrecordedGrant> of(String holderId) {
    return byHolder.getOrDefault(holderId, List.of());
  }

  @Nullable UnrecordedGrant shownBy(LeaseRequest ask) {
    for (UnrecordedGrant claim : of(ask.holderId())) {
      if (ask.shown().is(claim.value())) {
        return claim;
      }
    }
    return null;
  }

  boolean contains(UnrecordedGrant claim) {
    return of(claim.holderId()).contains(claim);
  }

  void add(UnrecordedGrant claim) {
    byHolder.merge(
        claim.holderId(),
        List.of(claim),
        (old, one) -> Stream.concat(old.stream(), one.stream()).toList());
    byValue.add(claim.value(), claim);
    unremembered += claim.remembered ? 0 : 1;
    inventory.occupy(claim.entry, 1);
  }

  void remove(UnrecordedGrant claim) {
    List<UnrecordedGrant> rest =
        of(claim.holderId()).stream().filter(each -> !each.equals(claim)).toList();
    byHolder.compute(claim.holderId(), (id, old) -> rest.isEmpty() ? null : rest);
    byValue.remove(claim.value(), claim);
    unremembered -= claim.remembered ? 0 : 1;
    inventory.occupy(claim.entry, -1);
    inventory.stir(claim.entry);
  }

  List<UnrecordedGrant> overlapping(Block value) {
    return byValue.overlapping(value);
  }

  /** The claims of other holders that overlap a record. */
  List<UnrecordedGrant> against(LeaseRecord entry) {
    List<UnrecordedGrant> found = overlapping(entry.value());
    found.removeIf(claim -> claim.holderId().equals(entry.holderId()));
    return found;
  }
}
