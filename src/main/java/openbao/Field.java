package openbao;

import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import kube.Json;
import settings.Durations;
import tools.jackson.databind.JsonNode;

/**
 * One value of a spec, which knows its own place so that a refusal can name it. Empty text and an
 * empty list count as unset.
 */
record Field(String place, JsonNode json) {
  private static final int MAX_ENTRIES = 256;
  private static final int MAX_TEXT = 1024;

  private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?");
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  Field get(String name) {
    return new Field(place + "." + name, json.path(name));
  }

  /** This value, or the fallback in its place. */
  Field or(Object fallback) {
    return isSet() ? this : new Field(place, Json.tree(fallback));
  }

  boolean isSet() {
    return json.isArray()
        ? !json.isEmpty()
        : json.isObject() || (!json.isNull() && !json.asString("").isEmpty());
  }

  Field required() {
    check(isSet(), "is required");
    return this;
  }

  List<Field> entries() {
    return entries(MAX_ENTRIES);
  }

  List<Field> entries(int most) {
    check(json.size() <= most, "has more than " + most + " entries");
    return IntStream.range(0, json.size())
        .mapToObj(index -> new Field(place + "[" + index + "]", json.path(index)))
        .toList();
  }

  /** One trimmed line of text. */
  String text() {
    String text = json.asString("").strip();
    check(text.length() <= MAX_TEXT, "is longer than " + MAX_TEXT + " characters");
    check(!CONTROL.matcher(text).find(), "holds a control character");
    return text;
  }

  List<String> texts() {
    List<Field> entries = entries();
    entries.forEach(entry -> entry.check(!entry.text().isEmpty(), "is blank"));
    return entries.stream().map(Field::text).distinct().toList();
  }

  /** The text exactly as it was written, which must be of the described form. */
  String matching(Pattern form, String described) {
    String text = required().json.asString("");
    check(form.matcher(text).matches(), "must be " + described);
    return text;
  }

  String oneOf(String... choices) {
    check(List.of(choices).contains(text()), "must be one of " + String.join(", ", choices));
    return text();
  }

  /** A name that is safe as one segment of a URL or file path. */
  String name() {
    String name = required().text().replaceAll("^/+|/+$", "");
    check(
        NAME.matcher(name).matches(),
        "must be 1 to 63 of a-z, 0-9, '.', '_' and '-', with a letter or digit at each end");
    return name;
  }

  long number(long least, long most) {
    long number = json.asLong(0);
    check(least <= number && number <= most, "must be " + least + " to " + most);
    return number;
  }

  boolean flag() {
    return json.asBoolean(false);
  }

  /** A duration in whole seconds, since the server drops fractions; 0 if unset. */
  long seconds() {
    if (!isSet()) {
      return 0;
    }
    Duration time =
        Durations.parse(text().matches("\\d+") ? text() + "s" : text()).orElse(Duration.ZERO);
    check(
        time.toSeconds() > 0 && time.toNanosPart() == 0,
        "must be a positive number of whole seconds, such as 90, 15m or 7d");
    return time.toSeconds();
  }

  /** Checks that this duration is within the other, if that is set. */
  void atMost(Field limit) {
    check(!limit.isSet() || seconds() <= limit.seconds(), "must not exceed " + limit.place);
  }

  void check(boolean holds, String problem) {
    refuseUnless(holds, ServerException.INVALID_SPEC, problem);
  }

  void permit(boolean allowed, String problem) {
    refuseUnless(allowed, ServerException.NOT_ALLOWED, problem);
  }

  void refuseUnless(boolean holds, String code, String problem) {
    if (!holds) {
      throw new ServerException(code, place + " " + problem);
    }
  }
}
