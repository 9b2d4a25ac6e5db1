package controllers.hostprocess;

import api.Condition;
import api.HostProcess;
import controllers.OrphanSweep;
import controllers.Wiring;
import host.cgroup.Cgroups;
import host.process.ProcessObject;
import host.process.ProcessState;
import host.process.Rules;
import host.process.Supervisor;
import host.process.SupervisorVerticle;
import io.smallrye.mutiny.Uni;
import io.vertx.core.ThreadingModel;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.workspaces.Provider;
import org.jspecify.annotations.Nullable;
import runtime.Outcome;
import runtime.Request;
import runtime.Watch;
import settings.HostProcessSettings.Rule;
import settings.Settings;
import util.Unis;

/** Tells the supervisor which HostProcess objects exist, and copies its answers into status. */
public final class HostProcessController {
  /** How long an object at the front of its queue may miss a place that has become free. */
  private static final Duration PLACE_RECHECK = Duration.ofSeconds(5);

  private static final Duration SWEEP_INTERVAL = Duration.ofMinutes(10);

  private final Rules rules;
  private final Supervisor supervisor;
  private final Provider provider;
  private final int longestQueue;
  private final AdmissionQueues queues = new AdmissionQueues();

  private HostProcessController(Settings settings, Supervisor supervisor, Provider provider) {
    this.supervisor = supervisor;
    this.provider = provider;
    rules = new Rules(settings);
    longestQueue =
        settings.hostProcess().allow().stream().mapToInt(Rule::maxProcesses).max().orElse(0);
  }

  public static void install(Wiring wiring) {
    Settings settings = wiring.settings();
    Supervisor supervisor = new Supervisor(wiring.bus());
    HostProcessController controller =
        new HostProcessController(settings, supervisor, wiring.kube().provider());
    SupervisorVerticle verticle =
        new SupervisorVerticle(
            wiring.bus(),
            controller.rules,
            settings.stateDirectory(),
            new Cgroups(settings.hostProcess().cgroup()),
            System.getProperty("os.name"));
    wiring.deploy(verticle, ThreadingModel.WORKER);
    wiring.check("supervisor", verticle::problem);
    wiring
        .controller("hostprocess", HostProcess.class)
        .hostBound()
        .onAnyChange()
        .watches(
            Watch.of(HostProcess.class).observe(controller::observe).mapChange(controller::movedUp))
        .forward(
            "process",
            supervisor.changes(),
            process -> List.of(Key.of(process.workspace(), process.name())))
        .onStart(
            loop ->
                Unis.done()
                    .invoke(
                        () ->
                            OrphanSweep.repeat(
                                wiring,
                                "HostProcess",
                                SWEEP_INTERVAL,
                                () -> controller.sweep(wiring))))
        .gone((uid, request) -> Unis.when(uid.isPresent(), () -> supervisor.remove(uid.get())))
        .reconcile(controller::reconcile);
  }

  private Uni<Void> sweep(Wiring wiring) {
    return supervisor
        .objects()
        .map(
            objects ->
                objects.stream()
                    .map(
                        object ->
                            new OrphanSweep.Kept(
                                object.process().workspace(),
                                object.uid(),
                                supervisor.remove(object.uid())))
                    .toList())
        .chain(recorded -> OrphanSweep.endOrphans(wiring, Kind.of(HostProcess.class), recorded));
  }

  private Uni<Outcome> reconcile(HostProcess object, Request request) {
    Workspace workspace = request.workspace();
    ProcessObject self = ProcessObject.of(object, workspace);
    // The workspace's path may have changed since the object was observed.
    int limit = observe(object, workspace, false);
    List<ProcessObject> front = queues.front(workspace.id(), limit);
    List<ProcessObject> older = front.stream().takeWhile(other -> !other.equals(self)).toList();
    Uni<ProcessState> answer =
        object.deleting()
            ? supervisor.remove(object.uid())
            : supervisor.run(
                new Supervisor.Sighting(
                    self, workspace, provider.incarnation(workspace.id()), object.spec(), older));
    return answer
        .call(state -> request.applyStatus(status(object, state, request.now())))
        .map(state -> outcome(state, front.contains(self), request));
  }

  /** The old status gives only its conditions' times. */
  private static HostProcess.Status status(HostProcess object, ProcessState state, Instant now) {
    long generation = object.generation();
    boolean ready = state.reason().equals(HostProcess.RUNNING);
    String limits = state.alive() ? "memoryMax limits each process's data" : "no process is alive";

    return new HostProcess.Status(
        generation,
        state.phase(),
        state.message(),
        state.lostReason(),
        state.restartKey(),
        state.runtime(),
        state.lastResult(),
        state.listeners().isEmpty() ? null : state.listeners(),
        Condition.setAll(
            object.status() == null ? null : object.status().conditions(),
            now,
            Condition.of(Condition.READY, ready, state.reason(), state.message(), generation),
            Condition.of("LimitsEnforced", state.alive(), "proc", limits, generation)));
  }

  /** The supervisor retries a failed start, and signals when a permit is given. */
  private static Outcome outcome(ProcessState state, boolean atFront, Request request) {
    if (!state.phase().equals(HostProcess.FAILED)) {
      return Outcome.DONE;
    } else if (!atFront) {
      return new Outcome.Rejected(state.reason(), state.message());
    }
    request.notice(state.reason(), state.message());
    return new Outcome.Backoff(PLACE_RECHECK);
  }

  /** Puts an object in its queue or takes it out, and returns its {@link Rules#limit}. */
  private int observe(HostProcess object, Workspace workspace, boolean gone) {
    int limit = gone || object.deleting() ? 0 : rules.limit(workspace, object.spec());
    queues.set(ProcessObject.of(object, workspace), limit > 0);
    if ((gone || object.deleting()) && !workspace.verified()) {
      // Where the config has `workspaces`, no run would tell of this. If it fails, the sweep will.
      supervisor.remove(object.uid()).onFailure().recoverWithNull().subscribe().with(state -> {});
    }
    return limit;
  }

  /** When an object may have left its queue, those now at the front may be admitted. */
  private Collection<Key> movedUp(
      @Nullable HostProcess before, @Nullable HostProcess after, Workspace workspace) {
    if (before == null) {
      return List.of();
    } else if (after == null || !after.uid().equals(before.uid())) {
      // After a broken watch, a deletion and a creation arrive as one change.
      observe(before, workspace, true);
    } else if (after.generation() == before.generation()) {
      return List.of();
    }
    return queues.front(workspace.id(), longestQueue).stream()
        .map(object -> Key.named(object.process().name()))
        .toList();
  }
}
