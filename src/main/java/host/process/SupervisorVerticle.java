package host.process;

import static java.util.Objects.requireNonNull;

import api.HostProcess;
import bus.Bus;
import bus.ProcessGrant;
import bus.ProcessName;
import bus.ProcessState;
import bus.Supervisor;
import host.process.Orders.Subject;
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
import java.util.Set;
import java.util.concurrent.Callable;
import kube.Contexts;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.PrivateFiles;

/**
 * Decides what runs, from the rules, the grants and the records, and keeps it so. Deploy it as a
 * worker with one thread. Stopping it signals nothing: the next one adopts the processes.
 */
public final class SupervisorVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(SupervisorVerticle.class);
  private static final long TICK_MILLIS = 1000;

  private final Bus bus;
  private final Rules rules;
  private final StateFiles files;
  private final String system;
  private final Roster roster = new Roster();
  private final Map<ProcessName, ProcessGrant> grants = new HashMap<>();
  private final Map<Supervised, ProcessState> announced = new HashMap<>();
  private final Supervised.Home home = new Home();
  private Set<String> unreadable = Set.of();
  private @Nullable Prober prober;
  private boolean stopped;
  private volatile String problem = "the supervisor has not read the state directory yet";

  /** The system is named as in {@code os.name}. On any but Linux, everything is refused. */
  public SupervisorVerticle(Bus bus, Rules rules, Path stateDirectory, String system) {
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
    bus.<Orders.Order>consume(Orders.TOPIC, message -> answer(message, () -> obey(message.body())));
    bus.<Supervisor.Command>consume(
        Supervisor.COMMANDS, message -> answer(message, () -> obey(message.body())));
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
      List<ProcessGrant> stored = files.grants();
      StateFiles.Found found = files.records();
      stored.forEach(grant -> grants.put(grant.process(), grant));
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
  private void adopt(StateFiles.Found found) {
    unreadable = found.unreadable();
    for (String uid : found.unrecorded()) {
      try {
        PrivateFiles.delete(files.directory(uid));
      } catch (IOException | UncheckedIOException e) {
        LOG.warn("{} has no record, but cannot be removed: {}", files.directory(uid), e.toString());
      }
    }
    for (ProcessRecord record : found.records()) {
      Supervised process = new Supervised(home, record);
      roster.add(process);
      Assignment started = record.started();
      ProcessGrant grant = grants.get(process.name());
      if (started.granted() && (grant == null || !grant.ownerUid().equals(started.owner()))) {
        process.withdraw();
      } else if (!started.granted()
          && !rules.allows(started.workspace(process.name().workspace()), started.program())) {
        process.stop();
      }
    }
  }

  /** The next tick is set after this one, so that slow ticks cannot queue up ahead of orders. */
  private void tick() {
    if (stopped) {
      return;
    }
    try {
      if (!problem.isEmpty()) {
        load();
      }
      Listeners listeners = new Listeners();
      for (Supervised process : roster.all()) {
        process.inspect(listeners);
        advance(process);
      }
    } finally {
      vertx.setTimer(TICK_MILLIS, id -> tick());
    }
  }

  private void answer(Message<?> message, Callable<Object> work) {
    try {
      if (stopped) {
        message.fail(0, "the supervisor has stopped");
      } else if (!problem.isEmpty()) {
        message.fail(0, problem);
      } else {
        bus.reply(message, work.call());
      }
    } catch (Exception e) {
      LOG.debug("The supervisor could not answer", e);
      message.fail(0, e.toString());
    }
  }

  private Object obey(Orders.Order order) {
    if (order instanceof Orders.Run run) {
      return run(run);
    } else if (order instanceof Orders.Remove remove) {
      Supervised process = roster.get(remove.uid());
      return process == null ? Summary.DELETED.alone() : remove(process);
    }
    return new Orders.Uids(roster.uids());
  }

  private Object obey(Supervisor.Command command) throws IOException, Refused {
    if (command instanceof Supervisor.Give give) {
      return give(give.grant());
    } else if (command instanceof Supervisor.Withdraw withdraw) {
      return withdraw(withdraw.process());
    } else if (command instanceof Supervisor.Read read) {
      return grantedState(read.process());
    }
    return new Supervisor.Grants(List.copyOf(grants.values()));
  }

  private ProcessState run(Orders.Run order) {
    Subject subject = order.subject();
    // A name has one object at a time, so any other that had it is gone.
    roster.named(subject.process()).stream()
        .filter(other -> !other.subject().uid().equals(subject.uid()))
        .forEach(this::remove);
    Supervised process = roster.get(subject.uid());
    try {
      Assignment next = assign(order);
      if (process == null) {
        process = new Supervised(home, ProcessRecord.unstarted(subject, next));
        roster.add(process);
      }
      process.want(next);
      if (!next.granted() && !rules.allows(order.workspace(), process.started().program())) {
        process.stop();
      }
    } catch (Refused refused) {
      if (process == null) {
        return Summary.of(refused).alone();
      }
      process.refuse(refused);
    }
    advance(process);
    return process.state();
  }

  private Assignment assign(Orders.Run order) throws Refused {
    if (!onLinux()) {
      throw notLinux();
    } else if (unreadable.contains(order.subject().uid())) {
      throw new Refused(
          Refused.START_FAILED, "its record cannot be read; the operator's log has the cause");
    }
    String path = order.workspace().path();
    ProcessGrant grant = grants.get(order.subject().process());
    if (grant != null) {
      return new Assignment(path, grant.ownerUid(), Specs.check(grant.spec(), true));
    }
    Program program = Specs.check(order.spec(), false);
    int limit = rules.check(order.workspace(), program);
    if (roster.ahead(order.subject(), order.older(), grants::containsKey) >= limit) {
      throw new Refused(
          Refused.NOT_ALLOWED,
          "the workspace has reached its maxProcesses of " + limit + "; delete a HostProcess");
    }
    return new Assignment(path, null, program);
  }

  private ProcessState remove(Supervised process) {
    process.delete();
    advance(process);
    return process.state();
  }

  private ProcessState give(ProcessGrant grant) throws IOException, Refused {
    Program program = Specs.check(grant.spec(), true);
    ProcessName name = grant.process();
    ProcessGrant old = grants.get(name);
    if (!grant.equals(old)) {
      files.write(grant);
      grants.put(name, grant);
      for (Supervised process : roster.named(name)) {
        if (old != null && !old.ownerUid().equals(grant.ownerUid())) {
          process.withdraw();
        } else {
          process.regrant(program);
        }
        advance(process);
      }
      bus.publish(Supervisor.CHANGES, name);
    }
    return grantedState(name);
  }

  private ProcessState withdraw(ProcessName name) throws IOException {
    if (grants.containsKey(name)) {
      files.deleteGrant(name);
      grants.remove(name);
      for (Supervised process : roster.named(name)) {
        process.withdraw();
        advance(process);
      }
      bus.publish(Supervisor.CHANGES, name);
    }
    return grantedState(name);
  }

  /** A live process comes first, so that nobody takes a name for idle while one is stopping. */
  private ProcessState grantedState(ProcessName name) {
    Summary none =
        onLinux()
            ? Summary.of(HostProcess.PENDING, "no granted process has been started")
            : Summary.of(notLinux());
    return roster.named(name).stream()
        .filter(Supervised::granted)
        .max(Comparator.comparing(Supervised::alive))
        .map(Supervised::state)
        .orElseGet(none::alone);
  }

  private void advance(Supervised process) {
    if (stopped || !roster.contains(process)) {
      return;
    } else if (process.advance()) {
      ProcessState state = process.state();
      if (!state.equals(announced.put(process, state))) {
        bus.publish(Supervisor.CHANGES, process.name());
      }
    } else {
      roster.remove(process);
      announced.remove(process);
      bus.publish(Supervisor.CHANGES, process.name());
      roster.named(process.name()).forEach(this::advance);
    }
  }

  private boolean onLinux() {
    return system.equals("Linux");
  }

  private Refused notLinux() {
    return new Refused(
        Refused.UNSUPPORTED, "host processes need Linux, and the operator runs on " + system);
  }

  private final class Home implements Supervised.Home {
    @Override
    public StateFiles files() {
      return files;
    }

    @Override
    public Prober prober() {
      return requireNonNull(prober);
    }

    @Override
    public Cancellable after(Duration delay, Supervised process, Runnable task) {
      long timer = vertx.setTimer(Math.max(1, delay.toMillis()), id -> runFor(process, task));
      return () -> vertx.cancelTimer(timer);
    }

    @Override
    public void soon(Supervised process, Runnable task) {
      Contexts.later(context, () -> runFor(process, task));
    }

    @Override
    public boolean waitsForNamesake(Supervised process) {
      return roster.named(process.name()).stream().anyMatch(Supervised::alive);
    }

    private void runFor(Supervised process, Runnable task) {
      task.run();
      advance(process);
    }
  }
}
