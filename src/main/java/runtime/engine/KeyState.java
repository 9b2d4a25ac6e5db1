package runtime.engine;

import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.List;
import kube.Key;
import metrics.tracing.RunTrace;
import org.jspecify.annotations.Nullable;
import runtime.engine.queue.Attempts;

/** What the scheduler remembers of one key. It exists only while there is something to remember. */
public final class KeyState {
  final Key key;

  /** Uids that left this key and have not been reported as gone, oldest first. */
  final List<String> gone = new ArrayList<>(0);

  /** Why the next run is due, or null if none is. While a run is in flight, it asks for another. */
  @Nullable String cause;

  @Nullable Run<?> run;
  @Nullable Cancellable timer;
  long queuedAt;

  /** The trace of the run that is due; null without a tracer. */
  @Nullable RunTrace trace;

  /** A change came during the run that may be no more than the echo of its own write. */
  boolean touched;

  /** The last run could not decode the object, so even a change of status is worth another. */
  boolean undecodable;

  /**
   * The last run lacked its workspace's path or list, whose arrival is no event of the object's.
   */
  boolean pathless;

  Attempts attempts = Attempts.NONE;

  KeyState(Key key) {
    this.key = key;
  }

  void cancelTimer() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }
}
