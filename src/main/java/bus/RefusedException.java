package bus;

import alloc.Reason;
import alloc.Refusal;

/** The allocator would not grant a host-side lease. Nothing was queued. */
public final class RefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Reason reason;

  RefusedException(Refusal refusal) {
    super(refusal.reason() + ": " + refusal.message(), null, false, false);
    reason = refusal.reason();
  }

  public Reason reason() {
    return reason;
  }
}
