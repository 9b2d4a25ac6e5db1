package alloc;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Pages under compare-and-swap, with the history that a watch would deliver. */
final class FakeLedger {
  final Map<String, Book.Versioned> pages = new HashMap<>();
  final List<Book.Versioned> history = new ArrayList<>();

  /** Returns the new version, or null on a conflict. */
  String write(Book.Write write) {
    Book.Versioned current = pages.get(write.page().name());
    if (!Objects.equals(current == null ? null : current.version(), write.version())) {
      return null;
    }
    Book.Versioned next = new Book.Versioned(write.page(), "v" + history.size());
    pages.put(write.page().name(), next);
    history.add(next);
    return next.version();
  }

  void lose() {
    pages.clear();
  }

  /** The grants that count, worked out from the stored pages without the book's help. */
  Collection<Entry> grants() {
    Map<Long, Entry> grants = new HashMap<>();
    for (Book.Versioned stored : pages.values()) {
      for (Entry entry : stored.page().entries().values()) {
        Book.Versioned seals = pages.get("seals-" + entry.seal());
        if (entry.freedAt() == null
            && (entry.seal() < 0
                || (seals != null && seals.page().seals().containsValue(entry.id())))) {
          grants.put(entry.id(), entry);
        }
      }
    }
    return grants.values();
  }
}
