package controllers;

import bus.transport.Bus;
import bus.transport.BusLeases;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Deployable;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import kube.workspaces.Kube;
import metrics.Meters;
import replicas.Membership;
import replicas.Ownership;
import runtime.Clock;
import runtime.ControllerBuilder;
import runtime.engine.Registration;
import runtime.engine.RegistrationBuilder;
import settings.Settings;

/**
 * What a built-in controller is given to set itself up with, on Tenure's own event loop. Unlike an
 * application's controller, it may reach past its workspaces through {@code kube}.
 *
 * @param worker Tenure's named pool, for files and processes
 * @param readiness takes checks, each of which gives its problem in one line or else nothing
 * @param controllers takes each controller that is registered
 * @param services takes verticles that start before the controllers and stop after them
 */
public record Wiring(
    Settings settings,
    Kube kube,
    Bus bus,
    Meters meters,
    Clock clock,
    WorkerExecutor worker,
    Membership membership,
    BiConsumer<String, Supplier<String>> readiness,
    Consumer<Registration<?>> controllers,
    BiConsumer<Deployable, ThreadingModel> services) {
  public Vertx vertx() {
    return kube.vertx();
  }

  public BusLeases leases() {
    return new BusLeases(bus);
  }

  /** Everything while this replica holds the state directory, else nothing. */
  public Ownership host() {
    return membership.host();
  }

  /** The workspaces that this replica holds for a controller that shards. */
  public Ownership ownershipOf(String controller) {
    return membership.ownershipOf(controller);
  }

  /** Starts describing a controller, as an embedding application would. */
  public <T extends HasMetadata> ControllerBuilder<T> controller(String name, Class<T> type) {
    ControllerBuilder<T> builder = new RegistrationBuilder<>(name, type, controllers);
    settings.scopes().keySet().stream()
        .filter(builtIn -> builtIn.controllerName().equals(name))
        .forEach(builtIn -> builder.inWorkspaces(workspace -> kube.inScope(builtIn, workspace)));
    return builder;
  }

  public void check(String name, Supplier<String> problem) {
    readiness.accept(name, problem);
  }

  public void deploy(Deployable verticle, ThreadingModel model) {
    services.accept(verticle, model);
  }
}
