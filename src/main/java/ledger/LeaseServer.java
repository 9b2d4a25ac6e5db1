package ledger;

import alloc.pages.Holder;
import alloc.policy.ShownGrant;
import alloc.recovery.LiveLeases;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where one kind's lease objects are. Every answer comes on the allocator's thread. */
interface LeaseServer {
  /** Told what the watch of the leases shows. */
  interface Watcher {
    /** Whether any lease's changes matter. Called from any thread. */
    boolean followsAny();

    boolean follows(String uid);

    /** A lease that is followed has changed. One that is gone shows nothing. */
    void shows(String uid, ShownGrant shown);

    /** What was seen so far may be from a history that has been replaced. A list follows. */
    void rewound();

    /** Follows each list, with the shards that have had none yet. */
    void listed(Set<String> unlisted);
  }

  Cancellable watch(Watcher watcher);

  /** What the watch has seen. No deletion that it lacks is reported before the answer. */
  Uni<LiveLeases> scan(boolean complete);

  /**
   * The uids in a consistent list that is sent now to every shard; empty if there is none to ask.
   */
  Uni<Optional<Set<String>>> liveUids();

  /** What a lease shows, read now; empty if it is gone. */
  Uni<Optional<ShownGrant>> read(Holder holder);

  /** Makes every watch list again. */
  void distrust(String why);

  @Nullable String shardOf(String workspace);

  /** Why a holder's path is unverified. */
  String doubt(Holder holder);

  /** Logs a failed call unless that has been done lately. */
  void report(Throwable failure);
}
