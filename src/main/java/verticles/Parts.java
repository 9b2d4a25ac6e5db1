package verticles;

import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.ThreadingModel;
import io.vertx.core.WorkerExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import util.VertxInternals;

/** The verticles of one deployment: services start before controllers, and stop after them. */
final class Parts {
  private final Context context;
  private final String name;
  private final List<String> serviceIds = new ArrayList<>();
  private final List<String> controllerIds = new ArrayList<>();
  private final List<WorkerExecutor> pools = new ArrayList<>();
  private Future<?> deployed = Future.succeededFuture();

  Parts(Context context, String name) {
    this.context = context;
    this.name = name;
  }

  /** A worker verticle gets one thread of its own. */
  void deployService(Deployable verticle, ThreadingModel model) {
    DeploymentOptions options = new DeploymentOptions().setThreadingModel(model);
    if (model == ThreadingModel.WORKER) {
      String pool = name + "-" + verticle.getClass().getSimpleName();
      options.setWorkerPoolName(pool).setWorkerPoolSize(1);
      pools.add(context.owner().createSharedWorkerExecutor(pool, 1));
    }
    deploy(verticle, options, serviceIds);
  }

  void deployController(Deployable verticle) {
    deploy(verticle, new DeploymentOptions(), controllerIds);
  }

  /** Completes once all that was given so far is deployed, each after the one before. */
  Future<?> deployed() {
    return deployed;
  }

  /** Keeps each worker's thread until {@code then} has closed what may still hand it tasks. */
  Future<?> stop(Supplier<Future<?>> then) {
    return deployed
        .transform(any -> undeploy(controllerIds))
        .transform(any -> undeploy(serviceIds))
        .transform(any -> then.get())
        .transform(any -> Future.join(pools.stream().map(WorkerExecutor::close).toList()));
  }

  private void deploy(Deployable verticle, DeploymentOptions options, List<String> ids) {
    deployed =
        deployed.compose(
            any -> VertxInternals.deployApart(context, verticle, options).onSuccess(ids::add));
  }

  private Future<?> undeploy(List<String> ids) {
    return Future.join(ids.stream().map(context.owner()::undeploy).toList());
  }
}
