package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import verticles.Tenure;

@ExtendWith(TenureExtension.class)
class StaleCacheTest {
  private static final String CONFIG =
      """
      controllers: [subnetlease]
      replicas: {renewInterval: 200ms}
      timeouts: {watch: 10m}
      subnets: {pools: [{cidr: 10.100.0.0/16, coolDown: 0s}]}
      """;

  @Test
  void aNewOwnerThatMissedAMoveDoesNotFreeTheValueThatIsShown(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    String ledger = world.home(Kind.of(ConfigMap.class));
    Tenure first = world.start(CONFIG);
    world.create("acme", SubnetLease.class, "a", "spec: {prefix: 10.100.1.0/24}");
    Fleet.awaitGrant(world, "acme", "a");
    Runnable admit = proxy.when(seen -> seen.has("/leases"), each -> each.answer(500, ""));
    proxy.when(seen -> seen.isWatch() && seen.has("/subnetleases"), each -> {});
    world.deploy(world.tenure(CONFIG).kubeconfig(proxy.kubeconfig("operator")));
    eventually(() -> assertThat(proxy.openWatches("/subnetleases")).isPositive());
    world.patch("acme", SubnetLease.class, "a", "spec: {prefix: 10.100.2.0/24}");
    eventually(
        () ->
            assertThat(Checker.recorded(world.admin().find(ledger).orElseThrow()))
                .singleElement()
                .asString()
                .endsWith(" 10.100.2.0/24"));

    world.stop(first);
    admit.run();

    // The stale owner has acted once it has asked the server about the lease.
    eventually(() -> assertThat(proxy.seen(seen -> seen.has("/subnetleases/a"))).isNotEmpty());
    assertThat(Checker.recorded(world.admin().find(ledger).orElseThrow()))
        .anyMatch(entry -> entry.endsWith(" 10.100.2.0/24"));
  }
}
