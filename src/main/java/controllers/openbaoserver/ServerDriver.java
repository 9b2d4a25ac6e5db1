package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Condition;
import controllers.Wiring;
import host.StatusException;
import host.process.ProcessState;
import host.process.Supervisor;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import kube.Key;
import openbao.client.BaoClient;
import openbao.client.BaoException;
import openbao.files.Journal;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.spec.ServerSpec;
import openbao.sync.Unsealer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Request;
import util.Unis;

/**
 * Brings one server to Ready. A run puts its ports, files and process in place, and then observes,
 * asks {@link ServerStep} and takes that step, until it has synced or must wait.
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

  private final Wiring wiring;
  private final Supervisor supervisor;
  private final Key key;
  private final ServerFiles files;
  private final ChildProcess child;
  private final Unsealer unsealer;
  private final ServerSync sync;

  private @Nullable SpecInForce inForce;

  /** Null when the files are to be looked at again. */
  private @Nullable ServerConfig config;

  private @Nullable BaoClient client;
  private @Nullable ServerObservation seen;
  private String activeInstance = "";

  /** Why the process stays stopped until the spec is next checked. */
  private @Nullable StatusException halted;

  /** Runs in a row that found the server not ready. */
  private int waits;

  ServerDriver(Wiring wiring, Key key, ServerFiles files, ServerSync sync) {
    this.wiring = wiring;
    this.key = key;
    this.files = files;
    this.sync = sync;
    supervisor = new Supervisor(wiring.bus());
    child = new ChildProcess(supervisor, key);
    unsealer = new Unsealer(files);
  }

  Key key() {
    return key;
  }

  ServerFiles files() {
    return files;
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
    config = null;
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
    config = null;
  }

  /** Does whatever is due under the spec in force. A settled server costs one request. */
  Uni<ServerReport> run(String incarnation, Request request) {
    seen = null;
    return prepare(request.now())
        .call(() -> child.ensure(files, requireNonNull(config).process(), incarnation, request))
        .chain(() -> advance(null, request))
        .map(
            synced -> {
              waits = 0;
              Instant due = Collections.min(List.of(sync.dueAt(), requireNonNull(inForce).until()));
              return report(ServerReport.READY, "", Duration.between(request.now(), due));
            })
        .onFailure(e -> e instanceof NotYetException || e instanceof BaoException)
        .recoverWithItem(this::waiting)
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
                    ServerSync.RETRY.delay(++waits)));
  }

  private Uni<Void> prepare(Instant now) {
    if (halted != null || config != null) {
      return halted == null ? Unis.done() : Uni.createFrom().failure(halted);
    }
    ServerSpec spec = spec();
    boolean bootstrapped = files.journal().bootstrapped();
    return new ServerPorts(occupant().orElseThrow().path(), key.name())
        .lease(wiring.leases(), spec.port())
        .onFailure()
        .transform(e -> new NotYetException("waiting for a port: " + e.getMessage()))
        .chain(ports -> files.io(() -> ServerConfig.prepare(files, spec, ports, bootstrapped, now)))
        .invoke(
            prepared -> {
              if (client == null || !client.endpoint().equals(prepared.endpoint())) {
                disconnect();
                client =
                    new BaoClient(wiring.vertx(), prepared.endpoint(), wiring.settings().openbao());
              }
              config = prepared;
            })
        .replaceWithVoid();
  }

  /** A step that does not follow the last one waits for the next run, so no run can spin. */
  private Uni<?> advance(@Nullable ServerStep last, Request request) {
    return observe()
        .chain(
            found -> {
              ServerStep step = ServerStep.next(found);
              if (last != null && step.compareTo(last) <= 0) {
                throw new NotYetException("the server has changed meanwhile");
              }
              return take(step, found, request)
                  .call(() -> Unis.when(step != ServerStep.SYNC, () -> advance(step, request)));
            });
  }

  private Uni<ServerObservation> observe() {
    String restartKey = requireNonNull(requireNonNull(config).process().restartKey());
    boolean bootstrapped = files.journal().bootstrapped();
    return supervisor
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
        .chain(
            found ->
                found.current()
                    ? client().sealStatus().map(answer -> seen = found.answering(answer))
                    : Uni.createFrom().item(found));
  }

  private Uni<?> take(ServerStep step, ServerObservation found, Request request) {
    ProcessState process = found.process();
    String state = process.phase() + ": " + process.message();
    if (step != ServerStep.SYNC) {
      activeInstance = "";
    }
    return switch (step) {
      case REPORT_ENDED_PROCESS -> throw new StatusException(StatusException.PROCESS_FAILED, state);
      case WAIT_FOR_PROCESS -> throw new NotYetException("the process is " + state);
      case UNDO_BOOTSTRAP -> setBootstrapped(false);
      case HALT -> throw ServerFiles.storageMissing();
      case INIT -> init(found, request);
      case REPORT_LOST_KEYS ->
          throw Unsealer.keysMissing(
              "is missing, but the storage is initialised; restore it from a backup");
      case SET_STORAGE_ASIDE -> setStorageAside(request.now());
      case STORE_KEYS -> unsealer.storeKeys();
      case UNSEAL -> unseal(instanceOf(process), request);
      case ACTIVATE -> activate(instanceOf(process), found.bootstrapped());
      case SYNC -> sync.runIfDue(client(), spec(), request.now());
    };
  }

  /** Half-made Raft state reads as uninitialised, and shows only in the refusal of an init. */
  private Uni<?> init(ServerObservation found, Request request) {
    ServerObservation initialised = found.answering(new BaoClient.SealStatus(true, true, ""));
    return unsealer
        .init(client(), spec(), found.keys())
        .call(
            done ->
                Unis.when(!done, () -> take(ServerStep.next(initialised), initialised, request)));
  }

  private Uni<Void> unseal(String instance, Request request) {
    return unsealer
        .unseal(client())
        .invoke(() -> waits = 0)
        .map(done -> new Journal.LastUnseal(instance, Condition.timestamp(request.now())))
        .chain(unseal -> files.update(journal -> journal.withUnseal(unseal)));
  }

  private Uni<Void> activate(String instance, boolean bootstrapped) {
    sync.dueInFull();
    return unsealer
        .checkActive(client())
        .call(
            () ->
                Unis.when(
                    !bootstrapped,
                    () -> unsealer.bootstrap(client()).chain(() -> setBootstrapped(true))))
        .invoke(() -> activeInstance = instance);
  }

  private Uni<Void> setBootstrapped(boolean done) {
    Uni<Void> saved = files.update(journal -> journal.withBootstrapped(done));
    if (!spec().clientCertOptional()) {
      return saved;
    }
    config = null;
    return saved.onItem().failWith(() -> new NotYetException("the listener is about to change"));
  }

  private Uni<Path> setStorageAside(Instant now) {
    config = null;
    return supervisor
        .stop(child.process())
        .chain(() -> files.setStorageAside(now))
        .invoke(aside -> LOG.warn("An init was cut short; its empty storage is now {}", aside))
        .onItem()
        .failWith(() -> new NotYetException("the init was cut short and begins again"));
  }

  /** A server on empty storage would take the init of anyone who has a certificate. */
  private Uni<Void> halt(StatusException cause) {
    boolean ranOnRaft = seen != null && spec().usesRaft();
    return supervisor
        .stop(child.process())
        .call(() -> Unis.when(ranOnRaft, files::markStorageEmpty))
        .invoke(() -> halted = cause);
  }

  /** Looks again after a tenth of the time waited so far, roughly. */
  private ServerReport waiting(Throwable cause) {
    String phase =
        seen != null && seen.isSealed()
            ? ServerReport.SEALED
            : config == null && seen == null ? ServerReport.PENDING : ServerReport.STARTING;
    long polls = (long) Math.pow(1.1, Math.min(Math.max(0, ++waits - 20), 100));
    return report(phase, String.valueOf(cause.getMessage()), POLL.multipliedBy(polls));
  }

  private ServerReport report(String phase, String message, Duration wanted) {
    Duration delay = Collections.max(List.of(wanted, POLL));
    return new ServerReport(
        phase,
        message,
        requireNonNull(inForce),
        halted == null ? seen : null,
        client == null ? null : client.endpoint(),
        files.journal(),
        sync.lastReport(),
        sync.tidyProblem(),
        Collections.min(List.of(delay, wiring.settings().openbao().probeInterval())));
  }

  private static String instanceOf(ProcessState process) {
    return process.runtime() == null ? "none" : requireNonNull(process.runtime().invocationID());
  }

  private ServerSpec spec() {
    return requireNonNull(inForce).spec();
  }

  private BaoClient client() {
    return requireNonNull(client);
  }
}
