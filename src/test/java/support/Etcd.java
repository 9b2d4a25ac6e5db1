package support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.time.Duration;
import plane.ControlPlane;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Calls to the etcd of a control plane, past its API server. */
public final class Etcd {
  private final Context context;
  private final HttpClientAgent client;
  private final SocketAddress socket;

  public Etcd(Context context, ControlPlane plane) {
    this.context = context;
    client = context.owner().createHttpClient();
    socket = SocketAddress.domainSocketAddress(plane.etcdSocket().toString());
  }

  /** The request for all keys that start with a prefix. */
  public static ObjectNode range(String from) {
    return Json.object()
        .put("key", from.getBytes(UTF_8))
        .put("range_end", (from + "~").getBytes(UTF_8));
  }

  /** Blocks for the answer. The call must be safe to repeat, which it is while etcd restarts. */
  public JsonNode call(String method, JsonNode request) {
    return await()
        .atMost(World.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInSameThread()
        .ignoreExceptions()
        .until(
            () -> {
              Promise<Buffer> answer = Promise.promise();
              context.runOnContext(
                  started ->
                      post(method, request).compose(HttpClientResponse::body).onComplete(answer));
              return Json.MAPPER.readTree(answer.future().await().getBytes());
            },
            answer -> answer.has("header") || method.endsWith("compaction"));
  }

  public Future<HttpClientResponse> post(String method, JsonNode body) {
    return client
        .request(
            new RequestOptions()
                .setMethod(HttpMethod.POST)
                .setServer(socket)
                .setHost("localhost")
                .setPort(2379)
                .setURI("/v3/" + method))
        .compose(request -> request.send(body.toString()));
  }
}
