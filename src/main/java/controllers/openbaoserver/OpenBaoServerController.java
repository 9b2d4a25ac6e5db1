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
import java.util.function.Supplier;
import kube.Key;
import kube.Workspace;
import kube.watch.Update;
import openbao.files.Journal;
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
    homes = new ServerHomes(wiring.settings().stateDirectory(), wiring.worker());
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
    OrphanSweep.repeat(wiring, "OpenBaoServer", settings.syncInterval(), sweep::run);
  }

  private List<Key> grantsChanged(List<Update> updates) {
    return grants.apply(updates, servers.workspaces()).stream()
        .flatMap(workspace -> servers.grantsChanged(workspace).stream())
        .toList();
  }

  private Uni<Outcome> reconcile(OpenBaoServer object, Request request) {
    servers.setExists(request.key(), true);
    String incarnation = wiring.kube().provider().incarnation(request.workspace().id());
    if (object.deleting()) {
      // The server runs until its object is gone, so that another's finalizer can back it up.
      return Uni.createFrom().item(Outcome.DONE);
    } else if (incarnation == null) {
      return Uni.createFrom().item(new Outcome.Backoff());
    }
    Optional<ServerDriver> admitted = servers.find(request.key(), object.uid());
    // An unverified path is unknown, not refused: the path that admitted this object stands.
    Workspace workspace =
        request.workspace().verified()
            ? request.workspace()
            : admitted
                .flatMap(ServerDriver::occupant)
                .map(Journal.Occupant::admittedIn)
                .orElse(request.workspace());
    if (!workspace.verified()) {
      return refuse(
          object, request, new StatusException(StatusException.NOT_ALLOWED, workspace.doubt()));
    }
    return Unis.done()
        .invoke(() -> reader.checkAllowed(workspace))
        .chain(() -> open(admitted, object, incarnation, request))
        .call(server -> admission.admit(server, object, workspace, request))
        .onFailure(StatusException::isRefusal)
        .call(() -> remove(request))
        .chain(
            server ->
                server
                    .run(incarnation, request)
                    .chain(report -> write(object, request, server, report)))
        .onFailure(StatusException.class)
        .recoverWithUni(failure -> refuse(object, request, failure));
  }

  /** A server in service keeps its directory. Its home is still looked up, to carry that over. */
  private Uni<ServerDriver> open(
      Optional<ServerDriver> admitted, OpenBaoServer object, String incarnation, Request request) {
    String id = request.workspace().id();
    boolean onKcp = wiring.settings().provider() == Settings.ProviderKind.KCP;
    Supplier<Uni<String>> home =
        () ->
            homes.homeOf(
                incarnation,
                onKcp
                    ? new ServerHomes.Evidence(
                        id, object.uid(), wiring.kube().provider().boundSince(id))
                    : null);
    if (admitted.isEmpty()) {
      return home.get().chain(name -> servers.open(request.key(), object.uid(), name));
    }
    boolean checked =
        admitted.get().inForce().filter(spec -> request.now().isBefore(spec.until())).isPresent();
    return Unis.when(!checked && request.workspace().verified(), home::get)
        .onFailure(StatusException.class)
        .recoverWithNull()
        .replaceWith(admitted.get());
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
