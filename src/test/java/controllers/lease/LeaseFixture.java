package controllers.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.Condition;
import api.SubnetLease;
import bus.Grant;
import faults.Pages;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import kube.Kind;
import testkit.World;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

/** What the lease tests say again and again. A subnet {@code n} is 10.100.n.0/24. */
final class LeaseFixture {
  static final String SUBNETS = "controllers: [subnetlease]\n";

  private LeaseFixture() {}

  static String subnet(int n) {
    return "10.100." + n + ".0/24";
  }

  static SubnetLease create(World world, String workspace, String name, String spec) {
    return world.create(workspace, SubnetLease.class, name, "spec: {" + spec + "}");
  }

  /** Creates a lease and waits until it has this subnet. */
  static SubnetLease grant(World world, String workspace, String name, String spec, int n) {
    create(world, workspace, name, spec);
    return granted(world, workspace, name, subnet(n));
  }

  static SubnetLease granted(World world, String workspace, String name, String prefix) {
    return shows(world, workspace, name, "Allocated", prefix, "Allocated");
  }

  static SubnetLease pending(World world, String workspace, String name, String reason) {
    return shows(world, workspace, name, "Pending", null, reason);
  }

  static SubnetLease shows(
      World world, String workspace, String name, String phase, String prefix, String reason) {
    AtomicReference<SubnetLease> seen = new AtomicReference<>();
    eventually(
        () -> {
          SubnetLease lease = world.get(workspace, SubnetLease.class, name);
          seen.set(lease);
          Condition ready = lease.status().conditions().get(0);
          assertThat(
                  Arrays.asList(
                      lease.status().phase(),
                      lease.status().prefix(),
                      ready.reason(),
                      ready.holds(),
                      lease.status().observedGeneration()))
              .containsExactly(
                  phase, prefix, reason, reason.equals("Allocated"), lease.generation());
        });
    return seen.get();
  }

  static String message(World world, String workspace, String name) {
    return world.get(workspace, SubnetLease.class, name).status().conditions().get(0).message();
  }

  static List<String> ledger(Tenure tenure) {
    return tenure.leases().list(LeaseKind.SUBNET).await().indefinitely().stream()
        .map(Grant::value)
        .toList();
  }

  static String pages(World world) {
    return world.home(Kind.of(ConfigMap.class));
  }

  static List<JsonNode> listPages(World world) {
    return new Pages(world).list().path("items").valueStream().toList();
  }

  static void deleteLedger(World world) {
    new Pages(world).delete(page -> true);
  }
}
