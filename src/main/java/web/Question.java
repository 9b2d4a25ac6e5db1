package web;

import alloc.LeaseKind;
import alloc.values.Extent;
import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a route is asked, in the form in which it also goes to the other replicas.
 *
 * @param ledgers the kinds of lease whose pools are to be looked into
 */
record Question(Route route, SortedMap<String, String> parameters, List<LeaseKind> ledgers) {
  private static final int MAX_PARAMETERS = 64;
  private static final int LONGEST_PARAMETER = 1024;

  /** The routes below {@code /api}. */
  enum Route {
    OVERVIEW,
    EXPLAIN("kind", "workspace", "name"),
    SEARCH("q"),
    MAPS,
    PAST("q"),
    POOLS;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> required;

    Route(String... required) {
      this.required = List.of(required);
    }

    /** Whether the answer depends on each replica's runs, and not only on the ledgers. */
    boolean needsEveryReplica() {
      return this == OVERVIEW || this == EXPLAIN || this == SEARCH;
    }
  }

  static Question of(Route route, MultiMap query) {
    SortedMap<String, String> parameters = new TreeMap<>();
    query.forEach((name, value) -> parameters.put(name, value.strip()));
    if (parameters.size() > MAX_PARAMETERS
        || parameters.entrySet().stream()
            .anyMatch(it -> it.toString().length() > LONGEST_PARAMETER)) {
      throw new IllegalArgumentException(
          "a request takes up to %d parameters of %d characters"
              .formatted(MAX_PARAMETERS, LONGEST_PARAMETER));
    }
    for (String parameter : route.required) {
      if (parameters.getOrDefault(parameter, "").isEmpty()) {
        throw new IllegalArgumentException("the parameter " + parameter + " is missing");
      }
    }
    Stream<LeaseKind> kinds = Stream.of(LeaseKind.values());
    Stream<LeaseKind> ledgers =
        switch (route) {
          case OVERVIEW, EXPLAIN -> Stream.empty();
          case SEARCH, MAPS, POOLS -> kinds;
          case PAST ->
              kinds.filter(
                  kind -> Extent.typed(kind, parameters.getOrDefault("q", "")).isPresent());
        };
    Question question = new Question(route, parameters, ledgers.toList());
    if (route == Route.PAST && question.ledgers.isEmpty()) {
      throw new IllegalArgumentException("q is no address, block, range or port");
    }
    return question;
  }

  /** Empty if the parameter is absent. */
  String get(String parameter) {
    return parameters.getOrDefault(parameter, "");
  }

  /** Whether some texts have each word of the parameter {@code q} among them, in any case. */
  Predicate<List<String>> words() {
    List<String> words =
        Pattern.compile("\\s+").splitAsStream(get("q").toLowerCase(Locale.ROOT)).toList();
    return texts -> words.stream().allMatch(word -> anyHas(texts, word));
  }

  Question about(List<LeaseKind> kinds) {
    return new Question(route, parameters, kinds);
  }

  private static boolean anyHas(List<String> texts, String word) {
    for (String text : texts) {
      if (text.toLowerCase(Locale.ROOT).contains(word)) {
        return true;
      }
    }
    return false;
  }
}
