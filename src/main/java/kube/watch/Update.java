package kube.watch;

import java.util.Set;
import kube.Availability;
import kube.client.ObjectVersion;

/** What a subscriber of a kind is told, in order. */
public sealed interface Update {
  /**
   * An object was added or changed.
   *
   * @param listed whether a list showed it, in which case versions before it may have been skipped
   */
  record Put(ObjectVersion object, boolean listed) implements Update {}

  /**
   * An object is gone; this is its last known version.
   *
   * @param listed whether a list lacked it, so that nobody saw how it went
   */
  record Removed(ObjectVersion object, boolean listed) implements Update {}

  /** A workspace is no longer served. Its objects are not shown from now on, and are not gone. */
  record Excluded(String workspace) implements Update {}

  /** A workspace that was excluded is served again, and all its objects have been shown. */
  record Included(String workspace) implements Update {}

  /**
   * The server's history has gone backwards, as after a restore, so earlier versions say nothing
   * about later ones. Every object follows again.
   */
  record Rewound() implements Update {}

  /**
   * Follows every complete list, and every change in how the kind can be read.
   *
   * @param problem why no endpoint can be read at present, in one line; empty if some can
   * @param unlisted the shards whose objects have never been listed
   * @param roots the endpoints that are followed, which may each be one namespace
   */
  record State(Availability availability, String problem, Set<String> unlisted, Set<String> roots)
      implements Update {
    public static final State LOADING = new State(Availability.LOADING, "", Set.of());
    public static final State LISTED = new State(Availability.LISTED, "", Set.of());

    /** The state of one endpoint, or of none. */
    public State(Availability availability, String problem, Set<String> unlisted) {
      this(availability, problem, unlisted, Set.of());
    }

    /** Whether the objects of every shard are known. */
    public boolean complete() {
      return availability == Availability.LISTED && unlisted.isEmpty();
    }
  }
}
