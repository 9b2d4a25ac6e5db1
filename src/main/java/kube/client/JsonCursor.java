package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import tools.jackson.core.JacksonException;
import util.Json;

/**
 * Steps over the JSON that an API server sent, decoding only what is asked for. A general parser
 * would decode and remember every field name on the way, and tenants choose those names. This has
 * no limit of depth or length and does not validate; what is cut out is parsed when it is used.
 */
final class JsonCursor {
  private final byte[] bytes;
  private int at;
  private int nameFrom;
  private int nameTo;

  JsonCursor(byte[] bytes) {
    this.bytes = bytes;
  }

  /** The position of the next token. */
  int start() {
    while (peek() <= ' ' || bytes[at] == ',' || bytes[at] == ':') {
      at++;
    }
    return at;
  }

  /** The position after the last token. */
  int end() {
    return at;
  }

  /** The first character of the next token. */
  char next() {
    return (char) bytes[start()];
  }

  /** Steps past a bracket if it comes next. */
  boolean take(char bracket) {
    boolean found = next() == bracket;
    at += found ? 1 : 0;
    return found;
  }

  /** Steps to the value of the object's next field, or past the end of the object. */
  boolean nextField() {
    if (take('}')) {
      return false;
    } else if (next() != '"') {
      throw malformed();
    }
    nameFrom = at + 1;
    skipString();
    nameTo = at - 1;
    return true;
  }

  /** Steps into an object and to the value of one field, and says whether there is one. */
  boolean enterAt(String field) {
    boolean entered = at < bytes.length && take('{');
    while (entered && nextField()) {
      if (isAt(field)) {
        return true;
      }
      skip();
    }
    return false;
  }

  /** Whether the present field has this ASCII name. Servers escape no letters. */
  boolean isAt(String name) {
    if (nameTo - nameFrom != name.length()) {
      return false;
    }
    for (int i = 0; i < name.length(); i++) {
      if (bytes[nameFrom + i] != name.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /** The present field's name, as it was sent. */
  String name() {
    return new String(bytes, nameFrom, nameTo - nameFrom, UTF_8);
  }

  /** Reads a string, or the text of a number. Anything else is skipped and gives "". */
  String text() {
    char first = next();
    int from = at;
    skip();
    if (first != '"') {
      return Character.isDigit(first) ? new String(bytes, from, at - from, UTF_8) : "";
    }
    String raw = new String(bytes, from + 1, at - from - 2, UTF_8);
    try {
      return raw.indexOf('\\') < 0
          ? raw
          : Json.MAPPER.readValue(bytes, from, at - from, String.class);
    } catch (JacksonException e) {
      throw malformed();
    }
  }

  /** Steps past a value. */
  void skip() {
    char first = next();
    if (first == '"') {
      skipString();
    } else if (first == '{' || first == '[') {
      skipNested();
    } else if (first == '}' || first == ']') {
      throw malformed();
    } else {
      for (int c = peek(); c > ' ' && c != ',' && c != '}' && c != ']'; c = peek()) {
        at++;
      }
    }
  }

  private void skipNested() {
    int depth = 0;
    do {
      int c = peek();
      if (c == '"') {
        skipString();
      } else {
        depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
        at++;
      }
    } while (depth > 0);
  }

  private void skipString() {
    byte[] all = bytes;
    int i = at + 1;
    while (i < all.length && all[i] != '"') {
      i += all[i] == '\\' ? 2 : 1;
    }
    if (i >= all.length) {
      throw malformed();
    }
    at = i + 1;
  }

  private int peek() {
    if (at >= bytes.length) {
      throw malformed();
    }
    return bytes[at] & 0xFF;
  }

  static IllegalStateException malformed() {
    return new IllegalStateException("the answer is not the JSON of a Kubernetes object or list");
  }
}
