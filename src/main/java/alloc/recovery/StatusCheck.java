package alloc.recovery;

import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.ShownGrant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A question to the API server about unrecorded grants that are unproven or that something stands
 * in the way of: what do these leases show now? The records in the way were read before it was
 * asked, so a lease that still shows its value proves that the ledger has lost something. A lease
 * that cannot be read stays unanswered.
 */
public final class StatusCheck {
  /** An unrecorded grant, and the records and other unrecorded grants that were in its way. */
  record Dispute(
      UnrecordedGrant unrecorded, List<LeaseRecord> records, List<LeaseRecord> withheld) {}

  final List<Dispute> disputes;

  private final Map<String, ShownGrant> shown = new HashMap<>();
  private final Set<String> gone = new HashSet<>();

  StatusCheck(List<Dispute> disputes) {
    this.disputes = disputes;
  }

  /** The leases to read. */
  public List<Holder> leases() {
    return disputes.stream()
        .flatMap(
            each -> Stream.of(List.of(each.unrecorded().entry), each.records(), each.withheld()))
        .flatMap(List::stream)
        .map(LeaseRecord::holder)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** Takes what a lease shows, or with null that it is gone. */
  public void found(Holder lease, @Nullable ShownGrant status) {
    if (status == null) {
      gone.add(lease.uid());
    } else {
      shown.put(lease.uid(), status);
    }
  }

  boolean isLive(LeaseRecord entry) {
    return shown.containsKey(entry.holderId());
  }

  boolean isAnswered(LeaseRecord entry) {
    return isLive(entry) || gone.contains(entry.holderId());
  }

  boolean isShown(LeaseRecord entry) {
    return shown.getOrDefault(entry.holderId(), ShownGrant.NOTHING).is(entry.value());
  }
}
