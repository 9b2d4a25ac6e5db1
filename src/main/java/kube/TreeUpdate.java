package kube;

import java.util.Map;

/** What a subscriber of the tree of workspaces is told, in order. Paths in it are verified. */
public sealed interface TreeUpdate {
  /** A workspace as its parent sees it. It was added or has changed. */
  record Node(String path, String id, boolean ready, boolean deleting, Map<String, String> labels)
      implements TreeUpdate {}

  /** The workspace at a path is gone, or can no longer be seen. */
  record Removed(String path) implements TreeUpdate {}

  /** All that can be seen has been sent once. */
  record Listed() implements TreeUpdate {}
}
