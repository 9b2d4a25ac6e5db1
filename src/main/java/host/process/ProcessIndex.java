package host.process;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Every admitted object, by uid, name and workspace. It belongs to the supervisor's thread. */
final class ProcessIndex {
  private final Map<String, Supervised> byUid = new HashMap<>();
  private final Map<ProcessName, Set<Supervised>> byName = new HashMap<>();
  private final Map<String, Set<Supervised>> byWorkspace = new HashMap<>();

  void add(Supervised process) {
    byUid.put(process.object().uid(), process);
    byName.computeIfAbsent(process.name(), any -> new HashSet<>()).add(process);
    byWorkspace.computeIfAbsent(process.name().workspace(), any -> new HashSet<>()).add(process);
  }

  void remove(Supervised process) {
    byUid.remove(process.object().uid());
    byName.computeIfPresent(process.name(), (name, all) -> without(all, process));
    byWorkspace.computeIfPresent(process.name().workspace(), (id, all) -> without(all, process));
  }

  @Nullable Supervised get(String uid) {
    return byUid.get(uid);
  }

  boolean contains(Supervised process) {
    return process.equals(get(process.object().uid()));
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
  int ahead(ProcessObject object, List<ProcessObject> older, Predicate<ProcessName> permitted) {
    Set<ProcessObject> before = new HashSet<>();
    byWorkspace.getOrDefault(object.process().workspace(), Set.of()).stream()
        .filter(process -> !process.started().permitted())
        .forEach(process -> before.add(process.object()));
    if (before.remove(object)) {
      before.removeIf(other -> other.compareTo(object) > 0);
    } else {
      older.stream().filter(other -> !permitted.test(other.process())).forEach(before::add);
    }
    // An earlier object of the same name does not count: this one waits for it and takes its place.
    before.removeIf(other -> other.process().equals(object.process()));
    return (int) before.stream().map(ProcessObject::process).distinct().count();
  }

  private static @Nullable Set<Supervised> without(Set<Supervised> all, Supervised process) {
    all.remove(process);
    return all.isEmpty() ? null : all;
  }
}
