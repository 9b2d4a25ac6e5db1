package web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.tracing.TracingPolicy;
import java.util.Optional;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import settings.Address;
import settings.Settings;

/** Serves the routes at {@code http.listen}. Each route's classes load with its first request. */
public final class WebVerticle extends VerticleBase {

  private static final int IDLE_SECONDS = 120;

  private final Settings settings;
  private final Meters meters;
  private final LiveRoutes page;
  private final Checks readiness;
  private final Checks liveness;
  private volatile @Nullable Integer port;

  public WebVerticle(
      Settings settings, Meters meters, LiveRoutes page, Checks readiness, Checks liveness) {
    this.liveness = liveness;
    this.settings = settings;
    this.meters = meters;
    this.page = page;
    this.readiness = readiness;
  }

  public Optional<Integer> port() {
    return Optional.ofNullable(port);
  }

  @Override
  public Future<?> start() {
    // A flood of scrapes, which anyone may send, must not keep the page from its thread.
    BoundedWorker scrapes = new BoundedWorker(vertx, page.name() + "-scrape");
    meters.observeApplication();
    Address address = requireNonNull(settings.http().listen());
    return vertx
        .createHttpServer(
            new HttpServerOptions()
                .setHttp2ClearTextEnabled(false)
                .setIdleTimeout(IDLE_SECONDS)
                .setTracingPolicy(TracingPolicy.IGNORE))
        .requestHandler(request -> HttpAnswer.respond(request, () -> route(request, scrapes)))
        .listen(address.port(), address.host())
        .onSuccess(server -> port = server.actualPort())
        .recover(
            failure ->
                Future.failedFuture(
                    "cannot listen on %s (%s); set http.listen to another address"
                        .formatted(address, failure.getMessage())));
  }

  private Future<HttpAnswer> route(HttpServerRequest request, BoundedWorker scrapes) {
    String path = requireNonNullElse(request.path(), "");
    MultiMap query = request.params();
    String[] parts = path.split("/", 3);
    String first = parts.length > 1 ? parts[1] : "";
    if (first.equals("healthz") || first.equals("readyz")) {
      Checks probe = first.equals("readyz") ? readiness : liveness;
      return Future.succeededFuture(probe.answer(parts.length > 2 ? parts[2] : "", query));
    } else if (path.equals("/metrics")) {
      return scrapes.answer(this::scrape);
    } else if (!Loopback.admits(
        request.remoteAddress().hostAddress(), request.authority(), request.headers())) {
      return Future.succeededFuture(
          HttpAnswer.text(
              403, "this names tenants, so it answers only on loopback; use a port-forward\n"));
    }
    return page.answer(path, query);
  }

  private HttpAnswer scrape() {
    return meters
        .scrape()
        .map(text -> new HttpAnswer(200, "text/plain; version=0.0.4", Buffer.buffer(text)))
        .orElseGet(
            () ->
                HttpAnswer.text(
                    404,
                    "no Prometheus registry: add micrometer-registry-prometheus, and if Vert.x has"
                        + " metrics enabled, give it one\n"));
  }
}
