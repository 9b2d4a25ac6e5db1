package alloc.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import alloc.values.BlockIndex;
import alloc.values.FreeSpace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values that are taken out of other leases' blocks. Each parent's block has a free space of
 * its own. Seen from outside, a nested value takes that whole block, which keeps it from other
 * workspaces even if the parent's record is lost.
 */
public final class Nesting {
  /** A lease, as a child names it. */
  record Name(String workspace, String name) {}

  /** A block as one workspace holds it. */
  private record Place(String workspace, Block block) {}

  /** What is taken out of one block. */
  private static final class Inside {
    final FreeSpace space = new FreeSpace();
    final Map<String, Integer> byWorkspace = new HashMap<>(2);
    int taken;
    int cooling;

    Inside(Block parent) {
      parent.reserved().forEach(address -> space.take(address, 1));
    }
  }

  private final FreeSpace topLevel;
  private final Supplier<Stream<LeaseRecord>> allHeld;
  private final Map<Block, Inside> insides = new HashMap<>();

  /** The blocks that something is taken out of. */
  private final BlockIndex<Block> parents = new BlockIndex<>();

  private final Map<Place, Integer> children = new HashMap<>();

  /** Made when a lease first names a parent, since it costs memory for every lease. */
  private @Nullable Map<Name, List<LeaseRecord>> byName;

  Nesting(FreeSpace topLevel, Supplier<Stream<LeaseRecord>> allHeld) {
    this.topLevel = topLevel;
    this.allHeld = allHeld;
  }

  /** How many drafted grants are taken directly out of this one. */
  public int childrenOf(LeaseRecord entry) {
    Holder holder = entry.holder();
    return holder == null || children.isEmpty()
        ? 0
        : children.getOrDefault(new Place(holder.workspace(), entry.value()), 0);
  }

  /** Whether a value overlaps a block that another workspace has taken something out of. */
  boolean isKeptFrom(Block value, @Nullable Holder holder) {
    return parents.overlapping(value).stream()
        .flatMap(block -> requireNonNull(insides.get(block)).byWorkspace.keySet().stream())
        .anyMatch(workspace -> holder == null || !workspace.equals(holder.workspace()));
  }

  /** The drafted grants of the leases that have, or had, this name beside a lease. */
  List<LeaseRecord> named(Holder beside, String name) {
    if (byName == null) {
      byName = new HashMap<>();
      allHeld.get().forEach(entry -> index(entry, 1));
    }
    return byName.getOrDefault(new Name(beside.workspace(), name), List.of());
  }

  /** Counts a drafted grant in, or with -1 out. */
  void count(LeaseRecord entry, int change) {
    index(entry, change);
    Block within = entry.within();
    if (within != null) {
      Place place = new Place(requireNonNull(entry.holder()).workspace(), within);
      children.merge(place, change, (a, b) -> a + b == 0 ? null : a + b);
    }
  }

  /** Takes a nested record's space, or with -1 gives it back. */
  void occupy(LeaseRecord entry, int change) {
    Block within = requireNonNull(entry.within());
    Inside inside = insides.computeIfAbsent(within, Inside::new);
    if (entry.cooling()) {
      inside.space.cool(entry.value(), change);
      inside.cooling += change;
    } else {
      inside.space.take(entry.value(), change);
      inside.taken += change;
      inside.byWorkspace.merge(
          requireNonNull(entry.holder()).workspace(), change, (a, b) -> a + b == 0 ? null : a + b);
      // The first child takes the block, and the last gives it back.
      if (change > 0 && inside.taken == 1) {
        topLevel.take(within, 1);
        parents.add(within, within);
      } else if (inside.taken == 0) {
        topLevel.take(within, -1);
        parents.remove(within, within);
      }
    }
    if (inside.taken == 0 && inside.cooling == 0) {
      insides.remove(within);
    }
  }

  /**
   * The lowest block of a length in a part of a parent's block that is not taken and, unless asked,
   * not cooling. It passes by blocks whose own record is lost while something is taken out of them.
   */
  @Nullable Block lowest(Block parent, Block part, int length, boolean evenCooling) {
    FreeSpace space = requireNonNullElseGet(insides.get(parent), () -> new Inside(parent)).space;
    List<Block> passed = new ArrayList<>(0);
    Block found = space.lowest(part, length, evenCooling);
    while (found != null) {
      Optional<Block> inUse =
          parents.overlapping(found).stream().filter(block -> !block.contains(parent)).findAny();
      if (inUse.isEmpty()) {
        break;
      }
      passed.add(inUse.get());
      space.take(inUse.get(), 1);
      found = space.lowest(part, length, evenCooling);
    }
    passed.forEach(block -> space.take(block, -1));
    return found;
  }

  private void index(LeaseRecord entry, int change) {
    Holder holder = entry.holder();
    if (byName != null && holder != null) {
      Name name = new Name(holder.workspace(), holder.name());
      List<LeaseRecord> all = byName.computeIfAbsent(name, same -> new ArrayList<>(1));
      if (change > 0) {
        all.add(entry);
      } else if (all.remove(entry) && all.isEmpty()) {
        byName.remove(name);
      }
    }
  }
}
