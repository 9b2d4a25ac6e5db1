package openbao.client;

import io.vertx.core.http.HttpMethod;
import java.util.Locale;

/** A request to a server failed: it was refused, or no answer came. */
public final class BaoException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int MAX_DETAIL = 300;

  private final int code;
  private final boolean write;

  public BaoException(HttpMethod method, String path, int code, String detail) {
    super(
        "%s %s: %s %s"
            .formatted(
                method,
                path,
                code == 0 ? "no answer:" : code,
                detail.substring(0, Math.min(detail.length(), MAX_DETAIL)).replaceAll("\\s+", " "))
            .strip(),
        null,
        false,
        false);
    this.code = code;
    write = !method.equals(HttpMethod.GET) && !path.endsWith("/login");
  }

  /** Whether the failure is an answer with this HTTP status, or with 0 that none came. */
  public static boolean hasCode(Throwable failure, int code) {
    return failure instanceof BaoException refused && refused.code == code;
  }

  /** Whether the failure is a 400 whose text, in lower case, holds this part. */
  public static boolean says(Throwable failure, String part) {
    return hasCode(failure, 400)
        && String.valueOf(failure.getMessage()).toLowerCase(Locale.ROOT).contains(part);
  }

  public boolean isWrite() {
    return write;
  }
}
