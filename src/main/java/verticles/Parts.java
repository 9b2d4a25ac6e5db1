package verticles;

import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.ThreadingModel;
import io.vertx.core.WorkerExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import metrics.VerticleNames;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;

/**
 * The verticles of one deployment, which are children of Tenure's own. Services start before the
 * controllers. Vert.x stops all children at once, so each service waits for the controllers to
 * stop.
 */
final class Parts {
  /** A verticle, and how far it has got. */
  private final class Part implements Deployable {
    final Deployable verticle;
    final boolean service;
    final Promise<Void> stopped = Promise.promise();
    volatile String id = "";

    Part(Deployable verticle, boolean service) {
      this.verticle = verticle;
      this.service = service;
    }

    @Override
    public Future<?> deploy(Context own) throws Exception {
      VerticleNames.name(own, verticle.getClass());
      return verticle.deploy(own);
    }

    @Override
    public Future<?> undeploy(Context own) {
      stopping = true;
      List<Future<Void>> first =
          running.stream()
              .filter(other -> service && !other.service)
              .map(other -> other.stopped.future())
              .toList();
      Future.join(first).onComplete(any -> Contexts.run(own, () -> stop(own)));
      return stopped.future();
    }

    /** It never fails, since Vert.x would then not stop Tenure itself. */
    private void stop(Context own) {
      Future<?> ended;
      try {
        ended = verticle.undeploy(own);
      } catch (Exception e) {
        ended = Future.failedFuture(e);
      }
      ended
          .onFailure(
              e -> LOG.error("{} did not stop cleanly", verticle.getClass().getSimpleName(), e))
          .onComplete(any -> stopped.tryComplete());
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Parts.class);

  private final Context context;
  private final String name;
  private final List<Part> running = new CopyOnWriteArrayList<>();
  private final List<WorkerExecutor> pools = new ArrayList<>();
  private Future<?> deployed = Future.succeededFuture();
  private volatile boolean stopping;

  /** Use it on Tenure's context, whose children the parts become. */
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
    deploy(new Part(verticle, true), options);
  }

  void deployController(Deployable verticle) {
    deploy(new Part(verticle, false), new DeploymentOptions());
  }

  /** Completes once all that was given so far is deployed, each after the one before. */
  Future<?> deployed() {
    return deployed;
  }

  boolean isStopping() {
    return stopping;
  }

  /**
   * Undeploys what Vert.x has not, as after a start that failed. Each worker's thread is kept until
   * {@code then} has closed what may still hand it tasks.
   */
  Future<?> stop(Supplier<Future<?>> then) {
    stopping = true;
    return deployed
        .transform(
            any ->
                Future.join(
                    running.stream()
                        .filter(part -> !part.stopped.future().isComplete())
                        .map(part -> context.owner().undeploy(part.id))
                        .toList()))
        .transform(any -> then.get())
        .transform(any -> Future.join(pools.stream().map(WorkerExecutor::close).toList()));
  }

  private void deploy(Part part, DeploymentOptions options) {
    deployed =
        deployed.compose(
            any ->
                stopping
                    ? Future.failedFuture("Tenure is stopping")
                    : context
                        .owner()
                        .deployVerticle(part, options)
                        .onSuccess(
                            id -> {
                              part.id = id;
                              running.add(part);
                            }));
  }
}
