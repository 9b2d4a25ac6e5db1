package alloc;

import org.jspecify.annotations.Nullable;

/** What the allocator says to an {@link Ask}. */
public sealed interface Answer {
  Answer COMMITTING = new Committing();
  Answer UNCONFIRMED = new Unconfirmed();

  /** A write is under way. Show nothing new; a wake-up follows. */
  record Committing() implements Answer {}

  /** The lease would be moved, or lose a value. Ask again once it is known to be current. */
  record Unconfirmed() implements Answer {}

  /**
   * The spec is met.
   *
   * @param moved whether an earlier value is still held, until an ask shows that status has this
   *     one
   */
  record Granted(Entry grant, boolean moved) implements Answer {}

  /**
   * The spec is not met.
   *
   * @param kept the grant from before an edit, which stays
   * @param contested the value that this lease claims along with another
   */
  record Refused(Refusal refusal, @Nullable Entry kept, @Nullable Block contested)
      implements Answer {
    public Refused(Reason reason, String message) {
      this(new Refusal(reason, message), null, null);
    }
  }
}
