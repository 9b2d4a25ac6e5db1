package controllers.openbaoserver;

import api.HostProcess;
import api.OpenBaoServer;
import bus.GrantEvent;
import controllers.OrphanSweep;
import controllers.Wiring;
import host.StatusException;
import host.process.ProcessName;
import host.process.Supervisor;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kube.Key;
import kube.Update;
import kube.Workspace;
import openbao.files.ServerHomes;
import openbao.spec.SpecReader;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Outcome;
import runtime.Request;
import settings.OpenBaoSettings;
import settings.Settings;
import util.Unis;

/** Reconciles OpenBaoServer objects: admits a spec, drives the server, and writes its status. */
public final class OpenBaoServerController {
  private static final int WORKERS = 256;
  private static final Duration RUN_TIMEOUT = Duration.ofMinutes(10);

  private final Wiring wiring;
  private final OpenBaoSettings settings;
  private final Supervisor supervisor;
  private final SpecReader reader;
  private final ServerHomes homes;
  private final GuestGrants grants;
  private final Servers servers;
  private final ServerAdmission admission;

  private OpenBaoServerController(Wiring wiring) {
    this.wiring = wiring;
    settings = wiring.settings().openbao();
    supervisor = new Supervisor(wiring.bus());
    reader = new SpecReader(wiring.settings());
    homes =
        new ServerHomes(
            wiring.settings().stateDirectory().resolve("openbaoservers"), wiring.worker());
    grants = new GuestGrants(wiring);
    servers = new Servers(wiring, homes, grants);
    admission = new ServerAdmission(settings, reader, servers);
  }

  public static void install(Wiring wiring) {
    new OpenBaoServerController(wiring).register();
  }

  private void register() {
    ControllerBuilder<OpenBaoServer> builder =
        wiring.controller("openbaoserver", OpenBaoServer.class).hostBound().onAnyChange();
    if (!wiring.settings().runs(Settings.BuiltIn.HOSTPROCESS)) {
      // Settings allow this only without an executable, and there is no supervisor to ask.
      StatusException refusal =
          new StatusException(
              StatusException.NOT_ALLOWED, "the operator's config names no openbao.executable");
      builder.reconcile((object, request) -> refuse(object, request, refusal));
      return;
    } else if (grants.isWatched()) {
      builder.forward("watch of GuestIdentityGrant", grants.watch(), this::grantsChanged);
    }
    builder
        .workers(WORKERS)
        .timeout(RUN_TIMEOUT.plus(settings.initTimeout()))
        .backoff(ServerSync.RETRY.base(), ServerSync.RETRY.max())
        .onStart(loop -> servers.load(loop).invoke(() -> startSweep(loop)))
        .watches(
            HostProcess.class,
            (child, workspace) ->
                ChildProcess.serverOf(new ProcessName(workspace.id(), child.name())))
        .forward("process", supervisor.changes(), ChildProcess::serverOf)
        .gone(
            (uid, request) -> remove(request).invoke(() -> servers.setExists(request.key(), false)))
        .reconcile(this::reconcile);
  }

  private void startSweep(Loop loop) {
    ServerSweep sweep = new ServerSweep(wiring, loop, servers, homes, reader, supervisor);
    OrphanSweep.repeat(wiring, "OpenBaoServer", settings.syncInterval(), sweep.run());
  }

  private List<Key> grantsChanged(List<Update> updates) {
    return grants.apply(updates, servers.workspaces()).stream()
        .flatMap(workspace -> servers.grantsChanged(workspace).stream())
        .toList();
  }

  private Uni<Outcome> reconcile(OpenBaoServer object, Request request) {
    servers.setExists(request.key(), true);
    Workspace workspace = request.workspace();
    String home = wiring.kube().provider().incarnation(workspace.id());
    if (object.deleting()) {
      return remove(request).replaceWith(Outcome.DONE);
    } else if (home == null) {
      return Uni.createFrom().item(new Outcome.Backoff());
    }
    return servers
        .open(request.key(), object.uid(), home)
        .invoke(() -> reader.checkAllowed(workspace))
        .call(server -> admission.admit(server, object, workspace, request))
        .onFailure(StatusException::isRefusal)
        .call(() -> remove(request))
        .chain(
            server -> server.run(request).chain(report -> write(object, request, server, report)))
        .onFailure(StatusException.class)
        .recoverWithUni(failure -> refuse(object, request, failure));
  }

  private Uni<Outcome> write(
      OpenBaoServer object, Request request, ServerDriver server, ServerReport report) {
    String workspace = request.workspace().id();
    Optional<Key> identity = servers.identityServer(workspace);
    if (identity.isEmpty()) {
      grants.tellPending(workspace, GrantEvent.NO_SERVER);
    } else if (identity.get().equals(server.key()) && !report.phase().equals(ServerReport.READY)) {
      server.syncSoon();
      grants.tellPending(workspace, "the server " + object.name() + " is down or sealed");
    }
    servers.setSealed(server.key(), report.seen() != null && report.seen().isSealed());
    StatusException refusal = report.inForce().refusal();
    if (refusal != null) {
      request.notice(refusal.reason(), refusal.detail());
    }
    return request
        .applyStatus(report.status(object, server.files(), request.now()))
        .replaceWith(new Outcome.After(report.delay()));
  }

  /**
   * Reports a server that has no spec in force. Limits and host paths change, so it looks again.
   */
  private Uni<Outcome> refuse(OpenBaoServer object, Request request, StatusException failure) {
    if (servers.identityServer(request.workspace().id()).isEmpty()) {
      grants.tellPending(request.workspace().id(), GrantEvent.NO_SERVER);
    }
    request.notice(failure.reason(), failure.detail());
    return request
        .applyStatus(ServerReport.refused(object, failure, request.now()))
        .replaceWith(new Outcome.After(settings.syncInterval()));
  }

  /** The process is stopped by name first: it may run although its journal is lost or damaged. */
  private Uni<Void> remove(Request request) {
    ChildProcess child = new ChildProcess(supervisor, request.key());
    Optional<ServerDriver> server = servers.find(request.key());
    String childUid = server.map(known -> known.files().journal().childUid()).orElse(null);
    return supervisor
        .stop(child.process())
        .chain(() -> server.map(servers::dismiss).orElse(Unis.done()))
        .chain(() -> child.delete(childUid, request));
  }
}
