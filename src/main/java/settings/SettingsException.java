package settings;

/** A setting is wrong. The message is one line that names the key and says what to write. */
public final class SettingsException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  private final String key;
  private final String problem;

  /** Reports a key by its dotted path from the record that checks it. */
  public SettingsException(String key, String problem) {
    super((key.isEmpty() ? problem : key + ": " + problem).replaceAll("\\R", "\\\\n"));
    this.key = key;
    this.problem = problem;
  }

  public static void check(boolean holds, String key, String problem) {
    if (!holds) {
      throw new SettingsException(key, problem);
    }
  }

  public String key() {
    return key;
  }

  public String problem() {
    return problem;
  }
}
