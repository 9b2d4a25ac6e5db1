package kube.client;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import kube.ApiException;
import org.jspecify.annotations.Nullable;
import util.Contexts;
import util.Json;
import util.Urls;
import util.VertxInternals;

/**
 * Non-blocking calls to API servers, over HTTP/2 where it is offered. Every call has a deadline, is
 * stopped when its {@code Uni} is cancelled, and answers on the context that subscribed.
 */
public final class ApiClient {
  private static final String JSON = "application/json";
  private static final String MERGE_PATCH = "application/merge-patch+json";
  private static final String METADATA =
      "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata";
  private static final String METADATA_LIST = METADATA + "List," + JSON;
  private static final int MAX_RETRIES = 4;
  private static final int MAX_WAITING = 20_000;

  /** Told of each answer, on the caller's context. The code is 0 if none came. */
  @FunctionalInterface
  public interface Listener {
    void answered(String method, String host, int code);
  }

  /** A complete list, and the version to watch from. */
  public record Listing(List<ObjectVersion> items, String version) {}

  private final Vertx vertx;
  private final Duration deadline;
  private final Credentials credentials;
  private final Listener listener;
  private final HttpClientAgent calls;

  /** Watches have connections of their own, so that they and calls never starve each other. */
  private final HttpClientAgent watches;

  /** A pool that prefers HTTP/2 leaves requests waiting when it gets HTTP/1.1, so it is avoided. */
  private final HttpClientAgent http1;

  /**
   * Calls in the home namespace have their own too, so that no tenant's can queue ahead of them.
   */
  private final HttpClientAgent homeCalls;

  private volatile @Nullable String home;
  private final Set<String> http1Hosts = ConcurrentHashMap.newKeySet();

  public ApiClient(
      Vertx vertx,
      Connection connection,
      WorkerExecutor worker,
      Duration deadline,
      Listener listener) {
    this.vertx = vertx;
    this.deadline = deadline;
    this.listener = listener;
    boolean tls = connection.server().startsWith("https:");
    calls = newClient(vertx, connection, tls ? HttpVersion.HTTP_2 : HttpVersion.HTTP_1_1, 32);
    homeCalls = newClient(vertx, connection, tls ? HttpVersion.HTTP_2 : HttpVersion.HTTP_1_1, 64);
    watches = newClient(vertx, connection, HttpVersion.HTTP_2, 4096);
    http1 = newClient(vertx, connection, HttpVersion.HTTP_1_1, 4096);
    credentials = new Credentials(connection, worker, this::useCertificate);
  }

  private static HttpClientAgent newClient(
      Vertx vertx, Connection connection, HttpVersion version, int http1Size) {
    HttpClientOptions options =
        new HttpClientOptions()
            .setProtocolVersion(version)
            .setUseAlpn(true)
            .setTrustAll(connection.tls().isTrustAll())
            .setTrustOptions(connection.tls().getTrustOptions())
            .setKeyCertOptions(connection.tls().getKeyCertOptions())
            .setVerifyHost(!connection.tls().getHostnameVerificationAlgorithm().isEmpty())
            .setTcpKeepAlive(true)
            .setHttp2ConnectionWindowSize(8 << 20);
    if (OpenSSLEngineOptions.isAvailable()) {
      // Without the optimising compiler, the JDK's AES-GCM takes a sixth of the operator's CPU.
      options.setSslEngineOptions(new OpenSSLEngineOptions());
    }
    options.getInitialSettings().setInitialWindowSize(2 << 20);
    PoolOptions pool =
        new PoolOptions()
            .setHttp1MaxSize(http1Size)
            .setHttp2MaxSize(1)
            .setMaxWaitQueueSize(MAX_WAITING);
    return vertx
        .httpClientBuilder()
        .with(options)
        .with(pool)
        .withConnectHandler(ApiClient::prepare)
        .build();
  }

  private static void prepare(HttpConnection opened) {
    // A broken connection fails its requests, which is report enough.
    opened.exceptionHandler(broken -> {});
    VertxInternals.consolidateFlushes(opened);
  }

  private void useCertificate(Connection fresh) {
    List.of(calls, homeCalls, watches, http1)
        .forEach(client -> client.updateSSLOptions(fresh.tls(), true));
  }

  /** The server's URL from the kubeconfig. */
  public String server() {
    return credentials.current().server();
  }

  /** Reads one object. Its absence is a result; a kind or path that is unknown is a failure. */
  public Uni<Optional<ObjectVersion>> get(String collection, String name, Keying keying) {
    if (!Urls.isName(name)) {
      return Uni.createFrom().item(Optional.empty());
    }
    return send(HttpMethod.GET, collection + "/" + Urls.segment(name), null)
        .map(body -> Optional.of(ObjectScanner.object(body, keying)))
        .onFailure(failure -> ApiException.isGone(failure, name))
        .recoverWithItem(Optional.empty());
  }

  /** Sends a write and returns the object that it left. PATCH is a merge patch. */
  public Uni<ObjectVersion> write(HttpMethod method, String url, Object body, Keying keying) {
    return send(method, url, Json.bytes(body)).map(answer -> ObjectScanner.object(answer, keying));
  }

  /** Reads every page of a consistent list. Any page's failure fails it all. */
  public Uni<Listing> list(String collection, Keying keying) {
    return Uni.createFrom()
        .deferred(
            () -> {
              List<ObjectVersion> items = new ArrayList<>();
              return list(collection, keying, false, items::add).map(at -> new Listing(items, at));
            });
  }

  /** The same, but it hands out each object and keeps none. It answers with the list's version. */
  public Uni<String> list(
      String collection, Keying keying, boolean metadataOnly, Consumer<ObjectVersion> each) {
    String accept = metadataOnly ? METADATA_LIST : JSON;
    Pager.Source pages = (query, most) -> read(withQuery(collection, query), accept, most);
    return Uni.createFrom().deferred(() -> new Pager(pages, keying, each).read());
  }

  /** The version that a list of the collection would have now. */
  public Uni<String> version(String collection) {
    return read(withQuery(collection, "limit=1"), METADATA_LIST, Exchange.MAX_BODY)
        .map(body -> ObjectScanner.page(body, Keying.VERBATIM, item -> {}).version());
  }

  private Uni<byte[]> read(String url, String accept, int maxBytes) {
    return start(new Message(HttpMethod.GET, url, accept, null, null, deadline, maxBytes));
  }

  private Uni<byte[]> start(Message message) {
    return Uni.createFrom().emitter(emitter -> new Call(message, emitter).start());
  }

  /** Sends any call, and returns the body of a 2xx answer or fails with {@link ApiException}. */
  public Uni<byte[]> send(HttpMethod method, String url, byte @Nullable [] body) {
    return start(new Message(method, url, JSON, body, null, deadline, Exchange.MAX_BODY));
  }

  /** Streams a watch's bytes until the server ends it, or it has been open too long. */
  public Uni<byte[]> watch(
      String collection,
      String version,
      boolean metadataOnly,
      Duration duration,
      Consumer<Buffer> sink) {
    String query =
        "watch=true&allowWatchBookmarks=true&timeoutSeconds="
            + duration.toSeconds()
            + "&resourceVersion="
            + Urls.escape(version);
    String url = withQuery(collection, query);
    Duration limit = duration.plus(duration.dividedBy(4)).plusSeconds(1);
    String accept = metadataOnly ? METADATA + "," + JSON : JSON;
    return start(new Message(HttpMethod.GET, url, accept, null, sink, limit, Exchange.MAX_BODY));
  }

  public Future<Void> close() {
    return Future.join(calls.close(), homeCalls.close(), watches.close(), http1.close()).mapEmpty();
  }

  public void setHome(String namespace) {
    home = "/namespaces/" + namespace + "/";
  }

  private HttpClientAgent clientFor(Message message, String host) {
    if (http1Hosts.contains(host)) {
      return http1;
    } else if (message.sink() != null) {
      return watches;
    }
    String part = home;
    String url = message.url();
    return part != null && url.contains(part) && !url.contains("/services/apiexport/")
        ? homeCalls
        : calls;
  }

  private static String withQuery(String url, String query) {
    return url + (url.indexOf('?') < 0 ? "?" : "&") + query;
  }

  /**
   * What to send, and what to do with the answer.
   *
   * @param sink takes a good answer's bytes as they come; without one they are collected
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Message(
      HttpMethod method,
      String url,
      String accept,
      byte @Nullable [] body,
      @Nullable Consumer<Buffer> sink,
      Duration deadline,
      int maxBytes) {}

  /** One call, repeated only where the server says that it did nothing: 401 and Retry-After. */
  private final class Call {
    private final Context context = vertx.getOrCreateContext();
    private final Message message;
    private final HttpMethod method;
    private final UniEmitter<? super byte[]> emitter;
    private @Nullable Exchange exchange;
    private long pause = -1;
    private int retries;
    private volatile boolean over;

    Call(Message message, UniEmitter<? super byte[]> emitter) {
      this.message = message;
      method = message.method();
      this.emitter = emitter;
    }

    void start() {
      emitter.onTermination(this::terminated);
      Contexts.run(context, this::attempt);
    }

    private void terminated() {
      if (!over) {
        over = true;
        Contexts.run(
            context,
            () -> {
              vertx.cancelTimer(pause);
              if (exchange != null) {
                exchange.cancel();
              }
            });
      }
    }

    private void attempt() {
      if (over) {
        return;
      }
      Connection connection = credentials.current();
      RequestOptions options =
          new RequestOptions()
              .setMethod(method)
              .setAbsoluteURI(message.url())
              .addHeader("accept", message.accept())
              .addHeader("user-agent", "tenure");
      connection.headers().forEach(options.getHeaders()::add);
      if (message.body() != null) {
        options.addHeader("content-type", method.equals(HttpMethod.PATCH) ? MERGE_PATCH : JSON);
      }
      String host = options.getHost() + ":" + options.getPort();
      Exchange current = new Exchange(vertx, message);
      exchange = current;
      current
          .send(clientFor(message, host), options)
          .onComplete(
              answer -> {
                if (current.usedHttp1()) {
                  http1Hosts.add(host);
                }
                listener.answered(method.name(), host, method.equals(HttpMethod.POST) ? 201 : 200);
                over = true;
                emitter.complete(answer);
              },
              failure -> {
                if (failure instanceof ApiException refusal) {
                  failed(refusal, connection, host);
                } else {
                  emitter.fail(failure);
                }
              });
    }

    private void failed(ApiException failure, Connection used, String host) {
      if (over) {
        return;
      }
      listener.answered(method.name(), host, failure.code());
      Duration wait = failure.retryAfter();
      boolean mayRetry = retries++ < MAX_RETRIES;
      if (mayRetry && failure.code() == 401) {
        credentials
            .refresh()
            .onComplete(
                fresh -> {
                  if (fresh.headers().equals(used.headers())) {
                    emitter.fail(failure);
                  } else {
                    attempt();
                  }
                },
                closed -> emitter.fail(failure));
      } else if (mayRetry && !wait.isZero() && wait.multipliedBy(retries).compareTo(deadline) < 0) {
        pause = vertx.setTimer(wait.toMillis(), id -> attempt());
      } else {
        over = true;
        emitter.fail(failure);
      }
    }
  }
}
