package verticles;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.Reason;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseDecision;
import alloc.policy.PoolUsage;
import alloc.policy.Refusal;
import alloc.values.Block;
import bus.transport.Bus;
import bus.transport.BusLeases;
import bus.transport.Holdings;
import bus.transport.HostRequest;
import bus.transport.ObjectLeases;
import bus.transport.Pools;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import kube.Key;
import ledger.LeaseService;
import ledger.pools.LivePools;
import metrics.AllocatorMeters;
import metrics.Meters;
import replicas.Membership;

/** The one worker thread on which every subnet and port is granted. */
final class AllocatorVerticle extends VerticleBase {
  private final Bus bus;
  private final Meters meters;
  private final List<LeaseService.Setup> setups;
  private final Map<LeaseKind, LeaseService> services = new ConcurrentHashMap<>();

  private final Map<LeaseKind, LivePools> pools = new ConcurrentHashMap<>();
  private final Membership membership;

  AllocatorVerticle(
      Bus bus, Meters meters, Membership membership, List<LeaseService.Setup> setups) {
    this.membership = membership;
    this.bus = bus;
    this.meters = meters;
    this.setups = setups;
  }

  /**
   * Why some kind of lease cannot be granted, in one line; empty if all can. Safe from any thread.
   */
  String problem() {
    return setups.stream()
        .map(setup -> problemOf(setup.kind()))
        .filter(problem -> !problem.isEmpty())
        .findFirst()
        .orElse("");
  }

  @Override
  public Future<?> start() {
    for (LeaseService.Setup setup : setups) {
      AllocatorMeters kindMeters = meters.allocator(setup.kind().noun());
      LeaseService service = new LeaseService(setup, context, kindMeters);
      services.put(setup.kind(), service);
      LivePools live = new LivePools(setup, membership, service);
      pools.put(setup.kind(), live);
      vertx.setPeriodic(1000, timer -> tick(service, live, kindMeters));
    }
    bus.consume(ObjectLeases.REQUESTS, this::serveObject);
    bus.consume(BusLeases.REQUESTS, this::serveHost);
    bus.consume(Pools.REQUESTS, this::report);
    bus.consume(Pools.VIEWS, this::showPools);
    bus.consume(Holdings.RECORDED, this::findHoldings);

    return Future.succeededFuture();
  }

  @Override
  public Future<?> stop() {
    pools.values().forEach(LivePools::close);
    return Future.join(
        services.values().stream()
            .map(service -> Future.future(closed -> service.close(closed::complete)))
            .toList());
  }

  private String problemOf(LeaseKind kind) {
    LeaseService service = services.get(kind);
    LivePools live = pools.get(kind);
    if (service == null || live == null) {
      return "the ledger has not been read yet";
    }
    return live.problem().isEmpty() ? service.problem() : live.problem();
  }

  private static void tick(LeaseService service, LivePools live, AllocatorMeters meters) {
    service.tick();
    live.tick();
    meters.configsDiffer(live.configsDiffer());
    List<PoolUsage> usage = service.usage();
    usage.forEach(
        use -> meters.pool(use.name(), use.capacity(), use.held(), use.cooling(), use.waiting()));
    if (service.isReady()) {
      meters.keepPools(usage.stream().map(PoolUsage::name).toList());
    }
  }

  private void showPools(Message<Pools.Viewer> request) {
    LeaseService service = requireNonNull(services.get(request.body().kind()));
    bus.reply(request, new Pools.View(service.seenFrom(request.body().workspace())));
  }

  private void serveObject(Message<Object> request) {
    if (request.body() instanceof ObjectLeases.Serve serve) {
      requireNonNull(services.get(serve.kind()))
          .serve(serve, served -> answer(request, serve, served));
    } else if (request.body() instanceof ObjectLeases.Gone gone) {
      requireNonNull(services.get(gone.kind())).gone(gone.uid());
      bus.reply(request, gone);
    }
  }

  private void answer(Message<?> request, ObjectLeases.Serve serve, ObjectLeases.Served served) {
    if (served.answer() instanceof LeaseDecision.Committing) {
      Holder holder = requireNonNull(serve.request().holder());
      Key key = Key.of(holder.workspace(), holder.name());
      meters.traces().committing(context, request, serve.kind().noun(), holder.uid(), key);
    }
    bus.reply(request, served);
  }

  private void serveHost(Message<HostRequest> request) {
    LeaseKind kind = request.body().kind();
    LeaseService service = services.get(kind);
    if (service != null) {
      Runnable committed =
          request.body() instanceof HostRequest.Acquire acquire
              ? meters
                  .traces()
                  .committing(
                      context, request, kind.noun(), () -> LeaseRecord.markerKeyOf(acquire.key()))
              : () -> {};
      service.serveHost(
          request.body(),
          reply -> {
            committed.run();
            bus.reply(request, reply);
          });
    } else {
      String why =
          "no " + kind.noun() + "s are served; add " + kind.noun() + "lease to controllers";
      bus.reply(
          request, new HostRequest.Reply(List.of(), new Refusal(Reason.ALLOCATE_FAILED, why)));
    }
  }

  private void findHoldings(Message<Holdings.Query> query) {
    Block value = query.body().value();
    LeaseService service = services.get(value.kind());
    String problem = "this replica serves no " + value.kind().noun() + "s";
    bus.reply(
        query, service == null ? new Holdings.Reply(List.of(), problem) : service.holdings(value));
  }

  private void report(Message<LeaseKind> request) {
    LeaseService service = services.get(request.body());
    bus.reply(request, service == null ? new Pools.Reply(List.of(), "") : service.reports());
  }
}
