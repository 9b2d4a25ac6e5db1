package web;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.policy.PoolReport;
import alloc.policy.PoolReport.Span;
import alloc.values.Extent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import web.Ledgers.Ledger;
import web.PoolUse.Holder;

/**
 * What the search box finds beside the objects in trouble, which the overview filters.
 *
 * @param ledgers what was found in the pools of each kind that is loaded
 * @param objects some of the remembered objects that are in no trouble
 * @param silent the places of the replicas that gave no answer
 */
record Search(
    List<InLedger> ledgers,
    Map<String, String> notLoaded,
    int matchingObjects,
    List<ObjectRow> objects,
    List<String> silent) {
  static final int SHOWN = 50;

  /**
   * What matches in one kind's pools.
   *
   * @param value the addresses or ports that the text stands for; null if it is none of this kind
   * @param pool the pool that has all of them; null if none has
   * @param matching how many holders match; {@code holders} has the lowest
   */
  record InLedger(
      String kind,
      @Nullable String value,
      @Nullable String pool,
      int matching,
      List<Found> holders) {}

  record Found(String pool, Holder holder) {}

  static Search of(Question question, Remembered remembered, List<Ledger> ledgers) {

    Predicate<List<String>> words = question.words();
    List<ObjectRow> objects =
        remembered
            .all()
            .filter(object -> !object.health().state().isTrouble())
            .map(ObjectRow::of)
            .filter(row -> words.test(List.of(row.name(), row.workspace(), row.kind())))
            .sorted(ObjectRow.ORDER)
            .toList();
    return new Search(
        ledgers.stream().filter(Ledger::isLoaded).map(ledger -> in(ledger, question)).toList(),
        Ledger.problems(ledgers),
        objects.size(),
        objects.stream().limit(SHOWN).toList(),
        List.of());
  }

  static Search join(List<Heard<Search>> all) {
    Map<String, InLedger> ledgers = new LinkedHashMap<>();
    Heard.answers(all)
        .flatMap(each -> each.ledgers.stream())
        .forEach(ledger -> ledgers.putIfAbsent(ledger.kind(), ledger));
    Map<String, String> notLoaded = new TreeMap<>();
    for (LeaseKind kind : LeaseKind.values()) {
      if (!ledgers.containsKey(kind.noun())) {
        Ledger.whyNotLoaded(kind, all, Search::notLoaded)
            .ifPresent(why -> notLoaded.put(kind.noun(), why));
      }
    }
    return new Search(
        List.copyOf(ledgers.values()),
        notLoaded,
        Heard.answers(all).mapToInt(Search::matchingObjects).sum(),
        ObjectRow.merge(Heard.answers(all).flatMap(each -> each.objects.stream()))
            .limit(SHOWN)
            .toList(),
        Heard.silent(all));
  }

  private static InLedger in(Ledger ledger, Question question) {
    Extent value = Extent.typed(ledger.kind(), question.get("q")).orElse(null);
    Predicate<List<String>> words = question.words();
    List<Found> found = new ArrayList<>();
    int matching = 0;
    String within = null;
    for (PoolReport pool : ledger.pools()) {
      if (value != null && pool.ranges().stream().anyMatch(range -> range.contains(value))) {
        within = pool.name();
      }
      for (Taken taken : Taken.withNested(pool)) {
        boolean matches =
            value == null ? words.test(namesOf(taken.span())) : taken.extent().overlaps(value);
        if (matches && matching++ < SHOWN) {
          found.add(new Found(pool.name(), Holder.of(taken)));
        }
      }
    }
    return new InLedger(
        ledger.kind().noun(), value == null ? null : value.toString(), within, matching, found);
  }

  private static List<String> namesOf(Span span) {
    LeaseKey key = span.key();
    return key == null
        ? List.of()
        : List.of(span.object(), key.workspace(), key.cluster(), key.purpose());
  }
}
