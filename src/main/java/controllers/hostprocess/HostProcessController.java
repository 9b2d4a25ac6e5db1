package controllers.hostprocess;

import api.HostProcess;
import bus.ProcessState;
import bus.Supervisor;
import controllers.Wiring;
import host.process.Orders;
import host.process.Orders.Subject;
import host.process.Rules;
import host.process.SupervisorVerticle;
import io.smallrye.mutiny.Uni;
import io.vertx.core.ThreadingModel;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import kube.Key;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import runtime.Outcome;
import runtime.Request;
import runtime.Watch;
import settings.HostProcessSettings.Rule;
import settings.Settings;

/** Reconciles HostProcess objects. */
public final class HostProcessController {
  /** How long an object at the front of its line may miss a place that has become free. */
  private static final Duration PLACE_RECHECK = Duration.ofSeconds(5);

  private final Rules rules;
  private final Orders orders;
  private final int longestLine;
  private final WaitingLines lines = new WaitingLines();

  private HostProcessController(Settings settings, Orders orders) {
    this.orders = orders;
    rules = new Rules(settings);
    longestLine =
        settings.hostProcess().allow().stream().mapToInt(Rule::maxProcesses).max().orElse(0);
  }

  public static void install(Wiring wiring) {
    Settings settings = wiring.settings();
    Orders orders = new Orders(wiring.bus());
    HostProcessController controller = new HostProcessController(settings, orders);
    wiring.deploy(
        new SupervisorVerticle(
            wiring.bus(),
            controller.rules,
            settings.stateDirectory(),
            System.getProperty("os.name")),
        ThreadingModel.WORKER);
    wiring
        .controller("hostprocess", HostProcess.class)
        .hostBound()
        .onAnyChange()
        .watches(
            Watch.of(HostProcess.class).observe(controller::observe).mapChange(controller::movedUp))
        .forward(
            "process",
            new Supervisor(wiring.bus()).changes(),
            process -> List.of(Key.of(process.workspace(), process.name())))
        .onStart(
            loop ->
                Uni.createFrom()
                    .voidItem()
                    .invoke(() -> new Sweep(loop, orders, wiring.kube()).repeat(1)))
        .gone(
            (uid, request) ->
                uid.isPresent() ? orders.remove(uid.get()) : Uni.createFrom().voidItem())
        .reconcile(controller::reconcile);
  }

  private Uni<Outcome> reconcile(HostProcess object, Request request) {
    Workspace workspace = request.workspace();
    Subject subject = Subject.of(object, workspace);
    // The workspace's path may have changed since the object was observed.
    int limit = observe(object, workspace, false);
    List<Subject> front = lines.front(workspace.id(), limit);
    List<Subject> older = front.stream().takeWhile(other -> !other.equals(subject)).toList();
    Uni<ProcessState> answer =
        object.deleting()
            ? orders.remove(object.uid())
            : orders.run(subject, workspace, object.spec(), older);
    return answer
        .call(state -> request.applyStatus(Statuses.of(object, state, request.now())))
        .map(state -> outcome(state, front.contains(subject), request));
  }

  /** The supervisor retries a failed start, and signals when a grant is given. */
  private static Outcome outcome(ProcessState state, boolean atFront, Request request) {
    if (!state.phase().equals(HostProcess.FAILED)) {
      return Outcome.DONE;
    } else if (!atFront) {
      return new Outcome.Rejected(state.reason(), state.message());
    }
    request.notice(state.reason(), state.message());
    return new Outcome.Backoff(PLACE_RECHECK);
  }

  /** Puts an object in its line or takes it out, and returns its {@link Rules#limit}. */
  private int observe(HostProcess object, Workspace workspace, boolean gone) {
    int limit = gone || object.deleting() ? 0 : rules.limit(workspace, object.spec());
    lines.set(Subject.of(object, workspace), limit > 0);
    return limit;
  }

  /** When an object may have left its line, those now at the front may be admitted. */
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
    return lines.front(workspace.id(), longestLine).stream()
        .map(subject -> Key.named(subject.process().name()))
        .toList();
  }
}
