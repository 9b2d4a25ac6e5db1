package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.util.Base64;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import kube.Kind;
import plane.Admin;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;

/** What the tests of several replicas see from outside. */
public final class Fleet {
  public static final Kind<Lease> LEASES = Kind.of(Lease.class);

  private Fleet() {}

  static void awaitSharing(World world, int replicas) {
    awaitSharing(world.admin(), world.home(LEASES), replicas);
  }

  /**
   * Waits until so many replicas claim some of the subnet controller's buckets, and no one twice.
   */
  public static void awaitSharing(Admin admin, String collection, int replicas) {
    eventually(
        () -> {
          JsonNode leases = admin.find(collection).orElseThrow();
          List<BitSet> claims = leases.path("items").valueStream().map(Fleet::claims).toList();
          assertThat(claims).hasSize(replicas).noneMatch(BitSet::isEmpty);
          assertThat(claims.stream().flatMapToInt(BitSet::stream))
              .hasSize(1024)
              .doesNotHaveDuplicates();
        });
  }

  /** Creates a lease of one name in each of so many workspaces. */
  static void createEverywhere(World world, int workspaces, String name, String yaml) {
    IntStream.range(0, workspaces)
        .forEach(n -> world.create("w" + n, SubnetLease.class, name, yaml));
  }

  static List<String> awaitEverywhere(World world, int workspaces, String name) {
    return IntStream.range(0, workspaces).mapToObj(n -> awaitGrant(world, "w" + n, name)).toList();
  }

  static String awaitGrant(World world, String workspace, String name) {
    eventually(
        () ->
            assertThat(world.get(workspace, SubnetLease.class, name).status().phase())
                .isEqualTo("Allocated"));
    return world.get(workspace, SubnetLease.class, name).status().prefix();
  }

  private static BitSet claims(JsonNode lease) {
    String text = lease.at("/metadata/annotations/socialweb.computer~1claims").asString("{}");
    String bits = Json.MAPPER.readTree(text).at("/buckets/subnetlease").asString("");
    return BitSet.valueOf(Base64.getDecoder().decode(bits));
  }
}
