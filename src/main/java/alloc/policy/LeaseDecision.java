package alloc.policy;

import alloc.Reason;
import alloc.pages.LeaseRecord;
import org.jspecify.annotations.Nullable;

/** What the allocator says to an {@link LeaseRequest}. */
public sealed interface LeaseDecision {
  LeaseDecision COMMITTING = new Committing();
  LeaseDecision UNCONFIRMED = new Unconfirmed();

  /** A write is under way. Show nothing new; a wake-up follows. */
  record Committing() implements LeaseDecision {}

  /** The lease would be moved, or lose a value. Decide again once it is known to be current. */
  record Unconfirmed() implements LeaseDecision {}

  /**
   * The spec is met.
   *
   * @param moved whether an earlier value is still held, until a request shows that status has this
   *     one
   */
  record Granted(LeaseRecord grant, boolean moved) implements LeaseDecision {}

  /**
   * The spec is not met.
   *
   * @param kept the grant from before an edit, which stays
   * @param contested the unrecorded grant that this lease shows along with another
   */
  record Refused(Refusal refusal, @Nullable LeaseRecord kept, @Nullable LeaseRecord contested)
      implements LeaseDecision {
    public Refused(Reason reason, String message) {
      this(new Refusal(reason, message), null, null);
    }
  }
}
