package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import verticles.Tenure;

@ExtendWith(TenureExtension.class)
class OwnershipTest {
  @Test
  void anOwnedChildIsMadeAgainWhenItIsDeleted(KubernetesWorld world) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure tenure = world.tenure("controllers: []").kubeconfig(proxy.kubeconfig("admin"));
    tenure
        .controller("copy", PortLease.class)
        .finalizer("example.com/copy")
        .owns(ConfigMap.class)
        .reconcile(
            (lease, request) ->
                request
                    .own(
                        new ConfigMapBuilder()
                            .withNewMetadata()
                            .withName("copy")
                            .endMetadata()
                            .addToData("a", "b")
                            .build())
                    .chain(() -> request.applyStatus(Map.of("pool", request.workspace().path())))
                    .replaceWith(Outcome.DONE));
    world.create("acme", PortLease.class, "a", "");
    world.start(tenure);

    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "a").status().pool())
                .isEqualTo(world.path("acme")));
    world.delete("acme", ConfigMap.class, "copy");

    eventually(
        () ->
            assertThat(world.get("acme", ConfigMap.class, "copy").getData())
                .containsEntry("a", "b"));
    assertThat(proxy.seen(seen -> seen.has("/status"))).hasSize(1);
    world.delete("acme", PortLease.class, "a");
    eventually(() -> assertThat(world.find("acme", PortLease.class, "a")).isEmpty());
  }
}
