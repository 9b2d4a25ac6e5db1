package controllers.hostprocess;

import host.process.Orders.Subject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Each workspace's objects that a rule allows, oldest first. Only the front of a line is ever read,
 * so a tenant's thousandth object costs no more than its fifth.
 */
final class WaitingLines {
  private final Map<String, NavigableSet<Subject>> byWorkspace = new HashMap<>();

  void set(Subject subject, boolean allowed) {
    String workspace = subject.process().workspace();
    NavigableSet<Subject> line = byWorkspace.computeIfAbsent(workspace, any -> new TreeSet<>());
    if (allowed) {
      line.add(subject);
    } else {
      line.remove(subject);
    }
    if (line.isEmpty()) {
      byWorkspace.remove(workspace);
    }
  }

  List<Subject> front(String workspace, int length) {
    NavigableSet<Subject> line = byWorkspace.get(workspace);
    return line == null ? List.of() : line.stream().limit(length).toList();
  }
}
