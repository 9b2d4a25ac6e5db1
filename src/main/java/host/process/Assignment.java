package host.process;

import java.util.Objects;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * A program, and the authority under which it runs.
 *
 * @param path the workspace's path, which a rule matched unless there is a permit
 * @param owner the uid on whose behalf a permit was given, or null under a rule
 */
record Assignment(String path, @Nullable String owner, Program program) {
  boolean permitted() {
    return owner != null;
  }

  /** Whether going from this to the other calls for a new process. */
  boolean restartsFor(Assignment other) {
    return !Objects.equals(owner, other.owner)
        || !program.restartKey().equals(other.program.restartKey());
  }

  Workspace workspace(String id) {
    return new Workspace(id, path, true);
  }
}
