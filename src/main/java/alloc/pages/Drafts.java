package alloc.pages;

import alloc.values.Block;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All of the pages, found by name or by what they hold. */
final class Drafts {
  final PageLayout layout = new PageLayout();

  /** Those whose draft is to be written, in the order they changed. */
  final Set<PageDraft> dirty = new LinkedHashSet<>();

  /** The marker pages that have been read or written to. */
  final List<PageDraft> markerPages = new ArrayList<>();

  private final Map<String, PageDraft> byName = new HashMap<>();

  PageDraft named(String name) {
    return byName.computeIfAbsent(name, this::blank);
  }

  Collection<PageDraft> all() {
    return byName.values();
  }

  /** The pages that a record is written to. The first is its home. */
  List<PageDraft> of(LeaseRecord entry) {
    return entry.page().equals(LeaseRecord.BY_VALUE)
        ? of(entry.value())
        : List.of(named(entry.page()));
  }

  /** The pages that a value covers. */
  List<PageDraft> of(Block value) {
    List<String> names = layout.pagesOf(value);
    return names.size() == 1
        ? List.of(named(names.get(0)))
        : names.stream().map(this::named).toList();
  }

  PageDraft markerPageOf(LeaseRecord entry) {
    return named(PageLayout.markerPage(entry.marker()));
  }

  void edit(PageDraft draft, Long id, @Nullable LeaseRecord entry) {
    if (draft.draft(id, entry)) {
      touch(draft);
    }
  }

  void touch(PageDraft draft) {
    draft.edits++;
    dirty.add(draft);
  }

  /** Throws {@link LedgerException} for a page that this layout cannot have produced. */
  void checkFiling(Page page) {
    for (LeaseRecord entry : page.entries().values()) {
      List<String> pages =
          entry.page().equals(LeaseRecord.BY_VALUE)
              ? layout.pagesOf(entry.value())
              : List.of(entry.page());
      boolean spans = entry.needsMarker() && !entry.cooling();
      if (!(spans ? pages.contains(page.name()) : pages.indexOf(page.name()) == 0)) {
        throw new LedgerException(
            page.name(), "its record of " + entry.value() + " belongs in another page");
      }
    }
    // A prepared record may overlap a grant for a moment; it will never be committed.
    Overlaps.check(
        page.entries().values().stream()
            .filter(entry -> !entry.needsMarker() && !entry.cooling())
            .toList(),
        entry -> page.name());
  }

  private PageDraft blank(String name) {
    PageDraft draft = new PageDraft(name);
    if (name.startsWith(PageLayout.MARKERS)) {
      markerPages.add(draft);
    }
    return draft;
  }
}
