package web;

import alloc.LeaseKind;
import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * What a route is asked, in the form in which it also goes to the other replicas.
 *
 * @param ledgers the kinds of lease whose pools are to be looked into
 */
record Question(String route, SortedMap<String, String> parameters, List<LeaseKind> ledgers) {
  private static final int MAX_PARAMETERS = 64;
  private static final int LONGEST_PARAMETER = 1024;

  static Question of(String route, MultiMap query) {
    SortedMap<String, String> parameters = new TreeMap<>();
    query.forEach((name, value) -> parameters.put(name, value.strip()));
    if (parameters.size() > MAX_PARAMETERS
        || parameters.entrySet().stream()
            .anyMatch(it -> it.toString().length() > LONGEST_PARAMETER)) {
      throw new IllegalArgumentException(
          "a request takes up to %d parameters of %d characters"
              .formatted(MAX_PARAMETERS, LONGEST_PARAMETER));
    }
    boolean pools = route.equals("maps") || route.equals("search");
    return new Question(route, parameters, pools ? List.of(LeaseKind.values()) : List.of());
  }

  /** Empty if the parameter is absent. */
  String get(String parameter) {
    return parameters.getOrDefault(parameter, "");
  }

  String required(String parameter) {
    if (get(parameter).isEmpty()) {
      throw new IllegalArgumentException("the parameter " + parameter + " is missing");
    }
    return get(parameter);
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
