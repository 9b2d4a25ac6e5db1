package support;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.parsetools.RecordParser;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import plane.ControlPlane;

/**
 * An HTTP/1.1 proxy on loopback in front of a test's API server, which records requests and injects
 * faults. The first rule that matches a request decides its fate.
 */
public final class ApiProxy implements AutoCloseable {
  /** A request as the proxy saw it. */
  public record Seen(String method, String uri, String authorization, String body) {
    public boolean isWatch() {
      return uri.contains("watch=true");
    }

    public boolean isList() {
      // A list of one object only asks for the present version.
      return method.equals("GET") && uri.contains("limit=") && !uri.endsWith("limit=1");
    }

    public boolean isWrite() {
      return !method.equals("GET");
    }

    public boolean has(String part) {
      return uri.contains(part);
    }
  }

  /** What to do with a request: answer it, forward it now or later, or leave it hanging. */
  @FunctionalInterface
  public interface Fault {
    void inject(Passage passage);
  }

  private record Rule(Predicate<Seen> matches, Fault fault) {}

  /** One request on its way through. */
  public final class Passage {
    private final HttpServerRequest request;
    private final Seen seen;
    private volatile boolean silent;

    Passage(HttpServerRequest request, Seen seen) {
      this.request = request;
      this.seen = seen;
    }

    public void answer(int code, String body) {
      request.response().setStatusCode(code).end(body);
    }

    /** The same request with another body. */
    public Passage edited(java.util.function.UnaryOperator<String> edit) {
      return new Passage(
          request,
          new Seen(seen.method(), seen.uri(), seen.authorization(), edit.apply(seen.body())));
    }

    /** Forwards after a delay, even if the caller has given up by then. */
    public void forwardAfter(long millis) {
      vertx.setTimer(millis, id -> forward());
    }

    /** Forwards now, and holds back each step of the answer. */
    public void answerAfter(long millis) {
      forward(step -> vertx.setTimer(millis, id -> step.run()));
    }

    public void cut() {
      request.connection().close();
    }

    public void forward() {
      forward(Runnable::run);
    }

    /** Lets the server do it, then cuts the connection instead of answering. */
    public void loseReply() {
      forward(step -> cut());
    }

    /** Forwards, handing each step of the answer to an executor that may hold it back. */
    public void forward(java.util.concurrent.Executor steps) {
      RequestOptions options =
          new RequestOptions().setMethod(request.method()).setAbsoluteURI(upstream + seen.uri());
      options.setHeaders(
          io.vertx.core.MultiMap.caseInsensitiveMultiMap()
              .addAll(request.headers())
              .remove("host")
              .remove("content-length"));
      HttpServerResponse out = request.response();
      Consumer<Runnable> step =
          task ->
              steps.execute(
                  () -> {
                    if (!silent && !out.closed() && !out.ended()) {
                      task.run();
                    }
                  });
      client
          .request(options)
          .onSuccess(
              opened -> {
                if (out.closed()) {
                  leave(opened);
                } else {
                  out.closeHandler(closed -> leave(opened));
                }
              })
          .compose(opened -> opened.send(seen.body()))
          .onFailure(failure -> cut())
          .onSuccess(
              response -> {
                step.accept(
                    () ->
                        out.setStatusCode(response.statusCode())
                            .setChunked(true)
                            .putHeader(
                                "Retry-After",
                                requireNonNullElse(response.getHeader("Retry-After"), "0"))
                            .write(""));
                response.exceptionHandler(failure -> cut());
                String other = redirection.apply(seen);
                response.handler(
                    other == null
                        ? chunk -> step.accept(() -> out.write(chunk))
                        : RecordParser.newDelimited(
                            "\n",
                            line ->
                                step.accept(
                                    () ->
                                        out.write(
                                            line.toString().replace(upstream, other) + "\n"))));
                response.endHandler(
                    end ->
                        step.accept(
                            () -> {
                              watches.remove(this);
                              out.end();
                            }));
              });
    }

    private void leave(HttpClientRequest opened) {
      watches.remove(this);
      if (seen.isWatch()) {
        opened.reset();
      }
    }
  }

  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private final List<Rule> rules = new CopyOnWriteArrayList<>();
  private final Queue<Seen> log = new ConcurrentLinkedQueue<>();
  private final Set<Passage> watches = ConcurrentHashMap.newKeySet();
  private final BiFunction<String, String, Path> kubeconfigs;
  private final String upstream;
  private final HttpClientAgent client;
  private final int port;
  private volatile Function<Seen, String> redirection = seen -> null;

  public ApiProxy(ControlPlane plane) {
    this(
        "https://127.0.0.1:" + plane.port(),
        plane.certificates(),
        (user, url) ->
            plane.kubeconfig(user + "-" + URI.create(url).getPort() + ".kubeconfig", user, url));
  }

  /**
   * In front of any server.
   *
   * @param certificates the folder with its {@code apiserver.crt} and {@code apiserver.key}
   * @param kubeconfigs writes a user's kubeconfig for a URL
   */
  public ApiProxy(
      String upstream, Path certificates, BiFunction<String, String, Path> kubeconfigs) {
    this.upstream = upstream;
    this.kubeconfigs = kubeconfigs;
    String certificate = certificates.resolve("apiserver.crt").toString();
    String key = certificates.resolve("apiserver.key").toString();
    client =
        vertx.createHttpClient(
            new HttpClientOptions().setTrustOptions(new PemTrustOptions().addCertPath(certificate)),
            new PoolOptions().setHttp1MaxSize(1024));
    HttpServerOptions tls =
        new HttpServerOptions()
            .setSsl(true)
            .setKeyCertOptions(
                new io.vertx.core.net.PemKeyCertOptions().setCertPath(certificate).setKeyPath(key));
    port =
        vertx
            .createHttpServer(tls)
            .requestHandler(request -> request.body().onSuccess(body -> route(request, body)))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
  }

  public String url() {
    return "https://127.0.0.1:" + port;
  }

  /** A kubeconfig that goes through this proxy, as {@code operator} or {@code admin}. */
  public Path kubeconfig(String user) {
    return kubeconfigs.apply(user, url());
  }

  /** Adds a rule, and returns what removes it. */
  public Runnable when(Predicate<Seen> matches, Fault fault) {
    Rule rule = new Rule(matches, fault);
    rules.add(rule);
    return () -> rules.remove(rule);
  }

  /** Adds a rule for the next request that matches. */
  public void once(Predicate<Seen> matches, Fault fault) {
    AtomicBoolean armed = new AtomicBoolean(true);
    Predicate<Seen> first = matches.and(seen -> armed.getAndSet(false));
    when(
        first,
        passage -> {
          rules.removeIf(rule -> rule.matches().equals(first));
          fault.inject(passage);
        });
  }

  /** The requests so far that match. */
  public List<Seen> seen(Predicate<Seen> matches) {
    return log.stream().filter(matches).toList();
  }

  /** Forgets the requests so far, which a long run has no room for. */
  public void forgetSeen() {
    log.clear();
  }

  /** From now on, answers to such requests name another proxy where they named the server. */
  public void redirect(Predicate<Seen> matches, ApiProxy other) {
    redirection = seen -> matches.test(seen) ? other.url() : null;
  }

  public long openWatches(String part) {
    return watches.stream().filter(watch -> watch.seen.has(part)).count();
  }

  /** Cuts the open watches whose URI has this part. */
  public void cutWatches(String part) {
    watches.stream().filter(watch -> watch.seen.has(part)).forEach(Passage::cut);
  }

  /** Keeps those watches open, but passes nothing more. */
  public void silenceWatches(String part) {
    watches.stream().filter(watch -> watch.seen.has(part)).forEach(watch -> watch.silent = true);
  }

  private void route(HttpServerRequest request, Buffer body) {
    Seen seen =
        new Seen(
            request.method().name(),
            request.uri(),
            requireNonNullElse(request.getHeader("authorization"), ""),
            body.toString());
    log.add(seen);
    Passage passage = new Passage(request, seen);
    if (seen.isWatch()) {
      watches.add(passage);
      request.response().endHandler(end -> watches.remove(passage));
    }
    rules.stream()
        .filter(rule -> rule.matches().test(seen))
        .findFirst()
        .map(Rule::fault)
        .orElse(Passage::forward)
        .inject(passage);
  }

  @Override
  public void close() {
    vertx.close().await();
  }
}
