package faults;

import static org.assertj.core.api.Assertions.assertThat;

import api.PoolObject;
import api.PortLease;
import api.Resource;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Kind;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * Creates, edits, replaces and deletes leases at a steady rate, and listens on the ports that they
 * are given. All fit at once, but for those in a tight pool and those under a shared quota.
 */
final class Traffic implements AutoCloseable {
  static final int WORKSPACES = 12;

  /** What sort of lease a name is, by its number. */
  private static final String SORTS = "nnnnnnnnnnnnnnwwwttttttsssssspppppp";

  /** In the pool object: single addresses, parents, and their children. */
  private static final String LIVE_SORTS = "aaammcccc";

  private static final Kind<PoolObject.SubnetPool> POOLS = Kind.of(PoolObject.SubnetPool.class);

  private record Slot(char sort, String workspace, String name) {
    Class<? extends Resource> type() {
      return sort == 'p' ? PortLease.class : SubnetLease.class;
    }
  }

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> acting;
  private final World world;
  private final Checker checker;
  private final Random random;
  private final List<Slot> slots = new ArrayList<>();
  private final Map<String, ServerSocket> listeners = new HashMap<>();
  private Instant coolsFrom = Instant.MIN;
  private Slot last;
  private boolean paused;
  private boolean hasLivePool;

  Traffic(World world, Checker checker, long seed) {
    this.world = world;
    this.checker = checker;
    random = new Random(seed);
    for (int n = 0; n < SORTS.length(); n++) {
      char sort = SORTS.charAt(n);
      slots.add(
          new Slot(sort, sort == 's' ? "shared:w" + n % 4 : "w" + n % WORKSPACES, "lease" + n));
    }
    slots.forEach(slot -> world.workspace(slot.workspace()));
    last = slots.get(0);
    acting = thread.scheduleWithFixedDelay(this::act, 0, 20, TimeUnit.MILLISECONDS);
  }

  /** Adds what release 0.1.0 lacks: a pool object that is edited, and leases within leases. */
  synchronized void addLivePool() {
    String spec = "ranges: [10.202.0.0/20, 10.203.0.0/20], prefixLength: 32, minPrefixLength: 23";
    ObjectNode pool =
        world.yaml(
            "{metadata: {name: live}, spec: {%s, quota: 9999, coolDown: 0s}}".formatted(spec));
    world
        .admin()
        .send(
            HttpMethod.POST,
            world.home(POOLS),
            pool.put("apiVersion", POOLS.apiVersion()).put("kind", POOLS.name()));
    hasLivePool = true;
    for (int n = 0; n < LIVE_SORTS.length(); n++) {
      char sort = LIVE_SORTS.charAt(n);
      slots.add(new Slot(sort, "w" + n % 2, sort == 'm' ? "parent" : "address" + n));
    }
  }

  /** Returns once no call is under way, and every pool is open. */
  synchronized void pause() {
    paused = true;
    editLivePool(false);
  }

  /** A ConfigMap that a status calls written has that status's value. */
  synchronized void checkConfigMaps() {
    for (Slot slot : slots.stream().filter(each -> each.sort() == 'c').toList()) {
      world
          .find(slot.workspace(), SubnetLease.class, slot.name())
          .map(SubnetLease::status)
          .filter(status -> status.configMap() != null)
          .ifPresent(
              status ->
                  assertThat(
                          world
                              .get(slot.workspace(), ConfigMap.class, status.configMap())
                              .getData())
                      .containsEntry("PREFIX", status.prefix()));
    }
  }

  private void editLivePool(boolean closed) {
    if (hasLivePool) {
      world
          .admin()
          .send(
              HttpMethod.PATCH,
              world.home(POOLS) + "/live",
              world.yaml("spec: {closed: " + closed + "}"));
    }
  }

  synchronized void resume() {
    paused = false;
  }

  /** Expects no cool-down of what is deleted for a while. */
  synchronized void ignoreCoolDowns(Duration time) {
    coolsFrom = Instant.now().plus(time);
    checker.forgetCooling();
  }

  /** Deletes every lease, and returns what makes them again, in another order. */
  synchronized Runnable removeAll() {
    List<Runnable> again = new ArrayList<>();
    for (Slot slot : slots) {
      world
          .find(slot.workspace(), slot.type(), slot.name())
          .ifPresent(
              lease -> {
                String spec = "spec: " + Json.tree(lease).path("spec");
                world.delete(slot.workspace(), slot.type(), slot.name());
                again.add(() -> world.create(slot.workspace(), slot.type(), slot.name(), spec));
              });
    }
    Collections.shuffle(again, random);
    return () -> again.forEach(Runnable::run);
  }

  private synchronized void act() {
    if (paused) {
      return;
    }
    // A step on the last one's lease meets that one's effects while they are under way.
    Slot slot = random.nextInt(4) == 0 ? last : slots.get(random.nextInt(slots.size()));
    last = slot;
    int action = random.nextInt(10);
    try {
      if (random.nextInt(40) == 0) {
        editLivePool(action < 3);
      } else if (action < 4) {
        create(slot);
      } else if (action < 6) {
        delete(slot);
      } else if (action < 7) {
        delete(slot);
        create(slot);
      } else {
        String edit = action < 8 ? "purpose: p" + random.nextInt(3) : wish(slot);
        world.patch(slot.workspace(), slot.type(), slot.name(), "spec: {" + edit + "}");
      }
    } catch (ApiException refused) {
      // The name is taken or missing, or the server is down: the history says what happened.
    }
    listen();
  }

  private void create(Slot slot) {
    world.create(slot.workspace(), slot.type(), slot.name(), "spec: {" + wish(slot) + "}");
  }

  private void delete(Slot slot) {
    if (Instant.now().isAfter(coolsFrom)) {
      checker.deleting(world.workspace(slot.workspace()), slot.name());
    }
    world.delete(slot.workspace(), slot.type(), slot.name());
  }

  /** A page has one /22, so a wide block spans two. */
  private String wish(Slot slot) {
    return switch (slot.sort()) {
      case 'n' -> "prefixLength: " + (24 + random.nextInt(3));
      case 'w' -> "prefixLength: " + (21 + random.nextInt(2));
      case 't' ->
          "pool: tight, prefix: "
              + (random.nextInt(3) > 0
                  ? "null"
                  : "10.200." + random.nextInt(Checker.TIGHT_BLOCKS) + ".0/24");
      case 's' -> "pool: shared";
      case 'a' -> "pool: live";
      case 'm' -> "pool: live, prefixLength: 23";
      case 'c' ->
          "parent: parent, configMap: %s, prefixLength: %d"
              .formatted(slot.name(), 30 + random.nextInt(3));
      default -> "purpose: port";
    };
  }

  /** As their holders would, so that recovery finds the ports in use. */
  private void listen() {
    Set<String> ports =
        checker.values().values().stream()
            .filter(value -> !value.contains("/"))
            .collect(Collectors.toSet());
    for (String port :
        Stream.concat(ports.stream(), listeners.keySet().stream()).distinct().toList()) {
      try {
        if (!ports.contains(port)) {
          listeners.remove(port).close();
        } else if (!listeners.containsKey(port)) {
          listeners.put(
              port, new ServerSocket(Integer.parseInt(port), 1, InetAddress.getLoopbackAddress()));
        }
      } catch (IOException inUse) {
        // A replica's trial bind has it for an instant.
      }
    }
  }

  @Override
  public void close() throws InterruptedException, IOException {
    assertThat(acting.isDone() && !acting.isCancelled()).as("the traffic broke off").isFalse();
    thread.shutdown();
    assertThat(thread.awaitTermination(2, TimeUnit.MINUTES)).isTrue();
    for (ServerSocket listener : listeners.values()) {
      listener.close();
    }
  }
}
