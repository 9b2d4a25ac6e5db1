package alloc;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All of a book's pages, found by name or by what they hold. */
final class Sheets {
  final Geometry geometry = new Geometry();

  /** Those whose draft is to be written, in the order they changed. */
  final Set<Sheet> dirty = new LinkedHashSet<>();

  private final Map<String, Sheet> byName = new HashMap<>();

  Sheet named(String name) {
    return byName.computeIfAbsent(name, Sheet::new);
  }

  Collection<Sheet> all() {
    return byName.values();
  }

  /** The pages that a value is written to. The first is its home. */
  List<Sheet> of(Block value) {
    List<String> names = geometry.pagesOf(value);
    return names.size() == 1
        ? List.of(named(names.get(0)))
        : names.stream().map(this::named).toList();
  }

  Sheet sealing(Entry entry) {
    return named(Geometry.sealPage(entry.seal()));
  }

  void edit(Sheet sheet, Long id, @Nullable Entry entry) {
    if (sheet.draft(id, entry)) {
      touch(sheet);
    }
  }

  void touch(Sheet sheet) {
    sheet.edits++;
    dirty.add(sheet);
  }

  /** Throws {@link LedgerException} for a page that this geometry cannot have produced. */
  void checkFiling(Page page) {
    for (Entry entry : page.entries().values()) {
      List<String> pages = geometry.pagesOf(entry.value());
      boolean spans = entry.sealed() && !entry.cooling();
      if (!(spans ? pages.contains(page.name()) : pages.indexOf(page.name()) == 0)) {
        throw new LedgerException(
            page.name(), "its record of " + entry.value() + " belongs in another page");
      }
    }
    // A reservation may overlap a grant for a moment; it will never be sealed.
    Overlaps.check(
        page.entries().values().stream()
            .filter(entry -> !entry.sealed() && !entry.cooling())
            .toList(),
        entry -> page.name());
  }
}
