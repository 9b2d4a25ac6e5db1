package bench;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Cluster;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.micrometer.MicrometerMetricsFactory;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.util.Map;
import java.util.stream.IntStream;
import kube.Kind;
import testkit.KubernetesWorld;
import verticles.Tenure;

/** Counts the reconciles that a port grant causes among many Clusters, and fails unless it is 1. */
final class ClusterWakeUps {
  private static final int WORKSPACES = 100;
  private static final int GRANTS = 20;

  private ClusterWakeUps() {}

  static void run(int clusters) throws Exception {
    MeterRegistry meters = new SimpleMeterRegistry();
    try (Stage stage = Stage.empty();
        KubernetesWorld world = new KubernetesWorld(stage.plane, stage.admin)) {
      var ids = IntStream.range(0, WORKSPACES).mapToObj(n -> world.workspace("w" + n)).toList();
      stage.post(
          clusters,
          n -> Kind.of(Cluster.class).path(ids.get(n % WORKSPACES)),
          ClusterWakeUps::cluster);
      Vertx vertx =
          Vertx.builder()
              .with(
                  new VertxOptions()
                      .setMetricsOptions(new MicrometerMetricsOptions().setEnabled(true)))
              .withMetrics(new MicrometerMetricsFactory(meters))
              .build();
      world.closing(() -> vertx.close().await());
      Tenure tenure = new Tenure(vertx, world.settings("controllers: [cluster]"));
      String deployment = vertx.deployVerticle(tenure.kubeconfig(stage.kubeconfig())).await();
      world.closing(() -> vertx.undeploy(deployment).await());
      eventually(() -> assertThat(tenure.ready()).isTrue());
      eventually(() -> assertThat(runs(meters)).isGreaterThanOrEqualTo(clusters));

      long before = runs(meters);
      for (int n = 0; n < GRANTS; n++) {
        String workspace = "w" + n;
        String name = "c" + n;
        long port =
            tenure.leases().port(world.path(workspace), name, "db").await().indefinitely().port();
        eventually(
            () ->
                assertThat(world.get(workspace, Cluster.class, name).status().front().heldPorts())
                    .extracting(Cluster.HeldPort::port)
                    .containsExactly(port));
      }
      eventually(() -> assertThat(runs(meters) - before).isEqualTo(GRANTS));
      assertThat(meters.get("workqueue.depth").gauge().value()).isZero();
      Report.table("Port grants among Clusters", "Clusters", "Grants", "Reconciles");
      Report.row(clusters, GRANTS, runs(meters) - before);
    }
  }

  private static long runs(MeterRegistry meters) {
    return meters.get("workqueue.work.duration").tag("controller", "cluster").timer().count();
  }

  private static Object cluster(int number) {
    return Map.of(
        "apiVersion", Kind.of(Cluster.class).apiVersion(),
        "kind", "Cluster",
        "metadata", Map.of("name", "c" + number),
        "spec", Map.of("account", "a"));
  }
}
