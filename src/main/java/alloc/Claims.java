package alloc;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Values that a status showed at start and the ledger lacks. A claim holds its space and quota
 * until it is recorded or dropped. Claims that overlap are kept from everyone, claimants included.
 */
final class Claims {
  /** With {@code ours}, this replica answers for the claimant; otherwise it only withholds. */
  record Claim(Ask ask, Pool pool, Block value, boolean ours) {}

  private final Inventory inventory;
  private final Map<String, Claim> byHolder = new HashMap<>();
  private final BlockIndex<String> byValue = new BlockIndex<>();

  Claims(Inventory inventory) {
    this.inventory = inventory;
  }

  boolean isEmpty() {
    return byHolder.isEmpty();
  }

  @Nullable Claim of(String uid) {
    return byHolder.get(uid);
  }

  /** Admits a claim if, other claims aside, its value is free and within the claimant's quota. */
  void admit(Claim claim) {
    Ask ask = claim.ask();
    List<Quotas.Account> accounts = Quotas.accounts(claim.pool(), ask.holder(), ask.key());
    if (inventory.quotas().exceeded(accounts, claim.pool().cost(claim.value().length())) == null
        && isFree(claim)) {
      put(claim);
    }
  }

  void put(Claim claim) {
    drop(claim.ask().holderId());
    byHolder.put(claim.ask().holderId(), claim);
    byValue.add(claim.value(), claim.ask().holderId());
    inventory.occupy(claim.value(), claim.ask().holder(), claim.ask().key(), 1);
  }

  /** Drops a holder's claim, if it has one, and returns the claims that it contested. */
  List<Claim> drop(String uid) {
    Claim claim = byHolder.remove(uid);
    if (claim == null) {
      return List.of();
    }
    byValue.remove(claim.value(), uid);
    inventory.occupy(claim.value(), claim.ask().holder(), claim.ask().key(), -1);
    inventory.stir(claim.value(), claim.ask().holder(), claim.ask().key());
    return overlapping(claim.value());
  }

  /** Goes on withholding, but no longer answers for, claims in workspaces that are not held. */
  void disown(Predicate<String> holds) {
    byHolder.replaceAll(
        (uid, claim) ->
            holds.test(requireNonNull(claim.ask().holder()).workspace())
                ? claim
                : new Claim(claim.ask(), claim.pool(), claim.value(), false));
  }

  boolean isContested(Claim claim) {
    return overlapping(claim.value()).size() > 1;
  }

  /** Whether nothing but claims stands in the way of its value. */
  boolean isFree(Claim claim) {
    List<Claim> rivals = overlapping(claim.value());
    rivals.forEach(rival -> inventory.space().take(rival.value(), -1));
    boolean free = inventory.space().isUsable(claim.value());
    rivals.forEach(rival -> inventory.space().take(rival.value(), 1));
    return free;
  }

  private List<Claim> overlapping(Block value) {
    return byValue.overlapping(value).stream()
        .map(uid -> requireNonNull(byHolder.get(uid)))
        .toList();
  }
}
