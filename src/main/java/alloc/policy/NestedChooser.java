package alloc.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.Reason;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.pages.ParentBlock;
import alloc.policy.Choice.Chosen;
import alloc.policy.Choice.Denied;
import alloc.policy.WaitingList.Line;
import alloc.values.Block;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Picks a value out of another lease of the same workspace. */
public final class NestedChooser {
  private final Inventory inventory;
  private final PageSet pageSet;
  private final Recorder recorder;
  private final Predicate<String> isMissing;

  /** {@code isMissing} says of a uid whether its lease seems to be gone. */
  public NestedChooser(
      Inventory inventory, PageSet pageSet, Recorder recorder, Predicate<String> isMissing) {
    this.isMissing = isMissing;
    this.inventory = inventory;
    this.pageSet = pageSet;
    this.recorder = recorder;
  }

  /**
   * The record that keeps a nested grant's block from other workspaces, whether or not its lease
   * still exists; null if there is none.
   */
  public @Nullable LeaseRecord recordAround(LeaseRecord child) {
    ParentBlock parent = requireNonNull(child.parent());
    return inventory.nesting().named(requireNonNull(child.holder()), parent.name()).stream()
        .filter(entry -> entry.value().equals(parent.value()) && !pageSet.isBeingRemoved(entry))
        .map(pageSet::recorded)
        .filter(Objects::nonNull)
        .findAny()
        .orElse(null);
  }

  /** The grant of a lease that can be a parent now: it has one, and is not moving or going. */
  @Nullable LeaseRecord parentOf(LeaseRequest request, String name) {
    List<LeaseRecord> held =
        inventory.nesting().named(requireNonNull(request.holder()), name).stream()
            .filter(entry -> !recorder.isLeaving(entry) && entry.owner().equals(request.owner()))
            .filter(entry -> !isMissing.test(entry.holderId()))
            .toList();
    return held.size() == 1 && held.get(0).equals(pageSet.recorded(held.get(0)))
        ? held.get(0)
        : null;
  }

  /** {@code mover} is empty unless the lease is moving, when it can share no line with others. */
  Choice choose(LeaseRequest request, ValidWish wanted, String mover) {
    Object name = new Nesting.Name(requireNonNull(request.holder()).workspace(), wanted.parent());
    Line ofParent = new Line("", name, request.holderId());
    LeaseRecord parent = parentOf(request, wanted.parent());
    if (parent == null) {
      String why =
          "spec.parent names no lease of this workspace that holds a block; it waits for one";
      return new Denied(Reason.ALLOCATE_FAILED, why, ofParent);
    }
    Block within = parent.value();
    int length = wanted.length() == 0 ? within.family().bits() : wanted.length();
    String fault = faultOf(wanted, within, length);
    Pool pool = inventory.poolOf(within);
    if (!fault.isEmpty()) {
      return new Denied(Reason.INVALID_SPEC, fault, ofParent);
    } else if (pool == null || pool.isClosed()) {
      String why = "the parent's pool is %s, so it grants nothing new";
      return new Denied(
          Reason.ALLOCATE_FAILED, why.formatted(pool == null ? "gone" : "closed"), ofParent);
    }
    List<Quotas.Account> accounts = Quotas.accounts(pool, request.holder(), request.key(), true);
    Quotas.Account full = inventory.quotas().exceeded(accounts, 1);
    if (full != null) {
      return Denied.overQuota(inventory, full, false, mover);
    }
    Quotas.Account spent = inventory.quotas().overreached(accounts, 1);
    Block part = requireNonNullElse(wanted.value(), within);
    Block value = spent == null ? inventory.nesting().lowest(within, part, length, false) : null;
    value = value != null ? value : cooled(request, within, part, length);
    LeaseRecord grant =
        LeaseRecord.proposed(
            requireNonNullElse(value, part),
            pool.name(),
            request.key(),
            inventory.now(),
            request.holder(),
            new ParentBlock(parent.name(), within));
    if (value != null) {
      return new Chosen(grant);
    }
    List<Object> variant = List.of(name, length, part, mover);
    return spent != null
        ? Denied.overQuota(inventory, spent, true, variant)
        : taken(wanted, grant, length, new Line("", within, variant));
  }

  private Denied taken(ValidWish wanted, LeaseRecord grant, int length, Line line) {
    if (wanted.value() == null) {
      String why = "the parent's %s has no free /%d".formatted(grant.within(), length);
      return new Denied(
          Reason.ALLOCATE_FAILED, why + " without its network, gateway or broadcast address", line);
    }
    String why = grant.value() + " is not free; it is granted as soon as it is";
    return new Denied(Reason.REQUESTED_PREFIX_UNAVAILABLE, why, line)
        .blockedBy(pageSet.filing().conflicting(grant));
  }

  /** A value that the workspace has freed here, the earliest first. */
  private @Nullable Block cooled(LeaseRequest request, Block within, Block part, int length) {
    Cooling cooling = inventory.cooling();
    return cooling.overlapping(part, within).stream()
        .sorted(Comparator.comparing(entry -> requireNonNull(entry.freedAt())))
        .map(entry -> entry.value().widenedTo(Math.min(length, entry.value().length())))
        .map(around -> inventory.nesting().lowest(within, around.narrowerOf(part), length, true))
        .filter(value -> value != null && cooling.yields(value, within, request))
        .findFirst()
        .orElse(null);
  }

  private static String faultOf(ValidWish wanted, Block within, int length) {
    if ((wanted.family() != null && wanted.family() != within.family())
        || length > within.family().bits()) {
      return "the parent's " + within + " is " + within.family().word();
    }
    return wanted.value() == null ? faultOf(length, within) : faultOf(wanted.value(), within);
  }

  /** Why a value can never be taken out of a block; empty if it can. */
  public static String faultOf(Block value, Block within) {
    if (!within.contains(value)) {
      return value + " is outside the parent's " + within;
    }
    return !value.equals(within) && within.reserved().stream().anyMatch(value::contains)
        ? value + " takes the network, gateway or broadcast address of the parent's " + within
        : faultOf(value.length(), within);
  }

  private static String faultOf(int length, Block within) {
    return length > within.length()
        ? ""
        : "a /" + length + " is not smaller than the parent's " + within;
  }
}
