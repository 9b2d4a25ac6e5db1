package web;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.pages.Holding;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import web.Ledgers.Ledger;

/**
 * Who once held some of a value, latest first.
 *
 * @param problem why that cannot be told; empty if it can
 * @param matching how many did; {@code holders} has the latest
 */
record PastHolders(String problem, int matching, List<Past> holders) {
  /** The lease's name is empty for a host-side lease. */
  record Past(
      String value,
      String pool,
      String workspace,
      String cluster,
      String purpose,
      String lease,
      boolean unverified,
      Instant since,
      Instant until) {}

  static PastHolders of(List<Ledger> ledgers) {
    if (ledgers.isEmpty() || !ledgers.get(0).isLoaded()) {
      String problem = ledgers.isEmpty() ? "" : ledgers.get(0).problem();
      return new PastHolders(
          problem.isEmpty() ? "no replica answers for it" : problem, 0, List.of());
    }
    List<Holding> past = ledgers.get(0).past();
    return new PastHolders(
        "", past.size(), past.stream().limit(Search.SHOWN).map(PastHolders::of).toList());
  }

  /** Every replica that serves the kind has its whole history. */
  static PastHolders join(List<Heard<PastHolders>> all) {
    return Heard.answers(all)
        .min(Comparator.comparing(each -> !each.problem.isEmpty()))
        .orElseThrow();
  }

  private static Past of(Holding holding) {
    LeaseKey key = holding.key();
    return new Past(
        holding.value().toString(),
        holding.pool(),
        key.workspace(),
        key.cluster(),
        key.purpose(),
        holding.lease(),
        !holding.verified(),
        holding.since(),
        requireNonNull(holding.until()));
  }
}
