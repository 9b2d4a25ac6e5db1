package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import api.Exported;
import api.GuestIdentityGrant;
import api.HostProcess;
import api.OpenBaoServer;
import bus.GrantEvent;
import controllers.Wiring;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import kube.Json;
import kube.Key;
import kube.Kind;
import kube.Update;
import kube.Workspace;
import openbao.Blueprint;
import openbao.Journal;
import openbao.Launch;
import openbao.ServerException;
import runtime.ControllerBuilder;
import runtime.Outcome;
import runtime.Request;
import settings.Settings;

/** Reconciles OpenBaoServer objects: decides which may run, and hands each to a {@link Pass}. */
public final class OpenBaoServerController {
  private static final int WORKERS = 256;
  private static final long DIRECTORIES_PER_SERVER = 8;
  private static final Duration PASS_TIMEOUT = Duration.ofMinutes(10);

  private final Fleet fleet;

  private OpenBaoServerController(Fleet fleet) {
    this.fleet = fleet;
  }

  public static void install(Wiring wiring) {
    Fleet fleet = new Fleet(wiring);
    OpenBaoServerController controller = new OpenBaoServerController(fleet);
    ControllerBuilder<OpenBaoServer> builder =
        wiring
            .controller("openbaoserver", OpenBaoServer.class)
            .hostBound()
            .onAnyChange()
            .workers(WORKERS)
            .timeout(PASS_TIMEOUT.plus(fleet.settings.initTimeout()))
            .backoff(SyncStep.RETRY.delay(1), Duration.ofMinutes(1))
            .onStart(fleet::start)
            .watches(
                HostProcess.class, (child, workspace) -> serverOf(workspace.id(), child.name()))
            .forward(
                "process",
                fleet.supervisor.changes(),
                process -> serverOf(process.workspace(), process.name()))
            .gone((uid, request) -> controller.remove(request));
    if (wiring.settings().runs(Settings.BuiltIn.GUESTIDENTITYGRANT)) {
      builder.forward(
          "watch of GuestIdentityGrant",
          wiring.kube().watch(Exported.COMPUTE_VMS, Kind.of(GuestIdentityGrant.class)),
          controller::grantsChanged);
    }
    builder.reconcile(controller::reconcile);
  }

  static List<Key> serverOf(String workspace, String child) {
    String prefix = Launch.childName("");
    return child.startsWith(prefix)
        ? List.of(Key.of(workspace, child.substring(prefix.length())))
        : List.of();
  }

  private List<Key> grantsChanged(List<Update> updates) {
    boolean wasComplete = fleet.grants.isComplete();
    Set<String> changed = fleet.grants.apply(updates);
    return (wasComplete == fleet.grants.isComplete() ? changed : fleet.workspaces())
        .stream().flatMap(workspace -> fleet.grantsChanged(workspace).stream()).toList();
  }

  private Uni<Void> remove(Request request) {
    Managed server = fleet.find(request.key());
    String childUid = server == null ? null : server.journal.childUid;
    // A process may run that no journal tells of, if that was lost or cannot be read.
    return fleet
        .supervisor
        .stop(Managed.process(request.key()))
        .call(() -> server == null ? Uni.createFrom().voidItem() : fleet.dismiss(server))
        .chain(() -> Child.delete(request, childUid));
  }

  private Uni<Outcome> reconcile(OpenBaoServer object, Request request) {
    if (object.deleting()) {
      return remove(request).replaceWith(Outcome.DONE);
    }
    String incarnation = fleet.wiring.kube().provider().incarnation(request.workspace().id());
    if (incarnation == null) {
      return Uni.createFrom().item(new Outcome.Backoff());
    }
    return fleet
        .open(request.key(), object.uid(), incarnation)
        .call(server -> admit(object, request, server))
        .chain(server -> new Pass(fleet, server, object, request).run())
        .onFailure(ServerException.class)
        .recoverWithUni(refusal -> refuse(object, request, refusal));
  }

  /**
   * Reports a server that has no spec in force. Limits and host paths change, so it looks again.
   */
  private Uni<Outcome> refuse(OpenBaoServer object, Request request, ServerException refusal) {
    String workspace = request.workspace().id();
    if (fleet.identityServer(workspace).isEmpty()) {
      fleet.grants.tellPending(workspace, GrantEvent.NO_SERVER);
    }
    request.notice(refusal.code(), refusal.detail());
    return request
        .applyStatus(new Observed(object).fail(refusal).status(request.now()))
        .replaceWith(new Outcome.After(fleet.settings.syncInterval()));
  }

  /** Puts a spec in force, or stops the server and fails with the refusal. */
  private Uni<Void> admit(OpenBaoServer object, Request request, Managed server) {
    List<Object> subject = List.of(request.workspace(), object.uid(), object.generation());
    if (!subject.equals(server.subject) || !request.now().isBefore(server.roundEnds)) {
      server.beginRound(subject, request.now().plus(fleet.settings.syncInterval()));
    }
    Uni<Void> admitted = Uni.createFrom().voidItem();
    if (fleet.admission.allows(request.workspace()) && !hasRoom(object, request, server)) {
      String limit = "a workspace has at most " + fleet.settings.maxServers() + " servers";
      admitted = Uni.createFrom().failure(new ServerException(ServerException.NOT_ALLOWED, limit));
    } else if (server.plan == null) {
      admitted = choosePlan(object, request.workspace(), server);
    }
    String childUid = server.journal.childUid;
    return admitted
        .onFailure(OpenBaoServerController::isRefusal)
        .invoke(() -> server.plan = null)
        .onFailure(OpenBaoServerController::isRefusal)
        .call(() -> fleet.retire(server).chain(() -> Child.delete(request, childUid)));
  }

  private static boolean isRefusal(Throwable failure) {
    return failure instanceof ServerException e && !e.code().equals(ServerException.IO_ERROR);
  }

  /** Servers in service count first, then the oldest. */
  private boolean hasRoom(OpenBaoServer object, Request request, Managed server) {
    List<Managed> claimed = fleet.claimed(request.workspace().id());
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
  private Uni<Boolean> checkDirectories(Managed server) {
    long most = DIRECTORIES_PER_SERVER * fleet.settings.maxServers();
    return server
        .files
        .io(() -> server.files.fitsAmong(most))
        .invoke(
            fits -> {
              if (!fits) {
                throw new ServerException(
                    ServerException.NOT_ALLOWED,
                    "a workspace keeps at most "
                        + most
                        + " server directories; reuse an earlier name");
              }
            });
  }

  private Uni<Void> choosePlan(OpenBaoServer object, Workspace workspace, Managed server) {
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
        .call(() -> checkDirectories(server))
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
                    .invoke(() -> server.refusal = (ServerException) refusal)
                    .onFailure(OpenBaoServerController::isRefusal)
                    .transform(alsoRefused -> refusal))
        .invoke(plan -> server.plan = plan)
        .replaceWithVoid();
  }
}
