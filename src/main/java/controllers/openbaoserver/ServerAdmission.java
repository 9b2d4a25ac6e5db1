package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKind;
import alloc.values.Extent;
import api.OpenBaoServer;
import bus.transport.Pools;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import kube.Workspace;
import openbao.files.Journal;
import openbao.files.ServerFiles;
import openbao.spec.ServerSpec;
import openbao.spec.SpecReader;
import org.jspecify.annotations.Nullable;
import runtime.Request;
import settings.OpenBaoSettings;
import settings.PortRange;
import util.Json;
import util.Unis;

/** Decides whether a server may run, and under which spec. It fails with the refusal. */
record ServerAdmission(HostShare host, SpecReader reader, Servers servers) {
  private static final long DIRECTORIES_PER_SERVER = 8;

  /**
   * Servers in service keep their places, and free ones go to the oldest objects. Pure.
   *
   * @param inService the names of the workspace's servers in service, oldest first
   * @param objects all of the workspace's servers; asked for only if a place is free
   */
  static boolean hasRoom(
      String name, int places, List<String> inService, Supplier<List<OpenBaoServer>> objects) {
    if (inService.contains(name) || inService.size() >= places) {
      return inService.stream().limit(places).anyMatch(name::equals);
    }
    return objects.get().stream()
        .filter(other -> !other.deleting() && !inService.contains(other.name()))
        .sorted(Comparator.comparing(other -> other.metadata().getCreationTimestamp()))
        .limit(places - inService.size())
        .anyMatch(other -> other.name().equals(name));
  }

  /** Puts the object's spec in force or, if that is refused, the last valid one. */
  Uni<Void> admit(ServerDriver server, OpenBaoServer object, Workspace workspace, Request request) {
    OpenBaoSettings settings = host.settings;
    List<String> inService =
        servers.inService(workspace.id()).stream().map(other -> other.key().name()).toList();
    if (!hasRoom(
        object.name(),
        settings.maxServers(),
        inService,
        () -> request.cache().list(OpenBaoServer.class))) {
      throw notAllowed("a workspace has at most " + settings.maxServers() + " servers");
    } else if (server
        .inForce()
        .filter(last -> last.holdsFor(object, workspace, request.now()))
        .isPresent()) {
      return Unis.done();
    }
    ServerFiles files = server.files();
    Journal.Occupant last = files.journal().occupant();
    if (last == null) {
      checkShare(workspace);
    }
    Journal.Occupant next =
        new Journal.Occupant(
            files.home(),
            workspace.id(),
            workspace.path(),
            object.uid(),
            object.metadata().getCreationTimestamp(),
            object.generation(),
            Json.tree(requireNonNullElse(object.spec(), Map.of())));
    Instant until = request.now().plus(settings.syncInterval());
    BiFunction<Journal.Occupant, @Nullable StatusException, Uni<SpecInForce>> check =
        (occupant, refusal) ->
            files.io(
                () ->
                    new SpecInForce(
                        read(files, workspace, occupant, refusal == null),
                        refusal,
                        workspace,
                        object.generation(),
                        until));
    Runnable wakeOthers =
        () -> {
          if (last == null || last.signsForGuests() != next.signsForGuests()) {
            servers.wake(workspace.id());
          }
        };
    boolean edited =
        server.inForce().filter(spec -> spec.generation() != object.generation()).isPresent();
    return Unis.when(edited, () -> host.pace(workspace.id(), request.now()))
        .chain(() -> check.apply(next, null))
        .call(checked -> checkPort(checked.spec().port(), last, next))
        // Others were admitted meanwhile, so the count is taken again in the turn that adds to it.
        .invoke(
            () -> {
              if (last == null) {
                checkShare(workspace);
              }
            })
        .call(() -> files.update(journal -> journal.withOccupant(next)).eventually(wakeOthers))
        .onFailure(failure -> last != null && StatusException.isRefusal(failure))
        .recoverWithUni(
            refusal ->
                check
                    .apply(requireNonNull(last), (StatusException) refusal)
                    .onFailure(StatusException::isRefusal)
                    .transform(alsoRefused -> refusal))
        .invoke(server::begin)
        .replaceWithVoid();
  }

  /**
   * A fixed port may not be one that a lease could get. It is checked when it is chosen, so a pool
   * that is added later stops no server. Pools that cannot be read fail the run, and refuse
   * nothing.
   */
  private Uni<Void> checkPort(int port, Journal.@Nullable Occupant last, Journal.Occupant next) {
    boolean chosen = last == null || !last.spec().path("listen").equals(next.spec().path("listen"));
    return Unis.when(
        port != 0 && chosen,
        () ->
            new Pools(host.wiring.bus())
                .of(LeaseKind.PORT)
                .invoke(
                    reply -> {
                      Extent fixed = Extent.of(new PortRange(port, port));
                      if (!reply.problem().isEmpty()) {
                        throw new IllegalStateException(reply.problem());
                      } else if (reply.pools().stream()
                          .flatMap(pool -> pool.ranges().stream())
                          .anyMatch(fixed::overlaps)) {
                        throw notAllowed(
                            "spec.listen names a port of the operator's pools; write port 0 to lease one");
                      }
                    }));
  }

  /** These caps keep a new server out, and stop none that runs. */
  private void checkShare(Workspace workspace) {
    List<ServerDriver> all = servers.inService();
    long ofTenant =
        all.stream()
            .filter(
                other ->
                    other.occupant().orElseThrow().admittedIn().tenant().equals(workspace.tenant()))
            .count();
    if (ofTenant >= host.settings.maxServersPerTenant()) {
      throw notAllowed(
          workspace.tenant()
              + " has at most "
              + host.settings.maxServersPerTenant()
              + " servers in all its workspaces");
    } else if (all.size() >= host.settings.maxServersPerHost()) {
      throw notAllowed("the host has all the servers that openbao.maxServersPerHost allows");
    }
  }

  /** This blocks. */
  private ServerSpec read(
      ServerFiles files, Workspace workspace, Journal.Occupant occupant, boolean isEdit)
      throws IOException {
    ServerSpec spec = reader.read(workspace, files.name(), occupant.spec());
    if (isEdit && spec.declared().flaw().isPresent()) {
      throw spec.declared().flaw().get();
    } else if (!files.has("")) {
      checkRoomOnDisk(files, workspace);
    }
    return spec;
  }

  /** Directories outlive their servers, so without caps fresh names could fill the disk. */
  private void checkRoomOnDisk(ServerFiles files, Workspace workspace) throws IOException {
    long ofWorkspace = DIRECTORIES_PER_SERVER * host.settings.maxServers();
    long ofTenant = DIRECTORIES_PER_SERVER * host.settings.maxServersPerTenant();
    long kept =
        host.homes.all().stream()
            .flatMap(other -> other.findRecord().stream())
            .filter(
                record ->
                    new Workspace("", record.path(), true).tenant().equals(workspace.tenant()))
            .count();
    if (!files.fitsAmong(ofWorkspace)) {
      throw notAllowed(
          "a workspace keeps at most "
              + ofWorkspace
              + " server directories; reuse an earlier name");
    } else if (kept >= ofTenant) {
      throw notAllowed(
          workspace.tenant()
              + " keeps at most "
              + ofTenant
              + " server directories; have some erased");
    } else if (host.homes.freeBytes() < host.settings.limits().diskBytes(workspace.path())) {
      throw notAllowed("the host's disk has no room for another server");
    }
  }

  private static StatusException notAllowed(String why) {
    return new StatusException(StatusException.NOT_ALLOWED, why);
  }
}
