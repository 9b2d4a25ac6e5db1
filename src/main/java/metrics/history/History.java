package metrics.history;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The last runs of one controller's objects, in bounded memory. Those that ran longest ago are
 * forgotten first. An object in trouble may not run again for hours, so some are pinned, a few from
 * each workspace: no tenant's flood pushes out another's. Its owner's lock guards it.
 */
public final class History {
  static final int RUNS_PER_OBJECT = 8;
  static final int MAX_RUNS = 16_384;
  static final int MAX_PINNED = 1000;
  static final int PINNED_PER_WORKSPACE = 20;
  static final int MAX_DETAIL = 500;

  private final Map<String, PastRun> recent = new LinkedHashMap<>();
  private final Map<String, PastRun> pinned = new HashMap<>();
  private final Map<String, Integer> pinsByWorkspace = new HashMap<>();
  private int recentRuns;

  public void add(RunReport report, long now) {
    String id = idOf(report);
    PastRun before = remove(id);
    PastRun run =
        new PastRun(
            report.shortenedTo(MAX_DETAIL),
            now,
            before == null ? null : before.newest(RUNS_PER_OBJECT - 1));
    if (run.state() != PastRun.State.SETTLED
        && pinned.size() < MAX_PINNED
        && pinsByWorkspace.getOrDefault(report.workspace(), 0) < PINNED_PER_WORKSPACE) {
      pinned.put(id, run);
      pinsByWorkspace.merge(report.workspace(), 1, Integer::sum);
      return;
    }
    recent.put(id, run);
    recentRuns += run.length();
    while (recentRuns > MAX_RUNS) {
      remove(recent.keySet().iterator().next());
    }
  }

  public void keepOnly(Predicate<String> workspaces) {
    for (PastRun run : lastRuns()) {
      if (!workspaces.test(run.report().workspace())) {
        remove(idOf(run.report()));
      }
    }
  }

  public List<PastRun> lastRuns() {
    List<PastRun> all = new ArrayList<>(recent.values());
    all.addAll(pinned.values());
    return all;
  }

  private static String idOf(RunReport report) {
    return report.workspace() + "/" + report.qualifiedName();
  }

  private @Nullable PastRun remove(String id) {
    PastRun run = recent.remove(id);
    if (run != null) {
      recentRuns -= run.length();
      return run;
    }
    run = pinned.remove(id);
    if (run != null) {
      pinsByWorkspace.computeIfPresent(
          run.report().workspace(), (any, pins) -> pins == 1 ? null : pins - 1);
    }
    return run;
  }
}
