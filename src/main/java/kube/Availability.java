package kube;

/** Whether a kind can be listed. Across endpoints, the last in this order counts. */
public enum Availability {
  /** Every endpoint has been listed. */
  LISTED,
  /** The kind is not installed. */
  ABSENT,
  /** The first list has not come back yet. */
  LOADING,
  /** The server refuses to list it. */
  FORBIDDEN
}
