package controllers.openbaoserver;

import api.Exported;
import api.GuestIdentityGrant;
import api.HostProcess;
import api.OpenBaoServer;
import bus.GrantEvent;
import controllers.Wiring;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import kube.Key;
import kube.Kind;
import kube.Update;
import runtime.ControllerBuilder;
import runtime.Outcome;
import runtime.Request;
import settings.Settings;

/** Reconciles OpenBaoServer objects: each goes through an {@link Intake}, then a {@link Pass}. */
public final class OpenBaoServerController {
  private static final int WORKERS = 256;
  private static final Duration PASS_TIMEOUT = Duration.ofMinutes(10);

  private final Fleet fleet;

  private OpenBaoServerController(Fleet fleet) {
    this.fleet = fleet;
  }

  public static void install(Wiring wiring) {
    Fleet fleet = new Fleet(wiring);
    OpenBaoServerController controller = new OpenBaoServerController(fleet);
    if (!wiring.settings().runs(Settings.BuiltIn.HOSTPROCESS)) {
      // Settings allow this only without an executable, and there is no supervisor to ask.
      StatusException refusal =
          new StatusException(
              StatusException.NOT_ALLOWED, "the operator's config names no openbao.executable");
      wiring
          .controller("openbaoserver", OpenBaoServer.class)
          .hostBound()
          .onAnyChange()
          .reconcile((object, request) -> controller.refuse(object, request, refusal));
      return;
    }
    ControllerBuilder<OpenBaoServer> builder =
        wiring
            .controller("openbaoserver", OpenBaoServer.class)
            .hostBound()
            .onAnyChange()
            .workers(WORKERS)
            .timeout(PASS_TIMEOUT.plus(fleet.settings.initTimeout()))
            .backoff(SyncStep.RETRY.delay(1), Duration.ofMinutes(1))
            .onStart(loop -> fleet.start(loop).invoke(() -> new Sweep(fleet, loop).start()))
            .watches(
                HostProcess.class,
                (child, workspace) -> Child.serverOf(workspace.id(), child.name()))
            .forward(
                "process",
                fleet.supervisor.changes(),
                process -> Child.serverOf(process.workspace(), process.name()))
            .gone((uid, request) -> controller.remove(request));
    if (wiring.settings().runs(Settings.BuiltIn.GUESTIDENTITYGRANT)) {
      builder.forward(
          "watch of GuestIdentityGrant",
          wiring.kube().watch(Exported.COMPUTE_VMS, Kind.of(GuestIdentityGrant.class)),
          controller::grantsChanged);
    }
    builder.reconcile(controller::reconcile);
  }

  private List<Key> grantsChanged(List<Update> updates) {
    boolean wasComplete = fleet.grants.isComplete();
    Set<String> changed = fleet.grants.apply(updates);
    return (wasComplete == fleet.grants.isComplete() ? changed : fleet.workspaces())
        .stream().flatMap(workspace -> fleet.grantsChanged(workspace).stream()).toList();
  }

  private Uni<Void> remove(Request request) {
    ManagedServer server = fleet.find(request.key());
    String childUid = server == null ? null : server.journal.childUid;
    // A process may run that no journal tells of, if that was lost or cannot be read.
    return fleet
        .supervisor
        .stop(ManagedServer.process(request.key()))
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
        .call(server -> new Intake(fleet, server, object, request).admit())
        .chain(server -> new Pass(fleet, server, object, request).run())
        .onFailure(StatusException.class)
        .recoverWithUni(refusal -> refuse(object, request, refusal));
  }

  /**
   * Reports a server that has no spec in force. Limits and host paths change, so it looks again.
   */
  private Uni<Outcome> refuse(OpenBaoServer object, Request request, StatusException refusal) {
    String workspace = request.workspace().id();
    if (fleet.identityServer(workspace).isEmpty()) {
      fleet.grants.tellPending(workspace, GrantEvent.NO_SERVER);
    }
    request.notice(refusal.reason(), refusal.detail());
    return request
        .applyStatus(new Observed(object).fail(refusal).status(request.now()))
        .replaceWith(new Outcome.After(fleet.settings.syncInterval()));
  }
}
