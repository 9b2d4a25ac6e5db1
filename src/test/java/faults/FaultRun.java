package faults;

import static org.assertj.core.api.Assertions.assertThat;

import cli.sandbox.Server;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import support.ApiProxy;
import support.ApiProxy.Passage;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.World;

/** Operator processes, each behind a proxy of its own, and the faults that they are put through. */
final class FaultRun {
  private static final String CONFIG =
      """
      controllers: [subnetlease]
      replicas: {leaseDuration: 6s, renewInterval: 500ms}
      timeouts: {call: 3s, watch: 5s}
      subnets: {pools: [{cidr: 10.100.0.0/18, quota: 64, coolDown: 0s}]}
      """;
  private static final List<String> TARGETS =
      List.of("/configmaps", "/configmaps", "/subnetleases", "/leases");

  /** One place in the fleet. Its process is replaced when it is killed. */
  private final class Replica {
    final ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Server process;
    Future<?> running = Future.succeededFuture();

    void start() throws IOException {
      process = OperatorProcess.run(world, world.settings(CONFIG), proxy.kubeconfig("operator"));
    }
  }

  private final KubernetesWorld world;
  private final History history;
  private final Random random;
  private final List<Replica> replicas = new ArrayList<>();
  private final Map<Fault, Integer> struck = new java.util.concurrent.ConcurrentSkipListMap<>();
  private volatile boolean over;

  FaultRun(KubernetesWorld world, History history, int size, long seed) throws IOException {
    this.world = world;
    this.history = history;
    random = new Random(seed);
    for (int i = 0; i < size; i++) {
      replicas.add(new Replica());
      replicas.get(i).start();
    }
  }

  /** Goes on until so many faults have struck; one that no request met does not count. */
  Map<Fault, Integer> inflict(int count) throws IOException {
    Iterator<Fault> faults = Fault.sequence(random);
    int before = history.checker().grants();
    while (total() < count) {
      // Faults that fall on stalled replicas test nothing, so grants must keep pace with them.
      int due = before + total();
      World.eventually(() -> assertThat(history.checker().grants()).isGreaterThanOrEqualTo(due));
      inflict(faults.next(), replicas.get(random.nextInt(replicas.size())));
      world.vertx().timer(1 + random.nextInt(100)).await();
    }
    over = true;
    replicas.forEach(replica -> replica.running.await());
    return struck;
  }

  private int total() {
    return struck.values().stream().mapToInt(n -> n).sum();
  }

  boolean allAlive() {
    return replicas.stream().allMatch(replica -> replica.process.handle().isAlive());
  }

  private void inflict(Fault fault, Replica replica) throws IOException {
    ApiProxy proxy = replica.proxy;
    String target = TARGETS.get(random.nextInt(TARGETS.size()));
    int millis = 1 + random.nextInt(4000);
    ApiProxy.Fault onRequest = onRequest(fault, millis);
    if (onRequest != null) {
      boolean watch = fault == Fault.EXPIRE_WATCH;
      boolean write = fault == Fault.ANSWER_409 || fault == Fault.FAIL_THEN_LAND;
      proxy.once(
          seen -> !over && seen.has(target) && (watch ? seen.isWatch() : !write || seen.isWrite()),
          passage -> {
            struck.merge(fault, 1, Integer::sum);
            onRequest.inject(passage);
          });
      return;
    }
    switch (fault) {
      case KILL, TERMINATE, PAUSE -> {
        // A process that is paused or has yet to begin its work would learn nothing from more.
        if (!replica.running.isComplete() || proxy.openWatches("/configmaps") == 0) {
          return;
        }
        signal(fault, replica, millis * 3);
      }
      case RESTART_API_SERVER -> world.plane().startApiServer();
      case RESTART_ETCD -> {
        world.plane().startEtcd();
        world.admin().waitUntil("etcd", () -> world.admin().answers(readyz()));
      }
      case COMPACT -> history.compact();
      default -> {
        if (proxy.openWatches(target) == 0) {
          return;
        } else if (fault == Fault.CUT_WATCHES) {
          proxy.cutWatches(target);
        } else {
          proxy.silenceWatches(target);
        }
      }
    }
    struck.merge(fault, 1, Integer::sum);
  }

  private void signal(Fault fault, Replica replica, int millis) throws IOException {
    Server process = replica.process;
    assertThat(process.handle().isAlive()).as("no replica ends by itself").isTrue();
    if (fault == Fault.PAUSE) {
      OperatorProcess.signal(process, "STOP");
      Vertx vertx = world.vertx();
      replica.running =
          vertx
              .timer(millis)
              .compose(
                  elapsed ->
                      vertx.executeBlocking(
                          () -> {
                            OperatorProcess.signal(process, "CONT");
                            return process;
                          }));
      return;
    } else if (fault == Fault.KILL) {
      process.kill();
    } else {
      process.close();
    }
    replica.start();
  }

  private String readyz() {
    return world.admin().api().server() + "/readyz/etcd";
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
