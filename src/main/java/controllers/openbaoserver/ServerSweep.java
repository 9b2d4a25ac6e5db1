package controllers.openbaoserver;

import alloc.LeaseKey;
import alloc.LeaseKind;
import api.OpenBaoServer;
import bus.Grant;
import controllers.OrphanSweep;
import controllers.Wiring;
import host.process.ProcessPermit;
import host.process.Supervisor;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import kube.Key;
import kube.Kind;
import kube.workspaces.Kube;
import openbao.files.Journal;
import openbao.files.ServerHomes;
import openbao.spec.SpecReader;
import runtime.Loop;
import settings.Settings.BuiltIn;
import util.Unis;

/**
 * Ends what no run will meet: servers that were deleted or disallowed while the operator was down,
 * and the processes and ports of servers whose journal is lost. Runs go on meanwhile, so each
 * condition is tested in the very turn in which its work begins.
 */
record ServerSweep(
    Wiring wiring,
    Loop loop,
    Servers servers,
    ServerHomes homes,
    SpecReader reader,
    Supervisor supervisor) {

  Uni<Void> run() {
    return Unis.all(
            servers.inService(),
            server ->
                Unis.when(isIdle(server) && !isAllowed(server), () -> servers.dismiss(server)))
        .chain(this::withoutJournal)
        .chain(
            permits -> OrphanSweep.endOrphans(wiring, Kind.of(OpenBaoServer.class), kept(permits)))
        .chain(this::withoutJournal)
        .chain(this::freePorts);
  }

  /** Whether no run has checked the server's spec for a while, or ever. */
  private boolean isIdle(ServerDriver server) {
    Instant recently =
        wiring.clock().now().minus(wiring.settings().openbao().probeInterval().multipliedBy(2));
    return server.inForce().filter(spec -> spec.until().isAfter(recently)).isEmpty();
  }

  /** Until it is known which workspaces are served, none is taken to be out of scope. */
  private boolean isAllowed(ServerDriver server) {
    Kube kube = wiring.kube();
    return server.occupant().map(Journal.Occupant::admittedIn).stream()
        .allMatch(
            workspace ->
                reader.allows(workspace)
                    && (!kube.provider().knowsScope()
                        || kube.inScope(BuiltIn.OPENBAOSERVER, workspace)));
  }

  private List<OrphanSweep.Kept> kept(List<ProcessPermit> withoutJournal) {
    List<OrphanSweep.Kept> kept = new ArrayList<>();
    for (ServerDriver server : servers.inService()) {
      if (isIdle(server)) {
        kept.add(
            new OrphanSweep.Kept(
                server.key().workspace(),
                server.occupant().orElseThrow().uid(),
                servers.dismiss(server)));
      }
    }
    for (ProcessPermit permit : withoutJournal) {
      Uni<Void> stop =
          Unis.done()
              .chain(
                  () -> Unis.when(lacksJournal(permit), () -> supervisor.stop(permit.process())));
      kept.add(new OrphanSweep.Kept(permit.process().workspace(), permit.ownerUid(), stop));
    }
    return kept;
  }

  /** The permits that no journal tells of: it was lost, or cannot be read. */
  private Uni<List<ProcessPermit>> withoutJournal() {
    return supervisor.permits().map(all -> all.stream().filter(this::lacksJournal).toList());
  }

  private boolean lacksJournal(ProcessPermit permit) {
    return ChildProcess.serverOf(permit.process()).stream()
        .anyMatch(key -> servers.find(key).flatMap(ServerDriver::occupant).isEmpty());
  }

  /**
   * A journal's occupant precedes its leases and outlasts them, so a lease without one is left
   * over. The path of a process without a journal is unknown, so it keeps the ports of its name
   * everywhere.
   */
  private Uni<Void> freePorts(List<ProcessPermit> withoutJournal) {
    Set<String> spared =
        withoutJournal.stream()
            .flatMap(permit -> ChildProcess.serverOf(permit.process()).stream())
            .map(Key::name)
            .collect(Collectors.toSet());
    return wiring
        .leases()
        .list(LeaseKind.PORT)
        .map(all -> all.stream().filter(Grant::hostSide).map(Grant::key).toList())
        .chain(
            keys -> {
              Set<ServerPorts> used =
                  servers.inService().stream()
                      .map(
                          server ->
                              new ServerPorts(
                                  server.occupant().orElseThrow().path(), server.key().name()))
                      .collect(Collectors.toSet());
              return Unis.all(
                  keys,
                  key ->
                      ServerPorts.of(key)
                          .filter(
                              ports -> !used.contains(ports) && !spared.contains(ports.server()))
                          .map(ports -> freeIfOurs(key, ports))
                          .orElse(Unis.done()));
            });
  }

  /** The application may have a key of this form too, so only a server's directory settles it. */
  private Uni<Void> freeIfOurs(LeaseKey key, ServerPorts ports) {
    return loop.workspaceAt(ports.path())
        .map(workspace -> wiring.kube().provider().incarnation(workspace.id()))
        .map(home -> homes.hasDirectory(home, ports.server()))
        .orElse(Uni.createFrom().item(false))
        .chain(
            ours ->
                Unis.when(
                    ours && !servers.inUse(ports, null),
                    () -> wiring.leases().release(LeaseKind.PORT, key)));
  }
}
