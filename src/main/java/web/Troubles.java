package web;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import metrics.history.Health;

/**
 * The objects that fail or wait: how many there are, and one page of those that pass the filters.
 *
 * @param matching how many pass the filters
 * @param left how many of those are on this page or a later one
 * @param facets for each filter, the commonest values among the matching, with their counts
 */
record Troubles(
    int failing,
    int waiting,
    int matching,
    int left,
    Map<String, Map<String, Integer>> facets,
    List<ObjectRow> rows) {
  static final int PAGE = 100;
  private static final int FACET_VALUES = 30;
  private static final int LONGEST_WORD = 64;
  private static final Map<String, Function<ObjectRow, String>> FILTERS =
      Map.of(
          "state", row -> row.state() == Health.State.FAILING ? "failing" : "waiting",
          "kind", ObjectRow::kind,
          "reason", Troubles::reasonWord,
          "workspace", ObjectRow::workspace);

  static Troubles of(Question question, Remembered remembered) {
    List<ObjectRow> all = remembered.troubled().map(ObjectRow::of).toList();
    List<ObjectRow> matching = all.stream().filter(filterOf(question)).toList();
    Map<String, Map<String, Integer>> facets = new HashMap<>();
    FILTERS.forEach(
        (name, value) ->
            facets.put(
                name, commonest(matching.stream().map(row -> Map.entry(value.apply(row), 1)))));
    ObjectRow after = question.get("after").isEmpty() ? null : ObjectRow.at(question.get("after"));
    List<ObjectRow> left =
        matching.stream()
            .filter(row -> after == null || ObjectRow.ORDER.compare(row, after) > 0)
            .sorted(ObjectRow.ORDER)
            .toList();
    int failing = (int) all.stream().filter(row -> row.state() == Health.State.FAILING).count();
    return new Troubles(
        failing,
        all.size() - failing,
        matching.size(),
        left.size(),
        facets,
        left.stream().limit(PAGE).toList());
  }

  /** Those of two replicas. */
  Troubles plus(Troubles other) {
    Map<String, Map<String, Integer>> both = new HashMap<>();
    for (String name : FILTERS.keySet()) {
      both.put(
          name,
          commonest(
              Stream.of(this, other)
                  .flatMap(each -> each.facets.getOrDefault(name, Map.of()).entrySet().stream())));
    }
    return new Troubles(
        failing + other.failing,
        waiting + other.waiting,
        matching + other.matching,
        left + other.left,
        both,
        ObjectRow.merge(Stream.concat(rows.stream(), other.rows.stream())).limit(PAGE).toList());
  }

  Troubles asLastKnown() {
    return new Troubles(
        failing,
        waiting,
        matching,
        left,
        facets,
        rows.stream().map(ObjectRow::asLastKnown).toList());
  }

  private static Predicate<ObjectRow> filterOf(Question question) {
    Predicate<List<String>> words = question.words();
    Predicate<ObjectRow> filter =
        row -> words.test(List.of(row.name(), row.workspace(), row.kind(), row.reason()));
    for (Map.Entry<String, Function<ObjectRow, String>> each : FILTERS.entrySet()) {
      String wanted = question.get(each.getKey());
      if (!wanted.isEmpty()) {
        filter = filter.and(row -> each.getValue().apply(row).equals(wanted));
      }
    }
    return filter;
  }

  /** The word before the colon, as in {@code QuotaExceeded: ...}; an error's text has none. */
  private static String reasonWord(ObjectRow row) {
    int colon = row.reason().indexOf(": ");
    String word = colon < 1 || colon > LONGEST_WORD ? "" : row.reason().substring(0, colon);
    return !word.isEmpty() && word.chars().allMatch(Character::isLetterOrDigit) ? word : "Other";
  }

  private static Map<String, Integer> commonest(Stream<Map.Entry<String, Integer>> counts) {
    Map<String, Integer> commonest = new LinkedHashMap<>();
    counts
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Integer::sum))
        .entrySet()
        .stream()
        .sorted(
            Map.Entry.<String, Integer>comparingByValue()
                .reversed()
                .thenComparing(Map.Entry::getKey))
        .limit(FACET_VALUES)
        .forEach(entry -> commonest.put(entry.getKey(), entry.getValue()));
    return commonest;
  }
}
