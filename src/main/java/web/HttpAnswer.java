package web;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import util.Json;

/** A complete response. */
record HttpAnswer(int status, String type, Buffer body) {
  /** The page may load nothing but its own files, and no other site may frame it. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
          + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  static HttpAnswer text(int status, String text) {
    return new HttpAnswer(status, "text/plain", Buffer.buffer(text));
  }

  static HttpAnswer json(Object value) {
    return new HttpAnswer(200, "application/json", Buffer.buffer(Json.bytes(value)));
  }

  void sendTo(HttpServerResponse response) {
    response
        .setStatusCode(status)
        .putHeader("content-type", type + "; charset=utf-8")
        .putHeader("cache-control", "no-store")
        .putHeader("x-content-type-options", "nosniff")
        .putHeader("content-security-policy", POLICY)
        .end(body);
  }
}
