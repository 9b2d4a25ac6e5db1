package openbao.client;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.streams.Pipe;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import openbao.spec.ServerSpec;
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

  /** The largest answer that is read. Tenants decide the size of some, and all share one heap. */
  static final int MAX_ANSWER = 2 << 20;

  /**
   * Servers limit the rate by client address, so from 127.0.0.1 a local guest could use up Tenure's
   * share and hold off its own revocation.
   */
  private static final String OWN_ADDRESS = "127.0.0.2";

  /**
   * The answer of {@code sys/seal-status}.
   *
   * @param automatic whether a seal outside the server opens it, so that the shares are recovery
   *     keys
   * @param migrating whether the server waits for the shares to move to another seal
   */
  public record SealStatus(
      boolean initialized, boolean sealed, String version, boolean automatic, boolean migrating) {}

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
    if (endpoint.address().host().equals(ServerSpec.LOOPBACK)) {
      options.setLocalAddress(OWN_ADDRESS);
    }
    http =
        vertx
            .httpClientBuilder()
            .with(options)
            .with(new PoolOptions().setHttp1MaxSize(CONNECTIONS))
            // An idle connection that a dying server resets is no news; a request reports its own.
            .withConnectHandler(connection -> connection.exceptionHandler(reset -> {}))
            .build();
  }

  public BaoEndpoint endpoint() {
    return endpoint;
  }

  public OpenBaoSettings settings() {
    return settings;
  }

  public Uni<SealStatus> sealStatus() {
    return send(HttpMethod.GET, "sys/seal-status", "", null)
        .map(
            status ->
                new SealStatus(
                    status.path("initialized").asBoolean(false),
                    status.path("sealed").asBoolean(true),
                    status.path("version").asString(""),
                    status.path("recovery_seal").asBoolean(false),
                    status.path("migration").asBoolean(false)));
  }

  /** Fails unless the server is unsealed and the active one; Raft takes a moment to elect it. */
  public Uni<Void> checkActive() {
    return send(HttpMethod.GET, "sys/health", "", null).replaceWithVoid();
  }

  /** Sends a request below {@code /v1/}; an empty token sends none. Any answer but 2xx fails. */
  public Uni<JsonNode> send(HttpMethod method, String path, String token, @Nullable Object body) {
    boolean slow = path.equals("sys/init") || path.equals("sys/unseal");
    return exchange(
        method,
        path,
        token,
        slow ? settings.initTimeout() : settings.requestTimeout(),
        request ->
            (body == null ? request.send() : request.send(Buffer.buffer(Json.bytes(body))))
                .compose(response -> answer(method, path, response)));
  }

  /** Streams what a GET answers into a file that exists. */
  Uni<JsonNode> download(String path, String token, Path file) {
    Function<HttpClientResponse, Future<JsonNode>> save =
        response ->
            response.statusCode() != 200
                ? answer(HttpMethod.GET, path, response)
                : saveTo(response.pause(), file);
    return exchange(
        HttpMethod.GET,
        path,
        token,
        settings.initTimeout(),
        request -> request.send().compose(save));
  }

  /** Streams a file as the body of a POST. */
  public Uni<JsonNode> upload(String path, String token, Path file) {
    Function<HttpClientRequest, Future<HttpClientResponse>> send =
        request ->
            vertx
                .fileSystem()
                .open(file.toString(), new OpenOptions().setWrite(false).setCreate(false))
                .compose(content -> request.send(content).andThen(sent -> content.close()));
    return exchange(
        HttpMethod.POST,
        path,
        token,
        settings.initTimeout(),
        request ->
            send.apply(request).compose(response -> answer(HttpMethod.POST, path, response)));
  }

  Uni<Void> pause(Duration time) {
    return Contexts.delay(vertx, time);
  }

  private Future<JsonNode> saveTo(HttpClientResponse response, Path file) {
    Pipe<Buffer> pipe = response.pipe();
    return vertx
        .fileSystem()
        .open(file.toString(), new OpenOptions().setCreate(false))
        .compose(pipe::to)
        .map(Json.object());
  }

  /** The deadline covers the whole answer. Giving up resets the request, to free its connection. */
  private Uni<JsonNode> exchange(
      HttpMethod method,
      String path,
      String token,
      Duration deadline,
      Function<HttpClientRequest, Future<JsonNode>> talk) {
    RequestOptions options =
        new RequestOptions()
            .setMethod(method)
            .setURI("/v1/" + path)
            .setConnectTimeout(deadline.toMillis());
    if (!token.isEmpty()) {
      options.putHeader("X-Vault-Token", token);
    }
    return Uni.createFrom()
        .<JsonNode>emitter(
            out -> {
              Future<HttpClientRequest> opened = http.request(options);
              Future<JsonNode> reply = opened.compose(talk);
              long timer =
                  vertx.setTimer(deadline.toMillis(), id -> out.fail(new TimeoutException()));
              out.onTermination(
                  () -> {
                    vertx.cancelTimer(timer);
                    if (!reply.isComplete() || BaoException.isTooLarge(reply.cause())) {
                      opened.onSuccess(HttpClientRequest::reset);
                    }
                  });
              reply.onComplete(out::complete, out::fail);
            })
        .onFailure(failure -> !(failure instanceof BaoException))
        .transform(
            failure ->
                new BaoException(
                    method,
                    path,
                    0,
                    failure instanceof TimeoutException
                        ? "timed out after " + Durations.format(deadline)
                        : String.valueOf(failure.getMessage())));
  }

  private static Future<JsonNode> answer(
      HttpMethod method, String path, HttpClientResponse response) {
    Promise<Buffer> whole = Promise.promise();
    Buffer body = Buffer.buffer();
    response
        .exceptionHandler(whole::tryFail)
        .endHandler(end -> whole.tryComplete(body))
        .handler(
            part -> {
              if (body.length() + part.length() <= MAX_ANSWER) {
                body.appendBuffer(part);
              } else {
                whole.tryFail(
                    new BaoException(
                        method, path, BaoException.TOO_LARGE, "the answer is larger than 2 MiB"));
              }
            });
    return whole.future().map(bytes -> parse(method, path, response.statusCode(), bytes));
  }

  private static JsonNode parse(HttpMethod method, String path, int code, Buffer body) {
    JsonNode json;
    try {
      json = body.length() == 0 ? Json.object() : Json.read(body.getBytes(), JsonNode.class);
    } catch (JacksonException e) {
      // The parser's message would quote the body, which may hold a token.
      throw new BaoException(method, path, code, "the answer is not JSON");
    }
    if (code / 100 != 2) {
      String errors =
          json.path("errors")
              .valueStream()
              .map(error -> error.asString(""))
              .collect(Collectors.joining("; "));
      throw new BaoException(method, path, code, errors);
    }
    return json;
  }

  @Override
  public void close() {
    http.close();
  }
}
