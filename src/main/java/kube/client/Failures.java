package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.time.Duration;
import kube.ApiException;
import org.jspecify.annotations.Nullable;
import settings.text.Durations;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Makes the {@link ApiException} of each way that a call fails, and says what to do about one. */
public final class Failures {
  private static final int MAX_DETAIL = 500;

  private static final class TooMuch extends ApiException {
    private static final long serialVersionUID = 1;

    TooMuch(String message, int code) {
      super(message, code, "", Duration.ZERO);
    }
  }

  private static final class CutOff extends ApiException {
    private static final long serialVersionUID = 1;

    CutOff(String message) {
      super(message, 0, "", Duration.ZERO);
    }
  }

  /** Its message says all that there is to do. */
  private static final class Explained extends ApiException {
    private static final long serialVersionUID = 1;

    Explained(String message, int code) {
      super(message, code, "", Duration.ZERO);
    }
  }

  private Failures() {}

  /** Reads a refusal, whose body is a Status or plain text. */
  public static ApiException refused(int code, byte[] body, @Nullable String retryAfter) {
    String detail = new String(body, UTF_8).strip();
    String objectName = "";
    try {
      JsonNode status = Json.MAPPER.readTree(body);
      detail = status.path("message").asString(detail);
      objectName = status.path("details").path("name").asString("");
    } catch (JacksonException plainText) {
      // Proxies and kcp's front answer in plain text.
    }
    boolean waits = retryAfter != null && retryAfter.matches("\\d{1,4}");
    return new ApiException(
        "the API server answered "
            + code
            + ": "
            + detail.substring(0, Math.min(detail.length(), MAX_DETAIL)),
        code,
        objectName,
        waits ? Duration.ofSeconds(Long.parseLong(retryAfter)) : Duration.ZERO);
  }

  /** No answer came, so a write may or may not have landed. */
  public static ApiException unanswered(String url, String why) {
    String server = URI.create(url).getAuthority();
    return new ApiException(
        "cannot reach the API server at " + server + " (" + why + ")", 0, "", Duration.ZERO);
  }

  /** The same, where the request had a connection, and that broke. */
  static ApiException cutOff(String url, String why) {
    return new CutOff(requireNonNull(unanswered(url, why).getMessage()));
  }

  /** Whether trying again at once is likely to work, on a new connection. */
  public static boolean wasCutOff(Throwable failure) {
    return failure instanceof CutOff;
  }

  /** No credential could be had, or with the code 401 no better one. */
  static ApiException withoutCredential(String problem, int code) {
    return new Explained(problem, code);
  }

  /** The deadline passed; with {@code connected}, after the server had taken the request. */
  static ApiException timedOut(String url, Duration deadline, boolean connected) {
    ApiException failure = unanswered(url, "no answer in " + Durations.format(deadline));
    return connected ? new TooMuch(requireNonNull(failure.getMessage()), 0) : failure;
  }

  static ApiException tooLarge(int maxBytes) {
    String message = "the API server's answer is larger than " + (maxBytes >> 20) + " MiB";
    return new TooMuch(message, 413);
  }

  /** Whether asking for less might succeed. */
  static boolean wasTooMuch(Throwable failure) {
    return failure instanceof TooMuch;
  }

  /** The delay before the next try: our own, or a longer one that the server asked for. */
  public static Duration delayAfter(Throwable failure, Duration own) {
    return failure instanceof ApiException refused && refused.retryAfter().compareTo(own) > 0
        ? refused.retryAfter()
        : own;
  }

  /** One line that says what went wrong and what to do. */
  public static String advice(Throwable failure) {
    String what = requireNonNullElse(failure.getMessage(), failure.toString());
    return switch (failure instanceof ApiException refused && !(failure instanceof Explained)
        ? refused.code()
        : -1) {
      case 0 -> what + "; check that it runs, and the kubeconfig's server and CA";
      case 401 -> "the API server refused the credentials (401); check the kubeconfig's user";
      // Quotas and webhooks answer 403 too, and kcp says "access denied" whatever the cause.
      case 403 ->
          what.contains(" cannot ") && !what.endsWith("access denied")
              ? what + "; grant that to the operator (`tenure install` does, for Tenure's kinds)"
              : what;
      default -> what;
    };
  }
}
