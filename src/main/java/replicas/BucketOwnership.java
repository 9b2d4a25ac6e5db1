package replicas;

import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Multi;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import util.Broadcast;
import util.Buckets;
import util.Contexts;

/** The buckets held for one controller. Changed only on {@link Kube}'s context. */
final class BucketOwnership implements Ownership {
  private static final class Terms implements OwnedWorkspaces {
    private final long[] byBucket;
    private final int rank;
    private final int replicas;

    private final Predicate<String> yielded;

    Terms(long[] byBucket, int rank, int replicas, Predicate<String> yielded) {
      this.yielded = yielded;
      this.byBucket = byBucket;
      this.rank = rank;
      this.replicas = replicas;
    }

    @Override
    public long term(String workspace) {
      return yielded.test(workspace) ? 0 : byBucket[Buckets.of(workspace)];
    }

    @Override
    public boolean isEmpty() {
      return Arrays.stream(byBucket).allMatch(term -> term == 0);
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

  private final LeaseDeadline leaseDeadline;
  private final IntConsumer onCount;
  private final Broadcast<OwnedWorkspaces> subscribers;
  private volatile Terms terms = new Terms(new long[Buckets.COUNT], 0, 1, workspace -> false);
  private final Context context;
  private final Runnable onServing;
  private Set<String> yields = Set.of();
  private Predicate<String> yielded = workspace -> false;

  /** When the controller last could work; null before it first can, and while it can. */
  private @Nullable Long failingSince;

  private boolean served;
  private BitSet held = new BitSet();
  private volatile BitSet expected = Buckets.all();

  /** Those of the expected buckets that the caches have followed. */
  private final BitSet cached = Buckets.all();

  private int expectations;
  private long lastTerm;
  private boolean known;

  BucketOwnership(
      Context context, LeaseDeadline leaseDeadline, IntConsumer onCount, Runnable onServing) {
    this.context = context;
    this.onServing = onServing;
    this.leaseDeadline = leaseDeadline;
    this.onCount = onCount;
    subscribers = new Broadcast<>(context, () -> known ? List.of(terms) : List.of());
  }

  @Override
  public OwnedWorkspaces now() {
    return leaseDeadline.holds() ? terms : OwnedWorkspaces.NONE;
  }

  @Override
  public Multi<OwnedWorkspaces> changes() {
    return subscribers.stream();
  }

  @Override
  public void serving(boolean can) {
    Contexts.later(
        context,
        () -> {
          boolean news = can && (!served || failingSince != null);
          served |= can;
          failingSince =
              can || !served ? null : requireNonNullElse(failingSince, System.nanoTime());
          if (news) {
            onServing.run();
          }
        });
  }

  @Override
  public boolean expects(String workspace) {
    return expected.get(Buckets.of(workspace));
  }

  /**
   * Expects these buckets from now on, and returns those that the caches are ready for.
   *
   * @param reshard has the caches follow
   */
  BitSet expect(BitSet buckets, Supplier<Future<?>> reshard) {
    if (!buckets.equals(expected)) {
      expected = buckets;
      cached.and(buckets);
      int turn = ++expectations;
      reshard.get().onComplete(any -> cached.or(turn == expectations ? buckets : cached));
    }
    return cached;
  }

  boolean hasServed() {
    return served;
  }

  /** Whether the controller can work, or could until less than so long ago. */
  boolean serves(Duration patience) {
    return served
        && (failingSince == null || System.nanoTime() - failingSince < patience.toNanos());
  }

  Set<String> yields() {
    return yields;
  }

  /** Leaves the workspaces of these scopes to others. Call while nothing is held. */
  void yieldTo(Set<String> scopes, UnaryOperator<String> pathOf) {
    Predicate<String> theirs = Scopes.union(scopes);
    yields = scopes;
    yielded =
        scopes.isEmpty() ? workspace -> false : workspace -> theirs.test(pathOf.apply(workspace));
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
    terms = new Terms(next, rank, replicas, yielded);
    onCount.accept(buckets.cardinality());
    subscribers.send(terms);
  }
}
