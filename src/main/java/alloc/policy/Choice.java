package alloc.policy;

import alloc.Reason;
import alloc.pages.LeaseRecord;
import alloc.policy.WaitingList.Line;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import settings.text.Durations;

/** The value that a lease is to have, or why there is none and what it should wait for. */
public sealed interface Choice {

  /** The grant to record. */
  record Chosen(LeaseRecord grant) implements Choice {}

  /**
   * No value for now.
   *
   * @param dated whether the refusal says until when
   */
  record Denied(Refusal refusal, Line line, boolean dated) implements Choice {
    public Denied(Reason reason, String message, Line line) {
      this(new Refusal(reason, message, line.pool(), ""), line, false);
    }

    /** Only an edit, or other pools, can help. */
    static Denied byPools(Reason reason, String message) {
      return new Denied(reason, message, new Line("", WaitingList.POOLS, ""));
    }

    static Denied closed(Pool pool) {
      return byPools(
          Reason.ALLOCATE_FAILED, "pool " + pool.name() + " is closed, so it grants nothing new");
    }

    /** {@code variant} is whatever makes waiters under one account fare differently. */
    static Denied overQuota(
        Inventory inventory, Quotas.Account account, boolean cooling, Object variant) {
      Pool pool = account.pool();
      String message =
          account.describe(pool.blocks().get(0).kind())
              + (cooling
                  ? ", and too many more are cooling, each for "
                      + Durations.format(pool.rules().coolDown())
                  : "")
              + (inventory.quotas().countsKept(account)
                  ? "; values kept for deleted leases count too"
                  : "");
      return new Denied(Reason.QUOTA_EXCEEDED, message, new Line(pool.name(), account, variant));
    }

    /** Adds, for an administrator, the records that are in the way. */
    Denied blockedBy(List<LeaseRecord> records) {
      String first =
          records.stream()
              .sorted(Comparator.comparing(LeaseRecord::value))
              .limit(3)
              .map(entry -> entry.describe() + (entry.cooling() ? ", cooling" : ""))
              .collect(Collectors.joining("; "));
      return blockedBy(records.size() > 3 ? first + "; and more" : first);
    }

    Denied blockedBy(String obstacle) {
      return new Denied(
          new Refusal(refusal.reason(), refusal.message(), refusal.pool(), obstacle), line, dated);
    }
  }
}
