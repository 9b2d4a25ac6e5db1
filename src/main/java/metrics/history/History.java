package metrics.history;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import kube.Key;
import org.jspecify.annotations.Nullable;

/**
 * The last runs of one controller's objects. Those that ran longest ago are forgotten first, but
 * never the last run of an object in trouble: it may not run again for hours, and no tenant's flood
 * may hide it. Its owner's lock guards it.
 */
public final class History {
  static final int RUNS_PER_OBJECT = 8;
  static final int MAX_RUNS = 16_384;
  static final int MAX_DETAIL = 500;

  private final Map<Key, PastRun> recent = new LinkedHashMap<>();
  private final Map<Key, PastRun> troubled = new HashMap<>();
  private int recentRuns;

  public void add(RunReport report, long now) {
    PastRun before = remove(report.key());
    PastRun earlier = before == null ? null : before.newest(RUNS_PER_OBJECT - 1);
    keep(report.with(report.status(), MAX_DETAIL), now, now, before, earlier);
  }

  /** Takes the status that somebody else has written to a remembered object since its last run. */
  public void restate(Key key, Health status, long now) {
    PastRun last = recent.getOrDefault(key, troubled.get(key));
    if (last != null && !last.report().status().equals(status)) {
      remove(key);
      keep(last.report().with(status, MAX_DETAIL), last.endedAt(), now, last, last.before());
    }
  }

  public void keepOnly(Predicate<String> workspaces) {
    for (PastRun run : lastRuns()) {
      if (!workspaces.test(run.report().workspace())) {
        remove(run.report().key());
      }
    }
  }

  public List<PastRun> lastRuns() {
    List<PastRun> all = new ArrayList<>(recent.values());
    troubled.forEach(
        (key, run) -> {
          if (!recent.containsKey(key)) {
            all.add(run);
          }
        });
    return all;
  }

  public List<PastRun> troubled() {
    return new ArrayList<>(troubled.values());
  }

  private void keep(
      RunReport report,
      long endedAt,
      long now,
      @Nullable PastRun replaced,
      @Nullable PastRun earlier) {
    boolean trouble = report.health().state().isTrouble();
    boolean lasting = replaced != null && replaced.report().health().state().isTrouble() == trouble;
    PastRun run =
        new PastRun(report, endedAt, lasting ? requireNonNull(replaced).since() : now, earlier);
    Key key = report.key();
    if (trouble) {
      troubled.put(key, run);
    }
    recent.put(key, run);
    recentRuns += run.length();
    while (recentRuns > MAX_RUNS) {
      Key oldest = recent.keySet().iterator().next();
      recentRuns -= requireNonNull(recent.remove(oldest)).length();
      troubled.computeIfPresent(oldest, (same, last) -> last.newest(1));
    }
  }

  private @Nullable PastRun remove(Key key) {
    PastRun inTrouble = troubled.remove(key);
    PastRun run = recent.remove(key);
    recentRuns -= run == null ? 0 : run.length();
    return run == null ? inTrouble : run;
  }
}
