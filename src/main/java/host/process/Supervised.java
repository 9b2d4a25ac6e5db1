package host.process;

import static java.util.Objects.requireNonNull;

import api.HostProcess;
import api.HostProcess.Instance;
import api.HostProcess.Result;
import host.StatusException;
import host.process.Proc.Fate;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.ExponentialBackoff;
import util.PrivateFiles;

/**
 * One object's process, on the supervisor's thread. Commands only change what is wanted; {@link
 * #advance} then takes whatever step is due, so a step that failed is taken again on the next tick.
 */
final class Supervised {
  private static final Logger LOG = LoggerFactory.getLogger(Supervised.class);
  private static final ExponentialBackoff RESTARTS =
      new ExponentialBackoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

  private final SupervisorVerticle supervisor;
  private ProcessRecord record;
  private ProcessRecord saved;

  /** What is to run. Null until the object has been seen, so that a deleted one starts nothing. */
  private @Nullable Assignment wanted;

  private @Nullable StatusException refused;
  private @Nullable StatusException startFailure;
  private boolean deleted;

  /** Null for an adopted process, whose exit code only its parent can learn. */
  private @Nullable Process child;

  private ProbeHistory probes;
  private boolean seenAlive;
  private @Nullable Cancellable grace;
  private boolean graceOver;
  private @Nullable Cancellable backoff;
  private int failures;
  private String lastProblem = "";

  Supervised(SupervisorVerticle supervisor, ProcessRecord record) {
    this.supervisor = supervisor;
    this.record = record;
    saved = record;
    probes = new ProbeHistory(!record.program().probed());
  }

  ProcessObject object() {
    return record.object();
  }

  ProcessName name() {
    return record.object().process();
  }

  Assignment started() {
    return record.started();
  }

  boolean alive() {
    return record.runtime() != null;
  }

  /** Whether what runs, or else what is to run, does so under a permit. */
  boolean permitted() {
    return alive() ? record.started().permitted() : wanted != null && wanted.permitted();
  }

  void want(Assignment next) {
    if (deleted || next.equals(wanted)) {
      return;
    }
    if (wanted == null || wanted.restartsFor(next) || startFailure != null) {
      failures = 0;
      startFailure = null;
      endBackoff();
    }
    wanted = next;
    refused = null;
    if (record.started().restartsFor(next)) {
      stop();
    }
  }

  /** Follows a change to the permit under which it is wanted, if there is one. */
  void followPermit(Program program) {
    if (wanted != null && wanted.permitted()) {
      want(new Assignment(wanted.path(), wanted.owner(), program));
    }
  }

  void refuse(StatusException why) {
    wanted = null;
    refused = why;
    stop();
  }

  /** Ends the run that a permit allowed. Even a finished one starts again under the next permit. */
  void withdraw() {
    if (wanted != null && wanted.permitted()) {
      wanted = null;
    }
    if (record.started().permitted()) {
      record = record.stopping(Instant.now());
    }
  }

  void delete() {
    deleted = true;
    wanted = null;
    stop();
  }

  /** Ends the present run, if there is one. */
  void stop() {
    if (alive()) {
      record = record.stopping(Instant.now());
    }
  }

  void hangUp() throws IOException {
    if (record.runtime() != null) {
      Proc.signal(record.runtime(), "HUP");
    }
  }

  /** Takes the steps that are due. Returns false once the object's directory has been removed. */
  boolean advance() {
    attempt(this::noticeEnd);
    if (deleted && !alive()) {
      endBackoff();
      return !attempt(() -> PrivateFiles.delete(directory()));
    }
    // A full disk must not keep a process from being stopped, so each step stands alone.
    attempt(this::save);
    attempt(this::continueStop);
    if (wanted != null && isDue(wanted) && backoff == null && !supervisor.waitsForNamesake(this)) {
      start(wanted);
    }
    return true;
  }

  /** The work of each second: rotate output, find listeners, probe. */
  void inspect(Listeners listeners) {
    Instance runtime = record.runtime();
    if (runtime == null) {
      return;
    }
    ProbeHistory run = probes;
    attempt(this::rotate);
    attempt(() -> run.ports = listeners.portsOf(runtime.pid()));
    if (!record.program().probed() || run.probing) {
      return;
    } else if (run.ports.isEmpty()) {
      run.probed(false);
      return;
    }
    run.probing = true;
    supervisor
        .prober()
        .probe(run.ports.get(0), record.program().httpPath())
        .onSuccess(passed -> supervisor.soon(this, () -> run.probed(passed)));
  }

  ProcessState state() {
    ProcessState summary = summary();
    boolean everRan = alive() || record.lastResult() != null;
    String key = record.program().restartKey();
    return new ProcessState(
        summary.phase(),
        summary.reason(),
        summary.message(),
        summary.phase().equals(HostProcess.LOST) ? record.lostReason() : null,
        everRan && !key.isEmpty() ? key : null,
        record.runtime(),
        record.lastResult(),
        alive() ? Listeners.describe(probes.ports) : List.of());
  }

  private ProcessState summary() {
    if (alive()) {
      return record.stopAskedAt() == null
          ? probes.summary()
          : ProcessState.of(HostProcess.STOPPING, "waiting for the process to end");
    } else if (deleted) {
      return ProcessState.DELETED;
    } else if (refused != null) {
      return ProcessState.of(refused);
    } else if (startFailure != null) {
      return ProcessState.of(startFailure);
    }
    Result last = record.lastResult();
    if (last != null && backoff != null) {
      long seconds = RESTARTS.delay(failures).toSeconds();
      return ProcessState.of(
          HostProcess.STARTING,
          "BackOff",
          ExitCodes.describe(last) + "; restarting after " + seconds + "s");
    } else if (last != null && !isDue(wanted == null ? record.started() : wanted)) {
      return ProcessState.of(
          ExitCodes.succeeded(last) ? HostProcess.STOPPED : HostProcess.LOST,
          ExitCodes.describe(last));
    }
    return ProcessState.of(
        HostProcess.PENDING, "an earlier process of this name is still stopping");
  }

  private boolean isDue(Assignment next) {
    return !alive() && (!record.finished() || record.started().restartsFor(next));
  }

  private void start(Assignment next) {
    try {
      child =
          Launcher.start(
              next.program(),
              directory(),
              supervisor.cgroups(),
              instance -> {
                ProcessRecord running = record.running(next, instance);
                supervisor.files().write(running);
                record = running;
                saved = running;
              });
      Future.fromCompletionStage(child.onExit())
          .onComplete(ended -> supervisor.soon(this, () -> {}));
      LOG.info(
          "Started {} for HostProcess {} as pid {}", next.program().exec(), name(), child.pid());
      probes = new ProbeHistory(!next.program().probed());
      seenAlive = true;
      startFailure = null;
    } catch (StatusException why) {
      startFailure = why;
      beginBackoff();
    } catch (IOException e) {
      // The cause names the host's files, so it is for the log alone.
      LOG.warn("HostProcess {} did not start: {}", name(), e.toString());
      startFailure =
          new StatusException(StatusException.START_FAILED, "the operator's log has the cause");
      beginBackoff();
    }
  }

  private void noticeEnd() throws IOException {
    Instance runtime = record.runtime();
    if (runtime == null || (child != null && child.isAlive())) {
      return;
    }
    Fate fate = child == null ? Proc.fate(runtime) : Fate.GONE;
    if (fate == Fate.OURS) {
      seenAlive = true;
      return;
    } else if (seenAlive) {
      attempt(() -> Proc.killRest(runtime));
    }
    Instant now = Instant.now();
    Result result = ExitCodes.of(child == null ? null : Long.valueOf(child.exitValue()), now);
    LOG.info("HostProcess {}, pid {}, {}", name(), runtime.pid(), ExitCodes.describe(result));
    record = record.ended(result, child == null ? fate.lostReason : "UnitFailed");
    child = null;
    seenAlive = false;
    graceOver = false;
    if (grace != null) {
      grace.cancel();
      grace = null;
    }
    if (record.program().confinement() != null) {
      attempt(() -> supervisor.cgroups().release(record.object().uid()));
    }
    attempt(this::rotate);
    if (record.stopAskedAt() == null && !record.finished()) {
      Instant since = Instant.parse(requireNonNull(runtime.activeSince()));
      failures = failuresAfter(failures, Duration.between(since, now));
      beginBackoff();
    }
  }

  /** The count of failures in a row that a run of this length leaves standing. */
  static int failuresAfter(int failures, Duration run) {
    return run.compareTo(RESTARTS.max()) >= 0 ? 0 : failures;
  }

  private void continueStop() throws IOException {
    Instance runtime = record.runtime();
    Long askedAt = record.stopAskedAt();
    if (runtime == null || askedAt == null) {
      return;
    } else if (graceOver) {
      Proc.signal(runtime, "KILL");
    } else if (grace == null) {
      // A resumed stop signals again: the operator may have died between record and signal.
      Proc.signal(runtime, record.program().stopSignal());
      Duration left =
          Duration.ofSeconds(record.program().graceSeconds())
              .minusMillis(Math.max(0, Instant.now().toEpochMilli() - askedAt));
      grace = supervisor.after(left, this, () -> graceOver = true);
    }
  }

  private void beginBackoff() {
    endBackoff();
    backoff = supervisor.after(RESTARTS.delay(++failures), this, () -> backoff = null);
  }

  private void endBackoff() {
    if (backoff != null) {
      backoff.cancel();
      backoff = null;
    }
  }

  private void save() throws IOException {
    if (!record.equals(saved)) {
      supervisor.files().write(record);
      saved = record;
    }
  }

  private void rotate() throws IOException {
    OutputFiles.of(directory(), record.program()).rotate();
  }

  private Path directory() {
    return supervisor.files().directory(record.object().uid());
  }

  private interface Step {
    void take() throws IOException;
  }

  /** Keeps one process's trouble from the others, and a repeated one out of the log. */
  private boolean attempt(Step step) {
    try {
      step.take();
      return true;
    } catch (IOException | UncheckedIOException e) {
      if (!e.toString().equals(lastProblem)) {
        lastProblem = e.toString();
        LOG.warn("Retrying for HostProcess {}: {}", name(), lastProblem);
      }
      return false;
    }
  }
}
