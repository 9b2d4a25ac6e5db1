package controllers.lease;

import static controllers.lease.LeaseFixture.SUBNETS;
import static controllers.lease.LeaseFixture.create;
import static controllers.lease.LeaseFixture.deleteLedger;
import static controllers.lease.LeaseFixture.grant;
import static controllers.lease.LeaseFixture.granted;
import static controllers.lease.LeaseFixture.ledger;
import static controllers.lease.LeaseFixture.listPages;
import static controllers.lease.LeaseFixture.pages;
import static controllers.lease.LeaseFixture.pending;
import static controllers.lease.LeaseFixture.shows;
import static controllers.lease.LeaseFixture.subnet;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import support.Logs;
import support.OnEachProvider;
import testkit.World;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

/** What a start makes of a ledger and leases that changed while Tenure was down. */
class RecoveryTest {
  @OnEachProvider
  void aRestartWritesNothingAndFreesWhatWasDeleted(World world) {
    Tenure tenure = world.start(SUBNETS);
    SubnetLease kept = grant(world, "acme", "kept", "", 0);
    grant(world, "acme", "doomed", "", 1);
    world.stop(tenure);
    List<JsonNode> before = listPages(world);
    world.stop(world.start(tenure));
    assertThat(listPages(world)).isEqualTo(before);

    world.delete("acme", SubnetLease.class, "doomed");
    world.start(tenure);
    eventually(() -> assertThat(ledger(tenure)).containsExactly(subnet(0)));
    assertThat(world.get("acme", SubnetLease.class, "kept")).isEqualTo(kept);
  }

  @OnEachProvider
  void leasesRestoredWithNewUidsKeepTheirValues(World world) {
    String config = SUBNETS + "subnets: {pools: [{coolDown: 0s}]}";
    Tenure tenure = world.start(config);
    String since = grant(world, "acme", "z", "", 0).status().allocatedAt();
    grant(world, "acme", "a", "", 1);
    world.stop(tenure);
    for (String name : List.of("a", "z")) {
      world.delete("acme", SubnetLease.class, name);
      create(world, "acme", name, "");
    }
    world.start(config);

    assertThat(granted(world, "acme", "z", subnet(0)).status().allocatedAt()).isEqualTo(since);
    granted(world, "acme", "a", subnet(1));
  }

  @OnEachProvider
  void withoutALedgerAShownValueGoesBeforeAnOlderPendingLease(World world) {
    create(world, "acme", "a-older", "");
    create(world, "acme", "shows", "");
    world.patchStatus(
        "acme", SubnetLease.class, "shows", "{phase: Allocated, prefix: 10.100.0.0/24}");
    world.start(SUBNETS);

    granted(world, "acme", "shows", subnet(0));
    granted(world, "acme", "a-older", subnet(1));
  }

  @OnEachProvider
  void overlappingClaimsAreKeptFromEveryoneUntilOneRemains(World world) {
    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    grant(world, "other", "b", "", 1);
    world.stop(tenure);
    deleteLedger(world);
    world.patchStatus("other", SubnetLease.class, "b", "prefix: 10.100.0.0/24");
    world.start(tenure);

    shows(world, "acme", "a", "Pending", subnet(0), "ClaimConflict");
    shows(world, "other", "b", "Pending", subnet(0), "ClaimConflict");
    grant(world, "third", "c", "", 1);
    world.delete("other", SubnetLease.class, "b");
    granted(world, "acme", "a", subnet(0));
  }

  @OnEachProvider
  void aGrantOutsideAShrunkPoolStaysAndIsNeverGrantedAgain(World world) {
    Tenure tenure = world.start(SUBNETS);
    SubnetLease before = grant(world, "acme", "high", "prefix: 10.100.200.0/24", 200);
    world.stop(tenure);
    Tenure shrunk = world.start(SUBNETS + "subnets: {pools: [{cidr: 10.100.0.0/17}]}");
    grant(world, "acme", "low", "", 0);
    assertThat(world.get("acme", SubnetLease.class, "high")).isEqualTo(before);

    world.delete("acme", SubnetLease.class, "high");
    eventually(() -> assertThat(ledger(shrunk)).containsExactly(subnet(0)));
    create(world, "acme", "high", "prefix: 10.100.200.0/24");
    pending(world, "acme", "high", "RequestedPrefixUnavailable");
  }

  @OnEachProvider
  void leasesOutOfScopeKeepTheirRecords(World world) {
    Tenure tenure = world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    world.stop(tenure);
    world.delete("acme", SubnetLease.class, "a");
    Tenure narrower = world.start(SUBNETS + "workspaces: ['$root:other']");

    grant(world, "other", "b", "", 1);
    assertThat(ledger(narrower)).containsExactly(subnet(0), subnet(1));
  }

  @OnEachProvider
  void pagesDeletedUnderARunningAllocatorAreWrittenAgain(World world) {
    world.start(SUBNETS);
    grant(world, "acme", "a", "", 0);
    List<JsonNode> records =
        listPages(world).stream().map(page -> page.at("/data/records")).toList();
    deleteLedger(world);

    eventually(
        () ->
            assertThat(listPages(world)).map(page -> page.at("/data/records")).isEqualTo(records));
  }

  @OnEachProvider
  void aPageOfAnUnknownFormatStopsTheAllocatorUntilItIsMended(World world) {
    Logs logs = world.closing(new Logs());
    Tenure tenure = world.start(SUBNETS);
    SubnetLease before = grant(world, "acme", "a", "", 0);
    world
        .admin()
        .send(
            HttpMethod.PATCH, pages(world) + "/subnets-0-400", world.yaml("data: {format: '99'}"));
    eventually(() -> assertThat(tenure.ready()).isFalse());
    create(world, "acme", "b", "");

    pending(world, "acme", "b", "AllocateFailed");
    assertThat(logs.warnings())
        .anyMatch(
            line -> line.contains(world.name() + "/subnets-0-400") && line.contains("format"));
    world
        .admin()
        .send(HttpMethod.PATCH, pages(world) + "/subnets-0-400", world.yaml("data: {format: '1'}"));
    granted(world, "acme", "b", subnet(1));
    assertThat(world.get("acme", SubnetLease.class, "a")).isEqualTo(before);
  }
}
