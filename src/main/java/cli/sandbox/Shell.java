package cli.sandbox;

/** Writes values into the command lines that the sandbox suggests. */
final class Shell {
  private Shell() {}

  /** The value's text as one word of a POSIX shell, quoted only if it needs to be. */
  static String quote(Object value) {
    String text = value.toString();
    return text.matches("[\\w./:-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
