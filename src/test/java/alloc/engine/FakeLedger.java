package alloc.engine;

import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Pages under compare-and-swap, with the history that a watch would deliver. */
final class FakeLedger {
  final Map<String, PageSet.Versioned> pages = new HashMap<>();
  final List<PageSet.Versioned> history = new ArrayList<>();

  /** Returns the new version, or null on a conflict. */
  String write(PageSet.Write write) {
    PageSet.Versioned current = pages.get(write.page().name());
    if (!Objects.equals(current == null ? null : current.version(), write.version())) {
      return null;
    }
    PageSet.Versioned next = new PageSet.Versioned(write.page(), "v" + history.size());
    pages.put(write.page().name(), next);
    history.add(next);
    return next.version();
  }

  void lose() {
    pages.clear();
  }

  /** The grants that count, worked out from the stored pages without the page set's help. */
  Collection<LeaseRecord> grants() {
    Map<Long, LeaseRecord> grants = new HashMap<>();
    for (PageSet.Versioned stored : pages.values()) {
      for (LeaseRecord entry : stored.page().entries().values()) {
        PageSet.Versioned markers = pages.get("seals-" + entry.marker());
        if (entry.freedAt() == null
            && (entry.marker() < 0
                || (markers != null && markers.page().markers().containsValue(entry.id())))) {
          grants.put(entry.id(), entry);
        }
      }
    }
    return grants.values();
  }
}
