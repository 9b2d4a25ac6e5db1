package util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.regex.Pattern;

/** Keeps text that goes into a URL from changing its meaning. */
public final class Urls {
  private static final Pattern UNRESERVED = Pattern.compile("[\\w.-]+");

  private Urls() {}

  /** Whether an object can have this name. No other name is ever put in a URL. */
  public static boolean isName(String name) {
    return !name.isEmpty()
        && !name.equals(".")
        && !name.equals("..")
        && name.indexOf('/') < 0
        && name.indexOf('%') < 0;
  }

  /** Encodes a name as one segment of a URL's path. */
  public static String segment(String name) {
    if (!isName(name)) {
      throw new IllegalArgumentException("\"" + name + "\" is not the name of an object");
    }
    return escape(name);
  }

  /** Encodes text for a URL's path or query. */
  public static String escape(String text) {
    return UNRESERVED.matcher(text).matches()
        ? text
        : URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
