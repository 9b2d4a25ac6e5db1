package verticles;

import bus.transport.Bus;
import controllers.HostAbsence;
import controllers.Wiring;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.ThreadingModel;
import io.vertx.core.WorkerExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kube.client.Connection;
import kube.client.Fabric8Transport;
import kube.workspaces.Kube;
import kube.workspaces.Notices;
import ledger.LeaseService;
import ledger.history.HistoryVerticle;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import replicas.LeaseQuestions;
import replicas.Membership;
import replicas.OwnedWorkspaces;
import replicas.Ownership;
import runtime.Clock;
import runtime.engine.ControllerVerticle;
import runtime.engine.Environment;
import runtime.engine.Registration;
import settings.Settings;
import settings.Settings.BuiltIn;
import web.Checks;
import web.LiveRoutes;
import web.WebVerticle;

/** One deployment of {@link Tenure}: it makes the parts, and says when they are ready. */
final class Operator {
  private static final Logger LOG = LoggerFactory.getLogger(Operator.class);

  private final Settings settings;
  private final Meters meters;
  private final Kube kube;
  private final Environment environment;
  private final Membership membership;
  private final Wiring wiring;
  private final Parts parts;
  private final LeaseQuestions questions;
  private final LiveRoutes page;
  private final WebVerticle web;
  private final Checks readiness = new Checks();
  private final Checks liveness = new Checks();
  private final List<Registration<?>> newControllers = new ArrayList<>();
  private volatile @Nullable Cancellable awaitingHost;
  private volatile boolean started;
  private volatile boolean hostStarted;
  private volatile String hostFailure = "";
  private @Nullable Cancellable hostAbsence;
  private volatile @Nullable KubernetesClient fabric8;

  Operator(
      Context context,
      String name,
      Settings settings,
      Connection connection,
      WorkerExecutor worker,
      Bus bus,
      Clock clock,
      Meters meters,
      @Nullable Consumer<String> onWrite) {
    this.settings = settings;
    this.meters = meters;
    bus.reportTo(meters);
    kube = Providers.connect(context, settings, connection, worker, meters);
    environment =
        new Environment(name, kube, settings.timeouts(), clock, meters, new Notices(kube), onWrite);
    membership = new Membership(kube, settings, worker, meters);
    questions = new LeaseQuestions(kube, membership);
    page = new LiveRoutes(context, name, meters, bus, readiness, questions);
    web = new WebVerticle(settings, meters, page, readiness, liveness);
    parts = new Parts(context, name);
    wiring =
        new Wiring(
            settings,
            kube,
            bus,
            meters,
            clock,
            worker,
            membership,
            readiness::add,
            newControllers::add,
            parts::deployService);
  }

  Future<?> start(List<Registration<?>> embedded) {
    liveness.add("ping", () -> "");
    for (Checks probe : List.of(liveness, readiness)) {
      probe.add("process", () -> hostFailure.isEmpty() ? kube.problems().fatal() : hostFailure);
    }
    readiness.add("started", this::starting);
    readiness.add("replica", membership::problem);
    readiness.add("state-directory", membership::stateDirectoryProblem);
    readiness.add("workspaces", kube.provider()::problem);
    List<LeaseService.Setup> kinds = BuiltIns.leaseServices(wiring);
    if (!kinds.isEmpty()) {
      parts.deployService(
          new HistoryVerticle(kube, wiring.bus(), settings.history()), ThreadingModel.WORKER);
    }
    AllocatorVerticle allocator = new AllocatorVerticle(wiring.bus(), meters, membership, kinds);
    readiness.add("ledger", allocator::problem);
    parts.deployService(allocator, ThreadingModel.WORKER);
    if (settings.http().listen() != null) {
      parts.deployService(web, ThreadingModel.EVENT_LOOP);
    }
    newControllers.addAll(embedded);
    if (!embedded.isEmpty()
        && !kube.provider().servesTenants(settings.homeNamespace())
        && settings.namespaceSelector() == null) {
      LOG.info(
          "The home namespace is not served; to serve it, name {} in workspaces",
          kube.provider().pathOf(settings.homeNamespace()));
    }
    Future<?> all = deploy(builtIn -> !builtIn.hostBound());
    if (settings.controllers().stream().anyMatch(BuiltIn::hostBound)) {
      // Nothing touches the state directory before this replica is known to hold it.
      awaitingHost =
          membership
              .host()
              .changes()
              .filter(OwnedWorkspaces::includesHost)
              .toUni()
              .subscribe()
              .with(held -> becomeHost());
    }
    if (!settings.controllers().isEmpty()) {
      hostAbsence = HostAbsence.watch(kube, membership::isHostMissing);
    }
    membership.join();
    return all.onSuccess(done -> started = true);
  }

  Future<?> stop() {
    started = false;
    questions.close();
    Stream.of(awaitingHost, hostAbsence).filter(Objects::nonNull).forEach(Cancellable::cancel);
    return parts
        .stop(() -> membership.leave().transform(any -> kube.close()))
        .andThen(any -> Optional.ofNullable(fabric8).ifPresent(KubernetesClient::close))
        .andThen(any -> meters.close());
  }

  synchronized KubernetesClient fabric8() {
    if (fabric8 == null) {
      fabric8 = Fabric8Transport.clientOf(kube.vertx(), kube.api());
    }
    return fabric8;
  }

  boolean ready() {
    return readiness.failing().isEmpty();
  }

  LiveRoutes page() {
    return page;
  }

  void observeApplication() {
    meters.observeApplication();
  }

  Optional<Integer> httpPort() {
    return web.port();
  }

  private String starting() {
    boolean hostDue = awaitingHost != null && !hostStarted && membership.expectsHostRole();
    return started && !hostDue ? "" : "the controllers are starting";
  }

  private void becomeHost() {
    deploy(BuiltIn::hostBound)
        .onSuccess(done -> hostStarted = true)
        .onFailure(
            failure -> {
              if (!parts.isStopping()) {
                hostFailure = "the host-bound controllers did not start";
                LOG.error("The host-bound controllers did not start", failure);
              }
            });
  }

  /** Sets up some built-in controllers, and deploys every controller that is not deployed yet. */
  private Future<?> deploy(Predicate<BuiltIn> which) {
    settings.controllers().stream()
        .filter(which)
        .forEach(builtIn -> BuiltIns.install(builtIn, wiring));
    for (Registration<?> controller : newControllers) {
      Ownership ownership =
          controller.hostBound() ? wiring.host() : wiring.ownershipOf(controller.name());
      ControllerVerticle<?> verticle = new ControllerVerticle<>(controller, environment, ownership);
      readiness.add(controller.name(), verticle::problem);
      parts.deployController(verticle);
    }
    newControllers.clear();
    return parts.deployed();
  }
}
