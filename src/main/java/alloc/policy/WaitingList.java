package alloc.policy;

import static java.util.Objects.requireNonNull;

import alloc.pages.ValueOwner;
import alloc.values.Block;
import alloc.values.BlockIndex;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Leases that wait, in lines by what they wait for. All in one line would meet the same refusal, so
 * when something frees up only the heads of the lines that it concerns are tried. A value that
 * cools is open to its own workspace alone, so each waiter also stands in a line of its workspace.
 */
public final class WaitingList {
  /** A workspace's further leases are refused like the others, but ask again on a timer. */
  public static final int MAX_PER_WORKSPACE = 10_000;

  /**
   * One line.
   *
   * @param topic what must change: a {@link Pool}'s space, a {@link Quotas.Account}, a {@link
   *     Block}, what a {@link ValueOwner} has cooling, a parent's {@link Nesting.Name}, {@link
   *     #SHARDS} or {@link #POOLS}
   * @param variant whatever else makes waiters on one topic fare differently
   */
  public record Line(String pool, Object topic, Object variant) {}

  /** The topic of those that wait for every shard's leases to be seen. */
  public static final Object SHARDS = new Object();

  /** The topic of those that only other pools can help. A change of pools tries every waiter. */
  static final Object POOLS = new Object();

  /**
   * A waiting lease, and what it was last told.
   *
   * @param dated whether it was told of a value that cools for it, as the next in line may be too
   */
  public record Waiter(LeaseRequest request, Line line, Refusal refusal, boolean dated) {
    List<Line> lines() {
      return List.of(line, new Line(line.pool(), request.owner(), line));
    }
  }

  private record Head(Waiter waiter, Line line) {}

  private final Map<String, Waiter> byHolder = new HashMap<>();
  private final Map<Object, Map<Line, NavigableSet<LeaseRequest>>> byTopic = new HashMap<>();
  private final BlockIndex<Block> wantedValues = new BlockIndex<>();
  private final Map<String, Integer> perWorkspace = new HashMap<>();
  private final Map<String, Integer> perPool = new HashMap<>();
  private final Set<Object> stirred = new HashSet<>();

  public void add(Waiter waiter) {
    LeaseRequest request = waiter.request();
    if (isFull(workspaceOf(request))) {
      return;
    }
    byHolder.put(request.holderId(), waiter);
    for (Line line : waiter.lines()) {
      byTopic
          .computeIfAbsent(line.topic(), topic -> new HashMap<>(2))
          .computeIfAbsent(line, same -> new TreeSet<>(LeaseRequest.OLDEST_FIRST))
          .add(request);
      if (line.topic() instanceof Block value) {
        wantedValues.add(value, value);
      }
    }
    count(waiter, 1);
  }

  void remove(String holderId) {
    Waiter waiter = byHolder.remove(holderId);
    if (waiter == null) {
      return;
    }
    for (Line line : waiter.lines()) {
      Map<Line, NavigableSet<LeaseRequest>> lines = requireNonNull(byTopic.get(line.topic()));
      lines.computeIfPresent(
          line,
          (same, requests) ->
              requests.remove(waiter.request()) && requests.isEmpty() ? null : requests);
      if (lines.isEmpty()) {
        byTopic.remove(line.topic());
        if (line.topic() instanceof Block value) {
          wantedValues.remove(value, value);
        }
      }
    }
    count(waiter, -1);
  }

  /** How many would stand before a request in a line, counting no further than {@code most}. */
  int ahead(Line line, LeaseRequest request, int most) {
    int count = 0;
    for (Iterator<LeaseRequest> older = requestsIn(line).headSet(request, false).iterator();
        older.hasNext() && count < most;
        older.next()) {
      count++;
    }
    return count;
  }

  public @Nullable Waiter get(String holderId) {
    return byHolder.get(holderId);
  }

  public boolean isFull(String workspace) {
    return perWorkspace.getOrDefault(workspace, 0) >= MAX_PER_WORKSPACE;
  }

  /** Oldest first. */
  public List<Waiter> waiters() {
    return byHolder.values().stream()
        .sorted(Comparator.comparing(Waiter::request, LeaseRequest.OLDEST_FIRST))
        .toList();
  }

  List<LeaseRequest> all() {
    return byHolder.values().stream().map(Waiter::request).toList();
  }

  public int waitingFor(Pool pool) {
    return perPool.getOrDefault(pool.name(), 0);
  }

  /** Notes that a topic has changed for the better. */
  public void stir(Object topic) {
    if (topic instanceof Block freed) {
      stirred.addAll(wantedValues.overlapping(freed));
    } else if (byTopic.containsKey(topic)) {
      stirred.add(topic);
    }
  }

  /**
   * Tries the stirred lines, oldest lease first across them all, each until one stays put and is
   * told no time.
   *
   * @return whether there were any
   */
  public boolean serve(Consumer<Waiter> tryAgain) {
    if (stirred.isEmpty()) {
      return false;
    }
    Queue<Head> heads =
        new PriorityQueue<>(
            Comparator.comparing(head -> head.waiter().request(), LeaseRequest.OLDEST_FIRST));
    for (Object topic : stirred) {
      byTopic
          .getOrDefault(topic, Map.of())
          .forEach((line, requests) -> heads.add(headAt(requests.first(), line)));
    }
    stirred.clear();
    for (Head head = heads.poll(); head != null; head = heads.poll()) {
      LeaseRequest request = head.waiter().request();
      if (byHolder.containsKey(request.holderId())) {
        tryAgain.accept(requireNonNull(byHolder.get(request.holderId())));
      }
      Waiter after = byHolder.get(request.holderId());
      LeaseRequest next = requestsIn(head.line()).higher(request);
      if (next != null
          && (after == null || after.dated() || !after.lines().contains(head.line()))) {
        heads.add(headAt(next, head.line()));
      }
    }
    return true;
  }

  private Head headAt(LeaseRequest request, Line line) {
    return new Head(requireNonNull(byHolder.get(request.holderId())), line);
  }

  private NavigableSet<LeaseRequest> requestsIn(Line line) {
    NavigableSet<LeaseRequest> requests = byTopic.getOrDefault(line.topic(), Map.of()).get(line);
    return requests == null ? new TreeSet<>(LeaseRequest.OLDEST_FIRST) : requests;
  }

  private void count(Waiter waiter, int change) {
    perWorkspace.merge(workspaceOf(waiter.request()), change, (a, b) -> a + b == 0 ? null : a + b);
    perPool.merge(waiter.line().pool(), change, Integer::sum);
  }

  private static String workspaceOf(LeaseRequest request) {
    return requireNonNull(request.holder()).workspace();
  }
}
