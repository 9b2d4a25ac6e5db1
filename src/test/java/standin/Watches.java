package standin;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.parsetools.RecordParser;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The open watches. Each relays one watch of the backing server, on the event loop. */
final class Watches {
  /** One open watch. */
  final class Relay {
    final Routed call;
    final String uri;
    private final HttpServerRequest request;
    private final HttpServerResponse out;
    private String version;

    private Relay(Routed call, HttpServerRequest request) {
      this.call = call;
      this.request = request;
      uri = request.absoluteURI();
      out = request.response();
      version = call.query().getOrDefault("resourceVersion", "");
    }

    void end() {
      if (open.remove(this)) {
        out.end();
      }
    }

    boolean isCancelled() {
      return call.cluster() == null && tenancy.isAnyInactive(call.shard());
    }

    void cut() {
      request.connection().close();
    }

    void expire() {
      send("ERROR", Refused.statusOf(410, "too old resource version"));
      end();
    }

    void bookmark() {
      ObjectNode object = Backing.object().put("kind", call.kind().kind());
      object.putObject("metadata").put("resourceVersion", version);
      send("BOOKMARK", object);
    }

    private void send(String type, JsonNode object) {
      if (open.contains(this)) {
        version = object.at("/metadata/resourceVersion").asString(version);
        out.write(Backing.object().put("type", type).set("object", object) + "\n");
      }
    }

    private void pass(Buffer line, Storage storage) {
      JsonNode event = Backing.JSON.readTree(line.getBytes());
      String type = event.path("type").asString();
      ObjectNode object = (ObjectNode) event.path("object");
      if (type.equals("ERROR") || type.equals("BOOKMARK")) {
        send(type, Storage.withShardVersion(call, object));
      } else if (storage.shows(call, object)) {
        send(type, storage.outward(call, object));
      }
    }

    private void stream(HttpClientResponse upstream, Storage storage) {
      Runnable leave = () -> upstream.request().reset();
      upstream.exceptionHandler(failure -> end());
      if (isCancelled()) {
        out.end();
        leave.run();
      } else if (out.closed()) {
        leave.run();
      } else if (upstream.statusCode() != 200) {
        out.setStatusCode(upstream.statusCode());
        upstream.body().onSuccess(out::end);
      } else {
        open.add(this);
        Handler<Void> over =
            any -> {
              open.remove(this);
              leave.run();
            };
        out.closeHandler(over).endHandler(over).exceptionHandler(failure -> over.handle(null));
        out.setChunked(true).writeHead();
        upstream.handler(RecordParser.newDelimited("\n", line -> pass(line, storage)));
        upstream.endHandler(any -> end());
      }
    }
  }

  private final Backing backing;
  private final Tenancy tenancy;
  private final Set<Relay> open = ConcurrentHashMap.newKeySet();

  Watches(Backing backing, Tenancy tenancy) {
    this.tenancy = tenancy;
    this.backing = backing;
  }

  /** Blocks until the backing server has answered. */
  void relay(Routed call, HttpServerRequest request, Storage storage) {
    String uri = storage.listUri(call, new HashMap<>(call.query()));
    backing.onLoop(
        () ->
            backing
                .open("GET", uri)
                .compose(opened -> opened.exceptionHandler(failure -> {}).send())
                .onSuccess(upstream -> new Relay(call, request).stream(upstream, storage)));
  }

  List<String> uris() {
    return open.stream().map(relay -> relay.uri).toList();
  }

  void each(Predicate<Relay> which, Consumer<Relay> action) {
    backing.onLoop(
        () -> {
          List.copyOf(open).stream().filter(which).forEach(action);
          return Future.succeededFuture();
        });
  }
}
