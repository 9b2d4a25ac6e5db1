package ledger.store;

import alloc.pages.LeaseRecord;
import alloc.pages.Page;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Ends the keeping of values for leases that were gone when most were, and that will not return.
 */
public final class KeptValues {
  private KeptValues() {}

  /** Those of a page's kept records that are of a workspace at or below a path. */
  public static List<LeaseRecord> in(Page page, String path, Instant now) {
    return page.entries().values().stream()
        .filter(entry -> entry.keptUntil() != null && entry.keptUntil().isAfter(now))
        .filter(entry -> path.isEmpty() || (entry.key().workspace() + ":").startsWith(path + ":"))
        .sorted(Comparator.comparing(LeaseRecord::value))
        .toList();
  }

  /** The page's next version, in which these records cool like any that are freed now. */
  public static Page freed(Page page, List<LeaseRecord> kept, Instant now) {
    Map<Long, LeaseRecord> entries = new HashMap<>(page.entries());
    kept.forEach(entry -> entries.put(entry.id(), entry.freed(entry.id(), now, null)));
    return page.with(entries);
  }
}
