package alloc;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** The allocator against naive models, over seeded random histories. */
class AllocatorPropertyTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  /** Four pages of 64 blocks; a /25 spans two. */
  private static final String POOL =
      "subnets: {pools: [{cidr: 10.0.0.0/22, prefixLength: 30, minPrefixLength: 23, quota: 140, coolDown: %s, exclude: [10.0.0.8/29], quotas: {'root:w0': 70}}]}";

  private static final int[] LENGTHS = {30, 30, 30, 29, 28, 26, 24, 23};

  @Property(tries = 60, seed = "7", shrinking = ShrinkingMode.OFF)
  void aLoneAllocatorGrantsWhatANaiveSearchWould(@ForAll long seed) {
    Random random = new Random(seed);
    FakeLedger ledger = new FakeLedger();
    String config = POOL.formatted("0s");
    Replica replica = new Replica(ledger, LeaseKind.SUBNET, config, HostUse.NONE, seed, START);
    Map<Ask, Block> model = new LinkedHashMap<>();
    for (int step = 0; step < 150; step++) {
      if (random.nextInt(3) == 0 && !model.isEmpty()) {
        Ask victim = List.copyOf(model.keySet()).get(random.nextInt(model.size()));
        model.remove(victim);
        replica.allocator.release(victim.holderId(), START);
      } else {
        model.put(
            lease(
                "u" + step,
                "w" + random.nextInt(3),
                randomWish(random),
                START.plusSeconds(step).toString(),
                ""),
            null);
        replica.ask(List.copyOf(model.keySet()).get(model.size() - 1));
      }
      model
          .keySet()
          .forEach(
              ask ->
                  model.put(
                      ask, model.get(ask) != null ? model.get(ask) : naiveChoice(ask, model)));
      replica.quiesce();

      Map<String, Block> expected = new HashMap<>();
      model.forEach((ask, value) -> expected.computeIfAbsent(ask.holderId(), uid -> value));
      assertThat(byHolder(ledger.grants())).isEqualTo(expected);
    }
    Replica reloaded = new Replica(ledger, LeaseKind.SUBNET, config, HostUse.NONE, seed + 1, START);
    assertThat(reloaded.allocator.book().grants())
        .containsExactlyInAnyOrderElementsOf(replica.allocator.book().grants());
    assertThat(reloaded.quiesce()).as("a restart writes").isFalse();
  }

  @Property(tries = 200, seed = "11", shrinking = ShrinkingMode.OFF)
  void crashesLostRepliesAndRacesNeverDuplicateOrLeakAGrant(@ForAll long seed) {
    new Storm(new Random(seed)).run();
  }

  /** Two replicas, each serving its own workspaces and both serving the host's keys. */
  private static final class Storm {
    final Random random;
    final FakeLedger ledger = new FakeLedger();
    final Replica[] replicas = new Replica[2];
    final Map<String, Ask> leases = new LinkedHashMap<>();
    final Map<String, Block> shown = new HashMap<>();
    final List<Book.Write> strays = new ArrayList<>();
    final String config = POOL.formatted("1m");
    Instant now = START;

    Storm(Random random) {
      this.random = random;
    }

    void run() {
      restart(0);
      restart(1);
      for (int step = 0; step < 400; step++) {
        act(step, random.nextInt(2));
        checkSafety();
      }
      calmDown();
      checkSafety();
      assertThat(
              byHolder(ledger.grants().stream().filter(entry -> entry.holder() != null).toList()))
          .isEqualTo(shown);
      for (Replica replica : replicas) {
        assertThat(replica.allocator.book().grants())
            .containsExactlyInAnyOrderElementsOf(ledger.grants());
      }
      Set<Long> counted = ledger.grants().stream().map(Entry::id).collect(Collectors.toSet());
      ledger
          .pages
          .values()
          .forEach(
              stored ->
                  assertThat(stored.page().entries().values())
                      .allMatch(entry -> entry.freedAt() != null || counted.contains(entry.id())));
      Map<Ask, Block> model = new HashMap<>();
      ledger
          .grants()
          .forEach(
              entry ->
                  model.put(
                      leases.getOrDefault(entry.holderId(), Ask.byHost(entry.key(), Wish.ANY)),
                      entry.value()));
      leases.values().stream()
          .filter(ask -> !shown.containsKey(ask.holderId()))
          .forEach(
              ask ->
                  assertThat(naiveChoice(ask, model))
                      .as(
                          "what %s could have; it was told %s",
                          ask.wish(), ownerOf(ask).answers.get(ask.holderId()))
                      .isNull());
    }

    void act(int step, int r) {
      Replica replica = replicas[r];
      Ask some =
          leases.isEmpty() ? null : List.copyOf(leases.values()).get(random.nextInt(leases.size()));
      Book.Write write =
          replica.inFlight.isEmpty()
              ? null
              : replica.inFlight.get(random.nextInt(replica.inFlight.size()));
      LeaseKey hostKey = new LeaseKey("root:w1", "c", "p" + random.nextInt(3));
      int dice = random.nextInt(100);
      if (dice < 10) {
        String workspace = random.nextBoolean() ? "w0:t" + r : "w" + (r + 1);
        serve(lease("u" + step, workspace, randomWish(random), now.toString(), ""));
      } else if (dice < 15 && some != null) {
        leases.remove(some.holderId());
        shown.remove(some.holderId());
        ownerOf(some).allocator.release(some.holderId(), now);
      } else if (dice < 18 && some != null) {
        serve(
            lease(
                some.holderId(),
                some.holder().workspace(),
                randomWish(random),
                some.created(),
                ""));
      } else if (dice < 30 && some != null) {
        serve(some);
      } else if (dice < 34) {
        replica.ask(Ask.byHost(hostKey, Wish.ANY));
      } else if (dice < 36) {
        replica.allocator.release(hostKey.toString(), now);
      } else if (dice < 52) {
        replica.flush();
      } else if (dice < 74 && write != null) {
        replica.complete(write);
      } else if (dice < 78 && write != null) {
        strays.add(write);
        replica.lose(write);
      } else if (dice < 81 && !strays.isEmpty()) {
        ledger.write(strays.remove(random.nextInt(strays.size())));
      } else if (dice < 82) {
        strays.addAll(replica.inFlight);
        restart(r);
      } else if (dice < 85) {
        tick(Duration.ofSeconds(6));
      } else {
        replica.watch();
      }
    }

    /** One reconcile: ask, and show the answer. */
    void serve(Ask lease) {
      String uid = lease.holderId();
      Block before = shown.get(uid);
      Ask ask =
          lease(
              uid,
              lease.holder().workspace(),
              lease.wish(),
              lease.created(),
              before == null ? "" : before.toString());
      leases.put(uid, ask);
      Answer answer = ownerOf(ask).ask(ask);
      Entry grant =
          answer instanceof Answer.Granted granted
              ? granted.grant()
              : answer instanceof Answer.Refused refused ? refused.kept() : null;
      if (before != null
          && !(answer instanceof Answer.Committing)
          && Want.of(LeaseKind.SUBNET, ask).isMetBy(before, "default", null)) {
        assertThat(grant)
            .as("the value of a lease that it meets")
            .extracting(Entry::value)
            .isEqualTo(before);
      }
      if (grant != null) {
        shown.put(uid, grant.value());
      }
    }

    void restart(int r) {
      replicas[r] =
          new Replica(ledger, LeaseKind.SUBNET, config, HostUse.NONE, random.nextLong(), now);
      // Both prefer the same pages, to make them meet.
      replicas[r].allocator.share(workspace -> true, 0, 2);
      sweep(r, true);
    }

    void sweep(int r, boolean gained) {
      Set<String> absent =
          replicas[r].allocator.book().grants().stream()
              .filter(
                  entry ->
                      entry.holder() != null
                          && indexOf(entry.holder().workspace()) == r
                          && !leases.containsKey(entry.holderId()))
              .map(Entry::holderId)
              .collect(Collectors.toSet());
      List<Ask> ours =
          leases.values().stream()
              .filter(ask -> gained && indexOf(ask.holder().workspace()) == r)
              .map(
                  ask ->
                      lease(
                          ask.holderId(),
                          ask.holder().workspace(),
                          ask.wish(),
                          ask.created(),
                          Objects.toString(shown.get(ask.holderId()), "")))
              .toList();
      replicas[r].allocator.settle(new Census(ours, List.of(), List.of(), absent), now);
    }

    void tick(Duration time) {
      now = now.plus(time);
      for (Replica replica : replicas) {
        replica.now = now;
        replica.allocator.tick(now);
      }
    }

    void calmDown() {
      for (int round = 0; round < 8; round++) {
        while (replicas[0].quiesce() | replicas[1].quiesce()) {
          checkSafety();
        }
        sweep(0, false);
        sweep(1, false);
        List.copyOf(leases.values()).forEach(this::serve);
        tick(Duration.ofMinutes(2));
      }
    }

    void checkSafety() {
      Collection<Entry> grants = ledger.grants();
      for (Entry a : grants) {
        for (Entry b : grants) {
          boolean sameHolder = a.holderId().equals(b.holderId());
          if (a != b && (sameHolder ? a.holder() == null : a.value().overlaps(b.value()))) {
            throw new AssertionError(a + " and " + b + " both count");
          }
        }
      }
      shown.forEach(
          (uid, value) -> {
            if (grants.stream()
                .noneMatch(entry -> entry.holderId().equals(uid) && entry.value().equals(value))) {
              throw new AssertionError(
                  uid + " shows " + value + ", which the ledger does not hold for it");
            }
          });
    }

    Replica ownerOf(Ask ask) {
      return replicas[indexOf(ask.holder().workspace())];
    }

    static int indexOf(String workspace) {
      return workspace.equals("w1") || workspace.equals("w0:t0") ? 0 : 1;
    }
  }

  private static Wish randomWish(Random random) {
    int length = LENGTHS[random.nextInt(LENGTHS.length)];
    return random.nextInt(4) > 0
        ? Wish.ANY.ofLength(length)
        : Wish.ANY.exactly(
            "10.0.%d.%d/%d".formatted(random.nextInt(4), random.nextInt(256), length));
  }

  private static Ask lease(String uid, String workspace, Wish wish, String created, String shown) {
    return new Ask(
        new LeaseKey("root:" + workspace, "", uid),
        new Holder(workspace, uid, uid, true),
        wish,
        "",
        created,
        shown,
        false);
  }

  /** Tries every aligned address in turn, in plain integers. */
  private static Block naiveChoice(Ask ask, Map<Ask, Block> held) {
    Block requested = Block.read(LeaseKind.SUBNET, ask.wish().value()).orElse(null);
    int length = requested == null ? (int) ask.wish().length() : requested.length();
    long size = 1L << (32 - length);
    String account = ask.holder().workspace().substring(0, 2);
    long used = 0;
    boolean[] taken = new boolean[1024];
    Arrays.fill(taken, 8, 16, true);
    for (Map.Entry<Ask, Block> other : held.entrySet()) {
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

  private static Map<String, Block> byHolder(Collection<Entry> grants) {
    return grants.stream().collect(Collectors.toMap(Entry::holderId, Entry::value));
  }
}
