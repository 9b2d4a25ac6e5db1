package api;

/**
 * The patterns that the schemas give to text fields, in the API server's dialect (RE2). Each admits
 * at least every spelling that Tenure's own check does, so the server never refuses a spec that
 * would work. One of the form {@code ^(a|b)$} is published as an enum.
 */
final class Forms {
  /** Around text that Tenure trims. */
  static final String START = "^[\\s\\pZ]*(";

  static final String END = ")[\\s\\pZ]*$";

  /** Before another pattern, for a field in which empty text means unset. */
  static final String EMPTY_OR = "^$|";

  static final String LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
  static final String POOL = START + "|" + LABEL + END;

  static final String OBJECT_NAME = START + "|[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?" + END;

  static final String ABOUT_CONFIG_MAP =
      "The name of a ConfigMap to keep the granted values in. One that exists is never taken over.";

  /** A part of a lease's key. */
  static final String KEY_PART = START + "[^/]{0,253}" + END;

  /** The name of a mount, role, policy or key in an OpenBao server. */
  static final String NAME = START + "/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*" + END;

  static final String OPTIONAL_NAME = EMPTY_OR + NAME;

  /** The name of a Secret, or none. */
  static final String SECRET = START + "|" + LABEL + "(\\." + LABEL + ")*" + END;

  static final String HOST_PATH = EMPTY_OR + START + "/.*" + END;

  /** Seconds, or numbers with units. */
  static final String DURATION =
      "(?i)" + EMPTY_OR + START + "\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+" + END;

  private Forms() {}
}
