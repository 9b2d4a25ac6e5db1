package kube;

/** What a subscriber of a kind is told, in order. */
public sealed interface Update {
  /**
   * An object was added or changed.
   *
   * @param listed whether a list showed it, in which case versions before it may have been skipped
   */
  record Put(Stored object, boolean listed) implements Update {}

  /** An object is gone; this is its last known version. */
  record Removed(Stored object) implements Update {}

  /**
   * Follows every complete list, and every change of availability.
   *
   * @param problem one line that says what to do, or empty
   */
  record State(Availability availability, String problem) implements Update {}
}
