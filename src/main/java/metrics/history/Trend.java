package metrics.history;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One controller's last five minutes. Its owner's lock guards it. */
public final class Trend {
  /** How long a slice lasts, in ticks of a second. */
  public static final int SLICE_SECONDS = 5;

  private static final int MINUTES = 5;
  private static final int SLICES = MINUTES * 60 / SLICE_SECONDS;

  /** The deepest queue and the runs of one slice of time, with their times summed. */
  public record Slice(int queued, int runs, double waitedSeconds, double ranSeconds) {}

  /** The runs of one workspace, with their times summed. */
  public record Work(String workspace, long runs, double ranSeconds) {
    public Work plus(Work other) {
      return new Work(workspace, runs + other.runs, ranSeconds + other.ranSeconds);
    }
  }

  private final Deque<Slice> slices = new ArrayDeque<>();
  private final Deque<Map<String, Work>> minutes = new ArrayDeque<>();
  private long ticks;
  private int deepest;
  private int runs;
  private long waitedNanos;
  private long ranNanos;

  public Trend() {
    minutes.add(new HashMap<>());
  }

  public void queued(int depth) {
    deepest = Math.max(deepest, depth);
  }

  public void ran(RunReport report) {
    runs++;
    waitedNanos += report.waitedNanos();
    ranNanos += report.ranNanos();
    String workspace = report.place();
    minutes.getLast().merge(workspace, new Work(workspace, 1, report.ranNanos() / 1e9), Work::plus);
  }

  public void tick(int depth) {
    if (++ticks % SLICE_SECONDS == 0) {
      push(slices, current(), SLICES - 1);
      deepest = depth;
      runs = 0;
      waitedNanos = 0;
      ranNanos = 0;
    }
    if (ticks % 60 == 0) {
      push(minutes, new HashMap<>(), MINUTES);
    }
  }

  /** Oldest first; the last is still being filled. */
  public List<Slice> slices() {
    return Stream.concat(slices.stream(), Stream.of(current())).toList();
  }

  public List<Work> work() {
    List<Work> all = new ArrayList<>();
    minutes.forEach(minute -> all.addAll(minute.values()));
    return all;
  }

  private Slice current() {
    return new Slice(deepest, runs, waitedNanos / 1e9, ranNanos / 1e9);
  }

  private static <T> void push(Deque<T> window, T newest, int size) {
    window.addLast(newest);
    if (window.size() > size) {
      window.removeFirst();
    }
  }
}
