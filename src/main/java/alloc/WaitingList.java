package alloc;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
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
 * when something frees up only the heads of the lines that it concerns are tried.
 */
final class WaitingList {
  /** A workspace's further leases are refused like the others, but ask again on a timer. */
  static final int MAX_PER_WORKSPACE = 10_000;

  /**
   * One line.
   *
   * @param topic what must change: a {@link Pool}'s space, a {@link Quotas.Account} or a {@link
   *     Block}
   * @param variant whatever else makes waiters on one topic fare differently
   */
  record Line(Pool pool, Object topic, Object variant) {}

  /** A waiting lease, and what it was last told. */
  record Waiter(Ask ask, Line line, Refusal refusal) {}

  private final Map<String, Waiter> byHolder = new HashMap<>();
  private final Map<Object, Map<Line, NavigableSet<Ask>>> byTopic = new HashMap<>();
  private final BlockIndex<Block> wantedValues = new BlockIndex<>();
  private final Map<String, Integer> perWorkspace = new HashMap<>();
  private final Map<Pool, Integer> perPool = new HashMap<>();
  private final Set<Object> stirred = new HashSet<>();

  void add(Waiter waiter) {
    Ask ask = waiter.ask();
    if (isFull(workspaceOf(ask))) {
      return;
    }
    Line line = waiter.line();
    byHolder.put(ask.holderId(), waiter);
    byTopic
        .computeIfAbsent(line.topic(), topic -> new HashMap<>(2))
        .computeIfAbsent(line, same -> new TreeSet<>(Ask.OLDEST_FIRST))
        .add(ask);
    if (line.topic() instanceof Block value) {
      wantedValues.add(value, value);
    }
    count(waiter, 1);
  }

  @Nullable Waiter remove(String holderId) {
    Waiter waiter = byHolder.remove(holderId);
    if (waiter != null) {
      Line line = waiter.line();
      Map<Line, NavigableSet<Ask>> lines = requireNonNull(byTopic.get(line.topic()));
      lines.computeIfPresent(
          line, (same, asks) -> asks.remove(waiter.ask()) && asks.isEmpty() ? null : asks);
      if (lines.isEmpty()) {
        byTopic.remove(line.topic());
        if (line.topic() instanceof Block value) {
          wantedValues.remove(value, value);
        }
      }
      count(waiter, -1);
    }
    return waiter;
  }

  @Nullable Waiter get(String holderId) {
    return byHolder.get(holderId);
  }

  boolean isFull(String workspace) {
    return perWorkspace.getOrDefault(workspace, 0) >= MAX_PER_WORKSPACE;
  }

  List<Ask> all() {
    return byHolder.values().stream().map(Waiter::ask).toList();
  }

  int waitingFor(Pool pool) {
    return perPool.getOrDefault(pool, 0);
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
   * Tries the stirred lines, oldest lease first across them all, each until its head stays put.
   *
   * @return whether there were any
   */
  boolean serve(Consumer<Waiter> tryAgain) {
    if (stirred.isEmpty()) {
      return false;
    }
    Queue<Waiter> heads = new PriorityQueue<>(Comparator.comparing(Waiter::ask, Ask.OLDEST_FIRST));
    for (Object topic : stirred) {
      byTopic
          .getOrDefault(topic, Map.of())
          .keySet()
          .forEach(line -> heads.add(requireNonNull(headOf(line))));
    }
    stirred.clear();
    for (Waiter waiter = heads.poll(); waiter != null; waiter = heads.poll()) {
      if (byHolder.containsKey(waiter.ask().holderId())) {
        tryAgain.accept(waiter);
      }
      Waiter next = headOf(waiter.line());
      if (next != null && !next.ask().equals(waiter.ask())) {
        heads.add(next);
      }
    }
    return true;
  }

  private @Nullable Waiter headOf(Line line) {
    NavigableSet<Ask> asks = byTopic.getOrDefault(line.topic(), Map.of()).get(line);
    return asks == null ? null : byHolder.get(asks.first().holderId());
  }

  private void count(Waiter waiter, int change) {
    perWorkspace.merge(workspaceOf(waiter.ask()), change, (a, b) -> a + b == 0 ? null : a + b);
    perPool.merge(waiter.line().pool(), change, Integer::sum);
  }

  private static String workspaceOf(Ask ask) {
    return requireNonNull(ask.holder()).workspace();
  }
}
