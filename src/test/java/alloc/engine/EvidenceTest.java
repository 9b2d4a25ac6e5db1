package alloc.engine;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.Wish;
import alloc.pages.PageSet;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import alloc.recovery.LiveLeases;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the allocator makes of a ledger that has lost records, or leases that have lost their uids.
 */
class EvidenceTest extends AllocatorFixture {
  private static final List<String> NAMES = List.of("a/x", "a/y", "a/z");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name: new, cidr: 10.200.0.0/16}, {workspaces: []",
        "name: new, cidr: 10.200.0.0/16",
        "quota: 1",
        "tenantQuota: 0",
        "exclude: [10.100.0.0/22]",
        "prefixLength: 28"
      })
  void aShownValueIsRecordedAgainWhateverThePolicyHasBecome(String policy) {
    start("");
    NAMES.forEach(this::lease);
    Map<String, LeaseRequest> before = Map.copyOf(requests);
    pass(Duration.ofHours(1));
    ledger.lose();
    hostUse = (pool, value) -> value;
    start(policy);
    assertThat(NAMES.stream().map(this::valueOf)).containsExactly(subnet(0), subnet(1), subnet(2));
    assertThat(requests).as("no status changes").isEqualTo(before);
    assertThat(replica.log)
        .contains("Recording 10.100.1.0/24 of the lease y in root:a again: its status shows it");
    assertThat(replicaWith(policy, 1).allocator.grants()).hasSize(3);
  }

  @Test
  void shownValuesOutrankTheRecordsOfAnOlderLedger() {
    start("coolDown: 0s");
    NAMES.forEach(this::lease);
    Map<String, PageSet.Versioned> older = Map.copyOf(ledger.pages);
    delete("a/z");
    // The two swap their values by way of a third.
    for (String move : List.of("a/x 9", "a/y 0", "a/x 1")) {
      String name = move.split(" ")[0];
      edit(name, Wish.ANY.exactly(subnet(Integer.parseInt(move.split(" ")[1]))));
      valueOf(name);
      edit(name, Wish.ANY);
      valueOf(name);
    }
    assertThat(lease("b/new")).isEqualTo(subnet(2));
    ledger.pages.putAll(older);

    start("coolDown: 0s");
    Stream.of("a/x", "a/y").map(requests::get).forEach(replica::decide);

    assertThat(Stream.of("a/x", "a/y", "b/new").map(this::valueOf))
        .containsExactly(subnet(1), subnet(0), subnet(2));
    assertThat(ledger.grants()).hasSize(3);
  }

  @Test
  void aLeaseThatShowsWhatAnotherShowsAndHoldsConflictsUntilItAsksForAnother() {
    start("");
    lease("a/x");
    requests.put("b/y", request("b/y", Wish.ANY, subnet(0)));
    start("");
    assertThat(Stream.of("a/x", "b/y").map(this::valueOf))
        .containsExactly(subnet(0), "ClaimConflict");
    assertThat(replica.log).anyMatch(line -> line.startsWith("Two leases show overlapping values"));
    edit("b/y", Wish.ANY.exactly("192.168.0.0/24"));
    assertThat(replica.decide(requests.get("b/y")))
        .extracting(answer -> ((LeaseDecision.Refused) answer).contested().value())
        .isEqualTo(block(subnet(0)));
    edit("b/y", Wish.ANY.exactly(subnet(5)));
    assertThat(valueOf("b/y")).isEqualTo(subnet(5));
  }

  @Test
  void whereTenantsCanWriteStatusAClaimIsJudgedLikeARequest() {
    guarded = false;
    start("quota: 1");
    lease("a/x");
    requests.put("b/taken", request("b/taken", Wish.ANY, subnet(0)));
    requests.put("c/huge", request("c/huge", Wish.ANY, "10.100.0.0/16"));
    requests.put("d/fair", request("d/fair", Wish.ANY, subnet(9)));
    requests.put("d/greedy", request("d/greedy", Wish.ANY, subnet(10)));
    start("quota: 1");
    requests.put("e/late", request("e/late", Wish.ANY, subnet(20)));

    assertThat(
            Stream.of("a/x", "b/taken", "c/huge", "d/fair", "d/greedy", "e/late")
                .map(this::valueOf))
        .containsExactly(subnet(0), subnet(2), subnet(1), subnet(9), "QuotaExceeded", subnet(3));
  }

  @Test
  void anotherReplicasClaimIsWithheldUntilItIsDropped() {
    start("");
    replica.allocator.followOwnership("a"::equals, 0, 1);
    LeaseRequest theirs = request("b/theirs", Wish.ANY, subnet(0));
    replica.allocator.settle(
        new LiveLeases(List.of(theirs), List.of(), List.of(), Set.of(), entry -> true, true, true),
        workspace -> false,
        START);
    assertThat(lease("a/x", Wish.ANY.exactly(subnet(0)))).isEqualTo("RequestedPrefixUnavailable");
    replica.allocator.shows(theirs.holderId(), ShownGrant.NOTHING, START);
    assertThat(valueOf("a/x")).isEqualTo(subnet(0));
  }

  @Test
  void whenMostLeasesAreGoneTheirValuesAreKeptADayForTheirHeirsAlone() {
    String pool = "cidr: 10.100.0.0/22, coolDown: 0s, quota: 4";
    start(pool);
    Stream.of("a/x", "a/y", "a/z", "b/never").forEach(this::lease);
    requests.clear();
    start(pool);
    assertThat(replica.log)
        .anyMatch(line -> line.startsWith("4 of 4") && line.contains("tenure free-kept"));
    pass(Duration.ofHours(23));
    start(pool);

    assertThat(Stream.of("a/other", "c/other", "a/z", "a/y").map(this::lease))
        .containsExactly("AllocateFailed", "AllocateFailed", subnet(2), subnet(1));
    // Its last edit had been refused.
    assertThat(lease("a/x", Wish.ANY.exactly(subnet(1)))).isEqualTo("RequestedPrefixUnavailable");
    assertThat(requests.get("a/x").shown().value()).isEqualTo(subnet(0));
    pass(Duration.ofHours(1));
    assertThat(valueOf("a/other")).isEqualTo(subnet(3));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0-402", "0-403", "seals-"})
  void aWideBlockThatHasLostOneOfItsPagesIsStillKeptForItsHeir(String page) {
    String pool = "minPrefixLength: 17, quota: 256, coolDown: 0s";
    start(pool);
    lease("a/x");
    lease("a/wide", Wish.ANY.exactly("10.100.128.0/17"));
    requests.clear();
    assertThat(ledger.pages.keySet().removeIf(name -> name.startsWith(page))).isTrue();
    ledger.history.clear();

    start(pool);
    scan();

    assertThat(lease("b/y", Wish.ANY.exactly(subnet(200)))).isEqualTo("RequestedPrefixUnavailable");
    assertThat(lease("a/wide", Wish.ANY.ofLength(17))).isEqualTo("10.100.128.0/17");
  }

  @Test
  void whenFewAreGoneTheirValuesOnlyCool() {
    start("");
    Stream.of("a/x", "a/y", "a/z", "b/x").forEach(this::lease);
    Stream.of("a/x", "a/y").forEach(requests::remove);
    start("");
    pass(Duration.ofMinutes(5));
    assertThat(lease("c/x")).isEqualTo(subnet(0));
    assertThat(replica.log)
        .contains(
            "Freeing 10.100.0.0/24 of the lease x in root:a: a complete list lacks the lease");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anHeirGetsItsPredecessorsValueWithOrWithoutACompleteList(boolean listed) {
    start("coolDown: 0s");
    Stream.of("a/first", "a/second", "a/x").forEach(this::lease);
    delete("a/first");
    Replica other = replicaWith("", 99);
    other.allocator.followOwnership("b"::equals, 0, 1);
    requests.put("a/x", request("a/x", Wish.ANY.exactly("banana"), ""));
    complete = listed;
    start("coolDown: 0s");
    other.decide(request("b/y", Wish.ANY, ""));
    other.quiesce();

    assertThat(valueOf("a/x")).isEqualTo("InvalidPrefix");
    assertThat(requests.get("a/x").shown().value()).isEqualTo(subnet(2));
  }

  @Test
  void withAShardUnseenOnlyALedgerThatShowsLossHoldsNewGrantsBack() {
    start("");
    Stream.of("near/x", "far/x").forEach(this::lease);
    LeaseRequest far = requests.remove("far/x");
    complete = false;
    start("");
    assertThat(lease("near/y")).isEqualTo(subnet(2));

    ledger.lose();
    start("");
    assertThat(lease("near/z")).isEqualTo("AllocateFailed");
    assertThat(messageOf("near/z")).contains("until every shard has answered");
    start("");
    assertThat(valueOf("near/z")).isEqualTo("AllocateFailed");

    requests.put("far/x", far);
    complete = true;
    scan();
    assertThat(Stream.of("near/x", "far/x", "near/y", "near/z").map(this::valueOf))
        .containsExactly(subnet(0), subnet(1), subnet(2), subnet(3));
  }
}
