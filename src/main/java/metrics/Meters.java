package metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import metrics.history.Window;
import metrics.tracing.Traces;
import org.jspecify.annotations.Nullable;
import util.VertxInternals;

/** Where one Tenure reports what it does. Safe from any thread. */
public final class Meters {
  private static final String USUAL_NAME = "tenure";
  private static final long TICK_MILLIS = 1000;

  private final Vertx vertx;
  private final MeterRegistry registry;
  private final Registrar registrar;
  private final LoopLag lag;
  private final Traces traces;
  private final long ticker;
  private final Map<String, ControllerMeters> controllers = new ConcurrentHashMap<>();
  private final Map<String, AllocatorMeters> allocators = new ConcurrentHashMap<>();
  private final Map<List<?>, AtomicLong> numbers = new ConcurrentHashMap<>();
  private final InstantSource clock;
  private final long began;
  private volatile BusMeters bus = new BusMeters();
  private volatile @Nullable ApplicationTraffic application;
  private boolean closed;

  /** The meters of a Tenure with the usual name. */
  public Meters(Vertx vertx) {
    this(vertx, USUAL_NAME, InstantSource.system());
  }

  /** Reports into the registry that the Vert.x instance uses, if it has one. */
  public Meters(Vertx vertx, String name, InstantSource clock) {
    this(vertx, name, clock, null);
  }

  /**
   * Reports into the given registry, if there is one. Several instances may share the application's
   * registry, so one with a name of its own puts it in an {@code operator} label.
   */
  public Meters(Vertx vertx, String name, InstantSource clock, @Nullable MeterRegistry given) {
    this.clock = clock;
    began = clock.millis();
    this.vertx = vertx;
    Tags common = Tags.empty();
    Optional<MeterRegistry> hosts =
        Optional.ofNullable(given).or(() -> VertxInternals.registryOf(vertx));
    if (hosts.isPresent()) {
      registry = hosts.get();
      common = name.equals(USUAL_NAME) ? common : Tags.of("operator", name);
    } else {
      // An empty composite discards what it is told.
      registry = hasPrometheus() ? Scrapes.newRegistry() : new CompositeMeterRegistry();
    }
    registrar = new Registrar(registry, common);
    lag = new LoopLag(registrar, TICK_MILLIS);
    traces = new Traces(vertx);
    ticker = vertx.setPeriodic(TICK_MILLIS, id -> tick());
  }

  /** The registry in Prometheus' text format, if it has that. Call on a worker. */
  public Optional<String> scrape() {
    return hasPrometheus() ? Scrapes.of(registry) : Optional.empty();
  }

  public Traces traces() {
    return traces;
  }

  /** An API call was answered; the code is 0 if no answer came. */
  public void apiAnswered(String method, String host, int code) {
    AtomicLong count =
        number(
            List.of("api", method, host, code),
            fresh ->
                registrar.counter(
                    "rest.client.requests",
                    "API calls, by status code, method and host",
                    Tags.of(
                        "code", code == 0 ? "<error>" : "" + code, "method", method, "host", host),
                    fresh::get));
    count.incrementAndGet();
  }

  public void watchRestarted(String kind, boolean relist) {
    AtomicLong count =
        number(
            List.of("watch", kind, relist),
            fresh ->
                registrar.counter(
                    "tenure.watch.restarts",
                    "Watches opened again, with or without a new list",
                    Tags.of("kind", kind, "relist", "" + relist),
                    fresh::get));
    count.incrementAndGet();
  }

  /**
   * The meters and history of one controller, which reconciles the named kind. Call on its loop.
   */
  public ControllerMeters controller(String name, String kind, int workers) {
    Context context = Vertx.currentContext();
    if (context != null) {
      VerticleNames.nameAsController(context, name);
      lag.watch(context);
    }
    return controllers.computeIfAbsent(
        name, any -> new ControllerMeters(registrar, clock, name, kind, workers));
  }

  /** The meters of the allocator of subnets or ports. */
  public AllocatorMeters allocator(String kind) {
    return allocators.computeIfAbsent(kind, any -> new AllocatorMeters(registrar, kind));
  }

  /** Exports a bus's traffic from now on. */
  public void observe(BusMeters traffic) {
    bus = traffic;
    traffic.exportTo(registrar, clock);
  }

  /** Counts the traffic of the host application too, from now on, for the live page. */
  public synchronized void observeApplication() {
    if (application == null && !closed) {
      application =
          VertxInternals.consumerCounts(vertx)
              .map(
                  counts ->
                      new ApplicationTraffic(vertx, clock, counts, address -> bus.covers(address)))
              .orElse(null);
    }
  }

  public boolean observesApplication() {
    return application != null;
  }

  /** How many buckets of workspaces this replica holds for a controller now. */
  public void bucketsHeld(String controller, int buckets) {
    set(
        "tenure.buckets.held",
        "Buckets of workspaces that this replica serves",
        Tags.of("controller", controller),
        buckets);
  }

  /** Whether this replica holds the named coordination Lease now. */
  public void leading(String lease, boolean held) {
    set(
        "leader.election.master.status",
        "1 on the replica that holds the Lease",
        Tags.of("name", lease),
        held ? 1 : 0);
  }

  /** Whether no replica runs the host-bound controllers, although one did. */
  public void hostMissing(boolean missing) {
    set(
        "tenure.host.missing",
        "1 while no replica runs the host-bound controllers, although one did",
        Tags.empty(),
        missing ? 1 : 0);
  }

  /** Whether a kcp shard's bindings cannot be read now. */
  public void shardUnreachable(String shard, boolean unreachable) {
    set(
        "tenure.shard.unreachable",
        "1 while a kcp shard that holds bindings cannot be read",
        Tags.of("shard", shard),
        unreachable ? 1 : 0);
  }

  /** How many OpenBao servers are sealed now. */
  public void sealedServers(int count) {
    set("tenure.openbao.sealed.servers", "OpenBao servers that are sealed", Tags.empty(), count);
  }

  /** How many OpenBao servers are down, unsynced, unsaved or full now. */
  public void troubledServers(String trouble, int count) {
    set(
        "tenure.openbao.troubled.servers",
        "OpenBao servers that have this trouble",
        Tags.of("trouble", trouble),
        count);
  }

  /** Every controller that has started, by name. */
  public List<ControllerMeters> controllers() {
    return List.copyOf(new TreeMap<>(controllers).values());
  }

  /** Tenure's event-bus addresses, and those that the application has used lately. */
  public List<AddressMeters.Flow> traffic() {
    ApplicationTraffic hosts = application;
    double seconds = Math.max(1, Math.min(Window.SECONDS, (clock.millis() - began) / 1e3));
    return Stream.concat(bus.all(), hosts == null ? Stream.empty() : hosts.all())
        .map(address -> address.flow(seconds))
        .toList();
  }

  /** How many of this replica's leases wait for each pool, such as {@code subnet/default}. */
  public Map<String, Integer> waitingLeases() {
    Map<String, Integer> all = new HashMap<>();
    allocators.forEach(
        (kind, meters) ->
            meters.waiting().forEach((pool, count) -> all.put(kind + "/" + pool, count)));
    return all;
  }

  /** The longest that a task lately had to wait for an event loop. */
  public double loopLagSeconds() {
    return lag.recentSeconds();
  }

  /** Removes all that was registered. */
  public synchronized void close() {
    closed = true;
    if (application != null) {
      application.close();
    }
    vertx.cancelTimer(ticker);
    registrar.close();
  }

  private static boolean hasPrometheus() {
    return Meters.class.getResource(
            "/io/micrometer/prometheusmetrics/PrometheusMeterRegistry.class")
        != null;
  }

  private void tick() {
    lag.tick();
    traces.tick();
    controllers.values().forEach(ControllerMeters::tick);
    bus.tick();
    ApplicationTraffic hosts = application;
    if (hosts != null) {
      hosts.tick();
    }
  }

  private void set(String name, String help, Tags tags, long value) {
    number(List.of(name, tags), fresh -> registrar.gauge(name, help, tags, fresh::get)).set(value);
  }

  private AtomicLong number(List<?> key, Consumer<AtomicLong> register) {
    AtomicLong known = numbers.get(key);
    return known != null
        ? known
        : numbers.computeIfAbsent(
            key,
            any -> {
              AtomicLong fresh = new AtomicLong();
              register.accept(fresh);
              return fresh;
            });
  }
}
