package controllers.openbaoserver;

import alloc.LeaseKey;
import alloc.LeaseKind;
import bus.Grant;
import host.process.ProcessPermit;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.Workspace;
import openbao.Journal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Loop;

/**
 * Ends what no pass will meet: servers that were deleted or shut out while the operator was down,
 * and the processes and ports of servers whose journal is lost.
 */
final class Sweep {
  private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);

  private final Fleet fleet;
  private final Loop loop;

  Sweep(Fleet fleet, Loop loop) {
    this.fleet = fleet;
    this.loop = loop;
  }

  /** Sweeps now, and then for as long as the controller runs. */
  void start() {
    loop.vertx().setPeriodic(1, fleet.settings.syncInterval().toMillis(), id -> run());
  }

  private void run() {
    dismissStrays()
        .chain(this::unclaimedProcesses)
        .chain(this::stopOrphans)
        .chain(this::unclaimedProcesses)
        .chain(this::freePorts)
        .subscribe()
        .with(
            done -> {},
            e -> LOG.warn("The sweep of OpenBao servers will be repeated: {}", e.toString()));
  }

  private Uni<Void> dismissStrays() {
    List<ManagedServer> unseen = fleet.all().stream().filter(server -> !server.seen).toList();
    return unseen.isEmpty()
        ? Uni.createFrom().voidItem()
        : loop.liveUids()
            .chain(live -> each(unseen, server -> isStray(server, live), fleet::dismiss));
  }

  private boolean isStray(ManagedServer server, Optional<Set<String>> live) {
    Journal.Claim claim = server.journal.claim;
    if (server.seen || claim == null) {
      return !server.seen;
    }
    Workspace workspace = new Workspace(claim.workspace(), claim.path(), true);
    return !fleet.admission.allows(workspace)
        || !fleet.wiring.kube().inScope(workspace)
        || isGone(claim.uid(), live);
  }

  /** The processes that no journal tells of: it was lost, or cannot be read. */
  private Uni<List<ProcessPermit>> unclaimedProcesses() {
    return fleet.supervisor.permits().map(all -> all.stream().filter(this::isUnclaimed).toList());
  }

  private boolean isUnclaimed(ProcessPermit grant) {
    return Child.serverOf(grant.process().workspace(), grant.process().name()).stream()
        .map(fleet::find)
        .anyMatch(server -> server == null || server.journal.claim == null);
  }

  private Uni<Void> stopOrphans(List<ProcessPermit> unclaimed) {
    if (unclaimed.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return loop.liveUids()
        .chain(
            live ->
                each(
                    unclaimed,
                    grant -> isGone(grant.ownerUid(), live) && isUnclaimed(grant),
                    grant -> fleet.supervisor.stop(grant.process())));
  }

  /**
   * A server's claim precedes its leases and outlasts them, so a lease without one is left over.
   * The path of an unclaimed process is not known, so it keeps the ports of its name everywhere.
   */
  private Uni<Void> freePorts(List<ProcessPermit> unclaimed) {
    Set<String> spared =
        unclaimed.stream().map(grant -> grant.process().name()).collect(Collectors.toSet());
    return fleet
        .wiring
        .leases()
        .list(LeaseKind.PORT)
        .map(ports -> leftOver(ports, spared))
        .chain(keys -> each(keys, any -> true, this::freeIfOurs));
  }

  /** The application may have a key of this form too, so only a server's directory settles it. */
  private Uni<Void> freeIfOurs(LeaseKey key) {
    return loop.workspaceAt(key.workspace())
        .map(workspace -> fleet.hasDirectory(workspace, Port.processOf(key).orElseThrow()))
        .orElse(Uni.createFrom().item(false))
        .chain(
            ours ->
                ours && !claimedPorts().contains(key)
                    ? fleet.wiring.leases().release(LeaseKind.PORT, key)
                    : Uni.createFrom().voidItem());
  }

  private List<LeaseKey> leftOver(List<Grant> ports, Set<String> spared) {
    Set<LeaseKey> claimed = claimedPorts();
    return ports.stream()
        .filter(Grant::hostSide)
        .map(Grant::key)
        .filter(key -> !claimed.contains(key))
        .filter(key -> Port.processOf(key).filter(name -> !spared.contains(name)).isPresent())
        .toList();
  }

  private Set<LeaseKey> claimedPorts() {
    Set<LeaseKey> keys = new HashSet<>();
    for (ManagedServer server : fleet.all()) {
      Journal.Claim claim = server.journal.claim;
      if (claim != null) {
        Stream.of(Port.values()).forEach(port -> keys.add(port.keyOf(server, claim.path())));
      }
    }
    return keys;
  }

  private static boolean isGone(String uid, Optional<Set<String>> live) {
    return live.filter(uids -> !uids.contains(uid)).isPresent();
  }

  /** Passes run meanwhile, so each is tested in the very turn in which its work begins. */
  private static <T> Uni<Void> each(List<T> all, Predicate<T> due, Function<T, Uni<Void>> work) {
    return Multi.createFrom()
        .iterable(all)
        .onItem()
        .transformToUniAndMerge(
            one -> due.test(one) ? work.apply(one) : Uni.createFrom().voidItem())
        .onItem()
        .ignoreAsUni();
  }
}
