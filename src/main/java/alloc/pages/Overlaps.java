package alloc.pages;

import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** Finds grants of different holders that overlap, which no correct ledger has. */
final class Overlaps {
  private Overlaps() {}

  static void check(List<LeaseRecord> grants, Function<LeaseRecord, String> pageOf) {
    LeaseRecord outer = null;
    for (LeaseRecord grant :
        grants.stream().sorted(Comparator.comparing(LeaseRecord::value)).toList()) {
      if (outer == null || !outer.value().contains(grant.value())) {
        outer = grant;
      } else if (!outer.holderId().equals(grant.holderId())) {
        throw new LedgerException(
            pageOf.apply(grant),
            "its record of " + grant.value() + " overlaps that of " + outer.value());
      }
    }
  }
}
