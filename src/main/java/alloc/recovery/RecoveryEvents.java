package alloc.recovery;

import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import org.jspecify.annotations.Nullable;

/** What recovery has to say unasked. No method may call back. */
public interface RecoveryEvents {
  /** A grant began or ceased to count, or changed its key or holder. */
  void changed(@Nullable LeaseRecord before, @Nullable LeaseRecord after);

  /** A lease should send its request again. */
  default void wake(Holder holder) {}

  /** A step of recovery, with its reason. */
  default void note(String message) {}

  /** The same for one that an administrator should look at. */
  default void warn(String message) {}
}
