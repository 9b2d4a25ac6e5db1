package ledger;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.engine.Allocator;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.HostUse;
import alloc.policy.ShownGrant;
import alloc.values.Block;
import bus.Grant;
import bus.transport.BusLeases;
import bus.transport.HostRequest;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import ledger.SimulatedServer.Lease;
import ledger.SimulatedServer.Snapshot;
import ledger.SimulatedServer.Status;

/** One seeded history: three replicas, their tenants, and all that goes wrong. */
final class Storm {
  static final List<String> WORKSPACES = List.of("a:x", "a:y", "b:x", "b:y", "c:x", "d:x");
  private static final int REPLICAS = 3;
  private static final int STEPS = 250;

  /** What the ledger goes through, besides faults that lose nothing that was acknowledged. */
  private enum Losses {
    NONE,
    /** At moments when every grant is shown, and every replica has seen it. */
    WHEN_CALM,
    AT_ANY_MOMENT
  }

  private final Simulation simulation;
  private final Random random;
  private final SimulatedServer server;
  private final Judge judge;
  private final LeaseKind kind;
  private final Losses losses;
  private final List<SimulatedReplica> replicas = new ArrayList<>();
  private final List<Snapshot> snapshots = new ArrayList<>();
  private final Map<String, Wish> earlierWishes = new HashMap<>();

  /** Host-side keys with a call under way, and those whose failed release may still land. */
  private final Set<LeaseKey> busyKeys = new HashSet<>();

  private final Set<LeaseKey> spoiledKeys = new HashSet<>();
  private final Set<LeaseKey> usedKeys = new LinkedHashSet<>();
  private boolean poolsChanged;
  private String recent = "";
  private int names;
  private int hostGeneration;

  Storm(long seed) {
    simulation = new Simulation(seed);
    random = simulation.random;
    random.nextLong();
    server = new SimulatedServer(simulation);
    Policy policy = Policy.random(random);
    kind = policy.kind();
    losses = simulation.oneOf(List.of(Losses.values()));
    judge = new Judge(simulation, server, policy);
    simulation.log(policy + ", losses " + losses);
  }

  List<String> trace() {
    return simulation.trace();
  }

  void run() {
    IntStream.range(0, REPLICAS).forEach(index -> replicas.add(newReplica()));
    rebalance();
    for (int step = 0; step < STEPS; step++) {
      int dice = random.nextInt(100);
      if (dice < 62) {
        act();
      } else if (dice < 70) {
        callAsHost();
      } else if (dice < 71) {
        if (simulation.chance(40)) {
          changePools();
        } else if (losses == Losses.NONE) {
          takeOver();
        }
      } else if (dice < 74) {
        HandOver.inMidStep(this, simulation, server, replicas);
      } else if (dice < 95) {
        strike(simulation.oneOf(replicas));
      } else if (dice < 97) {
        snapshots.add(server.snapshot());
      } else if (losses != Losses.NONE) {
        lose();
      }
      simulation.run(
          random.nextInt(simulation.chance(10) ? 4000 : simulation.chance(50) ? 300 : 20));
    }
    comeToRest();
  }

  /** A tenant's step. Half are on the lease of the last one, whose effects are still under way. */
  void act() {
    String key =
        simulation.chance(50) && !recent.isEmpty()
            ? recent
            : simulation.oneOf(WORKSPACES) + "/l" + random.nextInt(6);
    recent = key;
    Lease lease = server.leases.get(key);
    int dice = random.nextInt(10);
    if (lease == null) {
      create(key, key.substring(key.indexOf('/') + 1), wishFor(key));
    } else if (dice < 3) {
      server.delete(lease);
    } else if (dice < 5) {
      replace(lease);
    } else if (dice < 6) {
      edit(lease, "p" + random.nextInt(3), lease.wish());
    } else {
      Wish back = earlierWishes.put(key, lease.wish());
      edit(lease, lease.purpose(), dice < 8 && back != null ? back : wishFor(key));
    }
  }

  Wish wishFor(String key) {
    Map<String, String> blocks = new TreeMap<>();
    server.leases.values().stream()
        .filter(other -> key.startsWith(other.holder().workspace()) && !other.key().equals(key))
        .filter(other -> other.status().shown().value().matches(".*/(2.|30)"))
        .forEach(other -> blocks.put(other.holder().name(), other.status().shown().value()));
    return judge.policy.randomWish(random, blocks);
  }

  /** Edits the pools under the replicas, each of which hears of it in its own time. */
  private void changePools() {
    judge.policy = judge.policy.with(simulation.oneOf(List.of(Policy.Change.values())));
    simulation.log(judge.policy.toString());
    poolsChanged = true;
    judge.withinQuota = false;
    judge.cools &= judge.policy.change() != Policy.Change.REMOVED;
    judge.owed.clear();
    replicas.forEach(replica -> replica.usePools(judge.policy, random.nextInt(2000)));
  }

  /** Does what the import command does for a lease that has no value, between two instants. */
  private void takeOver() {
    Lease lease =
        server.leases.values().stream()
            .filter(each -> each.status().shown().isEmpty() && each.wish().parent().isEmpty())
            .filter(
                each ->
                    !each.wish().value().isEmpty() && !judge.owed.containsKey(each.holder().uid()))
            .findFirst()
            .orElse(null);
    if (lease == null) {
      return;
    }
    Allocator importer =
        new Allocator(
            kind,
            HostUse.NONE,
            random::nextLong,
            Allocator.Events.IGNORED,
            judge.policy.markersPerPage());
    PageSet pages = importer.pageSet();
    importer.usePools(judge.policy.pools());
    pages.load(
        server.pages.values().stream()
            .map(stored -> new PageSet.Versioned(stored.page(), Long.toString(stored.version())))
            .toList());
    importer.catchUp(simulation.now());
    Block value = Block.read(kind, lease.wish().value()).orElseThrow();
    LeaseRecord grant =
        LeaseRecord.proposed(
            value, "", lease.request().key(), simulation.now(), lease.holder(), null);
    if (importer.takeover().poolOf(value) == null
        || importer.takeover().obstacleTo(grant).isPresent()) {
      return;
    }
    simulation.log("importing " + lease);
    judge.withinQuota = false;
    for (int step = 0; step < 6; step++) {
      importer.takeover().draft(grant, false);
      for (PageSet.Write write : pages.flush(Integer.MAX_VALUE, page -> true, simulation.now())) {
        pages.written(
            write.page().name(), Long.toString(server.write(write).orElseThrow().version()));
      }
      Optional.ofNullable(pages.crossChecks().due()).ifPresent(pages::checked);
    }
  }

  Lease create(String key, String purpose, Wish wish) {
    String[] parts = key.split("/");
    Holder holder = new Holder(parts[0], parts[1], "u" + ++names, true);
    String created = simulation.now().truncatedTo(ChronoUnit.SECONDS).toString();
    return server.put(holder, purpose, wish, created, Status.NONE);
  }

  void edit(Lease lease, String purpose, Wish wish) {
    judge.owed.remove(lease.holder().uid());
    server.put(lease.holder(), purpose, wish, lease.created(), lease.status());
  }

  /**
   * Deletes a lease and makes it again. If nothing else is going on, it must get its value back.
   */
  private void replace(Lease lease) {
    boolean watched =
        judge.policy.coolSeconds() > 0 && judge.cools && !poolsChanged && simulation.chance(10);
    if (watched) {
      calm();
    }
    Lease old = server.leases.get(lease.key());
    String value = old.status().shown().value();
    server.delete(old);
    Lease heir = create(old.key(), old.purpose(), old.wish());
    if (watched
        && old.status().reason().equals("Allocated")
        && !old.wish().equals(Wish.ANY)
        && !Judge.isNested(old)
        && server.leases.values().stream()
            .allMatch(
                other ->
                    other.equals(heir)
                        || other.holder().workspace().charAt(0)
                            != heir.holder().workspace().charAt(0)
                        || other.status().reason().equals("Allocated"))) {
      judge.owed.put(heir.holder().uid(), value);
      simulation.run(5000);
      assertThat(server.leases.get(heir.key()).status().shown().value())
          .as("renumbered: " + heir)
          .isEqualTo(value);
    }
  }

  private void callAsHost() {
    LeaseKey key = new LeaseKey("root:c:x", "web", hostGeneration + "-" + random.nextInt(4));
    if (spoiledKeys.contains(key) || !busyKeys.add(key)) {
      return;
    }
    usedKeys.add(key);
    SimulatedReplica replica = simulation.oneOf(replicas);
    int generation = hostGeneration;
    boolean release = simulation.chance(35);
    simulation.log(replica + (release ? " releases " : " acquires ") + key);
    if (release) {
      judge.hostKeys.remove(key);
    }
    replica.host(
        release ? new HostRequest.Release(kind, key) : new HostRequest.Acquire(kind, key, Wish.ANY),
        reply -> {
          simulation.log(
              replica
                  + " answers "
                  + key
                  + " "
                  + reply.grants().stream().map(Grant::value).toList()
                  + reply.refusal());
          busyKeys.remove(key);
          if (release && reply.refusal() != null) {
            spoiledKeys.add(key);
          } else if (!reply.grants().isEmpty() && generation == hostGeneration) {
            judge.acquired(key, reply.grants().get(0).value());
          }
        });
  }

  /** A fault that loses nothing that the server has acknowledged. */
  private void strike(SimulatedReplica replica) {
    SimulatedLink link = replica.link;
    long time = random.nextInt(9000);
    long until = simulation.millis() + time;
    int dice = random.nextInt(14);
    simulation.log("fault " + dice + " on " + replica + " for " + time);
    switch (dice) {
      case 0, 1 -> link.failWritesUntil = until;
      case 2 -> link.slowWritesUntil = until;
      case 3 -> link.failListsUntil = until;
      case 4 -> link.lag(true, time);
      case 5 -> link.lag(false, time);
      case 6 -> link.unreliable = !link.unreliable;
      case 7 -> {
        link.deafen();
        int life = server.life;
        simulation.after(time, replica, () -> link.relist(life != server.life));
      }
      case 8 -> restart(replica);
      case 9 -> {
        replica.paused = true;
        lapse(replica);
        simulation.after(time, simulation.world, () -> simulation.resume(replica));
      }
      case 10, 11 -> lapse(replica);
      default -> rebalance();
    }
  }

  private void lose() {
    boolean calm = losses == Losses.WHEN_CALM;
    if (calm) {
      calm();
    }
    judge.exclusive &= calm;
    judge.withinQuota = false;
    judge.cools = false;
    judge.owed.clear();
    int dice = random.nextInt(8);
    boolean down = simulation.chance(30) || dice == 7;
    // Only a replica's memory has the host's keys, so they last only if it gets to write.
    boolean undisturbed = calm && !down && dice != 6 && simulation.chance(50);
    if (!undisturbed) {
      judge.hostKeys.clear();
      hostGeneration++;
    }
    if (down) {
      replicas.forEach(SimulatedReplica::end);
    }
    Snapshot old = snapshots.isEmpty() ? server.snapshot() : simulation.oneOf(snapshots);
    List<String> pages = List.copyOf(server.pages.keySet());
    simulation.log("loss " + dice + (down ? " while down" : ""));
    List<Lease> toRestore = List.of();
    long childless = 0;
    switch (dice) {
      case 0 ->
          pages.stream()
              .filter(page -> simulation.chance(30))
              .forEach(page -> server.putPage(page, null));
      case 1 -> pages.forEach(page -> server.putPage(page, null));
      case 2, 3 ->
          pages.stream().filter(page -> simulation.chance(30)).forEach(page -> rollBack(page, old));
      case 4, 5 -> pages.forEach(page -> rollBack(page, old));
      case 6 -> restoreEtcd(old);
      default -> {
        childless =
            server.leases.values().stream()
                .filter(lease -> lease.status().allocated() && !judge.hasChildren(lease))
                .count();
        toRestore = removeLeases();
      }
    }
    if (down) {
      if (simulation.chance(60)) {
        judge.policy = judge.policy.with(simulation.oneOf(List.of(Policy.Change.values())));

        simulation.log(judge.policy.toString());
      }
      replicas.replaceAll(ended -> newReplica());
      rebalance();
    } else if (!undisturbed && simulation.chance(30)) {
      restart(simulation.oneOf(replicas));
    }
    if (undisturbed) {
      calm();
    } else if (!toRestore.isEmpty()) {
      restoreLeases(toRestore, childless > 1);
    }
  }

  private void rollBack(String page, Snapshot old) {
    SimulatedServer.StoredPage was = old.pages().get(page);
    server.putPage(page, was == null ? null : was.page());
  }

  private void restoreEtcd(Snapshot old) {
    server.restore(old);
    snapshots.subList(snapshots.indexOf(old) + 1, snapshots.size()).clear();
    // A snapshot can hold a conflict, or catch a recovery half done.
    judge.exclusive &=
        old.leases().values().stream()
            .allMatch(lease -> lease.status().allocated() || lease.status().shown().isEmpty());
    for (SimulatedReplica replica : replicas) {
      replica.link.deafen();
      simulation.after(random.nextInt(3000), replica, () -> replica.link.relist(true));
    }
  }

  private List<Lease> removeLeases() {
    List<Lease> all = new ArrayList<>(server.leases.values());
    all.forEach(server::delete);
    return all;
  }

  /** The leases return long after the ledger, in any order, with new uids and no status. */
  private void restoreLeases(List<Lease> all, boolean several) {
    calm();
    simulation.skip(Duration.ofHours(1));
    Collections.shuffle(all, random);

    Map<String, String> expected = new TreeMap<>();
    for (Lease old : all) {
      Lease heir = create(old.key(), old.purpose(), old.wish());
      if (judge.exclusive && several && returnsWhole(old, all)) {
        expected.put(heir.key(), old.status().shown().value());
      }
      simulation.run(random.nextInt(100));
    }
    calm();
    expected.forEach(
        (key, value) ->
            assertThat(server.leases.get(key).status().shown().value())
                .as("renumbered: " + key)
                .isEqualTo(value));
  }

  /** Whether a lease was Ready, and so is each parent of it, with the block that it came from. */
  private static boolean returnsWhole(Lease lease, List<Lease> all) {
    ShownGrant shown = lease.status().shown();
    return lease.status().reason().equals("Allocated")
        && (!Judge.isNested(lease)
            || all.stream()
                .filter(
                    other -> other.key().equals(lease.holder().workspace() + "/" + shown.parent()))
                .anyMatch(
                    other ->
                        other.status().shown().value().equals(shown.within())
                            && returnsWhole(other, all)));
  }

  private SimulatedReplica newReplica() {
    HostUse host =
        (pool, value) ->
            kind == LeaseKind.PORT && judge.isListenedOn(value.toString()) ? value : null;
    return new SimulatedReplica(simulation, server, "R" + ++names, judge.policy, host);
  }

  private void restart(SimulatedReplica replica) {
    replica.end();
    simulation.log(replica + " is killed");
    replicas.set(replicas.indexOf(replica), newReplica());
    distribute();
  }

  /** Takes a replica's workspaces. They go to others, or after a while back to it. */
  private void lapse(SimulatedReplica replica) {
    hold(replica, Set.of());
    simulation.after(random.nextInt(1500), simulation.world, this::distribute);
  }

  private void rebalance() {
    for (SimulatedReplica replica : replicas) {
      boolean keeps = kind == LeaseKind.PORT && random.nextBoolean();
      hold(
          replica,
          replica.held().stream()
              .filter(id -> kind == LeaseKind.PORT ? keeps : random.nextBoolean())
              .collect(Collectors.toCollection(TreeSet::new)));
    }
    distribute();
  }

  /** Gives out the workspaces that nobody holds. Ports all go to one replica, the host. */
  void distribute() {
    Set<String> free = new TreeSet<>(WORKSPACES);
    free.add("");
    replicas.forEach(replica -> free.removeAll(replica.held()));
    List<SimulatedReplica> awake = replicas.stream().filter(replica -> !replica.paused).toList();
    while (!free.isEmpty() && !awake.isEmpty()) {
      SimulatedReplica replica = simulation.oneOf(awake);
      Set<String> more = new TreeSet<>(replica.held());
      free.removeIf(id -> (kind == LeaseKind.PORT || random.nextBoolean()) && more.add(id));
      hold(replica, more);
    }
  }

  /** Two replicas prefer the same pages, to make them meet. */
  void hold(SimulatedReplica replica, Set<String> workspaces) {
    boolean ports = kind == LeaseKind.PORT;
    replica.hold(workspaces, ports ? 0 : replicas.indexOf(replica) / 2, ports ? 1 : 2);
  }

  /** Ends the faults, and waits until their last effects have passed. */
  private void calm() {
    simulation.log("calm");
    for (SimulatedReplica replica : replicas) {
      replica.link.unreliable = false;
      replica.link.failWritesUntil = 0;
      replica.link.refuseWritesUntil = 0;
      replica.link.slowWritesUntil = 0;
      replica.link.failListsUntil = 0;
    }
    simulation.run(10_000);
    distribute();
    long before;
    int rounds = 0;
    do {
      assertThat(rounds++).as("the writes come to an end").isLessThan(30);
      before = server.revision;
      simulation.run(12_000);
      deleteUnreadablePage();
    } while (server.revision != before);
  }

  /** What the manual tells an administrator to do. */
  private void deleteUnreadablePage() {
    Matcher named =
        Pattern.compile("page (\\S+) must be mended").matcher(replicas.get(0).service.problem());
    if (named.find()) {
      assertThat(losses).as(named.group()).isNotEqualTo(Losses.NONE);
      judge.exclusive = false;
      judge.hostKeys.clear();
      hostGeneration++;
      server.putPage(named.group(1), null);
      server.revision++;
    }
  }

  private void comeToRest() {
    calm();
    judge.hostKeys.keySet().removeIf(key -> !judge.exclusive);
    judge.hostKeys.forEach(
        (key, value) ->
            assertThat(SimulatedServer.records(server.pages, true))
                .as("changed: the host's " + key)
                .anyMatch(
                    entry -> entry.key().equals(key) && entry.value().toString().equals(value)));
    judge.hostKeys.clear();
    judge.cools = false;
    SimulatedReplica host =
        replicas.stream().filter(replica -> replica.held().contains("")).findAny().orElseThrow();
    usedKeys.forEach(
        key ->
            host.host(
                new HostRequest.Release(kind, key), reply -> assertThat(reply.refusal()).isNull()));
    // Each move that a cool-down's end allows starts another.
    long before;
    do {
      before = server.revision;
      simulation.skip(Duration.ofDays(2));
      calm();
    } while (server.revision != before);
    judge.checkRest();
    List<Grant> grants =
        SimulatedServer.records(server.pages, true).stream()
            .map(entry -> BusLeases.grantOf(kind, entry))
            .toList();
    for (SimulatedReplica replica : replicas) {
      assertThat(replica.service.problem()).isEmpty();
      if (kind == LeaseKind.SUBNET || replica.equals(host)) {
        assertThat(replica.followed)
            .as("what " + replica + " has published")
            .containsExactlyInAnyOrderElementsOf(grants);
      }
    }
    Snapshot rest = server.snapshot();
    List.copyOf(replicas).forEach(this::restart);
    calm();
    assertThat(server.pages).as("a restart writes").isEqualTo(rest.pages());
  }
}
