package standin;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import plane.ControlPlane;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Calls to the real API server behind the stand-in, as its administrator. */
final class Backing {
  static final JsonMapper JSON = JsonMapper.shared();
  static final String MERGE = "application/merge-patch+json";
  static final String APPLY = "application/apply-patch+yaml";

  private final Context context;
  private final HttpClientAgent client;
  private final int port;
  private final String token;

  Backing(Context context, ControlPlane plane) {
    this.context = context;
    port = plane.port();
    token = plane.token("admin");
    String authority = plane.certificates().resolve("apiserver.crt").toString();
    client =
        context
            .owner()
            .createHttpClient(
                new HttpClientOptions()
                    .setSsl(true)
                    .setTrustOptions(new PemTrustOptions().addCertPath(authority)),
                new PoolOptions().setHttp1MaxSize(4096));
  }

  static ObjectNode object() {
    return JSON.createObjectNode();
  }

  /** Runs a step on the event loop, and blocks until it is done. */
  <T> T onLoop(Supplier<Future<T>> step) {
    Promise<T> done = Promise.promise();
    context.runOnContext(
        any -> Future.succeededFuture().compose(go -> step.get()).onComplete(done));
    return done.future().await();
  }

  Future<HttpClientRequest> open(String method, String uri) {
    return open(method, uri, "application/json");
  }

  private Future<HttpClientRequest> open(String method, String uri, String contentType) {
    return client.request(
        new RequestOptions()
            .setMethod(HttpMethod.valueOf(method))
            .setHost("127.0.0.1")
            .setPort(port)
            .setURI(uri)
            .addHeader("authorization", "Bearer " + token)
            .addHeader("content-type", contentType));
  }

  /** Blocks for the answer, or throws the server's refusal. The body may be null. */
  ObjectNode send(String method, String uri, JsonNode body) {
    return send(method, uri, method.equals("PATCH") ? MERGE : "application/json", body);
  }

  ObjectNode send(String method, String uri, String contentType, JsonNode body) {
    record Answer(int code, Buffer body) {}
    Buffer sent = body == null ? Buffer.buffer() : Buffer.buffer(JSON.writeValueAsBytes(body));
    Answer answer =
        onLoop(
            () ->
                open(method, uri, contentType)
                    .compose(request -> request.send(sent))
                    .compose(
                        response ->
                            response
                                .body()
                                .map(bytes -> new Answer(response.statusCode(), bytes))));
    if (answer.code() >= 300) {
      throw Refused.verbatim(answer.code(), answer.body().toString());
    }
    return (ObjectNode) JSON.readTree(answer.body().getBytes());
  }

  /** Merges into an object, unless it is gone. */
  void patch(Served kind, String namespace, String name, JsonNode patch) {
    try {
      send("PATCH", kind.backingPath(namespace) + "/" + name, patch);
    } catch (Refused refused) {
      if (refused.code != 404) {
        throw refused;
      }
    }
  }

  void createNamespace(String name) {
    send("POST", Served.NAMESPACE.backingPath(""), Served.NAMESPACE.named(name));
  }

  /** Polls, ever more slowly, until the condition holds or the thread is interrupted. */
  static void until(BooleanSupplier condition) {
    for (long millis = 5; !condition.getAsBoolean(); millis = Math.min(millis * 2, 200)) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException();
      }
    }
  }
}
