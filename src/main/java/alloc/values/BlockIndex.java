package alloc.values;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Files items under blocks, and finds those under all blocks that overlap a given one. */
public final class BlockIndex<T> {
  private final NavigableMap<Block, Set<T>> items = new TreeMap<>();

  /** The lengths of the blocks that it has ever had. */
  private final BitSet lengths = new BitSet();

  public void add(Block block, T item) {
    lengths.set(block.length());
    items.computeIfAbsent(block, unused -> new LinkedHashSet<>(2)).add(item);
  }

  public void remove(Block block, T item) {
    items.computeIfPresent(block, (same, set) -> set.remove(item) && set.isEmpty() ? null : set);
  }

  public List<T> overlapping(Block block) {
    List<T> found = new ArrayList<>(0);
    if (!items.isEmpty()) {
      for (int length = lengths.nextSetBit(0);
          length >= 0 && length < block.length();
          length = lengths.nextSetBit(length + 1)) {
        found.addAll(items.getOrDefault(block.widenedTo(length), Set.of()));
      }
      Block end = Block.single(block.family(), block.last());
      items.subMap(block, true, end, true).values().forEach(found::addAll);
    }
    return found;
  }
}
