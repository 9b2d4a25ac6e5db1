package util;

import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A Kubernetes label or field selector: requirements that must all hold. Immutable. */
public record Selector(List<Requirement> requirements) {
  /** Selects everything. */
  public static final Selector NONE = new Selector(List.of());

  private static final String KEY = "(?<key>(?:[a-z0-9][-a-z0-9.]*/)?\\w(?:[-\\w.]*\\w)?)";
  private static final String VALUE = "(?:\\w(?:[-\\w.]*\\w)?)?";
  private static final Pattern LABEL =
      Pattern.compile(
          "(?<not>!)?\\s*%s(?:\\s*(?<op>==?|!=)\\s*(?<one>%s)|\\s+(?<set>in|notin)\\s*\\((?<many>[-\\w.,\\s]*)\\))?"
              .formatted(KEY, VALUE));
  private static final Pattern FIELD =
      Pattern.compile("(?<key>[\\w.]+)\\s*(?<op>==?|!=)\\s*(?<one>[^=\\\\]*)");
  private static final Pattern OUTER_COMMA = Pattern.compile(",(?![^()]*\\))");

  /**
   * That a key has one of some values or, if none is given, any value.
   *
   * @param text as the server takes it
   */
  public record Requirement(String text, String key, Set<String> values, boolean negated) {
    boolean accepts(@Nullable String value) {
      return negated != (value != null && (values.isEmpty() || values.contains(value)));
    }
  }

  /**
   * Reads text such as {@code app=web,tier in (a,b),!legacy}.
   *
   * @throws IllegalArgumentException naming the part that is wrong
   */
  public static Selector ofLabels(String text) {
    return new Selector(parts(text).map(Selector::label).toList());
  }

  /** The same for text such as {@code type=Opaque,metadata.name!=default}. */
  public static Selector ofFields(String text) {
    return new Selector(parts(text).map(Selector::field).toList());
  }

  public boolean isEmpty() {
    return requirements.isEmpty();
  }

  /** Whether an object's labels meet it. */
  public boolean matchesLabels(JsonNode object) {
    JsonNode labels = object.at("/metadata/labels");
    return requirements.stream()
        .allMatch(each -> each.accepts(labels.path(each.key).stringValue(null)));
  }

  /** Whether an object's fields meet it, as far as the object itself tells. */
  public boolean matchesFields(JsonNode object) {
    return requirements.stream()
        .allMatch(each -> each.accepts(object.at("/" + each.key.replace('.', '/')).asString("")));
  }

  @Override
  public String toString() {
    return requirements.stream().map(Requirement::text).collect(Collectors.joining(","));
  }

  private static Stream<String> parts(String text) {
    return text.isBlank()
        ? Stream.empty()
        : Stream.of(OUTER_COMMA.split(text, -1)).map(String::strip);
  }

  private static Requirement label(String part) {
    Matcher match = LABEL.matcher(part);
    if (!match.matches() || (match.group("not") != null && match.end("key") < part.length())) {
      throw new IllegalArgumentException(
          "\""
              + part
              + "\" is no label selector; write a=b, a!=b, a in (b,c), a notin (b,c), a or !a");
    } else if (match.group("op") != null) {
      return comparison(match);
    } else if (match.group("set") == null) {
      return new Requirement(part, match.group("key"), Set.of(), match.group("not") != null);
    }
    Set<String> values = Set.copyOf(List.of(match.group("many").strip().split("\\s*,\\s*", -1)));
    return new Requirement(part, match.group("key"), values, match.group("set").equals("notin"));
  }

  private static Requirement field(String part) {
    Matcher match = FIELD.matcher(part);
    if (!match.matches()) {
      throw new IllegalArgumentException(
          "\"" + part + "\" is no field selector; write a.b=c or a.b!=c");
    }
    return comparison(match);
  }

  private static Requirement comparison(Matcher match) {
    String key = match.group("key");
    String value = match.group("one");
    boolean negated = match.group("op").equals("!=");
    return new Requirement(key + (negated ? "!=" : "=") + value, key, Set.of(value), negated);
  }
}
