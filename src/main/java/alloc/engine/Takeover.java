package alloc.engine;

import alloc.Wish;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.Cooling;
import alloc.policy.Inventory;
import alloc.policy.LeaseRequest;
import alloc.policy.NestedChooser;
import alloc.policy.Pool;
import alloc.policy.Recorder;
import alloc.policy.ShownGrant;
import alloc.values.Block;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records grants that were made elsewhere. No pool's rules apply to them, since they exist already,
 * but none may overlap another or cut a cool-down short.
 */
public record Takeover(
    Inventory inventory, PageSet pageSet, Recorder recorder, NestedChooser nested) {
  public @Nullable Pool poolOf(Block value) {
    return inventory.poolOf(value);
  }

  /** What the ledger has for an object's uid or a host key. */
  public List<Block> valuesOf(String holderId) {
    return inventory.heldBy(holderId).stream()
        .filter(own -> pageSet.recorded(own) != null)
        .map(LeaseRecord::value)
        .toList();
  }

  /** Whether the grant's holder has its value already. */
  public boolean isRecorded(LeaseRecord grant) {
    return valuesOf(grant.holderId()).contains(grant.value());
  }

  /** What keeps a grant that is not recorded from being so, in an administrator's words. */
  public Optional<String> obstacleTo(LeaseRecord grant) {
    LeaseRequest request =
        new LeaseRequest(grant.key(), grant.holder(), Wish.ANY, "", "", ShownGrant.NOTHING, false);
    Cooling cooling = inventory.cooling();
    return inTheWay(grant).stream()
        .filter(other -> pageSet.recorded(other) != null)
        .findFirst()
        .map(
            other ->
                other.holderId().equals(grant.holderId())
                    ? "the ledger has " + other.describe() + " already"
                    : grant.value() + " overlaps " + other.describe())
        .or(
            () ->
                cooling.overlapping(grant.value(), grant.within()).stream()
                    .filter(other -> !cooling.yields(other.value(), grant.within(), request))
                    .findFirst()
                    .map(
                        other ->
                            "%s overlaps %s, which is freed but cooling until %s"
                                .formatted(
                                    grant.value(),
                                    other.describe(),
                                    Cooling.endOf(other, poolOf(other.value())))));
  }

  /**
   * Drafts a grant, or else what must be written first. Call it again after each round of writes,
   * until the grant is recorded or this says why it cannot be.
   *
   * @param impatient whether to remove what others have prepared in its way, and never committed
   */
  public Optional<String> draft(LeaseRecord grant, boolean impatient) {
    Optional<String> obstacle = isRecorded(grant) ? Optional.empty() : obstacleTo(grant);
    List<LeaseRecord> prepared = inTheWay(grant);
    if (obstacle.isPresent()) {
      return obstacle;
    } else if (prepared.isEmpty() && grant.nested() && nested.recordAround(grant) == null) {
      return Optional.of("its parent does not hold " + grant.within());
    } else if (prepared.isEmpty() && recorder.record(grant, null).state() == Recorder.State.FULL) {
      return Optional.of("the ledger's page for " + grant.value() + " is full");
    } else if (impatient) {
      pageSet.foreignPrepared().stream()
          .filter(prepared::contains)
          .forEach(entry -> pageSet.abandon(entry, recorder.coolingOfRecord(entry)));
    }
    return Optional.empty();
  }

  private List<LeaseRecord> inTheWay(LeaseRecord grant) {
    return Stream.concat(
            inventory.heldBy(grant.holderId()).stream(),
            pageSet.filing().conflicting(grant).stream())
        .toList();
  }
}
