package openbao.spec;

import api.Condition;

/** The condition of a server or grant that asks for a Secret. */
public final class Delivered {
  public static final String TYPE = "Delivered";

  private Delivered() {}

  /** It holds if there is no problem. */
  public static Condition of(String problem, long generation) {
    return Condition.of(
        TYPE, problem.isEmpty(), problem.isEmpty() ? TYPE : "NotDelivered", problem, generation);
  }
}
