package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.deleteLedger;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.listPages;
import static controllers.lease.LeaseFixture.message;
import static controllers.lease.LeaseFixture.pages;
import static controllers.lease.LeaseFixture.pending;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import alloc.LeaseKind;
import api.PortLease;
import api.SubnetLease;
import bus.Change;
import bus.Grant;
import cli.Main;
import faults.Pages;
import faults.Servers;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import plane.Server;
import support.Logs;
import support.OnEachProvider;
import testkit.World;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

/** Values that leases show, while the ledger is lost, restored or rolled back. */
class LedgerLossTest {
  @OnEachProvider
  void aLostLedgerIsRebuiltWhateverThePoolsHaveBecome(World world) {
    Tenure tenure = world.start(SUBNETS);
    List<SubnetLease> before =
        IntStream.range(0, 3).mapToObj(n -> grant(world, "acme", "l" + n, "", n)).toList();
    Logs logs = world.closing(new Logs());

    for (String pools :
        List.of(
            "{name: new, cidr: 10.64.0.0/16}, {workspaces: []}",
            "{quota: 1}",
            "{cidr: 10.64.0.0/16}")) {
      world.stop(tenure);
      deleteLedger(world);
      Tenure next = world.start(SUBNETS + "subnets: {pools: [" + pools + "]}");
      eventually(() -> assertThat(ledger(next)).containsExactly(subnet(0), subnet(1), subnet(2)));
      tenure = next;
    }

    assertThat(before)
        .allMatch(lease -> lease.equals(world.get("acme", SubnetLease.class, lease.name())));
    assertThat(logs.all())
        .filteredOn(line -> line.startsWith("Recording 10.100.1.0/24 of the lease l1"))
        .hasSize(3);
  }

  @OnEachProvider
  void aPortThatItsHolderListensOnSurvivesAnOlderLedger(World world) throws IOException {
    int port = Server.freePort();
    String config = "controllers: [portlease]\nports: {pools: [{first: 10000, last: 19999}]}";
    Tenure tenure = world.start(config);
    world.create("acme", PortLease.class, "first", "");
    eventually(
        () -> assertThat(world.get("acme", PortLease.class, "first").status().port()).isPositive());
    JsonNode older = new Pages(world).list();
    world.create("acme", PortLease.class, "web", "spec: {port: " + port + "}");
    world.patch("acme", PortLease.class, "web", "spec: {purpose: web}");
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "web").status().port()).isEqualTo(port));
    world.closing(new ServerSocket(port, 1, InetAddress.getLoopbackAddress()));
    world.stop(tenure);
    world.patch("acme", PortLease.class, "web", "spec: {port: null}");
    new Pages(world).restore(older, page -> true);

    world.start(tenure);

    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "web").status().observedGeneration())
                .isEqualTo(3));
    assertThat(world.get("acme", PortLease.class, "web").status().port()).isEqualTo(port);
  }

  @OnEachProvider
  void aPageThatIsRolledBackUnderAReplicaIsMendedAndASecondMovesNothing(World world) {
    Tenure first = world.start(SUBNETS);
    grant(world, "w0", "old", "", 0);
    JsonNode older = new Pages(world).list();
    List<SubnetLease> since =
        IntStream.range(1, 6).mapToObj(n -> grant(world, "w" + n, "a", "", n)).toList();
    Grant hostSide = first.leases().subnet("", "web", "nodes").await().indefinitely();
    List<Change> changes = new CopyOnWriteArrayList<>();
    first.leases().changes(LeaseKind.SUBNET).subscribe().with(changes::add);
    Logs logs = world.closing(new Logs());

    new Pages(world).restore(older, page -> true);
    Tenure second = world.start(SUBNETS);

    eventually(() -> assertThat(ledger(second)).hasSize(7));
    assertThat(second.leases().subnet("", "web", "nodes").await().indefinitely())
        .isEqualTo(hostSide);
    assertThat(IntStream.range(1, 6).mapToObj(n -> world.get("w" + n, SubnetLease.class, "a")))
        .isEqualTo(since);
    assertThat(changes).noneMatch(Change::freed);
    assertThat(logs.warnings())
        .anyMatch(line -> line.contains("/subnets-0-400 went back from serial"));
  }

  @OnEachProvider
  void leasesThatAreRestoredLongAfterTheLedgerKeepTheirValuesUntilThoseAreFreed(World world)
      throws IOException {
    String config = SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/22, coolDown: 0s}]}";
    Tenure tenure = world.start(config);
    List<String> names = List.of("acme/a", "acme/b", "gone/c", "other/d");
    IntStream.range(0, 4)
        .forEach(n -> grant(world, names.get(n).split("/")[0], names.get(n).split("/")[1], "", n));
    world.stop(tenure);
    names.forEach(name -> world.delete(name.split("/")[0], SubnetLease.class, name.split("/")[1]));
    Logs logs = world.closing(new Logs());

    world.start(tenure);
    eventually(
        () -> assertThat(logs.warnings()).anyMatch(line -> line.contains("tenure free-kept")));
    create(world, "new", "waiter", "");
    pending(world, "new", "waiter", "AllocateFailed");
    grant(world, "acme", "b", "", 1);
    grant(world, "acme", "a", "", 0);

    assertThat(freeKept(world, "--dry-run")).contains(subnet(2), subnet(3), "Nothing was changed");
    assertThat(message(world, "new", "waiter")).contains("no free");
    assertThat(freeKept(world, "--workspace", world.path("gone")))
        .contains(subnet(2))
        .doesNotContain(subnet(3));
    granted(world, "new", "waiter", subnet(2));
    grant(world, "other", "d", "", 3);
    assertThat(freeKept(world)).isEqualToIgnoringNewLines("No value is kept.");
  }

  @OnEachProvider
  void aLedgerAndItsLeasesMayBeRestoredUnderARunningReplica(World world) {
    Tenure tenure = world.start(SUBNETS);
    IntStream.range(0, 3).forEach(n -> grant(world, "acme", "l" + n, "", n));
    world.stop(tenure);
    JsonNode backup = new Pages(world).list();
    IntStream.range(0, 3).forEach(n -> world.delete("acme", SubnetLease.class, "l" + n));
    deleteLedger(world);
    world.start(tenure);

    new Pages(world).restore(backup, page -> !page.endsWith("root"));

    IntStream.of(2, 0, 1).forEach(n -> grant(world, "acme", "l" + n, "", n));
  }

  @OnEachProvider
  void aPageKeepsOthersMetadataAndGetsItsOwnLabelBack(World world) {
    Tenure tenure = world.start(SUBNETS);
    tenure.leases().subnet("", "web", "nodes").await().indefinitely();
    String page = pages(world) + "/subnets-0-400";
    world
        .admin()
        .send(
            HttpMethod.PATCH,
            page,
            world.yaml("metadata: {labels: {team: net}, annotations: {prune: 'no'}}"));
    grant(world, "acme", "a", "", 1);
    world.stop(tenure);
    world
        .admin()
        .send(
            HttpMethod.PATCH,
            page,
            world.yaml("metadata: {labels: {socialweb.computer/ledger: null}}"));

    world.start(tenure);

    grant(world, "acme", "b", "", 2);
    assertThat(ledger(tenure)).containsExactly(subnet(0), subnet(1), subnet(2));
    assertThat(listPages(world).get(0).path("metadata").toString())
        .contains("\"team\":\"net\"", "\"prune\":\"no\"");
  }

  @OnEachProvider
  void anEditedStatusIsUndoneEvenIfItsValueIsFree(World world) {
    world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    world.patchStatus("acme", SubnetLease.class, "a", "prefix: " + subnet(9));
    granted(world, "acme", "a", subnet(0));
  }

  @Test
  void anEtcdRestoreUnderARunningReplicaGivesNoBlockTwice(@TempDir Path directory)
      throws Exception {
    try (Servers servers = new Servers.Kubernetes(directory)) {
      World world = servers.world();
      Tenure tenure = world.start(SUBNETS + "subnets: {pools: [{coolDown: 0s}]}");
      grant(world, "acme", "kept", "", 0);
      grant(world, "acme", "returns", "", 1);
      servers.backUpEtcd();
      world.delete("acme", SubnetLease.class, "returns");
      eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0)));
      grant(world, "acme", "vanishes", "", 1);
      Grant hostSide = tenure.leases().subnet("", "web", "nodes").await().indefinitely();

      servers.restoreEtcd(() -> {});

      grant(world, "acme", "new", "", 3);
      granted(world, "acme", "returns", subnet(1));
      assertThat(tenure.leases().subnet("", "web", "nodes").await().indefinitely())
          .isEqualTo(hostSide);
      eventually(
          () ->
              assertThat(ledger(tenure))
                  .containsExactly(subnet(0), subnet(1), subnet(2), subnet(3)));
    }
  }

  private static String freeKept(World world, String... options) throws IOException {
    Path config =
        Files.writeString(
            world.directory().resolve("tenure.yaml"), world.settings(SUBNETS).toYaml());
    List<String> line = new ArrayList<>(List.of("free-kept", "--config", config.toString()));
    line.addAll(List.of("--kubeconfig", world.operatorKubeconfig().toString()));
    line.addAll(List.of(options));
    StringWriter out = new StringWriter();
    assertThat(Main.commandLine().setOut(new PrintWriter(out)).execute(line.toArray(String[]::new)))
        .isZero();
    return out.toString();
  }
}
