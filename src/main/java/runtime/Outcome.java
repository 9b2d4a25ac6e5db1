package runtime;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.temporal.ChronoUnit;

/** How a reconcile ended; immutable. A failed {@code Uni} means instead: retry with backoff. */
public sealed interface Outcome {
  /** The usual end of a reconcile. */
  Outcome DONE = new Done();

  /** Asks for another run at once. */
  Outcome AGAIN = new Again();

  /** Nothing more until the next event. */
  record Done() implements Outcome {}

  /** Run again as soon as it is the key's turn. A deleting object keeps its finalizer. */
  record Again() implements Outcome {}

  /** Run again after the delay, or sooner on an event. One that is not positive means done. */
  record After(Duration delay) implements Outcome {
    /** The delay is required. */
    public After {
      requireNonNull(delay, "After needs a delay");
    }
  }

  /**
   * Not there yet, which is no failure: run again on the backoff schedule, within a positive cap.
   */
  record Backoff(Duration cap) implements Outcome {
    /** The cap is required; zero stands for none. */
    public Backoff {
      requireNonNull(cap, "Backoff needs a cap");
    }

    /** With no cap but the schedule's own. */
    public Backoff() {
      this(Duration.ZERO);
    }
  }

  /**
   * Keeps a deleting object's finalizer, and runs again after the delay or, without one, on the
   * backoff schedule. On any other object it is the same as {@link After}.
   */
  record Waiting(Duration delay) implements Outcome {
    /** Keeps the finalizer and sets no timer: a watch will tell. */
    public static final Waiting FOR_EVENT = new Waiting(ChronoUnit.FOREVER.getDuration());

    /** The delay is required; zero stands for none. */
    public Waiting {
      requireNonNull(delay, "Waiting needs a delay");
    }

    /** With no delay of its own. */
    public Waiting() {
      this(Duration.ZERO);
    }
  }

  /**
   * Retrying cannot help; wait for an edit. The tenant is told in an Event, and a deleting object
   * keeps its finalizer.
   */
  record Rejected(String reason, String message) implements Outcome {}
}
