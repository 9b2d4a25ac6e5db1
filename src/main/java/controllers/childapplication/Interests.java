package controllers.childapplication;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import kube.Key;
import kube.Workspace;

/** Which applications read which topics in their last pass, so that no change needs a scan. */
final class Interests {
  private final Map<Topic, Set<Key>> readers = new HashMap<>();
  private final Map<Key, List<Topic>> topics = new HashMap<>();

  /**
   * Replaces an application's topics. A pass reads and registers in one turn of the event loop, so
   * no change can fall between the two.
   */
  void register(Key application, List<Topic> read) {
    if (!read.equals(topics.get(application))) {
      forget(application);
      topics.put(application, List.copyOf(read));
      for (Topic topic : read) {
        readers.computeIfAbsent(topic, unused -> new HashSet<>(2)).add(application);
      }
    }
  }

  void forget(Key application) {
    for (Topic topic : requireNonNullElse(topics.remove(application), List.<Topic>of())) {
      readers.computeIfPresent(
          topic, (same, keys) -> keys.remove(application) && keys.isEmpty() ? null : keys);
    }
  }

  List<Key> in(Topic topic) {
    return List.copyOf(readers.getOrDefault(topic, Set.of()));
  }

  /** The readers of a workspace's path. One that only claims a path wakes nobody. */
  List<Key> in(Workspace workspace, Function<String, Topic> topicAt) {
    return workspace.verified() ? in(topicAt.apply(workspace.path())) : List.of();
  }
}
