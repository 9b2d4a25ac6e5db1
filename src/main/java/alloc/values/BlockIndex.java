package alloc.values;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Files items under blocks, and finds those under all blocks that overlap a given one. */
public final class BlockIndex<T> {
  private final NavigableMap<Block, Set<T>> items = new TreeMap<>();
  private int shortest = Integer.MAX_VALUE;

  public void add(Block block, T item) {
    shortest = Math.min(shortest, block.length());
    items.computeIfAbsent(block, unused -> new LinkedHashSet<>(2)).add(item);
  }

  public void remove(Block block, T item) {
    items.computeIfPresent(block, (same, set) -> set.remove(item) && set.isEmpty() ? null : set);
  }

  public List<T> overlapping(Block block) {
    List<T> found = new ArrayList<>(0);
    if (!items.isEmpty()) {
      for (int length = shortest; length < block.length(); length++) {
        found.addAll(items.getOrDefault(block.widenedTo(length), Set.of()));
      }
      Block end = new Block(block.family(), block.last(), block.family().bits());
      items.subMap(block, true, end, true).values().forEach(found::addAll);
    }
    return found;
  }
}
