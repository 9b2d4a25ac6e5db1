package kube;

import java.time.Duration;

/** A call failed: the server refused it, or no answer came. It has no stack trace. */
public class ApiException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int code;
  private final String objectName;
  private final Duration retryAfter;

  /**
   * Describes a failure.
   *
   * @param objectName the object that the answer's Status names, or empty
   */
  public ApiException(String message, int code, String objectName, Duration retryAfter) {
    super(message, null, false, false);
    this.code = code;
    this.objectName = objectName;
    this.retryAfter = retryAfter;
  }

  /** The HTTP status, or 0 if no answer came. */
  public int code() {
    return code;
  }

  /** How long the server asked to wait; zero if it did not. */
  public Duration retryAfter() {
    return retryAfter;
  }

  /** Whether a failure is the server's answer with this HTTP status. */
  public static boolean hasCode(Throwable failure, int code) {
    return failure instanceof ApiException refused && refused.code == code;
  }

  /** Whether this says that the named object is gone. Any other 404 is a kind or path unknown. */
  public static boolean isGone(Throwable failure, String name) {
    return failure instanceof ApiException refused
        && refused.code == 404
        && refused.objectName.equals(name);
  }
}
