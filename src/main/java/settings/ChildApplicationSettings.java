package settings;

import java.util.Map;

/**
 * The {@code childApplication} section.
 *
 * @param coreRoots for a listed workspace, the path that replaces {@code <workspace>:dev} as the
 *     place of its applications' cores, such as {@code root:acme: root:dev}. That workspace's
 *     tenant then sees the name and state of each core directly below the path. Default: none.
 */
public record ChildApplicationSettings(Map<PathPattern, PathPattern> coreRoots) {
  public ChildApplicationSettings {
    coreRoots.forEach(
        (own, root) ->
            SettingsException.check(
                !own.below() && !root.below(),
                "coreRoots." + own,
                "takes exact paths, without :*; write for example root:acme: root:dev"));
  }

  /** The parent of the workspaces that hold the cores of one workspace's applications. */
  public String coreRootOf(String own) {
    PathPattern root = coreRoots.get(new PathPattern(own, false));
    return root == null ? own + ":dev" : root.path();
  }
}
