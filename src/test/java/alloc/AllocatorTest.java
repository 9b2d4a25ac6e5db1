package alloc;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Json;
import ledger.PageFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The allocator's rules, on a clock that the test turns. */
class AllocatorTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  private final FakeLedger ledger = new FakeLedger();
  private final Map<String, Ask> asks = new LinkedHashMap<>();
  private HostUse hostUse = HostUse.NONE;
  private Replica replica;
  private int created;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''      | 0  | ''                | 10.100.0.0/24
          ''      | 0  | ' 10.100.7.9/24 ' | 10.100.7.0/24
          default | 28 | ''                | 10.100.0.0/28
          ''      | 0  | banana            | InvalidPrefix
          ''      | 0  | 10.100.7.0        | InvalidPrefix
          ''      | 0  | 10.100.*.0/24     | InvalidPrefix
          ''      | 0  | 10.100.07.0/24    | InvalidPrefix
          ''      | 0  | 10.100.7.0/33     | InvalidPrefix
          nope    | 0  | banana            | InvalidPrefix
          ''      | 0  | 192.168.0.0/24    | RequestedPrefixUnavailable
          ''      | 0  | fd00::/64         | RequestedPrefixUnavailable
          ''      | 0  | 0.0.0.0/0         | InvalidSpec
          ''      | 16 | ''                | InvalidSpec
          ''      | 31 | ''                | InvalidSpec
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
  void aFreedValueCoolsForOthersAcrossARestart() {
    start("");
    lease("a/x", Wish.ANY.exactly("10.100.7.0/24"));
    lease("b/y", Wish.ANY.exactly("10.100.7.0/24"));
    delete("a/x");
    pass(Duration.ofSeconds(299));
    start("");

    assertThat(valueOf("b/y")).isEqualTo("RequestedPrefixUnavailable");
    pass(Duration.ofSeconds(1));
    assertThat(replica.answers.get(asks.get("b/y").holderId())).isInstanceOf(Answer.Granted.class);
  }

  @Test
  void aCoolingValueGoesBackToItsLeaseOrOnRequestToItsWorkspace() {
    start("");
    Stream.of("a/x", "a/y").forEach(this::lease);
    Stream.of("a/x", "a/y").forEach(this::delete);

    assertThat(lease("a/other")).isEqualTo("10.100.2.0/24");
    assertThat(lease("a/y")).isEqualTo("10.100.1.0/24");
    assertThat(lease("a/z", Wish.ANY.exactly("10.100.0.0/24"))).isEqualTo("10.100.0.0/24");
  }

  @Test
  void aFullPoolGivesTheLongestCooledValueToTheOldestWaiter() {
    start("cidr: 10.100.0.0/23");
    Stream.of("a/0", "a/1").forEach(this::lease);
    delete("a/1");
    pass(Duration.ofSeconds(1));
    delete("a/0");
    assertThat(lease("b/first")).isEqualTo("10.100.1.0/24");
    assertThat(Stream.of("b/second", "c/x", "b/y").map(this::lease))
        .containsExactly("10.100.0.0/24", "AllocateFailed", "AllocateFailed");

    delete("b/first");
    assertThat(Stream.of("b/y", "c/x").map(this::valueOf))
        .containsExactly("AllocateFailed", "10.100.1.0/24");
  }

  @Test
  void aWorkspaceKeepsAtMostItsQuotaCooling() {
    start("quota: 2");
    for (String name : List.of("a/0", "a/1", "a/2")) {
      lease(name);
      pass(Duration.ofSeconds(1));
      delete(name);
    }
    assertThat(lease("b/x")).isEqualTo("10.100.0.0/24");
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
    Ask forged =
        new Ask(
            new LeaseKey("root:a", "", "f"),
            new Holder("forger", "f", "f", false),
            Wish.ANY,
            "",
            START.toString(),
            "",
            false);
    asks.put("forged", forged);
    assertThat(valueOf("forged")).isEqualTo("10.100.3.0/24");

    delete("a/1");
    assertThat(valueOf("a:shop/4")).isEqualTo("10.100.4.0/24");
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
    Ask old = asks.get("a/x");
    Ask edited =
        new Ask(
            old.key(),
            old.holder(),
            Wish.ANY.ofLength(23),
            "",
            old.created(),
            "10.100.0.0/24",
            false);
    replica.ask(edited);
    replica.quiesce();
    assertThat(ledger.grants()).hasSize(2);

    asks.put("a/x", edited);
    start("cidr: 10.100.0.0/23, minPrefixLength: 23, quota: 2");
    assertThat(valueOf("a/x")).isEqualTo("10.100.0.0/23");
    valueOf("a/x");
    assertThat(ledger.grants()).extracting(Entry::value).containsExactly(block("10.100.0.0/23"));
  }

  @Test
  void grantsOutliveAChangeOfThePoolsAndStillBlockOverlaps() {
    start("");
    lease("a/x", Wish.ANY.exactly("10.100.200.0/24").inPool("default"));
    start("name: wider, cidr: 10.100.0.0/15, prefixLength: 28, minPrefixLength: 15, quota: 100000");

    assertThat(valueOf("a/x")).isEqualTo("10.100.200.0/24");
    assertThat(lease("b/all", Wish.ANY.ofLength(15))).isEqualTo("AllocateFailed");
    delete("a/x");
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
  void aForgedClaimIsJudgedLikeARequest() {
    start("quota: 1");
    lease("a/x");
    Map<String, String> claims =
        Map.of(
            "b/taken",
            "10.100.0.0/24",
            "c/huge",
            "10.100.0.0/16",
            "d/fair",
            "10.100.9.0/24",
            "d/greedy",
            "10.100.10.0/24");
    new TreeMap<>(claims).forEach((name, value) -> asks.put(name, ask(name, Wish.ANY, value)));
    start("quota: 1");

    assertThat(Stream.of("a/x", "b/taken", "c/huge", "d/fair", "d/greedy").map(this::valueOf))
        .containsExactly(
            "10.100.0.0/24", "10.100.1.0/24", "10.100.2.0/24", "10.100.9.0/24", "QuotaExceeded");
  }

  @Test
  void anotherReplicasClaimIsWithheldUntilItIsDropped() {
    start("");
    Ask theirs = ask("b/theirs", Wish.ANY, "10.100.0.0/24");
    replica.allocator.settle(new Census(List.of(), List.of(theirs), List.of(), Set.of()), START);
    assertThat(lease("a/x", Wish.ANY.exactly("10.100.0.0/24")))
        .isEqualTo("RequestedPrefixUnavailable");

    replica.allocator.unclaim(theirs.holderId(), START);
    assertThat(valueOf("a/x")).isEqualTo("10.100.0.0/24");
  }

  @Test
  void aPageThatIsFullIsPassedOver() {
    start("cidr: 'fd00::/48', quota: 10000");
    for (int i = 0; i < 4000; i++) {
      replica.ask(ask("a/" + i, Wish.ANY.ofLength(126), ""));
    }
    replica.quiesce();

    assertThat(ledger.grants()).hasSize(4000);
    assertThat(ledger.pages).containsKeys("0-0", "0-1");
    assertThat(
            Json.bytes(new PageFormat(LeaseKind.SUBNET).write(ledger.pages.get("0-0").page(), null))
                .length)
        .isLessThan(1 << 20);
  }

  @Test
  void aWorkspaceCanFillOnlyItsOwnPartOfTheWaitingList() {
    start("quota: 0");
    List<Ask> flood =
        IntStream.rangeClosed(0, WaitingList.MAX_PER_WORKSPACE)
            .mapToObj(n -> ask("a/" + n, Wish.ANY, ""))
            .toList();
    flood.forEach(replica::ask);
    lease("b/x");

    assertThat(flood)
        .filteredOn(
            ask -> replica.allocator.turnedAway(ask.holder(), replica.answers.get(ask.holderId())))
        .hasSize(1);
    Ask other = asks.get("b/x");
    assertThat(replica.allocator.turnedAway(other.holder(), replica.ask(other))).isFalse();
  }

  @Test
  void aLeaseThatIsEditedInALoopNeverHoldsMoreThanTwoValues() {
    start("");
    Ask first = ask("a/x", Wish.ANY, "");
    for (int n = 0; n < 20; n++) {
      replica.ask(
          new Ask(
              first.key(),
              first.holder(),
              Wish.ANY.exactly("10.100." + n + ".0/24"),
              "",
              START.toString(),
              "",
              false));
      replica.quiesce();
    }
    assertThat(ledger.grants()).hasSize(2);
  }

  @Test
  void aTakeOverSurvivesAnotherReplicasWriteOfThePage() {
    start("coolDown: 0s");
    Stream.of("a/first", "a/x").forEach(this::lease);
    Replica other = new Replica(ledger, LeaseKind.SUBNET, "", HostUse.NONE, 99, START);
    Ask heir = ask("a/x", Wish.ANY, "");
    replica.allocator.settle(
        new Census(List.of(heir), List.of(), List.of(), Set.of(asks.put("a/x", heir).holderId())),
        START);
    other.ask(ask("b/y", Wish.ANY, ""));
    other.quiesce();

    assertThat(valueOf("a/x")).isEqualTo("10.100.1.0/24");
    assertThat(ledger.grants()).hasSize(3);
  }

  @Test
  void twoReplicasPreferPagesOfTheirOwn() {
    start("");
    replica.allocator.share(workspace -> true, 1, 2);
    assertThat(lease("a/x")).isEqualTo("10.100.128.0/24");
  }

  private void start(String pool) {
    Instant now = replica == null ? START : replica.now;
    replica =
        new Replica(
            ledger,
            LeaseKind.SUBNET,
            "subnets: {pools: [{" + pool + "}]}",
            hostUse,
            ledger.history.size(),
            now);
    replica.allocator.settle(
        new Census(List.copyOf(asks.values()), List.of(), List.of(), Set.of()), now);
    replica.quiesce();
  }

  private String lease(String name) {
    return lease(name, Wish.ANY);
  }

  /** Creates {@code workspace/name} and returns its value or reason. */
  private String lease(String name, Wish wish) {
    asks.put(name, ask(name, wish, ""));
    return valueOf(name);
  }

  private Ask ask(String name, Wish wish, String shown) {
    String[] parts = name.split("/");
    Holder holder = new Holder(parts[0], parts[1], "uid" + ++created, true);
    return new Ask(
        new LeaseKey("root:" + parts[0], "", parts[1]),
        holder,
        wish,
        "",
        START.plusSeconds(created).toString(),
        shown,
        false);
  }

  private String valueOf(String name) {
    Ask ask = asks.get(name);
    replica.ask(ask);
    replica.quiesce();
    if (replica.ask(ask) instanceof Answer.Granted granted) {
      String value = granted.grant().value().toString();
      asks.put(name, new Ask(ask.key(), ask.holder(), ask.wish(), "", ask.created(), value, false));
      return value;
    }
    return ((Answer.Refused) replica.answers.get(ask.holderId())).refusal().reason().toString();
  }

  private void delete(String name) {
    replica.allocator.release(asks.remove(name).holderId(), replica.now);
    replica.quiesce();
  }

  private void pass(Duration time) {
    replica.now = replica.now.plus(time);
    replica.allocator.tick(replica.now);
    replica.quiesce();
  }

  private static Block block(String cidr) {
    return Block.read(LeaseKind.SUBNET, cidr).orElseThrow();
  }
}
