package openbao;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.ext.web.client.HttpRequest;
import io.vertx.ext.web.client.HttpResponse;
import io.vertx.ext.web.client.WebClient;
import io.vertx.ext.web.client.WebClientOptions;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.stream.Collectors;
import kube.Contexts;
import kube.Json;
import org.jspecify.annotations.Nullable;
import settings.OpenBaoSettings;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Sends requests to one server, over verified mutual TLS and to no other address. */
public final class BaoClient implements AutoCloseable {
  /** How many requests go to one server at once. */
  static final int CONNECTIONS = 8;

  /** The answer of {@code sys/seal-status}. */
  public record Health(boolean initialized, boolean sealed, String version) {}

  private final Vertx vertx;
  private final WebClient web;
  private final OpenBaoSettings settings;

  public BaoClient(Vertx vertx, Launch.Endpoint endpoint, OpenBaoSettings settings) {
    this.vertx = vertx;
    this.settings = settings;
    WebClientOptions options =
        new WebClientOptions()
            .setFollowRedirects(false)
            .setDefaultHost(endpoint.address().host())
            .setDefaultPort(endpoint.address().port())
            .setSsl(true)
            .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(endpoint.caBundle())))
            .setKeyCertOptions(
                new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(endpoint.certificate()))
                    .setKeyValue(Buffer.buffer(endpoint.key())));
    web = WebClient.create(vertx, options, new PoolOptions().setHttp1MaxSize(CONNECTIONS));
  }

  /** Makes text one segment of a path, or one value of a query. */
  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  public Uni<Health> health() {
    return send(HttpMethod.GET, "sys/seal-status", "", null)
        .map(
            status ->
                new Health(
                    status.path("initialized").asBoolean(false),
                    status.path("sealed").asBoolean(true),
                    status.path("version").asString("")));
  }

  /** Sends a request below {@code /v1/}; an empty token sends none. Any answer but 2xx fails. */
  Uni<JsonNode> send(HttpMethod method, String path, String token, @Nullable Object body) {
    boolean slow = path.equals("sys/init") || path.equals("sys/unseal");
    Duration deadline = slow ? settings.initTimeout() : settings.requestTimeout();
    return Contexts.uni(
            () -> {
              HttpRequest<Buffer> request =
                  web.request(method, "/v1/" + path).timeout(deadline.toMillis());
              if (!token.isEmpty()) {
                request.putHeader("X-Vault-Token", token);
              }
              return body == null
                  ? request.send()
                  : request.sendBuffer(Buffer.buffer(Json.bytes(body)));
            })
        .onFailure()
        .transform(e -> new BaoException(method, path, 0, String.valueOf(e.getMessage())))
        .map(response -> answer(method, path, response));
  }

  Uni<Void> pause(Duration time) {
    return Contexts.delay(vertx, time);
  }

  private static JsonNode answer(HttpMethod method, String path, HttpResponse<Buffer> response) {
    JsonNode json;
    try {
      Buffer body = response.body();
      json = body == null ? Json.object() : Json.MAPPER.readTree(body.getBytes());
    } catch (JacksonException e) {
      // The parser's message would quote the body, which may hold a token.
      throw new BaoException(method, path, response.statusCode(), "the answer is not JSON");
    }
    if (response.statusCode() / 100 != 2) {
      String errors =
          json.path("errors")
              .valueStream()
              .map(error -> error.asString(""))
              .collect(Collectors.joining("; "));
      throw new BaoException(method, path, response.statusCode(), errors);
    }
    return json;
  }

  @Override
  public void close() {
    web.close();
  }
}
