package kube;

/** Whether a kind can be listed. */
public enum Availability {
  /** It has been listed. On kcp, a shard that is down does not change this. */
  LISTED,
  /** The kind is not installed. */
  ABSENT,
  /** The first list has not come back yet. */
  LOADING,
  /** The server refuses to list it, and not just for a moment. */
  FORBIDDEN
}
