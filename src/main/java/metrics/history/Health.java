package metrics.history;

import api.Condition;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * How an object fares, and why.
 *
 * @param reason empty if there is nothing to say. It may hold a tenant's text.
 */
public record Health(State state, String reason) {
  public static final Health SETTLED = new Health(State.SETTLED, "");
  public static final Health GONE = new Health(State.GONE, "");

  private static final List<String> ALARMS = List.of("Failed", "Stalled", "Degraded");
  private static final List<String> GOALS = List.of(Condition.READY, "Available", "Applied");
  private static final Set<String> AT_REST =
      Set.of("Stopped", "Suspended", "Succeeded", "Completed", "PodCompleted");
  private static final Pattern FAILURE = Pattern.compile("^Invalid|^Lost$|Failed|Error|BackOff");

  /** From the best to the worst. */
  public enum State {
    /** The key has no object. */
    GONE,
    /** The object is not this controller's to reconcile. */
    IGNORED,
    SETTLED,
    WAITING,
    FAILING;

    public boolean isTrouble() {
      return this == WAITING || this == FAILING;
    }
  }

  /** Reads a status by the conventions of Kubernetes, so that no controller needs to report. */
  public static Health of(String phase, List<Condition> conditions) {
    Condition goal = null;
    Condition unsynced = null;
    for (Condition condition : conditions) {
      if (ALARMS.contains(condition.type()) && condition.holds()) {
        return of(State.FAILING, condition);
      } else if (condition.type().equals("Synced") && condition.status().equals(Condition.FALSE)) {
        unsynced = condition;
      } else if (GOALS.contains(condition.type())
          && (goal == null || GOALS.indexOf(condition.type()) < GOALS.indexOf(goal.type()))) {
        goal = condition;
      }
    }
    if (goal != null && !goal.holds()) {
      boolean failed = phase.equals("Failed") || FAILURE.matcher(goal.reason()).find();
      return of(
          AT_REST.contains(goal.reason()) ? State.SETTLED : failed ? State.FAILING : State.WAITING,
          goal);
    } else if (unsynced != null) {
      return of(State.FAILING, unsynced);
    } else if (goal == null && (phase.equals("Failed") || phase.equals("Pending"))) {
      return new Health(
          phase.equals("Failed") ? State.FAILING : State.WAITING, phase + ": status.phase says so");
    }
    return SETTLED;
  }

  private static Health of(State state, Condition condition) {
    String reason = condition.reason().isEmpty() ? condition.type() : condition.reason();
    String message =
        condition.message().isEmpty()
            ? "the condition " + condition.type() + " is " + condition.status()
            : condition.message();
    return new Health(state, reason + ": " + message);
  }
}
