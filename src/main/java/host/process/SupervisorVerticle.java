package host.process;

import static java.util.Objects.requireNonNull;

import api.HostProcess;
import bus.transport.Bus;
import host.StatusException;
import host.cgroup.Cgroups;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;
import util.PrivateFiles;

/**
 * Decides what runs, from the rules, the permits and the records, and keeps it so. Deploy it as a
 * worker with one thread. Stopping it signals nothing: the next one adopts the processes.
 */
public final class SupervisorVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(SupervisorVerticle.class);
  private static final long TICK_MILLIS = 1000;

  private final Bus bus;
  private final Rules rules;
  private final StateFiles files;
  private final Cgroups cgroups;
  private final String system;
  private final ProcessIndex processes = new ProcessIndex();
  private final Map<ProcessName, ProcessPermit> permits = new HashMap<>();
  private final Map<Supervised, ProcessState> announced = new HashMap<>();

  private Set<String> unreadable = Set.of();
  private @Nullable Prober prober;
  private boolean stopped;
  private volatile String problem = "the supervisor has not read the state directory yet";

  /** The system is named as in {@code os.name}. On any but Linux, everything is refused. */
  public SupervisorVerticle(
      Bus bus, Rules rules, Path stateDirectory, Cgroups cgroups, String system) {
    this.cgroups = cgroups;
    this.bus = bus;
    this.rules = rules;
    this.files = new StateFiles(stateDirectory);
    this.system = system;
  }

  /** One line that says why no process can be served, or empty. Safe from any thread. */
  public String problem() {
    return problem;
  }

  @Override
  public Future<?> start() {
    prober = new Prober(vertx);
    tick();
    bus.consume(Supervisor.COMMANDS, this::answer);
    return Future.succeededFuture();
  }

  @Override
  public Future<?> stop() {
    stopped = true;
    return Future.succeededFuture();
  }

  /** Until both folders have been listed nothing is served: a process could be started twice. */
  private void load() {
    try {
      List<ProcessPermit> stored = files.permits();
      StateFiles.RecordScan found = files.records();
      stored.forEach(permit -> permits.put(permit.process(), permit));
      if (onLinux()) {
        adopt(found);
      }
      problem = "";
    } catch (IOException | UncheckedIOException e) {
      String cause = "the supervisor cannot read the state directory: " + e;
      if (!cause.equals(problem)) {
        LOG.warn("Retrying: {}", cause);
      }
      problem = cause;
    }
  }

  /** What the config no longer allows is stopped even if its object is never seen again. */
  private void adopt(StateFiles.RecordScan found) {
    unreadable = found.unreadable();
    for (String uid : found.unrecorded()) {
      try {
        PrivateFiles.delete(files.directory(uid));
      } catch (IOException | UncheckedIOException e) {
        LOG.warn("{} has no record, but cannot be removed: {}", files.directory(uid), e.toString());
      }
    }
    for (ProcessRecord record : found.records()) {
      Supervised process = new Supervised(this, record);
      processes.add(process);
      Assignment started = record.started();
      ProcessPermit permit = permits.get(process.name());
      if (started.permitted() && (permit == null || !permit.ownerUid().equals(started.owner()))) {
        process.withdraw();
      } else if (!started.permitted()
          && !rules.allows(started.workspace(process.name().workspace()), started.program())) {
        process.stop();
      }
    }
  }

  /** The next tick is set after this one, so that slow ticks cannot queue up ahead of commands. */
  private void tick() {
    if (stopped) {
      return;
    }
    try {
      if (!problem.isEmpty()) {
        load();
      }
      Listeners listeners = new Listeners();
      for (Supervised process : processes.all()) {
        process.inspect(listeners);
        advance(process);
      }
    } finally {
      vertx.setTimer(TICK_MILLIS, id -> tick());
    }
  }

  private void answer(Message<Supervisor.Command<?>> message) {
    try {
      if (stopped) {
        message.fail(0, "the supervisor has stopped");
      } else if (!problem.isEmpty()) {
        message.fail(0, problem);
      } else {
        bus.reply(message, message.body().callOn(this));
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("The supervisor could not answer", e);
      message.fail(0, e.toString());
    }
  }

  List<ProcessObject> objects() {
    return processes.all().stream().map(Supervised::object).toList();
  }

  List<ProcessPermit> permits() {
    return List.copyOf(permits.values());
  }

  ProcessState run(Supervisor.Sighting seen) {
    ProcessObject object = seen.object();
    // A name has one object at a time, so any other that had it is gone.
    processes.named(object.process()).stream()
        .map(other -> other.object().uid())
        .filter(uid -> !uid.equals(object.uid()))
        .forEach(this::remove);
    Supervised process = processes.get(object.uid());
    Assignment started = process == null ? null : process.started();
    // An unverified path is unknown, not refused: the path that admitted this object stands.
    Workspace workspace =
        seen.workspace().verified() || started == null || started.permitted()
            ? seen.workspace()
            : started.workspace(seen.workspace().id());
    try {
      Assignment next = assign(seen, workspace, started);
      if (process == null) {
        process = new Supervised(this, ProcessRecord.unstarted(object, next));
        processes.add(process);
      }
      process.want(next);
      if (!next.permitted() && !rules.allows(workspace, process.started().program())) {
        process.stop();
      }
    } catch (StatusException refused) {
      if (process == null) {
        return ProcessState.of(refused);
      }
      process.refuse(refused);
    }
    advance(process);
    return process.state();
  }

  private Assignment assign(
      Supervisor.Sighting seen, Workspace workspace, @Nullable Assignment started) {
    ProcessObject object = seen.object();
    if (!onLinux()) {
      throw notLinux();
    } else if (unreadable.contains(object.uid())) {
      throw new StatusException(
          StatusException.START_FAILED,
          "its record cannot be read; the operator's log has the cause");
    }
    String path = workspace.path();
    ProcessPermit permit = permits.get(object.process());
    if (permit != null && permit.covers(seen.incarnation(), started)) {
      return new Assignment(path, permit.ownerUid(), permit.program());
    }
    Program program = Specs.check(seen.spec(), false);
    int limit = rules.check(workspace, program);
    if (processes.ahead(object, seen.older(), permits::containsKey) >= limit) {
      throw new StatusException(
          StatusException.NOT_ALLOWED,
          "the workspace has reached its maxProcesses of " + limit + "; delete a HostProcess");
    }
    return new Assignment(path, null, program);
  }

  ProcessState remove(String uid) {
    Supervised process = processes.get(uid);
    if (process == null) {
      return ProcessState.DELETED;
    }
    process.delete();
    advance(process);
    return process.state();
  }

  ProcessState give(ProcessPermit permit) throws IOException {
    Program program = permit.program();
    ProcessName name = permit.process();
    ProcessPermit old = permits.get(name);
    if (!permit.equals(old)) {
      files.write(permit);
      permits.put(name, permit);
      for (Supervised process : processes.named(name)) {
        if (old != null && !old.ownerUid().equals(permit.ownerUid())) {
          process.withdraw();
        } else {
          process.followPermit(program);
        }
        advance(process);
      }
      bus.publish(Supervisor.CHANGES, name);
    }
    return permittedState(name);
  }

  ProcessState withdraw(ProcessName name) throws IOException {
    if (permits.containsKey(name)) {
      files.deletePermit(name);
      permits.remove(name);
      for (Supervised process : processes.named(name)) {
        process.withdraw();
        advance(process);
      }
      bus.publish(Supervisor.CHANGES, name);
    }
    return permittedState(name);
  }

  ProcessState hangUp(ProcessName name) throws IOException {
    for (Supervised process : processes.named(name)) {
      if (process.permitted()) {
        process.hangUp();
      }
    }
    return permittedState(name);
  }

  Optional<ProcessPermit> permit(ProcessName name) {
    return Optional.ofNullable(permits.get(name));
  }

  /** A live process comes first, so that nobody takes a name for idle while one is stopping. */
  ProcessState permittedState(ProcessName name) {
    if (!onLinux()) {
      return ProcessState.of(notLinux());
    }
    return processes.named(name).stream()
        .filter(Supervised::permitted)
        .max(Comparator.comparing(Supervised::alive))
        .map(Supervised::state)
        .orElseGet(
            () -> ProcessState.of(HostProcess.PENDING, "no permitted process has been started"));
  }

  private void advance(Supervised process) {
    if (stopped || !processes.contains(process)) {
      return;
    } else if (process.advance()) {
      ProcessState state = process.state();
      if (!state.equals(announced.put(process, state))) {
        bus.publish(Supervisor.CHANGES, process.name());
      }
    } else {
      processes.remove(process);
      announced.remove(process);
      bus.publish(Supervisor.CHANGES, process.name());
      processes.named(process.name()).forEach(this::advance);
    }
  }

  private boolean onLinux() {
    return system.equals("Linux");
  }

  private StatusException notLinux() {
    return new StatusException(
        StatusException.UNSUPPORTED,
        "host processes need Linux, and the operator runs on " + system);
  }

  StateFiles files() {
    return files;
  }

  Cgroups cgroups() {
    return cgroups;
  }

  Prober prober() {
    return requireNonNull(prober);
  }

  /** Runs a task on the supervisor's thread after a delay, and then advances the process. */
  Cancellable after(Duration delay, Supervised process, Runnable task) {
    long timer = vertx.setTimer(Math.max(1, delay.toMillis()), id -> runFor(process, task));
    return () -> vertx.cancelTimer(timer);
  }

  /** The same without a delay. It is safe from any thread. */
  void soon(Supervised process, Runnable task) {
    Contexts.later(context, () -> runFor(process, task));
  }

  /** Whether an earlier object of this process's name still has a process. */
  boolean waitsForNamesake(Supervised process) {
    return processes.named(process.name()).stream().anyMatch(Supervised::alive);
  }

  private void runFor(Supervised process, Runnable task) {
    task.run();
    advance(process);
  }
}
