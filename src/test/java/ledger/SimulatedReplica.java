package ledger;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.policy.HostUse;
import alloc.policy.LeaseDecision;
import alloc.policy.ShownGrant;
import bus.Change;
import bus.Grant;
import bus.transport.Holdings;
import bus.transport.HostRequest;
import bus.transport.ObjectLeases;
import io.netty.channel.Channel;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.MultiEmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import ledger.SimulatedServer.Lease;
import ledger.SimulatedServer.Status;
import org.assertj.core.api.Assertions;
import org.slf4j.event.Level;
import replicas.OwnedWorkspaces;
import replicas.Ownership;
import settings.Settings;

/**
 * The real {@link LeaseService}, with a model of the lease controller and of the runtime around it.
 */
final class SimulatedReplica extends Simulation.Process implements Timers, Outlet {
  private record Terms(Map<String, Long> byWorkspace, int rank, int replicas)
      implements OwnedWorkspaces {
    @Override
    public long term(String workspace) {
      return byWorkspace.getOrDefault(workspace, 0L);
    }
  }

  private static final class Slot {
    final List<String> gone = new ArrayList<>();
    boolean queued;
    boolean running;
  }

  final SimulatedLink link;
  final LeaseService service;

  /** The ledger as one who follows its changes has it. */
  final Set<Grant> followed = new HashSet<>();

  private final Simulation simulation;
  private final SimulatedServer server;
  private final String name;
  private final List<MultiEmitter<? super OwnedWorkspaces>> followers = new ArrayList<>();
  private final Map<String, Slot> slots = new HashMap<>();
  private final Map<String, Lease> written = new HashMap<>();
  private final Map<String, ObjectLeases.WakeUp> granted = new HashMap<>();
  private final Simulation.Channel loop;
  private final Simulation.Channel poolFeed;
  private Terms terms = new Terms(Map.of(), 0, 1);
  private Terms announced = terms;
  private boolean following;

  SimulatedReplica(
      Simulation simulation, SimulatedServer server, String name, Policy policy, HostUse host) {
    this.simulation = simulation;
    this.server = server;
    this.name = name;

    loop = simulation.new Channel(this);
    poolFeed = simulation.new Channel(this);
    link = new SimulatedLink(simulation, server, this, this::leaseChanged);
    Timers timers = this;
    service =
        new LeaseService(
            new Surroundings(
                policy.kind(),
                Settings.defaults(),
                followOwnership(),
                true,
                link,
                link,
                host,
                timers,
                this,
                simulation.random::nextLong,
                policy.markersPerPage()));
    usePools(policy, simulation.random.nextInt(30));
    simulation.after(simulation.random.nextInt(1000), this, this::tick);
  }

  /** Changes come in their order, each after a delay. */
  void usePools(Policy policy, long delay) {
    poolFeed.send(delay, () -> service.usePools(policy.pools()));
  }

  Set<String> held() {
    return terms.byWorkspace().keySet();
  }

  /** A loss counts at once, even in a pause, as a lapsed Lease does. The news comes later. */
  void hold(Set<String> workspaces, int rank, int replicas) {
    Map<String, Long> next = new TreeMap<>();
    workspaces.forEach(id -> next.put(id, terms.holds(id) ? terms.term(id) : ++server.revision));
    Terms now = new Terms(next, rank, replicas);
    terms = now;
    simulation.log(this + " holds " + workspaces);
    link.inbox.send(simulation.random.nextInt(5), () -> followers.forEach(each -> each.emit(now)));
    loop.send(simulation.random.nextInt(5), () -> ownershipChanged(now));
  }

  void host(HostRequest request, Consumer<HostRequest.Reply> reply) {
    link.inbox.send(0, () -> service.serveHost(request, reply));
  }

  void end() {
    ended = true;
    server.watches.remove(link);
  }

  private Ownership followOwnership() {
    return new Ownership() {
      @Override
      public void serving(boolean able) {}

      @Override
      public OwnedWorkspaces now() {
        return terms;
      }

      @Override
      public Multi<OwnedWorkspaces> changes() {
        return Multi.createFrom()
            .emitter(
                out -> {
                  followers.add(out);
                  link.inbox.send(0, () -> out.emit(terms));
                });
      }
    };
  }

  private void tick() {
    service.tick();
    if (!following && service.problem().isEmpty()) {
      service.serveHost(
          new HostRequest.ListAll(LeaseKind.SUBNET, false), all -> followed.addAll(all.grants()));
      following = true;
    }
    simulation.after(1000, this, this::tick);
  }

  private void ownershipChanged(Terms now) {
    Terms before = announced;
    announced = now;
    granted.clear();
    slots.keySet().removeIf(key -> before.term(workspaceOf(key)) != now.term(workspaceOf(key)));
    link.cache.keySet().stream()
        .filter(key -> before.term(workspaceOf(key)) != now.term(workspaceOf(key)))
        .forEach(this::enqueue);
  }

  /** Both are null when history has gone backwards. */
  private void leaseChanged(Lease before, Lease now) {
    if (before == null && now == null) {
      written.clear();
      return;
    }
    String key = (now == null ? before : now).key();
    Lease own = written.get(key);
    if (own != null && (now == null || now.version() >= own.version())) {
      written.remove(key);
    }
    if (before != null && (now == null || !now.holder().equals(before.holder())) && accepts(key)) {
      slots.computeIfAbsent(key, same -> new Slot()).gone.add(before.holder().uid());
    }
    if (now == null || !now.equals(own)) {
      enqueue(key);
    }
  }

  private boolean accepts(String key) {
    return announced.holds(workspaceOf(key))
        && announced.term(workspaceOf(key)) == terms.term(workspaceOf(key));
  }

  private void enqueue(String key) {
    if (accepts(key)) {
      Slot slot = slots.computeIfAbsent(key, same -> new Slot());
      slot.queued = true;
      if (!slot.running) {
        slot.running = true;
        loop.send(simulation.random.nextInt(3), () -> run(key, slot));
      }
    }
  }

  private boolean isLive(String key, Slot slot) {
    return slot.equals(slots.get(key)) && accepts(key);
  }

  private void run(String key, Slot slot) {
    if (!isLive(key, slot)) {
      return;
    }
    slot.queued = false;
    for (String uid : slot.gone) {
      granted.remove(uid);
      link.inbox.send(0, () -> service.gone(uid));
    }
    slot.gone.clear();
    Lease cached = link.cache.get(key);
    Lease own = written.get(key);
    Lease lease =
        cached != null && own != null && own.holder().equals(cached.holder()) ? own : cached;
    if (lease == null) {
      finish(key, slot, -1);
    } else {
      serve(lease, slot, false);
    }
  }

  private void serve(Lease lease, Slot slot, boolean confirmed) {
    ObjectLeases.WakeUp known = granted.remove(lease.holder().uid());
    if (known != null && lease.request().equals(known.request())) {
      show(lease, slot, known.answer());
      return;
    }
    link.inbox.send(
        simulation.random.nextInt(3),
        () ->
            service.serve(
                new ObjectLeases.Serve(LeaseKind.SUBNET, lease.request(), confirmed),
                served ->
                    loop.send(
                        simulation.random.nextInt(3), () -> show(lease, slot, served.answer()))));
  }

  private void show(Lease lease, Slot slot, LeaseDecision answer) {
    String key = lease.key();
    if (!isLive(key, slot)) {
      return;
    } else if (answer instanceof LeaseDecision.Granted grant) {
      write(
          lease,
          slot,
          new Status(ShownGrant.of(grant.grant()), true, "Allocated"),
          grant.moved() ? 1 : -1);
    } else if (answer instanceof LeaseDecision.Refused refused) {
      ShownGrant contested =
          refused.contested() == null
              ? ShownGrant.NOTHING
              : ShownGrant.of(refused.contested().dated(Instant.EPOCH));
      ShownGrant shown = refused.kept() == null ? contested : ShownGrant.of(refused.kept());
      write(
          lease,
          slot,
          new Status(shown, refused.kept() != null, refused.refusal().reason().toString()),
          -1);
    } else if (answer instanceof LeaseDecision.Unconfirmed) {
      link.call(() -> lease.equals(server.leases.get(key)))
          .subscribe()
          .with(
              current -> {
                if (current && isLive(key, slot)) {
                  serve(lease, slot, true);
                } else {
                  finish(key, slot, -1);
                }
              },
              failure -> finish(key, slot, 500));
    } else {
      finish(key, slot, -1);
    }
  }

  private void write(Lease lease, Slot slot, Status status, long again) {
    String key = lease.key();
    if (status.equals(lease.status())) {
      finish(key, slot, again);
      return;
    }
    link.call(() -> Optional.ofNullable(server.putStatus(lease, status)))
        .subscribe()
        .with(
            result -> {
              Lease cached = link.cache.get(key);
              if (result.isPresent()
                  && cached != null
                  && cached.version() < result.get().version()) {
                written.put(key, result.get());
              }
              finish(key, slot, result.isPresent() ? again : 500);
            },
            failure -> finish(key, slot, 500));
  }

  private void finish(String key, Slot slot, long again) {
    slot.running = false;
    if (isLive(key, slot) && slot.queued) {
      enqueue(key);
    } else if (isLive(key, slot) && again >= 0) {
      simulation.after(again, this, () -> enqueue(key));
    }
  }

  private static String workspaceOf(String key) {
    return key.substring(0, key.indexOf('/'));
  }

  @Override
  public void publish(Change change) {
    if (change.freed()) {
      followed.remove(change.grant());
    } else if (following) {
      followed.add(change.grant());
    }
  }

  @Override
  public void publish(ObjectLeases.WakeUps wakeUps) {
    loop.send(
        simulation.random.nextInt(3),
        () -> {
          for (ObjectLeases.WakeUp wakeUp : wakeUps.all()) {
            Holder holder = wakeUp.holder();
            granted.compute(
                holder.uid(),
                (uid, old) -> wakeUp.answer() instanceof LeaseDecision.Granted ? wakeUp : null);
            enqueue(holder.workspace() + "/" + holder.name());
          }
        });
  }

  @Override
  public void publish(Holdings.Ended ended) {}

  @Override
  public void chronicle(String message) {}

  @Override
  public void log(Level level, String message) {
    simulation.log(this + ": " + message);
    // Only pages from before and after a loss of the root, which numbers the ranges, may disagree.
    if (level == Level.ERROR
        && !message.matches(".*(contradicts another page's|belongs in another page)")) {
      simulation.after(0, simulation.world, () -> Assertions.fail(message));
    }
  }

  @Override
  public Instant now() {
    return simulation.now();
  }

  @Override
  public long nanos() {
    return simulation.millis() * 1_000_000;
  }

  @Override
  public void after(Duration delay, Runnable task) {
    simulation.after(delay.isZero() ? 0 : Math.max(1, delay.toMillis()), this, task);
  }

  @Override
  public String toString() {
    return name;
  }
}
