package verticles;

import bus.BusLeases;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.Reason;
import alloc.Refusal;
import bus.Bus;
import bus.HostRequest;
import bus.Leases;
import bus.ObjectLeases;
import bus.Pools;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import ledger.Desk;
import metrics.AllocatorMeters;
import metrics.Meters;

/** The one worker thread on which every subnet and port is granted. */
final class AllocatorVerticle extends VerticleBase {
  private final Bus bus;
  private final Meters meters;
  private final List<Desk.Setup> setups;
  private final Map<LeaseKind, Desk> desks = new ConcurrentHashMap<>();

  AllocatorVerticle(Bus bus, Meters meters, List<Desk.Setup> setups) {
    this.bus = bus;
    this.meters = meters;
    this.setups = setups;
  }

  /**
   * Why some kind of lease cannot be granted, in one line; empty if all can. Safe from any thread.
   */
  String problem() {
    return setups.stream()
        .map(setup -> desks.get(setup.kind()))
        .map(desk -> desk == null ? "the ledger has not been read yet" : desk.problem())
        .filter(problem -> !problem.isEmpty())
        .findFirst()
        .orElse("");
  }

  @Override
  public Future<?> start() {
    for (Desk.Setup setup : setups) {
      AllocatorMeters kindMeters = meters.allocator(setup.kind().noun());
      Desk desk = new Desk(setup, context, kindMeters);
      desks.put(setup.kind(), desk);
      vertx.setPeriodic(1000, timer -> tick(desk, kindMeters));
    }
    bus.consume(ObjectLeases.REQUESTS, this::serveObject);
    bus.consume(BusLeases.REQUESTS, this::serveHost);
    bus.consume(Pools.REQUESTS, this::report);

    return Future.succeededFuture();
  }

  @Override
  public Future<?> stop() {
    return Future.join(
        desks.values().stream()
            .map(desk -> Future.future(closed -> desk.close(closed::complete)))
            .toList());
  }

  private static void tick(Desk desk, AllocatorMeters meters) {
    desk.tick();
    desk.usage()
        .forEach(
            use ->
                meters.pool(use.pool(), use.capacity(), use.held(), use.cooling(), use.waiting()));
  }

  private void serveObject(Message<Object> request) {
    if (request.body() instanceof ObjectLeases.Serve serve) {
      requireNonNull(desks.get(serve.kind())).serve(serve, served -> bus.reply(request, served));
    } else if (request.body() instanceof ObjectLeases.Gone gone) {
      requireNonNull(desks.get(gone.kind())).gone(gone.uid());
      bus.reply(request, gone);
    }
  }

  private void serveHost(Message<HostRequest> request) {
    LeaseKind kind = request.body().kind();
    Desk desk = desks.get(kind);
    if (desk != null) {
      desk.serveHost(request.body(), reply -> bus.reply(request, reply));
    } else {
      String why =
          "no " + kind.noun() + "s are served; add " + kind.noun() + "lease to controllers";
      bus.reply(
          request, new HostRequest.Reply(List.of(), new Refusal(Reason.ALLOCATE_FAILED, why)));
    }
  }

  private void report(Message<LeaseKind> request) {
    Desk desk = desks.get(request.body());
    bus.reply(request, new Pools.Reply(desk == null ? List.of() : desk.reports()));
  }
}
