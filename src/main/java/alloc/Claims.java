package alloc;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claims that are neither recorded nor dropped yet, by holder and by value. */
final class Claims {
  private final Inventory inventory;
  private final Map<String, List<Claim>> byHolder = new LinkedHashMap<>();
  private final BlockIndex<Claim> byValue = new BlockIndex<>();
  private int unremembered;

  Claims(Inventory inventory) {
    this.inventory = inventory;
  }

  boolean isEmpty() {
    return byHolder.isEmpty();
  }

  /** Whether some lease shows a value that neither the ledger nor this replica's memory has. */
  boolean anyUnremembered() {
    return unremembered > 0;
  }

  List<Claim> all() {
    return byHolder.values().stream().flatMap(List::stream).toList();
  }

  /** One at most, unless the ledger was lost in the middle of a move. */
  List<Claim> of(String holderId) {
    return byHolder.getOrDefault(holderId, List.of());
  }

  @Nullable Claim shownBy(Ask ask) {
    for (Claim claim : of(ask.holderId())) {
      if (ask.shown().is(claim.value())) {
        return claim;
      }
    }
    return null;
  }

  boolean contains(Claim claim) {
    return of(claim.holderId()).contains(claim);
  }

  void add(Claim claim) {
    byHolder.merge(
        claim.holderId(),
        List.of(claim),
        (old, one) -> Stream.concat(old.stream(), one.stream()).toList());
    byValue.add(claim.value(), claim);
    unremembered += claim.remembered ? 0 : 1;
    inventory.occupy(claim.entry, 1);
  }

  void remove(Claim claim) {
    List<Claim> rest = of(claim.holderId()).stream().filter(each -> !each.equals(claim)).toList();
    byHolder.compute(claim.holderId(), (id, old) -> rest.isEmpty() ? null : rest);
    byValue.remove(claim.value(), claim);
    unremembered -= claim.remembered ? 0 : 1;
    inventory.occupy(claim.entry, -1);
    inventory.stir(claim.entry);
  }

  List<Claim> overlapping(Block value) {
    return byValue.overlapping(value);
  }

  /** The claims of other holders that overlap a record. */
  List<Claim> against(Entry entry) {
    List<Claim> found = overlapping(entry.value());
    found.removeIf(claim -> claim.holderId().equals(entry.holderId()));
    return found;
  }
}
