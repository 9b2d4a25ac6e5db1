package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import api.OpenBaoServer;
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
import util.Json;
import util.Unis;

/** Decides whether a server may run, and under which spec. It fails with the refusal. */
record ServerAdmission(OpenBaoSettings settings, SpecReader reader, Servers servers) {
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
                        read(files, workspace, occupant),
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
    return check
        .apply(next, null)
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

  /** Directories outlive their servers, so without a cap fresh names could fill the disk. */
  private ServerSpec read(ServerFiles files, Workspace workspace, Journal.Occupant occupant)
      throws IOException {
    ServerSpec spec = reader.read(workspace, files.name(), occupant.spec());
    long most = DIRECTORIES_PER_SERVER * settings.maxServers();
    if (!files.fitsAmong(most)) {
      throw notAllowed(
          "a workspace keeps at most " + most + " server directories; reuse an earlier name");
    }
    return spec;
  }

  private static StatusException notAllowed(String why) {
    return new StatusException(StatusException.NOT_ALLOWED, why);
  }
}
