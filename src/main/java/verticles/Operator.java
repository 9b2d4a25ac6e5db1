package verticles;

import bus.Bus;
import bus.Leases;
import controllers.HostAbsence;
import controllers.Wiring;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.internal.ContextInternal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.Connection;
import kube.Kube;
import kube.Membership;
import kube.Notices;
import kube.Share;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.CallerLabels;
import runtime.Clock;
import runtime.Controller;
import runtime.ControllerBuilder;
import runtime.ControllerVerticle;
import runtime.Environment;
import settings.Settings;
import settings.Settings.BuiltIn;
import web.Checks;
import web.WebVerticle;

/** One deployment of {@link Tenure}: it starts the parts in order, and stops them in reverse. */
final class Operator implements Wiring {
  private static final Logger LOG = LoggerFactory.getLogger(Operator.class);

  private record Part(Deployable verticle, ThreadingModel model) {}

  private final Context context;
  private final String name;
  private final Settings settings;
  private final WorkerExecutor worker;
  private final Bus bus;
  private final Leases leases;
  private final Meters meters;
  private final Kube kube;
  private final Environment environment;
  private final Membership membership;
  private final CallerLabels callerLabels = new CallerLabels();
  private final Checks readiness = new Checks();
  private final Checks liveness = new Checks();
  private final Map<String, Share> shares = new HashMap<>();
  private final List<Part> newParts = new ArrayList<>();
  private final List<Controller<?>> newControllers = new ArrayList<>();
  private final List<String> partIds = new ArrayList<>();
  private final List<String> controllerIds = new ArrayList<>();

  /** Keeps each worker's thread until the watches, which may still hand it tasks, have closed. */
  private final List<WorkerExecutor> pools = new ArrayList<>();

  private final WebVerticle web;
  private Future<?> deployed = Future.succeededFuture();
  private volatile @Nullable Cancellable awaitingHost;
  private volatile boolean started;
  private volatile boolean hostStarted;
  private volatile String hostFailure = "";
  private @Nullable Cancellable hostAbsence;

  Operator(
      Context context,
      String name,
      Settings settings,
      Connection connection,
      WorkerExecutor worker,
      Bus bus,
      Clock clock) {
    this.context = context;
    this.name = name;
    this.settings = settings;
    this.worker = worker;
    this.bus = bus;
    leases = new Leases(bus);
    meters = new Meters(context.owner(), name);
    bus.reportTo(meters);
    kube = new Kube(context, settings, connection, worker, meters);
    environment = new Environment(kube, settings.timeouts(), clock, meters, new Notices(kube));
    membership = new Membership(kube, settings, worker, meters);
    web = new WebVerticle(settings, meters, bus, readiness, liveness);
  }

  Future<?> start(List<Controller<?>> embedded) {
    vertx().eventBus().addOutboundInterceptor(callerLabels);
    liveness.add("ping", () -> "");
    for (Checks probe : List.of(liveness, readiness)) {
      probe.add("process", () -> hostFailure.isEmpty() ? kube.fatal() : hostFailure);
    }
    readiness.add("started", this::starting);
    readiness.add("replica", membership::problem);
    readiness.add("state-directory", membership::stateDirectoryProblem);
    readiness.add("workspaces", kube.provider()::problem);
    AllocatorVerticle allocator = new AllocatorVerticle(bus, meters, BuiltIns.desks(this));
    readiness.add("ledger", allocator::problem);
    deploy(allocator, ThreadingModel.WORKER);
    newControllers.addAll(embedded);
    install(builtIn -> !builtIn.hostBound());
    if (settings.http().listen() != null) {
      deploy(web, ThreadingModel.EVENT_LOOP);
    }
    if (settings.controllers().stream().anyMatch(BuiltIn::hostBound)) {
      // Nothing touches the state directory before this replica is known to hold it.
      awaitingHost =
          host()
              .changes()
              .filter(holding -> holding.holds(""))
              .toUni()
              .subscribe()
              .with(held -> becomeHost());
    }
    if (!settings.controllers().isEmpty()) {
      hostAbsence = HostAbsence.watch(kube, membership::isHostMissing);
    }
    Future<?> all = deployNew();
    membership.join();
    return all.onSuccess(done -> started = true);
  }

  Future<?> stop() {
    started = false;
    Stream.of(awaitingHost, hostAbsence).filter(Objects::nonNull).forEach(Cancellable::cancel);
    return deployed
        .transform(any -> Future.join(controllerIds.stream().map(vertx()::undeploy).toList()))
        .transform(any -> Future.join(partIds.stream().map(vertx()::undeploy).toList()))
        .transform(any -> membership.leave())
        .transform(any -> kube.close())
        .transform(any -> Future.join(pools.stream().map(WorkerExecutor::close).toList()))
        .andThen(
            any -> {
              vertx().eventBus().removeOutboundInterceptor(callerLabels);
              meters.close();
            });
  }

  boolean ready() {
    return readiness.failing().isEmpty();
  }

  private String starting() {
    boolean hostDue = awaitingHost != null && !hostStarted && membership.expectsHostRole();
    return started && !hostDue ? "" : "the controllers are starting";
  }

  Optional<Integer> httpPort() {
    return web.port();
  }

  private void becomeHost() {
    install(BuiltIn::hostBound);
    deployNew()
        .onSuccess(done -> hostStarted = true)
        .onFailure(
            failure -> {
              hostFailure = "the host-bound controllers did not start";
              LOG.error("The host-bound controllers did not start", failure);
            });
  }

  private void install(Predicate<BuiltIn> which) {
    settings.controllers().stream()
        .filter(which)
        .forEach(builtIn -> BuiltIns.install(builtIn, this));
  }

  /** Deploys what was added since the last call: parts one by one, then controllers. */
  private Future<?> deployNew() {
    for (Part part : newParts) {
      DeploymentOptions options = new DeploymentOptions().setThreadingModel(part.model());
      if (part.model() == ThreadingModel.WORKER) {
        String pool = name + "-" + part.verticle().getClass().getSimpleName();
        options.setWorkerPoolName(pool).setWorkerPoolSize(1);
        pools.add(vertx().createSharedWorkerExecutor(pool, 1));
      }
      deployed =
          deployed.compose(any -> deployApart(part.verticle(), options).onSuccess(partIds::add));
    }
    for (Controller<?> controller : newControllers) {
      Share share = controller.hostBound() ? host() : shareOf(controller.name());
      ControllerVerticle<?> verticle = new ControllerVerticle<>(controller, environment, share);
      readiness.add(controller.name(), verticle::problem);
      deployed =
          deployed.compose(
              any -> deployApart(verticle, new DeploymentOptions()).onSuccess(controllerIds::add));
    }
    newParts.clear();
    newControllers.clear();
    return deployed;
  }

  /**
   * Vert.x stops a verticle's children all at once and before it, so these must not be children.
   */
  private Future<String> deployApart(Deployable verticle, DeploymentOptions options) {
    ContextInternal own = (ContextInternal) context;
    Promise<String> id = own.promise();
    own.owner()
        .contextBuilder()
        .withEventLoop(own.nettyEventLoop())
        .withClassLoader(own.classLoader())
        .build()
        .runOnContext(parentless -> vertx().deployVerticle(verticle, options).onComplete(id));
    return id.future();
  }

  @Override
  public <T extends HasMetadata> ControllerBuilder<T> controller(
      String controllerName, Class<T> type) {
    return new ControllerBuilder<>(controllerName, type, newControllers::add);
  }

  @Override
  public void deploy(Deployable verticle, ThreadingModel model) {
    newParts.add(new Part(verticle, model));
  }

  @Override
  public void check(String checkName, Supplier<String> problem) {
    readiness.add(checkName, problem);
  }

  @Override
  public Vertx vertx() {
    return context.owner();
  }

  @Override
  public Settings settings() {
    return settings;
  }

  @Override
  public Kube kube() {
    return kube;
  }

  @Override
  public Bus bus() {
    return bus;
  }

  @Override
  public Leases leases() {
    return leases;
  }

  @Override
  public Meters meters() {
    return meters;
  }

  @Override
  public Clock clock() {
    return environment.clock();
  }

  @Override
  public WorkerExecutor worker() {
    return worker;
  }

  @Override
  public Share shareOf(String controller) {
    return shares.computeIfAbsent(controller, membership::shareOf);
  }

  @Override
  public Share host() {
    return membership.host();
  }
}
