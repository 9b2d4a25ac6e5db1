package kube;

import io.smallrye.mutiny.Multi;
import io.vertx.core.Context;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntConsumer;

/** The buckets held for one controller. Changed only on {@link Kube}'s context. */
final class BucketShare implements Share {
  private static final class Terms implements Holding {
    private final long[] byBucket;
    private final int rank;
    private final int replicas;

    Terms(long[] byBucket, int rank, int replicas) {
      this.byBucket = byBucket;
      this.rank = rank;
      this.replicas = replicas;
    }

    @Override
    public long term(String workspace) {
      return byBucket[Buckets.of(workspace)];
    }

    @Override
    public int rank() {
      return rank;
    }

    @Override
    public int replicas() {
      return replicas;
    }
  }

  private final Validity validity;
  private final IntConsumer onCount;
  private final Broadcast<Holding> subscribers;
  private volatile Terms terms = new Terms(new long[Buckets.COUNT], 0, 1);
  private BitSet held = new BitSet();
  private long lastTerm;
  private boolean known;

  BucketShare(Context context, Validity validity, IntConsumer onCount) {
    this.validity = validity;
    this.onCount = onCount;
    subscribers = new Broadcast<>(context, () -> known ? List.of(terms) : List.of());
  }

  @Override
  public Holding now() {
    return validity.holds() ? terms : Holding.NONE;
  }

  @Override
  public Multi<Holding> changes() {
    return subscribers.stream();
  }

  BitSet held() {
    return (BitSet) held.clone();
  }

  void dropAll() {
    if (!held.isEmpty()) {
      hold(new BitSet(), terms.rank(), terms.replicas());
    }
  }

  /** Holds exactly these buckets from now on. Those already held keep their terms. */
  void hold(BitSet buckets, int rank, int replicas) {
    if (known && buckets.equals(held) && rank == terms.rank() && replicas == terms.replicas()) {
      return;
    }
    long gained = ++lastTerm;
    long[] next = new long[Buckets.COUNT];
    buckets.stream().forEach(b -> next[b] = held.get(b) ? terms.byBucket[b] : gained);
    held = buckets;
    known = true;
    terms = new Terms(next, rank, replicas);
    onCount.accept(buckets.cardinality());
    subscribers.send(terms);
  }
}
