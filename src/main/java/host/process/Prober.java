package host.process;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.NetSocket;
import java.util.concurrent.TimeUnit;

/** Sends readiness probes without blocking. Its clients close with the verticle that made it. */
final class Prober {
  private static final int TIMEOUT_MILLIS = 1000;

  private final NetClient tcp;
  private final HttpClient http;

  Prober(Vertx vertx) {
    tcp = vertx.createNetClient(new NetClientOptions().setConnectTimeout(TIMEOUT_MILLIS));
    http =
        vertx.createHttpClient(
            new HttpClientOptions().setConnectTimeout(TIMEOUT_MILLIS).setKeepAlive(false));
  }

  /** Answers whether the probe passed; it never fails. An empty path asks only for a connection. */
  Future<Boolean> probe(int port, String path) {
    Future<Boolean> passed =
        path.isEmpty()
            ? tcp.connect(port, Listeners.LOOPBACK).compose(NetSocket::close).map(true)
            : http.request(HttpMethod.GET, port, Listeners.LOOPBACK, path).compose(Prober::get);
    return passed.otherwise(false);
  }

  /** The connection is closed at the status line, so an endless body costs nothing. */
  private static Future<Boolean> get(HttpClientRequest request) {
    return request
        .send()
        .map(response -> response.exceptionHandler(cutShort -> {}).statusCode())
        .map(code -> code >= 200 && code < 400)
        .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
        .andThen(any -> request.connection().close());
  }
}
