package alloc.policy;

import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A question to the API server about claims that are unproven or that something stands in the way
 * of: what do these leases show now? The records in the way were read before it was asked, so a
 * lease that still shows its value proves that the ledger has lost something. A lease that cannot
 * be read stays unanswered.
 */
public final class StatusCheck {
  /** A claim, and the records and other claims that were in its way. */
  record Dispute(UnrecordedGrant claim, List<LeaseRecord> records, List<LeaseRecord> claims) {}

  final List<Dispute> disputes;

  private final Map<String, ShownGrant> shown = new HashMap<>();
  private final Set<String> gone = new HashSet<>();

  StatusCheck(List<Dispute> disputes) {
    this.disputes = disputes;
  }

  /** The leases to read. */
  public List<Holder> witnesses() {
    return disputes.stream()
        .flatMap(each -> Stream.of(List.of(each.claim().entry), each.records(), each.claims()))
        .flatMap(List::stream)
        .map(LeaseRecord::holder)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** Takes what a lease shows, or with null that it is gone. */
  public void heard(Holder witness, @Nullable ShownGrant status) {
    if (status == null) {
      gone.add(witness.uid());
    } else {
      shown.put(witness.uid(), status);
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
