package controllers.childapplication;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that a pass knows besides the application itself. */
sealed interface Observation {
  /** Validation failed, so no other workspace was looked at. */
  record Invalid(String fault) implements Observation {}

  /**
   * What a valid spec led to.
   *
   * @param workspace the child's path, even if it is missing
   * @param corePath where a core is expected, or null if none is
   * @param doubt why the application's own path is not verified, or empty
   */
  record Found(
      Network.Listing listing,
      boolean ownDeleting,
      String workspace,
      Child child,
      @Nullable String corePath,
      @Nullable Core core,
      boolean coresForbidden,
      Components components,
      String doubt)
      implements Observation {

    /** Whether a child would be left behind. An unreadable network proves nothing. */
    boolean isOrphaned() {
      return !ownDeleting
          && (listing == Network.Listing.NO_NETWORK || listing == Network.Listing.NO_APP);
    }
  }

  /** The state of the child workspace. */
  enum Child {
    /** The application's own path is not verified, so nothing below it may be read. */
    UNKNOWN,
    MISSING,
    DELETING,
    NOT_READY,
    READY;

    boolean exists() {
      return this != UNKNOWN && this != MISSING;
    }
  }

  /**
   * The two accounts of an application's components, each in {@link Part#ORDER}.
   *
   * @param live those in the child
   * @param listed those in the network's entry
   * @param forbidden the installed kinds that the operator may not list
   */
  record Components(List<Part> live, List<Part> listed, List<String> forbidden) {}
}
