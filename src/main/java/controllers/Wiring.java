package controllers;

import bus.Bus;
import bus.Leases;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Deployable;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.function.Supplier;
import kube.Kube;
import kube.Share;
import metrics.Meters;
import runtime.Clock;
import runtime.ControllerBuilder;
import settings.Settings;

/** What a built-in controller is given to set itself up with, on Tenure's own event loop. */
public interface Wiring {
  Vertx vertx();

  Settings settings();

  Kube kube();

  Bus bus();

  Leases leases();

  Meters meters();

  Clock clock();

  /** Tenure's named pool, for files and processes. */
  WorkerExecutor worker();

  /** Everything while this replica holds the state directory, else nothing. */
  Share host();

  /** The workspaces that this replica holds for a controller that shards. */
  Share shareOf(String controller);

  /** Starts describing a controller, as an embedding application would. */
  <T extends HasMetadata> ControllerBuilder<T> controller(String name, Class<T> type);

  /** Adds a readiness check, which gives its problem in one line or else nothing. */
  void check(String name, Supplier<String> problem);

  /** Adds a verticle that starts before the controllers and stops after them. */
  void deploy(Deployable verticle, ThreadingModel model);
}
