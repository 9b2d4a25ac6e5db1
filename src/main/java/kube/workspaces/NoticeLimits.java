package kube.workspaces;

import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Decides which notices become Events. Only what is admitted is remembered, and only for a while,
 * so the overall rate bounds the memory too. Times are in nanoseconds. Safe from any thread.
 */
final class NoticeLimits {
  static final int PER_SECOND = 20;
  static final int PER_WORKSPACE_A_MINUTE = 10;
  static final Duration QUIET = Duration.ofMinutes(10);

  /** Counts by key over a span that begins with the key's first count. */
  private static final class Windows {
    private record Window(long opened, int count) {}

    private final Map<String, Window> open = new LinkedHashMap<>();
    private final long length;

    Windows(Duration length) {
      this.length = length.toNanos();
    }

    int count(String key, long now) {
      Iterator<Window> oldest = open.values().iterator();
      while (oldest.hasNext() && now - oldest.next().opened() >= length) {
        oldest.remove();
      }
      Window window = open.get(key);
      return window == null ? 0 : window.count();
    }

    void add(String key, long now) {
      open.merge(key, new Window(now, 1), (was, one) -> new Window(was.opened(), was.count() + 1));
    }
  }

  private final Windows overall = new Windows(Duration.ofSeconds(1));
  private final Windows workspaces = new Windows(Duration.ofMinutes(1));
  private final Windows subjects = new Windows(QUIET);
  private final Windows muted = new Windows(QUIET);

  /** Whether to tell a workspace of a subject now; a yes counts against the limits. */
  synchronized boolean admit(String workspace, String subject, long now) {
    if (muted.count(workspace, now) > 0
        || subjects.count(subject, now) > 0
        || workspaces.count(workspace, now) >= PER_WORKSPACE_A_MINUTE
        || overall.count("", now) >= PER_SECOND) {
      return false;
    }
    subjects.add(subject, now);
    workspaces.add(workspace, now);
    overall.add("", now);
    return true;
  }

  /** Stops trying for a while in a workspace that refuses Events. */
  synchronized void mute(String workspace, long now) {
    muted.add(workspace, now);
  }
}
