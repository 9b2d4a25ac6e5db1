package openbao.client;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import settings.OpenBaoSettings;
import settings.text.Durations;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import util.Contexts;
import util.Json;

/** Sends requests to one server, over verified mutual TLS and to no other address. */
public final class BaoClient implements AutoCloseable {
  /** How many requests go to one server at once. */
  public static final int CONNECTIONS = 8;

  /** The answer of {@code sys/seal-status}. */
  public record SealStatus(boolean initialized, boolean sealed, String version) {}

  private record RawAnswer(int code, Buffer body) {}

  private final Vertx vertx;
  private final HttpClientAgent http;
  private final OpenBaoSettings settings;
  private final BaoEndpoint endpoint;

  public BaoClient(Vertx vertx, BaoEndpoint endpoint, OpenBaoSettings settings) {
    this.vertx = vertx;
    this.settings = settings;
    this.endpoint = endpoint;
    HttpClientOptions options =
        new HttpClientOptions()
            .setDefaultHost(endpoint.address().host())
            .setDefaultPort(endpoint.address().port())
            .setSsl(true)
            .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(endpoint.caBundle())))
            .setKeyCertOptions(
                new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(endpoint.certificate()))
                    .setKeyValue(Buffer.buffer(endpoint.key())));
    http = vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(CONNECTIONS));
  }

  public BaoEndpoint endpoint() {
    return endpoint;
  }

  public Uni<SealStatus> sealStatus() {
    return send(HttpMethod.GET, "sys/seal-status", "", null)
        .map(
            status ->
                new SealStatus(
                    status.path("initialized").asBoolean(false),
                    status.path("sealed").asBoolean(true),
                    status.path("version").asString("")));
  }

  /** Sends a request below {@code /v1/}; an empty token sends none. Any answer but 2xx fails. */
  public Uni<JsonNode> send(HttpMethod method, String path, String token, @Nullable Object body) {
    boolean slow = path.equals("sys/init") || path.equals("sys/unseal");
    Duration deadline = slow ? settings.initTimeout() : settings.requestTimeout();
    RequestOptions options =
        new RequestOptions()
            .setMethod(method)
            .setURI("/v1/" + path)
            .setConnectTimeout(deadline.toMillis());
    if (!token.isEmpty()) {
      options.putHeader("X-Vault-Token", token);
    }
    return exchange(options, body, deadline)
        .onFailure()
        .transform(e -> new BaoException(method, path, 0, String.valueOf(e.getMessage())))
        .map(reply -> answer(method, path, reply));
  }

  Uni<Void> pause(Duration time) {
    return Contexts.delay(vertx, time);
  }

  /** The deadline covers the whole answer. Giving up resets the request, to free its connection. */
  private Uni<RawAnswer> exchange(
      RequestOptions options, @Nullable Object body, Duration deadline) {
    return Uni.createFrom()
        .emitter(
            out -> {
              Future<HttpClientRequest> opened = http.request(options);
              Future<RawAnswer> reply = opened.compose(request -> exchange(request, body));
              long timer =
                  vertx.setTimer(
                      deadline.toMillis(),
                      id ->
                          out.fail(
                              new TimeoutException(
                                  "timed out after " + Durations.format(deadline))));
              out.onTermination(
                  () -> {
                    vertx.cancelTimer(timer);
                    if (!reply.isComplete()) {
                      opened.onSuccess(HttpClientRequest::reset);
                    }
                  });
              reply.onComplete(out::complete, out::fail);
            });
  }

  private static Future<RawAnswer> exchange(HttpClientRequest request, @Nullable Object body) {
    return (body == null ? request.send() : request.send(Buffer.buffer(Json.bytes(body))))
        .compose(
            response -> response.body().map(bytes -> new RawAnswer(response.statusCode(), bytes)));
  }

  private static JsonNode answer(HttpMethod method, String path, RawAnswer reply) {
    JsonNode json;
    try {
      json = Json.MAPPER.readTree(reply.body().getBytes());
    } catch (JacksonException e) {
      // The parser's message would quote the body, which may hold a token.
      throw new BaoException(method, path, reply.code(), "the answer is not JSON");
    }
    if (reply.code() / 100 != 2) {
      String errors =
          json.path("errors")
              .valueStream()
              .map(error -> error.asString(""))
              .collect(Collectors.joining("; "));
      throw new BaoException(method, path, reply.code(), errors);
    }
    return json;
  }

  @Override
  public void close() {
    http.close();
  }
}
