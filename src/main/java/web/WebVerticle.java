package web;

import static java.util.Objects.requireNonNull;

import bus.Bus;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import settings.Address;
import settings.Settings;

/** Serves the routes at {@code http.listen}. */
public final class WebVerticle extends VerticleBase {
  private final Settings settings;
  private final Map<String, BooleanSupplier> readiness;
  private volatile @Nullable Integer port;

  /** The readiness checks are a live view, and safe to call from any thread. */
  public WebVerticle(
      Settings settings, Meters meters, Bus bus, Map<String, BooleanSupplier> readiness) {
    this.settings = settings;
    this.readiness = readiness;
  }

  public Optional<Integer> port() {
    return Optional.ofNullable(port);
  }

  @Override
  public Future<?> start() {
    Address address = requireNonNull(settings.http().listen());
    return vertx
        .createHttpServer()
        .requestHandler(
            request -> {
              boolean ok =
                  !request.path().equals("/readyz")
                      || readiness.values().stream().allMatch(BooleanSupplier::getAsBoolean);
              request.response().setStatusCode(ok ? 200 : 500).end(ok ? "ok" : "not ready");
            })
        .listen(address.port(), address.host())
        .onSuccess(server -> port = server.actualPort());
  }
}
