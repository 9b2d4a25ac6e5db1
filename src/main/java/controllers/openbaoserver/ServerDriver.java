package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Condition;
import api.HostProcess;
import api.OpenBaoServer;
import host.StatusException;
import host.process.ProcessState;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import kube.Key;
import openbao.client.BaoClient;
import openbao.client.BaoEndpoint;
import openbao.client.BaoException;
import openbao.files.DirectoryState;
import openbao.files.Journal;
import openbao.files.Procedure;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.files.ServerLog;
import openbao.spec.ServerSpec;
import openbao.sync.Unsealer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Request;
import util.Unis;

/**
 * Brings one server to Ready. A run looks at its directory, puts its ports, files and process in
 * place, and then observes, asks {@link ServerStep} and takes that step, until it has synced or
 * must wait.
 */
final class ServerDriver {
  private static final Logger LOG = LoggerFactory.getLogger(ServerDriver.class);
  private static final Duration POLL = Duration.ofMillis(50);

  /** Ends a run early, without a failure: the server is not there yet. */
  static final class NotYetException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotYetException(String waitingFor) {
      super(waitingFor, null, false, false);
    }
  }

  private final HostShare host;
  private final Key key;
  private final ServerFiles files;
  private final ChildProcess child;
  private final ServerLaunch launch;
  private final Unsealer unsealer;
  private final ServerSync sync;
  private final ServerUpkeep upkeep;

  private @Nullable SpecInForce inForce;

  /** Null when the files are to be looked at again. */
  private ServerLaunch.@Nullable Prepared prepared;

  private @Nullable BaoClient client;
  private @Nullable String address;
  private @Nullable ServerObservation seen;
  private DirectoryState directory = new DirectoryState(0, Set.of(), false);
  private ServerLaunch.Standing standing = ServerLaunch.Standing.UNKNOWN;
  private String activeInstance = "";

  /** Why the process stays stopped until the spec is next checked. */
  private @Nullable StatusException halted;

  /** Runs in a row that found the server not ready. */
  private int waits;

  ServerDriver(HostShare host, Key key, ServerFiles files, ServerSync sync) {
    this.host = host;
    this.key = key;
    this.files = files;
    this.sync = sync;
    child = new ChildProcess(host, key);
    launch = new ServerLaunch(host, key, files);
    unsealer = new Unsealer(files);
    upkeep = new ServerUpkeep(host, files);
  }

  Key key() {
    return key;
  }

  ServerFiles files() {
    return files;
  }

  ServerUpkeep upkeep() {
    return upkeep;
  }

  Optional<Journal.Occupant> occupant() {
    return Optional.ofNullable(files.journal().occupant());
  }

  Optional<SpecInForce> inForce() {
    return Optional.ofNullable(inForce);
  }

  /** Has the files and every object in the server checked anew, against this spec. */
  void begin(SpecInForce next) {
    inForce = next;
    halted = null;
    prepared = null;
    sync.dueInFull();
  }

  void syncSoon() {
    sync.due();
  }

  void disconnect() {
    if (client != null) {
      client.close();
    }
    client = null;
    prepared = null;
  }

  /** Does whatever is due under the spec in force. A settled server costs two requests. */
  Uni<ServerReport> run(OpenBaoServer object, String incarnation, Request request) {
    seen = null;
    return inspect()
        .chain(() -> prepare(request.now()))
        .call(() -> child.ensure(files, config(), incarnation, request))
        .chain(() -> advance(null, object, request))
        .map(
            synced -> {
              waits = 0;
              host.rollout.ready(key, files.record().profile());
              Instant due = Collections.min(List.of(sync.dueAt(), requireNonNull(inForce).until()));
              return report(ServerReport.READY, "", Duration.between(request.now(), due), request);
            })
        .onFailure(e -> e instanceof NotYetException || e instanceof BaoException)
        .recoverWithItem(cause -> waiting(cause, request))
        .onFailure(
            e ->
                halted == null
                    && e instanceof StatusException failure
                    && failure.reason().equals(StatusException.STORAGE_MISSING))
        .call(failure -> halt((StatusException) failure))
        .onFailure(StatusException.class)
        .recoverWithItem(
            e ->
                report(
                    ServerReport.FAILED,
                    String.valueOf(e.getMessage()),
                    ServerSync.RETRY.delay(++waits),
                    request));
  }

  /** A process whose directory has gone is left running: its open files may be the last copy. */
  private Uni<Void> inspect() {
    long auditBytes = (long) host.settings.limits().auditMiB() << 20;
    return files
        .io(() -> DirectoryState.of(files, auditBytes))
        .chain(
            found -> {
              directory = found;
              if (found.blank() && files.journal().unseal().unsealedAt() != null) {
                throw ServerOrigin.dataLost();
              }
              return Unis.when(found.bytes() > diskBudget(), this::stopAsFull);
            });
  }

  private Uni<Void> stopAsFull() {
    host.rollout.leave(key);
    String why =
        "it is stopped, since it has more than its %d MiB; an administrator can give it more in openbao.limits.diskMiBAt"
            .formatted(diskBudget() >> 20);
    return host.supervisor
        .stop(child.process())
        .onItem()
        .failWith(() -> new StatusException(StatusException.DISK_FULL, why));
  }

  private long diskBudget() {
    return host.settings.limits().diskBytes(occupant().orElseThrow().path());
  }

  private Uni<Void> prepare(Instant now) {
    if (halted != null) {
      return Uni.createFrom().failure(halted);
    } else if (prepared != null
        && prepared.behind() == null
        && !directory.requested().contains(Procedure.ROTATE_CA)
        && directory.requested().contains(Procedure.RECOVER) == prepared.config().recovering()) {
      return Unis.done();
    }
    prepared = null;
    return launch
        .prepare(spec(), standing, now)
        .invoke(
            next -> {
              BaoEndpoint endpoint = next.config().endpoint();
              if (client == null || !client.endpoint().equals(endpoint)) {
                disconnect();
                client = new BaoClient(host.wiring.vertx(), endpoint, host.settings);
              }
              address = next.config().address();
              prepared = next;
            })
        .replaceWithVoid();
  }

  /** A step that does not follow the last one waits for the next run, so no run can spin. */
  private Uni<?> advance(@Nullable ServerStep last, OpenBaoServer object, Request request) {
    return observe()
        .chain(
            found -> {
              ServerStep step = ServerStep.next(found);
              if (last != null && step.compareTo(last) <= 0) {
                throw new NotYetException("the server has changed meanwhile");
              }
              return take(step, found, object, request)
                  .call(
                      () ->
                          Unis.when(step != ServerStep.SYNC, () -> advance(step, object, request)));
            });
  }

  private Uni<ServerObservation> observe() {
    String restartKey = requireNonNull(config().process().restartKey());
    boolean bootstrapped = files.journal().bootstrapped() && !config().recovering();
    return host.supervisor
        .state(child.process())
        .chain(
            process ->
                unsealer
                    .keyState()
                    .map(
                        keys ->
                            seen =
                                new ServerObservation(
                                    process,
                                    process.runs(restartKey),
                                    null,
                                    keys,
                                    spec().usesRaft(),
                                    bootstrapped,
                                    instanceOf(process).equals(activeInstance))))
        .chain(found -> found.current() ? probe(found) : Uni.createFrom().item(found));
  }

  private Uni<ServerObservation> probe(ServerObservation found) {
    return client()
        .sealStatus()
        .map(answer -> seen = found.answering(answer))
        .chain(
            answered ->
                Unis.when(answered.active(), client()::checkActive)
                    .replaceWith(answered)
                    .onFailure()
                    .recoverWithItem(answered.inactive()));
  }

  private Uni<?> take(
      ServerStep step, ServerObservation found, OpenBaoServer object, Request request) {
    ProcessState process = found.process();
    if (step != ServerStep.SYNC) {
      activeInstance = "";
    }
    return switch (step) {
      case REPORT_ENDED_PROCESS ->
          explain(process, why -> new StatusException(StatusException.PROCESS_FAILED, why));
      case WAIT_FOR_PROCESS ->
          explain(process, why -> new NotYetException("the process is " + why));
      case UNDO_BOOTSTRAP -> setBootstrapped(false);
      case HALT -> throw ServerFiles.storageMissing();
      case INIT -> init(found, object, request);
      case REPORT_LOST_KEYS ->
          throw Unsealer.keysMissing(
              "is missing, but the storage is initialised; restore it from a backup");
      case SET_STORAGE_ASIDE -> setStorageAside(request.now());
      case STORE_KEYS -> unsealer.storeKeys();
      case UNSEAL -> unseal(found, request.now());
      case ACTIVATE -> activate(found, request.now());
      case SYNC ->
          upkeep
              .rotateAudit(child.process(), request.now())
              .chain(() -> sync.runIfDue(client(), spec(), access(), request.now()))
              .chain(() -> upkeep.run(client(), found, directory.requested(), request.now()));
    };
  }

  /** Fails with a process's state, and with its own last error if it has exited by itself. */
  private Uni<?> explain(ProcessState process, Function<String, RuntimeException> failure) {
    HostProcess.Result end = process.lastResult();
    if (process.phase().equals(HostProcess.FAILED)) {
      // The supervisor refuses a binary that has been replaced, which the next run looks into.
      prepared = null;
    }
    boolean exited = !process.alive() && end != null && "exit-code".equals(end.result());
    ServerLog log = ServerLog.of(files, spec());
    return (exited ? files.io(() -> log.lastError(0)) : Uni.createFrom().item(""))
        .onItem()
        .failWith(
            error ->
                failure.apply(
                    process.phase()
                        + ": "
                        + process.message()
                        + (error.isEmpty() ? "" : ": " + error)));
  }

  /** Half-made Raft state reads as uninitialised, and shows only in the refusal of an init. */
  private Uni<?> init(ServerObservation found, OpenBaoServer object, Request request) {
    boolean automatic = requireNonNull(found.seal()).automatic();
    ServerObservation initialised =
        found.answering(new BaoClient.SealStatus(true, true, "", automatic, false));
    return ServerOrigin.checkNew(host, object, files)
        .onFailure(StatusException.class)
        .call(this::halt)
        .chain(() -> unsealer.init(client(), spec(), automatic, found.keys()))
        .call(
            done ->
                Unis.when(
                    !done, () -> take(ServerStep.next(initialised), initialised, object, request)));
  }

  private Uni<Void> unseal(ServerObservation found, Instant now) {
    return unsealer
        .unseal(client(), requireNonNull(found.seal()).migrating())
        .invoke(() -> waits = 0)
        .chain(() -> noteUnseal(found, now));
  }

  private Uni<Void> noteUnseal(ServerObservation found, Instant now) {
    Journal.LastUnseal unseal =
        new Journal.LastUnseal(instanceOf(found.process()), Condition.timestamp(now));
    return files.update(journal -> journal.withUnseal(unseal));
  }

  private Uni<Void> activate(ServerObservation found, Instant now) {
    String instance = instanceOf(found.process());
    boolean unsealedItself = !instance.equals(files.journal().unseal().unsealedInstance());
    sync.dueInFull();
    return client()
        .checkActive()
        .call(() -> Unis.when(config().recovering(), this::recover))
        .call(
            () ->
                Unis.when(
                    !found.bootstrapped(),
                    () -> unsealer.bootstrap(client()).chain(() -> setBootstrapped(true))))
        .call(() -> Unis.when(unsealedItself, () -> noteUnseal(found, now)))
        .invoke(() -> activeInstance = instance);
  }

  /** Older snapshots hold a login that may not work, so a new one is due. */
  private Uni<Void> recover() {
    return unsealer
        .generateRoot(client())
        .chain(() -> unsealer.bootstrap(client()))
        .chain(() -> files.save(files.record().saved(null)))
        .chain(() -> files.remove(Procedure.RECOVER.file()))
        .chain(this::changeListener);
  }

  private Uni<Void> setBootstrapped(boolean done) {
    return files
        .update(journal -> journal.withBootstrapped(done))
        .chain(() -> Unis.when(spec().clientCertOptional(), this::changeListener));
  }

  private Uni<Void> changeListener() {
    prepared = null;
    return Uni.createFrom().failure(new NotYetException("the listener is about to change"));
  }

  private Uni<Path> setStorageAside(Instant now) {
    prepared = null;
    return host.supervisor
        .stop(child.process())
        .chain(() -> files.setStorageAside(now))
        .invoke(aside -> LOG.warn("An init was cut short; its empty storage is now {}", aside))
        .onItem()
        .failWith(() -> new NotYetException("the init was cut short and begins again"));
  }

  /** A server on empty storage would take the init of anyone who has a certificate. */
  private Uni<Void> halt(StatusException cause) {
    boolean ranOnRaft = seen != null && spec().usesRaft();
    return host.supervisor
        .stop(child.process())
        .call(() -> Unis.when(ranOnRaft, files::markStorageEmpty))
        .invoke(() -> halted = cause);
  }

  /** Looks again after a tenth of the time waited so far, roughly. */
  private ServerReport waiting(Throwable cause, Request request) {
    String phase =
        seen != null && seen.isSealed()
            ? ServerReport.SEALED
            : prepared == null && seen == null ? ServerReport.PENDING : ServerReport.STARTING;
    long polls = (long) Math.pow(1.1, Math.min(Math.max(0, ++waits - 20), 100));
    return report(phase, String.valueOf(cause.getMessage()), POLL.multipliedBy(polls), request);
  }

  private ServerReport report(String phase, String message, Duration wanted, Request request) {
    standing =
        phase.equals(ServerReport.FAILED)
            ? ServerLaunch.Standing.FAILING
            : ServerLaunch.Standing.SERVING;
    Duration delay = Collections.max(List.of(wanted, POLL));
    return new ServerReport(
        phase,
        message,
        requireNonNull(inForce),
        halted == null ? seen : null,
        client == null ? null : access(),
        files.journal(),
        sync.lastReport(),
        sync.tidyProblem(),
        new ServerReport.Upkeep(
            upkeep.saved(spec().usesRaft(), requireNonNull(inForce).generation(), request.now()),
            sync.delivered(requireNonNull(inForce).generation()).orElse(null),
            prepared == null ? null : prepared.behind(),
            directory.bytes() > diskBudget() * 4 / 5,
            upkeep.warnings()),
        Collections.min(List.of(delay, host.settings.probeInterval())));
  }

  private ServerReport.Access access() {
    return new ServerReport.Access(requireNonNull(address), client().endpoint().caBundle());
  }

  private static String instanceOf(ProcessState process) {
    return process.runtime() == null ? "none" : requireNonNull(process.runtime().invocationID());
  }

  private ServerSpec spec() {
    return requireNonNull(inForce).spec();
  }

  private ServerConfig config() {
    return requireNonNull(prepared).config();
  }

  private BaoClient client() {
    return requireNonNull(client);
  }
}
