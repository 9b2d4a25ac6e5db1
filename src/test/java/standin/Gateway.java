package standin;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Predicate;
import plane.ControlPlane;
import plane.Server;
import tools.jackson.databind.node.ObjectNode;

/** The stand-in's ports: one for the base and one per shard. It also injects faults. */
final class Gateway {
  /** An error that answers the calls that match, given as {@code METHOD url}. */
  record Fault(Predicate<String> matches, Refused answer, int retryAfterSeconds) {}

  /** Added to a shard's number, it stands for the shard's second port. */
  private static final int SECOND = 10;

  final List<Fault> faults = new CopyOnWriteArrayList<>();

  /** The calls of everyone but the administrator, as {@code METHOD url}. */
  final Queue<String> log = new ConcurrentLinkedQueue<>();

  /** Their open connections. */
  final Set<HttpConnection> connections = ConcurrentHashMap.newKeySet();

  /** The shards that give out another address. The old one still answers. */
  private final Set<Integer> renamed = ConcurrentHashMap.newKeySet();

  private final Map<Integer, HttpServer> servers = new ConcurrentHashMap<>();
  private final Map<Integer, Integer> ports = new ConcurrentHashMap<>();
  private final Map<String, Instant> notBefore = new ConcurrentHashMap<>();
  private final ExecutorService handlers = Executors.newCachedThreadPool(StandIn::daemon);
  private final Vertx vertx;
  private final Backing backing;
  private final Routes routes;
  private final Storage storage;
  private final Watches watches;
  private final Consumer<String> flag;
  private final HttpServerOptions options;
  private final Map<String, String> users;

  Gateway(
      Vertx vertx,
      ControlPlane plane,
      Backing backing,
      Routes routes,
      Storage storage,
      Watches watches,
      Consumer<String> flag) {
    this.vertx = vertx;
    this.backing = backing;
    this.routes = routes;
    this.storage = storage;
    this.watches = watches;
    this.flag = flag;
    users =
        Map.of(
            "Bearer " + plane.token("admin"), Routes.ADMIN,
            "Bearer " + plane.token("operator"), "user",
            "Bearer " + plane.token("tenant"), "tenant");
    options =
        new HttpServerOptions()
            .setSsl(true)
            .setUseAlpn(true)
            .setKeyCertOptions(
                new PemKeyCertOptions()
                    .setCertPath(plane.certificates().resolve("apiserver.crt").toString())
                    .setKeyPath(plane.certificates().resolve("apiserver.key").toString()));
    options.getInitialSettings().setMaxConcurrentStreams(1000);
    // Cancelled watches are routine, not a flood.
    options.setHttp2RstFloodMaxRstFramePerWindow(1_000_000);
  }

  String url(int shard) {
    return "https://127.0.0.1:" + ports.get(renamed.contains(shard) ? shard + SECOND : shard);
  }

  void rename(int shard) {
    start(shard + SECOND);
    renamed.add(shard);
  }

  /** Opens the port of a shard or of the base, unless it is open. */
  void start(int shard) {
    int port = ports.computeIfAbsent(shard, any -> Server.freePort());
    servers.computeIfAbsent(
        shard,
        any ->
            backing.onLoop(
                () ->
                    vertx
                        .createHttpServer(options)
                        .exceptionHandler(failure -> {})
                        .requestHandler(request -> receive(shard % SECOND, request))
                        .listen(port, "127.0.0.1")));
  }

  void stop(int shard) {
    servers.remove(shard).close().await();
  }

  void reset() {
    renamed.clear();
    faults.clear();
    log.clear();
    notBefore.clear();
  }

  private void receive(int shard, HttpServerRequest request) {
    String token = requireNonNullElse(request.getHeader("authorization"), "");
    String user =
        token.startsWith("Bearer " + Routes.ACCOUNT)
            ? token.substring("Bearer ".length())
            : users.get(token);
    HttpConnection connection = request.connection();
    if (!Routes.ADMIN.equals(user) && connections.add(connection)) {
      connection.closeHandler(any -> connections.remove(connection));
    }
    request.body().onSuccess(body -> handlers.execute(() -> answer(shard, user, request, body)));
  }

  private void answer(int shard, String user, HttpServerRequest request, Buffer body) {
    try {
      Refused.unless(user != null, 401, "Unauthorized");
      if (!user.equals(Routes.ADMIN)) {
        inject(request);
      }
      ObjectNode sent =
          body.length() > 0 && Backing.JSON.readTree(body.getBytes()) instanceof ObjectNode object
              ? object
              : Backing.object();
      Optional<ObjectNode> discovery =
          routes
              .discover(request.path())
              .or(() -> routes.virtualKind(user, request.method().name(), request.path(), sent));
      if (discovery.isPresent()) {
        reply(request, 200, discovery.get().toString());
        return;
      }
      Map<String, String> query = new HashMap<>();
      request.params().forEach(query::put);
      Routed call = routes.route(shard, user, request.method().name(), request.path(), query);
      Refused.unless(servers.containsKey(call.shard()), 503, "the shard is unreachable");
      if (call.verb().equals("watch")) {
        watches.relay(call, request, storage);
        return;
      }
      String type = requireNonNullElse(request.getHeader("content-type"), "");
      String result = storage.handle(call, type, sent).toString();
      reply(request, call.verb().equals("create") ? 201 : 200, result);
    } catch (Refused refused) {
      reply(request, refused.code, refused.body);
    } catch (Exception e) {
      reply(request, 500, "the stand-in failed: " + e);
    }
  }

  private void inject(HttpServerRequest request) {
    String call = request.method() + " " + request.absoluteURI();
    log.add(call);
    Instant earliest = notBefore.remove(call);
    if (earliest != null && Instant.now().isBefore(earliest)) {
      flag.accept("a retry before Retry-After: " + call);
    }
    for (Fault fault : faults) {
      if (fault.matches().test(call)) {
        if (fault.retryAfterSeconds() > 0) {
          request.response().putHeader("Retry-After", "" + fault.retryAfterSeconds());
          notBefore.put(call, Instant.now().plusSeconds(fault.retryAfterSeconds()));
        }
        throw fault.answer();
      }
    }
  }

  private static void reply(HttpServerRequest request, int code, String body) {
    if (!request.response().closed()) {
      String type = body.startsWith("{") ? "application/json" : "text/plain";
      request.response().setStatusCode(code).putHeader("content-type", type).end(body);
    }
  }
}
