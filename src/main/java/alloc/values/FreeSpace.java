package alloc.values;

import java.math.BigInteger;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is taken and what is cooling, as a binary trie in which each node knows the largest free
 * block below it. Every operation costs one step per bit, however full the space is. Marks are
 * counted, so grants, exclusions and unrecorded grants may overlap.
 */
public final class FreeSpace {
  private static final short NONE = Short.MAX_VALUE;

  private static final class Node {
    @Nullable Node low;
    @Nullable Node high;
    int taken;
    int cooling;

    /** The shortest length of a block below that is neither taken nor cooling. */
    short free;

    /** The same for blocks that are not taken. */
    short usable;
  }

  private final Map<Family, Node> roots = new EnumMap<>(Family.class);

  /** Adds 1 to or, with -1, removes 1 from a block's count of takers. */
  public void take(Block block, int change) {
    roots.compute(block.family(), (family, root) -> mark(root, 0, block, change, 0));
  }

  public void cool(Block block, int change) {
    roots.compute(block.family(), (family, root) -> mark(root, 0, block, 0, change));
  }

  /** Whether nothing that is taken overlaps the block. It may be cooling. */
  public boolean isUsable(Block block) {
    return lowest(block, block.length(), true) != null;
  }

  /** The lowest block of a length inside another that is not taken and, if asked, not cooling. */
  public @Nullable Block lowest(Block within, int length, boolean evenCooling) {
    if (length < within.length()) {
      return null;
    }
    int bits = within.family().bits();
    BigInteger first = within.first();
    Node node = roots.get(within.family());
    for (int depth = 0; node != null; depth++) {
      if (best(node, depth, evenCooling) > length) {
        return null;
      } else if (depth == length) {
        break;
      } else if (depth < within.length()) {
        node = first.testBit(bits - 1 - depth) ? node.high : node.low;
      } else if (best(node.low, depth + 1, evenCooling) <= length) {
        node = node.low;
      } else {
        first = first.setBit(bits - 1 - depth);
        node = node.high;
      }
    }
    return new Block(within.family(), first, length);
  }

  private static @Nullable Node mark(
      @Nullable Node present, int depth, Block block, int taken, int cooling) {
    Node node = present == null ? new Node() : present;
    if (depth == block.length()) {
      node.taken += taken;
      node.cooling += cooling;
    } else if (block.first().testBit(block.family().bits() - 1 - depth)) {
      node.high = mark(node.high, depth + 1, block, taken, cooling);
    } else {
      node.low = mark(node.low, depth + 1, block, taken, cooling);
    }
    if (node.taken == 0 && node.cooling == 0 && node.low == null && node.high == null) {
      return null;
    }
    node.usable = node.taken > 0 ? NONE : join(node, depth, true);
    node.free = node.taken > 0 || node.cooling > 0 ? NONE : join(node, depth, false);
    return node;
  }

  private static short join(Node node, int depth, boolean evenCooling) {
    int low = best(node.low, depth + 1, evenCooling);
    int high = best(node.high, depth + 1, evenCooling);
    return (short) (low == depth + 1 && high == depth + 1 ? depth : Math.min(low, high));
  }

  private static int best(@Nullable Node node, int depth, boolean evenCooling) {
    return node == null ? depth : evenCooling ? node.usable : node.free;
  }
}
