package host;

import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import settings.text.Durations;
import tools.jackson.databind.JsonNode;
import util.Json;

/**
 * One value of a spec, with its place in it. A failed check throws a {@link StatusException} that
 * names the place and never repeats the value. Empty text and an empty list count as unset.
 */
public record Field(String place, JsonNode json) {
  private static final int MAX_ENTRIES = 256;
  private static final int MAX_TEXT = 1024;

  private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?");
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  /** The field at a name, or at several joined by dots. */
  public Field get(String name) {
    return new Field(place + "." + name, json.at("/" + name.replace('.', '/')));
  }

  /** This value, or the fallback in its place. */
  public Field or(Object fallback) {
    return isSet() ? this : new Field(place, Json.tree(fallback));
  }

  public boolean isSet() {
    return json.isArray()
        ? !json.isEmpty()
        : json.isObject() || (!json.isNull() && !json.asString("").isEmpty());
  }

  public Field required() {
    check(isSet(), "is required");
    return this;
  }

  public List<Field> entries() {
    return entries(MAX_ENTRIES);
  }

  public List<Field> entries(int most) {
    check(json.size() <= most, "has more than " + most + " entries");
    return IntStream.range(0, json.size())
        .mapToObj(index -> new Field(place + "[" + index + "]", json.path(index)))
        .toList();
  }

  /** The text exactly as it was written. */
  public String verbatim() {
    return json.asString("");
  }

  /** One trimmed line of text. */
  public String text() {
    String text = verbatim().strip();
    check(text.length() <= MAX_TEXT, "is longer than " + MAX_TEXT + " characters");
    check(!CONTROL.matcher(text).find(), "holds a control character");
    return text;
  }

  public List<String> texts() {
    List<Field> entries = entries();
    entries.forEach(entry -> entry.check(!entry.text().isEmpty(), "is blank"));
    return entries.stream().map(Field::text).distinct().toList();
  }

  /** The {@link #verbatim} text, which must be of the described form. */
  public String matching(Pattern form, String described) {
    String text = required().verbatim();
    check(form.matcher(text).matches(), "must be " + described);
    return text;
  }

  public String oneOf(String... choices) {
    check(List.of(choices).contains(text()), "must be one of " + String.join(", ", choices));
    return text();
  }

  /** A name that is safe as one segment of a URL or file path. */
  public String name() {
    String name = required().text().replaceAll("^/+|/+$", "");
    check(
        NAME.matcher(name).matches(),
        "must be 1 to 63 of a-z, 0-9, '.', '_' and '-', with a letter or digit at each end");
    return name;
  }

  public long number(long least, long most) {
    long number = json.asLong(0);
    check(least <= number && number <= most, "must be " + least + " to " + most);
    return number;
  }

  public boolean flag() {
    return json.asBoolean(false);
  }

  /** A duration in whole seconds, since the server drops fractions; 0 if unset. */
  public long seconds() {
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
  public void atMost(Field limit) {
    check(!limit.isSet() || seconds() <= limit.seconds(), "must not exceed " + limit.place);
  }

  public void check(boolean holds, String problem) {
    refuseUnless(holds, StatusException.INVALID_SPEC, problem);
  }

  public void allowIf(boolean allowed, String problem) {
    refuseUnless(allowed, StatusException.NOT_ALLOWED, problem);
  }

  public void supportIf(boolean supported) {
    refuseUnless(supported, StatusException.UNSUPPORTED, "is not supported");
  }

  private void refuseUnless(boolean holds, String reason, String problem) {
    if (!holds) {
      throw new StatusException(reason, place + " " + problem);
    }
  }
}
