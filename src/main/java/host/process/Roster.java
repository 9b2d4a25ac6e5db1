package host.process;

import bus.ProcessName;
import host.process.Orders.Subject;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Every admitted object, by uid, name and workspace. It belongs to the supervisor's thread. */
final class Roster {
  private final Map<String, Supervised> byUid = new HashMap<>();
  private final Map<ProcessName, Set<Supervised>> byName = new HashMap<>();
  private final Map<String, Set<Supervised>> byWorkspace = new HashMap<>();

  void add(Supervised process) {
    byUid.put(process.subject().uid(), process);
    byName.computeIfAbsent(process.name(), any -> new HashSet<>()).add(process);
    byWorkspace.computeIfAbsent(process.name().workspace(), any -> new HashSet<>()).add(process);
  }

  void remove(Supervised process) {
    byUid.remove(process.subject().uid());
    byName.computeIfPresent(process.name(), (name, all) -> without(all, process));
    byWorkspace.computeIfPresent(process.name().workspace(), (id, all) -> without(all, process));
  }

  @Nullable Supervised get(String uid) {
    return byUid.get(uid);
  }

  boolean contains(Supervised process) {
    return process.equals(get(process.subject().uid()));
  }

  Set<String> uids() {
    return Set.copyOf(byUid.keySet());
  }

  List<Supervised> all() {
    return List.copyOf(byUid.values());
  }

  /** The present object of a name, and earlier ones whose process is still stopping. */
  List<Supervised> named(ProcessName name) {
    return List.copyOf(byName.getOrDefault(name, Set.of()));
  }

  /**
   * How many objects come before this one for a place under the rules: those with a record, then
   * the oldest. A deleted object keeps its place until its process has ended, so that deleting and
   * creating cannot pile up processes.
   */
  int ahead(Subject subject, List<Subject> older, Predicate<ProcessName> granted) {
    Set<Subject> before = new HashSet<>();
    byWorkspace.getOrDefault(subject.process().workspace(), Set.of()).stream()
        .filter(process -> !process.started().granted())
        .forEach(process -> before.add(process.subject()));
    if (before.remove(subject)) {
      before.removeIf(other -> other.compareTo(subject) > 0);
    } else {
      older.stream().filter(other -> !granted.test(other.process())).forEach(before::add);
    }
    // It will wait for an earlier object of its own name, and then take that one's place.
    before.removeIf(other -> other.process().equals(subject.process()));
    return (int) before.stream().map(Subject::process).distinct().count();
  }

  private static @Nullable Set<Supervised> without(Set<Supervised> all, Supervised process) {
    all.remove(process);
    return all.isEmpty() ? null : all;
  }
}
