package ledger;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.pages.Holder;
import alloc.pages.PageSet;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import alloc.recovery.LiveLeases;
import io.fabric8.kubernetes.model.annotation.Version;
import io.netty.channel.Channel;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import ledger.SimulatedServer.Lease;
import ledger.SimulatedServer.StoredPage;
import ledger.store.PageServer;
import tools.jackson.databind.JsonNode;

/** One replica's way to the server: calls that are slow, fail or land late, and lagging watches. */
final class SimulatedLink implements PageServer, LeaseServer, SimulatedServer.Watch {
  private record PageWatcher(Consumer<List<Version>> changed, Runnable rewound) {}

  /** The leases as the watch has shown them. */
  final Map<String, Lease> cache = new TreeMap<>();

  /** What is queued for the allocator's thread. */
  final Simulation.Channel inbox;

  /** Until when page writes fail, and until when their answers are held back. */
  long failWritesUntil;

  /** Until when they fail without ever landing. */
  long refuseWritesUntil;

  long slowWritesUntil;
  long failListsUntil;
  boolean unreliable;

  private final Simulation simulation;
  private final SimulatedServer server;
  private final Simulation.Process process;
  private final BiConsumer<Lease, Lease> controller;
  private final Simulation.Channel pageFeed;
  private final Simulation.Channel leaseFeed;
  private final Map<String, StoredPage> pageCache = new TreeMap<>();
  private final List<PageWatcher> pageWatchers = new ArrayList<>();
  private final List<Watcher> leaseWatchers = new ArrayList<>();
  private boolean hearsPages;
  private boolean hearsLeases;
  private boolean listed;

  SimulatedLink(
      Simulation simulation,
      SimulatedServer server,
      Simulation.Process process,
      BiConsumer<Lease, Lease> controller) {
    this.simulation = simulation;
    this.server = server;
    this.process = process;
    this.controller = controller;
    inbox = simulation.new Channel(process);
    pageFeed = simulation.new Channel(process);
    leaseFeed = simulation.new Channel(process);
    server.watches.add(this);
    simulation.after(latency(), process, () -> relist(false));
  }

  /** Makes a call, which may fail before or after it has taken effect, or before it does. */
  <T> Uni<T> call(Supplier<T> effect, boolean failing, long replyDelay) {
    return Uni.createFrom()
        .emitter(
            out -> {
              int life = server.life;
              int fault =
                  failing
                      ? simulation.random.nextInt(3)
                      : unreliable ? simulation.random.nextInt(60) : -1;
              Runnable fail = () -> out.fail(new IllegalStateException("no answer"));
              if (fault == 0 || (failing && fault == 1)) {
                simulation.after(latency(), process, fail);
                return;
              }
              long late = fault == 2 ? simulation.random.nextInt(9000) : 0;
              if (fault == 2) {
                simulation.after(latency(), process, fail);
              }
              simulation.after(
                  latency() + late,
                  simulation.world,
                  () -> {
                    T result = life == server.life ? effect.get() : null;
                    boolean lost = fault == 1 || life != server.life;
                    simulation.after(
                        latency() + replyDelay, process, lost ? fail : () -> out.complete(result));
                  });
            });
  }

  <T> Uni<T> call(Supplier<T> effect) {
    return call(effect, false, 0);
  }

  /** Holds a watch's events back. */
  void lag(boolean ofPages, long millis) {
    (ofPages ? pageFeed : leaseFeed).send(millis, () -> {});
  }

  /** Drops the watches' events until the next list. */
  void deafen() {
    hearsPages = false;
    hearsLeases = false;
  }

  void relist(boolean rewound) {
    hearsPages = true;
    hearsLeases = true;
    SimulatedServer.Snapshot now = server.snapshot();
    pageFeed.send(
        latency(),
        () -> {
          if (rewound) {
            tell(pageWatchers, watcher -> watcher.rewound().run());
          }
          for (String name : union(pageCache.keySet(), now.pages().keySet())) {
            if (rewound || !Objects.equals(pageCache.get(name), now.pages().get(name))) {
              showPage(name, now.pages().get(name));
            }
          }
        });
    leaseFeed.send(
        latency(),
        () -> {
          if (rewound) {
            tell(leaseWatchers, Watcher::rewound);
            controller.accept(null, null);
          }
          for (String key : union(cache.keySet(), now.leases().keySet())) {
            if (rewound || !Objects.equals(cache.get(key), now.leases().get(key))) {
              showLease(key, now.leases().get(key));
            }
          }
          listed = true;
          tell(leaseWatchers, watcher -> watcher.listed(Set.of()));
        });
  }

  @Override
  public void page(String name, StoredPage now) {
    if (hearsPages) {
      pageFeed.send(latency(), () -> showPage(name, now));
    }
  }

  @Override
  public void lease(Lease before, Lease now) {
    if (hearsLeases) {
      leaseFeed.send(latency(), () -> showLease((now == null ? before : now).key(), now));
    }
  }

  private void showPage(String name, StoredPage now) {
    pageCache.compute(name, (same, old) -> now);
    Version version = now == null ? new Version(name, "", null) : now.asRead();
    tell(pageWatchers, watcher -> watcher.changed().accept(List.of(version)));
  }

  private void showLease(String key, Lease now) {
    Lease before = now == null ? cache.remove(key) : cache.put(key, now);
    if (now != null || before != null) {
      String uid = (now == null ? before : now).holder().uid();
      ShownGrant shown = now == null ? ShownGrant.NOTHING : now.status().shown();
      leaseWatchers.stream()
          .filter(Watcher::followsAny)
          .forEach(
              watcher ->
                  inbox.send(
                      0,
                      () -> {
                        if (leaseWatchers.contains(watcher) && watcher.follows(uid)) {
                          watcher.shows(uid, shown);
                        }
                      }));
      controller.accept(before, now);
    }
  }

  private <W> void tell(List<W> watchers, Consumer<W> news) {
    for (W watcher : watchers) {
      inbox.send(
          0,
          () -> {
            if (watchers.contains(watcher)) {
              news.accept(watcher);
            }
          });
    }
  }

  @Override
  public Cancellable watch(Consumer<List<Version>> changed, Runnable rewound) {
    PageWatcher watcher = new PageWatcher(changed, rewound);
    pageWatchers.add(watcher);
    List<Version> known = pageCache.values().stream().map(StoredPage::asRead).toList();
    inbox.send(0, () -> changed.accept(known));
    return () -> pageWatchers.remove(watcher);
  }

  @Override
  public Uni<List<Version>> list() {
    return call(() -> server.pages.values().stream().map(StoredPage::asRead).toList());
  }

  @Override
  public Uni<Map<String, String>> versions() {
    return list()
        .map(all -> all.stream().collect(Collectors.toMap(Version::page, Version::version)));
  }

  @Override
  public Uni<Optional<Version>> get(String page) {
    return call(() -> Optional.ofNullable(server.pages.get(page)).map(StoredPage::asRead));
  }

  @Override
  public Uni<Optional<Version>> write(PageSet.Write write, JsonNode metadata) {
    if (simulation.millis() < refuseWritesUntil) {
      return call(() -> "")
          .onItem()
          .failWith(() -> new IllegalStateException("no answer"))
          .replaceWith(Optional.empty());
    }
    return call(
        () -> server.write(write).map(StoredPage::asRead),
        simulation.millis() < failWritesUntil,
        Math.max(0, slowWritesUntil - simulation.millis()));
  }

  @Override
  public String describe(Throwable failure) {
    assertThat(failure).hasMessage("no answer");
    return failure.getMessage();
  }

  @Override
  public String nameOf(String page) {
    return page;
  }

  @Override
  public Cancellable watch(Watcher watcher) {
    leaseWatchers.add(watcher);
    if (listed) {
      inbox.send(0, () -> watcher.listed(Set.of()));
    }
    return () -> leaseWatchers.remove(watcher);
  }

  @Override
  public Uni<LiveLeases> scan(boolean complete) {
    return Uni.createFrom()
        .emitter(
            out -> {
              List<LeaseRequest> requests = cache.values().stream().map(Lease::request).toList();
              Set<String> uids =
                  requests.stream().map(LeaseRequest::holderId).collect(Collectors.toSet());
              LiveLeases scanned =
                  new LiveLeases(
                      requests, List.of(), List.of(), uids, entry -> true, complete, true);
              inbox.send(0, () -> out.complete(scanned));
            });
  }

  @Override
  public Uni<Optional<Set<String>>> liveUids() {
    return call(
        () ->
            Optional.of(
                server.leases.values().stream()
                    .map(lease -> lease.holder().uid())
                    .collect(Collectors.toSet())),
        simulation.millis() < failListsUntil,
        0);
  }

  @Override
  public Uni<Optional<ShownGrant>> read(Holder holder) {
    return call(
        () ->
            Optional.ofNullable(server.leases.get(holder.workspace() + "/" + holder.name()))
                .filter(lease -> lease.holder().uid().equals(holder.uid()))
                .map(lease -> lease.status().shown()));
  }

  @Override
  public void distrust(String why) {
    simulation.log(process + " notices that " + why);
    deafen();
    simulation.after(latency(), process, () -> relist(true));
  }

  @Override
  public String shardOf(String workspace) {
    return "";
  }

  @Override
  public String doubt(Holder holder) {
    return "";
  }

  @Override
  public void report(Throwable failure) {
    if (!"no answer".equals(failure.getMessage())) {
      simulation.after(
          0,
          simulation.world,
          () -> {
            throw new AssertionError("the allocator threw", failure);
          });
    }
  }

  private long latency() {
    return 1 + simulation.random.nextInt(unreliable && simulation.chance(3) ? 2500 : 15);
  }

  private static Set<String> union(Set<String> some, Set<String> others) {
    Set<String> all = new TreeSet<>(some);
    all.addAll(others);
    return all;
  }
}
