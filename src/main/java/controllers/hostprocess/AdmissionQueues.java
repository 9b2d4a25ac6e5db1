package controllers.hostprocess;

import host.process.ProcessObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Each workspace's objects that a rule allows, oldest first. Only the front of a queue is ever
 * read, so a tenant's thousandth object costs no more than its fifth.
 */
final class AdmissionQueues {
  private final Map<String, NavigableSet<ProcessObject>> byWorkspace = new HashMap<>();

  void set(ProcessObject object, boolean allowed) {
    String workspace = object.process().workspace();
    NavigableSet<ProcessObject> queue =
        byWorkspace.computeIfAbsent(workspace, any -> new TreeSet<>());
    if (allowed) {
      queue.add(object);
    } else {
      queue.remove(object);
    }
    if (queue.isEmpty()) {
      byWorkspace.remove(workspace);
    }
  }

  List<ProcessObject> front(String workspace, int length) {
    NavigableSet<ProcessObject> queue = byWorkspace.get(workspace);
    return queue == null ? List.of() : queue.stream().limit(length).toList();
  }
}
