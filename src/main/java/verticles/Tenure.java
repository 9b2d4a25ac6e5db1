package verticles;

import static java.util.Objects.requireNonNull;

import bus.GrantEvent;
import bus.Leases;
import bus.transport.Bus;
import bus.transport.BusLeases;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.vertx.core.AbstractVerticle;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import kube.client.Connection;
import manifests.Manifests;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import runtime.Clock;
import runtime.ControllerBuilder;
import runtime.engine.Registration;
import runtime.engine.RegistrationBuilder;
import settings.Settings;
import web.LiveRoutes;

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
public final class Tenure extends AbstractVerticle {
  private final Vertx host;
  private final Settings settings;
  private final String name;
  private final Bus bus;
  private final Leases leases;
  private final Map<String, Registration<?>> controllers = new LinkedHashMap<>();
  private @Nullable Path kubeconfig;
  private Clock clock = Clock.SYSTEM;
  private @Nullable Consumer<String> onWrite;
  private @Nullable MeterRegistry registry;
  private volatile @Nullable Operator operator;
  private volatile boolean pageMounted;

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

  /** Reports into this registry, instead of the one that your {@code Vertx} was built with. */
  public Tenure registry(MeterRegistry meters) {
    registry = meters;
    return this;
  }

  /** Schedules controllers by another clock, such as a test's. */
  public Tenure clock(Clock other) {
    clock = other;
    return this;
  }

  /**
   * Tells a listener of each write that a reconcile sends, on that controller's event loop. The
   * text is a verb and an object, as in {@code apply deployments/web} or {@code patch
   * sites/shop/status}. The verb is {@code create}, {@code apply}, {@code patch} or {@code delete}.
   */
  public Tenure onWrite(Consumer<String> listener) {
    onWrite = listener;
    return this;
  }

  /** Starts describing a controller of a kind; its {@code reconcile} method registers it. */
  public <T extends HasMetadata> ControllerBuilder<T> controller(
      String controllerName, Class<T> type) {
    return new RegistrationBuilder<>(controllerName, type, this::register);
  }

  /**
   * The roles and definitions that the controllers registered so far need, with these settings. It
   * reads no server, so Tenure need not be deployed.
   *
   * @param application the name of the account and of its roles
   */
  public Manifests manifests(String application) {
    return new Manifests(application, settings, controllers.values());
  }

  /** The client for host-side subnets and ports. It works while Tenure is deployed. */
  public Leases leases() {
    return leases;
  }

  /**
   * What becomes of each GuestIdentityGrant from subscription on, on the subscriber's context. Only
   * the replica that holds the state directory publishes these. Call it from any thread.
   */
  public Multi<GrantEvent> grantEvents() {
    return bus.messages(GrantEvent.TOPIC, GrantEvent.class);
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

  /**
   * A fabric8 client with Tenure's credentials on your {@code Vertx}, for what a {@link
   * runtime.Request} cannot reach. It is confined to no workspace. Its calls block, and so may the
   * first call of this method, so make them in {@code request.blocking}. Undeploying closes it.
   *
   * @throws IllegalStateException unless Tenure is deployed and {@code
   *     io.fabric8:kubernetes-client} is among your dependencies
   */
  public KubernetesClient fabric8() {
    Operator running = operator;
    if (running == null) {
      throw new IllegalStateException("Tenure is not deployed");
    } else if (!Libraries.has("io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientFactory")) {
      throw new IllegalStateException(
          "add io.fabric8:kubernetes-client 8.0.0 to your dependencies");
    }
    return running.fabric8();
  }

  /** Vert.x calls this. It has the form that Vert.x 4 knows too, so that it can refuse that. */
  @Override
  public void start(Promise<Void> started) {
    Libraries.problem()
        .ifPresentOrElse(
            started::fail,
            () -> deploy().onSuccess(any -> started.complete()).onFailure(started::fail));
  }

  /** Vert.x calls this. */
  @Override
  public void stop(Promise<Void> stopped) {
    undeploy().onSuccess(any -> stopped.complete()).onFailure(stopped::fail);
  }

  private Future<?> deploy() {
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
              Meters meters = new Meters(vertx, name, clock::now, registry);
              Operator started =
                  new Operator(
                      context, name, settings, connection, worker, bus, clock, meters, onWrite);
              operator = started;
              if (pageMounted) {
                started.observeApplication();
              }
              return started.start(List.copyOf(controllers.values()));
            })
        .recover(failure -> undeploy().transform(stopped -> Future.failedFuture(failure)));
  }

  private Future<?> undeploy() {
    Operator running = operator;
    operator = null;
    return (running == null ? Future.succeededFuture() : running.stop())
        .andThen(stopped -> bus.close());
  }

  void pageMounted() {
    pageMounted = true;
    Optional.ofNullable(operator).ifPresent(Operator::observeApplication);
  }

  Optional<LiveRoutes> page() {
    return Optional.ofNullable(operator).map(Operator::page);
  }

  private void register(Registration<?> controller) {
    boolean builtIn =
        settings.controllers().stream()
            .anyMatch(own -> own.controllerName().equals(controller.name()));
    if (operator != null) {
      throw new IllegalArgumentException("Tenure is deployed already; register it first");
    } else if (settings.provider() == Settings.ProviderKind.KCP && controller.export().isEmpty()) {
      throw new IllegalArgumentException("it names no export, which kcp needs; call export(...)");
    } else if (builtIn || controllers.putIfAbsent(controller.name(), controller) != null) {
      throw new IllegalArgumentException("its name is taken");
    }
  }
}
