package alloc.engine;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKey;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may have a freed value, and when. */
class CoolDownTest extends AllocatorFixture {
  @Test
  void aFreedValueCoolsForOthersAcrossARestart() {
    start("");
    lease("a/x", Wish.ANY.exactly(subnet(7)));
    lease("b/y", Wish.ANY.exactly(subnet(7)));
    delete("a/x");
    assertThat(messageOf("b/y")).endsWith("cooling until 2030-01-01T00:05:00Z");
    pass(Duration.ofSeconds(299));
    start("");
    assertThat(valueOf("b/y")).isEqualTo("RequestedPrefixUnavailable");
    pass(Duration.ofSeconds(1));
    assertThat(replica.answers.get(requests.get("b/y").holderId()))
        .isInstanceOf(LeaseDecision.Granted.class);
  }

  @Test
  void aClockThatIsAheadShortensNoCoolDown() {
    start("cidr: 10.100.0.0/24");
    lease("a/x");
    Replica freeing = replica;
    start("cidr: 10.100.0.0/24");
    replica.allocator.followOwnership("b"::equals, 0, 1);
    pass(Duration.ofHours(1));
    freeing.allocator.release(requests.remove("a/x").holderId(), freeing.now);
    freeing.quiesce();
    pass(Duration.ZERO);
    pass(Duration.ofSeconds(299));
    assertThat(lease("b/y")).isEqualTo("AllocateFailed");
    pass(Duration.ofSeconds(1));
    assertThat(valueOf("b/y")).isEqualTo(subnet(0));
  }

  @Test
  void aCoolingValueGoesBackToItsLeaseOrOnRequestToItsWorkspace() {
    start("");
    Stream.of("a/x", "a/y").forEach(this::lease);
    Stream.of("a/x", "a/y").forEach(this::delete);
    assertThat(lease("a/other")).isEqualTo(subnet(2));
    assertThat(lease("a/y")).isEqualTo(subnet(1));
    assertThat(lease("a/z", Wish.ANY.exactly("10.100.0.0/25"))).isEqualTo("10.100.0.0/25");
    assertThat(lease("b/z", Wish.ANY.exactly("10.100.0.128/25")))
        .isEqualTo("RequestedPrefixUnavailable");
  }

  @Test
  void allOfADeletedWorkspacesValuesCool() {
    start("quota: 8, quotas: {'root:a': 100}");
    List<String> names = IntStream.range(0, 39).mapToObj(n -> "a:ml/" + n).toList();
    names.forEach(this::lease);
    names.forEach(this::delete);
    assertThat(lease("b/x")).isEqualTo(subnet(39));
  }

  @Test
  void aFullPoolKeepsAFreedValueFromOtherWorkspacesAndTellsThemUntilWhen() {
    start("cidr: 10.100.0.0/23");
    Stream.of("a/0", "a/1", "b/first", "c/second", "b/third").forEach(this::lease);
    delete("a/1");
    pass(Duration.ofSeconds(10));
    delete("a/0");
    assertThat(Stream.of("b/first", "c/second", "b/third").map(this::messageOf))
        .containsExactly(
            "pool default has no free /24; one is cooling until 2030-01-01T00:05:00Z",
            "pool default has no free /24; one is cooling until 2030-01-01T00:05:10Z",
            "pool default has no free /24");
    assertThat(lease("a/0")).isEqualTo(subnet(0));
    pass(Duration.ofSeconds(290));
    assertThat(Stream.of("b/third", "c/second", "b/first").map(this::valueOf))
        .containsExactly("AllocateFailed", "AllocateFailed", subnet(1));
  }

  @Test
  void aFullPoolCutsACoolDownShortForItsOwnWorkspaceWhereverThatStandsInLine() {
    start("cidr: 10.100.0.0/24");
    Stream.of("a/holder", "b/first", "b/second", "b/third", "a/last").forEach(this::lease);
    delete("a/holder");
    assertThat(ledger.grants()).extracting(LeaseRecord::name).containsExactly("last");
  }

  @Test
  void churnTakesAtMostTwiceAQuotaOutOfAPool() {
    start("quota: 2");
    Set<String> had = new HashSet<>();
    for (int n = 0; n < 20; n++) {
      had.add(lease("a/" + n));
      pass(Duration.ofSeconds(1));
      delete("a/" + n);
    }
    assertThat(had).containsExactlyInAnyOrder(subnet(0), subnet(1), subnet(2), subnet(3));
    assertThat(lease("a/more", Wish.ANY.exactly(subnet(9)))).isEqualTo("QuotaExceeded");
    assertThat(messageOf("a/more")).endsWith("too many more are cooling, each for 5m");
    assertThat(lease("b/x")).isEqualTo(subnet(4));
    pass(Duration.ofMinutes(5));
    assertThat(ledger.grants()).extracting(LeaseRecord::value).contains(block(subnet(9)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name: new, cidr: 10.200.0.0/16}, {workspaces: []",
        "quota: 1",
        "tenantQuota: 0",
        "exclude: [10.100.0.0/22]"
      })
  void aLeaseThatIsMadeAgainGetsItsValueBackWhateverThePolicyHasBecome(String policy) {
    start("");
    List<String> names = List.of("a/x", "a/y", "a/z");
    names.forEach(this::lease);
    pass(Duration.ofMinutes(1));
    hostUse = (pool, value) -> block("10.100.0.0/22").contains(value) ? value : null;
    start(policy);
    names.forEach(this::delete);
    assertThat(Stream.of("a/z", "a/x", "a/y").map(this::lease))
        .containsExactly(subnet(2), subnet(0), subnet(1));
  }

  @Test
  void gettingValuesBackIsNoWayPastAQuota() {
    start("quota: 1");
    for (String name : List.of("a/x", "a/y")) {
      lease(name);
      pass(Duration.ofSeconds(2));
      delete(name);
      pass(Duration.ofSeconds(2));
    }
    assertThat(Stream.of("a/x", "a/y").map(this::lease))
        .containsExactly(subnet(0), "QuotaExceeded");
  }

  @Test
  void aLeaseWhoseRecordTakesSeveralWritesToFreeStillGetsItsValueBack() {
    start("minPrefixLength: 17, quota: 256");
    lease("a/wide", Wish.ANY.ofLength(17));
    replica.allocator.release(requests.get("a/wide").holderId(), replica.now);
    assertThat(lease("a/wide", Wish.ANY.ofLength(17))).isEqualTo("10.100.0.0/17");
  }

  @ParameterizedTest
  @CsvSource({"first, first, 0", "first, second, 1", "'', '', 1", "'', first, 1"})
  void anUnverifiedWorkspaceGetsAValueBackOnlyInTheSameIncarnation(
      String before, String after, int subnet) {
    start("");
    unverified("same-name", before, "x");
    delete("same-name/x");
    assertThat(unverified("same-name", after, "x")).isEqualTo(subnet(subnet));
  }

  @Test
  void aWorkspaceWithAnothersFormerIdentityInheritsNothing() {
    start("cidr: 10.100.0.0/23");
    Stream.of("a/cools", "a/orphan").forEach(this::lease);
    delete("a/cools");
    requests.remove("a/orphan");
    Holder holder = new Holder("a", "cools", "other-uid", true);
    requests.put(
        "b/cools",
        new LeaseRequest(
            new LeaseKey("root:b", "", "cools"),
            holder,
            Wish.ANY,
            "",
            "",
            ShownGrant.NOTHING,
            false));
    unverified("a", "new", "orphan");
    start("cidr: 10.100.0.0/23");
    assertThat(Stream.of("b/cools", "a/orphan").map(this::valueOf)).containsOnly("AllocateFailed");
  }
}
