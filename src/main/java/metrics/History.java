package metrics;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The last runs of one controller's objects, in bounded memory. Those that ran longest ago are
 * forgotten first. An object in trouble may not run again for hours, so some are pinned, a few from
 * each workspace: no tenant's flood pushes out another's. Its owner's lock guards it.
 */
final class History {
  static final int RUNS_PER_OBJECT = 8;
  static final int MAX_RUNS = 16_384;
  static final int MAX_PINNED = 1000;
  static final int PINNED_PER_WORKSPACE = 20;
  static final int MAX_DETAIL = 500;

  /** Written out because a record's own methods are slow to link and collide on numbered names. */
  private record Id(String workspace, String namespace, String name) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Id id
          && name.equals(id.name)
          && workspace.equals(id.workspace)
          && namespace.equals(id.namespace);
    }

    @Override
    public int hashCode() {
      return (workspace.hashCode() * 1_000_003 + namespace.hashCode()) * 1_000_003
          + name.hashCode();
    }
  }

  private final Map<Id, PastRun> recent = new LinkedHashMap<>();
  private final Map<Id, PastRun> pinned = new HashMap<>();
  private final Map<String, Integer> pinsByWorkspace = new HashMap<>();
  private int recentRuns;

  void add(RunReport report, long now) {
    Id id = new Id(report.workspace(), report.namespace(), report.name());
    PastRun before = remove(id);
    PastRun run =
        new PastRun(
            report.shortenedTo(MAX_DETAIL),
            now,
            before == null ? null : before.newest(RUNS_PER_OBJECT - 1));
    if (run.state() != PastRun.State.SETTLED
        && pinned.size() < MAX_PINNED
        && pinsByWorkspace.getOrDefault(id.workspace(), 0) < PINNED_PER_WORKSPACE) {
      pinned.put(id, run);
      pinsByWorkspace.merge(id.workspace(), 1, Integer::sum);
      return;
    }
    recent.put(id, run);
    recentRuns += run.length();
    while (recentRuns > MAX_RUNS) {
      remove(recent.keySet().iterator().next());
    }
  }

  void keepOnly(Predicate<String> workspaces) {
    Stream.concat(recent.keySet().stream(), pinned.keySet().stream())
        .filter(id -> !workspaces.test(id.workspace()))
        .toList()
        .forEach(this::remove);
  }

  List<PastRun> lastRuns() {
    List<PastRun> all = new ArrayList<>(recent.values());
    all.addAll(pinned.values());
    return all;
  }

  private @Nullable PastRun remove(Id id) {
    PastRun run = recent.remove(id);
    if (run != null) {
      recentRuns -= run.length();
      return run;
    }
    run = pinned.remove(id);
    if (run != null) {
      pinsByWorkspace.computeIfPresent(id.workspace(), (any, pins) -> pins == 1 ? null : pins - 1);
    }
    return run;
  }
}
