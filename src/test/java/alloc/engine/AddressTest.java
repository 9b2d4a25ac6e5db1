package alloc.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import alloc.LeaseKey;
import alloc.Wish;
import alloc.policy.LeaseRequest;
import alloc.policy.PoolReport;
import alloc.policy.PoolUsage;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Single addresses, several ranges, families, closed pools, and leases inside leases. */
class AddressTest extends AllocatorFixture {
  private static final Wish IN_NET = new Wish("", 0, "", "", "net");

  @Test
  void aPoolOfAddressesGrantsEachRangeInTurn() {
    start("ranges: [10.0.0.9, 10.0.0.1-10.0.0.4], exclude: [10.0.0.2-10.0.0.3]");
    assertThat(List.of(lease("a/1"), lease("a/2"), lease("a/3"), lease("a/4")))
        .containsExactly("10.0.0.1/32", "10.0.0.4/32", "10.0.0.9/32", "AllocateFailed");
    lease("a/excluded", Wish.ANY.exactly("10.0.0.2"));
    assertThat(messageOf("a/excluded")).endsWith("so it is never granted");
  }

  @Test
  void aFamilyPicksThePool() {
    start("name: four}, {name: six, cidr: 'fd00::/48'");
    assertThat(lease("a/six", Wish.ANY.ofFamily("ipv6"))).isEqualTo("fd00::/64");
    assertThat(lease("a/one", Wish.ANY.ofLength(128))).isEqualTo("fd00:0:0:1::/128");
    assertThat(lease("a/wrong", Wish.ANY.ofFamily("IPv4").inPool("six"))).isEqualTo("InvalidSpec");
  }

  @Test
  void aClosedPoolGivesAValueOnlyBackToItsHolder() {
    start("");
    lease("a/old");
    start("closed: true");
    assertThat(valueOf("a/old")).isEqualTo(subnet(0));
    lease("a/new");
    assertThat(messageOf("a/new")).contains("pool default is closed");
    delete("a/old");
    assertThat(lease("a/old")).isEqualTo(subnet(0));
  }

  @Test
  void aChildNeverTakesItsParentsNetworkGatewayOrBroadcast() {
    start("");
    assertThat(lease("a/1", IN_NET)).isEqualTo("AllocateFailed");
    lease("a/net", Wish.ANY.ofLength(29));
    assertThat(valueOf("a/1")).isEqualTo("10.100.0.2/32");
    assertThat(lease("a/pair", IN_NET.ofLength(31))).isEqualTo("10.100.0.4/31");
    assertThat(List.of(lease("a/2", IN_NET), lease("a/3", IN_NET), lease("a/4", IN_NET)))
        .containsExactly("10.100.0.3/32", "10.100.0.6/32", "AllocateFailed");
    assertThat(lease("a/gateway", IN_NET.exactly("10.100.0.1"))).isEqualTo("InvalidSpec");
    assertThat(lease("b/stranger", IN_NET)).isEqualTo("AllocateFailed");
  }

  @Test
  void aDeletedParentsBlockGoesToNobodyWhileAChildShowsPartOfIt() {
    start("coolDown: 0s");
    lease("a/net");
    lease("a/vip", IN_NET);
    delete("a/net");
    start("coolDown: 0s");
    assertThat(lease("b/rival", Wish.ANY.exactly(subnet(0))))
        .isEqualTo("RequestedPrefixUnavailable");
    assertThat(valueOf("a/vip")).isEqualTo("10.100.0.2/32");
    delete("a/vip");
    assertThat(valueOf("b/rival")).isEqualTo(subnet(0));
  }

  @Test
  void aGrantInsideAnExclusionCountsOnceAndOneOfARemovedPoolStaysInTheReports() {
    start("");
    lease("a/x");
    start("exclude: [10.100.0.0/22]");
    PoolUsage use = replica.allocator.reports().usage().get(0);
    assertThat(List.of(use.held(), use.excluded(), use.free())).containsExactly(1.0, 3.0, 252.0);
    start("name: next, cidr: 10.200.0.0/16");
    assertThat(replica.allocator.reports().pools(holder -> ""))
        .extracting(PoolReport::name, PoolReport::state, pool -> pool.spans().size())
        .containsExactly(tuple("next", "open", 0), tuple("default", "removed", 1));
  }

  @Test
  void aBlockOfAnyWidthTakesAFewWrites() {
    start("cidr: 'fd00::/32', minPrefixLength: 48, quota: 1000000");
    lease("a/narrow");
    int before = ledger.history.size();
    assertThat(lease("a/wide", Wish.ANY.ofLength(48))).isEqualTo("fd00:0:1::/48");
    assertThat(ledger.history.size() - before).isEqualTo(2);
  }

  @Test
  void aHostSideGrantWritesSmallPagesHoweverManyThereAre() {
    start("cidr: 10.0.0.0/8");
    for (int n = 0; n < 6000; n += 200) {
      IntStream.range(n, n + 200).forEach(each -> replica.decide(byHost(each)));
      replica.quiesce();
    }
    int before = ledger.history.size();
    replica.decide(byHost(-1));
    replica.quiesce();
    assertThat(replica.allocator.grants()).hasSize(6001);
    assertThat(ledger.history.subList(before, ledger.history.size()))
        .hasSize(2)
        .allMatch(write -> write.page().entries().size() + write.page().markers().size() <= 64);
  }

  private static LeaseRequest byHost(int n) {
    return LeaseRequest.byHost(new LeaseKey("root:a", "web", "p" + n), Wish.ANY);
  }
}
