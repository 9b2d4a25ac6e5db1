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
final class WaitingList {
  /** A workspace's further leases are refused like the others, but ask again on a timer. */
  static final int MAX_PER_WORKSPACE = 10_000;

  /**
   * One line.
   *
   * @param topic what must change: a {@link Pool}'s space, a {@link Quotas.Account}, a {@link
   *     Block}, what an {@link ValueOwner} has cooling, or {@link #SHARDS}
   * @param variant whatever else makes waiters on one topic fare differently
   */
  record Line(String pool, Object topic, Object variant) {}

  /** The topic of those that wait for every shard's leases to be seen. */
  static final Object SHARDS = new Object();

  /**
   * A waiting lease, and what it was last told.
   *
   * @param dated whether it was told of a value that cools for it, as the next in line may be too
   */
  record Waiter(LeaseRequest ask, Line line, Refusal refusal, boolean dated) {
    List<Line> lines() {
      return List.of(line, new Line(line.pool(), ask.owner(), line));
    }
  }

  private record Head(Waiter waiter, Line line) {}

  private final Map<String, Waiter> byHolder = new HashMap<>();
  private final Map<Object, Map<Line, NavigableSet<LeaseRequest>>> byTopic = new HashMap<>();
  private final BlockIndex<Block> wantedValues = new BlockIndex<>();
  private final Map<String, Integer> perWorkspace = new HashMap<>();
  private final Map<String, Integer> perPool = new HashMap<>();
  private final Set<Object> stirred = new HashSet<>();

  void add(Waiter waiter) {
    LeaseRequest ask = waiter.ask();
    if (isFull(workspaceOf(ask))) {
      return;
    }
    byHolder.put(ask.holderId(), waiter);
    for (Line line : waiter.lines()) {
      byTopic
          .computeIfAbsent(line.topic(), topic -> new HashMap<>(2))
          .computeIfAbsent(line, same -> new TreeSet<>(LeaseRequest.OLDEST_FIRST))
          .add(ask);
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
          line, (same, asks) -> asks.remove(waiter.ask()) && asks.isEmpty() ? null : asks);
      if (lines.isEmpty()) {
        byTopic.remove(line.topic());
        if (line.topic() instanceof Block value) {
          wantedValues.remove(value, value);
        }
      }
    }
    count(waiter, -1);
  }

  /** How many would stand before an ask in a line, counting no further than {@code most}. */
  int ahead(Line line, LeaseRequest ask, int most) {
    int count = 0;
    for (Iterator<LeaseRequest> older = asksIn(line).headSet(ask, false).iterator();
        older.hasNext() && count < most;
        older.next()) {
      count++;
    }
    return count;
  }

  @Nullable Waiter get(String holderId) {
    return byHolder.get(holderId);
  }

  boolean isFull(String workspace) {
    return perWorkspace.getOrDefault(workspace, 0) >= MAX_PER_WORKSPACE;
  }

  List<LeaseRequest> all() {
    return byHolder.values().stream().map(Waiter::ask).toList();
  }

  int waitingFor(Pool pool) {
    return perPool.getOrDefault(pool.name(), 0);
  }

  /** Notes that a topic has changed for the better. */
  void stir(Object topic) {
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
  boolean serve(Consumer<Waiter> tryAgain) {
    if (stirred.isEmpty()) {
      return false;
    }
    Queue<Head> heads =
        new PriorityQueue<>(
            Comparator.comparing(head -> head.waiter().ask(), LeaseRequest.OLDEST_FIRST));
    for (Object topic : stirred) {
      byTopic
          .getOrDefault(topic, Map.of())
          .forEach((line, asks) -> heads.add(headAt(asks.first(), line)));
    }
    stirred.clear();
    for (Head head = heads.poll(); head != null; head = heads.poll()) {
      LeaseRequest ask = head.waiter().ask();
      if (byHolder.containsKey(ask.holderId())) {
        tryAgain.accept(requireNonNull(byHolder.get(ask.holderId())));
      }
      Waiter after = byHolder.get(ask.holderId());
      LeaseRequest next = asksIn(head.line()).higher(ask);
      if (next != null
          && (after == null || after.dated() || !after.lines().contains(head.line()))) {
        heads.add(headAt(next, head.line()));
      }
    }
    return true;
  }

  private Head headAt(LeaseRequest ask, Line line) {
    return new Head(requireNonNull(byHolder.get(ask.holderId())), line);
  }

  private NavigableSet<LeaseRequest> asksIn(Line line) {
    NavigableSet<LeaseRequest> asks = byTopic.getOrDefault(line.topic(), Map.of()).get(line);
    return asks == null ? new TreeSet<>(LeaseRequest.OLDEST_FIRST) : asks;
  }

  private void count(Waiter waiter, int change) {
    perWorkspace.merge(workspaceOf(waiter.ask()), change, (a, b) -> a + b == 0 ? null : a + b);
    perPool.merge(waiter.line().pool(), change, Integer::sum);
  }

  private static String workspaceOf(LeaseRequest ask) {
    return requireNonNull(ask.holder()).workspace();
  }
}
