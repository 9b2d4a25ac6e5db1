package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import api.Condition;
import api.HostProcess;
import api.OpenBaoServer;
import bus.Grant;
import bus.GrantEvent;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import openbao.BaoClient;
import openbao.BaoException;
import openbao.Blueprint;
import openbao.Journal;
import openbao.Launch;
import openbao.ServerFiles;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Outcome;
import runtime.Request;

/**
 * One pass over a server that has a spec in force: ports, files, process, keys, sync, status. Each
 * step does nothing if its work is done, so a pass over a settled server is one probe.
 */
final class Pass {
  private static final Logger LOG = LoggerFactory.getLogger(Pass.class);
  private static final Duration POLL = Duration.ofMillis(50);

  /** Ends a pass early, without a failure: the server is not there yet. */
  private static final class NotYetException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotYetException(String waitingFor) {
      super(waitingFor, null, false, false);
    }
  }

  private final Fleet fleet;
  private final ManagedServer server;
  private final Journal journal;
  private final Blueprint plan;
  private final OpenBaoServer object;
  private final Request request;
  private final Observed observed;

  Pass(Fleet fleet, ManagedServer server, OpenBaoServer object, Request request) {
    this.fleet = fleet;
    this.server = server;
    this.object = object;
    this.request = request;
    journal = server.journal;
    plan = requireNonNull(server.plan);
    observed = new Observed(object).of(server);
  }

  Uni<Outcome> run() {
    SyncStep sync = new SyncStep(fleet, server, plan, request);
    return prepare()
        .chain(this::start)
        .chain(this::open)
        .chain(sync::runIfDue)
        .map(
            synced -> {
              server.waits = 0;
              observed.reach(Observed.READY, "");
              return sync.untilDue();
            })
        .onFailure(e -> e instanceof NotYetException || e instanceof BaoException)
        .recoverWithItem(this::waitFor)
        .onFailure(e -> isStorageMissing(e) && server.halted == null)
        .call(failure -> halt((StatusException) failure))
        .onFailure(StatusException.class)
        .recoverWithItem(
            failure -> {
              observed.fail(failure);
              return SyncStep.RETRY.delay(++server.waits);
            })
        .call(this::report)
        .map(this::lookAgainAfter);
  }

  private Outcome lookAgainAfter(Duration wanted) {
    Duration delay = Collections.max(List.of(wanted, POLL));
    return new Outcome.After(Collections.min(List.of(delay, fleet.settings.probeInterval())));
  }

  private static boolean isStorageMissing(Throwable failure) {
    return failure instanceof StatusException e
        && e.reason().equals(StatusException.STORAGE_MISSING);
  }

  /** A server on empty storage would take the init of anyone who has a certificate. */
  private Uni<Void> halt(StatusException cause) {
    boolean ranOnRaft = observed.health != null && plan.postgresUrl() == null;
    observed.process = null;
    return fleet
        .supervisor
        .stop(server.process())
        .call(() -> ranOnRaft ? server.keeper.markEmpty() : Uni.createFrom().voidItem())
        .invoke(() -> server.halted = cause);
  }

  /** Looks again after a tenth of the time waited so far, roughly. */
  private Duration waitFor(Throwable cause) {
    observed.reach(observed.phase(), String.valueOf(cause.getMessage()));
    return POLL.multipliedBy((long) Math.pow(1.1, Math.min(Math.max(0, ++server.waits - 20), 100)));
  }

  private Uni<Void> report() {
    String workspace = server.key.workspace();
    Optional<ManagedServer> identity = fleet.identityServer(workspace);
    if (identity.isEmpty()) {
      fleet.grants.tellPending(workspace, GrantEvent.NO_SERVER);
    } else if (identity.get().equals(server) && !observed.phase().equals(Observed.READY)) {
      server.syncSoon();
      fleet.grants.tellPending(workspace, "the server " + object.name() + " is down or sealed");
    }
    fleet.setSealed(server.key, observed.isSealed());
    if (server.refusal != null) {
      request.notice(server.refusal.reason(), server.refusal.detail());
    }
    return request.applyStatus(observed.status(request.now()));
  }

  private Uni<Launch> prepare() {
    if (server.halted != null) {
      return Uni.createFrom().failure(server.halted);
    } else if (server.launch != null) {
      return Uni.createFrom().item(server.launch);
    }
    boolean bootstrapped = journal.bootstrapped;
    Instant now = request.now();
    return (plan.port() == 0 ? lease(Port.API) : Uni.createFrom().item(plan.port()))
        .chain(api -> lease(Port.CLUSTER).map(cluster -> new Launch.Ports(api, cluster)))
        .chain(
            ports ->
                server.files.io(
                    () ->
                        Launch.prepare(
                            server.files, object.name(), plan, ports, bootstrapped, now)))
        .invoke(
            launch -> {
              if (!launch.endpoint().equals(server.endpoint)) {
                server.disconnect();
                server.endpoint = launch.endpoint();
                server.client =
                    new BaoClient(fleet.wiring.vertx(), launch.endpoint(), fleet.settings);
              }
              server.launch = launch;
            });
  }

  private Uni<Integer> lease(Port port) {
    LeaseKey key = port.keyOf(server, requireNonNull(server.journal.claim).path());
    return fleet
        .wiring
        .leases()
        .acquire(LeaseKind.PORT, key, Wish.ANY)
        .map(Grant::port)
        .onFailure()
        .transform(e -> new NotYetException("waiting for a port: " + e.getMessage()));
  }

  private Uni<BaoClient.Health> start(Launch launch) {
    observed.reach(Observed.STARTING, "");
    return Child.ensure(fleet.supervisor, server, object.uid(), launch.process(), request)
        .chain(
            process -> {
              observed.process = process.runtime();
              String state =
                  process.phase() + (process.message().isEmpty() ? "" : ": " + process.message());
              if (Set.of(HostProcess.FAILED, HostProcess.STOPPED, HostProcess.LOST)
                  .contains(process.phase())) {
                throw new StatusException(StatusException.PROCESS_FAILED, state);
              } else if (!process.runs(requireNonNull(launch.process().restartKey()))) {
                throw new NotYetException("the process is " + state);
              }
              return probe();
            });
  }

  private Uni<BaoClient.Health> probe() {
    return client().health().invoke(health -> observed.health = health);
  }

  private Uni<Void> open(BaoClient.Health health) {
    if (!health.initialized() && journal.bootstrapped) {
      // Empty storage takes anyone's init, so the listener must demand certificates again first.
      return setBootstrapped(false).chain(() -> open(health));
    }
    if (!health.sealed() && journal.bootstrapped && instance().equals(server.activeInstance)) {
      return Uni.createFrom().voidItem();
    }
    server.activeInstance = "";
    server.syncAll();
    return server
        .keeper
        .initialise(client(), plan, health.initialized())
        .call(stored -> stored ? Uni.createFrom().voidItem() : setAside())
        .call(() -> health.sealed() ? unseal() : Uni.createFrom().voidItem())
        .call(() -> server.keeper.checkActive(client()))
        .call(
            () ->
                journal.bootstrapped
                    ? Uni.createFrom().voidItem()
                    : server.keeper.bootstrap(client()).chain(() -> setBootstrapped(true)))
        .invoke(() -> server.activeInstance = instance())
        .replaceWithVoid();
  }

  private Uni<Void> setBootstrapped(boolean done) {
    journal.bootstrapped = done;
    Uni<Void> saved = server.files.save(journal);
    if (!plan.clientCertOptional()) {
      return saved;
    }
    server.launch = null;
    return saved.onItem().failWith(() -> new NotYetException("the listener is about to change"));
  }

  private Uni<Path> setAside() {
    server.launch = null;
    return fleet
        .supervisor
        .stop(server.process())
        .chain(() -> server.keeper.setAside(request.now()))
        .invoke(aside -> LOG.warn("An init was cut short; its empty storage is now {}", aside))
        .onItem()
        .failWith(() -> new NotYetException("the init was cut short and begins again"));
  }

  private Uni<Void> unseal() {
    fleet.setSealed(server.key, true);
    return probe()
        .invoke(() -> observed.reach(Observed.SEALED, ""))
        .call(() -> server.keeper.unseal(client()))
        .chain(this::probe)
        .chain(
            health -> {
              if (health.sealed()) {
                throw new StatusException(
                    StatusException.KEYS_MISSING, ServerFiles.KEYS + " has too few shares");
              }
              observed.reach(Observed.STARTING, "");
              server.waits = 0;
              journal.unsealedInstance = instance();
              journal.unsealedAt = Condition.timestamp(request.now());
              return server.files.save(journal);
            });
  }

  private String instance() {
    return requireNonNull(requireNonNull(observed.process).invocationID());
  }

  private BaoClient client() {
    return requireNonNull(server.client);
  }
}
