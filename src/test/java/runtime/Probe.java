package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.World;
import verticles.Tenure;

/**
 * A controller of PortLeases that records its runs. It has one worker, so runs keep their order.
 */
final class Probe {
  static final Uni<Outcome> DONE = Uni.createFrom().item(Outcome.DONE);
  private static final String MARK = "zz-mark";

  final Tenure tenure;
  final ControllerBuilder<PortLease> builder;
  final List<String> runs = new CopyOnWriteArrayList<>();
  private final World world;
  private final Set<String> marks = ConcurrentHashMap.newKeySet();

  Probe(World world) {
    this(world, "");
  }

  Probe(World world, String yaml) {
    this.world = world;
    tenure = world.tenure("controllers: []\n" + yaml).clock(world.clock());
    builder = tenure.controller("probe", PortLease.class).workers(1);
  }

  /** Sends the controller's calls through a proxy. */
  ApiProxy proxied() {
    ApiProxy proxy = world.closing(new ApiProxy(((KubernetesWorld) world).plane()));
    tenure.kubeconfig(proxy.kubeconfig("admin"));
    return proxy;
  }

  /** Records each report of a uid that has gone among the runs. */
  Probe reportingGone() {
    builder.gone(
        (uid, request) -> {
          uid.ifPresent(old -> runs.add("gone " + old));
          return DONE;
        });
    return this;
  }

  void start() {
    start((lease, request) -> DONE);
  }

  void start(Reconciler<PortLease> reconciler) {
    builder.reconcile(
        (lease, request) -> {
          if (lease.name().startsWith(MARK)) {
            marks.add(lease.name());
            return DONE;
          }
          runs.add(lease.name());
          return reconciler.reconcile(lease, request);
        });
    world.start(tenure);
  }

  void awaitRuns(String... expected) {
    eventually(() -> assertThat(runs).containsExactly(expected));
  }

  /** Returns once every earlier change to a PortLease in {@code acme} has been acted on. */
  void settle() {
    String mark = MARK + marks.size();
    world.create("acme", PortLease.class, mark, "metadata: {labels: {serve: 'yes'}}");
    eventually(() -> assertThat(marks).contains(mark));
  }

  static Uni<Outcome> after(CompletableFuture<?> gate) {
    return Uni.createFrom().completionStage(gate.copy()).replaceWith(Outcome.DONE);
  }

  static Uni<Outcome> failure() {
    return Uni.createFrom().failure(new IOException("out of order"));
  }
}
