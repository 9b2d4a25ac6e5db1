package web;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import kube.Json;

/** A complete response. */
record Answer(int status, String type, Buffer body) {
  /** The page may load nothing but its own files, and no other site may frame it. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
          + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  static Answer text(int status, String text) {
    return new Answer(status, "text/plain", Buffer.buffer(text));
  }

  static Answer json(Object value) {
    return new Answer(200, "application/json", Buffer.buffer(Json.bytes(value)));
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
