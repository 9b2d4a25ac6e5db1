package replicas;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.WorkerExecutor;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import kube.client.Connection;
import kube.workspaces.Kube;
import metrics.Meters;
import settings.Settings;
import testkit.World;
import verticles.Providers;

/** A {@link Membership} with nothing on top of it. The controller named host is host-bound. */
final class Replica extends VerticleBase implements AutoCloseable {
  static final List<String> WORKSPACES = IntStream.range(0, 600).mapToObj(i -> "w" + i).toList();

  private final Settings settings;
  private final Connection connection;
  private final List<String> controllers;
  private Kube kube;
  private Meters meters;
  private Membership membership;

  private Replica(Settings settings, Path kubeconfig, List<String> controllers) {
    this.settings = settings;
    this.controllers = controllers;
    connection = Connection.load(kubeconfig);
  }

  static Replica join(World world, String yaml, Path kubeconfig, String... controllers) {
    Replica replica = new Replica(world.settings(yaml), kubeconfig, List.of(controllers));
    world.vertx().deployVerticle(replica).await();
    return world.closing(replica);
  }

  Ownership share(String controller) {
    return controller.equals("host") ? membership.host() : membership.ownershipOf(controller);
  }

  Set<String> held(String controller) {
    return WORKSPACES.stream().filter(share(controller).now()::holds).collect(Collectors.toSet());
  }

  boolean hosts() {
    return share("host").now().includesHost();
  }

  @Override
  public Future<?> start() {
    WorkerExecutor worker = vertx.createSharedWorkerExecutor("replica", 2);
    meters = new Meters(vertx);
    kube = Providers.connect(context, settings, connection, worker, meters);
    membership = new Membership(kube, settings, worker, meters);
    controllers.forEach(controller -> share(controller).serving(true));
    membership.join();
    return Future.succeededFuture();
  }

  @Override
  public Future<?> stop() {
    return membership.leave().eventually(kube::close).andThen(closed -> meters.close());
  }

  @Override
  public void close() {
    if (vertx.deploymentIDs().contains(deploymentID())) {
      vertx.undeploy(deploymentID()).await();
    }
  }
}
