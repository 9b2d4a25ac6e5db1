package util;

import java.util.BitSet;
import java.util.Collection;

/**
 * Maps workspaces to buckets and buckets to replicas. Replicas of different releases must agree on
 * the first map, so it is part of the format of a replica's Lease.
 */
public final class Buckets {
  public static final int COUNT = 1024;

  private Buckets() {}

  public static int of(String workspace) {
    return Math.floorMod(mix(workspace.hashCode()), COUNT);
  }

  public static BitSet all() {
    BitSet all = new BitSet(COUNT);
    all.set(0, COUNT);
    return all;
  }

  /** The buckets where a replica outscores all others, so that one more moves only what it wins. */
  public static BitSet wonBy(String replica, Collection<String> others) {
    BitSet won = all();
    for (String other : others) {
      for (int bucket = 0; bucket < COUNT; bucket++) {
        int order = Long.compare(score(other, bucket), score(replica, bucket));
        if (order > 0 || (order == 0 && other.compareTo(replica) > 0)) {
          won.clear(bucket);
        }
      }
    }
    return won;
  }

  private static long score(String replica, int bucket) {
    return mix(((long) replica.hashCode() << Integer.SIZE) | bucket);
  }

  /** The finalizer of SplitMix64: similar names have similar hash codes. */
  private static long mix(long value) {
    long mixed = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
    mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
    return mixed ^ (mixed >>> 31);
  }
}
