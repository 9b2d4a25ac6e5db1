package standin;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import plane.ControlPlane;
import support.Etcd;

/**
 * The one stand-in of a test run, and the faults that tests can cause in it. Where kcp might
 * misbehave in silence it raises a flag, which fails the test.
 */
public final class StandIn implements Shards {
  public static final int SHARDS = 2;

  /** As kcp's own test server names them. */
  public static final List<String> SHARD_NAMES = List.of("root", "shard-1");

  /** The most objects in a page, whatever was asked for. */
  public static final int PAGE_SIZE = 40;

  private static StandIn instance;

  private final Queue<String> flags = new ConcurrentLinkedQueue<>();
  private final ControlPlane plane;
  private final Tenancy tenancy;
  private final Watches watches;
  private final Offers offers;
  private final Storage storage;
  private final Routes routes;
  private final Gateway gateway;
  private final Etcd etcd;
  private int worlds;

  private StandIn(Path directory) {
    plane = new ControlPlane(directory, System.out::println);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(directory)));
    plane.start();
    Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));
    Backing backing = new Backing(vertx.getOrCreateContext(), plane);
    etcd = new Etcd(vertx.getOrCreateContext(), plane);
    BackingCrds crds = new BackingCrds(backing);
    tenancy = new Tenancy(backing, flags::add);
    watches = new Watches(backing, tenancy);
    offers = new Offers(backing, crds, tenancy, watches, this::shardUrl);
    storage = new Storage(backing, tenancy, new Admission(tenancy, offers, watches), flags::add);
    routes = new Routes(tenancy, flags::add);
    gateway = new Gateway(vertx, plane, backing, routes, storage, watches, flags::add);
    reset();
  }

  /** Starts it on first use. It stops when the JVM ends. */
  public static synchronized StandIn get() {
    if (instance == null) {
      try {
        instance = new StandIn(Files.createTempDirectory("tenure-kcp"));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return instance;
  }

  /** A kubeconfig for {@code admin}, {@code tenant}, or {@code operator}, whose name is user. */
  public Path kubeconfig(String who) {
    String server = gateway.url(Routes.BASE) + "/clusters/root";
    return plane.kubeconfig("kcp-" + who + ".kubeconfig", who, server);
  }

  @Override
  public String shardUrl(int shard) {
    return gateway.url(shard);
  }

  public int shardOf(String path) {
    return tenancy.at(path).shard;
  }

  @Override
  public void stopShard(int shard) {
    gateway.stop(shard);
  }

  @Override
  public void startShard(int shard) {
    gateway.start(shard);
  }

  @Override
  public void changeAddress(int shard) {
    gateway.rename(shard);
    tenancy.publishShard(shard, shardUrl(shard));
    tenancy.later(
        () -> tenancy.all().flatMap(one -> one.exports.values().stream()).forEach(offers::publish));
  }

  @Override
  public void routeThroughProxy() {
    routes.behindProxy = true;
  }

  @Override
  public Runnable beginMigration(String path) {
    Logical cluster = tenancy.at(path);
    offers.depart(cluster);
    return () -> offers.arrive(cluster, 1 - cluster.shard);
  }

  /** Keeps a binding on another schema of one kind, until the result is run. */
  public Runnable holdSchema(String path, String name, String schema) {
    Offer.Binding binding = tenancy.at(path).bindings.get(name);
    Map<Served, String> kinds = new HashMap<>(binding.export.kinds);
    kinds.put(Served.of(binding.export.provider.schemas.get(schema)), schema);
    binding.pinned = kinds;
    offers.reconcile(binding);
    return () -> {
      binding.pinned = null;
      tenancy.later(() -> offers.reconcile(binding));
    };
  }

  /** Takes a shard's URL out of an export's slice although bindings remain, or puts it back. */
  public void hideEndpoint(String provider, String name, int shard, boolean hide) {
    Offer export = tenancy.at(provider).exports.get(name);
    if (hide) {
      export.hidden.add(shard);
    } else {
      export.hidden.remove(shard);
    }
    tenancy.later(() -> offers.publish(export));
  }

  /** While set, new bindings serve their kinds but do not become Ready. */
  public void holdReady(boolean hold) {
    offers.holdReady(hold);
  }

  /**
   * Answers the calls that match with an error, until the result is run.
   *
   * @param matches tests {@code METHOD url}; the administrator's calls are never asked about
   * @param retryAfterSeconds 0 for no such header
   */
  public Runnable fail(Predicate<String> matches, int code, boolean plain, int retryAfterSeconds) {
    Refused answer = plain ? Refused.verbatim(code, "injected") : Refused.status(code, "injected");
    Gateway.Fault fault = new Gateway.Fault(matches, answer, retryAfterSeconds);
    gateway.faults.add(fault);
    return () -> gateway.faults.remove(fault);
  }

  /** The calls so far, but the administrator's, as {@code METHOD url}. */
  public List<String> calls() {
    return List.copyOf(gateway.log);
  }

  /** The number of open connections, but the administrator's. */
  public int connections() {
    return gateway.connections.size();
  }

  /** The URLs of the open watches. */
  public List<String> watches() {
    return watches.uris();
  }

  /** Cuts the connections of the watches whose URL has this part. */
  public void cutWatches(String part) {
    watches.each(watch -> watch.uri.contains(part), Watches.Relay::cut);
  }

  /** Ends those watches with an event that says that their version has expired. */
  public void expireWatches(String part) {
    watches.each(watch -> watch.uri.contains(part), Watches.Relay::expire);
  }

  public void bookmarkWatches(String part) {
    watches.each(watch -> watch.uri.contains(part), Watches.Relay::bookmark);
  }

  /** Quickly makes many children of a workspace that bind one export, and allows full pages. */
  public void populate(String parent, List<String> names, String provider, String name) {
    storage.pageSize = Integer.MAX_VALUE;
    Offer export = tenancy.at(provider).exports.get(name);
    ExecutorService writers = Executors.newFixedThreadPool(16, StandIn::daemon);
    names.stream()
        .map(
            child ->
                CompletableFuture.runAsync(
                    () -> offers.seed(tenancy.seed(tenancy.at(parent), child), export), writers))
        .toList()
        .forEach(CompletableFuture::join);
    writers.shutdown();
    tenancy.later(() -> offers.publish(export));
  }

  /** Counts a world that has begun. */
  public synchronized void enter() {
    worlds++;
  }

  /**
   * Counts a world that has ended, and returns the flags that it raised. The last to end removes
   * what all have left, since each list across workspaces would otherwise read it again.
   */
  public synchronized List<String> leave() {
    List<String> raised = reset();
    if (--worlds == 0) {
      Stream.of("apis.kcp.io/apibindings/", "tenancy.kcp.io/workspaces/", "socialweb.computer/")
          .forEach(kind -> etcd.call("kv/deleterange", Etcd.range("/registry/" + kind)));
    }
    return raised;
  }

  /** Undoes every fault, and returns the flags that were raised since the last call. */
  public List<String> reset() {
    offers.holdReady(false);
    tenancy.settle();
    gateway.reset();
    IntStream.range(Routes.BASE, SHARDS).forEach(gateway::start);

    routes.behindProxy = false;
    tenancy.all().forEach(cluster -> cluster.inactive = false);
    IntStream.range(0, SHARDS).forEach(shard -> tenancy.publishShard(shard, shardUrl(shard)));
    storage.pageSize = PAGE_SIZE;
    List<String> raised = List.copyOf(flags);
    flags.clear();
    return raised;
  }

  static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "kcp-stand-in");
    thread.setDaemon(true);
    return thread;
  }

  private void remove(Path directory) {
    plane.close();
    org.assertj.core.util.Files.delete(directory.toFile());
  }
}
