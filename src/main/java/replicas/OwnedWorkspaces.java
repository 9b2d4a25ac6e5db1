package replicas;

/** The workspaces that a replica holds for one controller at one moment. Immutable. */
public interface OwnedWorkspaces {
  /** Stands for the host's own requests where a workspace's identity is wanted. */
  String HOST = "";

  OwnedWorkspaces ALL = workspace -> 1;
  OwnedWorkspaces NONE = workspace -> 0;

  /** 0 if the workspace is not held; else a number that differs each time it is gained. */
  long term(String workspace);

  default boolean holds(String workspace) {
    return term(workspace) != 0;
  }

  /**
   * Whether the host's own requests, which belong to no workspace, are this replica's to answer.
   */
  default boolean includesHost() {
    return holds(HOST);
  }

  /** Whether no workspace at all is held. */
  default boolean isEmpty() {
    return equals(NONE);
  }

  /** This replica's place among those that run the controller, from 0. */
  default int rank() {
    return 0;
  }

  /** How many replicas run the controller. */
  default int replicas() {
    return 1;
  }
}
