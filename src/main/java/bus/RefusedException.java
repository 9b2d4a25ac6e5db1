package bus;

import alloc.Reason;

/** The allocator would not grant a host-side lease. Nothing was queued. */
public final class RefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Reason reason;

  /** The message says why in a sentence, and never names another holder. */
  public RefusedException(Reason reason, String message) {
    super(reason + ": " + message, null, false, false);
    this.reason = reason;
  }

  /** Why, as a lease's condition would say it. */
  public Reason reason() {
    return reason;
  }
}
