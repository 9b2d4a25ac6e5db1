package verticles;

import static java.util.Objects.requireNonNull;

import bus.Leases;
import bus.transport.Bus;
import bus.transport.BusLeases;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kube.client.Connection;
import org.jspecify.annotations.Nullable;
import runtime.Clock;
import runtime.ControllerBuilder;
import runtime.engine.Registration;
import runtime.engine.RegistrationBuilder;
import settings.Settings;

/**
 * Tenure as a verticle. Register controllers, then deploy it on the {@code Vertx} you already have:
 *
 * <pre>{@code
 * Tenure tenure = new Tenure(vertx, Settings.defaults());
 * tenure.controller("greeting", Greeting.class).export("greetings").reconcile(this::greet);
 * vertx.deployVerticle(tenure);
 * }</pre>
 *
 * <p>Deployment succeeds once the kubeconfig is read; whatever can heal after that is retried, and
 * {@link #ready} says when all is loaded. Undeploying leaves nothing behind, and it may be deployed
 * again. Set it up from one thread, while it is not deployed.
 */
public final class Tenure extends VerticleBase {
  private final Vertx host;
  private final Settings settings;
  private final String name;
  private final Bus bus;
  private final Leases leases;
  private final Map<String, Registration<?>> controllers = new LinkedHashMap<>();
  private @Nullable Path kubeconfig;
  private Clock clock = Clock.SYSTEM;
  private volatile @Nullable Operator operator;

  /** An instance named {@code tenure}. */
  public Tenure(Vertx vertx, Settings settings) {
    this(vertx, settings, "tenure");
  }

  /** The name prefixes event-bus addresses and threads; instances in one Vert.x need their own. */
  public Tenure(Vertx vertx, Settings settings, String name) {
    this.host = requireNonNull(vertx, "Tenure needs a Vertx");
    this.settings = requireNonNull(settings, "Tenure needs settings");
    this.name = name;
    bus = new Bus(vertx, name, settings.timeouts().run());
    leases = new BusLeases(bus);
  }

  /** Uses this file instead of {@code KUBECONFIG}, {@code ~/.kube/config} or the pod's account. */
  public Tenure kubeconfig(Path file) {
    kubeconfig = file;
    return this;
  }

  /** Schedules controllers by another clock, such as a test's. */
  public Tenure clock(Clock other) {
    clock = other;
    return this;
  }

  /** Starts describing a controller of a kind; its {@code reconcile} method registers it. */
  public <T extends HasMetadata> ControllerBuilder<T> controller(
      String controllerName, Class<T> type) {
    return new RegistrationBuilder<>(controllerName, type, this::register);
  }

  /** The client for host-side subnets and ports. It works while Tenure is deployed. */
  public Leases leases() {
    return leases;
  }

  /** Whether it is deployed, and the ledger and every controller's caches are loaded. */
  public boolean ready() {
    Operator running = operator;
    return running != null && running.ready();
  }

  /** The port that {@code http.listen} was bound to, if that is set and Tenure is deployed. */
  public Optional<Integer> httpPort() {
    return Optional.ofNullable(operator).flatMap(Operator::httpPort);
  }

  @Override
  public Future<?> start() {
    if (!vertx.equals(host) || operator != null) {
      return Future.failedFuture("Tenure " + name + " is deployed once, on the Vertx it was given");
    }
    if (!context.isEventLoopContext()) {
      return Future.failedFuture("Tenure " + name + " needs an event loop; set no threading model");
    }
    try {
      bus.open();
    } catch (IllegalStateException taken) {
      return Future.failedFuture("a Tenure named " + name + " is deployed already; name this one");
    }
    WorkerExecutor worker = vertx.createSharedWorkerExecutor(name + "-worker", 4);
    return worker
        .executeBlocking(() -> Connection.load(kubeconfig))
        .compose(
            connection -> {
              Operator started =
                  new Operator(context, name, settings, connection, worker, bus, clock);
              operator = started;
              return started.start(List.copyOf(controllers.values()));
            })
        .recover(failure -> stop().transform(stopped -> Future.failedFuture(failure)));
  }

  @Override
  public Future<?> stop() {
    Operator running = operator;
    operator = null;
    return (running == null ? Future.succeededFuture() : running.stop())
        .andThen(stopped -> bus.close());
  }

  private void register(Registration<?> controller) {
    boolean builtIn =
        settings.controllers().stream()
            .anyMatch(own -> own.controllerName().equals(controller.name()));
    if (operator != null) {
      throw new IllegalArgumentException("Tenure is deployed already; register it first");
    } else if (builtIn || controllers.putIfAbsent(controller.name(), controller) != null) {
      throw new IllegalArgumentException("its name is taken");
    }
  }
}
