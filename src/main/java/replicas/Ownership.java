package replicas;

import io.smallrye.mutiny.Multi;

/** This replica's share of one controller's workspaces. Safe from any thread. */
public interface Ownership {
  /** What may be worked on at this instant: nothing, once the replica's Lease may have lapsed. */
  OwnedWorkspaces now();

  /** The first holding once it is known, then each change, on the subscriber's context. */
  Multi<OwnedWorkspaces> changes();

  /**
   * Whether a workspace is held, or is due to be. A workspace is gained only once the caches have
   * had the time to follow this, and a Lease that lapses does not change it.
   */
  default boolean expects(String workspace) {
    return true;
  }

  /** Says whether the controller can work. It is given workspaces only while it can. */
  void serving(boolean can);
}
