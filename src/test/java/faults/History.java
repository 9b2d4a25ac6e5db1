package faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.parsetools.RecordParser;
import java.util.Base64;
import plane.ControlPlane;
import support.Etcd;
import testkit.KubernetesWorld;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * Feeds leases to a {@link Checker} from etcd's own watch. Unlike the API server's, it resumes
 * after any restart without skipping a version. What the host holds is put into the same history,
 * under a key that no API server reads.
 */
final class History implements AutoCloseable {
  private static final String GROUP = "/registry/socialweb.computer/";
  private static final String HOST = "held-by-the-host/";

  private final Checker checker = new Checker();
  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private final Context context = vertx.getOrCreateContext();
  private final Etcd etcd;
  private final String prefix;
  private volatile long revision;

  /** Counts restores, so that a watch of an earlier history ends. */
  private volatile int life;

  /** Of one world's subnet leases, on a control plane that others share. */
  History(KubernetesWorld world) {
    this(world.plane(), GROUP + "subnetleases/" + world.name());
  }

  /** Of all leases. */
  History(ControlPlane plane) {
    this(plane, GROUP);
  }

  private History(ControlPlane plane, String prefix) {
    etcd = new Etcd(context, plane);
    this.prefix = prefix;
    startOver();
  }

  Checker checker() {
    return checker;
  }

  /** Call before etcd is restored. */
  void suspend() {
    life++;
  }

  /** Takes what etcd holds now as the start of history. */
  void startOver() {
    int own = ++life;
    forgetHost();
    JsonNode now = etcd.call("kv/range", Etcd.range(prefix));
    checker.clear();
    now.path("kvs").forEach(this::put);
    revision = now.at("/header/revision").asLong();
    context.runOnContext(started -> follow(own));
  }

  /** Notes that the host has been given a value or, with none, is about to release it. */
  void hostHolds(String key, String value) {
    ObjectNode request = Json.object().put("key", (GROUP + HOST + key).getBytes(UTF_8));
    etcd.call(
        value.isEmpty() ? "kv/deleterange" : "kv/put",
        value.isEmpty() ? request : request.put("value", value.getBytes(UTF_8)));
  }

  void forgetHost() {
    etcd.call("kv/deleterange", Etcd.range(GROUP + HOST));
  }

  /** Whether the checker has seen the present version of each lease, and no lease that is gone. */
  boolean isCurrent() {
    JsonNode now = etcd.call("kv/range", Etcd.range(prefix).put("keys_only", true));
    return now.path("kvs").valueStream().filter(kv -> !isPool(decode(kv.path("key")))).count()
            == checker.size()
        && now.path("kvs")
            .valueStream()
            .allMatch(kv -> kv.get("mod_revision").asLong() <= revision);
  }

  /** Discards the history that the checker has read. */
  void compact() {
    etcd.call("kv/compaction", Json.object().put("revision", revision));
  }

  private void follow(int own) {
    ObjectNode request = Json.object();
    request.set("create_request", Etcd.range(prefix).put("start_revision", revision + 1));
    if (own == life) {
      etcd.post("watch", request)
          .compose(
              response -> {
                response.handler(RecordParser.newDelimited("\n", line -> received(line, own)));
                return response.end();
              })
          .onComplete(ended -> vertx.setTimer(100, id -> follow(own)));
    }
  }

  private void received(Buffer line, int own) {
    for (JsonNode event : Json.MAPPER.readTree(line.getBytes()).at("/result/events")) {
      if (own != life) {
        return;
      } else if (event.path("type").asString("PUT").equals("DELETE")) {
        checker.delete(decode(event.at("/kv/key")).substring(GROUP.length()));
      } else {
        put(event.path("kv"));
      }
      revision = event.at("/kv/mod_revision").asLong();
    }
  }

  private void put(JsonNode stored) {
    String key = decode(stored.path("key")).substring(GROUP.length());
    String value = decode(stored.path("value"));
    long at = stored.path("mod_revision").asLong();
    if (key.startsWith(HOST)) {
      checker.putHost(key, value, at);
    } else if (!isPool(key)) {
      checker.put(key, Json.MAPPER.readTree(value), at);
    }
  }

  private static boolean isPool(String key) {
    return key.contains("subnetpools/");
  }

  private static String decode(JsonNode text) {
    return new String(Base64.getDecoder().decode(text.asString()), UTF_8);
  }

  @Override
  public void close() {
    life++;
    vertx.close().await();
  }
}
