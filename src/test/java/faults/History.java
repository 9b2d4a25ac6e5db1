package faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.parsetools.RecordParser;
import java.util.Base64;
import kube.Json;
import testkit.KubernetesWorld;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Feeds a world's SubnetLeases to a {@link Checker} from etcd's own watch. Unlike the API server's,
 * it resumes after any restart without skipping a version.
 */
final class History implements AutoCloseable {
  private final Checker checker = new Checker();
  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private final HttpClientAgent client = vertx.createHttpClient();
  private final SocketAddress etcd;
  private final String prefix;
  private volatile long revision;

  /** Make it before the first lease. */
  History(KubernetesWorld world) {
    etcd = SocketAddress.domainSocketAddress(world.plane().etcdSocket().toString());
    prefix = "/registry/socialweb.computer/subnetleases/" + world.name();
    revision = call("kv/range", range()).at("/header/revision").asLong();
    vertx.runOnContext(started -> follow());
  }

  Checker checker() {
    return checker;
  }

  /** Whether the checker has seen the present version of each lease, and no lease that is gone. */
  boolean isCurrent() {
    JsonNode now = call("kv/range", range().put("keys_only", true));
    return now.path("count").asInt(0) == checker.shown().size()
        && now.path("kvs")
            .valueStream()
            .allMatch(kv -> kv.get("mod_revision").asLong() <= revision);
  }

  /** Discards the history that the checker has read. */
  void compact() {
    call("kv/compaction", Json.object().put("revision", revision));
  }

  private void follow() {
    ObjectNode request = Json.object();
    request.set("create_request", range().put("start_revision", revision + 1));
    post("watch", request)
        .compose(
            response -> {
              response.handler(RecordParser.newDelimited("\n", this::received));
              return response.end();
            })
        .onComplete(ended -> vertx.setTimer(100, id -> follow()));
  }

  private void received(Buffer line) {
    for (JsonNode event : Json.MAPPER.readTree(line.getBytes()).at("/result/events")) {
      String key = new String(decode(event.at("/kv/key")), UTF_8).substring(prefix.length());
      long at = event.at("/kv/mod_revision").asLong();
      if (event.path("type").asString("PUT").equals("DELETE")) {
        checker.delete(key);
      } else {
        checker.put(key, Json.MAPPER.readTree(decode(event.at("/kv/value"))), at);
      }
      revision = at;
    }
  }

  private ObjectNode range() {
    return Json.object()
        .put("key", prefix.getBytes(UTF_8))
        .put("range_end", (prefix + "~").getBytes(UTF_8));
  }

  private JsonNode call(String method, JsonNode request) {
    Promise<Buffer> answer = Promise.promise();
    vertx.runOnContext(
        started -> post(method, request).compose(HttpClientResponse::body).onComplete(answer));
    return Json.MAPPER.readTree(answer.future().await().getBytes());
  }

  private Future<HttpClientResponse> post(String method, JsonNode body) {
    return client
        .request(
            new RequestOptions()
                .setMethod(HttpMethod.POST)
                .setServer(etcd)
                .setHost("localhost")
                .setPort(2379)
                .setURI("/v3/" + method))
        .compose(request -> request.send(body.toString()));
  }

  private static byte[] decode(JsonNode text) {
    return Base64.getDecoder().decode(text.asString());
  }

  @Override
  public void close() {
    vertx.close().await();
  }
}
