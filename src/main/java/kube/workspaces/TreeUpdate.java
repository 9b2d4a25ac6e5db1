package kube.workspaces;

import api.ChildApplication;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** What a subscriber of the tree of workspaces is told, in order. Paths in it are verified. */
public sealed interface TreeUpdate {
  /** A workspace as its parent sees it. It was added or has changed. */
  record Node(String path, String id, boolean ready, boolean deleting, Map<String, String> labels)
      implements TreeUpdate {}

  /** The workspace at a path is gone, or can no longer be seen. */
  record Removed(String path) implements TreeUpdate {}

  /** All that can be seen has been sent once. */
  record Listed() implements TreeUpdate {}

  /** The labels that a node keeps. Tenants may write any number, so it keeps only what is read. */
  static Map<String, String> labelsOf(JsonNode object) {
    JsonNode app = object.at("/metadata/labels").path(ChildApplication.WORKSPACE_LABEL);
    return app.isString() ? Map.of(ChildApplication.WORKSPACE_LABEL, app.asString()) : Map.of();
  }
}
