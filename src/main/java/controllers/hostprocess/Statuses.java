package controllers.hostprocess;

import api.Condition;
import api.HostProcess;
import bus.ProcessState;
import java.time.Instant;
import java.util.List;

/** Turns the supervisor's state into a status. The old one gives only its conditions' times. */
final class Statuses {
  private Statuses() {}

  static HostProcess.Status of(HostProcess object, ProcessState state, Instant now) {
    long generation = object.generation();
    boolean ready = state.reason().equals(HostProcess.RUNNING);
    String limits = state.alive() ? "memoryMax limits each process's data" : "no process is alive";
    List<Condition> conditions = object.status() == null ? null : object.status().conditions();
    conditions =
        Condition.of(Condition.READY, ready, state.reason(), state.message(), generation)
            .setIn(conditions, now);
    conditions =
        Condition.of("LimitsEnforced", state.alive(), "proc", limits, generation)
            .setIn(conditions, now);
    return new HostProcess.Status(
        generation,
        state.phase(),
        state.message(),
        state.lostReason(),
        state.restartKey(),
        state.runtime(),
        state.lastResult(),
        state.listeners().isEmpty() ? null : state.listeners(),
        conditions);
  }
}
