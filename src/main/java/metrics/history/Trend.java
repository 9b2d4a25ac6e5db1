package metrics.history;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One controller's last five minutes. Its owner's lock guards it. */
public final class Trend {
  /** The deepest queue and the runs of one slice of time, with their times summed. */
  public record Slice(int queued, int runs, int failures, double waitedSeconds, double ranSeconds) {
    public Slice plus(Slice other) {
      return new Slice(
          queued + other.queued,
          runs + other.runs,
          failures + other.failures,
          waitedSeconds + other.waitedSeconds,
          ranSeconds + other.ranSeconds);
    }
  }

  /** The runs of one workspace, with their times summed. */
  public record Work(String workspace, long runs, double ranSeconds) {
    public Work plus(Work other) {
      return new Work(workspace, runs + other.runs, ranSeconds + other.ranSeconds);
    }
  }

  private static final class Sums {
    int deepest;
    int runs;
    int failures;
    long waitedNanos;
    long ranNanos;

    Slice slice() {
      return new Slice(deepest, runs, failures, waitedNanos / 1e9, ranNanos / 1e9);
    }
  }

  private final Window<Sums> slices;

  /** By the minute, since each slice may name every workspace. */
  private final Window<Map<String, Work>> minutes;

  public Trend(InstantSource clock) {
    slices = new Window<>(clock, Window.SLICE_SECONDS, Sums::new);
    minutes = new Window<>(clock, 60, HashMap::new);
  }

  /** Call as the queue grows, and every second, so that one that stands still shows too. */
  public void queued(int depth) {
    Sums now = slices.current();
    now.deepest = Math.max(now.deepest, depth);
  }

  public void ran(RunReport report, boolean failed) {
    Sums now = slices.current();
    now.runs++;
    now.failures += failed ? 1 : 0;
    now.waitedNanos += report.waitedNanos();
    now.ranNanos += report.ranNanos();
    if (report.result() != RunReport.Result.SKIPPED) {
      String workspace = report.place();
      minutes
          .current()
          .merge(workspace, new Work(workspace, 1, report.ranNanos() / 1e9), Work::plus);
    }
  }

  /** Oldest first; the last is still being filled. */
  public List<Slice> slices() {
    return slices.slices().stream().map(Sums::slice).toList();
  }

  public List<Work> work() {
    List<Work> all = new ArrayList<>();
    minutes.slices().forEach(minute -> all.addAll(minute.values()));
    return all;
  }

  /** Lets go of the workspaces of minutes that have passed. */
  public void tick(int depth) {
    queued(depth);
    minutes.current();
  }
}
