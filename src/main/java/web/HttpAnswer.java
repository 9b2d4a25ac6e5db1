package web;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Json;

/** A complete response. */
record HttpAnswer(int status, String type, Buffer body) {
  private static final Logger LOG = LoggerFactory.getLogger(HttpAnswer.class);

  /** The page may load nothing but its own files, and no other site may frame it. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
          + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

  static HttpAnswer text(int status, String text) {
    return new HttpAnswer(status, "text/plain", Buffer.buffer(text));
  }

  static HttpAnswer json(Object value) {
    return new HttpAnswer(200, "application/json", Buffer.buffer(Json.bytes(value)));
  }

  /** Answers a request that only reads with what the route gives, or with why it failed. */
  static void respond(HttpServerRequest request, Supplier<Future<HttpAnswer>> route) {
    if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
      text(405, "these routes are read-only\n")
          .sendTo(request.response().putHeader("allow", "GET, HEAD"));
      return;
    }
    Future.succeededFuture()
        .compose(start -> route.get())
        .otherwise(HttpAnswer::failed)
        .onSuccess(answer -> answer.sendTo(request.response()));
  }

  private static HttpAnswer failed(Throwable failure) {
    if (failure instanceof HttpFailure known) {
      return text(known.status(), known.getMessage() + "\n");
    } else if (failure instanceof IllegalArgumentException) {
      return text(400, failure.getMessage() + "\n");
    }
    LOG.warn("A web request failed", failure);
    return text(500, "internal server error; see the log\n");
  }

  private void sendTo(HttpServerResponse response) {
    if (response.ended() || response.closed()) {
      // The host application has answered for it, as after a timeout of its own.
      return;
    }
    response
        .setStatusCode(status)
        .putHeader("content-type", type + "; charset=utf-8")
        .putHeader("cache-control", "no-store")
        .putHeader("x-content-type-options", "nosniff")
        .putHeader("content-security-policy", POLICY)
        .end(body);
  }
}
