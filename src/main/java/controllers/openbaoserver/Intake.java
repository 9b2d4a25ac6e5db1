package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import api.OpenBaoServer;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import kube.Json;
import kube.Workspace;
import openbao.Blueprint;
import openbao.Journal;
import runtime.Request;

/** Decides whether one server may run, and under which spec. A {@link Pass} follows it. */
final class Intake {
  private static final long DIRECTORIES_PER_SERVER = 8;

  private final Fleet fleet;
  private final ManagedServer server;
  private final OpenBaoServer object;
  private final Request request;

  Intake(Fleet fleet, ManagedServer server, OpenBaoServer object, Request request) {
    this.fleet = fleet;
    this.server = server;
    this.object = object;
    this.request = request;
  }

  /** Puts a spec in force, or stops the server and fails with the refusal. */
  Uni<Void> admit() {
    List<Object> subject = List.of(request.workspace(), object.uid(), object.generation());
    if (!subject.equals(server.subject) || !request.now().isBefore(server.roundEnds)) {
      server.beginRound(subject, request.now().plus(fleet.settings.syncInterval()));
    }
    Uni<Void> admitted = Uni.createFrom().voidItem();
    if (fleet.admission.allows(request.workspace()) && !hasRoom()) {
      String limit = "a workspace has at most " + fleet.settings.maxServers() + " servers";
      admitted = Uni.createFrom().failure(new StatusException(StatusException.NOT_ALLOWED, limit));
    } else if (server.plan == null) {
      admitted = choosePlan(request.workspace());
    }
    return admitted.onFailure(Intake::isRefusal).call(this::shutOut);
  }

  private Uni<Void> shutOut() {
    server.plan = null;
    String childUid = server.journal.childUid;
    // A process may run that the journal does not tell of, if that was lost.
    return fleet
        .supervisor
        .stop(server.process())
        .chain(() -> fleet.retire(server))
        .chain(() -> Child.delete(request, childUid));
  }

  private static boolean isRefusal(Throwable failure) {
    return failure instanceof StatusException e && !e.reason().equals(StatusException.IO_ERROR);
  }

  /** Servers in service count first, then the oldest. */
  private boolean hasRoom() {
    List<ManagedServer> claimed = fleet.claimed(request.workspace().id());
    int most = fleet.settings.maxServers();
    if (server.journal.claim != null || claimed.size() >= most) {
      return claimed.stream().limit(most).anyMatch(server::equals);
    }
    return request.cache().list(OpenBaoServer.class).stream()
        .filter(other -> !other.deleting())
        .filter(other -> claimed.stream().noneMatch(s -> s.key.name().equals(other.name())))
        .sorted(Comparator.comparing(other -> other.metadata().getCreationTimestamp()))
        .limit(most - claimed.size())
        .anyMatch(other -> other.uid().equals(object.uid()));
  }

  /** Directories outlive their servers, so fresh names could otherwise fill the disk. */
  private Uni<Boolean> checkDirectories() {
    long most = DIRECTORIES_PER_SERVER * fleet.settings.maxServers();
    return server
        .files
        .io(() -> server.files.fitsAmong(most))
        .invoke(
            fits -> {
              if (!fits) {
                throw new StatusException(
                    StatusException.NOT_ALLOWED,
                    "a workspace keeps at most "
                        + most
                        + " server directories; reuse an earlier name");
              }
            });
  }

  private Uni<Void> choosePlan(Workspace workspace) {
    Journal.Claim last = server.journal.claim;
    Journal.Claim next =
        new Journal.Claim(
            server.files.home(),
            workspace.id(),
            workspace.path(),
            object.uid(),
            object.metadata().getCreationTimestamp(),
            object.generation(),
            Json.tree(requireNonNullElse(object.spec(), Map.of())));
    Function<Journal.Claim, Uni<Blueprint>> read =
        claim ->
            server.files.io(() -> fleet.admission.read(workspace, object.name(), claim.spec()));
    return read.apply(next)
        .call(this::checkDirectories)
        .call(
            () -> {
              server.journal.claim = next;
              if (last == null || last.signsForGuests() != next.signsForGuests()) {
                fleet.ranksChanged(workspace.id());
              }
              return server.files.save(server.journal);
            })
        .onFailure(failure -> last != null && isRefusal(failure))
        .recoverWithUni(
            refusal ->
                read.apply(requireNonNull(last))
                    .invoke(() -> server.refusal = (StatusException) refusal)
                    .onFailure(Intake::isRefusal)
                    .transform(alsoRefused -> refusal))
        .invoke(plan -> server.plan = plan)
        .replaceWithVoid();
  }
}
