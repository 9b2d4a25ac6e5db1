package openbao;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.ext.web.client.HttpRequest;
import io.vertx.ext.web.client.HttpResponse;
import io.vertx.ext.web.client.WebClient;
import io.vertx.ext.web.client.WebClientOptions;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Someone who calls a server with a certificate and perhaps a token. Calls block. */
public final class BaoUser {
  /** An answer. */
  public record Reply(int code, JsonNode json) {
    public String text(String pointer) {
      return json.at(pointer).asString("");
    }
  }

  private final WebClient web;
  private final String address;
  private final String token;

  private BaoUser(WebClient web, String address, String token) {
    this.web = web;
    this.address = address;
    this.token = token;
  }

  /** The certificate and key are PEM text; if empty, none is shown. */
  public static BaoUser of(Vertx vertx, String address, String ca, String certificate, String key) {
    WebClientOptions options =
        new WebClientOptions()
            .setKeepAlive(false)
            .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(ca)));
    if (!certificate.isEmpty()) {
      options.setKeyCertOptions(
          new PemKeyCertOptions()
              .setCertValue(Buffer.buffer(certificate))
              .setKeyValue(Buffer.buffer(key)));
    }
    return new BaoUser(WebClient.create(vertx, options), address, "");
  }

  public String token() {
    return token;
  }

  public BaoUser as(String otherToken) {
    return new BaoUser(web, address, otherToken);
  }

  /** The same user, at a server's new address. */
  public BaoUser at(String otherAddress) {
    return new BaoUser(web, otherAddress, token);
  }

  public Reply tryLogin(String mount, String role) {
    return as("").send(HttpMethod.POST, "auth/" + mount + "/login", Map.of("name", role));
  }

  public BaoUser login(String mount, String role) {
    return as(succeeded(tryLogin(mount, role)).text("/auth/client_token"));
  }

  public Reply get(String path) {
    return send(HttpMethod.GET, path, Map.of());
  }

  /** Reads one value of something that must exist. */
  public String read(String path, String pointer) {
    return succeeded(get(path)).text(pointer);
  }

  public Reply post(String path, Map<String, ?> body) {
    return succeeded(send(HttpMethod.POST, path, body));
  }

  public void delete(String path) {
    succeeded(send(HttpMethod.DELETE, path, Map.of()));
  }

  public void putSecret(String path, String value) {
    post(path, Map.of("data", Map.of("value", value)));
  }

  public String secret(String path) {
    return read(path, "/data/data/value");
  }

  public Reply send(HttpMethod method, String path, Map<String, ?> body) {
    return send(method, path, body, MultiMap.caseInsensitiveMultiMap());
  }

  /** Asks the server to store its answer for 700 hours, and gives the token for that. */
  public String wrapped(HttpMethod method, String path, Map<String, ?> body) {
    MultiMap headers = MultiMap.caseInsensitiveMultiMap().add("X-Vault-Wrap-TTL", "700h");
    return succeeded(send(method, path, body, headers)).text("/wrap_info/token");
  }

  private Reply send(HttpMethod method, String path, Map<String, ?> body, MultiMap headers) {
    HttpRequest<Buffer> request =
        web.requestAbs(method, address + "/v1/" + path).putHeaders(headers).timeout(30_000);
    if (!token.isEmpty()) {
      request.putHeader("X-Vault-Token", token);
    }
    HttpResponse<Buffer> response =
        (body.isEmpty() ? request.send() : request.sendBuffer(Buffer.buffer(Json.bytes(body))))
            .await();
    return new Reply(
        response.statusCode(),
        Json.MAPPER.readTree(requireNonNullElse(response.bodyAsString(), "{}")));
  }

  private static Reply succeeded(Reply reply) {
    assertThat(reply.code()).as(reply.json().path("errors").toString()).isBetween(200, 299);
    return reply;
  }
}
