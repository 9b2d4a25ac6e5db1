package alloc.engine;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.HostUse;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import alloc.values.Block;
import alloc.values.Family;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/**
 * One allocator against a naive search. {@code ledger.PromisesPropertyTest} has several, and
 * faults.
 */
class AllocatorPropertyTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  /** Four pages of 64 blocks; a /25 spans two. */
  private static final String POOL =
      "subnets: {pools: [{cidr: 10.0.0.0/22, prefixLength: 30, minPrefixLength: 23, quota: 140, coolDown: 0s, exclude: [10.0.0.8/29], quotas: {'root:w0': 70}}]}";

  private static final int[] LENGTHS = {30, 30, 30, 29, 28, 26, 24, 23};

  @Property(tries = 60, seed = "7", shrinking = ShrinkingMode.OFF)
  void aLoneAllocatorGrantsWhatANaiveSearchWould(@ForAll long seed) {
    Random random = new Random(seed);
    FakeLedger ledger = new FakeLedger();
    String config = POOL;
    Replica replica = new Replica(ledger, LeaseKind.SUBNET, config, HostUse.NONE, seed, START);
    Map<LeaseRequest, Block> model = new LinkedHashMap<>();
    for (int step = 0; step < 150; step++) {
      if (random.nextInt(3) == 0 && !model.isEmpty()) {
        LeaseRequest victim = List.copyOf(model.keySet()).get(random.nextInt(model.size()));
        model.remove(victim);
        replica.allocator.release(victim.holderId(), START);
      } else {
        model.put(
            lease(
                "u" + step,
                "w" + random.nextInt(3),
                randomWish(random),
                START.plusSeconds(step).toString()),
            null);
        replica.decide(List.copyOf(model.keySet()).get(model.size() - 1));
      }
      model
          .keySet()
          .forEach(
              request ->
                  model.put(
                      request,
                      model.get(request) != null
                          ? model.get(request)
                          : naiveChoice(request, model)));
      replica.quiesce();

      Map<String, Block> expected = new HashMap<>();
      model.forEach((request, value) -> expected.computeIfAbsent(request.holderId(), uid -> value));
      assertThat(byHolder(ledger.grants())).isEqualTo(expected);
    }
    Replica reloaded = new Replica(ledger, LeaseKind.SUBNET, config, HostUse.NONE, seed + 1, START);
    assertThat(reloaded.allocator.pageSet().grants())
        .containsExactlyInAnyOrderElementsOf(replica.allocator.pageSet().grants());
    assertThat(reloaded.quiesce()).as("a restart writes").isFalse();
  }

  private static Wish randomWish(Random random) {
    int length = LENGTHS[random.nextInt(LENGTHS.length)];
    return random.nextInt(4) > 0
        ? Wish.ANY.ofLength(length)
        : Wish.ANY.exactly(
            "10.0.%d.%d/%d".formatted(random.nextInt(4), random.nextInt(256), length));
  }

  private static LeaseRequest lease(String uid, String workspace, Wish wish, String created) {
    return new LeaseRequest(
        new LeaseKey("root:" + workspace, "", uid),
        new Holder(workspace, uid, uid, true),
        wish,
        "",
        created,
        ShownGrant.NOTHING,
        false);
  }

  /** Tries every aligned address in turn, in plain integers. */
  private static Block naiveChoice(LeaseRequest request, Map<LeaseRequest, Block> held) {
    Block requested = Block.read(LeaseKind.SUBNET, request.wish().value()).orElse(null);
    int length = requested == null ? (int) request.wish().length() : requested.length();
    long size = 1L << (32 - length);
    String account = request.holder().workspace().substring(0, 2);
    long used = 0;
    boolean[] taken = new boolean[1024];
    Arrays.fill(taken, 8, 16, true);
    for (Map.Entry<LeaseRequest, Block> other : held.entrySet()) {
      Block value = other.getValue();
      if (value != null) {
        int first = value.first().intValue() & 1023;
        Arrays.fill(taken, first, first + (1 << value.sizeBits()), true);
        Holder holder = other.getKey().holder();
        used +=
            holder != null && holder.workspace().startsWith(account)
                ? (1L << value.sizeBits()) / 4
                : 0;
      }
    }
    for (int first = 0;
        first < 1024 && used + size / 4 <= (account.equals("w0") ? 70 : 140);
        first += size) {
      Block block = new Block(Family.IPV4, BigInteger.valueOf((10L << 24) + first), length);
      if ((requested == null || requested.equals(block))
          && IntStream.range(first, first + (int) size).noneMatch(i -> taken[i])) {
        return block;
      }
    }
    return null;
  }

  private static Map<String, Block> byHolder(Collection<LeaseRecord> grants) {
    return grants.stream().collect(Collectors.toMap(LeaseRecord::holderId, LeaseRecord::value));
  }
}
