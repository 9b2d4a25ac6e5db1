package runtime;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * A queue in which workspaces take turns, so that a busy one delays another by one item. A
 * workspace that has too many items out loses its turn until one is done.
 */
final class FairQueue<T> {
  private static final class Line<T> {
    final Queue<T> items = new ArrayDeque<>(2);
    int out;
  }

  private final int mostOut;
  private final Map<String, Line<T>> lines = new HashMap<>();
  private final Queue<Line<T>> turns = new ArrayDeque<>();
  private int size;

  FairQueue(int mostOut) {
    this.mostOut = mostOut;
  }

  void add(String workspace, T item) {
    Line<T> line = lines.computeIfAbsent(workspace, id -> new Line<>());
    if (line.items.isEmpty() && line.out < mostOut) {
      turns.add(line);
    }
    line.items.add(item);
    size++;
  }

  boolean canTake() {
    return !turns.isEmpty();
  }

  /** Removes the first item of the workspace whose turn it is. It is out until {@link #done}. */
  T take() {
    Line<T> line = turns.remove();
    T item = line.items.remove();
    if (++line.out < mostOut && !line.items.isEmpty()) {
      turns.add(line);
    }
    size--;
    return item;
  }

  void done(String workspace) {
    Line<T> line = requireNonNull(lines.get(workspace));
    if (line.out-- == mostOut && !line.items.isEmpty()) {
      turns.add(line);
    } else if (line.out == 0 && line.items.isEmpty()) {
      lines.remove(workspace);
    }
  }

  int size() {
    return size;
  }
}
