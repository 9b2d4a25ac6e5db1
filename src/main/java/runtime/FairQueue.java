package runtime;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/** A queue in which workspaces take turns, so that a busy one delays another by one item. */
final class FairQueue<T> {
  private record Line<T>(String workspace, Queue<T> items) {}

  private final Map<String, Line<T>> lines = new HashMap<>();
  private final Queue<Line<T>> turns = new ArrayDeque<>();
  private int size;

  void add(String workspace, T item) {
    Line<T> line = lines.computeIfAbsent(workspace, id -> new Line<>(id, new ArrayDeque<>(2)));
    if (line.items().isEmpty()) {
      turns.add(line);
    }
    line.items().add(item);
    size++;
  }

  /** Removes the first item of the workspace whose turn it is. The queue must not be empty. */
  T take() {
    Line<T> line = turns.remove();
    T item = line.items().remove();
    if (line.items().isEmpty()) {
      lines.remove(line.workspace());
    } else {
      turns.add(line);
    }
    size--;
    return item;
  }

  int size() {
    return size;
  }
}
