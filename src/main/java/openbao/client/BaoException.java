package openbao.client;

import io.vertx.core.http.HttpMethod;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A request to a server failed: it was refused, or no answer came. */
public final class BaoException extends RuntimeException {
  /** The code of an answer that was too large to be read. */
  static final int TOO_LARGE = 413;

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

  public static boolean isTooLarge(@Nullable Throwable failure) {
    return failure != null && hasCode(failure, TOO_LARGE);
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
