package openbao;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import kube.Workspace;
import openbao.client.BaoClient;
import openbao.client.BaoEndpoint;
import openbao.client.BaoSession;
import openbao.files.Authority;
import openbao.files.HostProfile;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.files.ServerRecord;
import openbao.spec.Declarations;
import openbao.spec.GuestRole;
import openbao.spec.ServerSpec;
import openbao.spec.SpecReader;
import openbao.sync.Sync;
import openbao.sync.SyncReport;
import openbao.sync.Unsealer;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import plane.Programs;
import plane.Server;
import settings.Address;
import settings.Settings;
import testkit.LoopGuard;
import testkit.World;
import util.Contexts;
import util.Json;

/**
 * A real server that runs on Tenure's files but with no operator, behind a proxy that records the
 * requests of {@link #client} and can answer in its place.
 */
public final class LocalServer implements AutoCloseable {
  /** Among the {@link #refusals}, an answer that never ends. */
  public static final int STALL = 0;

  /** Among the {@link #refusals}, an answer that is too large for the client. */
  public static final int FLOOD = 1;

  private static final HostProfile.Source PROFILES =
      new HostProfile.Source(
          Settings.defaults().with("openbao.executable", executable()).openbao());

  /** How many such answers are open. */
  public final AtomicInteger stalled = new AtomicInteger();

  public final ServerFiles files;
  public final Unsealer unsealer;

  public final List<String> requests = new CopyOnWriteArrayList<>();

  /** Statuses that the proxy gives by itself, by a request's method and path. */
  public final Map<String, Integer> refusals = new ConcurrentHashMap<>();

  /** How far a sync's clock is ahead of the server's. */
  public Duration clockAhead = Duration.ZERO;

  private final Vertx vertx = LoopGuard.newVertx();
  private final Context context = vertx.getOrCreateContext();
  private final Map<String, Object> verified = new HashMap<>();
  private final ServerConfig launch;
  private final HttpClientAgent upstream;
  private final int proxyPort;
  private @Nullable Server process;

  public BaoClient client;

  /** Whether a sync is told that another is waiting. */
  public boolean superseded;

  public LocalServer(Path directory) throws IOException {
    files = new ServerFiles(directory, vertx.createSharedWorkerExecutor("files"));
    unsealer = new Unsealer(files);
    ServerConfig.ListenPorts ports =
        new ServerConfig.ListenPorts(Server.freePort(), Server.freePort());
    HostProfile profile = profile();
    files.store(ServerRecord.create(files, "root:acme", profile, files.resolve("server.log")));
    launch =
        ServerConfig.prepare(
            files, plan("{tls: {clientCertOptional: true}}"), profile, ports, true, Instant.now());
    upstream =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setSsl(true)
                .setDefaultHost(ServerSpec.LOOPBACK)
                .setDefaultPort(ports.api())
                .setTrustOptions(
                    new PemTrustOptions().addCertValue(Buffer.buffer(launch.endpoint().caBundle())))
                .setKeyCertOptions(leaf(ServerFiles.CORE_LEAF)));
    proxyPort =
        vertx
            .createHttpServer(
                new HttpServerOptions().setSsl(true).setKeyCertOptions(leaf("tls/server")))
            .requestHandler(this::pass)
            .listen(0, ServerSpec.LOOPBACK)
            .await()
            .actualPort();
    client = client("{}");
  }

  private static HostProfile profile() throws IOException {
    try {
      return PROFILES.read("root:acme");
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
  }

  public static boolean isOpenBao() {
    return Programs.onPath("bao").isPresent();
  }

  public BaoEndpoint endpoint() {
    return launch.endpoint();
  }

  public Vertx vertx() {
    return vertx;
  }

  /** {@code bao} if it is on PATH, else Vault, whose API is close. */
  public static Path executable() {
    return Programs.onPath("bao").orElseGet(() -> Programs.find("vault", System.out::println));
  }

  /** What a spec declares. In it, {@code $issuer} is a JWT issuer on loopback that has no keys. */
  public Declarations declared(String spec) throws IOException {
    HttpServer issuer =
        vertx
            .createHttpServer()
            .requestHandler(
                request -> {
                  String self = "http://" + request.authority();
                  request
                      .response()
                      .putHeader("Content-Type", "application/json")
                      .end(Json.object().put("issuer", self).put("jwks_uri", self).toString());
                })
            .listen(0, ServerSpec.LOOPBACK)
            .await();
    String url = "http://127.0.0.1:" + issuer.actualPort();
    return plan(spec.replace("$issuer", url), url).declared();
  }

  /** Serves a JSON text under the server's own certificate, and gives the port. */
  public int serve(String json) throws IOException {
    return vertx
        .createHttpServer(
            new HttpServerOptions().setSsl(true).setKeyCertOptions(leaf("tls/server")))
        .requestHandler(
            request -> request.response().putHeader("Content-Type", "application/json").end(json))
        .listen(0, ServerSpec.LOOPBACK)
        .await()
        .actualPort();
  }

  public static ServerSpec plan(String spec, String... issuers) throws IOException {
    Settings settings =
        Settings.parse("openbao: {executable: '" + executable() + "', workspaces: ['root:*']}")
            .with("openbao.discoveryURLs", List.of(issuers));
    return new SpecReader(settings)
        .read(
            new Workspace("acme", "root:acme", true),
            "main",
            Admin.manifests("spec: " + spec).get(0).path("spec"));
  }

  /** A client through the proxy, under the given {@code openbao} settings. */
  public BaoClient client(String settings) {
    BaoEndpoint real = launch.endpoint();
    return new BaoClient(
        vertx,
        new BaoEndpoint(
            new Address(ServerSpec.LOOPBACK, proxyPort),
            real.caBundle(),
            real.certificate(),
            real.key()),
        Settings.parse("openbao: " + settings).openbao());
  }

  /** Starts the process, and waits until it answers. */
  public void start() {
    List<String> command = new ArrayList<>(List.of(executable().toString()));
    command.addAll(requireNonNull(launch.process().argv()));
    process = Server.start(command, files.resolve("server.log"), files.directory());
    untilItWorks(client::sealStatus);
  }

  /** Initialises and unseals it, and waits until it is active. */
  public void open() throws IOException {
    ServerSpec plan = plan("{}");
    assertThat(holds(() -> unsealer.init(client, plan, false, Unsealer.KeyState.NONE))).isTrue();
    unseal();
  }

  public void unseal() {
    run(() -> unsealer.unseal(client, false));
    untilItWorks(client::checkActive);
  }

  public void kill() {
    requireNonNull(process).kill();
  }

  public BaoUser user() {
    BaoEndpoint at = launch.endpoint();
    return BaoUser.of(vertx, at.url(), at.caBundle(), at.certificate(), at.key());
  }

  /** One sync, which is a full one or skips what is verified. */
  public SyncReport sync(String spec, @Nullable List<GuestRole> roles, boolean full)
      throws IOException {
    return sync(plan(spec).declared(), roles, full);
  }

  public SyncReport sync(Declarations declared, @Nullable List<GuestRole> roles, boolean full) {
    SyncReport report = new SyncReport();
    if (full) {
      verified.clear();
    }
    requests.clear();
    run(
        () ->
            BaoSession.run(
                client,
                session ->
                    new Sync(session, files, verified, report, Instant.now().plus(clockAhead))
                        .run(
                            declared,
                            roles == null ? null : new Sync.Guests(roles, Set.of()),
                            () -> superseded)));
    return report;
  }

  /** Runs work on an event loop, as a controller would, and waits for it. */
  public <T> T run(Supplier<Uni<T>> work) {
    return Uni.createFrom()
        .deferred(work::get)
        .runSubscriptionOn(task -> Contexts.later(context, task))
        .await()
        .atMost(Duration.ofMinutes(2));
  }

  public boolean holds(Supplier<Uni<Boolean>> question) {
    return run(question);
  }

  private <T> void untilItWorks(Supplier<Uni<T>> call) {
    Supplier<Uni<String>> problem =
        () -> call.get().replaceWith("").onFailure().recoverWithItem(Throwable::toString);
    World.eventually(() -> assertThat(this.<String>run(problem)).isEmpty());
  }

  private PemKeyCertOptions leaf(String folder) throws IOException {
    return new PemKeyCertOptions()
        .setCertValue(Buffer.buffer(files.read(Authority.certificate(folder))))
        .setKeyValue(Buffer.buffer(files.read(Authority.key(folder))));
  }

  private void pass(HttpServerRequest request) {
    String line = request.method() + " " + request.path().substring("/v1/".length());
    requests.add(line);
    Integer refusal = refusals.get(line);
    if (refusal != null && refusal == STALL) {
      stalled.incrementAndGet();
      request
          .response()
          .closeHandler(closed -> stalled.decrementAndGet())
          .setChunked(true)
          .write("{");
      return;
    } else if (refusal != null && refusal == FLOOD) {
      request.response().end("[" + "0,".repeat(2 << 20) + "0]");
      return;
    } else if (refusal != null) {
      request.response().setStatusCode(refusal).end();
      return;
    }
    request
        .body()
        .compose(
            body ->
                upstream
                    .request(request.method(), request.uri())
                    .compose(
                        out -> {
                          out.headers().setAll(request.headers());
                          return out.send(body)
                              .compose(
                                  in -> {
                                    request.response().setStatusCode(in.statusCode());
                                    return in.body();
                                  });
                        }))
        .onComplete(body -> request.response().end(body), failure -> request.connection().close());
  }

  @Override
  public void close() {
    if (process != null) {
      process.kill();
    }
    vertx.close().await();
    LoopGuard.check();
  }
}
