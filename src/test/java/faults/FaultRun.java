package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import cli.Main;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import settings.Settings;
import support.ApiProxy;
import support.ApiProxy.Passage;
import support.ApiProxy.Seen;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Operator processes, the traffic that they serve, and the faults that they are put through. */
final class FaultRun {
  /** It has only keys that every release knows. */
  private static final String CONFIG =
      """
      provider: %s
      kcp: {providerWorkspace: '%s', recheck: 1s}
      homeNamespace: %s
      stateDir: '%s'
      controllers: [subnetlease, portlease]
      replicas: {leaseDuration: 6s, renewInterval: 500ms}
      timeouts: {call: 3s, watch: 5s, hostRecheck: 1s}
      ports: {pools: [{first: %d, last: %d, quota: %d, coolDown: 0s}]}
      subnets:
        pools:
          %s
          - {name: tight, cidr: 10.200.0.0/22, coolDown: %ds}
          - {name: shared, cidr: 10.201.0.0/20, quotas: {'%s': %d}, coolDown: 0s}
      """;

  private static final String POOL =
      "- {name: p%d, cidr: 10.%1$d.0.0/16, prefixLength: 28, minPrefixLength: 21, quota: 9999, coolDown: 0s%s}";

  private static final List<String> TARGETS =
      List.of(
          "/configmaps", "/configmaps", "/configmaps", "/subnetleases", "/portleases", "/leases");

  private final Servers servers;
  private final World world;
  private final History history;
  private final Checker checker;
  private final Pages pages;
  private final Random random;
  private final List<ReplicaProcess> replicas = new ArrayList<>();
  private final Map<Fault, Integer> struck = new ConcurrentSkipListMap<>();
  private final Path logs;
  private final int firstPort;
  private final Traffic traffic;
  private final HostTraffic host;

  /** Builds that replicas run in place of this one. */
  private final Map<ReplicaProcess, Path> builds = new HashMap<>();

  /**
   * How often the pools have changed: the last one is then closed, and the one before it removed.
   */
  private int changes;

  /** Counts the calms. A fault that no request has met by the next is called off. */
  private volatile int calms;

  private JsonNode olderLedger;

  /** With a build, every replica starts on that. */
  FaultRun(Servers servers, int size, long seed, Path logs, @Nullable Path build)
      throws IOException {
    this.servers = servers;
    this.logs = logs;
    world = servers.world();
    history = world.closing(new History(servers.plane));
    checker = history.checker();
    pages = new Pages(world);
    random = new Random(seed);
    // Three pages, below the ephemeral ports and apart from those of a run with the next seed.
    firstPort = 30_072 + 192 * Math.floorMod(seed, 12);
    traffic = world.closing(new Traffic(world, checker, seed));
    // Release 0.1.0 cuts cool-downs short in a full pool.
    traffic.ignoreCoolDowns(build == null ? Duration.ZERO : Duration.ofDays(1));
    if (build == null) {
      traffic.addLivePool();
    }
    for (int i = 0; i < size; i++) {
      replicas.add(new ReplicaProcess(servers, logs));
      builds.put(replicas.get(i), build);
      start(replicas.get(i));
    }
    host = world.closing(new HostTraffic(world, replicas, history, seed));
    eventually(() -> assertThat(checker.grants()).isGreaterThan(20));
    olderLedger = pages.list();
    servers.backUpEtcd();
  }

  /** Goes on until so many more faults have struck; one that no request met does not count. */
  void inflict(int count, Predicate<Fault> kinds) throws IOException {
    Iterator<Fault> faults = Fault.sequence(random, kinds);
    int ahead = checker.grants() - total();
    for (int end = total() + count; total() < end; ) {
      // Faults that fall on stalled replicas test nothing, so grants must keep pace with them.
      int due = ahead + total();
      eventually(() -> assertThat(checker.grants()).isGreaterThanOrEqualTo(due));
      assertThat(checker.violations()).isEmpty();
      assertThat(replicas).as("no replica ends by itself").allMatch(ReplicaProcess::isAlive);
      Fault fault = faults.next();
      if (fault.isLoss()) {
        lose(fault);
      } else {
        inflict(fault, replicas.get(random.nextInt(replicas.size())));
      }
      world.vertx().timer(1 + random.nextInt(100)).await();
    }
  }

  /** Replaces one replica after another by this build, with faults in between. */
  void upgrade(int faultsEach, Predicate<Fault> kinds) throws IOException {
    for (ReplicaProcess replica : replicas) {
      inflict(faultsEach, kinds);
      replica.undisturbed.await();
      replica.terminate();
      builds.remove(replica);
      note("upgrade");
      start(replica);
    }
    traffic.ignoreCoolDowns(Duration.ZERO);
    eventually(traffic::addLivePool);
    servers.backUpEtcd();
  }

  /** Ends the faults and the traffic, and requires that the ledger comes to equal the leases. */
  void calm() {
    calms++;
    eventually(traffic::pause);
    host.pause();
    replicas.forEach(replica -> replica.undisturbed.await());
    replicas.forEach(replica -> replica.proxy.forgetSeen());
    // This ends the watches that were silenced.
    replicas.forEach(
        replica ->
            TARGETS.forEach(target -> servers.proxyFor(target, replica.proxy).cutWatches(target)));
    eventually(
        () -> {
          assertThat(replicas).allMatch(ReplicaProcess::isAtWork);
          JsonNode ledger = pages.list();
          if (ledger.toString().contains("keptUntil")) {
            freeKept();
          }
          host.square(ledger);
          assertThat(history.isCurrent()).isTrue();
          assertThat(checker.unserved()).isEmpty();
          Collection<String> retained = checker.orphaned().values();
          assertThat(Checker.recorded(ledger))
              .filteredOn(entry -> !retained.contains(entry.substring(entry.indexOf(' ') + 1)))
              .containsExactlyInAnyOrderElementsOf(checker.shown());
          traffic.checkConfigMaps();
        });
    assertThat(checker.violations()).isEmpty();
  }

  String summary() {
    return total() + " faults during " + checker.grants() + " grants: " + struck;
  }

  private int total() {
    return struck.values().stream().mapToInt(n -> n).sum();
  }

  private void start(ReplicaProcess replica) throws IOException {
    replica.start(config(), builds.get(replica));
  }

  private String config() {
    Settings own = world.settings("");
    String open = POOL.formatted(100 + changes % 3, "");
    String closed = changes == 0 ? "" : POOL.formatted(100 + (changes - 1) % 3, ", workspaces: []");
    return CONFIG.formatted(
        own.provider().name().toLowerCase(Locale.ROOT),
        own.kcp().providerWorkspace(),
        own.homeNamespace(),
        own.stateDirectory(),
        firstPort,
        firstPort + 127,
        32,
        open + "\n    " + closed,
        Checker.TIGHT_COOL_DOWN.toSeconds(),
        world.path("shared"),
        Checker.SHARED_QUOTA);
  }

  private void freeKept() throws IOException {
    Path config = Files.writeString(world.directory().resolve("free-kept.yaml"), config());
    int exit =
        Main.commandLine()
            .setOut(new PrintWriter(Writer.nullWriter()))
            .execute(
                "free-kept",
                "--config",
                config.toString(),
                "--kubeconfig",
                world.adminKubeconfig().toString());
    assertThat(exit).isZero();
  }

  /**
   * Strikes when every grant is shown, since one that is on its way to a status is in no promise.
   * The traffic and the other faults go on at once, through the recovery.
   */
  private void lose(Fault fault) throws IOException {
    calm();
    JsonNode older = olderLedger;
    olderLedger = pages.list();
    host.forget();
    // A lease that is deleted before its record is back has nothing that could cool.
    traffic.ignoreCoolDowns(Duration.ofSeconds(20));
    count(fault);
    boolean down = fault.compareTo(Fault.RESTORE_OLDER_LEDGER) >= 0 && fault != Fault.RESTORE_ETCD;
    if (down) {
      replicas.parallelStream().forEach(ReplicaProcess::terminate);
    }
    Map<String, String> before = checker.values();
    before.keySet().removeAll(checker.orphaned().keySet());
    Runnable restoreLeases = null;
    switch (fault) {
      case DELETE_PAGES -> pages.delete(page -> random.nextInt(3) == 0);
      case ROLL_BACK_PAGES -> pages.restore(older, page -> random.nextInt(3) == 0);
      case RESTORE_OLDER_LEDGER -> pages.restore(older, page -> true);
      case CHANGE_POOLS_AND_LOSE_LEDGER -> {
        changes++;
        pages.delete(page -> true);
        // The ranges are numbered anew, so that a page from before would stop the allocator.
        olderLedger = Json.object();
      }
      case RESTORE_LEASES -> restoreLeases = traffic.removeAll();
      default -> {
        history.suspend();
        servers.restoreEtcd(history::startOver);
        olderLedger = Json.object();
      }
    }
    for (ReplicaProcess replica : down ? replicas : List.<ReplicaProcess>of()) {
      start(replica);
    }
    if (restoreLeases != null) {
      eventually(() -> assertThat(Checker.recorded(pages.list())).isEmpty());
      world.vertx().timer(Checker.TIGHT_COOL_DOWN.toMillis()).await();
      restoreLeases.run();
      // A kind with a single lease gives no sign of a restore.
      if (before.values().stream().filter(value -> !value.contains("/")).count() < 2) {
        before.values().removeIf(value -> !value.contains("/"));
      }
      eventually(
          () ->
              assertThat(
                      history.isCurrent() && checker.values().keySet().containsAll(before.keySet()))
                  .isTrue());
      assertThat(checker.values()).as("the restored leases").containsAllEntriesOf(before);
    } else if (fault == Fault.CHANGE_POOLS_AND_LOSE_LEDGER) {
      // Replicas remember the new numbers, so an older backup of etcd would stop them as well.
      eventually(() -> assertThat(Checker.recorded(pages.list())).containsAll(checker.shown()));
      servers.backUpEtcd();
    }
    traffic.resume();
    host.resume();
  }

  private void inflict(Fault fault, ReplicaProcess replica) throws IOException {
    String target = TARGETS.get(random.nextInt(TARGETS.size()));
    ApiProxy proxy = servers.proxyFor(target, replica.proxy);
    int millis = 1 + random.nextInt(4000);
    ApiProxy.Fault onRequest = onRequest(fault, millis);
    if (onRequest != null) {
      boolean watch = fault == Fault.EXPIRE_WATCH;
      boolean write = fault == Fault.ANSWER_409 || fault == Fault.FAIL_THEN_LAND;
      int calm = calms;
      proxy.once(
          seen -> seen.has(target) && (watch ? seen.isWatch() : !write || seen.isWrite()),
          passage -> {
            if (calm == calms) {
              count(fault);
              onRequest.inject(passage);
            } else {
              passage.forward();
            }
          });
      return;
    }
    boolean onProcess = fault.compareTo(Fault.FAIL_LEDGER_WRITES) <= 0;
    boolean onWatch = fault == Fault.CUT_WATCHES || fault == Fault.SILENCE_WATCHES;
    if ((onProcess && !replica.isAtWork()) || (onWatch && proxy.openWatches(target) == 0)) {
      return;
    }
    count(fault);
    switch (fault) {
      case KILL, TERMINATE -> {
        (fault == Fault.KILL ? (Runnable) replica::kill : (Runnable) replica::terminate).run();
        start(replica);
      }
      case PAUSE -> replica.pause(millis * 3);
      case CUT_OFF -> {
        Runnable writes = fail(replica, seen -> seen.isWrite() && seen.has("/configmaps"));
        Runnable renewals = fail(replica, seen -> seen.has("/leases"));
        replica.undisturbed = after(6000 + millis, writes).compose(healed -> after(1000, renewals));
      }
      case FAIL_LEDGER_WRITES ->
          replica.undisturbed =
              after(millis, fail(replica, seen -> seen.isWrite() && seen.has("/configmaps")));
      case RESTART_API_SERVER -> {
        servers.killApiServer();
        servers.startApiServer();
      }
      case RESTART_ETCD -> servers.backUpEtcd();
      case COMPACT -> history.compact();
      case CUT_WATCHES -> proxy.cutWatches(target);
      default -> proxy.silenceWatches(target);
    }
  }

  private static Runnable fail(ReplicaProcess replica, Predicate<Seen> which) {
    return replica.proxy.when(which, refusal(500));
  }

  private Future<?> after(int millis, Runnable step) {
    return world.vertx().timer(millis).onSuccess(elapsed -> step.run());
  }

  private void count(Fault fault) {
    struck.merge(fault, 1, Integer::sum);
    note(fault.name());
  }

  private synchronized void note(String what) {
    try {
      Files.writeString(
          logs.resolve("faults.txt"),
          Instant.now() + " " + what + "\n",
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Null for the faults that are not aimed at one request. */
  private static ApiProxy.@Nullable Fault onRequest(Fault fault, int millis) {
    return switch (fault) {
      case DELAY_REQUEST -> passage -> passage.forwardAfter(millis);
      case DELAY_REPLY -> passage -> passage.answerAfter(millis);
      case CUT_REQUEST -> Passage::cut;
      case LOSE_REPLY -> Passage::loseReply;
      case FAIL_THEN_LAND ->
          passage -> {
            passage.cut();
            passage.forwardAfter(millis);
          };
      case EXPIRE_WATCH -> refusal(410);
      case ANSWER_401 -> refusal(401);
      case ANSWER_409 -> refusal(409);
      case ANSWER_429 -> refusal(429);
      case ANSWER_500 -> refusal(500);
      default -> null;
    };
  }

  private static ApiProxy.Fault refusal(int code) {
    return passage -> passage.answer(code, "injected");
  }
}
