package alloc.engine;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseRequest;
import alloc.policy.WaitingList;
import alloc.values.Block;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import ledger.store.PageFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import util.Json;

/** Who gets which value. */
class AllocatorTest extends AllocatorFixture {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''      | 0  | ''                | 10.100.0.0/24
          ''      | 0  | ' 10.100.7.9/24 ' | 10.100.7.0/24
          default | 28 | ''                | 10.100.0.0/28
          ''      | 0  | banana            | InvalidPrefix
          ''      | 0  | 10.100.7.0        | 10.100.7.0/32
          ''      | 0  | 10.100.*.0/24     | InvalidPrefix
          ''      | 0  | 10.100.07.0/24    | InvalidPrefix
          ''      | 0  | 10.100.7.0/33     | InvalidPrefix
          nope    | 0  | banana            | InvalidPrefix
          ''      | 0  | 192.168.0.0/24    | RequestedPrefixUnavailable
          ''      | 0  | fd00::/64         | RequestedPrefixUnavailable
          ''      | 0  | 0.0.0.0/0         | RequestedPrefixUnavailable
          ''      | 16 | ''                | InvalidSpec
          ''      | 31 | ''                | 10.100.0.0/31
          ''      | 33 | ''                | InvalidSpec
          ''      | -1 | ''                | InvalidSpec
          ''      | 25 | 10.100.7.0/24     | InvalidSpec
          nope    | 0  | ''                | InvalidSpec
          """)
  void aWishIsGrantedOrGetsItsReason(String pool, long length, String value, String expected) {
    start("");
    assertThat(lease("a/x", new Wish(pool, length, value))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "192.168.255.0/24, 26, 192.168.255.192/26",
    "fd00:0:0:0:8000::/65, 67, fd00::e000:0:0:0/67"
  })
  void blocksWithTheTopBitSetFillTheirPoolAndSurviveARestart(String cidr, int length, String last) {
    String pool = "cidr: '" + cidr + "', prefixLength: " + length;
    start(pool);
    List<String> values = Stream.of("a/1", "a/2", "a/3", "a/4").map(this::lease).toList();

    assertThat(values)
        .doesNotHaveDuplicates()
        .endsWith(last)
        .allMatch(value -> block(cidr).contains(block(value)));
    assertThat(lease("a/5")).isEqualTo("AllocateFailed");
    start(pool);
    assertThat(Stream.of("a/1", "a/2", "a/3", "a/4").map(this::valueOf)).isEqualTo(values);
  }

  @Test
  void aWideBlockCountsAsTheBlocksItCoversAndBlocksNobodyWhileItWaits() {
    start("minPrefixLength: 17, quota: 130");
    assertThat(lease("a/wide", Wish.ANY.ofLength(17))).isEqualTo("10.100.0.0/17");
    assertThat(lease("a/more", Wish.ANY.ofLength(22))).isEqualTo("QuotaExceeded");
    assertThat(lease("a/small")).isEqualTo("10.100.128.0/24");
    assertThat(lease("b/inside", Wish.ANY.exactly("10.100.100.0/24")))
        .isEqualTo("RequestedPrefixUnavailable");
  }

  @Test
  void aSubtreeSharesItsQuotaAndAnUnverifiedPathHasNoPartInIt() {
    start("quota: 1, quotas: {'root:a': 3}");
    assertThat(Stream.of("a/1", "a/2", "a:shop/3", "a:shop/4").map(this::lease))
        .endsWith("10.100.2.0/24", "QuotaExceeded");
    assertThat(unverified("forger", "", "f")).isEqualTo("10.100.3.0/24");

    delete("a/1");
    assertThat(valueOf("a:shop/4")).isEqualTo("10.100.4.0/24");
  }

  @Test
  void aTenantsWorkspacesShareItsQuotaAndSoDoAllUnverifiedOnes() {
    start("quota: 2, tenantQuota: 3, quotas: {'root:b:big': 4}");
    assertThat(Stream.of("a/1", "a:x/1", "a:y:z/1", "a:new/1").map(this::lease))
        .containsExactly(subnet(0), subnet(1), subnet(2), "QuotaExceeded");
    assertThat(messageOf("a:new/1"))
        .isEqualTo("the quota shared below root:a in pool default is 3 subnets");
    assertThat(Stream.of("b/1", "b:big/1", "b:big/2", "b:big/3", "b:big/4", "b/2").map(this::lease))
        .doesNotContain("QuotaExceeded");
    assertThat(Stream.of("u1", "u2", "u3", "u4").map(id -> unverified(id, id, "x")))
        .containsExactly(subnet(9), subnet(10), subnet(11), "QuotaExceeded");
    assertThat(messageOf("u4/x")).contains("unverified paths");
  }

  @ParameterizedTest
  @CsvSource({"16, 8, 224", "20, 1, 14", "22, 1, 4", "20, 16, 16"})
  void byDefaultATenantLeavesAnEighthOfAPoolUnlessOneWorkspaceMayHaveMore(
      int length, int quota, int most) {
    start("cidr: 10.100.0.0/%d, quota: %d".formatted(length, quota));
    assertThat(IntStream.range(0, 260).mapToObj(n -> lease("a:w" + n + "/x")))
        .filteredOn(answer -> answer.endsWith("/24"))
        .hasSize(most);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"quotas: {'root:a': 200} | 200", "tenantQuota: 200 | 200", "quota: 8 | 224"})
  void aSharedQuotaHoldsAgainstAReplicaThatSeesNothingOfTheOther(String quota, int most) {
    List<Replica> both = List.of(replicaWith(quota, 1), replicaWith(quota, 2));
    for (int rank = 0; rank < 2; rank++) {
      Replica each = both.get(rank);
      each.allocator.followOwnership(workspace -> true, rank, 2);
      each.quiesce();
      for (int n = 0; n < 128; n++) {
        each.decide(request("a:w" + rank + n + "/x", Wish.ANY, ""));
      }
    }
    for (int round = 0; round < 4; round++) {
      both.forEach(each -> each.flush().forEach(each::complete));
    }
    both.forEach(Replica::quiesce);
    assertThat(ledger.grants()).hasSize(most);
  }

  @Test
  void whilePagesCannotBeCreatedGrantsGoToThoseThatExist() {
    start("");
    lease("a/x");
    replica.allocator.followOwnership(workspace -> true, 1, 2);
    requests.put("b/y", request("b/y", Wish.ANY, ""));
    replica.decide(requests.get("b/y"));
    replica.flush().forEach(write -> replica.allocator.pageSet().forbidden(write.page().name()));
    replica.allocator.writeFailed(replica.now);
    assertThat(valueOf("b/y")).isEqualTo(subnet(1));
  }

  @Test
  void aPoolIsUnknownToWorkspacesThatItDoesNotName() {
    start("name: private, workspaces: ['root:a:*']}, {name: public, cidr: 10.200.0.0/16");
    assertThat(lease("a:shop/x")).isEqualTo("10.100.0.0/24");
    assertThat(lease("b/x")).isEqualTo("10.200.0.0/24");
    assertThat(lease("b/y", Wish.ANY.inPool("private"))).isEqualTo("InvalidSpec");
    assertThat(lease("b/z", Wish.ANY.exactly("10.100.9.0/24")))
        .isEqualTo("RequestedPrefixUnavailable");
  }

  @Test
  void aMoveMayGrowOverTheOldValueWhichIsKeptUntilStatusShowsTheNew() {
    start("cidr: 10.100.0.0/23, minPrefixLength: 23, quota: 2");
    lease("a/x");
    edit("a/x", Wish.ANY.ofLength(23));
    replica.decide(requests.get("a/x"));
    replica.quiesce();
    assertThat(ledger.grants()).hasSize(2);
    start("cidr: 10.100.0.0/23, minPrefixLength: 23, quota: 2");
    assertThat(valueOf("a/x")).isEqualTo("10.100.0.0/23");
    valueOf("a/x");
    assertThat(ledger.grants())
        .extracting(LeaseRecord::value)
        .containsExactly(block("10.100.0.0/23"));
  }

  @Test
  void grantsOutliveAChangeOfThePoolsAndStillBlockOverlaps() {
    start("");
    lease("a/x", Wish.ANY.exactly("10.100.200.0/24").inPool("default"));
    start("name: wider, cidr: 10.100.0.0/15, prefixLength: 28, minPrefixLength: 15, quota: 100000");

    assertThat(valueOf("a/x")).isEqualTo("10.100.200.0/24");
    assertThat(lease("b/all", Wish.ANY.ofLength(15))).isEqualTo("AllocateFailed");
    delete("a/x");
    pass(Duration.ofMinutes(5));
    assertThat(valueOf("b/all")).isEqualTo("10.100.0.0/15");
  }

  @Test
  void whatTheHostUsesIsSkippedUntilItIsCheckedAgain() {
    Set<Block> used = new HashSet<>(Set.of(block("10.100.0.0/23")));
    hostUse = (pool, value) -> used.stream().filter(value::overlaps).findFirst().orElse(null);
    start("");
    assertThat(lease("a/x")).isEqualTo("10.100.2.0/24");
    assertThat(lease("a/y", Wish.ANY.exactly("10.100.1.0/24")))
        .isEqualTo("RequestedPrefixUnavailable");

    used.clear();
    replica.allocator.recheckHost(replica.now);
    assertThat(valueOf("a/y")).isEqualTo("10.100.1.0/24");
  }

  @Test
  void aPageThatIsFullIsPassedOver() {
    start("cidr: 'fd00::/48', quota: 10000");
    for (int i = 0; i < 4000; i++) {
      replica.decide(request("a/" + i, Wish.ANY.ofLength(126), ""));
    }
    replica.quiesce();

    assertThat(ledger.grants()).hasSize(4000);
    assertThat(ledger.pages).containsKeys("0-0", "0-1");
    assertThat(
            Json.bytes(
                    new PageFormat(LeaseKind.SUBNET)
                        .write(ledger.pages.get("0-0").page(), null, null))
                .length)
        .isLessThan(1 << 20);
  }

  @Test
  void aWorkspaceCanFillOnlyItsOwnPartOfTheWaitingList() {
    start("quota: 0");
    List<LeaseRequest> flood =
        IntStream.rangeClosed(0, WaitingList.MAX_PER_WORKSPACE)
            .mapToObj(n -> request("a/" + n, Wish.ANY, ""))
            .toList();
    flood.forEach(replica::decide);
    lease("b/x");

    assertThat(flood)
        .filteredOn(
            request ->
                replica.allocator.turnedAway(
                    request.holder(), replica.answers.get(request.holderId())))
        .hasSize(1);
    LeaseRequest other = requests.get("b/x");
    assertThat(replica.allocator.turnedAway(other.holder(), replica.decide(other))).isFalse();
  }

  @Test
  void aLeaseThatIsEditedInALoopNeverHoldsMoreThanTwoValues() {
    start("");
    requests.put("a/x", request("a/x", Wish.ANY, ""));
    for (int n = 0; n < 12; n++) {
      edit("a/x", Wish.ANY.exactly(subnet(n)));
      replica.decide(requests.get("a/x"));
      replica.quiesce();
    }
    assertThat(ledger.grants()).hasSize(2);
  }

  @Test
  void twoReplicasPreferPagesOfTheirOwn() {
    start("");
    replica.allocator.followOwnership(workspace -> true, 1, 2);
    assertThat(lease("a/x")).isEqualTo("10.100.128.0/24");
  }
}
