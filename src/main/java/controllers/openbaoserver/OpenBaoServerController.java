package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Exported;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import bus.GrantEvent;
import controllers.OrphanSweep;
import controllers.Wiring;
import host.StatusException;
import host.process.ProcessName;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.watch.Update;
import openbao.files.ServerHomes;
import openbao.spec.SpecReader;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Outcome;
import runtime.Request;
import runtime.Watch;
import settings.OpenBaoSettings;
import settings.Settings;
import util.Unis;

/** Reconciles OpenBaoServer objects: admits a spec, drives the server, and writes its status. */
public final class OpenBaoServerController {
  private static final int WORKERS = 256;
  private static final Duration RUN_TIMEOUT = Duration.ofMinutes(10);

  private final Wiring wiring;
  private final OpenBaoSettings settings;
  private final HostShare host;
  private final SpecReader reader;
  private final GuestGrants grants;
  private final ServerTroubles troubles;
  private final Servers servers;
  private final ServerAdmission admission;
  private final ServerOrigin origin;

  /** The uids of the objects that asked, as they were deleted, for their data to be erased. */
  private final Set<String> toErase = new HashSet<>();

  /** The uids of the servers that a list lacked, so that nobody saw how their objects went. */
  private final Set<String> missed = new HashSet<>();

  private OpenBaoServerController(Wiring wiring) {
    this.wiring = wiring;
    settings = wiring.settings().openbao();
    host = new HostShare(wiring);
    reader = new SpecReader(wiring.settings());
    grants = new GuestGrants(wiring);
    troubles = new ServerTroubles(wiring.meters());
    servers = new Servers(host, grants, troubles);
    admission = new ServerAdmission(host, reader, servers);
    origin = new ServerOrigin(host, servers);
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
        .onStart(loop -> Unis.done().invoke(this::noteMissedDeletions))
        .onStart(loop -> servers.load(loop).invoke(() -> startSweep(loop)))
        .watches(
            HostProcess.class,
            (child, workspace) ->
                ChildProcess.serverOf(new ProcessName(workspace.id(), child.name())))
        .watches(Watch.of(OpenBaoServer.class).observe(this::observe).wakeNothing())
        .forward("process", host.supervisor.changes(), ChildProcess::serverOf)
        .gone(this::gone)
        .reconcile(this::reconcile);
  }

  /** An edit cuts a long sync short. Only an object's last version says whether to erase. */
  private void observe(OpenBaoServer object, Workspace workspace, boolean gone) {
    Optional<ServerDriver> server =
        servers.find(Key.of(workspace.id(), object.name()), object.uid());
    server
        .filter(
            known ->
                known
                    .inForce()
                    .filter(spec -> spec.generation() != object.generation())
                    .isPresent())
        .ifPresent(ServerDriver::syncSoon);
    if (gone
        && server.isPresent()
        && object.spec() != null
        && "Erase".equals(object.spec().deletionPolicy())) {
      toErase.add(object.uid());
    }
  }

  /**
   * An object that a list lacks may have been changed to Retain first, or lost to a restore of the
   * cluster, so it erases nothing. This subscribes on the controller's event loop and before its
   * own watch, and so hears of each deletion before {@link #gone} does.
   */
  private void noteMissedDeletions() {
    wiring
        .kube()
        .watch(Exported.HOST_PROCESSES, Kind.of(OpenBaoServer.class))
        .onItem()
        .<Update>disjoint()
        .subscribe()
        .with(
            update -> {
              if (update instanceof Update.Removed removed
                  && removed.listed()
                  && servers.find(removed.object().key(), removed.object().uid()).isPresent()) {
                missed.add(removed.object().uid());
              }
            });
  }

  private Uni<?> gone(Optional<String> uid, Request request) {
    Optional<ServerDriver> erased =
        uid.filter(id -> toErase.contains(id) && !missed.contains(id))
            .flatMap(id -> servers.find(request.key(), id));
    return Unis.when(
            erased.isPresent(),
            () ->
                host.supervisor
                    .stop(new ChildProcess(host, request.key()).process())
                    .chain(() -> origin.erase(erased.get())))
        .chain(() -> remove(request))
        .invoke(
            () -> {
              uid.ifPresent(toErase::remove);
              uid.ifPresent(missed::remove);
              servers.setExists(request.key(), false);
              troubles.set(request.key(), Set.of());
            });
  }

  private void startSweep(Loop loop) {
    ServerSweep sweep = new ServerSweep(wiring, loop, servers, host.homes, reader, host.supervisor);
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
    if (object.deleting() && !isRunning(object, request)) {
      return Uni.createFrom().item(Outcome.DONE);
    } else if (incarnation == null) {
      return Uni.createFrom().item(new Outcome.Backoff());
    }
    return placeOf(object, incarnation, request)
        .chain(place -> serve(object, place, incarnation, request))
        .onFailure(StatusException.class)
        .recoverWithUni(failure -> refuse(object, request, failure));
  }

  /**
   * A server runs until its object is gone, so that another's finalizer can back it up. It is
   * driven for as long, since it would otherwise revoke nothing and outgrow its disk budget.
   */
  private boolean isRunning(OpenBaoServer object, Request request) {
    return servers.find(request.key(), object.uid()).isPresent()
        && new ChildProcess(host, request.key()).find(request).isPresent();
  }

  /** The workspace by which an object is judged, and the way to the name of its home. */
  private record Place(Workspace workspace, Uni<String> home) {}

  /** An unverified path is unknown, not refused: the path that admitted this object stands. */
  private Uni<Place> placeOf(OpenBaoServer object, String incarnation, Request request) {
    Workspace workspace = request.workspace();
    if (workspace.verified()) {
      ServerHomes.Evidence evidence =
          wiring.settings().provider() == Settings.ProviderKind.KCP
              ? new ServerHomes.Evidence(
                  workspace.id(), object.uid(), wiring.kube().provider().boundSince(workspace.id()))
              : null;
      return Uni.createFrom().item(new Place(workspace, host.homes.homeOf(incarnation, evidence)));
    }
    return servers
        .find(request.key(), object.uid())
        .flatMap(ServerDriver::occupant)
        .map(
            last ->
                Uni.createFrom()
                    .item(new Place(last.admittedIn(), Uni.createFrom().item(last.home()))))
        .orElseGet(() -> placeByPermit(object, request));
  }

  /** Without its journal, a server's permit shows that it was admitted, and its record where. */
  private Uni<Place> placeByPermit(OpenBaoServer object, Request request) {
    Workspace workspace = request.workspace();
    return host.supervisor
        .permit(new ChildProcess(host, request.key()).process())
        .map(
            permit ->
                permit
                    .filter(given -> given.ownerUid().equals(object.uid()))
                    .map(given -> Path.of(requireNonNull(given.spec().workDir())).getParent())
                    .orElseThrow(
                        () -> new StatusException(StatusException.NOT_ALLOWED, workspace.doubt())))
        .chain(home -> host.homes.open(home.getFileName().toString(), object.name()))
        .map(
            files ->
                files
                    .findRecord()
                    .map(
                        record ->
                            new Place(
                                new Workspace(workspace.id(), record.path(), true),
                                Uni.createFrom().item(files.home())))
                    .orElseThrow(
                        () ->
                            new StatusException(
                                StatusException.OWNER_UNKNOWN,
                                "its process runs on, but is neither unsealed nor synced while "
                                    + workspace.doubt())));
  }

  private Uni<Outcome> serve(
      OpenBaoServer object, Place place, String incarnation, Request request) {
    return Unis.done()
        .invoke(() -> reader.checkAllowed(place.workspace))
        .chain(() -> host.homes.restored(place.workspace.path(), object.name()))
        .call(
            restored ->
                Unis.when(
                    restored.isPresent(),
                    () ->
                        place.home.chain(
                            home ->
                                origin.take(restored.get(), request.key(), home, request.now()))))
        .chain(() -> open(object, place, request))
        .call(server -> admission.admit(server, object, place.workspace, request))
        .onFailure(StatusException::isRefusal)
        .call(() -> remove(request))
        .chain(
            server ->
                server
                    .run(object, incarnation, request)
                    .chain(report -> write(object, request, server, report)));
  }

  /** A server in service keeps its directory. Its home is still looked up, to carry that over. */
  private Uni<ServerDriver> open(OpenBaoServer object, Place place, Request request) {
    Optional<ServerDriver> admitted = servers.find(request.key(), object.uid());
    if (admitted.isEmpty()) {
      return place
          .home
          .call(home -> origin.settle(object, place.workspace, home, request.now()))
          .chain(home -> servers.open(request.key(), object.uid(), home));
    }
    boolean checked =
        admitted.get().inForce().filter(spec -> request.now().isBefore(spec.until())).isPresent();
    return Unis.when(!checked, () -> place.home)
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
    troubles.set(server.key(), report.troubles());
    OpenBaoStatus status = report.status(object, server.files(), request.now());
    StatusException refusal = report.inForce().refusal();
    if (refusal != null) {
      request.notice(refusal.reason(), refusal.detail());
    }
    return request
        .applyStatus(status)
        .call(
            () ->
                Unis.when(
                    report.phase().equals(ServerReport.READY),
                    () ->
                        server
                            .upkeep()
                            .attempt(
                                "restore key", request.now(), () -> origin.mark(object, server))))
        .replaceWith(new Outcome.After(report.delay()));
  }

  /**
   * Reports a server that has no spec in force. Limits and host paths change, so it looks again.
   */
  private Uni<Outcome> refuse(OpenBaoServer object, Request request, StatusException failure) {
    if (servers.identityServer(request.workspace().id()).isEmpty()) {
      grants.tellPending(request.workspace().id(), GrantEvent.NO_SERVER);
    }
    troubles.set(
        request.key(), StatusException.isRefusal(failure) ? Set.of() : Set.of(ServerTroubles.DOWN));
    request.notice(failure.reason(), failure.detail());
    return request
        .applyStatus(ServerReport.refused(object, failure, request.now()))
        .replaceWith(
            new Outcome.After(
                failure.reason().equals(StatusException.DATA_LOST)
                    ? settings.probeInterval()
                    : settings.syncInterval()));
  }

  /** The process is stopped by name first: it may run although its journal is lost or damaged. */
  private Uni<Void> remove(Request request) {
    ChildProcess child = new ChildProcess(host, request.key());
    Optional<ServerDriver> server = servers.find(request.key());
    String childUid = server.map(known -> known.files().journal().childUid()).orElse(null);
    return host.supervisor
        .stop(child.process())
        .chain(() -> server.map(servers::dismiss).orElse(Unis.done()))
        .chain(() -> child.delete(childUid, request));
  }
}
